//! Random programs in Tolk 0.13 to 1.3.
//!
//! Besides its integers, a function may have a nullable `n` and a lazily loaded `p`.

use fastrand::Rng;

use super::{ENTRIES, FAILURE, INTEGERS, Twins, note};

const PRELUDE: &str = "\
global g: int; fun nop(): void asm \"NOP\"; fun main() { g = 0; }
@inline_ref fun probe(line: int, a: int, b: int, s: int, x: int, y: int, z: int, n: int?, u: int, v: int) { nop(); }
@inline_ref fun note(line: int, what: int) { nop(); }
const ON = true; const OFF = false;
struct Pair { u: uint8; v: uint8; }
";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Signature {
    /// `fun f(a: int, b: int): int`
    Plain,
    /// `fun f(mutate a: int, b: int): int`
    Mutating,
    /// `fun int.f(mutate self, b: int)`, which starts by copying `self`.
    Method,
    /// `fun f(a: int, b: int)`
    Void,
}

struct Generator {
    rng: Rng,
    twins: Twins,
    has_lazy: bool,
    functions: Vec<(String, Signature)>,
    /// That of the function that is being written.
    signature: Signature,
    /// Whether that is the program's one method.
    is_entry: bool,
}

/// `lazy` came with Tolk 1.0.
pub fn generate(seed: u64, has_lazy: bool) -> Twins {
    let twins = Twins::new(PRELUDE, [&INTEGERS[..], &["n", "p.u", "p.v"]].concat());
    let (rng, functions) = (Rng::with_seed(seed), Vec::new());
    let mut generator = Generator { rng, twins, has_lazy, functions, signature: Signature::Plain, is_entry: false };
    for _ in 0..4 {
        generator.function(None);
    }
    generator.function(Some(ENTRIES.start));
    // The truth needs only the entries of functions. This name clashes with a marker's, which spares a long build.
    generator.twins.probed += "fun stackmark_0() {}\n";
    generator.twins
}

