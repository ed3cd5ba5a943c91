//! The assemblies that an image refers to, and their PDBs. Each is checked to be of the image's own build.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use stackmark_cil::{Container, Metadata, Pdb, Table, Token, rows};
use stackmark_map::file_name;

use super::{Image, cached};
use crate::{Error, Files, Header, ModuleIndex, Result, SectionId};

/// An assembly: the image's own, a component, or one whose generic code the image instantiates.
pub struct Assembly<'a> {
    /// Its file.
    pub path: PathBuf,
    /// That file, which holds its IL.
    pub container: Container<'a>,
    /// Its metadata.
    pub metadata: Metadata<'a>,
    pdb: OnceCell<Result<Option<Pdb<'a>>>>,
}

impl<'a> Assembly<'a> {
    fn new(path: &Path, container: &Container<'a>, metadata: Metadata<'a>) -> Self {
        Self { path: path.to_owned(), container: container.clone(), metadata, pdb: OnceCell::new() }
    }

    /// Opens an assembly by itself, whether or not it has ReadyToRun code.
    pub fn open(files: &'a Files, path: &Path) -> Result<Self> {
        let container = Container::parse(files.read(path)?)?;
        Ok(Self::new(path, &container, container.metadata()?))
    }

    /// Its PDB: a file of `given`, else the embedded one, else one in a folder of `given` or beside it. A PDB that is
    /// named like the assembly's and belongs to another build is an error, unless the right one is found too.
    pub fn pdb(&self, files: &'a Files, given: &[PathBuf]) -> Result<Option<&Pdb<'a>>> {
        Ok(cached(&self.pdb, || self.find_pdb(files, given))?.as_ref())
    }

    /// Refuses a PDB file that is not its own.
    pub fn check_pdb(&self, files: &Files, path: &Path) -> Result<()> {
        self.own_pdb(files.read(path)?).map(drop)
    }

    fn own_pdb<'p>(&self, bytes: &'p [u8]) -> Result<Pdb<'p>> {
        let pdb = Pdb::parse_for(bytes, &self.container)?;
        // A tool that removes methods numbers the rest anew, and may leave the PDB's id as it was.
        let described = pdb.metadata().row_count(Table::MethodDebugInformation);
        if described != 0 && described != self.metadata.row_count(Table::MethodDef) {
            return Err(Error::UntrimmedPdb);
        }
        Ok(pdb)
    }

    fn find_pdb(&self, files: &'a Files, given: &[PathBuf]) -> Result<Option<Pdb<'a>>> {
        let Some(reference) = self.container.pdb_reference()? else { return Ok(None) };
        let name = file_name(reference.path);
        let open = |path: &Path| {
            let parse = || files.find(path)?.map(|bytes| self.own_pdb(bytes)).transpose();
            parse().map_err(|error: Error| error.in_file(path))
        };

        // A file that the user names may be meant for another assembly, so that its refusal is not this one's.
        let (folders, named): (Vec<_>, Vec<_>) = given.iter().partition(|path| files.locate(path).is_dir());
        if let Some(pdb) = named.into_iter().find_map(|file| open(file).ok().flatten()) {
            return Ok(Some(pdb));
        }
        if let Some(bytes) = self.container.embedded_pdb()? {
            return self.own_pdb(files.insert(self.path.join("embedded.pdb"), bytes)).map(Some);
        }
        let beside = [self.path.with_extension("pdb"), self.path.with_file_name(name)];
        let paths = folders.into_iter().map(|folder| folder.join(name)).chain(beside);
        let mut refusal = None;
        for path in paths.flat_map(|path| files.with_fingerprints(&path)) {
            match open(&path) {
                Ok(None) => {}
                Ok(found) => return Ok(found),
                Err(error) => refusal = refusal.or(Some(error)),
            }
        }
        refusal.map_or(Ok(None), Err)
    }
}

pub(super) struct Modules<'a> {
    own: Option<Assembly<'a>>,
    manifest: Option<Assembly<'a>>,
    /// By module index.
    others: Vec<OnceCell<Result<Option<Box<Assembly<'a>>>>>>,
}

fn reference_count(assembly: Option<&Assembly<'_>>) -> u32 {
    assembly.map_or(0, |assembly| assembly.metadata.row_count(Table::AssemblyRef))
}

impl<'a> Modules<'a> {
    pub fn new(path: &Path, container: &Container<'a>, header: &Header) -> Result<Self> {
        let assembly = |metadata| Assembly::new(path, container, metadata);
        let single = header.core.section(SectionId::COMPONENTS).is_none();
        let own = single.then(|| container.metadata()).transpose()?.map(assembly);
        let manifest = header.core.section(SectionId::MANIFEST).filter(|place| place.size > 0);
        let manifest =
            manifest.map(|place| Metadata::parse(container.bytes(place, "manifest")?)).transpose()?.map(assembly);
        let count = reference_count(own.as_ref()) + reference_count(manifest.as_ref()) + 2;
        Ok(Self { own, manifest, others: (0..count).map(|_| OnceCell::new()).collect() })
    }

