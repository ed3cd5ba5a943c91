//! A whole image: its tables, the assemblies that they refer to, and its methods.
//!
//! Opening reads the headers alone. Everything else is decoded when it is first asked for, so that a question about
//! one method costs little however large the image is.

mod assembly;
mod declaration;
mod location;
mod method;
mod search;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

pub use assembly::Assembly;
use assembly::Modules;
pub use declaration::{Declaration, Shape, Variable, VariableType};
pub use location::{Home, Place};
pub use method::Method;
use stackmark_cil::{Container, Directory, Format, Reader, Rva};
use stackmark_map::file_name;

use crate::code::WasmModule;
use crate::contract::RegisterForm;
use crate::tables::entry_points::EntryPoint;
use crate::{
    Architecture, DebugTable, Descriptor, Error, Files, Fixup, Header, ImportSection, Layout, Result, RuntimeFunctions,
    SectionId,
};

/// How the compiler id of an image with exact offsets and complete bounds starts.
pub const OWN_COMPILER: &str = "Stackmark";

/// What a user can say of an image that the image does not.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// PDB files, or folders of them, to try before an embedded PDB and the image's own folder.
    pub pdbs: Vec<PathBuf>,
    /// Folders to look in, after the image's own, for the assemblies that it refers to.
    pub assemblies: Vec<PathBuf>,
    /// The data descriptor of the runtime. Without one, that in the module is taken, or else the built-in constants.
    pub descriptor: Option<Descriptor>,
}

/// A ReadyToRun image: PE or Webcil, of one assembly or composite.
pub struct Image<'a> {
    files: &'a Files,
    path: PathBuf,
    options: Options,
    container: Container<'a>,
    header: Header,
    layout: Layout,
    compiler: &'a str,
    functions: RuntimeFunctions<'a>,
    debug: Option<DebugTable<'a>>,
    imports: Vec<ImportSection>,
    modules: Modules<'a>,
    roots: OnceCell<Result<Vec<Option<EntryPoint>>>>,
    register_form: OnceCell<Result<Option<RegisterForm>>>,
    wasm: OnceCell<Result<WasmModule<'a>>>,
    pub(crate) rewritten: OnceCell<Result<bool>>,
}

/// The value of a cell that is filled on first use, or the error that filling it gave.
pub(crate) fn cached<T>(cell: &OnceCell<Result<T>>, fill: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get_or_init(fill).as_ref().map_err(Error::clone)
}

fn read_header(container: &Container<'_>) -> Result<Header> {
    // A composite PE file is a native library, and exports its header.
    let address = match container.export("RTR_HEADER")? {
        Some(address) => address,
        None => container.cli_header()?.native_header.rva,
    };
    if address.0 == 0 {
        return Err(Error::IlOnly);
    }
    Header::read(&mut container.reader(address, "ReadyToRun header")?)
}

/// A section of UTF-8, which some versions end with a zero.
fn text<'a>(container: &Container<'a>, place: Directory, what: &'static str) -> Result<&'a str> {
    let text = str::from_utf8(container.bytes(place, what)?).map_err(|_| Error::malformed(what, "it is not UTF-8"))?;
    Ok(text.trim_end_matches('\0'))
}

impl<'a> Image<'a> {
    /// Opens the image at `path`. For a component of a composite image, that is the composite beside it.
    pub fn open(files: &'a Files, path: &Path, options: &Options) -> Result<Self> {
        let container = Container::parse(files.read(path)?)?;
        let header = read_header(&container)?;
        let Some(owner) = header.core.section(SectionId::OWNER_COMPOSITE) else {
            return Self::new(files, path, options, container, header);
        };
        // A path that an image holds must not lead out of the folder.
        let owner = path.with_file_name(file_name(text(&container, owner, "name of the composite image")?));
        // Nothing in a component tells two builds of its composite apart.
        let owner = match &files.with_fingerprints(&owner)[..] {
            [plain, fingerprinted] if !files.locate(plain).is_file() => fingerprinted.clone(),
            _ => owner,
        };
        let composite = || {
            let container = Container::parse(files.read(&owner)?)?;
            let header = read_header(&container)?;
            Self::new(files, &owner, options, container, header)
        };
        composite().map_err(|error| error.in_file(&owner))
    }

