//! Expressions. Each decision among them is in parentheses, so that no two start at one place.

use super::{Generator, Signature, Ty};

impl Generator {
    /// The number of a new decision.
    pub(super) fn decision(&mut self) -> String {
        self.fresh("")
    }

    /// The sign for the start of a decision that takes arm 0 if `condition` holds, and the condition that reports it.
    pub(super) fn watched(&mut self, condition: &str) -> (String, String) {
        let number = self.decision();
        (format!("‹{number}›"), format!("⟦firstIf({number}, ⟧{condition}⟦)⟧"))
    }

    pub(super) fn watched_condition(&mut self, depth: u32) -> (String, String) {
        let condition = self.condition(depth);
        self.watched(&condition)
    }

    /// A value that the syntax gives whole.
    pub(super) fn constant(&mut self, ty: Ty) -> String {
        match ty {
            Ty::MaybeInt | Ty::MaybePoint if self.rng.bool() => "null".into(),
            Ty::Bool => self.rng.bool().to_string(),
            Ty::Point | Ty::MaybePoint => self.pick(&["P {}", "P { x: 1 }", "P { y: -2 }", "P { y: 0, x: K }"]).into(),
            Ty::Pair => format!("({}, {})", self.constant(Ty::Int), self.constant(Ty::Int)),
            _ => self.pick(&["0", "1", "2", "-7", "K"]).into(),
        }
    }

    pub(super) fn value(&mut self, ty: Ty) -> String {
        if let Some(same) = self.variable(ty).filter(|_| self.one_in(4)) {
            return same;
        }
        match (ty, self.rng.bool()) {
            (Ty::MaybeInt | Ty::MaybePoint, _) if self.one_in(3) => {
                let ((start, condition), present) = (self.watched_condition(0), self.value(ty));
                format!("{start}({condition} ? {present} : null)")
            }
            (Ty::MaybeInt | Ty::MaybePoint, true) => "null".into(),
            (Ty::Int | Ty::Counter | Ty::MaybeInt, _) | (Ty::Either, true) => self.int(2),
            (Ty::Point | Ty::MaybePoint | Ty::Either, _) => match self.rng.u32(0..4) {
                0 => format!("P {{ y: {} }}", self.int(1)),
                _ => format!("P {{ x: {}, y: {} }}", self.int(1), self.int(0)),
            },
            (Ty::Bool, _) => self.condition(1),
            (Ty::Pair, _) => format!("({}, {})", self.int(0), self.int(1)),
            (Ty::Tuple, _) => format!("([{}, {}] as [int, int])", self.int(0), self.int(1)),
            (Ty::Slice | Ty::Lazy, _) => format!("bits({})", self.int(0)),
        }
    }

    pub(super) fn int(&mut self, depth: u32) -> String {
        if let Some(next) = self.next_int.take() {
            return next;
        }
        self.computed_int(depth).unwrap_or_else(|| self.rng.i32(0..9).to_string())
    }

    fn computed_int(&mut self, depth: u32) -> Option<String> {
        Some(match self.rng.u32(0..if depth == 0 { 10 } else { 22 }) {
            0..=3 => self.variable(Ty::Int)?,
            4 => self.variable(Ty::Counter).unwrap_or("g".into()),
            5 => format!("{}.{}", self.variable(Ty::Point)?, self.pick(&["x", "y"])),
            6 => {
                let ty = self.pick(&[Ty::Pair, Ty::Tuple]);
                format!("{}.{}", self.variable(ty)?, self.rng.u32(0..2))
            }
            7 => {
                let lazy = self.variable(Ty::Lazy)?;
                match self.pick(&["a", "a", "b", "b", "sum()", ""]) {
                    "" => format!("whole({lazy})"),
                    member => format!("({lazy}.{member} as int)"),
                }
            }
            8 | 9 => return None,
            10..=14 => {
                format!("({} {} {})", self.int(depth - 1), self.pick(&["+", "-", "^", "&"]), self.int(depth - 1))
            }
            15 | 16 => format!("{}({}, {})", self.callee(Signature::Plain)?, self.int(depth - 1), self.int(0)),
            17 | 18 => self.coalescing()?,
            19 | 20 => {
                let (start, condition) = self.watched_condition(depth - 1);
                format!("{start}({condition} ? {} : {})", self.int(depth - 1), self.int(0))
            }
            _ => format!("{}.loadUint(1)", self.variable(Ty::Slice)?),
        })
    }

    fn coalescing(&mut self) -> Option<String> {
        let (inner, maybe, otherwise, member) = if self.rng.bool() {
            ("int", self.variable(Ty::MaybeInt)?, self.int(0), "")
        } else {
            ("P", self.variable(Ty::MaybePoint)?, self.variable(Ty::Point).unwrap_or("P {}".into()), ".x")
        };
        let number = self.decision();
        Some(format!("‹{number}›(⟦firstIfNull<{inner}>({number}, ⟧({maybe} as {inner}?)⟦)⟧ ?? {otherwise}){member}"))
    }

    pub(super) fn condition(&mut self, depth: u32) -> String {
        match self.special_condition(depth) {
            Some(condition) => condition,
            None => format!("{} {} {}", self.int(depth), self.pick(&["<=", ">", "==", "!="]), self.int(0)),
        }
    }

    fn special_condition(&mut self, depth: u32) -> Option<String> {
        Some(match self.rng.u32(0..14 + 5 * depth) {
            0 | 1 => format!("{}{}", self.pick(&["", "", "!"]), self.variable(Ty::Bool)?),
            2 | 3 => {
                let ty = self.pick(&[Ty::MaybeInt, Ty::MaybePoint]);
                format!("({} as {}) {} null", self.variable(ty)?, ty.name(), self.pick(&["==", "!="]))
            }
            4 => format!("{}.m {} null", self.variable(Ty::Lazy)?, self.pick(&["==", "!="])),
            5..=7 => format!("{} {} 0", self.int(depth), self.pick(&["==", "!="])),
            8 => format!("{}({}, {})", self.callee(Signature::Predicate)?, self.int(0), self.int(0)),
            9 => self.pick(&["true", "false", "K > 2", "K == 0"]).into(),
            10 => format!("!({})", self.condition(0)),
            11..=13 => return None,
            _ => {
                let (left, number) = (self.condition(depth - 1), self.decision());
                let (operator, reporter) = self.pick(&[("&&", "firstIf"), ("||", "firstUnless")]);
                let right_depth = self.pick(&[0, 0, 0, depth]);
                format!("‹{number}›(⟦{reporter}({number}, ⟧{left}⟦)⟧ {operator} {})", self.condition(right_depth))
            }
        })
    }
}
