//! Finding assemblies, and types within them.

use std::cell::{Cell, OnceCell, RefCell};
use std::path::{Path, PathBuf};

use elsa::{FrozenMap, FrozenVec};
use rustc_hash::FxHashMap;
use sha1::{Digest, Sha1};
use stackmark_cil::{Container, Metadata, Pdb, Table, Token, rows};
use stackmark_r2r::Files;

use super::{AssemblyId, Def, Universe, cached};
use crate::sdk::{CORE_LIBRARY, MAJOR};
use crate::{Error, Inputs, Result};

/// A type is forwarded once or twice in practice, and nested a few levels deep.
const MAX_HOPS: usize = 64;

impl AssemblyId {
    pub const CORE: Self = Self(0);
    pub const OVERLAY: Self = Self(1);
    pub const MAIN: Self = Self(2);
}

/// Types by the type that encloses them (or nil), namespace and name.
type TypeIndex<'a> = FxHashMap<(Token, &'a str, &'a str), Token>;

/// A loaded assembly.
pub struct Assembly<'a> {
    pub name: &'a str,
    pub path: PathBuf,
    pub container: Container<'a>,
    pub metadata: Metadata<'a>,
    /// Whether it came with the program, and is not the class library's.
    pub application: bool,
    /// Whether it came from a NuGet package, so that its source is not the user's to step through or to cover.
    pub package: bool,
    /// Whether it is the application's, and its IL was optimized.
    pub optimized: bool,
    /// Its symbols. Those of the class library and of packages are never read.
    pub pdb: Option<Pdb<'a>>,
    types: OnceCell<TypeIndex<'a>>,
    null_refs: OnceCell<bool>,
    accessors: OnceCell<FxHashMap<Token, Token>>,
    pub(super) strings: OnceCell<FxHashMap<String, &'a str>>,
}

impl<'a> Assembly<'a> {
    fn open(files: &'a Files, path: &Path, application: bool, package: bool) -> Result<Self> {
        let container = Container::parse(files.read(path)?)?;
        let metadata = container.metadata()?;
        let name = metadata.assembly_name()?.ok_or_else(|| Error::Invalid("it is not an assembly".into()))?;
        let beside = path.with_extension("pdb");
        let pdb = match (application && !package).then(|| container.embedded_pdb()).transpose()? {
            Some(Some(embedded)) => Some(files.insert(path.join("embedded.pdb"), embedded)),
            Some(None) if files.locate(&beside).is_file() => Some(files.read(&beside)?),
            _ => None,
        };
        let pdb = pdb.map(|bytes| Pdb::parse_for(bytes, &container)).transpose()?;
        let assembly = Self {
            name,
            path: path.into(),
            container,
            metadata,
            application,
            package,
            optimized: false,
            pdb,
            types: OnceCell::new(),
            null_refs: OnceCell::new(),
            accessors: OnceCell::new(),
            strings: OnceCell::new(),
        };
        // Bit 8 of its modes is `DisableOptimizations`.
        let modes = assembly.attribute(Token::new(Table::Assembly, 1), "DebuggableAttribute")?;
        Ok(Self { optimized: application && !matches!(modes, Some([_, 1, ..])), ..assembly })
    }

    /// Its name with version, culture and the token of its key (ECMA-335 II.6.3).
    pub fn display_name(&self) -> Result<String> {
        let row = self.metadata.get::<rows::Assembly>(Token::new(Table::Assembly, 1))?;
        let culture = match self.metadata.string(row.culture)? {
            "" => "neutral",
            culture => culture,
        };
        let token = match self.metadata.blob(row.public_key)? {
            [] => "null".into(),
            key => hex::encode(Sha1::digest(key).into_iter().rev().take(8).collect::<Vec<_>>()),
        };
        let rows::Assembly { major, minor, build, revision, .. } = row;
        Ok(format!(
            "{}, Version={major}.{minor}.{build}.{revision}, Culture={culture}, PublicKeyToken={token}",
            self.name
        ))
    }

    /// Whether it calls one of the class library's methods that can give a `ref` to nothing.
    pub fn makes_null_refs(&self) -> Result<bool> {
        let metadata = &self.metadata;
        let found = cached(&self.null_refs, || {
            let names =
                metadata.tokens(Table::MemberRef).map(|it| metadata.string(metadata.get::<rows::MemberRef>(it)?.name));
            Ok(names.collect::<Result<Vec<_>, _>>()?.iter().any(|name| name.ends_with("NullRef")))
        });
        found.copied()
    }

