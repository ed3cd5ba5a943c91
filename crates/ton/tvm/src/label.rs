//! The key bits that open each node of a dictionary: `HmLabel` in TON's `block.tlb`.

use tycho_types::cell::{Cell, CellBuilder, CellFamily, CellSlice, CellSliceRange, DynCell};
use tycho_types::error::Error;

/// A label that has been read.
#[derive(Clone, Copy)]
pub enum Label {
    /// Spelled out in the node's cell.
    Stored(CellSliceRange),
    /// One bit, many times.
    Repeated {
        /// The bit.
        bit: bool,
        /// How many times.
        length: u16,
    },
}

fn length_bits(max_bits: u16) -> u16 {
    (u16::BITS - max_bits.leading_zeros()) as u16
}

impl Label {
    /// Reads the label of a node that has `max_bits` of the key left.
    pub fn read(slice: &mut CellSlice<'_>, max_bits: u16) -> Result<Self, Error> {
        let (length, repeated) = if !slice.load_bit()? {
            let length = slice.count_leading(true)?;
            slice.skip_first(length + 1, 0)?;
            (length, None)
        } else {
            let repeated = if slice.load_bit()? { Some(slice.load_bit()?) } else { None };
            (slice.load_uint(length_bits(max_bits))? as u16, repeated)
        };
        if length > max_bits {
            return Err(Error::CellUnderflow);
        }
        Ok(match repeated {
            Some(bit) => Self::Repeated { bit, length },
            None => Self::Stored(slice.load_prefix(length, 0)?.range()),
        })
    }

    /// Writes the shortest of a label's three encodings; of equals, the one with the lowest tag.
    pub(crate) fn write(label: CellSlice<'_>, max_bits: u16, node: &mut CellBuilder) -> Result<(), Error> {
        let (length, width) = (label.size_bits(), length_bits(max_bits));
        let (unary_size, counted_size, repeated_size) = (2 + 2 * length, 2 + width + length, 3 + width);
        if let Some(bit) = label.test_uniform().filter(|_| repeated_size < unary_size.min(counted_size)) {
            node.store_small_uint(0b110 | u8::from(bit), 3)?;
            return node.store_uint(length.into(), width);
        }
        if counted_size < unary_size {
            node.store_small_uint(0b10, 2)?;
            node.store_uint(length.into(), width)?;
        } else {
            node.store_bit_zero()?;
            node.store_ones(length)?;
            node.store_bit_zero()?;
        }
        node.store_slice_data(label)
    }

    /// Its length.
    pub fn bits(self) -> u16 {
        match self {
            Self::Stored(range) => range.size_bits(),
            Self::Repeated { length, .. } => length,
        }
    }

    /// Its bits, given the cell that it was read from.
    pub fn in_cell(self, node: &DynCell) -> CellSlice<'_> {
        match self {
            Self::Stored(range) => range.apply_allow_exotic(node),
            Self::Repeated { bit, length } => {
                let run = if bit { Cell::all_ones_ref() } else { Cell::all_zeros_ref() };
                run.as_slice_allow_exotic().get_prefix(length, 0)
            }
        }
    }
}
