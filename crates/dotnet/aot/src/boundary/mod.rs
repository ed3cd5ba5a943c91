//! What a program offers its host and asks of it, by the attributes of its methods.
//!
//! | attribute | is | convention |
//! |---|---|---|
//! | `[JSExport]`, `[JSImport]` | an export, an import | the loader's |
//! | `[UnmanagedCallersOnly(EntryPoint = …)]`, `[DllImport, WasmImportLinkage]` | the same | plain |
//!
//! One that cannot be honoured is an error, whether or not anything would call it.

mod attributes;
mod signatures;

use std::collections::BTreeMap;

pub use attributes::native_name;
use stackmark_cil::{Table, Token, rows};
use stackmark_codegen::ir::{ImportName, WASI};
use stackmark_interop::{Convention, Export, Import, Interface, LOADER_IMPORTS, Signature, Type, TypeKind};
use stackmark_r2r::Descriptor;

use crate::types::{AssemblyId, Context, MethodInstance, TypeId, Universe};
use crate::{Error, Result};

/// .NET's generator writes this class to register the exports with Mono, and calls it from the module initializer.
pub const REGISTRATION: &str = "System.Runtime.InteropServices.JavaScript.__GeneratedInitializer";

/// The wasm exports that every module may have.
const TAKEN_SYMBOLS: [&str; 4] = ["memory", "_start", "_initialize", Descriptor::EXPORT];

/// The functions of WASI that each of our hosts has, with the number of their parameters.
const BUILT_IN: [(&str, usize); 7] = [
    ("fd_write", 4),
    ("fd_read", 4),
    ("args_sizes_get", 2),
    ("args_get", 2),
    ("clock_time_get", 3),
    ("random_get", 2),
    ("proc_exit", 1),
];

/// How many of the methods that are not exported a warning names.
const MOST_NAMED: usize = 3;

const SPECIAL_NAME: u16 = 0x800;

/// A program's exports, and the imports that it has been found to call.
#[derive(Default)]
pub struct Boundary {
    pub interface: Interface,
    /// The method of each of the interface's exports.
    pub exported: Vec<MethodInstance>,
    /// `Main`, if the loader runs it as the program's start would.
    pub main: Option<MethodInstance>,
    pub is_library: bool,
    /// Whether the main assembly's module initializer runs anything of the user's.
    pub has_initializer: bool,
    pub warning: Option<String>,
}

/// How a method without a body of its own reaches the host.
pub enum Imported {
    /// Through the loader. What the import throws becomes an exception of this type.
    Loader(Import, TypeId),
    Plain(Import),
}

impl Boundary {
    /// Finds the exports of the user's assemblies, and checks their imports.
    pub fn of(universe: &Universe<'_>) -> Result<Self> {
        let main = universe.main()?;
        let mut boundary = Self { is_library: main.is_none(), ..Self::default() };
        let mut needs_loader = boundary.scan(universe, AssemblyId::MAIN)?;
        // A program that merely calls a library does not take on its exports.
        if boundary.is_library || !boundary.exported.is_empty() {
            universe.load_unreached()?;
            let own = universe.assemblies().filter(|(id, it)| *id != AssemblyId::MAIN && it.application && !it.package);
            for (id, _) in own {
                needs_loader |= boundary.scan(universe, id)?;
            }
        }
        match main {
            Some(main) if needs_loader => boundary.export_main(universe, main),
            None if boundary.exported.is_empty() => boundary.export_public(universe)?,
            _ => {}
        }
        Ok(boundary)
    }

    /// The description of an export, by its method.
    pub fn export(&self, method: MethodInstance) -> Result<&Export> {
        let index = self.exported.iter().position(|&exported| exported == method);
        index.map(|index| &self.interface.exports[index]).ok_or_else(|| Error::invalid("an export is missing"))
    }

