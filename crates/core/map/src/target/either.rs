//! One type for the machines of two targets, for a program that learns only at run time which it has.

use std::ops::Range;
use std::sync::atomic::AtomicBool;

use super::{Event, Frame, Group, Machine, Outcome, Part, Pause, State, TargetError, Value, Values};
use crate::{Location, Position, TypeId};

/// A machine of one of two kinds, or what it has read. A reading of one kind means nothing to the other.
#[derive(Clone, Debug)]
pub enum Either<A, B> {
    /// The first kind.
    First(A),
    /// The second kind.
    Second(B),
}

macro_rules! either {
    ($either:expr, $inner:ident => $expression:expr) => {
        match $either {
            Either::First($inner) => $expression,
            Either::Second($inner) => $expression,
        }
    };
}

/// Evaluates an expression for a machine and a thing of its own kind, with a function that wraps what it gives.
macro_rules! matching {
    ($machine:ident, $thing:ident, $wrap:ident => $expression:expr) => {
        match ($machine, $thing) {
            (Either::First($machine), Either::First($thing)) => Some({
                let $wrap = Either::First;
                $expression
            }),
            (Either::Second($machine), Either::Second($thing)) => Some({
                let $wrap = Either::Second;
                $expression
            }),
            _ => None,
        }
    };
}

impl<A: Machine, B: Machine> Machine for Either<A, B> {
    fn position(&self) -> Option<Position> {
        either!(self, machine => machine.position())
    }

    fn frames(&self) -> &[Frame] {
        either!(self, machine => machine.frames())
    }

    fn steps(&self) -> u64 {
        either!(self, machine => machine.steps())
    }

    fn cost(&self) -> u64 {
        either!(self, machine => machine.cost())
    }

    fn outcome(&self) -> Option<&Outcome> {
        either!(self, machine => machine.outcome())
    }

    fn step(&mut self, events: &mut dyn FnMut(Event)) -> Result<(), TargetError> {
        either!(self, machine => machine.step(events))
    }

    fn stride(&mut self, limit: u64, events: &mut dyn FnMut(u64, Event)) -> Result<(), TargetError> {
        either!(self, machine => machine.stride(limit, events))
    }

    fn printed(&self) -> &[u8] {
        either!(self, machine => machine.printed())
    }

    fn raising(&self) -> Option<String> {
        either!(self, machine => machine.raising())
    }

    fn rewinds_cheaply(&self) -> bool {
        either!(self, machine => machine.rewinds_cheaply())
    }

    fn ended_as_recorded(&self) -> bool {
        either!(self, machine => machine.ended_as_recorded())
    }

    fn go_to(&mut self, step: u64) -> Result<(), TargetError> {
        either!(self, machine => machine.go_to(step))
    }

    fn run_until(
        &mut self,
        stops: &[Position],
        interrupt: &AtomicBool,
        events: &mut dyn FnMut(Event),
    ) -> Result<Pause, TargetError> {
        either!(self, machine => machine.run_until(stops, interrupt, events))
    }
}

impl<A: Values, B: Values> Values for Either<A, B> {
    type Raw = Either<A::Raw, B::Raw>;
    type Node = Either<A::Node, B::Node>;

    fn read(&self, frame: usize, location: &Location, size: u32) -> Option<Self::Raw> {
        match self {
            Self::First(values) => values.read(frame, location, size).map(Either::First),
            Self::Second(values) => values.read(frame, location, size).map(Either::Second),
        }
    }

    fn is_nonzero(&self, raw: &Self::Raw) -> Option<bool> {
        match (self, raw) {
            (Self::First(values), Either::First(raw)) => values.is_nonzero(raw),
            (Self::Second(values), Either::Second(raw)) => values.is_nonzero(raw),
            _ => None,
        }
    }

    fn as_integer(&self, raw: &Self::Raw) -> Option<i64> {
        match (self, raw) {
            (Self::First(values), Either::First(raw)) => values.as_integer(raw),
            (Self::Second(values), Either::Second(raw)) => values.as_integer(raw),
            _ => None,
        }
    }

    fn is_same(&self, a: &Self::Raw, b: &Self::Raw) -> bool {
        match (self, a, b) {
            (Self::First(values), Either::First(a), Either::First(b)) => values.is_same(a, b),
            (Self::Second(values), Either::Second(a), Either::Second(b)) => values.is_same(a, b),
            _ => false,
        }
    }

    fn decode(&self, ty: TypeId, parts: &[Part<Self::Raw>], missing: State) -> Value<Self::Node> {
        match self {
            Self::First(values) => {
                let parts = unwrapped(parts, |raw| if let Either::First(raw) = raw { Some(raw) } else { None });
                wrapped(values.decode(ty, &parts, missing), Either::First)
            }
            Self::Second(values) => {
                let parts = unwrapped(parts, |raw| if let Either::Second(raw) = raw { Some(raw) } else { None });
                wrapped(values.decode(ty, &parts, missing), Either::Second)
            }
        }
    }

    fn children(&self, node: &Self::Node, page: Range<usize>) -> Vec<(String, Value<Self::Node>)> {
        let values = self;
        let children = matching!(values, node, wrap => {
            values.children(node, page).into_iter().map(|(name, value)| (name, wrapped(value, wrap))).collect()
        });
        children.unwrap_or_default()
    }

    fn child(&self, node: &Self::Node, name: &str) -> Option<Value<Self::Node>> {
        let values = self;
        matching!(values, node, wrap => wrapped(values.child(node, name)?, wrap))
    }

    fn groups(&self) -> Vec<Group> {
        either!(self, values => values.groups())
    }

    fn group(&self, name: &str) -> Option<Value<Self::Node>> {
        Some(match self {
            Self::First(values) => wrapped(values.group(name)?, Either::First),
            Self::Second(values) => wrapped(values.group(name)?, Either::Second),
        })
    }
}

fn unwrapped<Outer, Raw: Clone>(parts: &[Part<Outer>], inner: impl Fn(&Outer) -> Option<&Raw>) -> Vec<Part<Raw>> {
    let unwrap =
        |part: &Part<Outer>| Some(Part { extent: part.extent, raw: inner(&part.raw)?.clone(), state: part.state });
    parts.iter().filter_map(unwrap).collect()
}

fn wrapped<Node, Outer>(value: Value<Node>, wrap: impl Fn(Node) -> Outer) -> Value<Outer> {
    let Value { ty, state, text, children } = value;
    Value { ty, state, text, children: children.map(|(count, node)| (count, wrap(node))) }
}
