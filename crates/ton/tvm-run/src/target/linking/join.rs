//! The tables of several programs as those of one.

use std::path::Path;

use rustc_hash::FxHashMap;
use stackmark_map::{ConstantPart, FileId, Location, Position, ScopeKind, Tables, UnitId};

/// Joins the tables of parts, each of which has its units from the given one on. The first is the main one: calls by
/// id, the storage and the messages are its own.
pub(super) fn join(parts: Vec<(UnitId, Tables)>) -> Tables {
    let mut parts = parts;
    qualify_clashing_names(&mut parts);
    // A listing says nothing of how precise or whole a source's map is.
    let sources = || parts.iter().map(|(_, part)| part).filter(|part| !part.is_listing());
    let first = sources().next().unwrap_or(&parts[0].1);
    let mut whole = Tables {
        precision: sources().map(|part| part.precision).max().unwrap_or(first.precision),
        whole_source: sources().all(|part| part.whole_source),
        interface: parts[0].1.interface.clone(),
        ..Tables::new(first.target.clone(), String::new(), first.producer.clone())
    };
    for (index, (first_unit, mut part)) in parts.into_iter().enumerate() {
        if index > 0 {
            part.functions.iter_mut().for_each(|function| function.method_id = None);
        }
        move_units(&mut part, first_unit);
        share_files(&mut part, &mut whole);
        renumber_after(&mut part, &whole);
        append(&mut whole, part);
    }
    whole
}

/// What a global or a constant stands for.
#[derive(Clone, PartialEq)]
enum Meaning {
    Global(Option<Location>, String),
    Constant(Vec<ConstantPart>),
}

/// The names that all of a program can use.
fn shared_names(part: &mut Tables) -> Vec<(&mut String, Meaning)> {
    let Tables { variables, constants, types, .. } = part;
    let mut names = Vec::new();
    for global in variables.iter_mut().filter(|variable| variable.scope.is_none()) {
        let meaning = Meaning::Global(global.home.clone(), types[global.ty.index()].name.clone());
        names.push((&mut global.name, meaning));
    }
    for constant in constants.iter_mut().filter(|constant| constant.scope.is_none()) {
        names.push((&mut constant.name, Meaning::Constant(constant.parts.clone())));
    }
    names
}

/// An expression looks a name up in the whole map. One that means different things in two parts would give the other's
/// value in one of them, so each becomes `program::name`.
fn qualify_clashing_names(parts: &mut [(UnitId, Tables)]) {
    let mut meanings: FxHashMap<String, Vec<Meaning>> = FxHashMap::default();
    for (_, part) in parts.iter_mut() {
        for (name, meaning) in shared_names(part) {
            let known = meanings.entry(name.clone()).or_default();
            if !known.contains(&meaning) {
                known.push(meaning);
            }
        }
    }
    let mut programs: Vec<String> = Vec::new();
    for (_, part) in parts {
        let main = part.files.iter().find(|file| !file.library).and_then(|file| Path::new(&file.path).file_stem());
        let mut program = main.unwrap_or_default().to_string_lossy().into_owned();
        if programs.contains(&program) {
            program = format!("{program}_{:.8}", part.code_hash);
        }
        for (name, _) in shared_names(part) {
            if meanings[name.as_str()].len() > 1 {
                *name = format!("{program}::{name}");
            }
        }
        programs.push(program);
    }
}

fn move_units(part: &mut Tables, first_unit: UnitId) {
    let shift = |position: &mut Position| position.unit.0 = position.unit.0.saturating_add(first_unit.0);
    part.marks.iter_mut().for_each(|mark| shift(&mut mark.position));
    part.sites.iter_mut().for_each(|site| shift(&mut site.position));
    for piece in part.variables.iter_mut().flat_map(|variable| &mut variable.pieces) {
        for range in &mut piece.ranges {
            shift(&mut range.start.position);
            shift(&mut range.end.position);
        }
    }
}

/// Moves the part's files to `whole`, unless it has them already.
fn share_files(part: &mut Tables, whole: &mut Tables) {
    let mut ids = Vec::new();
    for file in std::mem::take(&mut part.files) {
        ids.push(match whole.files.iter().position(|known| *known == file) {
            Some(index) => FileId::from_index(index),
            None => FileId::push(&mut whole.files, file),
        });
    }
    for span in part.spans_mut() {
        span.file = ids[span.file.index()];
    }
}

/// Makes the part's ids those that its entries get when they are appended to `whole`.
fn renumber_after(part: &mut Tables, whole: &Tables) {
    let (types, scopes) = (whole.types.len() as u32, whole.scopes.len() as u32);
    let variables = whole.variables.len() as u32;
    for ty in &mut part.types {
        ty.kind.types_mut().into_iter().for_each(|inner| inner.0 += types);
    }
    for function in &mut part.functions {
        function.parameters.iter_mut().for_each(|parameter| parameter.ty.0 += types);
        function.returns.iter_mut().for_each(|returns| returns.0 += types);
    }
    for scope in &mut part.scopes {
        if let ScopeKind::Function { function } | ScopeKind::Inlined { function, .. } = &mut scope.kind {
            function.0 += whole.functions.len() as u32;
        }
        if let ScopeKind::Block { parent } | ScopeKind::Inlined { parent, .. } = &mut scope.kind {
            parent.0 += scopes;
        }
    }
    for variable in &mut part.variables {
        variable.ty.0 += types;
        variable.scope.iter_mut().for_each(|scope| scope.0 += scopes);
    }
    for constant in &mut part.constants {
        constant.ty.0 += types;
        constant.scope.iter_mut().for_each(|scope| scope.0 += scopes);
    }
    for mark in &mut part.marks {
        mark.scope.0 += scopes;
        mark.statement.iter_mut().for_each(|statement| statement.0 += whole.statements.len() as u32);
        mark.arm.iter_mut().for_each(|arm| arm.decision.0 += whole.decisions.len() as u32);
        mark.reads.iter_mut().for_each(|variable| variable.0 += variables);
        for assignment in &mut mark.assigns {
            assignment.variable.0 += variables;
            assignment.copy_of.iter_mut().for_each(|original| original.variable.0 += variables);
        }
    }
    for site in &mut part.sites {
        site.scope.iter_mut().for_each(|scope| scope.0 += scopes);
        site.owner.iter_mut().for_each(|owner| owner.0 += whole.marks.len() as u32);
    }
}

fn append(whole: &mut Tables, part: Tables) {
    whole.notes.extend(part.notes);
    whole.types.extend(part.types);
    whole.functions.extend(part.functions);
    whole.statements.extend(part.statements);
    whole.decisions.extend(part.decisions);
    whole.unplaced.extend(part.unplaced);
    whole.scopes.extend(part.scopes);
    whole.variables.extend(part.variables);
    whole.constants.extend(part.constants);
    whole.marks.extend(part.marks);
    whole.sites.extend(part.sites);
}