    /// Notes that the program calls an import, and gives its index. WASI's own functions have none.
    pub fn use_import(&mut self, import: &Import) -> Result<Option<usize>, String> {
        let imports = &mut self.interface.imports;
        let is_plain = |import: &Import| import.signature.convention == Convention::Plain;
        if is_plain(import) && import.module.as_deref() == Some(WASI) {
            match BUILT_IN.iter().find(|(name, _)| *name == import.name) {
                Some(&(_, count)) if count == import.signature.parameters.len() => return Ok(None),
                Some((_, count)) => return Err(format!("WASI's {} has {count} parameters", import.name)),
                None => {}
            }
        }
        let types = |Import { signature, .. }: &Import| {
            (signature.parameters.iter().map(|parameter| parameter.ty).collect::<Vec<_>>(), signature.result)
        };
        for (index, other) in imports.iter().enumerate() {
            if (&other.module, &other.name, is_plain(other)) != (&import.module, &import.name, is_plain(import)) {
                continue;
            }
            if types(other) == types(import) {
                return Ok(Some(index));
            }
            if is_plain(import) {
                return Err(format!("another method imports {import} with other types"));
            }
        }
        imports.push(import.clone());
        Ok(Some(imports.len() - 1))
    }

    /// Tells whether the assembly has anything that only the loader can serve.
    fn scan(&mut self, universe: &Universe<'_>, id: AssemblyId) -> Result<bool> {
        let (assembly, mut needs_loader) = (&universe[id], false);
        for token in assembly.metadata.tokens(Table::MethodDef) {
            let method = || universe.method_of(Context::open(id), token);
            if assembly.attribute(token, "JSExportAttribute")?.is_some() {
                self.add_export(universe, method()?, None)?;
                needs_loader = true;
            } else if let Some(symbol) = attributes::entry_point(assembly, token)? {
                self.add_export(universe, method()?, Some(symbol))?;
            } else if attributes::is_import(assembly, token)? {
                needs_loader |= matches!(imported(universe, method()?)?, Some(Imported::Loader(..)));
            } else if id == AssemblyId::MAIN && assembly.attribute(token, "ModuleInitializerAttribute")?.is_some() {
                self.has_initializer |= universe.definition_name(universe[method()?].owner) != REGISTRATION;
            }
        }
        Ok(needs_loader)
    }

    /// With a `symbol`, the export is plain.
    fn add_export(&mut self, universe: &Universe<'_>, method: MethodInstance, symbol: Option<&str>) -> Result<()> {
        let name = path_of(universe, method, universe[method].name);
        let refuse = |why: String| Error::Export { method: name.clone(), why };
        let convention = if symbol.is_some() { Convention::Plain } else { Convention::Loader };
        let signature = signatures::of(universe, method, convention)?.map_err(refuse)?;
        let export = Export { name: name.clone(), symbol: symbol.unwrap_or(&name).to_owned(), signature };
        if let Some(why) = self.conflict(&export) {
            return Err(refuse(why));
        }
        self.interface.exports.push(export);
        self.exported.push(method);
        Ok(())
    }

