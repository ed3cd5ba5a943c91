//! Random Tolk programs, each written twice with the same lines: as a user would, and with a probe at every statement.
//!
//! A probe is a call that takes every variable in scope, so the official compiler has to keep them all and hand over
//! their true values. Every decision of the probed program reports the arm that it takes as well. The plain program
//! gives the optimizer every chance to fold, drop and merge.

mod control;
mod expressions;
mod statements;
mod twins;

use fastrand::Rng;

pub use twins::{Twins, first_line};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ty {
    Int,
    /// A loop's counter or a caught code, which nothing else may assign.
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
    /// `(int, int): bool`
    Predicate,
    /// `(int, int): void`
    Procedure,
    /// `(mutate int, int): void`
    Mutating,
    /// `P.f(mutate self, int): void`
    Method,
}

struct Generator {
    rng: Rng,
    twins: Twins,
    /// In order of declaration, with those that are shadowed.
    scope: Vec<(String, Ty)>,
    /// Where the innermost block's variables start in `scope`.
    block_start: usize,
    functions: Vec<(String, Signature)>,
    signature: Signature,
    names: u32,
    loops: u32,
    /// What the next integer expression is to be.
    next_int: Option<String>,
}

/// The programs of odd seeds have CRLF line ends.
pub fn generate(seed: u64) -> Twins {
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        twins: Twins::new(),
        scope: Vec::new(),
        block_start: 0,
        functions: Vec::new(),
        signature: Signature::Plain,
        names: 0,
        loops: 0,
        next_int: None,
    };
    for id in 70_000..70_004 {
        generator.functions.clear();
        for _ in 0..3 {
            generator.function(None);
        }
        generator.function(Some(id));
        generator.twins.entries.push(id);
    }
    generator.twins.finish(if seed % 2 == 1 { "\r\n" } else { "\n" })
}

impl Generator {
    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())].clone()
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(0..count) == 0
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    /// The variables that are not shadowed.
    fn visible(&self) -> Vec<(String, Ty)> {
        let mut visible: Vec<(String, Ty)> = Vec::new();
        for variable in &self.scope {
            visible.retain(|outer| outer.0 != variable.0);
            visible.push(variable.clone());
        }
        visible
    }

    fn variable(&mut self, ty: Ty) -> Option<String> {
        let names: Vec<_> = self.visible().into_iter().filter(|it| it.1 == ty).map(|it| it.0).collect();
        self.rng.choice(names)
    }

    fn callee(&mut self, signature: Signature) -> Option<String> {
        let names: Vec<_> = self.functions.iter().filter(|it| it.1 == signature).map(|it| it.0.clone()).collect();
        self.rng.choice(names).filter(|_| self.loops < 2)
    }

    fn emit(&mut self, text: &str) {
        let variables: Vec<_> = self.visible().into_iter().map(|(name, ty)| (name, ty.name())).collect();
        self.twins.write_line(text, &variables);
        self.next_int = None;
    }

    fn function(&mut self, method_id: Option<i32>) {
        use Signature::*;
        let name = self.fresh("f");
        self.signature = self.pick(&[Plain, Plain, Plain, Predicate, Procedure, Mutating, Method]);
        let mut annotation =
            self.pick(&["", "@inline ", "@inline ", "@inline ", "@noinline ", "@inline_ref "]).to_owned();
        if let Some(id) = method_id {
            (self.signature, annotation) = (Plain, format!("@method_id({id}) "));
        }
        let (header, first) = match self.signature {
            Plain => (format!("{name}(a: int, b: int): int"), ("a", Ty::Int)),
            Predicate => (format!("{name}(a: int, b: int): bool"), ("a", Ty::Int)),
            Procedure => (format!("{name}(a: int, b: int)"), ("a", Ty::Int)),
            Mutating => (format!("{name}(mutate a: int, b: int)"), ("a", Ty::Int)),
            Method => (format!("P.{name}(mutate self, b: int)"), ("self", Ty::Point)),
        };
        self.scope = vec![(first.0.into(), first.1), ("b".into(), Ty::Int)];
        self.emit(&format!("{annotation}fun {header} {{¶"));
        if method_id.is_some() {
            self.emit("§g = 1;");
            self.call_twice();
        }
        for _ in 0..self.rng.usize(if method_id.is_some() { 4..9 } else { 0..5 }) {
            self.statement(if method_id.is_some() { 2 } else { 1 });
        }
        if matches!(self.signature, Plain | Predicate) || self.one_in(4) {
            self.exit();
        }
        self.emit("}");
        self.functions.push((name, self.signature));
    }

    /// Gives each function so far two copies, of which one has constant arguments to fold.
    fn call_twice(&mut self) {
        for (name, signature) in self.functions.clone() {
            let constants = [(); 2].map(|()| self.rng.i32(0..4).to_string());
            for [a, b] in [["a".to_owned(), "b".to_owned()], constants] {
                let subject = self.fresh("v");
                match signature {
                    Signature::Plain => self.emit(&format!("§g ^= {name}({a}, {b});")),
                    Signature::Predicate => self.emit(&format!("§g ^= {name}({a}, {b}) as int;")),
                    Signature::Procedure => self.emit(&format!("§{name}({a}, {b});")),
                    Signature::Mutating => {
                        self.emit(&format!("§var {subject} = {a};"));
                        self.scope.push((subject.clone(), Ty::Int));
                        self.emit(&format!("§{name}(mutate {subject}, {b});"));
                    }
                    Signature::Method => {
                        self.emit(&format!("§var {subject} = P {{ x: {a} }};"));
                        self.scope.push((subject.clone(), Ty::Point));
                        self.emit(&format!("§{subject}.{name}({b});"));
                    }
                }
            }
        }
    }
}
