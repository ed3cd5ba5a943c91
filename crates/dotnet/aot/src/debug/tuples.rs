//! The names of tuples' items. A type at run time has none: they belong to a variable's or a member's declaration.
//!
//! Roslyn lists them for a whole type, with each tuple before the types in it, and with a gap for an item without one.

use rustc_hash::FxHashMap;
use stackmark_cil::{Reader, Table, Token, rows};

use crate::types::{Assembly, TypeId, Universe};
use crate::{Result, names};

/// What stands for a string's length if it is null.
const NULL_STRING: u8 = 0xFF;

/// The list of a field, a parameter or a property.
pub fn of_row<'a>(assembly: &Assembly<'a>, row: Token) -> Result<Vec<&'a str>> {
    let Some(value) = assembly.attribute(row, "TupleElementNamesAttribute")? else { return Ok(Vec::new()) };
    let (mut reader, mut list) = (Reader::new(value, "tuple names"), Vec::new());
    for _ in 0..reader.u32()? {
        let length = if reader.peek()? == NULL_STRING { reader.u8().map(|_| 0)? } else { reader.compressed()? };
        list.push(str::from_utf8(reader.bytes(length as usize)?).unwrap_or_default());
    }
    Ok(list)
}

/// `position` counts from 0, without `this`.
pub fn of_parameter<'a>(assembly: &Assembly<'a>, method: Token, position: usize) -> Result<Vec<&'a str>> {
    for row in assembly.metadata.owned(Table::Param, method) {
        if usize::from(assembly.metadata.get::<rows::Param>(row)?.sequence) == position + 1 {
            return of_row(assembly, row);
        }
    }
    Ok(Vec::new())
}

/// Each tuple in a type, with its names. One that is there twice with different names is left out.
pub fn assign<'n>(universe: &Universe<'_>, ty: TypeId, mut list: &'n [&'n str]) -> Vec<(TypeId, &'n [&'n str])> {
    let (mut pending, mut found, mut order) = (vec![ty], FxHashMap::default(), Vec::new());
    while let Some(ty) = pending.pop() {
        let count = names::tuple_items(universe, ty).len();
        // The list is for the declared type. If a type argument has brought in another tuple, nothing tells which.
        let Some((own, rest)) = list.split_at_checked(count) else { return Vec::new() };
        list = rest;
        if count > 0 {
            let agreed = found.entry(ty).or_insert_with(|| {
                order.push(ty);
                Some(own)
            });
            agreed.take_if(|earlier| *earlier != own);
        }
        pending.extend(universe[ty].arguments().iter().rev().copied().chain(universe[ty].element()));
    }
    let named = order.into_iter().filter_map(|tuple| Some((tuple, found[&tuple]?)));
    named.filter(|(_, names)| names.iter().any(|name| !name.is_empty())).collect()
}