    fn new(files: &'a Files, path: &Path, options: &Options, container: Container<'a>, header: Header) -> Result<Self> {
        let architecture = match container.format() {
            Format::Pe { machine } => Architecture::of_machine(machine)?,
            Format::Webcil { .. } => Architecture::Wasm32,
        };
        let layout = Layout { version: header.version, architecture };
        let place = |id| header.core.section(id).unwrap_or_default();
        if place(SectionId::HOT_COLD_MAP).size > 0 {
            return Err(Error::Unsupported("an image whose methods are split into hot and cold parts"));
        }
        if place(SectionId::AUXILIARY_MODULES).size > 0 {
            return Err(Error::Unsupported("an image that is split into several wasm modules"));
        }
        let debug = header.core.section(SectionId::DEBUG_INFO);
        let debug = debug.map(|place| DebugTable::parse(container.bytes(place, "DebugInfo section")?, layout));
        let mut image = Self {
            files,
            path: path.to_owned(),
            options: options.clone(),
            layout,
            compiler: text(&container, place(SectionId::COMPILER), "compiler id")?,
            functions: RuntimeFunctions::parse(&container, place(SectionId::RUNTIME_FUNCTIONS), architecture)?,
            debug: debug.transpose()?,
            imports: ImportSection::read_all(container.bytes(place(SectionId::IMPORTS), "ImportSections section")?)?,
            modules: Modules::new(path, &container, &header)?,
            container,
            header,
            roots: OnceCell::new(),
            register_form: OnceCell::new(),
            wasm: OnceCell::new(),
            rewritten: OnceCell::new(),
        };
        if image.is_own() && options.descriptor.is_none() && image.is_wrapped() {
            image.options.descriptor = image.wasm_module()?.descriptor;
        }
        Ok(image)
    }

    /// The file that holds the code.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// That file, parsed.
    pub fn container(&self) -> &Container<'a> {
        &self.container
    }

    /// The ReadyToRun header.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The version and architecture.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// The compiler's name and version, such as `Crossgen2 11.0.26.53018`.
    pub fn compiler(&self) -> &'a str {
        self.compiler
    }

    /// Whether Stackmark compiled it.
    pub fn is_own(&self) -> bool {
        self.compiler.starts_with(OWN_COMPILER)
    }

    /// Whether it holds the code of assemblies that are files of their own.
    pub fn is_composite(&self) -> bool {
        self.header.core.section(SectionId::COMPONENTS).is_some()
    }

    /// Every root and funclet.
    pub fn runtime_functions(&self) -> &RuntimeFunctions<'a> {
        &self.functions
    }

    /// The DebugInfo section, or the error that says how to keep it.
    pub fn debug_table(&self) -> Result<&DebugTable<'a>> {
        self.debug.as_ref().ok_or(Error::Stripped)
    }

    /// The runs of import cells.
    pub fn import_sections(&self) -> &[ImportSection] {
        &self.imports
    }

    /// What the runtime puts in the import cell at `address`; `None` if there is no cell.
    pub fn fixup(&self, address: Rva) -> Result<Option<Fixup>> {
        for section in &self.imports {
            if let Some(mut signature) = section.signature(&self.container, address)? {
                return Fixup::read(&mut signature).map(Some);
            }
        }
        Ok(None)
    }

    pub(crate) fn files(&self) -> &'a Files {
        self.files
    }

    pub(crate) fn section(&self, id: SectionId, what: &'static str) -> Result<Reader<'a>> {
        Ok(Reader::new(self.container.bytes(self.header.core.section(id).unwrap_or_default(), what)?, what))
    }

    /// The module around a Webcil image.
    pub fn wasm_module(&self) -> Result<&WasmModule<'a>> {
        cached(&self.wasm, || match self.is_wrapped() {
            true => WasmModule::parse(self.container.file()),
            false => Err(Error::Unsupported("reading wasm code from a file that is no wasm module")),
        })
    }

    fn is_wrapped(&self) -> bool {
        matches!(self.container.format(), Format::Webcil { wrapper: Some(_), .. })
    }
}
