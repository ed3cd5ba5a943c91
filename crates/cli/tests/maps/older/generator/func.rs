//! Random programs in FunC.

use fastrand::Rng;

use super::{ENTRIES, FAILURE, INTEGERS, Twins, note};

const PRELUDE: &str = "\
global int g; () nop() impure asm \"NOP\"; () main() { g = 0; }
() probe(int line, int a, int b, int s, int x, int y, int z) impure { nop(); }
() note(int line, int what) impure { nop(); }
const int ON = -1; const int OFF = 0;
";

struct Generator {
    rng: Rng,
    twins: Twins,
    /// The functions that return an integer.
    plain: Vec<String>,
    /// The `~` methods, which also give their first argument a new value.
    methods: Vec<String>,
    /// The first parameter of the function that is being written, if that is a `~` method.
    changed: Option<&'static str>,
}

pub fn generate(seed: u64) -> Twins {
    let twins = Twins::new(PRELUDE, INTEGERS.into());
    let mut generator =
        Generator { rng: Rng::with_seed(seed), twins, plain: Vec::new(), methods: Vec::new(), changed: None };
    for id in ENTRIES {
        generator.plain.clear();
        generator.methods.clear();
        for _ in 0..3 {
            generator.function(None);
        }
        generator.function(Some(id));
    }
    generator.twins
}