    fn conflict(&self, Export { name, symbol, .. }: &Export) -> Option<String> {
        if TAKEN_SYMBOLS.contains(&symbol.as_str()) {
            return Some(format!("the module itself exports `{symbol}`"));
        }
        let is_within = |inner: &str, outer: &str| inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with('.'));
        for other in &self.interface.exports {
            if other.name == *name {
                return Some("JavaScript has no overloads, so give each export a name of its own".into());
            }
            if other.symbol == *symbol || is_within(&other.name, name) || is_within(name, &other.name) {
                return Some(format!("its name collides with that of {}", other.name));
            }
        }
        None
    }

    /// Only the loader has what such a program imports, so `Main` must be one of its exports.
    fn export_main(&mut self, universe: &Universe<'_>, main: MethodInstance) {
        let name = path_of(universe, main, "Main");
        let exit_code = Type { kind: TypeKind::Int, nullable: false };
        let signature = Signature { convention: Convention::Loader, parameters: Vec::new(), result: Some(exit_code) };
        let export = Export { symbol: name.clone(), name, signature };
        if self.conflict(&export).is_none() {
            self.interface.exports.push(export);
            self.exported.push(main);
            self.main = Some(main);
        }
    }

    /// A library that marks nothing exports those of its public static methods that can be.
    fn export_public(&mut self, universe: &Universe<'_>) -> Result<()> {
        let assembly = &universe[AssemblyId::MAIN];
        let mut by_name: BTreeMap<String, Vec<MethodInstance>> = BTreeMap::new();
        for token in assembly.metadata.tokens(Table::MethodDef) {
            let method = universe.method_of(Context::open(AssemblyId::MAIN), token)?;
            let info = &universe[method];
            let is_ordinary = info.row.flags & SPECIAL_NAME == 0 && !info.is_abstract();
            if info.is_public() && info.is_static() && is_ordinary && is_visible(universe, token)? {
                by_name.entry(path_of(universe, method, info.name)).or_default().push(method);
            }
        }
        let mut left_out = Vec::new();
        for (name, overloads) in by_name {
            match overloads[..] {
                [only] if self.add_export(universe, only, None).is_ok() => {}
                _ => left_out.push(name),
            }
        }
        if self.exported.is_empty() {
            return Err(Error::NoEntryPoint(assembly.path.file_name().unwrap_or_default().into()));
        }
        let mut warning =
            format!("{} marks no method with [JSExport], so its public static ones are exported", assembly.name);
        if !left_out.is_empty() {
            let more = if left_out.len() > MOST_NAMED {
                format!(" and {} more", left_out.len() - MOST_NAMED)
            } else {
                String::new()
            };
            left_out.truncate(MOST_NAMED);
            warning += &format!(
                ", except those with overloads or with types that cannot cross: {}{more}",
                left_out.join(", ")
            );
        }
        self.warning = Some(warning);
        Ok(())
    }
}

/// The function of the host's that a method stands for, if any.
pub fn imported(universe: &Universe<'_>, method: MethodInstance) -> Result<Option<Imported>> {
    let (def, assembly) = (universe[method].def, &universe[universe[method].def.assembly]);
    if !assembly.application || !attributes::is_import(assembly, def.token)? {
        return Ok(None);
    }
    let refuse = |why: String| refused_import(universe, method, why);
    if let Some((name, module)) = attributes::script_name(assembly, def.token)? {
        let name = match module {
            Some(_) => name,
            None => name
                .strip_prefix("globalThis.")
                .ok_or_else(|| refuse(format!("name the module that has `{name}`, or start it with `globalThis.`")))?,
        };
        let signature = signatures::of(universe, method, Convention::Loader)?.map_err(refuse)?;
        let import = Import { module: module.map(str::to_owned), name: name.to_owned(), signature };
        return Ok(Some(Imported::Loader(import, attributes::exception_type(universe, def)?)));
    }
    // `[LibraryImport]` may put the attribute on a method that only prepares the arguments.
    let Some(ImportName { module, name }) = native_name(assembly, def.token)? else { return Ok(None) };
    if module == LOADER_IMPORTS || module == "stackmark" {
        return Err(refuse(format!("the module name `{module}` is Stackmark's own")));
    }
    let signature = signatures::of(universe, method, Convention::Plain)?.map_err(refuse)?;
    Ok(Some(Imported::Plain(Import { module: Some(module), name, signature })))
}

/// The error for an import that cannot be honoured.
pub fn refused_import(universe: &Universe<'_>, method: MethodInstance, why: String) -> Error {
    Error::Import { method: path_of(universe, method, universe[method].name), why }
}

/// A member's namespace, classes and name, with dots between them.
fn path_of(universe: &Universe<'_>, method: MethodInstance, name: &str) -> String {
    format!("{}.{name}", universe.definition_name(universe[method].owner).replace('+', "."))
}

/// Whether other assemblies can see the type of one of the main assembly's methods.
fn is_visible(universe: &Universe<'_>, method: Token) -> Result<bool> {
    const VISIBILITY: u32 = 7;
    const PUBLIC: u32 = 1;
    const NESTED_PUBLIC: u32 = 2;

    let assembly = &universe[AssemblyId::MAIN];
    for ty in attributes::types_around(assembly, method)? {
        if !matches!(assembly.metadata.get::<rows::TypeDef>(ty)?.flags & VISIBILITY, PUBLIC | NESTED_PUBLIC) {
            return Ok(false);
        }
    }
    Ok(true)
}
