//! Conditions that a [`Skipper`](super::Skipper) can test for itself, without stopping.

use std::ops::RangeInclusive;

use super::BinaryOperator;
use crate::{Location, MarkId, VariableId};

/// Tells which passes of an armed mark are *hits*, and need a stop.
///
/// A machine may run past a mark that has sieves if none of them has a hit there, or if each hit is taken off
/// [an allowance](super::Skipper::allowances). It is also free to stop there every time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sieve {
    /// The mark.
    pub mark: MarkId,
    /// There is no hit if [the statement before](super::Skipper::statement_before) is one of these.
    pub unless_after: Vec<MarkId>,
    /// There is no hit if this is 0. Where it has no value, the machine must stop.
    pub condition: Term,
    /// The index of the allowance for its hits.
    pub allowance: usize,
}

/// A computation on 64 bits, at one mark of the innermost frame. Truth is 1, and a double is its bits. A term has no
/// value if one that it needs has none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Term {
    /// These bits.
    Constant(i64),
    /// A number in the machine. It has no value if it cannot be read.
    Read {
        /// Where it is.
        source: TermSource,
        /// How many bytes it has: 1, 2, 4 or 8.
        size: u32,
        /// Whether it is widened by its sign.
        signed: bool,
    },
    /// An integer that has no value outside a range.
    Within(Box<Term>, RangeInclusive<i64>),
    /// An operator on signed integers, which wraps around. A divisor is above 0, and a shift is by less than 64 bits.
    /// `&&` and `||` need their second operand only if the first does not decide.
    Integers(BinaryOperator, Box<[Term; 2]>),
    /// A comparison, `+`, `-`, `*` or `/` on doubles, as in IEEE 754.
    Doubles(BinaryOperator, Box<[Term; 2]>),
    /// The double that is nearest to an integer.
    FromInteger(Box<Term>),
    /// The double that equals the single with these bits.
    FromSingle(Box<Term>),
}

/// Where a [`Term`] reads a number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TermSource {
    /// In the machine.
    Location(Location),
    /// It is the [last value](super::Skipper::recall) of this variable's only piece.
    Recalled(VariableId),
}
