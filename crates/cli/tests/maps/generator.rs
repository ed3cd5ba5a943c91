//! Random Tolk programs, each written twice with the same lines: as a user would, and with a probe at every statement.
//!
//! A probe is a call that takes every variable in scope, so the official compiler has to keep them all and hand over
//! their true values. The plain program gives its optimizer every chance to fold, drop and merge.

use std::collections::HashMap;
use std::fmt::Write;

use fastrand::Rng;
use stackmark_map::DecisionKind;

const PRELUDE: &str = "\
struct P { x: int, y: int }
struct (0x1) A { a: uint8, m: int8?, b: uint8 }
struct (0x2) B { c: uint8 }
type AB = A | B
global g: int
fun main() {}
fun touch(): void asm \"NOP\"
@noinline fun truth(c: bool): bool { touch(); return c; }
@noinline fun pack(n: int): cell { return (A { a: n & 7, m: (n & 1) == 0 ? null : 3, b: 9 }).toCell(); }
@noinline fun either(n: int): cell { return (n & 1) == 0 ? pack(n >> 1) : (B { c: n & 15 }).toCell(); }
@noinline fun bits(n: int): slice { return beginCell().storeInt(n * 77, 256).storeInt(-n, 256).storeInt(n, 256).endCell().beginParse(); }
";

/// The lines before this one are the prelude's, and have no probes.
pub fn first_line() -> u32 {
    PRELUDE.lines().count() as u32 + 1
}

pub struct Twins {
    pub plain: String,
    pub probed: String,
    /// The decision whose condition is passed through `truth` on a line, and whether a true one takes arm 0.
    pub decisions: HashMap<u32, (DecisionKind, bool)>,
    /// The method ids of the functions to call, each with two integers.
    pub entries: Vec<i32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ty {
    Int,
    /// A loop's counter, which nothing else may assign.
    Counter,
    Bool,
    MaybeInt,
    Point,
    MaybePoint,
    Pair,
    Either,
    Tuple,
    Slice,
    Lazy,
}

impl Ty {
    fn name(self) -> &'static str {
        match self {
            Ty::Int | Ty::Counter => "int",
            Ty::Bool => "bool",
            Ty::MaybeInt => "int?",
            Ty::Point => "P",
            Ty::MaybePoint => "P?",
            Ty::Pair => "(int, int)",
            Ty::Either => "int | P",
            Ty::Tuple => "[int, int]",
            Ty::Slice => "slice",
            Ty::Lazy => "A",
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Signature {
    /// `(int, int): int`
    Plain,
    /// `(mutate int, int): void`
    Mutating,
    /// `P.f(mutate self, int): void`
    Method,
}

struct Generator {
    rng: Rng,
    twins: Twins,
    probes: String,
    line: u32,
    scope: Vec<(String, Ty)>,
    functions: Vec<(String, Signature)>,
    signature: Signature,
    names: u32,
    loops: u32,
}

pub fn generate(seed: u64) -> Twins {
    let twins = Twins { plain: PRELUDE.into(), probed: PRELUDE.into(), decisions: HashMap::new(), entries: Vec::new() };
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        twins,
        probes: String::new(),
        line: first_line(),
        scope: Vec::new(),
        functions: Vec::new(),
        signature: Signature::Plain,
        names: 0,
        loops: 0,
    };
    for id in 70_000..70_006 {
        generator.functions.clear();
        (0..3).for_each(|_| generator.function(None));
        generator.function(Some(id));
        generator.twins.entries.push(id);
    }
    generator.twins.probed += &generator.probes;
    generator.twins
}

impl Generator {
    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())].clone()
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn variable(&mut self, ty: Ty) -> Option<String> {
        let names: Vec<_> = self.scope.iter().filter(|it| it.1 == ty).map(|it| it.0.clone()).collect();
        self.rng.choice(names)
    }

    fn callee(&mut self, signature: Signature) -> Option<String> {
        let names: Vec<_> = self.functions.iter().filter(|it| it.1 == signature).map(|it| it.0.clone()).collect();
        self.rng.choice(names).filter(|_| self.loops < 2)
    }

