//! Dictionaries whose values are code.

use tycho_types::cell::{Cell, CellBuilder, CellSlice};
use tycho_types::error::Error;

use crate::decode::{Instruction, decode};
use crate::place::NodeId;
use crate::tree::CodeTree;

/// The longest key of a dictionary of code; one with longer keys is data.
pub(crate) const MAX_KEY_BITS: u16 = 63;

/// How a dictionary's keys are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Keys {
    pub bits: u16,
    pub signed: bool,
}

impl Keys {
    /// The keys of a program's method dictionary.
    pub const METHODS: Self = Self { bits: 19, signed: true };

    /// The bits of a key, if it is in range.
    pub fn raw(self, key: i64) -> Option<u64> {
        let raw = key as u64 & mask(self.bits);
        (self.key(raw) == key).then_some(raw)
    }

    fn key(self, raw: u64) -> i64 {
        let negative = self.signed && self.bits > 0 && raw >> (self.bits - 1) == 1;
        (if negative { raw | !mask(self.bits) } else { raw }) as i64
    }
}

fn mask(bits: u16) -> u64 {
    (1 << bits) - 1
}

/// A value of a dictionary.
pub(crate) struct Leaf<'a> {
    pub key: i64,
    pub node: NodeId,
    /// The leaf cell after its label.
    pub code: CellSlice<'a>,
}

/// A dictionary in a tree.
pub(crate) struct Dictionary<'a> {
    pub keys: Keys,
    /// In the order of their nodes.
    pub leaves: Vec<Leaf<'a>>,
    /// Whether [`build`] gives the same cells from these leaves.
    pub is_canonical: bool,
}

impl<'a> Dictionary<'a> {
    /// The dictionary of `instruction`, if that is a `DICTPUSHCONST` and the code `after` it runs one of the values.
    pub fn of_code(tree: &'a CodeTree, node: NodeId, instruction: &Instruction, after: &CellSlice) -> Option<Self> {
        if instruction.mnemonic() != "DICTPUSHCONST" {
            return None;
        }
        let next = if after.is_data_empty() { tree.code(*tree.children_in(node, after).first()?)? } else { *after };
        let signed = match decode(&next).ok()?.mnemonic().trim_end_matches('Z') {
            "DICTIGETJMP" | "DICTIGETEXEC" => true,
            "DICTUGETJMP" | "DICTUGETEXEC" => false,
            _ => return None,
        };
        let keys = Keys { bits: *instruction.arguments().first()? as u16, signed };
        Self::read(tree, *tree.children_in(node, &instruction.payload).first()?, keys)
    }

    /// `None` if the cells are not a dictionary with such keys.
    pub fn read(tree: &'a CodeTree, root: NodeId, keys: Keys) -> Option<Self> {
        if keys.bits > MAX_KEY_BITS {
            return None;
        }
        let mut dictionary = Self { keys, leaves: Vec::new(), is_canonical: true };
        let mut pending = vec![(root, 0, keys.bits)];
        while let Some((node, prefix, remaining)) = pending.pop() {
            let mut code = tree.code(node)?;
            let (style, label, length) = read_label(&mut code, remaining)?;
            dictionary.is_canonical &= style == Style::shortest(label, length, remaining);
            let prefix = prefix << length | label;
            if length == remaining {
                dictionary.leaves.push(Leaf { key: keys.key(prefix), node, code });
            } else if let (&[left, right], true) = (tree.children(node), code.is_data_empty()) {
                let remaining = remaining - length - 1;
                pending.extend([(right, prefix << 1 | 1, remaining), (left, prefix << 1, remaining)]);
            } else {
                return None;
            }
        }
        Some(dictionary)
    }
}

/// The three encodings of a label: `hml_short`, `hml_long` and `hml_same` in TON's schema.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Short,
    Long,
    Same,
}

impl Style {
    fn shortest(label: u64, length: u16, remaining: u16) -> Self {
        let counter = counter_bits(remaining);
        let uniform = label == 0 || label == mask(length);
        let sizes =
            [(Self::Short, 2 + 2 * length), (Self::Long, 2 + counter + length), (Self::Same, 3 + counter)].into_iter();
        let allowed = sizes.filter(|&(style, _)| uniform || style != Self::Same);
        allowed.min_by_key(|&(_, size)| size).map_or(Self::Short, |(style, _)| style)
    }
}

fn counter_bits(remaining: u16) -> u16 {
    (u16::BITS - remaining.leading_zeros()) as u16
}

fn read_label(cell: &mut CellSlice<'_>, remaining: u16) -> Option<(Style, u64, u16)> {
    let mut load = |bits| cell.load_uint(bits).ok();
    let (style, fill, length) = if load(1)? == 0 {
        let mut length = 0;
        while load(1)? == 1 {
            length += 1;
        }
        (Style::Short, None, length)
    } else if load(1)? == 0 {
        (Style::Long, None, load(counter_bits(remaining))? as u16)
    } else {
        (Style::Same, Some(load(1)?), load(counter_bits(remaining))? as u16)
    };
    if length > remaining {
        return None;
    }
    Some((style, fill.map_or_else(|| load(length), |bit| Some(bit * mask(length)))?, length))
}

/// Builds the dictionary of `entries`: at least one, sorted by their distinct raw keys.
pub(crate) fn build(entries: &[(u64, &CellBuilder)], key_bits: u16) -> Result<Cell, Error> {
    let ((first, value), (last, _)) = entries.first().zip(entries.last()).ok_or(Error::InvalidData)?;
    let below = (u64::BITS - ((first ^ last) & mask(key_bits)).leading_zeros()) as u16;
    let length = key_bits - below;
    let label = first >> below & mask(length);

    let counter = (length.into(), counter_bits(key_bits));
    let parts = match Style::shortest(label, length, key_bits) {
        Style::Short => [(0, 1), (mask(length) << 1, length + 1), (label, length)],
        Style::Long => [(0b10, 2), counter, (label, length)],
        Style::Same => [(0b11, 2), (label & 1, 1), counter],
    };
    let mut cell = CellBuilder::new();
    for (value, bits) in parts {
        cell.store_uint(value, bits)?;
    }
    if below == 0 {
        cell.store_builder(value)?;
    } else {
        let (left, right) = entries.split_at(entries.partition_point(|(key, _)| key >> (below - 1) & 1 == 0));
        cell.store_reference(build(left, below - 1)?)?;
        cell.store_reference(build(right, below - 1)?)?;
    }
    cell.build()
}
