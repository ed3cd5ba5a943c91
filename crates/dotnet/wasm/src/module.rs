//! A module of our compiler's, with a map that is known to be for it.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};
use stackmark_interop::Interface;
use stackmark_map::{Position, Precision, Producer, ScopeKind, SourceMap, Tables, Target, UnitId};
use stackmark_r2r::{Files, FunctionIndex, FunctionKind, Image, Options};
use wasmparser::{
    BinaryReader, ConstExpr, DataKind, ElementKind, ExternalKind, FunctionBody, Operator, Parser, Payload, TypeRef,
};

use crate::error::{Error, Result};

const NEEDS_RUNTIME: Error = Error::Foreign("it imports more than WASI, so it needs a runtime");

/// A module at rest.
pub struct Module {
    wasm: Vec<u8>,
    map: Arc<SourceMap>,
    imports: u32,
    /// The module and the name of each imported function.
    import_names: Vec<(String, String)>,
    /// The exported functions.
    exports: FxHashMap<String, UnitId>,
    interface: Arc<Interface>,
    /// The first of the functions through which the host comes in. They follow all methods.
    first_entry: UnitId,
    /// The defined functions.
    functions: Vec<Function>,
    /// By table index.
    table: Vec<Option<UnitId>>,
    /// Where static data ends. The objects before here are never collected.
    pub(crate) statics_end: u32,
    pub(crate) cache: Option<PathBuf>,
}

pub(crate) struct Function {
    /// Its place in the file, from its local declarations on.
    pub body: Range<u32>,
    /// How far its prolog lowers the stack pointer.
    pub frame_size: u32,
    /// Itself, or for a funclet the method's main function.
    pub root: UnitId,
    /// Whether its method has source lines.
    pub has_marks: bool,
}

impl Module {
    /// Refuses a module of another compiler, and a map that is for other code.
    pub fn new(wasm: Vec<u8>, map: Arc<SourceMap>) -> Result<Self> {
        let (mut module, first_slot) = Self::parse(wasm, map)?;
        module.read_unwind_data(first_slot)?;
        let hash = hex::encode(Sha256::digest(&module.wasm));
        if module.map.code_hash != hash {
            return Err(Error::OtherMap { map: module.map.code_hash.clone(), module: hash });
        }

        let mut marked = vec![false; module.functions.len()];
        for function in module.map.marks.iter().filter_map(|mark| module.function(mark.position.unit)) {
            marked[(function.root.0 - module.imports) as usize] = true;
        }
        for function in &mut module.functions {
            function.has_marks = marked[(function.root.0 - module.imports) as usize];
        }
        Ok(module)
    }

    /// A module that can only be run.
    pub fn without_map(wasm: Vec<u8>) -> Result<Self> {
        let tables = Tables::new(Target::Wasm, hex::encode(Sha256::digest(&wasm)), Producer::new("csharp", "", ""));
        let map = SourceMap::new(Tables { precision: Precision::Function, ..tables });
        Self::new(wasm, map.expect("empty tables are consistent").into())
    }

    /// Sets the folder in which the engine's machine code is kept, or with `None` keeps none. What is found there is
    /// run unchecked, so nobody else may be able to write to it. The default is the user's own cache.
    pub fn with_cache(self, cache: Option<PathBuf>) -> Self {
        Self { cache, ..self }
    }

    /// Its bytes.
    pub fn wasm(&self) -> &[u8] {
        &self.wasm
    }

    /// Its map.
    pub fn map(&self) -> &Arc<SourceMap> {
        &self.map
    }

    /// What it exports and imports besides `_start` and WASI.
    pub fn interface(&self) -> &Arc<Interface> {
        &self.interface
    }

    /// Whether it has no `Main`.
    pub fn is_library(&self) -> bool {
        self.export("_start").is_none()
    }

    pub(crate) fn export(&self, name: &str) -> Option<UnitId> {
        self.exports.get(name).copied()
    }

    /// The module and the name of an imported function.
    pub(crate) fn import(&self, unit: UnitId) -> (&str, &str) {
        let (module, name) = &self.import_names[unit.0 as usize];
        (module, name)
    }

    /// Whether a function is one through which the host comes in, and no method.
    pub(crate) fn is_entry(&self, unit: UnitId) -> bool {
        unit.0 >= self.first_entry.0
    }

    /// Fails unless the map has source lines.
    pub fn require_debug_information(&self) -> Result<()> {
        if self.map.marks.is_empty() { Err(Error::NoDebugInformation) } else { Ok(()) }
    }

    /// The position of an offset into the file, if that is in a function.
    pub fn position(&self, address: u32) -> Option<Position> {
        let index = self.functions.partition_point(|function| function.body.end <= address);
        let offset = address.checked_sub(self.functions.get(index)?.body.start)?;
        Some(Position::at(UnitId(self.imports + index as u32), offset))
    }

    /// The offset into the file of a position, if that is in a function.
    pub fn address(&self, position: Position) -> Option<u32> {
        let body = &self.function(position.unit)?.body;
        body.start.checked_add(position.offset).filter(|address| body.contains(address))
    }

    pub(crate) fn units(&self) -> impl Iterator<Item = (UnitId, &Function)> {
        (self.imports..).map(UnitId).zip(&self.functions)
    }

    pub(crate) fn function(&self, unit: UnitId) -> Option<&Function> {
        self.functions.get(unit.0.checked_sub(self.imports)? as usize)
    }

    pub(crate) fn in_table(&self, index: u32) -> Option<UnitId> {
        *self.table.get(index as usize)?
    }

    pub(crate) fn table_size(&self) -> u32 {
        self.table.len() as u32
    }

