//! Random programs in FunC or Tolk, each written twice with the same lines: plainly, and with a probe at each statement.
//!
//! All functions draw on the same few names, so that variables shadow each other and callees repeat their callers'.

use fastrand::Rng;
use stackmark_tvm_build::compiler::Language;

/// What a probe is given after the line, in this order; 0 for one that is not in scope.
pub const NAMES: [&str; 6] = ["a", "b", "s", "x", "y", "z"];
/// A failure's exit code is this plus its line.
pub const FAILURE: i64 = 1000;
pub const ENTRIES: std::ops::Range<i32> = 70_000..70_004;

const FUNC_PRELUDE: &str = "global int g; () nop() impure asm \"NOP\"; () main() { g = 0; }
() probe(int line, int a, int b, int s, int x, int y, int z) impure { nop(); }\n";
const TOLK_PRELUDE: &str = "global g: int; fun nop(): void asm \"NOP\"; fun main() { g = 0; }
@inline_ref fun probe(line: int, a: int, b: int, s: int, x: int, y: int, z: int) { nop(); }\n";

pub struct Generator {
    rng: Rng,
    is_func: bool,
    pub plain: String,
    pub probed: String,
    line: usize,
    scopes: Vec<Vec<&'static str>>,
    /// Each with whether it changes its first argument.
    functions: Vec<(String, bool)>,
    /// What the function that is being written returns with, around a value.
    returns: Option<&'static str>,
    counters: usize,
}

impl Generator {
    pub fn generate(language: Language, seed: u64) -> Self {
        let is_func = language == Language::Func;
        let prelude = if is_func { FUNC_PRELUDE } else { TOLK_PRELUDE };
        let (rng, plain, probed) = (Rng::with_seed(seed), prelude.to_owned(), prelude.to_owned());
        let (scopes, functions, returns, counters) = Default::default();
        let mut generator = Self { rng, is_func, plain, probed, line: 3, scopes, functions, returns, counters };
        for id in ENTRIES {
            generator.functions.clear();
            (0..3).for_each(|_| generator.function(None));
            generator.function(Some(id));
        }
        generator
    }

    /// Writes a line in FunC or in Tolk. `§` is where its probe goes.
    fn emit(&mut self, func: &str, tolk: &str) {
        let text = if self.is_func { func } else { tolk };
        let values = NAMES.map(|name| if self.scopes.iter().flatten().any(|it| *it == name) { name } else { "0" });
        self.plain += &format!("{}\n", text.replace('§', ""));
        self.probed += &format!("{}\n", text.replace('§', &format!("probe({}, {}); ", self.line, values.join(", "))));
        self.line += 1;
    }

    fn both(&mut self, text: &str) {
        self.emit(text, text);
    }

