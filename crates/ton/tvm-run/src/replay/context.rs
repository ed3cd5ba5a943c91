//! What transactions and get methods share: libraries, the parameters in c7, and comparing values.

use std::cmp::Ordering;

use stackmark_tvm::Held;
use tycho_types::cell::{Cell, CellSlice, HashBytes};
use tycho_types::dict::RawDict;
use tycho_types::models::{CurrencyCollection, StdAddr};
use tycho_vm::RcStackValue;

use super::stacks::{stack_in, unreadable, value_in};
use super::{Case, CaseError, GetCall, malformed};
use crate::{Config, Contract, Entry, GasLimits, Invocation, Libraries};

/// The places among the parameters that a replay fills.
#[derive(Clone, Copy)]
pub(super) enum Parameter {
    BlockTime = 4,
    LogicalTime = 5,
    Balance = 7,
    IncomingValue = 11,
    StorageFees = 12,
    PreviousBlocks = 13,
    DuePayment = 15,
    PrecompiledGas = 16,
    Message = 17,
}

impl Case {
    /// A run of `code` at `address`, with an empty stack, and with the parameters of a get method but for `own`.
    pub(super) fn invocation(
        &self,
        (code, data): (Cell, Cell),
        address: StdAddr,
        seed: HashBytes,
        own_libraries: &[Option<Cell>],
        own: impl IntoIterator<Item = (Parameter, Entry)>,
    ) -> Result<Invocation, CaseError> {
        let dictionaries = own_libraries.iter().chain([&self.libraries]).map(|root| RawDict::<256>::from(root.clone()));
        let mut contract = Contract {
            code,
            data,
            libraries: Libraries::default(),
            address,
            balance: 0,
            now: self.now,
            logical_time: 0,
            random_seed: seed,
            config: self.config(),
            gas_limit: None,
            ignore_signatures: false,
        };
        for dictionary in dictionaries {
            for library in dictionary.values() {
                let root = library.and_then(|mut library| library.load_reference_cloned());
                contract.libraries.insert(root.map_err(malformed("dictionary of libraries"))?);
            }
        }

        let blocks = self.previous_blocks.as_ref().map(value_in).transpose();
        let blocks = blocks.map_err(unreadable("list of previous blocks"))?.unwrap_or_else(Entry::null);
        let precompiled = contract.config.precompiled_gas(&contract.code).map_err(malformed("configuration"))?;
        let precompiled = precompiled.map_or_else(Entry::null, Entry::integer);
        let common = [(Parameter::PreviousBlocks, blocks), (Parameter::PrecompiledGas, precompiled)];

        let invocation = contract.get_method(0, Vec::new())?;
        let mut parameters = invocation.context.first().and_then(Entry::items).unwrap_or_default();
        for (parameter, value) in common.into_iter().chain(own) {
            parameters[parameter as usize] = value;
        }
        Ok(Invocation { stack: Vec::new(), context: vec![Entry::tuple(parameters)], ..invocation })
    }

    pub(super) fn config(&self) -> Config {
        Config::new(self.config.clone())
    }

    /// `gas_used` is the official figure. `ACCEPT` lifts a get method's limit, and a replay gone astray must still end.
    pub(super) fn get_method(&self, get: &GetCall, gas_used: u64) -> Result<Invocation, CaseError> {
        let balance = Entry::tuple([Entry::integer(get.balance), Entry::maybe_cell(get.extra_currencies.clone())]);
        let address = StdAddr::new(get.address.0, HashBytes(get.address.1));
        let state = (get.code.clone(), get.data.clone());
        let invocation = self.invocation(state, address, HashBytes(self.seed), &[], [(Parameter::Balance, balance)])?;
        let mut stack = stack_in(&get.stack).map_err(unreadable("stack of arguments"))?;
        stack.push(Entry::integer(get.method_id));
        let gas = GasLimits { limit: get.gas_limit, max: get.gas_limit.max(gas_used), credit: 0 };
        Ok(Invocation { stack, gas, ..invocation })
    }
}

pub(super) fn currencies(value: &CurrencyCollection) -> Entry {
    Entry::tuple([Entry::integer(value.tokens.into_inner()), other_currencies(value)])
}

pub(super) fn other_currencies(value: &CurrencyCollection) -> Entry {
    Entry::maybe_cell(value.other.as_dict().root().clone())
}

/// Whether two values are equal. Continuations are taken to be: nothing official shows one whole.
pub(super) fn same(a: &RcStackValue, b: &RcStackValue) -> bool {
    let same_contents =
        |a: CellSlice, b: CellSlice| a.lex_cmp(&b).is_ok_and(Ordering::is_eq) && a.references().eq(b.references());
    // A list can be too long to recurse on.
    let mut pending = vec![(a, b)];
    while let Some((a, b)) = pending.pop() {
        let is_same = match (Held::by(a), Held::by(b)) {
            (Held::Null, Held::Null) | (Held::NaN, Held::NaN) | (Held::Continuation, Held::Continuation) => true,
            (Held::Integer(a), Held::Integer(b)) => a == b,
            (Held::Cell(a), Held::Cell(b)) => a == b,
            (Held::Slice(a), Held::Slice(b)) => same_contents(a.apply(), b.apply()),
            (Held::Builder(a), Held::Builder(b)) => same_contents(a.as_full_slice(), b.as_full_slice()),
            (Held::Tuple(a), Held::Tuple(b)) => {
                pending.extend(a.iter().zip(b));
                a.len() == b.len()
            }
            _ => false,
        };
        if !is_same {
            return false;
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_lists_are_compared_to_their_ends() {
        let list = |last| (0..50_000).fold(Entry::integer(last), |tail, _| Entry::tuple([Entry::null(), tail]));
        assert!(same(&list(1).0, &list(1).0));
        assert!(!same(&list(1).0, &list(2).0));
    }
}
