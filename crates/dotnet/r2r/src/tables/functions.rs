//! Runtime functions: one row for each root and each funclet, with its unwind data.

use stackmark_cil::{Container, Directory, Reader, Rva};
use wasm_encoder::Encode;

use crate::{Architecture, Error, Result};

const WHAT: &str = "RuntimeFunctions section";
const UNWIND: &str = "unwind data";
const WASM_FUNCLET: u32 = 1 << 31;
const SENTINEL: u32 = u32::MAX;

/// A row of the RuntimeFunctions section. On wasm it is not the function's index in the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionIndex(pub u32);

/// What stands for an instruction pointer on wasm: a counter of exception regions, not an address of code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct VirtualIp(pub u32);

/// The unwind data of a wasm function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WasmUnwind {
    /// The bytes that it takes from the shadow stack.
    pub frame_size: u32,
    /// How many regions it has. Each takes two virtual IPs.
    pub regions: u32,
}

impl WasmUnwind {
    /// How many virtual IPs the function takes.
    pub fn virtual_length(self) -> u32 {
        self.regions.saturating_mul(2)
    }

    /// Appends the unwind blob. A root's GC info follows it.
    pub fn write(self, out: &mut Vec<u8>) {
        self.frame_size.encode(out);
        self.regions.encode(out);
    }
}

/// Where a runtime function's code is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    /// Machine code in the image.
    Native(Directory),
    /// A function of the wasm module.
    Wasm {
        /// Its first virtual IP, counted over the whole image.
        start: VirtualIp,
        /// Its frame.
        unwind: WasmUnwind,
    },
}

/// A root or a funclet.
#[derive(Clone, Copy, Debug)]
pub struct RuntimeFunction<'a> {
    /// Its code.
    pub kind: FunctionKind,
    /// The bytes from the end of its unwind data on. A root's GC info is there.
    pub after_unwind: &'a [u8],
}

/// The section.
#[derive(Clone, Copy, Debug)]
pub struct RuntimeFunctions<'a> {
    rows: &'a [u8],
    architecture: Architecture,
    first_table_slot: u32,
}

impl<'a> RuntimeFunctions<'a> {
    /// Reads the section at `place`.
    pub fn parse(container: &Container<'a>, place: Directory, architecture: Architecture) -> Result<Self> {
        let mut table = Self { rows: container.bytes(place, WHAT)?, architecture, first_table_slot: 0 };
        if architecture == Architecture::Wasm32 && place.size > 0 {
            // These two words lie outside the section's stated size.
            let mut trailer = container.reader(place.rva, WHAT)?.at(place.size as usize);
            if trailer.u32()? != SENTINEL {
                return Err(Error::malformed(WHAT, "its rows do not end in the sentinel"));
            }
            table.first_table_slot = trailer.u32()?;
        }
        Ok(table)
    }

    fn row_size(&self) -> usize {
        if self.architecture == Architecture::X64 { 12 } else { 8 }
    }

    /// How many rows there are.
    pub fn count(&self) -> u32 {
        (self.rows.len() / self.row_size()) as u32
    }

