//! Events for Tolk 0.13 to 1.3, from the source lines and the stacks that its Fift quotes in comments.

mod calls;
mod follower;
mod layout;
mod names;
mod rivals;
mod steps;

use std::collections::{HashMap, HashSet};

use stackmark_map::SourceFile;

use super::events::Events;
use super::routine::{Global, Program, Routine};
use crate::compiler::Compiled;
use crate::lower::Error;
use crate::lower::outline::{Methods, Outline};
use crate::lower::script::{Procedure, Script};
use crate::lower::sources::Sources;
use crate::syntax::Kind;
use follower::Follower;
use layout::Layouts;
use steps::{Context, Passing};

/// The program's functions, and how they may be inlined into each other.
struct Graph<'a> {
    sources: &'a Sources<'a>,
    files: &'a [SourceFile],
    routines: &'a [Routine],
    /// By routine and parameter.
    passing: Vec<Vec<Passing>>,
    /// By routine and call, the routines that the compiler may have inlined there.
    callees: Vec<Vec<Vec<usize>>>,
    /// By routine, all that may be inlined into it, at any depth.
    within: Vec<HashSet<usize>>,
    is_inlinable: Vec<bool>,
    /// By routine, whether stack comments can be read for its variables.
    has_plain_names: Vec<bool>,
    /// The names of the built-in functions.
    built_in: HashSet<&'a str>,
}

pub(super) fn follow(compiled: &Compiled, script: &Script, files: &[SourceFile]) -> Result<(Program, Events), Error> {
    let sources = Sources::parse(&compiled.sources)?;
    let (methods, mut layouts, mut program) = (Methods::of(&sources), Layouts::of(&sources), Program::default());
    let named = |body: Kind| -> HashSet<&str> {
        let functions = sources.files.iter().flat_map(|file| file.tree.functions().map(move |it| (it, file.text())));
        functions.filter(|(it, _)| it.body.kind == body).filter_map(|(it, text)| it.name.name(text)).collect()
    };
    let has_lazy = sources.files.iter().any(|file| file.tree.descendants().any(|node| node.kind == Kind::Lazy));
    let mut context =
        Context { layouts: &mut layouts, types: &mut program.types, bodied: &named(Kind::Block), has_lazy };

    let mut passing = Vec::new();
    for file in &sources.files {
        let lambdas = file.tree.descendants().filter(|node| node.kind == Kind::Lambda).map(|node| (node, None));
        for (node, declaration) in file.tree.functions().map(|it| (it.node, Some(it))).chain(lambdas) {
            let Some(outline) = Outline::new(file, node, &methods, &mut Vec::new()) else { continue };
            let (routine, parameters) = steps::routine(&outline, declaration, &mut context);
            program.routines.push(routine);
            passing.push(parameters);
        }
        for global in file.tree.children.iter().filter(|node| node.kind == Kind::Global) {
            let ([name, ty], Some(spelled)) = (global.children.as_slice(), global.name(file.text())) else { continue };
            let ty = context.layouts.global(ty.text(file.text()), context.types);
            program.globals.push(Global { name: spelled.to_owned(), span: file.span(&name.range), ty });
        }
    }

    let routines = &program.routines[..];
    let compiled_ones: Vec<_> =
        script.procedures.iter().filter_map(|it| Some((it, routine_of(it, routines, &sources)?))).collect();
    let mut is_inlinable = vec![!compiled.version.starts_with("0."); routines.len()];
    compiled_ones.iter().filter(|(it, _)| !it.name.contains('<')).for_each(|&(_, id)| is_inlinable[id] = false);
    let callees = callees(routines, &is_inlinable);
    let within = (0..routines.len()).map(|routine| reachable(routine, &callees)).collect();
    let graph = Graph {
        sources: &sources,
        files,
        routines,
        passing,
        callees,
        within,
        is_inlinable,
        has_plain_names: routines.iter().map(names::has_plain_names).collect(),
        built_in: named(Kind::Builtin),
    };

    let mut events = Events::default();
    for (procedure, routine) in compiled_ones {
        Follower::new(&graph, &mut events, routine, &procedure.body).procedure(procedure);
    }
    Ok((program, events))
}

/// The comment above a procedure has the line of its function's name.
fn routine_of(procedure: &Procedure, routines: &[Routine], sources: &Sources) -> Option<usize> {
    let (file, line) = procedure.origin?;
    let source = |routine: &Routine| sources.files[routine.span.file.index()].source;
    let fits = |&id: &usize| routines[id].name_span.start.line == line && source(&routines[id]).name.ends_with(file);
    // Receivers and type arguments are spelled anew, but the function's own name is in there.
    let has_name = |id: usize| procedure.name.contains(&own_name(&routines[id]).replace(' ', "`"));
    (0..routines.len())
        .filter(fits)
        .max_by_key(|&id| (has_name(id), source(&routines[id]).name == file, routines[id].name.len()))
}

fn own_name(routine: &Routine) -> &str {
    routine.name.rsplit('.').next().unwrap_or_default()
}

/// Syntax does not give a receiver's type, so a call may be of any function of its name, unless it names the type.
fn callees(routines: &[Routine], is_inlinable: &[bool]) -> Vec<Vec<Vec<usize>>> {
    let mut by_name: HashMap<&str, Vec<usize>> = HashMap::new();
    routines.iter().enumerate().for_each(|(id, routine)| by_name.entry(own_name(routine)).or_default().push(id));
    let of_call = |call: &super::routine::Call| {
        let mut named = by_name.get(call.name.as_str()).cloned().unwrap_or_default();
        let is_static = |id: &usize| routines[*id].name.split_once('.').map(|it| it.0) == call.receiver.as_deref();
        if call.receiver.is_some() && named.iter().any(is_static) {
            named.retain(is_static);
        }
        named.retain(|&id| is_inlinable[id]);
        named
    };
    routines.iter().map(|routine| routine.calls.iter().map(of_call).collect()).collect()
}

fn reachable(routine: usize, callees: &[Vec<Vec<usize>>]) -> HashSet<usize> {
    let (mut found, mut pending) = (HashSet::new(), vec![routine]);
    while let Some(caller) = pending.pop() {
        pending.extend(callees[caller].iter().flatten().filter(|&&callee| found.insert(callee)));
    }
    found
}
