//! Random programs in FunC.

use fastrand::Rng;

use super::{ENTRIES, FAILURE, INTEGERS, Twins, note};

const PRELUDE: &str = r#"global int g; () nop() impure asm "NOP"; () main() { g = 0; }
() probe(int line, int a, int b, int s, int x, int y, int z) impure { nop(); }
() note(int line, int what) impure { nop(); }
const int ON = -1; const int OFF = 0;
int null_if_zero(int x) asm "DUP" "IFNOT:<{" "DROP" "PUSHNULL" "}>";
"#;

/// What a function gives back.
#[derive(Clone, Copy, PartialEq)]
enum Returns {
    Integer,
    /// It is a `~` method, which also gives its first argument a new value.
    Pair,
    Nothing,
}

struct Generator {
    rng: Rng,
    twins: Twins,
    /// The functions that may be called.
    functions: Vec<(String, Returns)>,
    /// What the function that is being written returns, and its first parameter.
    current: (Returns, &'static str),
    /// How many `repeat` loops are open.
    repeats: u32,
}

pub fn generate(seed: u64) -> Twins {
    let (rng, twins) = (Rng::with_seed(seed), Twins::new(PRELUDE, INTEGERS.into()));
    let mut generator = Generator { rng, twins, functions: Vec::new(), current: (Returns::Nothing, ""), repeats: 0 };
    for id in ENTRIES.take(2) {
        generator.functions.clear();
        let mut kinds = [Returns::Integer, Returns::Pair, Returns::Nothing];
        generator.rng.shuffle(&mut kinds);
        for returns in kinds {
            generator.function(returns, None);
        }
        generator.function(Returns::Integer, Some(id));
    }
    generator.twins
}

/// Expressions.
impl Generator {
    fn pick<T, const N: usize>(&mut self, choices: [T; N]) -> T {
        self.rng.choice(choices).unwrap()
    }

    fn variable(&mut self) -> &'static str {
        self.rng.choice(self.twins.integers()).unwrap()
    }

    fn operand(&mut self) -> String {
        if self.rng.u32(0..4) == 0 { self.rng.u32(0..9).to_string() } else { self.variable().to_owned() }
    }

    fn callee(&self, returns: Returns) -> Option<String> {
        self.functions.iter().find(|function| function.1 == returns).map(|function| function.0.clone())
    }

    fn value(&mut self) -> String {
        let (a, b, number) = (self.operand(), self.operand(), self.rng.u32(0..9));
        match (self.rng.u32(0..10), self.callee(Returns::Integer), self.callee(Returns::Pair)) {
            (0, ..) => number.to_string(),
            (1 | 2, ..) => a,
            (3, ..) => format!("({a} > {b} ? {a} : {number})"),
            (4 | 5, Some(callee), _) => format!("{callee}({a}, {b})"),
            (6, _, Some(method)) => format!("{}~{method}({b})", self.variable()),
            (7, ..) => format!("(({a} * {b} + {number}) & 15)"),
            _ => format!("{a} - {b}"),
        }
    }

    /// A value that changes no variable, for where FunC forbids that.
    fn quiet_value(&mut self) -> String {
        std::iter::repeat_with(|| self.value()).find(|value| !value.contains('~')).unwrap()
    }

    /// `value` as a variable is given it. After a `repeat` of no rounds, FunC 0.4.6 still takes a literal that the body
    /// assigns to be in its variable, and miscompiles the next use of that literal. The twins would then differ.
    fn assignable(&self, value: String) -> String {
        if self.repeats > 0 && value.parse::<u32>().is_ok() { format!("{value} + 0") } else { value }
    }

    fn condition(&mut self) -> String {
        let (operator, operand) = (self.pick(["<", ">", "==", "!="]), self.operand());
        match self.rng.u32(0..12) {
            0 => self.pick(["ON", "OFF"]).to_owned(),
            1 => format!("~ ({} {operator} {operand})", self.variable()),
            2 => format!("{}null?(null_if_zero({}))", self.pick(["", "~ "]), self.variable()),
            3 => self.variable().to_owned(),
            _ => format!("({}) {operator} {operand}", self.value()),
        }
    }
}