    /// Writes a line. `§` is where its probe goes as a statement, and `#` as a condition; `«c»` is a watched condition.
    fn emit(&mut self, text: &str) {
        let names = self.scope.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ");
        let typed =
            self.scope.iter().map(|(name, ty)| format!("_{name}: {}", ty.name())).collect::<Vec<_>>().join(", ");
        let probe = format!("probe{}({names})", self.line);
        if text.contains(['§', '#']) {
            writeln!(self.probes, "@noinline fun probe{}({typed}): bool {{ touch(); return true; }}", self.line)
                .unwrap();
        }
        let probed =
            text.replace('§', &format!("{probe}; ")).replace('#', &format!("{probe} && ")).replace("lazy ", "");
        writeln!(self.twins.probed, "{}", probed.replace('«', "truth(").replace('»', ")")).unwrap();
        writeln!(self.twins.plain, "{}", text.replace(['§', '#', '«', '»'], "")).unwrap();
        self.line += 1;
    }

    fn decide(&mut self, kind: DecisionKind, true_takes_first: bool, text: &str) {
        self.twins.decisions.insert(self.line, (kind, true_takes_first));
        self.emit(text);
    }

    fn function(&mut self, method_id: Option<i32>) {
        let name = self.fresh("f");
        self.signature = self.pick(&[Signature::Plain, Signature::Plain, Signature::Mutating, Signature::Method]);
        let mut annotation = self.pick(&["", "@inline ", "@inline ", "@noinline ", "@inline_ref "]).to_owned();
        if let Some(id) = method_id {
            (self.signature, annotation) = (Signature::Plain, format!("@method_id({id}) "));
        }
        let (header, first) = match self.signature {
            Signature::Plain => (format!("{name}(a: int, b: int): int"), ("a", Ty::Int)),
            Signature::Mutating => (format!("{name}(mutate a: int, b: int)"), ("a", Ty::Int)),
            Signature::Method => (format!("P.{name}(mutate self, b: int)"), ("self", Ty::Point)),
        };
        self.scope = vec![(first.0.into(), first.1), ("b".into(), Ty::Int)];
        self.emit(&format!("{annotation}fun {header} {{"));
        if method_id.is_some() {
            self.emit("§g = 1;");
        }
        for _ in 0..self.rng.usize(if method_id.is_some() { 5..10 } else { 0..5 }) {
            self.statement(if method_id.is_some() { 2 } else { 1 });
        }
        if self.signature == Signature::Plain {
            self.exit();
        }
        self.emit("}");
        self.functions.push((name, self.signature));
    }

    fn exit(&mut self) {
        let value = if self.signature == Signature::Plain { format!(" {}", self.int(2)) } else { String::new() };
        self.emit(&format!("§return{value};"));
    }

    fn block(&mut self, depth: u32, declared: &[(String, Ty)], may_leave: bool) {
        let outer = self.scope.len();
        self.scope.extend_from_slice(declared);
        (0..self.rng.usize(0..4)).for_each(|_| self.statement(depth));
        match self.rng.u32(0..12) {
            0 | 1 if may_leave => self.exit(),
            2 if may_leave => self.emit("§throw 77;"),
            _ => {}
        }
        self.scope.truncate(outer);
    }

    fn statement(&mut self, depth: u32) {
        match self.rng.u32(0..if depth == 0 { 20 } else { 29 }) {
            0..=6 => self.declaration(),
            7..=14 => self.assignment(),
            15..=18 => self.mutation(),
            19 => {
                let condition = format!("«{} != {}»", self.int(1), self.rng.i32(0..6));
                self.decide(DecisionKind::Assert, true, &format!("§assert ({condition}) throw 88;"));
            }
            20..=22 => self.conditional(depth - 1),
            23 | 24 => self.repetition(depth - 1),
            25 => {
                let code = self.fresh("e");
                self.emit("§try {");
                let outer = self.scope.len();
                (0..self.rng.usize(0..4)).for_each(|_| self.statement(depth - 1));
                let condition = self.condition(0);
                self.decide(DecisionKind::Assert, true, &format!("§assert («{condition}») throw 66;"));
                self.block(depth - 1, &[], false);
                self.scope.truncate(outer);
                self.emit(&format!("}} catch ({code}) {{"));
                self.block(depth - 1, &[(code, Ty::Counter)], true);
                self.emit("}");
            }
            _ => self.choice(depth - 1),
        }
    }

