//! Statements, one to a line.

use super::types::{INT, Type};
use super::{Body, Function, Generator, Kind, MOST_STEPS};

impl Generator {
    pub(super) fn statements(&mut self, count: u32) {
        (0..count).for_each(|_| self.statement());
    }

    fn statement(&mut self) {
        self.steps += self.context.repeats;
        if self.context.body != Body::Plain && self.one_in(4) {
            return self.suspension();
        }
        let nests = self.context.depth < 3 && self.steps < MOST_STEPS;
        match self.random.u32(..if nests { 32 } else { 20 }) {
            0..6 => self.declaration(),
            6..14 => self.assignment(),
            14 | 15 => self.effect(),
            // A `ref` cannot live across a suspension.
            16 if self.context.body == Body::Plain => self.reference(),
            16 => self.suspension(),
            17 => self.observe(6),
            18 | 19 => self.departure(),
            20..23 => self.choice(),
            23..26 => self.repetition(),
            26 => self.switch(),
            27 => self.jumps(),
            28..30 => self.attempt(),
            30 if self.one_in(2) => self.closure(),
            30 => self.local_function(),
            _ => self.assigned_in_arms(),
        }
    }

    fn suspension(&mut self) {
        match self.context.result {
            _ if self.context.may_await => self.line("await new Pause();"),
            Some(ty) if self.context.may_yield => {
                let value = self.expression(ty, 1);
                self.line(format!("yield return {value};"));
            }
            _ => self.assignment(),
        }
    }

    /// A block of a few statements, after whatever `start` writes or declares.
    fn block(&mut self, head: impl AsRef<str>, start: impl FnOnce(&mut Self)) {
        self.open(head);
        self.scoped(|this| {
            this.context.depth += 1;
            start(this);
            let count = this.random.u32(1..4);
            this.statements(count);
        });
        self.close();
    }

    pub(super) fn local(&mut self, ty: Type, value: &str) {
        let name = self.name("v");
        self.line(format!("{} {name} = {value};", ty.name()));
        self.declare(&name, ty, Kind::Plain);
    }

    pub(super) fn declaration(&mut self) {
        let (ty, depth) = (self.any_type(), self.random.u32(..4));
        let value = self.expression(ty, depth);
        self.local(ty, &value);
    }

    fn assignment(&mut self) {
        let ty = self.any_type();
        let Some(place) = self.place(ty, true) else { return self.declaration() };
        let operator = match ty {
            Type::Integer(_) => self.pick(&["=", "=", "+=", "-=", "*=", "^="]),
            Type::Real(_) | Type::Decimal | Type::Pair => self.pick(&["=", "+="]),
            _ => "=",
        };
        // The second of two assignments may make the first a dead one.
        for _ in 0..self.pick(&[1, 1, 1, 1, 1, 2]) {
            let depth = self.random.u32(..4);
            let value = self.expression(ty, depth);
            self.line(format!("{place} {operator} {value};"));
        }
    }

    fn effect(&mut self) {
        let ty = if self.one_in(2) { self.pick(&[Type::Pair, Type::Node]) } else { self.any_type() };
        let Some((a, b)) = self.place(ty, true).zip(self.place(ty, true)) else { return self.observe(4) };
        let line = match ty {
            Type::Pair if self.one_in(2) => format!("{a}.Shift({});", self.expression(INT, 1)),
            Type::Pair if self.one_in(3) => format!("{a} = default;"),
            Type::Node if self.one_in(2) => format!("{a}.Next = {b};"),
            _ if self.one_in(2) => format!("({a}, {b}) = ({b}, {a});"),
            _ => format!("Sink.Swap(ref {a}, ref {b});"),
        };
        self.line(line);
    }

    fn reference(&mut self) {
        let (name, ty) = (self.name("r"), self.any_type());
        let Some(place) = self.place(ty, true) else { return self.declaration() };
        self.line(format!("ref {} {name} = ref {place};", ty.name()));
        self.declare(&name, ty, Kind::Reference);
    }

    /// Leaves by a jump, a return or an exception, if something holds.
    fn departure(&mut self) {
        let jumps = self.context.jumps.clone();
        let result = self.context.result;
        let departure = match result {
            _ if self.risky() => format!("throw new Failure({});", self.expression(INT, 1)),
            _ if !jumps.is_empty() => self.pick(&jumps),
            Some(_) if self.context.body == Body::Iterator => "yield break;".into(),
            Some(ty) => format!("return {};", self.expression(ty, 1)),
            None => return self.assignment(),
        };
        let condition = self.expression(Type::Bool, 2);
        self.line(format!("if ({condition})"));
        self.line(format!("    {departure}"));
    }

    fn choice(&mut self) {
        let condition = self.expression(Type::Bool, 2);
        self.block(format!("if ({condition})"), |_| ());
        if self.one_in(2) {
            self.block("else", |_| ());
        }
    }

    fn assigned_in_arms(&mut self) {
        let (name, ty) = (self.name("v"), self.any_type());
        let condition = self.expression(Type::Bool, 1);
        self.line(format!("{} {name};", ty.name()));
        for head in [format!("if ({condition})"), "else".to_owned()] {
            let value = self.expression(ty, 1);
            self.block(head, |this| this.line(format!("{name} = {value};")));
        }
        self.declare(&name, ty, Kind::Plain);
    }