    fn variable(&mut self) -> &'static str {
        self.rng.choice(self.scopes.concat()).unwrap()
    }

    /// An expression that does not name `avoided`.
    fn value(&mut self, avoided: &str) -> String {
        let number = self.rng.u32(0..9).to_string();
        let [a, b] =
            [self.variable(), self.variable()].map(|name| if name == avoided { number.as_str() } else { name });
        let plain: Vec<_> = self.functions.iter().filter(|it| !it.1).map(|it| it.0.clone()).collect();
        match (self.rng.u32(0..9), self.rng.choice(plain)) {
            (0 | 1, _) => number.clone(),
            (2 | 3, _) => a.to_owned(),
            (4, _) => format!("({a} > {b} ? {a} : {number})"),
            (5 | 6, Some(callee)) => format!("{callee}({a}, {b})"),
            (7, _) => format!("(({a} * {b} + {number}) & 15)"),
            _ => format!("{a} - {b}"),
        }
    }

    fn condition(&mut self) -> String {
        let (value, operator) = (self.value(""), self.rng.choice(["<", ">", "==", "!="]).unwrap());
        format!("{} {operator} ({value})", self.variable())
    }

    fn function(&mut self, method_id: Option<i32>) {
        let (mut names, name) = (NAMES, format!("f{}", self.line));
        self.rng.shuffle(&mut names);
        let ([a, b, ..], mutates) = (names, method_id.is_none() && self.rng.u32(0..3) == 0);
        let (after, before) = match (method_id, self.rng.choice(["inline", "inline_ref", "", ""]).unwrap()) {
            (Some(id), _) => (format!("method_id({id})"), format!("@method_id({id})")),
            (None, "") => Default::default(),
            (None, mode) => (mode.to_owned(), format!("@{mode}")),
        };
        let (returns, mutate) = if mutates { ("(int, int)", "mutate ") } else { ("int", "") };
        self.emit(
            &format!("{returns} {name}(int {a}, int {b}) impure {after} {{"),
            &format!("{before} fun {name}({mutate}{a}: int, {b}: int): int {{"),
        );
        (self.scopes, self.returns) = (vec![vec![a, b]], mutates.then_some(a));
        let count = if method_id.is_some() { 10 } else { self.rng.usize(0..4) };
        (0..count).for_each(|_| self.statement(0));
        self.leave();
        self.both("}");
        self.functions.push((name, mutates));
    }

    fn leave(&mut self) {
        let value = self.value("");
        let returned = self.returns.map_or(value.clone(), |changed| format!("({changed}, {value})"));
        self.emit(&format!("§return {returned};"), &format!("§return {value};"));
    }

    fn block(&mut self, depth: u32) {
        self.block_ending(depth, |_| {});
    }

    fn block_ending(&mut self, depth: u32, last: impl FnOnce(&mut Self)) {
        self.scopes.push(Vec::new());
        (0..self.rng.u32(1..4)).for_each(|_| self.statement(depth + 1));
        last(self);
        self.scopes.pop();
    }

    fn fail_unless(&mut self, condition: &str) {
        let code = FAILURE + self.line as i64;
        self.emit(&format!("§throw_unless({code}, {condition});"), &format!("§assert ({condition}) throw {code};"));
    }

    fn statement(&mut self, depth: u32) {
        let (target, other, name) = (self.variable(), self.variable(), self.rng.choice(NAMES).unwrap());
        let (value, condition, is_free) =
            (self.value(""), self.condition(), !self.scopes.last().unwrap().contains(&name));
        let changing: Vec<_> = self.functions.iter().filter(|it| it.1).map(|it| it.0.clone()).collect();
        match (self.rng.u32(0..if depth < 2 { 18 } else { 11 }), self.rng.choice(changing)) {
            // FunC can also declare a name anew in its own block.
            (0..=2, _) if is_free || self.is_func => {
                let value = self.value(name);
                self.both(&format!("§var {name} = {value};"));
                self.scopes.last_mut().unwrap().push(name);
            }
            (3, _) => self.both(&format!("§{target} += {value};")),
            (4, _) if target != other => self.both(&format!("§({target}, {other}) = ({other}, {target});")),
            (5 | 6, Some(callee)) => {
                self.emit(&format!("§{target}~{callee}({value});"), &format!("§{callee}(mutate {target}, {value});"));
            }
            (7, _) => self.both(&format!("§g = {value};")),
            (8, _) => self.fail_unless(&format!("{target} != 7")),
            (9, _) => self.both(&format!("§if ({condition}) {{ {target} = {value}; }}")),
            (10, _) if self.rng.u32(0..3) == 0 => self.both(&format!("§if ({condition}) {{ }}")),
            (11..=13, _) => {
                self.both(&format!("§if ({condition}) {{"));
                let ending = self.rng.u32(0..5);
                self.block_ending(depth, if ending == 0 { Self::leave } else { |_: &mut Self| {} });
                if ending == 1 {
                    self.both("} else {");
                    self.block(depth);
                } else if ending == 2 {
                    let condition = self.condition();
                    self.emit(&format!("}} elseif ({condition}) {{"), &format!("}} else if ({condition}) {{"));
                    self.block(depth);
                }
                self.both("}");
            }
            (14, _) => {
                self.both(&format!("§repeat ({target} & 3) {{"));
                self.block(depth);
                self.both("}");
            }
            (choice @ (15 | 16), _) => {
                self.counters += 1;
                let counter = format!("i{}", self.counters);
                self.both(&format!("§var {counter} = {target} & 3;"));
                self.both(&if choice == 15 { format!("while ({counter} > 0) {{") } else { "§do {".to_owned() });
                self.both(&format!("§{counter} -= 1;"));
                self.block(depth);
                let (func, tolk) = (format!("}} until ({counter} <= 0);"), format!("}} while ({counter} > 0);"));
                if choice == 15 { self.both("}") } else { self.emit(&func, &tolk) }
            }
            // Tolk 1.0 crashes if it inlines a `try` twice.
            (17, _) if self.is_func || self.functions.len() == 3 => {
                self.both("§try {");
                self.block_ending(depth, |this| this.fail_unless(&condition));
                self.emit("} catch (_, _) {", "} catch {");
                self.block(depth);
                self.both("}");
            }
            _ => self.both(&format!("§{target} = {value};")),
        }
    }
}