impl Generator {
    fn variable(&mut self) -> &'static str {
        self.rng.choice(self.twins.integers()).unwrap()
    }

    fn callee(&mut self, signature: Signature) -> Option<String> {
        let fitting: Vec<_> = self.functions.iter().filter(|it| it.1 == signature).collect();
        self.rng.choice(fitting).map(|it| it.0.clone())
    }

    /// A number, or a variable other than `avoided`: a declaration's value cannot name what it shadows.
    fn operand(&mut self, avoided: &str) -> String {
        let variable = self.variable();
        match self.rng.u32(0..8) {
            0 if self.twins.has("p") => self.rng.choice(["(p.u as int)", "(p.v as int)"]).unwrap().to_owned(),
            0..=5 if variable != avoided => variable.to_owned(),
            _ => self.rng.u32(0..9).to_string(),
        }
    }

    fn value(&mut self, avoided: &str) -> String {
        let (a, b, number) = (self.operand(avoided), self.operand(avoided), self.rng.u32(0..9));
        let changed = self.variable();
        match (self.rng.u32(0..14), self.callee(Signature::Plain), self.callee(Signature::Mutating)) {
            (0, ..) => number.to_string(),
            (1 | 2, ..) => a,
            (3, ..) => format!("({a} > {b} ? {a} : {number})"),
            (4 | 5, Some(callee), _) => format!("{callee}({a}, {b})"),
            (6, Some(callee), _) => format!("{callee}({number}, 3)"),
            (7, Some(callee), _) => format!("({callee}({a}, {number}) - {callee}({b}, {a}))"),
            (8, Some(callee), _) => format!("({a} > {b} ? {callee}({a}, {b}) : {number})"),
            (9, _, Some(callee)) if changed != avoided => format!("{callee}(mutate {changed}, {number})"),
            (10 | 11, ..) => format!("(({a} * {b} + {number}) & 15)"),
            _ => format!("({a} - {b})"),
        }
    }

    fn comparison(&mut self) -> String {
        let (value, operator) = (self.value(""), self.rng.choice(["<", ">", "==", "!="]).unwrap());
        format!("{value} {operator} {}", self.operand(""))
    }

    fn condition(&mut self) -> String {
        match self.rng.u32(0..14) {
            0 => self.rng.choice(["ON", "OFF", "!ON", "true"]).unwrap().to_owned(),
            1 | 2 => format!("!({})", self.comparison()),
            3 => format!("!{}", self.value("")),
            4..=7 if self.twins.has("n") => self.rng.choice(["n == null", "n != null"]).unwrap().to_owned(),
            8 => format!("{} && {}", self.comparison(), self.comparison()),
            9 => format!("{} || {}", self.comparison(), self.comparison()),
            _ => self.comparison(),
        }
    }

    fn function(&mut self, method_id: Option<i32>) {
        use Signature::{Method, Mutating, Plain, Void};
        let (mut names, name) = (INTEGERS, format!("f{}", self.twins.line));
        self.rng.shuffle(&mut names);
        let [a, b, ..] = names;
        self.is_entry = method_id.is_some();
        self.signature = self.rng.choice([Plain, Plain, Plain, Mutating, Method, Void]).unwrap();
        let annotation = match method_id {
            Some(id) => format!("@method_id({id})"),
            None => self.rng.choice(["@inline", "@inline_ref", "", "", ""]).unwrap().to_owned(),
        };
        if self.is_entry && self.signature != Void {
            self.signature = Plain;
        }
        let header = match self.signature {
            Plain => format!("{annotation} fun {name}({a}: int, {b}: int): int {{"),
            Mutating => format!("{annotation} fun {name}(mutate {a}: int, {b}: int): int {{"),
            Method => format!("{annotation} fun int.{name}(mutate self, {b}: int) {{"),
            Void => format!("{annotation} fun {name}({a}: int, {b}: int) {{"),
        };
        if self.signature == Method {
            self.twins.open_function(&header, &[b]);
            self.twins.statement(&format!("var {a} = self;"));
            self.twins.declare(a);
        } else {
            self.twins.open_function(&header, &[a, b]);
        }
        for _ in 0..if self.is_entry { 10 } else { self.rng.usize(0..4) } {
            self.statement(u32::from(!self.is_entry));
        }
        match self.signature {
            Plain | Mutating => self.leave(),
            Method => self.twins.statement(&format!("self = {a} + 1;")),
            Void => {}
        }
        self.twins.write_each("}", "}");
        self.functions.push((name, self.signature));
    }

    fn leave(&mut self) {
        let value = self.value("");
        match self.signature {
            Signature::Plain | Signature::Mutating => self.twins.statement(&format!("return {value};")),
            Signature::Method | Signature::Void => self.twins.statement("return;"),
        }
    }

    fn block(&mut self, depth: u32) {
        self.block_ending(depth, |_| {});
    }

    fn block_ending(&mut self, depth: u32, last: impl FnOnce(&mut Self)) {
        self.twins.scopes.push(Vec::new());
        for _ in 0..self.rng.u32(1..3) {
            self.statement(depth + 1);
        }
        last(self);
        self.twins.scopes.pop();
    }

    fn assertion(&mut self, condition: &str) {
        let line = self.twins.line;
        let (code, probe) = (FAILURE + i64::from(line), self.twins.probe(line));
        self.twins.write_each(
            &format!("assert ({condition}) throw {code};"),
            &format!("{probe} if ({condition}) {{ {} }} else {{ {} throw {code}; }}", note(line, 0), note(line, 1)),
        );
    }

    fn statement(&mut self, depth: u32) {
        let (target, other, value) = (self.variable(), self.variable(), self.value(""));
        let (name, operand) = (self.rng.choice(INTEGERS).unwrap(), self.operand(""));
        match self.rng.u32(0..if depth < 3 { 28 } else { 16 }) {
            0..=2 if self.twins.is_free(name) => {
                let value = self.value(name);
                self.twins.statement(&format!("var {name} = {value};"));
                self.twins.declare(name);
            }
            3 if !value.contains("mutate") => self.twins.statement(&format!("{target} += {value};")),
            4 if target != other => self.twins.statement(&format!("({target}, {other}) = ({other}, {target});")),
            5..=8 => self.call(target, &operand),
            9 => self.twins.statement(&format!("g = {value};")),
            10 if self.rng.bool() => self.assertion(&format!("{value} != 7")),
            10 => self.assertion(&format!("!({value} == 5)")),
            11 => {
                let (head, assignment) = (format!("if ({})", self.condition()), format!("{target} = {value};"));
                self.twins.short_if(&head, (self.rng.u32(0..4) > 0).then_some(&assignment));
            }
            12 | 13 if self.twins.is_free("n") => {
                self.twins.statement(&format!("var n: int? = {target} > {operand} ? null : {other};"));
                self.twins.declare("n");
            }
            14 if self.has_lazy && !self.twins.has("p") => {
                let cell = format!("Pair {{ u: {target} & 15, v: {operand} & 7 }}.toCell()");
                self.twins.statement(&format!("val p = lazy Pair.fromCell({cell});"));
                self.twins.declare("p");
                self.twins.statement(&format!("{target} += p.v;"));
            }
            16..=20 => self.conditional(depth),
            21 => {
                // After no round at all, Tolk 1.2 still takes a variable for the constant that the body assigns to it.
                let (line, head) = (self.twins.line, format!("repeat (({operand} & 1) + 1) {{"));
                self.twins.write_each(&head, &format!("{} {head} {}", self.twins.probe(line), note(line, 0)));
                self.block(depth);
                self.twins.write_each("}", &format!("}} {}", note(line, 1)));
            }
            22 => self.while_loop(depth),
            23 => self.do_loop(depth),
            24 => self.matching(depth, &value),
            // Tolk 1.0 crashes if it inlines a `try` twice.
            25 if self.is_entry => {
                self.twins.statement("try {");
                self.block_ending(depth, |this| this.assertion(&format!("{target} > {other}")));
                self.twins.write_each("} catch {", "} catch {");
                self.block(depth);
                self.twins.write_each("}", "}");
            }
            26 => self.choose_value(target, &operand),
            27 => self.endless_loop(depth),
            _ if value.contains("mutate") => self.twins.statement(&format!("{value};")),
            _ => self.twins.statement(&format!("{target} = {value};")),
        }
    }

    fn call(&mut self, target: &str, operand: &str) {
        let text = match self.rng.choice(&self.functions) {
            Some((name, Signature::Mutating)) => format!("{name}(mutate {target}, {operand});"),
            Some((name, Signature::Method)) => format!("{target}.{name}({operand});"),
            Some((name, _)) => format!("{name}({target}, {operand});"),
            None => format!("{target} = {operand};"),
        };
        self.twins.statement(&text);
    }

    fn conditional(&mut self, depth: u32) {
        let (line, head) = (self.twins.line, format!("if ({}) {{", self.condition()));
        self.twins.write_each(&head, &format!("{} {head} {}", self.twins.probe(line), note(line, 0)));
        let returns = self.rng.u32(0..5) == 0;
        self.block_ending(depth, if returns { Self::leave } else { |_: &mut Self| {} });
        let otherwise = format!("}} else {{ {}", note(line, 1));
        match self.rng.u32(0..5) {
            0 | 1 => {
                self.twins.write_each("} else {", &otherwise);
                self.block(depth);
                self.twins.write_each("}", "}");
            }
            2 => {
                let (line, head) = (self.twins.line, format!("if ({}) {{", self.condition()));
                self.twins.write_each(
                    &format!("}} else {head}"),
                    &format!("{otherwise} {} {head} {}", self.twins.probe(line), note(line, 0)),
                );
                self.block(depth);
                self.twins.write_each("}", &format!("}} else {{ {} }} }}", note(line, 1)));
            }
            _ => self.twins.write_each("}", &format!("{otherwise} }}")),
        }
    }

    fn matching(&mut self, depth: u32, value: &str) {
        self.twins.statement(&format!("match ({value} & 3) {{"));
        for pattern in ["0", "1", "else"] {
            if self.rng.bool() {
                let assignment = format!("g = {}", self.value(""));
                let probed = format!("{pattern} => {{ {} {assignment}; }}", self.twins.probe(self.twins.line));
                self.twins.write_each(&format!("{pattern} => {assignment},"), &probed);
            } else {
                let head = format!("{pattern} => {{");
                self.twins.write_each(&head, &head);
                self.block(depth + 1);
                self.twins.write_each("}", "}");
            }
        }
        self.twins.write_each("};", "};");
    }

    fn choose_value(&mut self, target: &str, subject: &str) {
        self.twins.statement(&format!("{target} = match ({subject} & 1) {{"));
        for pattern in ["0", "else"] {
            let (value, probe) = (self.value(target), self.twins.probe(self.twins.line));
            let probed = format!("{pattern} => ({}, {value}).1,", probe.trim_end_matches(';'));
            self.twins.write_each(&format!("{pattern} => {value},"), &probed);
        }
        self.twins.write_each("};", "};");
    }

    /// A loop that only a `return` ends, in an arm so that the code after it is not dead.
    fn endless_loop(&mut self, depth: u32) {
        let counter = self.counter();
        self.arm_of_if(&format!("{counter} > 1"), |this| {
            let probe = this.twins.probe(this.twins.line);
            this.twins.write_each("while (true) {", &format!("{probe} while (true) {{ {{"));
            this.twins.statement(&format!("{counter} -= 1;"));
            this.arm_of_if(&format!("{counter} < 1"), Self::leave);
            this.block(depth + 1);
            this.twins.write_each("}", &format!("}} {probe} }}"));
        });
    }

    fn arm_of_if(&mut self, condition: &str, arm: impl FnOnce(&mut Self)) {
        let (line, head) = (self.twins.line, format!("if ({condition}) {{"));
        self.twins.write_each(&head, &format!("{} {head} {}", self.twins.probe(line), note(line, 0)));
        arm(self);
        self.twins.write_each("}", &format!("}} else {{ {} }}", note(line, 1)));
    }

    fn counter(&mut self) -> String {
        let (counter, from) = (format!("i{}", self.twins.line), self.operand(""));
        self.twins.statement(&format!("var {counter} = {from} & 3;"));
        counter
    }

    fn while_loop(&mut self, depth: u32) {
        let counter = self.counter();
        let (line, head) = (self.twins.line, format!("while ({counter} > 0) {{"));
        // The loop's line runs at each test.
        let probe = self.twins.probe(line);
        self.twins.write_each(&head, &format!("{probe} {head} {} {{", note(line, 0)));
        self.twins.statement(&format!("{counter} -= 1;"));
        let returns = self.rng.u32(0..8) == 0;
        self.block_ending(depth, if returns { Self::leave } else { |_: &mut Self| {} });
        self.twins.write_each("}", &format!("}} {probe} }} {}", note(line, 1)));
    }

    fn do_loop(&mut self, depth: u32) {
        let counter = self.counter();
        let line = self.twins.line;
        self.twins.write_each("do {", &format!("{} do {{ {{", self.twins.probe(line)));
        self.twins.statement(&format!("{counter} -= 1;"));
        self.block(depth);
        let (probe, tail) = (self.twins.probe(self.twins.line), format!("}} while ({counter} > 0);"));
        let probed = format!("}} {probe} if ({counter} > 0) {{ {} }} {tail} {}", note(line, 0), note(line, 1));
        self.twins.write_each(&tail, &probed);
    }
}