    fn declaration(&mut self) {
        use Ty::*;
        let ty = self
            .pick(&[Int, Int, Int, Int, Bool, MaybeInt, Point, Point, MaybePoint, Pair, Either, Tuple, Slice, Lazy]);
        let name = self.fresh("v");
        if ty == Int && self.rng.u32(0..4) == 0 {
            let (condition, then, otherwise) = (self.condition(0), self.int(1), self.int(0));
            self.decide(DecisionKind::Ternary, true, &format!("§var {name} = «{condition}» ? {then} : {otherwise};"));
        } else if ty == Bool {
            let (left, operator, right) = (self.condition(0), self.pick(&["&&", "||"]), self.condition(0));
            self.decide(
                DecisionKind::ShortCircuit,
                operator == "&&",
                &format!("§var {name} = «{left}» {operator} {right};"),
            );
        } else if ty == Lazy {
            let seed = self.int(0);
            self.emit(&format!("§var {name} = lazy A.fromCell(pack({seed}));"));
            self.scope.push((name.clone(), ty));
            let field = self.pick(&["a", "b"]);
            return self.emit(&format!("§g = {name}.{field};"));
        } else {
            let value = self.value(ty);
            self.emit(&format!("§var {name}: {} = {value};", ty.name()));
        }
        self.scope.push((name, ty));
    }

    fn assignment(&mut self) {
        let (name, ty) = self.pick(&self.scope.clone());
        let text = match (ty, self.rng.u32(0..4)) {
            (Ty::Counter | Ty::Lazy, _) => format!("g = {}", self.int(1)),
            (Ty::Int, 0) => format!("{name} {} {}", self.pick(&["+=", "-=", "^="]), self.int(1)),
            (Ty::Int, 1) => match self.variable(Ty::Int).filter(|other| *other != name) {
                Some(other) => format!("({name}, {other}) = ({other}, {})", self.int(0)),
                None => format!("{name} = {name}"),
            },
            (Ty::Point, 0..=2) => {
                format!("{name}.{} {} {}", self.pick(&["x", "y"]), self.pick(&["=", "+="]), self.int(1))
            }
            (Ty::Pair | Ty::Tuple, 0..=2) => {
                format!("{name}.{} {} {}", self.rng.u32(0..2), self.pick(&["=", "+="]), self.int(1))
            }
            _ => format!("{name} = {}", self.value(ty)),
        };
        self.emit(&format!("§{text};"));
    }

    fn mutation(&mut self) {
        let argument = self.int(0);
        let call = match self.rng.u32(0..4) {
            0 => self
                .callee(Signature::Mutating)
                .zip(self.variable(Ty::Int))
                .map(|(f, v)| format!("{f}(mutate {v}, {argument})")),
            1 => self
                .callee(Signature::Mutating)
                .zip(self.variable(Ty::Point))
                .map(|(f, p)| format!("{f}(mutate {p}.y, {argument})")),
            2 => self
                .callee(Signature::Method)
                .zip(self.variable(Ty::Point))
                .map(|(f, p)| format!("{p}.{f}({argument})")),
            _ => self
                .variable(Ty::Slice)
                .map(|s| format!("{s}.{}", self.pick(&["loadUint(2)", "skipBits(1)", "skipBits(1).loadBool()"]))),
        };
        match call {
            Some(call) => self.emit(&format!("§{call};")),
            None => self.assignment(),
        }
    }

    fn conditional(&mut self, depth: u32) {
        let condition = self.condition(1);
        self.decide(DecisionKind::Conditional, true, &format!("§if («{condition}») {{"));
        let first_may_leave = self.rng.bool();
        self.block(depth, &[], first_may_leave);
        if self.rng.u32(0..4) == 0 {
            let condition = self.condition(0);
            self.decide(DecisionKind::Conditional, true, &format!("}} else if (#«{condition}») {{"));
            self.block(depth, &[], true);
        }
        if self.rng.bool() {
            self.emit("} else {");
            self.block(depth, &[], !first_may_leave);
        }
        self.emit("}");
    }

    fn repetition(&mut self, depth: u32) {
        self.loops += 1;
        let (form, counter, bound) = (self.rng.u32(0..3), self.fresh("i"), format!("({} & 3)", self.int(0)));
        if form == 0 {
            self.emit(&format!("§repeat ({bound}) {{"));
        } else {
            self.emit(&format!("§var {counter} = 0;"));
            self.scope.push((counter.clone(), Ty::Counter));
            match form {
                1 => self.decide(DecisionKind::Loop, true, &format!("while (#«{counter} < {bound}») {{")),
                _ => self.emit("§do {"),
            }
            self.emit(&format!("§{counter} += 1;"));
        }
        self.block(depth, &[], false);
        match form {
            2 => self.decide(DecisionKind::Loop, true, &format!("}} while (#«{counter} < {bound}»);")),
            _ => self.emit("}"),
        }
        self.loops -= 1;
    }

