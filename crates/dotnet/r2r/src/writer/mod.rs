//! Writes the tables of a wasm image into a Webcil payload.
//!
//! The result is for debuggers and for this crate's reader. It lacks the sections that only the runtime's loader
//! needs, so CoreCLR does not load it.

mod manifest;
mod wrapper;

use stackmark_cil::{Container, Directory, Rva, Table, WEBCIL_MAGIC};
pub use wrapper::{WrappedFunction, wrap};

use crate::tables::entry_points::{write_definitions, write_instances};
use crate::tables::functions::{WasmRow, write_wasm_rows};
use crate::{
    Architecture, CoreHeader, DebugInfo, DebugTable, Error, Fixup, FunctionIndex, GcInfo, GcSlot, Header,
    ImportSection, Layout, MethodReference, ModuleIndex, OWN_COMPILER, Result, SectionId, Version, WasmUnwind,
};

const ALIGNMENT: usize = 16;
const CELL_SIZE: u8 = 4;
const CLI_HEADER_SIZE: u32 = 72;
/// The CLI flag of a single-assembly image, which a composite lacks.
const IL_LIBRARY: u32 = 4;
const COMPONENT: u32 = 0x20;

/// An assembly whose file stays beside a composite image.
#[derive(Clone, Debug)]
pub struct Component {
    /// Its simple name.
    pub name: String,
    /// The id of its build.
    pub mvid: [u8; 16],
}

/// What an image's methods are defined in.
#[derive(Clone, Debug)]
pub enum Contents<'a> {
    /// One assembly, whose metadata and IL the image takes in.
    Single(Container<'a>),
    /// Assemblies that it refers to, each as [`ModuleIndex::of_component`].
    Composite(Vec<Component>),
}

/// The tables' share of a compiled method.
#[derive(Clone, Debug)]
pub struct CompiledMethod {
    /// Which method it is, in which module; `None` for a stub, which a `name` section may name.
    pub entry_point: Option<(ModuleIndex, MethodReference)>,
    /// The root, then each funclet.
    pub functions: Vec<WasmUnwind>,
    /// The frame slots that hold references, in any order.
    pub gc_slots: Vec<GcSlot>,
    /// Its bounds and variable records.
    pub debug: DebugInfo,
}

/// An image to write. Its functions must fill the wasm module's first element segment in the same order.
#[derive(Clone, Debug)]
pub struct ImageWriter<'a> {
    /// The format version, which picks the layouts.
    pub version: Version,
    /// The compiler id. Readers take offsets to be exact unless it starts with `Crossgen2`.
    pub compiler: String,
    /// The assemblies.
    pub contents: Contents<'a>,
    /// The slot of the first method's root in the element segment.
    pub first_table_slot: u32,
    /// What each import cell holds.
    pub imports: Vec<Fixup>,
    /// The methods.
    pub methods: Vec<CompiledMethod>,
    /// Whether to leave the DebugInfo section out.
    pub strip: bool,
}

/// A Webcil payload, and what code needs to find its own tables in it.
#[derive(Clone, Debug)]
pub struct Payload {
    /// The payload.
    pub bytes: Vec<u8>,
    /// What to add to the RVA of a table to get its offset in `bytes`.
    pub origin: u32,
    /// The rows of the RuntimeFunctions section.
    pub runtime_functions: Rva,
}

/// The section that the tables go in, after those of the IL.
struct Tables {
    start: Rva,
    bytes: Vec<u8>,
}

impl Tables {
    fn add(&mut self, bytes: &[u8]) -> Directory {
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        let rva = Rva(self.start.0 + self.bytes.len() as u32);
        self.bytes.extend(bytes);
        Directory { rva, size: bytes.len() as u32 }
    }