    fn manifest_index(&self) -> u32 {
        reference_count(self.own.as_ref()) + 1
    }
}

impl ModuleIndex {
    /// The index of a composite image's component, counted from 0.
    pub const fn of_component(component: u32) -> Self {
        Self(component + 2)
    }
}

impl<'a> Image<'a> {
    /// The assembly with this index; `None` if its file is neither beside the image nor in a folder of the options.
    pub fn assembly(&self, index: ModuleIndex) -> Result<Option<&Assembly<'a>>> {
        let modules = &self.modules;
        if index == ModuleIndex::OWN && !self.is_composite() {
            return Ok(modules.own.as_ref());
        }
        if index.0 == modules.manifest_index() {
            return Ok(modules.manifest.as_ref());
        }
        let cell = modules.others.get(index.0 as usize);
        let cell =
            cell.ok_or_else(|| Error::malformed("signature", "it names a module that the image does not list"))?;
        Ok(cached(cell, || self.find_assembly(index))?.as_deref())
    }

    /// The simple name of the assembly with this index, whether or not its file is there.
    pub fn assembly_name(&self, index: ModuleIndex) -> Result<&'a str> {
        let (lister, row) = match index.0.checked_sub(self.modules.manifest_index()) {
            None => (&self.modules.own, index.0),
            Some(row) => (&self.modules.manifest, row),
        };
        match lister {
            Some(lister) if row == 0 => Ok(lister.metadata.assembly_name()?.unwrap_or_default()),
            Some(Assembly { metadata, .. }) => {
                Ok(metadata.string(metadata.get::<rows::AssemblyRef>(Token::new(Table::AssemblyRef, row))?.name)?)
            }
            // In a composite, only the methods of built-in types come without a module.
            None if index == ModuleIndex::OWN => Ok("System.Private.CoreLib"),
            None => Err(Error::malformed("ReadyToRun header", "it lacks the manifest that names its assemblies")),
        }
    }

    fn find_assembly(&self, index: ModuleIndex) -> Result<Option<Box<Assembly<'a>>>> {
        let name = file_name(self.assembly_name(index)?);
        let mvids = self.section(SectionId::MANIFEST_MVIDS, "manifest MVIDs")?.rest().as_chunks::<16>().0;
        let listed = index.0.checked_sub(self.modules.manifest_index() + 1).and_then(|row| mvids.get(row as usize));
        // Zeros stand for an assembly whose exact build the code does not depend on.
        let mvid = listed.filter(|&&mvid| mvid != [0; 16]);

        let mut refusal = None;
        let folders = self.path.parent().into_iter().chain(self.options.assemblies.iter().map(PathBuf::as_path));
        // Our compiler reads no Webcil, so a `.wasm` of that name is one of its modules.
        let extensions = if self.is_own() { &["dll"][..] } else { &["wasm", "dll"] };
        let paths =
            folders.flat_map(|folder| extensions.iter().map(|extension| folder.join(format!("{name}.{extension}"))));
        for path in paths.flat_map(|path| self.files.with_fingerprints(&path)) {
            let open = || {
                // A composite may be named after one of its components.
                let Some(file) = self.files.find(&path)?.filter(|_| path != self.path) else { return Ok(None) };
                let container = Container::parse(file)?;
                let metadata = container.metadata()?;
                if mvid.is_some_and(|mvid| metadata.mvid() != Ok(*mvid)) {
                    return Err(Error::ForeignComponent);
                }
                Ok(Some(Box::new(Assembly::new(&path, &container, metadata))))
            };
            match open() {
                Ok(None) => {}
                Ok(found) => return Ok(found),
                Err(error) => refusal = refusal.or(Some(error.in_file(&path))),
            }
        }
        refusal.map_or(Ok(None), Err)
    }

    /// The assemblies that were compiled into the image: its own, or the components of a composite.
    pub fn compiled_modules(&self) -> Result<Vec<ModuleIndex>> {
        if !self.is_composite() {
            return Ok(vec![ModuleIndex::OWN]);
        }
        let count = self.section(SectionId::COMPONENTS, "ComponentAssemblies section")?.rest().len() / 16;
        Ok((0..count as u32).map(ModuleIndex::of_component).collect())
    }

    /// The PDB of an assembly, among those that the options name and those that come with it.
    pub fn pdb<'i>(&self, assembly: &'i Assembly<'a>) -> Result<Option<&'i Pdb<'a>>> {
        assembly.pdb(self.files, &self.options.pdbs)
    }

    /// Refuses a PDB file that belongs to none of the compiled assemblies.
    pub fn check_pdb(&self, path: &Path) -> Result<()> {
        let mut matched = Err(stackmark_cil::Error::NoPdbId.into());
        for module in self.compiled_modules()? {
            if let (Err(_), Some(assembly)) = (&matched, self.assembly(module)?) {
                matched = assembly.check_pdb(self.files, path);
            }
        }
        matched
    }
}