impl Generator {
    fn variable(&mut self) -> &'static str {
        self.rng.choice(self.twins.integers()).unwrap()
    }

    fn operand(&mut self) -> String {
        if self.rng.u32(0..4) == 0 { self.rng.u32(0..9).to_string() } else { self.variable().to_owned() }
    }

    fn value(&mut self) -> String {
        let (a, b, number) = (self.operand(), self.operand(), self.rng.u32(0..9));
        match (self.rng.u32(0..10), self.rng.choice(&self.plain), self.rng.choice(&self.methods)) {
            (0, ..) => number.to_string(),
            (1 | 2, ..) => a,
            (3, ..) => format!("({a} > {b} ? {a} : {number})"),
            (4 | 5, Some(callee), _) => format!("{callee}({a}, {b})"),
            (6, _, Some(method)) => format!("{}~{method}({b})", self.rng.choice(self.twins.integers()).unwrap()),
            (7, ..) => format!("(({a} * {b} + {number}) & 15)"),
            _ => format!("{a} - {b}"),
        }
    }

    fn condition(&mut self) -> String {
        let (operator, operand) = (self.rng.choice(["<", ">", "==", "!="]).unwrap(), self.operand());
        match self.rng.u32(0..10) {
            0 => self.rng.choice(["ON", "OFF"]).unwrap().to_owned(),
            1 => format!("~ ({} {operator} {operand})", self.variable()),
            2 => format!("null?({})", self.variable()),
            _ => format!("({}) {operator} {operand}", self.value()),
        }
    }

    fn function(&mut self, method_id: Option<i32>) {
        let (mut names, name) = (INTEGERS, format!("f{}", self.twins.line));
        self.rng.shuffle(&mut names);
        let [a, b, ..] = names;
        let is_method = method_id.is_none() && self.rng.u32(0..3) == 0;
        let mode = match method_id {
            Some(id) => format!("method_id({id})"),
            None => self.rng.choice(["inline", "inline_ref", "", ""]).unwrap().to_owned(),
        };
        let returns = if is_method { "(int, int)" } else { "int" };
        self.twins.open_function(&format!("{returns} {name}(int {a}, int {b}) impure {mode} {{"), &[a, b]);
        self.changed = is_method.then_some(a);
        for _ in 0..if method_id.is_some() { 10 } else { self.rng.usize(0..4) } {
            self.statement(0);
        }
        self.leave();
        self.twins.write_each("}", "}");
        if is_method { self.methods.push(name) } else { self.plain.push(name) }
    }

    fn leave(&mut self) {
        let value = self.value();
        match self.changed {
            Some(changed) => self.twins.statement(&format!("return ({changed}, {value});")),
            None => self.twins.statement(&format!("return {value};")),
        }
    }

    fn block(&mut self, depth: u32) {
        self.block_ending(depth, |_| {});
    }

    fn block_ending(&mut self, depth: u32, last: impl FnOnce(&mut Self)) {
        self.twins.scopes.push(Vec::new());
        for _ in 0..self.rng.u32(1..4) {
            self.statement(depth + 1);
        }
        last(self);
        self.twins.scopes.pop();
    }

    fn fail_unless(&mut self, condition: &str) {
        let line = self.twins.line;
        let (code, probe) = (FAILURE + i64::from(line), self.twins.probe(line));
        self.twins.write_each(
            &format!("throw_unless({code}, {condition});"),
            &format!("{probe} if ({condition}) {{ {} }} else {{ {} throw({code}); }}", note(line, 0), note(line, 1)),
        );
    }

    fn statement(&mut self, depth: u32) {
        let (target, other, value) = (self.variable(), self.variable(), self.value());
        let condition = self.condition();
        match (self.rng.u32(0..if depth < 2 { 18 } else { 11 }), self.rng.choice(&self.methods)) {
            // FunC can also declare a name anew in its own block.
            (0..=2, _) => {
                let name = self.rng.choice(INTEGERS).unwrap();
                self.twins.statement(&format!("int {name} = {value};"));
                self.twins.declare(name);
            }
            (3, _) if !value.contains('~') => self.twins.statement(&format!("{target} += {value};")),
            (4, _) if target != other => self.twins.statement(&format!("({target}, {other}) = ({other}, {target});")),
            (5 | 6, Some(method)) => self.twins.statement(&format!("{target}~{method}({other});")),
            (7, _) => self.twins.statement(&format!("g = {value};")),
            (8, _) => self.fail_unless(&format!("{target} != 7")),
            (9, _) => self.twins.short_if(&format!("if ({condition})"), Some(&format!("{target} = {value};"))),
            (10, _) if self.rng.u32(0..3) == 0 => self.twins.short_if(&format!("if ({condition})"), None),
            (11..=13, _) => self.conditional(depth, &condition),
            (14, _) => {
                let (line, head) = (self.twins.line, format!("repeat ({target} & 3) {{"));
                self.twins.write_each(&head, &format!("{} {head} {}", self.twins.probe(line), note(line, 0)));
                self.block(depth);
                self.twins.write_each("}", &format!("}} {}", note(line, 1)));
            }
            (15, _) => self.while_loop(depth),
            (16, _) => self.until_loop(depth),
            (17, _) => {
                self.twins.statement("try {");
                self.block_ending(depth, |this| this.fail_unless(&format!("{target} > {other}")));
                self.twins.write_each("} catch (_, _) {", "} catch (_, _) {");
                self.block(depth);
                self.twins.write_each("}", "}");
            }
            _ => self.twins.statement(&format!("{target} = {value};")),
        }
    }

    fn conditional(&mut self, depth: u32, condition: &str) {
        let (line, keyword) = (self.twins.line, self.rng.choice(["if", "if", "ifnot"]).unwrap());
        // The arms are numbered by the value of the condition.
        let (first, second) = if keyword == "if" { (0, 1) } else { (1, 0) };
        let head = format!("{keyword} ({condition}) {{");
        self.twins.write_each(&head, &format!("{} {head} {}", self.twins.probe(line), note(line, first)));
        let ending = self.rng.u32(0..5);
        self.block_ending(depth, if ending == 0 { Self::leave } else { |_: &mut Self| {} });
        let otherwise = format!("}} else {{ {}", note(line, second));
        match ending {
            1 => {
                self.twins.write_each("} else {", &otherwise);
                self.block(depth);
                self.twins.write_each("}", "}");
            }
            2 => {
                let (line, condition) = (self.twins.line, self.condition());
                self.twins.write_each(
                    &format!("}} elseif ({condition}) {{"),
                    &format!("{otherwise} {} if ({condition}) {{ {}", self.twins.probe(line), note(line, 0)),
                );
                self.block(depth);
                self.twins.write_each("}", &format!("}} else {{ {} }} }}", note(line, 1)));
            }
            _ => self.twins.write_each("}", &format!("{otherwise} }}")),
        }
    }

    fn counter(&mut self) -> String {
        let (counter, from) = (format!("i{}", self.twins.line), self.operand());
        self.twins.statement(&format!("int {counter} = {from} & 3;"));
        counter
    }

    fn while_loop(&mut self, depth: u32) {
        let counter = self.counter();
        let (line, head) = (self.twins.line, format!("while ({counter} > 0) {{"));
        // The loop's line runs at each test.
        let probe = self.twins.probe(line);
        self.twins.write_each(&head, &format!("{probe} {head} {} {{", note(line, 0)));
        self.twins.statement(&format!("{counter} -= 1;"));
        self.block(depth);
        self.twins.write_each("}", &format!("}} {probe} }} {}", note(line, 1)));
    }

    fn until_loop(&mut self, depth: u32) {
        let counter = self.counter();
        let line = self.twins.line;
        self.twins.statement("do {");
        self.twins.statement(&format!("{counter} -= 1;"));
        self.block_ending(depth, |this| {
            let (probe, tail) = (this.twins.probe(this.twins.line), format!("}} until ({counter} <= 0);"));
            let probed = format!("{probe} if ({counter} > 0) {{ {} }} {tail} {}", note(line, 0), note(line, 1));
            this.twins.write_each(&tail, &probed);
        });
    }
}
