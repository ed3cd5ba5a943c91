//! Statements without blocks: declarations, assignments and calls.

use super::{Generator, Signature, Ty};

impl Generator {
    /// `depth` is how many levels of blocks it may have.
    pub(super) fn statement(&mut self, depth: u32) {
        match self.rng.u32(0..if depth == 0 { 22 } else { 34 }) {
            0..=4 => self.declaration(),
            5 => self.constant_declaration(),
            6 => self.destructuring(),
            7 => self.lazy_declaration(depth),
            8..=14 => self.assignment(),
            15..=18 => self.call(),
            19..=21 => self.assertion(),
            22..=26 => self.conditional(depth - 1),
            27..=29 => self.repetition(depth - 1),
            30 => self.attempt(depth - 1),
            _ => self.choice(depth - 1),
        }
    }

    /// A new name, or that of a variable of an outer block.
    fn name_to_declare(&mut self) -> String {
        let (outer, own) = self.scope.split_at(self.block_start);
        let may_be_shadowed =
            |(name, ty): &&(String, Ty)| *ty != Ty::Counter && name != "self" && own.iter().all(|it| it.0 != *name);
        let names: Vec<_> = outer.iter().filter(may_be_shadowed).map(|it| it.0.clone()).collect();
        match self.rng.choice(names) {
            Some(name) if self.one_in(3) => name,
            _ => self.fresh("v"),
        }
    }

    fn declaration(&mut self) {
        use Ty::*;
        let ty = self.pick(&[Int, Int, Int, Bool, Bool, MaybeInt, Point, MaybePoint, Pair, Either, Tuple, Slice]);
        let (name, value) = (self.name_to_declare(), self.value(ty));
        self.emit(&format!("§var {name}: {} = {value};", ty.name()));
        self.scope.push((name, ty));
    }

    fn constant_declaration(&mut self) {
        let ty = self.pick(&[Ty::Int, Ty::Bool, Ty::MaybeInt, Ty::Point, Ty::Point, Ty::MaybePoint, Ty::Pair]);
        let (name, value) = (self.name_to_declare(), self.constant(ty));
        self.emit(&format!("§var {name}: {} = {value};", ty.name()));
        self.twins.promise(&name);
        self.scope.push((name, ty));
    }

    fn destructuring(&mut self) {
        let (first, second) = (self.name_to_declare(), self.fresh("v"));
        let mut second_ty = Ty::Int;
        match self.rng.u32(0..4) {
            0 => {
                let value = self.value(Ty::Pair);
                self.emit(&format!("§var ({first}, {second}) = {value};"));
            }
            1 => {
                let value = self.value(Ty::Tuple);
                self.emit(&format!("§var [{first}, {second}] = {value};"));
            }
            form => {
                second_ty = self.pick(&[Ty::Int, Ty::Point]);
                let (left, right) = (self.constant(Ty::Int), self.constant(second_ty));
                self.emit(&match (form, second_ty) {
                    (2, Ty::Int) => format!("§var [{first}, {second}] = [{left}, {right}];"),
                    (2, _) => format!("§var ({first}, (_, {second})) = ({left}, (g, {right}));"),
                    _ => format!("§var ({first}, {second}) = ({left}, {right});"),
                });
                self.twins.promise(&first);
                self.twins.promise(&second);
            }
        }
        self.scope.extend([(first, Ty::Int), (second, second_ty)]);
    }

    /// The fields are loaded before the first statement that uses one, which may be of any kind.
    fn lazy_declaration(&mut self, depth: u32) {
        let (name, seed) = (self.fresh("v"), self.int(0));
        self.emit(&format!("§var {name} = ⟨lazy ⟩A.fromCell(pack({seed}));"));
        self.scope.push((name.clone(), Ty::Lazy));
        let field = format!("{name}.{}", self.pick(&["a", "b"]));
        match self.rng.u32(0..5) {
            0 => self.emit(&format!("§g = {field};")),
            1 => {
                let (start, condition) = self.watched(&format!("{field} != 8"));
                self.emit(&format!("§{start}assert ({condition}) throw 55;"));
            }
            _ => {
                self.next_int = Some(format!("({field} as int)"));
                return self.statement(depth);
            }
        }
        self.twins.promise(&field);
    }

    fn assignment(&mut self) {
        let (name, ty) = self.pick(&self.visible());
        let text = match (ty, self.rng.u32(0..4)) {
            (Ty::Lazy, 0 | 1) => format!("{name}.{} = {} & 7", self.pick(&["a", "b"]), self.int(1)),
            (Ty::Lazy, 2) => format!("g = {name}.toCell().beginParse().remainingBitsCount()"),
            (Ty::Counter | Ty::Lazy, _) => format!("g = {}", self.int(1)),
            (Ty::Int, 0) => format!("{name} {} {}", self.pick(&["+=", "-=", "^="]), self.int(1)),
            (Ty::Int, 1) => match self.variable(Ty::Int).filter(|other| *other != name) {
                Some(other) if self.rng.bool() => format!("({name}, {other}) = ({other}, {})", self.int(0)),
                Some(other) => format!("[{name}, {other}] = [{other}, {}]", self.int(0)),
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

    fn call(&mut self) {
        match self.call_for_effect() {
            Some(call) => self.emit(&format!("§{call};")),
            None => self.assignment(),
        }
    }

    fn call_for_effect(&mut self) -> Option<String> {
        use Signature::{Method, Mutating, Procedure};
        let argument = self.int(0);
        Some(match self.rng.u32(0..5) {
            0 => format!("{}(mutate {}, {argument})", self.callee(Mutating)?, self.variable(Ty::Int)?),
            1 => format!("{}(mutate {}.y, {argument})", self.callee(Mutating)?, self.variable(Ty::Point)?),
            2 => format!("{}.{}({argument})", self.variable(Ty::Point)?, self.callee(Method)?),
            3 => format!("{}({}, {argument})", self.callee(Procedure)?, self.int(1)),
            _ => {
                let method = self.pick(&["loadUint(2)", "skipBits(1)", "skipBits(1).loadBool()"]);
                format!("{}.{method}", self.variable(Ty::Slice)?)
            }
        })
    }

    /// Most hold, or few runs would get far.
    fn assertion(&mut self) {
        let condition = match self.rng.u32(0..6) {
            0 => self.condition(1),
            1 => format!("!({} == {})", self.int(1), self.rng.i32(0..12)),
            _ => format!("{} != {}", self.int(1), self.rng.i32(0..12)),
        };
        let (start, condition) = self.watched(&condition);
        let code = self.pick(&["88", "88", "4000", "90 + (g & 1)"]);
        self.emit(&format!("§{start}assert ({condition}) throw {code};"));
    }
}
