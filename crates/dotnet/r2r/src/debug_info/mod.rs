//! The DebugInfo section: for each method, which IL its code came from and where its variables are.

mod bounds;
mod variables;

use std::collections::HashMap;
use std::fmt;

pub use bounds::{Bound, BoundFlags, IlPlace};
use stackmark_cil::Reader;
pub use variables::{Register, StackSlot, VarLoc, VariableNumber, VariableRecord};

use crate::encoding::array::{self, NativeArray};
use crate::encoding::nibble::{NibbleReader, NibbleWriter};
use crate::encoding::number::{read_unsigned, write_unsigned};
use crate::{FunctionIndex, Layout, Result};

const WHAT: &str = "DebugInfo section";

/// A count of bytes from the start of a method, running on through its funclets.
///
/// On wasm it counts the compiler's own buffer, from the root's size prefix. That is neither a file offset nor a
/// [`VirtualIp`](crate::VirtualIp); a [`Disassembly`](crate::Disassembly) relates it to the file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NativeOffset(pub u32);

impl fmt::Display for NativeOffset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "0x{:02X}", self.0)
    }
}

/// One method's debug information.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DebugInfo {
    /// By ascending native offset.
    pub bounds: Vec<Bound>,
    /// In stored order. Ranges of one variable may overlap.
    pub variables: Vec<VariableRecord>,
}

/// One method's debug information, not yet decoded.
#[derive(Clone, Copy, Debug)]
pub struct DebugBlob<'a> {
    /// All of it, with its header.
    pub bytes: &'a [u8],
    /// The part that holds the bounds.
    pub bounds: &'a [u8],
    /// The part that holds the variable records.
    pub variables: &'a [u8],
}

impl<'a> DebugBlob<'a> {
    /// Splits the blob at the start of `bytes` into its parts.
    pub fn parse(bytes: &'a [u8], layout: Layout) -> Result<Self> {
        let mut header = NibbleReader::new(bytes, WHAT);
        let mut bounds_size = header.unsigned()?;
        let fat = bounds_size == 0 && layout.version.has_fat_debug_header();
        if fat {
            bounds_size = header.unsigned()?;
        }
        let variables_size = header.unsigned()?;
        // Uninstrumented bounds, patchpoints, rich and async information, which only the JIT writes.
        let other_sizes = (0..if fat { 4 } else { 0 }).map(|_| header.unsigned()).collect::<Result<Vec<_>>>()?;

        let mut parts = Reader::new(bytes, WHAT).at(bytes.len() - header.rest().len());
        let (bounds, variables) = (parts.bytes(bounds_size as usize)?, parts.bytes(variables_size as usize)?);
        for size in other_sizes {
            parts.bytes(size as usize)?;
        }
        Ok(Self { bytes: &bytes[..parts.position()], bounds, variables })
    }

    /// Decodes both parts.
    pub fn decode(&self, layout: Layout) -> Result<DebugInfo> {
        Ok(DebugInfo {
            bounds: bounds::read(self.bounds, layout.version)?,
            variables: variables::read(self.variables, layout)?,
        })
    }
}

impl DebugInfo {
    /// The blob that crossgen2 writes for this, but for the zero bytes that it sometimes adds after the bounds.
    pub fn encode(&self, layout: Layout) -> Result<Vec<u8>> {
        let bounds = bounds::write(&self.bounds, layout.version)?;
        let variables = variables::write(&self.variables, layout)?;
        let sizes = [0, bounds.len() as u32, variables.len() as u32, 0, 0, 0, 0];
        let fat = bounds.is_empty() && layout.version.has_fat_debug_header();
        let mut header = NibbleWriter::default();
        if fat { &sizes[..] } else { &sizes[1..3] }.iter().for_each(|&size| header.unsigned(size));
        Ok([header.finish(), bounds, variables].concat())
    }
}

/// The section: an array by runtime function, in which only roots have elements. Equal blobs are stored once.
#[derive(Clone, Copy, Debug)]
pub struct DebugTable<'a> {
    array: NativeArray<'a>,
    layout: Layout,
}

impl<'a> DebugTable<'a> {
    /// Reads the section's index.
    pub fn parse(section: &'a [u8], layout: Layout) -> Result<Self> {
        Ok(Self { array: NativeArray::parse(Reader::new(section, WHAT))?, layout })
    }

    /// The blob of a root; `None` for a funclet.
    pub fn get(&self, function: FunctionIndex) -> Result<Option<DebugBlob<'a>>> {
        let Some(mut reader) = self.array.get(function.0)? else { return Ok(None) };
        let start = reader.position();
        let lookback = read_unsigned(&mut reader)? as usize;
        if lookback != 0 {
            reader = reader.at(start.checked_sub(lookback).ok_or(reader.malformed("a blob lies before it"))?);
        }
        DebugBlob::parse(reader.rest(), self.layout).map(Some)
    }

    pub(crate) fn has(&self, function: FunctionIndex) -> Result<bool> {
        Ok(self.array.get(function.0)?.is_some())
    }

    /// Writes the section from the encoded blob of each runtime function that has one.
    pub fn write(blobs: &[Option<Vec<u8>>]) -> Vec<u8> {
        let present: Vec<_> = blobs.iter().map(Option::is_some).collect();
        let blob = |index: usize| blobs[index].as_deref().unwrap_or_default();
        let mut written = HashMap::new();
        let element = |index, out: &mut Vec<u8>| match written.get(blob(index)) {
            Some(&position) => write_unsigned(out, (out.len() - position) as u32),
            None => {
                write_unsigned(out, 0);
                written.insert(blob(index), out.len());
                out.extend(blob(index));
            }
        };
        array::write(&present, |index| 5 + blob(index).len(), element)
    }
}
