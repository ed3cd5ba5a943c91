//! A machine that is the toy's but for its flaw.

use std::ops::Range;

use stackmark_map::target::*;
use stackmark_map::{Location, Position, TypeId};

use crate::Flaw;

pub struct FlawedMachine {
    pub toy: Box<dyn Machine>,
    pub flaw: Flaw,
    /// The step that throws, if one does.
    pub throwing_step: Option<u64>,
}

impl Machine for FlawedMachine {
    fn position(&self) -> Option<Position> {
        self.toy.position()
    }

    fn frames(&self) -> &[Frame] {
        self.toy.frames()
    }

    fn steps(&self) -> u64 {
        self.toy.steps()
    }

    fn cost(&self) -> u64 {
        self.toy.cost()
    }

    fn outcome(&self) -> Option<&Outcome> {
        self.toy.outcome()
    }

    fn step(&mut self, events: &mut dyn FnMut(Event)) -> Result<(), TargetError> {
        let flaw = self.flaw;
        if flaw == Flaw::StepsAfterEnd && self.outcome().is_some() {
            events(Event::Cost { kind: CostKind::Instruction, amount: 1 });
        }
        self.toy.step(&mut |event| match (flaw, event) {
            (Flaw::SilentReturn, Event::Return(_)) => {}
            (Flaw::UnbookedOverhead, Event::Cost { kind: CostKind::Overhead(_), .. }) => {}
            (Flaw::CatchWithoutThrow, Event::Throw { .. }) => events(Event::Catch),
            _ => events(event),
        })
    }

    fn go_to(&mut self, step: u64) -> Result<(), TargetError> {
        self.toy.go_to(if self.flaw == Flaw::CannotGoBack { step.max(self.steps()) } else { step })
    }

    fn rewinds_cheaply(&self) -> bool {
        self.toy.rewinds_cheaply()
    }

    fn strider(&mut self) -> Option<&mut dyn Strider> {
        Some(self)
    }

    fn console(&self) -> Option<&dyn Console> {
        Some(self)
    }

    fn exception_objects(&self) -> Option<&dyn ExceptionObjects> {
        Some(self)
    }
}

impl Strider for FlawedMachine {
    fn stride(&mut self, limit: u64, events: &mut dyn FnMut(u64, Event)) -> Result<(), TargetError> {
        let toy = self.toy.strider().unwrap();
        if self.flaw == Flaw::StridePassesMark {
            toy.stride(limit, events)?;
        }
        toy.stride(if self.flaw == Flaw::StrideIgnoresLimit { u64::MAX } else { limit }, events)
    }
}

impl Console for FlawedMachine {
    fn printed(&self) -> &[u8] {
        let printed = self.toy.console().unwrap().printed();
        if self.flaw == Flaw::ConsoleLags { printed.trim_ascii_end() } else { printed }
    }
}

impl ExceptionObjects for FlawedMachine {
    fn raising(&self) -> Option<Raised> {
        let has_one = self.throwing_step == Some(self.steps()) && self.flaw != Flaw::NoExceptionObject;
        has_one.then(|| Raised { ty: "Error".into(), message: None })
    }
}

impl Values for FlawedMachine {
    fn language(&self) -> &dyn Language {
        self
    }

    fn read(&self, frame: usize, location: &Location, size: u32) -> Result<Option<Raw>, TargetError> {
        match self.flaw {
            Flaw::ForeignLocationIsEmpty => Ok(self.toy.read(frame, location, size).unwrap_or_default()),
            Flaw::CallerReadsCallee => self.toy.read(self.frames().len().saturating_sub(1), location, size),
            _ => self.toy.read(frame, location, size),
        }
    }

    fn is_nonzero(&self, raw: &Raw) -> Option<bool> {
        self.toy.is_nonzero(raw)
    }

    fn as_integer(&self, raw: &Raw) -> Option<i64> {
        self.toy.as_integer(raw)
    }

    fn is_same(&self, a: &Raw, b: &Raw) -> bool {
        self.toy.is_same(a, b)
    }

    fn decode(&self, ty: TypeId, parts: &[Part], missing: State) -> Value {
        self.toy.decode(ty, parts, missing)
    }

    fn children(&self, node: &Node, page: Range<usize>) -> Vec<(Key, Value)> {
        self.toy.children(node, if self.flaw == Flaw::PagesStartAtZero { 0..page.len() } else { page })
    }

    fn child(&self, node: &Node, key: &Key) -> Option<Value> {
        let first = Key::Name("0".into());
        self.toy.child(node, if self.flaw == Flaw::ChildIsAlwaysFirst { &first } else { key })
    }

    fn groups(&self) -> Vec<Group> {
        self.toy.groups()
    }

    fn group(&self, name: &str) -> Option<Value> {
        self.toy.group(name)
    }
}

impl Language for FlawedMachine {
    fn precedence(&self, operator: BinaryOperator) -> u8 {
        self.toy.language().precedence(operator)
    }

    fn negation_precedence(&self) -> u8 {
        self.toy.language().negation_precedence()
    }

    fn literal(&self, literal: &Literal) -> Option<Kind> {
        self.toy.language().literal(literal)
    }

    fn unary(&self, operator: UnaryOperator, operand: &Operand) -> Result<Kind, ArithmeticError> {
        self.toy.language().unary(operator, operand)
    }

    fn binary(&self, operator: BinaryOperator, left: &Operand, right: &Operand) -> Result<Kind, ArithmeticError> {
        match self.toy.language().binary(operator, left, right) {
            Err(ArithmeticError::DivisionByZero) if self.flaw == Flaw::DivisionByZeroIsZero => Ok(Kind::integer(0)),
            result => result,
        }
    }

    fn type_name(&self, kind: &Kind) -> String {
        self.toy.language().type_name(kind)
    }

    fn one_line(&self, source: &str) -> String {
        self.toy.language().one_line(source)
    }

    fn outline_limits(&self) -> OutlineLimits {
        self.toy.language().outline_limits()
    }
}
