//! Static data: descriptions of types, string literals and static fields, each at its final address.
//!
//! This reads the finished list of [`reach`](crate::reach). Code names data by symbol, so nothing before this step knows
//! an address, and this step knows nothing of how code is translated.

mod class;
mod colouring;
mod reflection;

use std::mem::take;

use rustc_hash::FxHashMap;
use stackmark_codegen::ir::{List, MethodId, Program, Runtime, STACK_TOP, Selector, SymbolId};
use stackmark_r2r::Component;

use self::reflection::Tables;
use crate::reach::{Analysis, Datum};
use crate::types::OBJECT_HEADER;
use crate::{Error, Result};

const DIRECTORY_SIZE: u32 = 24;

/// A flag, and a reference at 8.
const INITIALIZED_SIZE: u32 = 16;

/// Static data leaves at least half of memory to the heap.
const MAX_SIZE: u64 = 1 << 30;

/// Memory from [`STACK_TOP`] on.
#[derive(Default)]
struct Memory {
    bytes: Vec<u8>,
    relocations: Vec<(u32, MethodId)>,
    weak_relocations: Vec<(u32, MethodId)>,
    /// Where each table that never changes is, so that equal ones are stored once.
    tables: FxHashMap<Vec<u8>, u32>,
}

impl Memory {
    fn reserve(&mut self, size: usize, align: usize) -> u32 {
        let start = self.bytes.len().next_multiple_of(align);
        self.bytes.resize(start + size, 0);
        STACK_TOP + start as u32
    }

    fn write(&mut self, address: u32, bytes: &[u8]) {
        self.bytes[(address - STACK_TOP) as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    fn table(&mut self, bytes: Vec<u8>, align: usize) -> u32 {
        if let Some(&address) = self.tables.get(&bytes).filter(|&&address| (address as usize).is_multiple_of(align)) {
            return address;
        }
        let address = self.reserve(bytes.len(), align);
        self.write(address, &bytes);
        self.tables.insert(bytes, address);
        address
    }

    /// UTF-8 with a 0 after it.
    fn text(&mut self, text: &str) -> u32 {
        self.table(text.bytes().chain([0]).collect(), 1)
    }

    /// A table of words with a 0 after them.
    fn list(&mut self, words: impl IntoIterator<Item = u32>) -> u32 {
        self.table(words.into_iter().chain([0]).flat_map(u32::to_le_bytes).collect(), 4)
    }
}

/// Lays out the static data, and gives the whole program.
pub fn assemble(analysis: &mut Analysis<'_, '_>) -> Result<Program> {
    let universe = analysis.universe;
    let directory = analysis.data.id(Datum::Directory);
    let string = analysis.describe(universe.core("System.String", &[])?);
    let targets = take(&mut analysis.virtuals.targets);
    let tables = colouring::assign(&targets, analysis.data.keys.len());

    let mut memory = Memory::default();
    let mut addresses: List<SymbolId, u32> = vec![0; analysis.data.keys.len()].into();
    let mut references = Vec::new();
    let mut zeros = 0u64;
    let mut zeroed = Vec::new();
    for (symbol, datum) in analysis.data.keys.entries() {
        let (size, offsets) = match datum {
            Datum::Static(field) => {
                let shape = universe.shape_of(universe.field_info(*field)?.ty)?;
                (shape.size, shape.references().collect())
            }
            Datum::Initialized(_) => (INITIALIZED_SIZE, vec![8]),
            Datum::Class(_) => {
                addresses[symbol] = memory.reserve((class::SIZE + 4 * tables.lengths[symbol]) as usize, 4);
                continue;
            }
            _ => continue,
        };
        zeroed.push((symbol, zeros as u32));
        references.extend(offsets.into_iter().map(|offset| zeros as u32 + offset));
        zeros += u64::from(size.next_multiple_of(8));
        if zeros > MAX_SIZE {
            return Err(Error::Unsupported(format!("more than {MAX_SIZE} bytes of static fields")));
        }
    }

    for (symbol, datum) in analysis.data.keys.entries() {
        addresses[symbol] = match datum {
            Datum::Text(units) => {
                let header = [addresses[string], 0, units.len() as u32].map(u32::to_le_bytes).into_iter().flatten();
                memory.table(header.chain(units.iter().chain([&0]).flat_map(|unit| unit.to_le_bytes())).collect(), 4)
            }
            Datum::Singleton(class) => {
                let object = memory.reserve(OBJECT_HEADER as usize, 8);
                memory.write(object, &addresses[*class].to_le_bytes());
                object
            }
            Datum::Preset(field) => memory.table(universe.field_data(*field)?.unwrap_or_default().into(), 8),
            Datum::Directory => memory.reserve(DIRECTORY_SIZE as usize, 4),
            Datum::Roots => memory.reserve(4 * (references.len() + 1), 4),
            _ => continue,
        };
    }
    for (symbol, datum) in analysis.data.keys.entries() {
        let mut reflection = Tables { analysis, addresses: &addresses, memory: &mut memory };
        addresses[symbol] = match *datum {
            Datum::AssemblyName(assembly) => reflection.assembly_name(assembly)?,
            Datum::Attributes => reflection.attributes()?,
            Datum::DelegateMethods => reflection.delegate_methods(&targets),
            Datum::DeclaringTypes => reflection.declaring_types()?,
            Datum::FrameNames => reflection.frame_names()?,
            Datum::ResourceFiles => reflection.resource_files()?,
            Datum::ResourceStrings => reflection.resource_strings()?,
            _ => continue,
        };
    }
    if let Some(literals) = analysis.data.find(&Datum::Literals) {
        let texts = analysis.data.keys.entries().filter(|(_, datum)| matches!(datum, Datum::Text(_)));
        addresses[literals] = memory.list(texts.map(|(symbol, _)| addresses[symbol]));
    }
    class::write_all(analysis, &addresses, &mut memory)?;

    let zeros_start = memory.reserve(0, 8);
    for (symbol, offset) in zeroed {
        addresses[symbol] = zeros_start + offset;
    }
    if let Some(roots) = analysis.data.find(&Datum::Roots) {
        let words: Vec<_> = references.iter().flat_map(|offset| (zeros_start + offset).to_le_bytes()).collect();
        memory.write(addresses[roots], &words);
    }

    let selectors = targets.into_vec().into_iter().zip(tables.colours.iter()).map(|(targets, colour)| {
        let offset = class::SIZE + 4 * colour;
        memory.relocations.extend(targets.iter().map(|&(class, method)| (addresses[class] + offset, method)));
        Selector { offset, targets }
    });
    let selectors = selectors.collect();
    let components =
        universe.assemblies().map(|(_, it)| Ok(Component { name: it.name.into(), mvid: it.metadata.mvid()? }));
    Ok(Program {
        methods: take(&mut analysis.methods),
        shapes: analysis.shapes.keys.clone(),
        selectors,
        symbols: addresses,
        data: memory.bytes,
        zeros: zeros as u32,
        relocations: memory.relocations,
        weak_relocations: memory.weak_relocations,
        exports: analysis.exports.clone(),
        is_library: analysis.boundary.is_library,
        runtime: Runtime { start: analysis.start, throwers: analysis.throwers, directory },
        components: components.collect::<Result<_>>()?,
    })
}