    /// A loop over what an iterator yields. Tells whether there is one to call.
    pub(super) fn iteration(&mut self) -> bool {
        let iterators: Vec<_> = self.context.functions.iter().filter(|it| it.body == Body::Iterator).cloned().collect();
        let Some(iterator) = self.random.choice(iterators) else { return false };
        let Some(call) = self.bare_call(&iterator, 1) else { return false };
        let item = self.name("i");
        self.block(format!("foreach ({} {item} in Sink.Few({call}))", iterator.result.name()), |this| {
            this.context.repeats *= 4;
            this.context.jumps.extend(["break;", "continue;"].map(String::from));
            this.declare(&item, iterator.result, Kind::Counter);
        });
        true
    }

    fn repetition(&mut self) {
        if self.one_in(3) && self.iteration() {
            return;
        }
        let (counter, rounds) = (self.name("i"), self.random.u32(1..5));
        let (form, over) = (self.random.u32(..8), self.pick(&[Type::Array, Type::List]));
        let array = self.name("a");
        let head = match form {
            0 => format!("foreach (int {counter} in {})", self.expression(over, 1)),
            1 if self.context.body == Body::Plain => {
                format!("foreach (int {counter} in {}.AsSpan(1))", self.expression(Type::Array, 0))
            }
            2 | 3 => {
                let value = self.expression(Type::Array, 1);
                self.line(format!("int[] {array} = {value};"));
                // The last index is one too many for some, which an eliminated check would let through.
                let (first, test) = if self.risky() { self.pick(&[(-1, "<"), (3, "<=")]) } else { (1, "<") };
                format!("for (int {counter} = {first}; {counter} {test} {array}.Length; {counter}++)")
            }
            4 => format!("for (int {counter} = {rounds}; {counter} >= 0; {counter} -= 2)"),
            _ => format!("for (int {counter} = 0; {counter} < {rounds}; {counter}++)"),
        };
        self.block(head, |this| {
            this.context.repeats *= 4;
            this.context.jumps.extend(["break;", "continue;"].map(String::from));
            this.declare(&counter, INT, Kind::Counter);
            if matches!(form, 2 | 3) {
                this.local(INT, &format!("{array}[{counter}]"));
            }
        });
    }

    fn switch(&mut self) {
        let (value, stride) = (self.expression(INT, 1), self.pick(&[1, 1, 2]));
        self.open(format!("switch ({value} & 7)"));
        let cases = (0..self.random.u32(2..5)).map(|case| format!("case {}:", case * stride));
        for head in cases.chain(["default:".to_owned()]) {
            self.block(head, |_| ());
            self.line("break;");
        }
        self.close();
    }

    /// A loop of `goto`s with two entries, and a way out of its middle.
    fn jumps(&mut self) {
        let [counter, top, middle, end] = ["i", "Top", "Middle", "End"].map(|prefix| self.name(prefix));
        let condition = self.expression(Type::Bool, 1);
        self.line(format!("int {counter} = 0;"));
        self.declare(&counter, INT, Kind::Counter);
        self.line(format!("if ({condition}) goto {middle};"));
        for label in [&top, &middle] {
            self.block(format!("{label}:"), |this| {
                this.context.repeats *= 3;
                this.context.jumps.push(format!("goto {end};"));
            });
        }
        self.line(format!("if (++{counter} < 3) goto {top};"));
        self.line(format!("{end}: ;"));
    }

    fn attempt(&mut self) {
        let form = self.random.u32(..4);
        self.block("try", |this| {
            this.context.in_try |= form != 0;
            this.context.may_yield &= form == 0;
            this.departure();
        });
        if form != 0 {
            if self.one_in(2) {
                let (name, condition) = (self.name("e"), self.filter());
                self.block(format!("catch (Failure {name}) when ({name}.Code > 0 || {condition})"), |this| {
                    this.context.may_yield = false;
                    this.declare(&format!("{name}.Code"), INT, Kind::Plain);
                });
            }
            self.block("catch (Exception)", |this| this.context.may_yield = false);
        }
        if form < 2 {
            self.block("finally", |this| (this.context.jumps, this.context.result) = (Vec::new(), None));
        }
    }

    fn filter(&mut self) -> String {
        self.scoped(|this| {
            this.context.may_await = false;
            this.expression(Type::Bool, 1)
        })
    }

    fn closure(&mut self) {
        let [name, parameter] = ["f", "p"].map(|prefix| self.name(prefix));
        let (from, result) = (self.any_type(), self.any_type());
        let outer_steps = std::mem::take(&mut self.steps);
        self.open(format!("Func<{}, {}> {name} = {parameter} =>", from.name(), result.name()));
        self.scoped(|this| {
            this.enter_function(result, Body::Plain);
            this.context.depth += 1;
            this.declare(&parameter, from, Kind::Plain);
            this.statements(2);
            let value = this.expression(result, 2);
            this.line(format!("return {value};"));
        });
        self.indent -= 1;
        self.line("};");
        let steps = std::mem::replace(&mut self.steps, outer_steps) + 2;
        self.context.functions.push(Function {
            name,
            parameters: vec![(from, false)],
            result,
            body: Body::Plain,
            steps,
        });
        self.call_last();
    }

    fn local_function(&mut self) {
        self.context.depth += 1;
        self.function("", 2);
        self.context.depth -= 1;
        self.call_last();
    }

    fn call_last(&mut self) {
        if let Some(function) = self.context.functions.last().cloned()
            && let Some(call) = self.call(&function, 1)
        {
            self.local(function.result, &call);
        }
    }
}
