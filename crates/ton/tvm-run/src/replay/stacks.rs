//! Serialized stacks and values. `tycho-vm` reads them by recursion, and a shared cell at every use, so a few hundred
//! bytes could take all of the stack or of memory. They are measured first.

use tycho_types::cell::{Cell, DynCell};
use tycho_types::error::Error;
use tycho_vm::Stack;

use super::CaseError;
use crate::Entry;

/// TON's limit on the depth of a cell.
const MAX_DEPTH: u16 = 1024;
const MAX_CELLS: usize = 1 << 20;
/// The number of entries comes before a stack's top value.
const COUNT_BITS: u16 = 24;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Unreadable {
    Malformed(Error),
    TooLarge,
}

pub(super) fn unreadable(part: &'static str) -> impl Fn(Unreadable) -> CaseError {
    move |why| match why {
        Unreadable::Malformed(error) => CaseError::Malformed(part, error),
        Unreadable::TooLarge => CaseError::TooLarge { part, cells: MAX_CELLS, depth: MAX_DEPTH },
    }
}

pub(super) fn stack_in(cell: &Cell) -> Result<Vec<Entry>, Unreadable> {
    let stack: Stack = measured(cell, COUNT_BITS)?.parse().map_err(Unreadable::Malformed)?;
    Ok(stack.items.into_iter().map(Entry::from).collect())
}

pub(super) fn value_in(cell: &Cell) -> Result<Entry, Unreadable> {
    Stack::load_stack_value_from_cell(measured(cell, 0)?).map(Entry::from).map_err(Unreadable::Malformed)
}

/// `tag_offset` is where the root's value starts.
fn measured(root: &Cell, tag_offset: u16) -> Result<&DynCell, Unreadable> {
    let mut pending = vec![(root.as_ref(), tag_offset)];
    for _ in 0..=MAX_CELLS {
        let Some((cell, tag_offset)) = pending.pop() else {
            return (root.repr_depth() <= MAX_DEPTH).then_some(root.as_ref()).ok_or(Unreadable::TooLarge);
        };
        // The last reference of a cell, a slice or a builder is its content, which is not unfolded.
        let has_content = matches!(cell.as_slice_allow_exotic().get_u8(tag_offset), Ok(3..=5));
        let unfolded = cell.reference_count().saturating_sub(has_content.into());
        pending.extend(cell.references().take(unfolded.into()).map(|inner| (inner, 0)));
    }
    Err(Unreadable::TooLarge)
}

#[cfg(test)]
mod tests {
    use tycho_types::cell::CellBuilder;

    use super::*;

    #[test]
    fn a_shared_cell_counts_at_every_use_unless_it_is_data() {
        let null = CellBuilder::build_from(0_u8).unwrap();
        let pair = |inner: Cell, _| CellBuilder::build_from((7_u8, 2_u16, &inner, &inner)).unwrap();
        let pairs = |depth| (0..depth).fold(null.clone(), pair);
        assert!(value_in(&pairs(10)).is_ok());
        assert_eq!(value_in(&pairs(60)).unwrap_err(), Unreadable::TooLarge);
        assert!(value_in(&CellBuilder::build_from((3_u8, pairs(60))).unwrap()).is_ok());
        let stack = CellBuilder::build_from(((0_u16, 1_u8), Cell::default(), 3_u8, pairs(60))).unwrap();
        assert_eq!(stack_in(&stack).unwrap().len(), 1);
    }

    #[test]
    fn a_stack_is_read_up_to_the_depth_that_cells_can_have() {
        let stack = |depth| {
            let (null, single) = (CellBuilder::build_from(0_u8).unwrap(), (7_u8, 1_u16));
            let inner = (1..depth).fold(null, |inner, _| CellBuilder::build_from((single, inner)).unwrap());
            CellBuilder::build_from(((0_u16, 1_u8), Cell::default(), single, inner)).unwrap()
        };
        assert_eq!(stack_in(&stack(1024)).unwrap().len(), 1);
        assert_eq!(stack_in(&stack(60_000)).unwrap_err(), Unreadable::TooLarge);
    }
}
