//! The surroundings that a case gives its transaction or its get method, and comparing values.

use std::cell::RefCell;
use std::cmp::Ordering;

use num_bigint::BigInt;
use stackmark_tvm::Held;
use stackmark_tvm::transaction::Block;
use tycho_types::cell::{Cell, CellSlice, HashBytes};
use tycho_types::models::StdAddr;
use tycho_vm::RcStackValue;

use super::stacks::{stack_in, unreadable, value_in};
use super::{Case, CaseError, GetCall, malformed};
use crate::{Config, Contract, Entry, Invocation, Libraries};

/// Places among the parameters in c7.
const BALANCE: usize = 7;
const PREVIOUS_BLOCKS: usize = 13;

// The executions of a recording nearly all have the same configuration and libraries, which take longer to read than a
// short transaction takes to run.
thread_local! {
    static LAST_CONFIG: RefCell<Option<Config>> = const { RefCell::new(None) };
    static LAST_LIBRARIES: RefCell<Option<(Cell, Libraries)>> = const { RefCell::new(None) };
}

impl Case {
    pub(super) fn config(&self) -> Config {
        LAST_CONFIG.with_borrow_mut(|last| match last {
            Some(config) if *config.root() == self.config => config.clone(),
            _ => last.insert(Config::new(self.config.clone())).clone(),
        })
    }

    fn libraries(&self) -> Result<Libraries, CaseError> {
        let mut libraries = Libraries::default();
        let Some(root) = &self.libraries else { return Ok(libraries) };
        LAST_LIBRARIES.with_borrow_mut(|last| match last {
            Some((read, libraries)) if read == root => Ok(libraries.clone()),
            _ => {
                libraries.insert_dictionary(root).map_err(malformed("dictionary of libraries"))?;
                *last = Some((root.clone(), libraries.clone()));
                Ok(libraries)
            }
        })
    }

    fn previous_blocks(&self) -> Result<Entry, CaseError> {
        let blocks = self.previous_blocks.as_ref().map(value_in).transpose();
        Ok(blocks.map_err(unreadable("list of previous blocks"))?.unwrap_or_else(Entry::null))
    }

    pub(crate) fn block(&self, ignore_signatures: bool) -> Result<Block, CaseError> {
        Ok(Block {
            config: self.config(),
            libraries: self.libraries()?,
            previous_blocks: self.previous_blocks()?,
            now: self.now,
            seed: HashBytes(self.seed),
            ignore_signatures,
        })
    }

    pub(super) fn get_method(&self, get: &GetCall) -> Result<Invocation, CaseError> {
        let contract = Contract {
            code: get.code.clone(),
            data: get.data.clone(),
            libraries: self.libraries()?,
            address: StdAddr::new(get.address.0, HashBytes(get.address.1)),
            balance: get.balance,
            now: self.now,
            logical_time: 0,
            random_seed: HashBytes(self.seed),
            config: self.config(),
            gas_limit: Some(get.gas_limit),
            ignore_signatures: false,
        };
        let arguments = stack_in(&get.stack).map_err(unreadable("stack of arguments"))?;
        let invocation = contract.get_method(get.method_id, arguments)?;
        let mut parameters = invocation.context.first().and_then(Entry::items).unwrap_or_default();
        let balance = Entry::tuple([Entry::integer(get.balance), Entry::maybe_cell(get.extra_currencies.clone())]);
        for (place, value) in [(BALANCE, balance), (PREVIOUS_BLOCKS, self.previous_blocks()?)] {
            // An early version has fewer.
            if let Some(parameter) = parameters.get_mut(place) {
                *parameter = value;
            }
        }
        Ok(Invocation { context: vec![Entry::tuple(parameters)], ..invocation })
    }
}

/// Whether two values are equal. Continuations are taken to be: nothing official shows one whole.
pub(crate) fn same(a: &RcStackValue, b: &RcStackValue) -> bool {
    same_as_far_as(a, b, usize::MAX, &|a, b| a == b)
}

/// As [`same`], with another rule for integers. It looks at no more than `most` values, since tuples that share their
/// items can unfold without bound.
pub(crate) fn same_as_far_as(
    a: &RcStackValue,
    b: &RcStackValue,
    most: usize,
    same_integers: &dyn Fn(&BigInt, &BigInt) -> bool,
) -> bool {
    let same_contents =
        |a: CellSlice, b: CellSlice| a.lex_cmp(&b).is_ok_and(Ordering::is_eq) && a.references().eq(b.references());
    // A list can be too long to recurse on.
    let mut pending = vec![(a, b)];
    for _ in 0..most {
        let Some((a, b)) = pending.pop() else { break };
        let is_same = match (Held::by(a), Held::by(b)) {
            (Held::Null, Held::Null) | (Held::NaN, Held::NaN) | (Held::Continuation, Held::Continuation) => true,
            (Held::Integer(a), Held::Integer(b)) => same_integers(a, b),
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