    /// The `Property` or `Event` that a method is an accessor of.
    pub fn accessed_by(&self, method: Token) -> Result<Option<Token>> {
        let metadata = &self.metadata;
        let accessors = cached(&self.accessors, || {
            let rows = metadata.tokens(Table::MethodSemantics).map(|it| metadata.get::<rows::MethodSemantics>(it));
            Ok(rows.map(|row| row.map(|row| (row.method, row.association))).collect::<Result<_, _>>()?)
        })?;
        Ok(accessors.get(&method).copied())
    }

    /// The `TypeDef` or `ExportedType` of this name.
    fn find(&self, enclosing: Token, namespace: &str, name: &str) -> Result<Option<Token>> {
        let metadata = &self.metadata;
        let index = cached(&self.types, || {
            let mut index = TypeIndex::default();
            for token in metadata.tokens(Table::ExportedType) {
                let row = metadata.get::<rows::ExportedType>(token)?;
                if row.implementation.is(Table::AssemblyRef) {
                    index.insert((Token(0), metadata.string(row.namespace)?, metadata.string(row.name)?), token);
                }
            }
            for token in metadata.tokens(Table::TypeDef) {
                let (namespace, name) = metadata.type_name_parts(token)?;
                index.insert((metadata.enclosing_type(token)?.unwrap_or_default(), namespace, name), token);
            }
            Ok(index)
        })?;
        Ok(index.get(&(enclosing, namespace, name)).copied())
    }

    /// The value of the attribute of this simple name on a row, past its prolog.
    pub fn attribute(&self, owner: Token, name: &str) -> Result<Option<&'a [u8]>> {
        let metadata = &self.metadata;
        for token in metadata.owned(Table::CustomAttribute, owner) {
            let row = metadata.get::<rows::CustomAttribute>(token)?;
            let class = match row.constructor.is(Table::MemberRef) {
                true => metadata.get::<rows::MemberRef>(row.constructor)?.class,
                false => metadata.owner(row.constructor)?,
            };
            if !class.is(Table::TypeSpec) && metadata.type_name_parts(class)?.1 == name {
                return Ok(metadata.blob(row.value)?.get(2..));
            }
        }
        Ok(None)
    }
}

impl<'a> Universe<'a> {
    /// Loads CoreLib, the overlay and the application. What they refer to is loaded when it is first used.
    pub fn new(files: &'a Files, inputs: &'a Inputs) -> Result<Self> {
        let universe = Self {
            files,
            inputs,
            assemblies: FrozenVec::new(),
            definitions: FrozenMap::default(),
            types: FrozenVec::new(),
            type_ids: RefCell::default(),
            primitives: Default::default(),
            methods: FrozenVec::new(),
            method_ids: RefCell::default(),
            references: RefCell::default(),
            nesting: Cell::new(0),
        };
        universe.load(&inputs.framework.join(CORE_LIBRARY), false)?;
        universe.load(&inputs.overlay, false)?;
        universe.load(&inputs.application, true)?;
        universe.check_versions()?;
        Ok(universe)
    }

    fn check_versions(&self) -> Result<()> {
        let other = |assembly: &Assembly<'_>, major| Error::RuntimeVersion { path: assembly.path.clone(), major };
        let (core, main) = (&self[AssemblyId::CORE], &self[AssemblyId::MAIN]);
        let major = core.metadata.get::<rows::Assembly>(Token::new(Table::Assembly, 1))?.major;
        if major != MAJOR {
            return Err(other(core, major));
        }
        for token in main.metadata.tokens(Table::AssemblyRef) {
            let row = main.metadata.get::<rows::AssemblyRef>(token)?;
            if main.metadata.string(row.name)? == "System.Runtime" && row.major > MAJOR {
                return Err(other(main, row.major));
            }
        }
        Ok(())
    }

    fn load(&self, path: &Path, application: bool) -> Result<AssemblyId> {
        let package = self.inputs.packages.iter().any(|file| path.ends_with(file));
        let assembly = Assembly::open(self.files, path, application, package);
        self.assemblies.push(Box::new(assembly.map_err(|error| error.within(path.display()))?));
        Ok(AssemblyId(self.assemblies.len() as u32 - 1))
    }

    /// The assemblies that are loaded, those that are loaded meanwhile included.
    pub fn assemblies(&self) -> impl Iterator<Item = (AssemblyId, &Assembly<'a>)> {
        (0..).map(AssemblyId).zip(self.assemblies.iter())
    }

