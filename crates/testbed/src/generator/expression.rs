//! Expressions of a given type. Each can stand as an operand without more parentheses.

use super::types::{BYTE, DOUBLE, INT, LONG, NUMBERS, Type};
use super::{Body, Function, Generator, Kind, MOST_STEPS};

#[rustfmt::skip]
const INTEGERS: [i64; 20] = [
    0, 0, 1, 1, 2, 3, 4, 7, 8, -1, -2, 31, 127, 128, 255, 65535, 0x7fff_ffff, -0x8000_0000, i64::MAX, 0x1_0000_0000,
];
const REALS: [&str; 10] = ["0.0", "-0.0", "1.0", "-1.5", "0.1", "3.25", "1e10", "-1e30", "16777217.0", "double.NaN"];
const DECIMALS: [&str; 7] = ["0m", "1m", "-1.50m", "0.1m", "19.99m", "0.0000000007m", "123456789.125m"];

impl Generator {
    /// A variable or a part of one, favouring those declared last.
    pub(super) fn place(&mut self, ty: Type, written: bool) -> Option<String> {
        let fits =
            self.context.places.iter().filter(|place| place.ty == ty && !(written && place.kind == Kind::Counter));
        let texts: Vec<_> = fits.map(|place| place.text.clone()).collect();
        let recent = if self.one_in(2) { texts.len().saturating_sub(3) } else { 0 };
        let text = (!texts.is_empty()).then(|| self.pick(&texts[recent..]))?;
        Some(if text.contains('#') { text.replace('#', &self.index()) } else { text })
    }

    /// An index that is below 4, except now and then where the exception is caught.
    fn index(&mut self) -> String {
        let simple = self.context.places.iter().filter(|place| place.ty == INT && !place.text.contains('#'));
        let mut choices: Vec<_> = simple.map(|place| place.text.clone()).collect();
        choices.push(self.random.u32(..4).to_string());
        let mask = if self.risky() { 7 } else { 3 };
        format!("{} & {mask}", self.pick(&choices))
    }

    /// Whether to write something that may throw.
    pub(super) fn risky(&mut self) -> bool {
        !self.context.never_throws && self.one_in(if self.context.in_try { 3 } else { 150 })
    }

    /// A call that gives a value of the function's result type, whatever kind of function it is.
    pub(super) fn call(&mut self, function: &Function, depth: u32) -> Option<String> {
        let call = self.bare_call(function, depth)?;
        Some(match function.body {
            Body::Plain => call,
            Body::Iterator => format!("Sink.Last({call}, {})", self.expression(function.result, 0)),
            Body::Async if self.context.may_await => format!("(await {call})"),
            Body::Async => format!("Sink.Wait({call})"),
        })
    }

    pub(super) fn bare_call(&mut self, function: &Function, depth: u32) -> Option<String> {
        let steps = self.steps + function.steps * self.context.repeats;
        self.steps = Some(steps).filter(|&steps| steps <= MOST_STEPS)?;
        let arguments = function.parameters.iter().map(|&(ty, by_reference)| match by_reference {
            true => self.place(ty, true).map(|place| format!("ref {place}")),
            false => Some(self.expression(ty, depth)),
        });
        Some(format!("{}({})", function.name, arguments.collect::<Option<Vec<_>>>()?.join(", ")))
    }

    pub(super) fn expression(&mut self, ty: Type, depth: u32) -> String {
        let found = match self.random.u32(..12) {
            0 if depth == 0 => None,
            _ if depth == 0 => self.place(ty, false),
            0 | 1 => self.place(ty, false),
            2..5 => {
                let functions: Vec<_> = self.context.functions.iter().filter(|f| f.result == ty).cloned().collect();
                let function = (!functions.is_empty()).then(|| self.pick(&functions));
                function.and_then(|function| self.call(&function, depth - 1))
            }
            5 => {
                let [condition, a, b] = [Type::Bool, ty, ty].map(|ty| self.expression(ty, depth - 1));
                Some(format!("({condition} ? {a} : {b})"))
            }
            _ => None,
        };
        found.unwrap_or_else(|| self.construction(ty, depth))
    }

    fn construction(&mut self, ty: Type, depth: u32) -> String {
        let (name, below) = (ty.name(), depth.saturating_sub(1));
        let mut list = |types: &[Type]| types.iter().map(|&ty| self.expression(ty, below)).collect::<Vec<_>>();
        match ty {
            Type::Integer(_) if depth == 0 => format!("(({name})({}L))", self.pick(&INTEGERS)),
            Type::Real(_) if depth == 0 => format!("(({name})({}))", self.pick(&REALS)),
            Type::Decimal if depth == 0 => format!("({})", self.pick(&DECIMALS)),
            Type::Decimal => format!("Sink.Fit({})", self.decimal(below)),
            Type::Bool if depth == 0 => self.random.bool().to_string(),
            Type::Text if depth == 0 => self.pick(&["\"a\"", "\"mark\"", "\"größe\""]).to_owned(),
            Type::Integer(_) => format!("(({name})({}))", self.integer(ty, below)),
            Type::Real(_) => format!("(({name})({}))", self.real(ty, below)),
            Type::Bool => format!("({})", self.condition(below)),
            Type::Text => format!("Sink.Cut({})", list(&[ty, INT]).join(" + ")),
            Type::Cell => format!("new Cell({})", list(&[INT])[0]),
            Type::Pair if depth > 1 => format!("({})", list(&[ty, ty]).join(" + ")),
            Type::Pair => format!("new Pair({})", list(&[INT, LONG, BYTE, DOUBLE]).join(", ")),
            Type::Nest => format!("(new Nest {{ Inner = {} }})", list(&[Type::Pair, Type::Node]).join(", Owner = ")),
            Type::Node => {
                let count = list(&[INT]).remove(0);
                format!("((Node)new {}({count}))", self.pick(&["Node", "Twice"]))
            }
            Type::Array | Type::List => format!("(new {name} {{ {}, 5, -9 }})", list(&[INT; 3]).join(", ")),
        }
    }