/// Functions and statements.
impl Generator {
    fn function(&mut self, returns: Returns, method_id: Option<i32>) {
        let (mut names, name) = (INTEGERS, format!("f{}", self.twins.line));
        self.rng.shuffle(&mut names);
        let [a, b, ..] = names;
        let mode = match method_id {
            Some(id) => format!("method_id({id})"),
            None => self.pick(["inline", "inline", "inline_ref", ""]).to_owned(),
        };
        let ty = match returns {
            Returns::Integer => "int",
            Returns::Pair => "(int, int)",
            Returns::Nothing => "()",
        };
        self.twins.open_function(&format!("{ty} {name}(int {a}, int {b}) impure {mode} {{"), &[a, b]);
        self.current = (returns, a);
        for _ in 0..if method_id.is_some() { 8 } else { self.rng.usize(0..3) } {
            self.statement(0);
        }
        if returns != Returns::Nothing {
            self.leave();
        }
        self.twins.write_each("}", "}");
        self.functions.push((name, returns));
    }

    fn leave(&mut self) {
        let statement = self.returning();
        self.twins.statement(&statement);
    }

    fn returning(&mut self) -> String {
        let value = match self.current {
            (Returns::Integer, _) => self.value(),
            (Returns::Pair, first) => format!("({first}, {})", self.quiet_value()),
            (Returns::Nothing, _) => "()".to_owned(),
        };
        format!("return {value};")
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

    fn statement(&mut self, depth: u32) {
        let (target, other, value) = (self.variable(), self.variable(), self.value());
        let (condition, assigned) = (self.condition(), self.assignable(value.clone()));
        let (method, procedure) = (self.callee(Returns::Pair), self.callee(Returns::Nothing));
        match (self.rng.u32(0..if depth < 2 { 22 } else { 13 }), method, procedure) {
            (0..=3, ..) => self.declaration(),
            (4, ..) if !value.contains('~') => self.twins.statement(&format!("{target} += {value};")),
            (5, ..) if target != other => self.twins.statement(&format!("({target}, {other}) = ({other}, {target});")),
            (6, Some(method), _) => self.twins.statement(&format!("{target}~{method}({other});")),
            (7, _, Some(procedure)) => self.twins.statement(&format!("{procedure}({value}, {other});")),
            (8, ..) => self.twins.statement(&format!("g = {value};")),
            (9, ..) if self.rng.u32(0..4) == 0 => self.assertion("ON"),
            (9, ..) => self.assertion(&format!("{target} != 7")),
            (10, ..) => self.twins.short_if(&format!("if ({condition})"), Some(&format!("{target} = {assigned};"))),
            (11, ..) if self.rng.u32(0..3) == 0 => self.twins.short_if(&format!("if ({condition})"), None),
            (13..=16, ..) => self.conditional(depth, &condition),
            (17, ..) => self.repeat_loop(depth),
            (18, ..) => self.while_loop(depth),
            (19, ..) => self.until_loop(depth),
            (20, ..) => self.attempt(depth, &format!("{target} > {other}")),
            (21, ..) => {
                self.twins.write_each("{", "{");
                self.block(depth);
                self.twins.write_each("}", "}");
            }
            _ => self.twins.statement(&format!("{target} = {assigned};")),
        }
    }

    /// FunC can declare a name anew even in its own block, and the right side then changes the variable that it hides.
    fn declaration(&mut self) {
        let (fresh, hidden) = (self.pick(INTEGERS), self.variable());
        let (text, declared) = match (self.rng.u32(0..6), self.callee(Returns::Pair)) {
            (0 | 1, Some(method)) => (format!("int {hidden} = {hidden}~{method}({});", self.operand()), hidden),
            (2, _) => {
                let [first, second] = [self.operand(), self.quiet_value()].map(|value| self.assignable(value));
                (format!("(int {fresh}, {hidden}) = ({first}, {second});"), fresh)
            }
            _ => {
                let (keyword, value) = (self.pick(["int", "var"]), self.value());
                (format!("{keyword} {fresh} = {};", self.assignable(value)), fresh)
            }
        };
        self.twins.statement(&text);
        self.twins.declare(declared);
    }

    fn assertion(&mut self, condition: &str) {
        let line = self.twins.line;
        let (code, probe) = (FAILURE + i64::from(line), self.twins.probe(line));
        let plain =
            self.pick([format!("throw_unless({code}, {condition});"), format!("throw_if({code}, ~ ({condition}));")]);
        self.twins.write_each(
            &plain,
            &format!("{probe} if ({condition}) {{ {} }} else {{ {} throw({code}); }}", note(line, 0), note(line, 1)),
        );
    }

    fn attempt(&mut self, depth: u32, condition: &str) {
        self.twins.statement("try {");
        self.block_ending(depth, |this| this.assertion(condition));
        let code = self.pick(["_", "y", "z"]);
        let catch = format!("}} catch (_, {code}) {{");
        self.twins.write_each(&catch, &catch);
        self.twins.scopes.push(vec![code]);
        self.block(depth);
        self.twins.scopes.pop();
        self.twins.write_each("}", "}");
    }

    /// The line that opens an `if` or an `ifnot` in each twin.
    fn heading(&mut self, condition: &str) -> (String, String) {
        let (line, keyword) = (self.twins.line, self.pick(["if", "if", "ifnot"]));
        let plain = format!("{keyword} ({condition}) {{");
        let probed = format!("{} {plain} {}", self.twins.probe(line), note(line, 0));
        (plain, probed)
    }

    fn arm(&mut self, depth: u32) {
        let leaves = self.rng.u32(0..4) == 0;
        self.block_ending(depth, |this| {
            if leaves {
                this.leave();
            }
        });
    }

    fn conditional(&mut self, depth: u32, condition: &str) {
        let line = self.twins.line;
        let (plain, probed) = self.heading(condition);
        self.twins.write_each(&plain, &probed);
        self.arm(depth);
        let otherwise = format!("}} else {{ {}", note(line, 1));
        match self.rng.u32(0..4) {
            0 => {
                self.twins.write_each("} else {", &otherwise);
                self.arm(depth);
                self.twins.write_each("}", "}");
            }
            1 => {
                let (line, condition) = (self.twins.line, self.condition());
                let (plain, probed) = self.heading(&condition);
                self.twins.write_each(&format!("}} else{plain}"), &format!("{otherwise} {probed}"));
                self.arm(depth);
                self.twins.write_each("}", &format!("}} else {{ {} }} }}", note(line, 1)));
            }
            _ => self.twins.write_each("}", &format!("{otherwise} }}")),
        }
    }

    fn repeat_loop(&mut self, depth: u32) {
        let (line, head) = (self.twins.line, format!("repeat ({} & 3) {{", self.operand()));
        self.twins.write_each(&head, &format!("{} {head} {}", self.twins.probe(line), note(line, 0)));
        self.repeats += 1;
        self.block(depth);
        self.repeats -= 1;
        self.twins.write_each("}", &format!("}} {}", note(line, 1)));
    }

    fn counter(&mut self) -> String {
        let (counter, from) = (format!("i{}", self.twins.line), self.operand());
        self.twins.statement(&format!("int {counter} = {from} & 3;"));
        counter
    }

    /// Counts a round. A loop with a constant condition may have no other way out than a `return`.
    fn round(&mut self, counter: &str, is_endless: bool) {
        self.twins.statement(&format!("{counter} -= 1;"));
        if is_endless {
            let statement = self.returning();
            self.twins.short_if(&format!("if ({counter} < 0)"), Some(&statement));
        }
    }

    fn while_loop(&mut self, depth: u32) {
        let counter = self.counter();
        let condition =
            if self.rng.u32(0..4) == 0 { self.pick(["ON", "OFF"]).to_owned() } else { format!("{counter} > 0") };
        let (line, head) = (self.twins.line, format!("while ({condition}) {{"));
        // The loop's line runs at each test.
        let probe = self.twins.probe(line);
        self.twins.write_each(&head, &format!("{probe} {head} {} {{", note(line, 0)));
        self.round(&counter, condition == "ON");
        self.block(depth);
        self.twins.write_each("}", &format!("}} {probe} }} {}", note(line, 1)));
    }

    fn until_loop(&mut self, depth: u32) {
        let counter = self.counter();
        let condition =
            if self.rng.u32(0..4) == 0 { self.pick(["ON", "OFF"]).to_owned() } else { format!("{counter} <= 0") };
        let line = self.twins.line;
        self.twins.statement("do {");
        self.round(&counter, condition == "OFF");
        self.block_ending(depth, |this| {
            let (probe, tail) = (this.twins.probe(this.twins.line), format!("}} until ({condition});"));
            let probed = format!("{probe} ifnot ({condition}) {{ {} }} {tail} {}", note(line, 0), note(line, 1));
            this.twins.write_each(&tail, &probed);
        });
    }
}
