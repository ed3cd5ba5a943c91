//! The source map of a module, from the application's PDBs and from where the linker put things.
//!
//! What the source says of a method is read once, whatever the level of optimization and however many copies there are.
//! So statements and decisions have the same ids in every build. The class library's methods get only their names.
//!
//! This runs after the module is written, so it may read every earlier step and cannot change the code.

mod assigns;
mod attributes;
mod constants;
mod copies;
mod decisions;
mod declarations;
mod elided;
mod hoisted;
mod listing;
mod marks;
mod outline;
mod pieces;
mod reads;
mod resumable;
mod statics;
mod tuples;
mod types;
mod views;

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use sha2::{Digest, Sha256};
use stackmark_codegen::Linked;
use stackmark_codegen::ir::{MethodId, Program};
use stackmark_map::{Function, FunctionId, Precision, Producer, SourceFile, SourceMap, Tables, Target};
use stackmark_r2r::OWN_COMPILER;

use crate::reach::Analysis;
use crate::types::Def;
use crate::{Error, Result, names};
use outline::{Outline, Start};
use types::Types;

struct Builder<'b, 'u, 'a> {
    analysis: &'b Analysis<'u, 'a>,
    program: &'b Program,
    outlines: &'b FxHashMap<Def, Outline<'a>>,
    tables: Tables,
    types: Types<'b, 'u, 'a>,
    functions: FxHashMap<MethodId, FunctionId>,
    /// The place in the map's constants of each `const` field.
    member_constants: FxHashMap<Def, u32>,
}

pub fn source_map(analysis: &Analysis<'_, '_>, program: &Program, linked: &Linked) -> Result<SourceMap> {
    let producer = Producer::new("csharp", OWN_COMPILER, env!("CARGO_PKG_VERSION"));
    let mut tables = Tables::new(Target::Wasm, hex::encode(Sha256::digest(&linked.wasm)), producer);
    let mut outlines = outline::read_all(analysis.universe, &mut tables)?;
    resumable::share_hoisted(analysis.universe, &mut outlines)?;
    make_relative(&mut tables.files);
    tables.precision = if outlines.is_empty() { Precision::Function } else { Precision::Line };
    tables.whole_source = !outlines.is_empty();

    let types = Types::new(analysis);
    let (functions, member_constants) = Default::default();
    let mut builder = Builder { analysis, program, outlines: &outlines, tables, types, functions, member_constants };
    linked.methods.iter().try_for_each(|method| builder.method(method))?;
    builder.add_uncompiled_functions()?;
    // Without a line to stop at, nobody can look at a static field or an object.
    if !builder.tables.marks.is_empty() {
        builder.add_member_constants()?;
        let statics = builder.add_statics()?;
        builder.types.add_classes(program, &mut builder.tables)?;
        builder.add_declarations(statics, linked)?;
    }
    let mut tables = builder.tables;
    tables.heap.views.sort_by_key(|view| view.ty);
    tables.heap.tuple_names.sort_by_key(|names| (names.alias, names.tuple));
    SourceMap::new(tables).map_err(|error| Error::Invalid(format!("its symbols make no source map: {error}")))
}

impl<'b, 'a> Builder<'b, '_, 'a> {
    fn outline(&self, method: MethodId) -> Option<&'b Outline<'a>> {
        let source = self.analysis.source(method).filter(|_| self.program.methods[method].application)?;
        self.outlines.get(&self.analysis.universe[source].def)
    }

    fn function(&mut self, method: MethodId) -> FunctionId {
        if let Some(&known) = self.functions.get(&method) {
            return known;
        }
        let universe = self.analysis.universe;
        let function = match self.analysis.source(method).zip(self.outline(method)) {
            Some((source, outline)) => {
                let name = names::of_method(universe, source);
                let generic_name = names::of_definition(universe, universe[source].def).ok().filter(|it| *it != name);
                Function { generic_name, ..with_source(name, outline) }
            }
            None => Function::new(self.program.methods[method].name.clone(), None),
        };
        let id = FunctionId::push(&mut self.tables.functions, function);
        self.functions.insert(method, id);
        id
    }

    /// A method that nothing calls has no code, and counts against coverage all the same.
    fn add_uncompiled_functions(&mut self) -> Result<()> {
        let universe = self.analysis.universe;
        let sources = self.functions.keys().filter_map(|&method| self.analysis.source(method));
        let compiled: FxHashSet<_> = sources.map(|source| universe[source].def).collect();
        let mut others: Vec<_> = self.outlines.iter().filter(|(def, _)| !compiled.contains(def)).collect();
        others.sort_by_key(|(def, outline)| (outline.name, def.token.row()));
        for (&def, outline) in others {
            self.tables.functions.push(with_source(names::of_definition(universe, def)?, outline));
        }
        Ok(())
    }
}

fn with_source(name: String, outline: &Outline<'_>) -> Function {
    let start = outline.start.map(|start| match start {
        Start::FirstStep => outline.steps[0].span,
        Start::Way(..) => outline.name,
    });
    Function { start, hidden: outline.is_hidden, counted: outline.counted, ..Function::new(name, Some(outline.name)) }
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