    fn row(&self, index: FunctionIndex) -> Reader<'a> {
        Reader::new(self.rows, WHAT).at((index.0 as usize).saturating_mul(self.row_size()))
    }

    /// The slot of a wasm function in the module's element segment.
    pub fn table_slot(&self, index: FunctionIndex) -> usize {
        self.first_table_slot as usize + index.0 as usize
    }

    /// Whether the row says that it is a funclet. Only wasm rows say.
    pub fn is_funclet(&self, index: FunctionIndex) -> Result<Option<bool>> {
        let first_word = self.row(index).u32()?;
        Ok((self.architecture == Architecture::Wasm32).then_some(first_word & WASM_FUNCLET != 0))
    }

    /// The last row of a PE image that starts at or before `address`.
    pub fn at_or_before(&self, address: Rva) -> Result<Option<FunctionIndex>> {
        let (mut low, mut high) = (0, self.count());
        while low < high {
            let middle = low.midpoint(high);
            if self.row(FunctionIndex(middle)).u32()? <= address.0 {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        Ok(low.checked_sub(1).map(FunctionIndex))
    }

    /// Reads a row and its unwind data.
    pub fn get(&self, container: &Container<'a>, index: FunctionIndex) -> Result<RuntimeFunction<'a>> {
        let mut row = self.row(index);
        let start = row.u32()?;
        let end = if self.architecture == Architecture::X64 { row.u32()? } else { 0 };
        let mut unwind = container.reader(Rva(row.u32()?), UNWIND)?;
        let native = |size| FunctionKind::Native(Directory { rva: Rva(start), size });
        // On x64 and ARM64 the unwind codes are followed by the address of the personality routine.
        let kind = match self.architecture {
            Architecture::X86 => native(unwind.u32()?),
            Architecture::X64 => {
                let [_, _, codes, _] = unwind.array()?;
                unwind.bytes((2 * usize::from(codes)).next_multiple_of(4) + 4)?;
                native(end.checked_sub(start).ok_or(row.malformed("a function ends before it starts"))?)
            }
            Architecture::Arm64 => {
                let header = unwind.u32()?;
                let (epilogs, code_words) = match (header >> 22 & 0x1F, header >> 27) {
                    (0, 0) => unwind.u32().map(|extension| (extension & 0xFFFF, extension >> 16 & 0xFF))?,
                    counts => counts,
                };
                let epilog_in_header = header >> 21 & 1 != 0;
                unwind.bytes(4 * (if epilog_in_header { 0 } else { epilogs } + code_words + 1) as usize)?;
                native(4 * (header & 0x3FFFF))
            }
            Architecture::Wasm32 => {
                let mut numbers = wasmparser::BinaryReader::new(unwind.rest(), 0);
                let mut number = || numbers.read_var_u32().map_err(|_| unwind.malformed("a number is not LEB128"));
                let frame = WasmUnwind { frame_size: number()?, regions: number()? };
                unwind.bytes(numbers.current_position())?;
                self.check_virtual_ips(index, start & !WASM_FUNCLET, frame)?;
                FunctionKind::Wasm { start: VirtualIp(start & !WASM_FUNCLET), unwind: frame }
            }
        };
        Ok(RuntimeFunction { kind, after_unwind: unwind.rest() })
    }

    /// Some builds group wasm rows differently, under the same version. Only the plain form passes this check.
    fn check_virtual_ips(&self, index: FunctionIndex, start: u32, unwind: WasmUnwind) -> Result<()> {
        let next = self.row(FunctionIndex(index.0 + 1)).u32().ok().map(|next| next & !WASM_FUNCLET);
        if (index.0 == 0 && start != 0)
            || next.is_some_and(|next| next != start.saturating_add(unwind.virtual_length()))
        {
            return Err(Error::malformed(WHAT, "its virtual IPs do not ascend as its unwind data says"));
        }
        Ok(())
    }
}

/// A wasm row to write.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WasmRow {
    pub funclet: bool,
    pub unwind: WasmUnwind,
    pub unwind_address: Rva,
}

/// The rows, and then the two words that the section's size leaves out.
pub(crate) fn write_wasm_rows(rows: &[WasmRow], first_table_slot: u32) -> Result<(Vec<u8>, [u8; 8])> {
    let mut out = Vec::new();
    let mut start = 0_u32;
    for row in rows {
        if start >= WASM_FUNCLET {
            return Err(Error::Unencodable("more than 2^31 virtual IPs"));
        }
        out.extend((start | if row.funclet { WASM_FUNCLET } else { 0 }).to_le_bytes());
        out.extend(row.unwind_address.0.to_le_bytes());
        start = start.saturating_add(row.unwind.virtual_length());
    }
    Ok((out, (u64::from(first_table_slot) << 32 | u64::from(SENTINEL)).to_le_bytes()))
}
