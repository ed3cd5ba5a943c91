//! The values of a program's named constants.
//!
//! No compiler tells them: each pastes a constant's value where it is used, and forgets the name. (Tolk 1.4's ABI has
//! only those that are thrown.) So we evaluate the declarations, by the compilers' rules. The invariant: whatever a
//! function here does not know exactly, it gives as `None`, and the constant is then in the map without a value.

mod arithmetic;
pub(crate) mod func;
mod strings;
pub(crate) mod tolk;

use num_bigint::BigInt;
use stackmark_map::{Constant, ConstantPart, Extent, NamedConstant, TypeId};

/// A constant of the whole program, from what is known of each of its stack entries.
fn named(name: &str, ty: TypeId, entries: impl IntoIterator<Item = Option<Entry>>) -> NamedConstant {
    let mut parts = Vec::new();
    for (offset, entry) in (0..).zip(entries) {
        if let Some(value) = entry {
            parts.push(ConstantPart { extent: Extent { offset, size: 1 }, value: value.into() });
        }
    }
    NamedConstant { name: name.to_owned(), ty, scope: None, parts }
}

/// One stack entry.
#[derive(Clone)]
enum Entry {
    Null,
    Integer(BigInt),
    /// A slice without references, as a `0` or a `1` for each bit.
    Slice(String),
    /// A string of Tolk 1.3 or later.
    Text(String),
}

impl From<Entry> for Constant {
    fn from(entry: Entry) -> Self {
        match entry {
            Entry::Null => Self::Null,
            Entry::Integer(value) => Self::Integer(value.to_string()),
            Entry::Slice(bits) => Self::Bits(bits),
            Entry::Text(text) => Self::Text(text),
        }
    }
}