    fn add_with(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> Directory {
        let mut bytes = Vec::new();
        write(&mut bytes);
        self.add(&bytes)
    }
}

fn words(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

impl<'a> ImageWriter<'a> {
    /// An empty image in .NET 11's version, under Stackmark's own compiler id.
    pub fn new(contents: Contents<'a>) -> Self {
        Self {
            version: Version::NET_11,
            compiler: format!("{OWN_COMPILER} {}", env!("CARGO_PKG_VERSION")),
            contents,
            first_table_slot: 0,
            imports: Vec::new(),
            methods: Vec::new(),
            strip: false,
        }
    }

    fn il_sections(&self) -> &[stackmark_cil::Section<'a>] {
        match &self.contents {
            Contents::Single(container) => container.sections(),
            Contents::Composite(_) => &[],
        }
    }

    /// The address of an import cell. It depends on the contents alone, so code can use it before all else is known.
    pub fn cell(&self, index: u32) -> Rva {
        let il_end = self.il_sections().iter().map(|section| section.rva.0 as usize + section.bytes.len()).max();
        Rva(il_end.unwrap_or(1).next_multiple_of(ALIGNMENT) as u32 + index * u32::from(CELL_SIZE))
    }

    /// The Webcil payload, version 1.
    pub fn payload(&self) -> Result<Vec<u8>> {
        Ok(self.installed(0)?.bytes)
    }

    /// The payload as a module puts it in memory by itself, with its element segment at `table_base`.
    pub fn installed(&self, table_base: u32) -> Result<Payload> {
        let mut tables = Tables { start: self.cell(0), bytes: Vec::new() };
        let mut sections = vec![(SectionId::IMPORTS, self.write_imports(&mut tables))];
        sections.push((SectionId::COMPILER, tables.add(self.compiler.as_bytes())));
        sections.extend(self.write_functions(&mut tables)?);
        sections.extend(self.write_entry_points(&mut tables)?);
        sections.sort_by_key(|&(id, _)| id);

        let (metadata, flags, entry_point, resources, debug) = match &self.contents {
            Contents::Single(container) => {
                let cli = container.cli_header()?;
                (cli.metadata, IL_LIBRARY, cli.entry_point, cli.resources, container.debug_directory())
            }
            Contents::Composite(_) => {
                let manifest = sections.iter().find(|(id, _)| *id == SectionId::MANIFEST).map(|&(_, place)| place);
                (manifest.unwrap_or_default(), 0, 0, Directory::default(), Directory::default())
            }
        };
        let header = Header { version: self.version, core: CoreHeader { flags: 0, sections } };
        let runtime_functions = header.core.section(SectionId::RUNTIME_FUNCTIONS).unwrap_or_default().rva;
        let header = tables.add_with(|out| header.write(out));
        let runtime_version = 2 | 5 << 16;
        let start = [
            CLI_HEADER_SIZE,
            runtime_version,
            metadata.rva.0,
            metadata.size,
            flags,
            entry_point,
            resources.rva.0,
            resources.size,
        ];
        let cli = tables.add(&words(start.into_iter().chain([0; 8]).chain([header.rva.0, header.size])));

        let il = self.il_sections().iter().map(|section| (section.rva, section.bytes));
        let bytes = webcil(&il.chain([(tables.start, &tables.bytes[..])]).collect::<Vec<_>>(), cli, debug, table_base);
        let tables_offset = (bytes.len() - tables.bytes.len().next_multiple_of(ALIGNMENT)) as u32;
        Ok(Payload { bytes, origin: tables_offset.wrapping_sub(tables.start.0), runtime_functions })
    }

    fn write_imports(&self, tables: &mut Tables) -> Directory {
        let cells = tables.add(&vec![0; self.imports.len() * usize::from(CELL_SIZE)]);
        // A single 0 is the map of a call that passes no references.
        let (flags, map) = match self.version.has_reference_maps_in_signatures() {
            true => (ImportSection::REFERENCE_MAPS, &[0][..]),
            false => (0, &[][..]),
        };
        let mut addresses = Vec::new();
        for fixup in &self.imports {
            let mut signature = map.to_vec();
            fixup.write(&mut signature);
            addresses.push(tables.add(&signature).rva.0);
        }
        let signatures = tables.add(&words(addresses)).rva;
        let section = ImportSection { cells, flags, cell_size: CELL_SIZE, signatures, ..Default::default() };
        tables.add_with(|out| section.write(out))
    }

    fn write_functions(&self, tables: &mut Tables) -> Result<Vec<(SectionId, Directory)>> {
        let layout = Layout { version: self.version, architecture: Architecture::Wasm32 };
        let (mut rows, mut blobs) = (Vec::new(), Vec::new());
        for method in &self.methods {
            if method.functions.is_empty() {
                return Err(Error::Unencodable("a method without a root"));
            }
            let virtual_length =
                method.functions.iter().map(|function| function.virtual_length()).fold(0, u32::saturating_add);
            let gc_info = GcInfo::wasm(virtual_length, method.gc_slots.clone()).write(layout)?;
            for (index, &unwind) in method.functions.iter().enumerate() {
                let funclet = index > 0;
                let place = tables.add_with(|out| {
                    unwind.write(out);
                    out.extend(if funclet { &[][..] } else { &gc_info });
                });
                rows.push(WasmRow { funclet, unwind, unwind_address: place.rva });
                blobs.push((!funclet).then(|| method.debug.encode(layout)).transpose()?);
            }
        }
        let (rows, trailer) = write_wasm_rows(&rows, self.first_table_slot)?;
        let mut sections = vec![(SectionId::RUNTIME_FUNCTIONS, tables.add(&rows))];
        tables.add(&trailer);
        sections.extend((!self.strip).then(|| (SectionId::DEBUG_INFO, tables.add(&DebugTable::write(&blobs)))));
        Ok(sections)
    }

    fn write_entry_points(&self, tables: &mut Tables) -> Result<Vec<(SectionId, Directory)>> {
        let modules = match &self.contents {
            Contents::Single(_) => vec![ModuleIndex::OWN],
            Contents::Composite(components) => (0..components.len() as u32).map(ModuleIndex::of_component).collect(),
        };
        let mut definitions = vec![Vec::new(); modules.len()];
        let mut instances = Vec::new();
        let mut root = FunctionIndex(0);
        for method in &self.methods {
            if let Some((module, reference)) = &method.entry_point {
                let plain = reference.token.is(Table::MethodDef) && *reference == MethodReference::new(reference.token);
                match modules.iter().position(|compiled| compiled == module).filter(|_| plain) {
                    Some(index) => definitions[index].push((reference.token, root)),
                    None => {
                        let module = match reference.module {
                            None if *module != ModuleIndex::OWN => Some(*module),
                            named => named,
                        };
                        instances.push((MethodReference { module, ..reference.clone() }, root));
                    }
                }
            }
            root.0 += method.functions.len() as u32;
        }

        let mut sections = vec![(SectionId::INSTANCE_ENTRY_POINTS, tables.add(&write_instances(&instances)))];
        let definitions = definitions
            .iter()
            .map(|methods| Ok((SectionId::METHOD_ENTRY_POINTS, tables.add(&write_definitions(methods)?))));
        let definitions = definitions.collect::<Result<Vec<_>>>()?;
        let Contents::Composite(components) = &self.contents else { return Ok([sections, definitions].concat()) };

        let headers = definitions.into_iter().map(|section| CoreHeader { flags: COMPONENT, sections: vec![section] });
        let headers = headers.map(|header| tables.add_with(|out| header.write(out)));
        let rows = words(headers.flat_map(|header| [0, 0, header.rva.0, header.size]));
        let mvids: Vec<_> = components.iter().flat_map(|component| component.mvid).collect();
        sections.push((SectionId::COMPONENTS, tables.add(&rows)));
        sections.push((SectionId::MANIFEST, tables.add(&manifest::write(components))));
        sections.push((SectionId::MANIFEST_MVIDS, tables.add(&mvids)));
        Ok(sections)
    }
}

fn webcil(sections: &[(Rva, &[u8])], cli: Directory, debug: Directory, table_base: u32) -> Vec<u8> {
    let version = 1;
    let mut out = WEBCIL_MAGIC.to_vec();
    out.extend(words([version, sections.len() as u32, cli.rva.0, cli.size, debug.rva.0, debug.size, table_base]));
    let mut offset = out.len() + 16 * sections.len();
    for (rva, bytes) in sections {
        let padded = bytes.len().next_multiple_of(ALIGNMENT);
        out.extend(words([bytes.len() as u32, rva.0, padded as u32, offset as u32]));
        offset += padded;
    }
    for (_, bytes) in sections {
        out.extend(*bytes);
        out.resize(out.len().next_multiple_of(ALIGNMENT), 0);
    }
    out
}