    fn choice(&mut self, depth: u32) {
        let (subject, arms) = match (self.rng.u32(0..3), self.variable(Ty::Either)) {
            (0, Some(union)) => (format!("({union} as int | P)"), vec!["int", "P"]),
            (1, _) => {
                let (name, seed) = (self.fresh("m"), self.int(0));
                self.emit(&format!("§val {name} = lazy AB.fromCell(either({seed}));"));
                (name, vec!["A", "B"])
            }
            _ => (format!("{} & 3", self.int(1)), vec!["0", "1", "else"]),
        };
        self.emit(&format!("§match ({subject}) {{"));
        for (index, arm) in arms.into_iter().enumerate() {
            self.emit(&format!("{arm} => {{"));
            if let Some(field) = [("A", "b"), ("B", "c")].iter().find(|it| it.0 == arm).map(|it| it.1) {
                self.emit(&format!("§g = {subject}.{field};"));
            }
            self.block(depth, &[], index == 0);
            self.emit("}");
        }
        self.emit("};");
    }

    fn value(&mut self, ty: Ty) -> String {
        if let Some(same) = self.variable(ty).filter(|_| self.rng.u32(0..4) == 0) {
            return same;
        }
        match (ty, self.rng.bool()) {
            (Ty::MaybeInt | Ty::MaybePoint, true) => "null".into(),
            (Ty::Int | Ty::Counter | Ty::MaybeInt, _) | (Ty::Either, true) => self.int(2),
            (Ty::Point | Ty::MaybePoint | Ty::Either, _) => format!("P {{ x: {}, y: {} }}", self.int(1), self.int(0)),
            (Ty::Bool, _) => self.condition(0),
            (Ty::Pair, _) => format!("({}, {})", self.int(0), self.int(1)),
            (Ty::Tuple, _) => format!("[{}, {}]", self.int(0), self.int(1)),
            (Ty::Slice | Ty::Lazy, _) => format!("bits({})", self.int(0)),
        }
    }

    fn int(&mut self, depth: u32) -> String {
        let found = match self.rng.u32(0..if depth == 0 { 10 } else { 19 }) {
            0..=3 => self.variable(Ty::Int),
            4 => self.variable(Ty::Counter).or(Some("g".into())),
            5 => self.variable(Ty::Point).map(|point| format!("{point}.{}", self.pick(&["x", "y"]))),
            6 => {
                let ty = self.pick(&[Ty::Pair, Ty::Tuple]);
                self.variable(ty).map(|it| format!("{it}.{}", self.rng.u32(0..2)))
            }
            7 => self.variable(Ty::Lazy).map(|lazy| format!("({lazy}.{} as int)", self.pick(&["a", "b"]))),
            8 | 9 => None,
            10..=14 => {
                Some(format!("({} {} {})", self.int(depth - 1), self.pick(&["+", "-", "^", "&"]), self.int(depth - 1)))
            }
            15 | 16 => self.callee(Signature::Plain).map(|f| format!("{f}({}, {})", self.int(depth - 1), self.int(0))),
            17 => self.variable(Ty::MaybeInt).map(|maybe| format!("((({maybe} as int?) ?? 4) as int)")),
            _ => self.variable(Ty::Slice).map(|slice| format!("{slice}.loadUint(1)")),
        };
        found.unwrap_or_else(|| self.rng.i32(0..9).to_string())
    }

    fn condition(&mut self, depth: u32) -> String {
        let found = match self.rng.u32(0..8 + 2 * depth) {
            0 => self.variable(Ty::Bool).map(|flag| format!("{}{flag}", self.pick(&["", "!"]))),
            1 => {
                let ty = self.pick(&[Ty::MaybeInt, Ty::MaybePoint]);
                self.variable(ty).map(|maybe| format!("({maybe} as {}) {} null", ty.name(), self.pick(&["==", "!="])))
            }
            2 | 3 => Some(format!("{} {} 0", self.int(1), self.pick(&["==", "!="]))),
            8.. => Some(format!("({}) {} ({})", self.condition(0), self.pick(&["&&", "||"]), self.condition(0))),
            _ => None,
        };
        found.unwrap_or_else(|| format!("{} {} {}", self.int(1), self.pick(&["<=", ">", "==", "!="]), self.int(0)))
    }
}