    fn integer(&mut self, ty: Type, depth: u32) -> String {
        let special = match self.random.u32(..16) {
            0 | 1 => self.division(ty, depth),
            2 if self.risky() => {
                let (operator, from) = (self.pick(&["+", "-", "*"]), self.pick(&NUMBERS));
                let [a, b, c] = [ty, ty, from].map(|ty| self.place(ty, false));
                let converted = c.filter(|_| self.one_in(2)).map(|c| format!("checked(({}){c})", ty.name()));
                converted.or(a.zip(b).map(|(a, b)| format!("checked({a} {operator} {b})")))
            }
            3 => {
                let [a, count] = [ty, INT].map(|ty| self.expression(ty, depth));
                Some(format!("{a} {} {count}", self.pick(&["<<", ">>", ">>>"])))
            }
            4..7 => {
                let from = self.pick(&NUMBERS);
                // Only the conversion of a real to 32 or 64 bits is defined to saturate.
                let through = if matches!(from, Type::Real(_)) {
                    self.pick(&["(int)", "(uint)", "(long)", "(ulong)"])
                } else {
                    ""
                };
                Some(format!("{through}{}", self.expression(from, depth)))
            }
            7 => Some(format!("~{}", self.expression(ty, depth))),
            8 => self.place(ty, true).map(|place| format!("{place}{}", self.pick(&["++", "--"]))),
            9 | 10 => Some(self.member(depth)),
            11 => Some(format!("(long){}", self.expression(Type::Decimal, depth))),
            _ => None,
        };
        special.unwrap_or_else(|| {
            let [a, b] = [ty, ty].map(|ty| self.expression(ty, depth));
            format!("{a} {} {b}", self.pick(&["+", "+", "-", "*", "&", "|", "^"]))
        })
    }

    /// C# refuses to divide by a constant 0, so a divisor that may be 0 is a variable.
    fn division(&mut self, ty: Type, depth: u32) -> Option<String> {
        let (dividend, operator) = (self.place(ty, false)?, self.pick(&["/", "%"]));
        let divisor = match self.risky() {
            true => self.place(ty, false)?,
            false if self.one_in(2) => self.pick(&["1", "2", "3", "8", "10"]).to_owned(),
            false => format!("({})({} & 63 | 1)", ty.name(), self.expression(ty, depth)),
        };
        Some(format!("{dividend} {operator} {divisor}"))
    }

    /// An integer that comes out of an object or a struct.
    fn member(&mut self, depth: u32) -> String {
        let ty = self.pick(&[Type::Node, Type::Node, Type::Pair, Type::Text, Type::Array, Type::List, INT]);
        let value = self.expression(ty, depth);
        match ty {
            Type::Node if self.risky() => format!("{value}.Next!.Count"),
            Type::Node if self.one_in(3) => format!("{value}.Next?.Count ?? 6"),
            Type::Node => format!("{value}.Step({})", self.expression(INT, depth)),
            Type::Pair => format!("{value}.Sum"),
            Type::Text => format!("{value}.Length"),
            Type::Array | Type::List => format!("{value}[{}]", self.index()),
            _ => format!("Math.{}({value}, {})", self.pick(&["Min", "Max"]), self.expression(INT, depth)),
        }
    }

    fn real(&mut self, ty: Type, depth: u32) -> String {
        let from = if self.one_in(3) { self.pick(&NUMBERS) } else { ty };
        let a = self.expression(from, depth);
        match self.random.u32(..6) {
            _ if from != ty => a,
            0 => format!("{}({a})", self.pick(&["-", "Math.Abs", "Math.Sqrt", "Math.Floor"])),
            _ => format!("{a} {} {}", self.pick(&["+", "-", "*", "/"]), self.expression(ty, depth)),
        }
    }

    fn decimal(&mut self, depth: u32) -> String {
        let a = self.expression(Type::Decimal, depth);
        match self.random.u32(..8) {
            0 => format!("{a} + {}", self.expression(LONG, depth)),
            1 => format!("-{a}"),
            2 | 3 => format!("{a} {} Sink.Divisor({})", self.pick(&["/", "%"]), self.expression(Type::Decimal, depth)),
            _ => format!("{a} {} {}", self.pick(&["+", "-", "*"]), self.expression(Type::Decimal, depth)),
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        let (ty, operators): (_, &[_]) = match self.random.u32(..10) {
            0 => return format!("!{}", self.expression(Type::Bool, depth)),
            1 => return format!("{} is Twice", self.expression(Type::Node, depth)),
            2..5 => (Type::Bool, &["&&", "||", "&&", "||", "^", "=="]),
            5 => (Type::Decimal, &["<", ">=", "=="]),
            _ => (self.pick(&NUMBERS), &["<", "<=", ">", ">=", "==", "!="]),
        };
        let depth = if ty == Type::Bool { depth.max(u32::from(self.one_in(2))) } else { depth };
        let [a, b] = [ty, ty].map(|ty| self.expression(ty, depth));
        format!("{a} {} {b}", self.pick(operators))
    }
}
