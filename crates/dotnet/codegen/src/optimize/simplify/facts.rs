//! What is known of a value: from its definition, and from the branches and checks passed on the way here.

use super::Simplifier;
use super::algebra::smeared;
use super::constant::{self, ones, width};
use crate::ir::{Access, Binary, Compare, MethodId, Op, STACK_TOP, SelectorId, SymbolId, Ty, Unary, Value};
use crate::optimize::relation::Relation;

/// Something that stays true or false in all the blocks that its own dominates.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Fact {
    NotZero(Value),
    Holds(Relation),
    Initialized(SymbolId),
}

impl Simplifier<'_> {
    pub(super) fn definition(&self, value: Value) -> Option<Op> {
        self.definitions[value].clone()
    }

    pub(super) fn bits(&self, value: Value) -> Option<u64> {
        match self.definitions[value] {
            Some(Op::Const(bits)) => Some(bits),
            Some(Op::Symbol(symbol)) => Some(self.program.symbols[symbol].into()),
            _ => None,
        }
    }

    /// The largest that an integer can be, taken as unsigned.
    pub(super) fn most(&self, value: Value) -> u64 {
        self.limits[value].min(ones(self.values[value]))
    }

    /// [`Simplifier::most`] for the result of an operation.
    pub(super) fn limit(&self, op: &Op, ty: Ty) -> u64 {
        match *op {
            Op::Const(bits) => bits,
            _ if ty.is_float() => u64::MAX,
            Op::Compare(..) => 1,
            Op::Load { access: Access::U8, .. } => 0xff,
            Op::Load { access: Access::U16, .. } => 0xffff,
            Op::Unary(Unary::Clz | Unary::Ctz | Unary::Popcnt, _) => 64,
            Op::Unary(Unary::ConvertUnsigned, a) if !self.values[a].is_float() => self.most(a),
            Op::Unary(Unary::Convert, a) if !self.values[a].is_float() && self.most(a) >> 31 == 0 => self.most(a),
            Op::Select(_, a, b) => self.most(a).max(self.most(b)),
            Op::Binary(Binary::And, a, b) => self.most(a).min(self.most(b)),
            Op::Binary(Binary::Or | Binary::Xor, a, b) => smeared(self.most(a) | self.most(b)),
            Op::Binary(Binary::Add, a, b) => self.most(a).saturating_add(self.most(b)),
            Op::Binary(Binary::RemU, a, b) => self.most(a).min(self.most(b).saturating_sub(1)),
            Op::Binary(Binary::DivU, a, _) => self.most(a),
            Op::Binary(Binary::ShrU, a, b) => self.most(a) >> self.bits(b).map_or(0, |count| count as u32 % width(ty)),
            _ => u64::MAX,
        }
    }

    pub(super) fn known(&self, fact: Fact) -> Option<bool> {
        self.facts.get(&fact).filter(|(_, block)| self.active[*block]).map(|&(truth, _)| truth)
    }

    pub(super) fn record(&mut self, fact: Fact, truth: bool) {
        if self.known(fact).is_none() {
            self.facts.insert(fact, (truth, self.block));
        }
    }

    /// Notes whether a 32-bit value is other than 0 from here on.
    pub(super) fn learn(&mut self, value: Value, truth: bool) {
        self.record(Fact::NotZero(value), truth);
        if let Some(Op::Compare(op, a, b)) = self.definitions[value] {
            let (relation, sense) = Relation::of(op, a, b, self.values[a]);
            self.record(Fact::Holds(relation), truth == sense);
            if let Some((tested, sense)) = self.tested(op, a, b) {
                self.learn(tested, truth == sense);
            }
        }
    }

    /// For a comparison of a 32-bit integer with 0: that integer, and whether the comparison gives 1 when it is not 0.
    pub(super) fn tested(&self, op: Compare, a: Value, b: Value) -> Option<(Value, bool)> {
        let word = self.values[a].untraced() == Ty::I32;
        (word && matches!(op, Compare::Eq | Compare::Ne) && self.bits(b) == Some(0)).then_some((a, op == Compare::Ne))
    }

    /// Whether a 32-bit value is other than 0.
    pub(super) fn truth(&self, value: Value) -> Option<bool> {
        let defined = match self.definitions[value] {
            Some(Op::Const(bits)) => Some(bits != 0),
            Some(Op::Symbol(_) | Op::MethodAddress(_) | Op::SlotAddress(_) | Op::Exact(..)) => Some(true),
            Some(Op::Compare(op, a, b)) => self.outcome(op, a, b),
            // Memory ends at 2 GiB, so an address within an object or frame cannot wrap around.
            Some(Op::Binary(Binary::Add, base, offset))
                if self.bits(offset).is_some_and(|offset| offset >> 30 == 0) =>
            {
                let address =
                    self.values[base].is_traced() || matches!(self.definitions[base], Some(Op::SlotAddress(_)));
                (self.values[value] == Ty::ByRef && address).then(|| self.truth(base)).flatten().filter(|&truth| truth)
            }
            _ => None,
        };
        defined.or_else(|| self.known(Fact::NotZero(value)))
    }

    /// What a comparison gives.
    pub(super) fn outcome(&self, op: Compare, a: Value, b: Value) -> Option<bool> {
        let ty = self.values[a];
        if let (Some(a), Some(b)) = (self.bits(a), self.bits(b)) {
            return Some(constant::compare(op, a, b, ty));
        }
        if let Some((truth, sense)) =
            self.tested(op, a, b).and_then(|(tested, sense)| Some((self.truth(tested)?, sense)))
        {
            return Some(truth == sense);
        }
        let (relation, sense) = Relation::of(op, a, b, ty);
        let implied = || (!ty.is_float()).then(|| self.implied(relation, ty)).flatten();
        self.known(Fact::Holds(relation)).or_else(implied).map(|holds| holds == sense)
    }

    fn implied(&self, Relation(op, a, b): Relation, ty: Ty) -> Option<bool> {
        let least = |value| self.bits(value).unwrap_or(0);
        let positive = |value| self.most(value) <= ones(ty) >> 1;
        match op {
            Compare::Eq if a == b => Some(true),
            Compare::Eq => (self.most(a) < least(b) || self.most(b) < least(a)).then_some(false),
            _ if a == b || self.known(Fact::Holds(Relation(op, b, a))) == Some(true) => Some(false),
            Compare::Lt if !(positive(a) && positive(b)) => None,
            _ if self.most(a) < least(b) => Some(true),
            _ if self.most(b) <= least(a) => Some(false),
            _ => matches!(self.definitions[a], Some(Op::Binary(Binary::RemU, _, divisor)) if divisor == b)
                .then_some(true),
        }
    }

    /// A word that never changes: the class of a new object, or a part of static data that the compiler has written.
    pub(super) fn fixed_word(&self, address: Value, offset: u32) -> Option<u32> {
        if let (Some(Op::Exact(_, class)), 0) = (&self.definitions[address], offset) {
            return Some(self.program.symbols[*class]);
        }
        let at = (self.bits(address)? + u64::from(offset)).checked_sub(STACK_TOP.into())?;
        let word = u32::from_le_bytes(*self.program.data.get(at as usize..)?.first_chunk()?);
        // The linker or the running program may yet fill a word that is 0.
        (word != 0).then_some(word)
    }

    /// The only method that a virtual call on this object can run.
    pub(super) fn target(&self, selector: SelectorId, object: Value) -> Option<MethodId> {
        let targets = &self.program.selectors[selector].targets;
        let &(_, first) = targets.first()?;
        match self.fixed_word(object, 0) {
            Some(address) => {
                targets.iter().find(|&&(class, _)| self.program.symbols[class] == address).map(|found| found.1)
            }
            None => targets.iter().all(|&(_, method)| method == first).then_some(first),
        }
    }
}
