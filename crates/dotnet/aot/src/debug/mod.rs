//! The source map of a module, from the application's PDBs and from where the linker put things.
//!
//! What the source says of a method is read once, whatever the level of optimization and however many copies there are.
//! So statements and decisions have the same ids in every build. The class library's methods get only their names.
//!
//! This runs after the module is written, so it may read every earlier step and cannot change the code.

mod assigns;
mod constants;
mod copies;
mod decisions;
mod hoisted;
mod marks;
mod outline;
mod pieces;
mod reads;
mod statics;
mod types;

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use sha2::{Digest, Sha256};
use stackmark_codegen::Linked;
use stackmark_codegen::ir::{MethodId, Program};
use stackmark_map::{Function, FunctionId, Precision, Producer, SourceFile, SourceMap, Tables, Target};
use stackmark_r2r::OWN_COMPILER;

use crate::reach::Analysis;
use crate::types::{Def, Form};
use crate::{Error, Result, names};
use outline::Outline;
use types::Types;

struct Builder<'b, 'u, 'a> {
    analysis: &'b Analysis<'u, 'a>,
    program: &'b Program,
    outlines: &'b FxHashMap<Def, Outline<'a>>,
    tables: Tables,
    types: Types<'b, 'u, 'a>,
    functions: FxHashMap<MethodId, FunctionId>,
}

pub fn source_map(analysis: &Analysis<'_, '_>, program: &Program, linked: &Linked) -> Result<SourceMap> {
    let producer = Producer::new("csharp", OWN_COMPILER, env!("CARGO_PKG_VERSION"));
    let mut tables = Tables::new(Target::Wasm, hex::encode(Sha256::digest(&linked.wasm)), producer);
    let outlines = outline::read_all(analysis.universe, &mut tables)?;
    make_relative(&mut tables.files);
    tables.precision = if outlines.is_empty() { Precision::Function } else { Precision::Line };
    tables.whole_source = !outlines.is_empty();

    let types = Types::new(analysis);
    let mut builder =
        Builder { analysis, program, outlines: &outlines, tables, types, functions: FxHashMap::default() };
    linked.methods.iter().try_for_each(|method| builder.method(method))?;
    builder.add_uncompiled_functions()?;
    if !builder.tables.marks.is_empty() {
        builder.add_member_constants()?;
    }
    let Builder { mut tables, mut types, .. } = builder;
    // Without a line to stop at, nobody can look at a static field or an object.
    if !tables.marks.is_empty() {
        statics::declare(analysis, program, &mut types, &mut tables)?;
        types.add_classes(program, &mut tables)?;
    }
    SourceMap::new(tables).map_err(|error| Error::Invalid(format!("its symbols make no source map: {error}")))
}

impl<'b, 'a> Builder<'b, '_, 'a> {
    fn outline(&self, method: MethodId) -> Option<&'b Outline<'a>> {
        let source = self.analysis.source(method).filter(|_| self.program.methods[method].application)?;
        self.outlines.get(&self.analysis.universe[source].def)
    }

    fn function(&mut self, method: MethodId) -> FunctionId {
        let span = self.outline(method).map(|outline| outline.name);
        let source = self.analysis.source(method).filter(|_| span.is_some());
        let name = source.map(|source| names::of_method(self.analysis.universe, source));
        let function = || Function::new(name.unwrap_or_else(|| self.program.methods[method].name.clone()), span);
        *self.functions.entry(method).or_insert_with(|| FunctionId::push(&mut self.tables.functions, function()))
    }

    /// A method that nothing calls has no code, and counts against coverage all the same.
    fn add_uncompiled_functions(&mut self) -> Result<()> {
        let universe = self.analysis.universe;
        let compiled: FxHashSet<_> = self.tables.functions.iter().filter_map(|function| function.span).collect();
        let mut others: Vec<_> = self.outlines.iter().filter(|(_, it)| !compiled.contains(&it.name)).collect();
        others.sort_by_key(|(def, outline)| (outline.name, def.token.row()));
        for (def, outline) in others {
            let owner = def.sibling(universe[def.assembly].metadata.owner(def.token)?);
            let method = universe.method(universe.intern(Form::Named(owner, Default::default()))?, def.token, &[])?;
            self.tables.functions.push(Function::new(names::of_method(universe, method), Some(outline.name)));
        }
        Ok(())
    }
}

/// An assembly that was built elsewhere names its sources in full. They lose the folder that they all lie in.
fn make_relative(files: &mut [SourceFile]) {
    let is_absolute = |path: &str| path.starts_with('/') || path.get(1..3) == Some(":/");
    let absolute: Vec<_> = files.iter().map(|file| file.path.clone()).filter(|path| is_absolute(path)).collect();
    let mut folders = absolute.first().into_iter().flat_map(|first| Path::new(first).ancestors().skip(1));
    let root = folders.find(|folder| absolute.iter().all(|path| Path::new(path).starts_with(folder)));
    for file in files {
        let root = root.and_then(Path::to_str).filter(|_| is_absolute(&file.path)).unwrap_or("./");
        file.path = file.path.strip_prefix(root).unwrap_or(&file.path).trim_start_matches('/').to_owned();
    }
}