    /// The root of the method that a function is part of, and then its funclets.
    pub(crate) fn method_of(&self, unit: UnitId) -> impl Iterator<Item = UnitId> {
        let root = self.function(unit).map_or(unit, |function| function.root);
        (root.0..).map(UnitId).take_while(move |&unit| self.function(unit).is_some_and(|it| it.root == root))
    }

    pub(crate) fn body(&self, function: &Function) -> FunctionBody<'_> {
        let Range { start, end } = function.body;
        FunctionBody::new(BinaryReader::new(&self.wasm[start as usize..end as usize], start as usize))
    }

    /// The name of the method that a function is, or is a funclet of.
    pub(crate) fn name(&self, unit: UnitId) -> Option<&str> {
        let scope = self.map.site(Position::at(unit, 0))?.scope?;
        match self.map[self.map.scope_chain(scope).last()?].kind {
            ScopeKind::Function { function } => Some(&self.map[function].name),
            _ => None,
        }
    }

    /// Whether `callee` is a funclet of the method that `caller` is part of.
    pub(crate) fn is_funclet_of(&self, callee: UnitId, caller: UnitId) -> bool {
        let root = |unit| self.function(unit).map(|function| function.root);
        root(callee) != Some(callee) && root(callee) == root(caller)
    }

    pub(crate) fn image<'a>(&self, files: &'a Files) -> Result<Image<'a>> {
        let path = Path::new("<memory>/module.wasm");
        files.insert(path, self.wasm.clone());
        Ok(Image::open(files, path, &Options::default())?)
    }

    /// Also gives the table index at which the element segment starts.
    fn parse(wasm: Vec<u8>, map: Arc<SourceMap>) -> Result<(Self, u32)> {
        let (mut imports, mut functions, mut first_slot, mut statics_end) = (0, Vec::new(), 0, 0);
        u32::try_from(wasm.len()).map_err(|_| Error::Foreign("it is 4 GiB or more"))?;
        let (mut import_names, mut exports) = (Vec::new(), FxHashMap::default());
        for payload in Parser::new(0).parse_all(&wasm) {
            match payload? {
                Payload::ImportSection(section) => {
                    for import in section.into_imports() {
                        let import = import?;
                        if !matches!(import.ty, TypeRef::Func(_)) {
                            return Err(NEEDS_RUNTIME);
                        }
                        imports += 1;
                        import_names.push((import.module.to_owned(), import.name.to_owned()));
                    }
                }
                Payload::ExportSection(section) => {
                    for export in section {
                        let export = export?;
                        if export.kind == ExternalKind::Func {
                            exports.insert(export.name.to_owned(), UnitId(export.index));
                        }
                    }
                }
                Payload::ElementSection(section) => {
                    if let Some(segment) = section.into_iter().next()
                        && let ElementKind::Active { offset_expr, .. } = segment?.kind
                    {
                        first_slot = constant(&offset_expr)?;
                    }
                }
                Payload::DataSection(section) => {
                    for segment in section {
                        let segment = segment?;
                        if let DataKind::Active { offset_expr, .. } = segment.kind {
                            let end = constant(&offset_expr)?.saturating_add(segment.data.len() as u32);
                            statics_end = end.max(statics_end);
                        }
                    }
                }
                Payload::CodeSectionEntry(body) => {
                    let (body, root) = (body.range(), UnitId(imports + functions.len() as u32));
                    let body = body.start as u32..body.end as u32;
                    functions.push(Function { body, frame_size: 0, root, has_marks: false });
                }
                _ => {}
            }
        }
        if first_slot as usize > functions.len() + 16 {
            return Err(Error::Foreign("its table starts with a gap"));
        }
        let interface = Interface::of(&wasm)?;
        if interface.is_none() && import_names.iter().any(|(module, _)| module != crate::host::WASI) {
            return Err(NEEDS_RUNTIME);
        }
        let first_entry = UnitId(exports.values().map(|unit: &UnitId| unit.0).min().unwrap_or(u32::MAX));
        Ok((
            Self {
                import_names,
                exports,
                interface: interface.unwrap_or_default().into(),
                first_entry,
                wasm,
                map,
                imports,
                functions,
                table: Vec::new(),
                statics_end,
                cache: stackmark_cache::users_folder(),
            },
            first_slot,
        ))
    }

    fn read_unwind_data(&mut self, first_slot: u32) -> Result<()> {
        let files = Files::default();
        let image = self.image(&files).map_err(|_| Error::Foreign("it has no ReadyToRun tables"))?;
        if !image.is_own() {
            return Err(Error::Foreign("its ReadyToRun tables name another compiler"));
        }
        let (rows, mut root) = (image.runtime_functions(), None);
        for row in (0..rows.count()).map(FunctionIndex) {
            let slot = rows.table_slot(row);
            let unit = image.wasm_module()?.function_in_slot(slot).map(|function| UnitId(function.0));
            let function = unit.and_then(|unit| self.functions.get_mut(unit.0.checked_sub(self.imports)? as usize));
            let (Some(function), FunctionKind::Wasm { unwind, .. }) = (function, image.runtime_function(row)?.kind)
            else {
                return Err(Error::Foreign("its ReadyToRun tables name a function that is not there"));
            };
            // Funclets follow their root.
            root = if rows.is_funclet(row)? == Some(true) { root } else { unit };
            (function.frame_size, function.root) = (unwind.frame_size, root.unwrap_or(function.root));
            self.table.resize(first_slot as usize + slot, None);
            self.table.push(unit);
        }
        Ok(())
    }
}

pub(crate) fn constant(expression: &ConstExpr<'_>) -> Result<u32> {
    match expression.get_operators_reader().read()? {
        Operator::I32Const { value } => Ok(value as u32),
        _ => Err(Error::Foreign("a segment of it has no fixed place")),
    }
}