    /// Loads the user's assemblies that only unreachable code refers to, as their source counts against coverage. The
    /// program runs without them, so one may be missing.
    pub fn load_unreached(&self) -> Result<()> {
        for (id, assembly) in self.assemblies().filter(|(_, it)| it.application && !it.package) {
            for token in assembly.metadata.tokens(Table::AssemblyRef) {
                match self.referenced_assembly(id, token) {
                    Ok(_) | Err(Error::MissingAssembly { .. }) => {}
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(())
    }

    fn referenced_assembly(&self, from: AssemblyId, token: Token) -> Result<AssemblyId> {
        let metadata = &self[from].metadata;
        self.assembly_named(from, metadata.string(metadata.get::<rows::AssemblyRef>(token)?.name)?)
    }

    pub(super) fn assembly_named(&self, from: AssemblyId, name: &str) -> Result<AssemblyId> {
        let file = format!("{name}.dll");
        let is_wanted = |it: &Assembly<'_>| it.name.eq_ignore_ascii_case(name) || it.path.ends_with(&file);
        if let Some((id, _)) = self.assemblies().find(|(_, assembly)| is_wanted(assembly)) {
            return Ok(id);
        }
        let folders =
            [(&*self.inputs.framework, false), (self.inputs.application.parent().unwrap_or(Path::new("")), true)];
        let is_plain_name = Path::new(&file).file_name().is_some_and(|last| last == file.as_str());
        let has_file = |folder: &Path| is_plain_name && self.files.locate(&folder.join(&file)).is_file();
        match folders.into_iter().find(|(folder, _)| has_file(folder)) {
            Some((folder, application)) => self.load(&folder.join(file), application),
            None => Err(Error::MissingAssembly { file, wanted_by: self[from].name.into() }),
        }
    }

    /// A type that is not nested, wherever `assembly` forwards it.
    pub(super) fn find_type(&self, mut assembly: AssemblyId, namespace: &str, name: &str) -> Result<Def> {
        for _ in 0..MAX_HOPS {
            match self[assembly].find(Token(0), namespace, name)? {
                Some(token) if token.is(Table::TypeDef) => return Ok(Def { assembly, token }),
                Some(token) => {
                    let row = self[assembly].metadata.get::<rows::ExportedType>(token)?;
                    assembly = self.referenced_assembly(assembly, row.implementation)?;
                }
                None => break,
            }
        }
        Err(Error::Missing(format!("{} has no type {namespace}.{name}", self[assembly].name)))
    }

    /// A type by its full name, in which a `+` leads to a nested type.
    pub(super) fn find_nested(&self, assembly: AssemblyId, full_name: &str) -> Result<Def> {
        let mut levels = full_name.split('+');
        let outermost = levels.next().unwrap_or_default();
        let (namespace, name) = outermost.rsplit_once('.').unwrap_or(("", outermost));
        let mut def = self.find_type(assembly, namespace, name)?;
        for name in levels {
            let found = self[def.assembly].find(def.token, "", name)?;
            def.token = found.ok_or_else(|| Error::Missing(format!("there is no type {full_name}")))?;
        }
        Ok(def)
    }

    /// The definition that a `TypeDef` or `TypeRef` names.
    pub(super) fn type_def(&self, reference: Def) -> Result<Def> {
        if reference.token.is(Table::TypeDef) {
            return Ok(reference);
        }
        if let Some(&def) = self.references.borrow().get(&reference) {
            return Ok(def);
        }
        let metadata = &self[reference.assembly].metadata;
        let mut nested = Vec::new();
        let mut row = metadata.get::<rows::TypeRef>(reference.token)?;
        while row.scope.is(Table::TypeRef) && nested.len() < MAX_HOPS {
            nested.push((metadata.string(row.namespace)?, metadata.string(row.name)?));
            row = metadata.get::<rows::TypeRef>(row.scope)?;
        }
        let assembly = match row.scope.is(Table::AssemblyRef) {
            true => self.referenced_assembly(reference.assembly, row.scope)?,
            false => reference.assembly,
        };
        let mut def = self.find_type(assembly, metadata.string(row.namespace)?, metadata.string(row.name)?)?;
        for (namespace, name) in nested.into_iter().rev() {
            let found = self[def.assembly].find(def.token, namespace, name)?;
            def.token =
                found.ok_or_else(|| Error::Missing(format!("{} has no type {name}", self[def.assembly].name)))?;
        }
        self.references.borrow_mut().insert(reference, def);
        Ok(def)
    }
}
