//! Events for Tolk 0.13 to 1.3, from a second build of a marked copy of the sources.
//!
//! These compilers tell only which line an instruction is of, and nothing of inlined calls, folded statements or dead
//! code. So [`copy`] puts a call of an empty `asm` function before each statement. The compiler inlines, keeps and drops
//! these *markers* along with their statements, and names the stack's entries at each. [`pairing`] finds each instruction
//! of that build in the official one, [`align`] carries the markers over, and [`frames`] tells what they mean there.

mod align;
mod copy;
mod decisions;
mod frames;
mod layout;
mod names;
mod pairing;
mod steps;

use std::collections::{BTreeMap, HashSet};

use super::events::{Event, Events};
use super::routine::{Global, Program, Routine};
use crate::compiler::{Compiled, DebugInfo};
use crate::lower::Error;
use crate::lower::outline::{Methods, Outline};
use crate::lower::script::{Block, Procedure, Script, Word};
use crate::lower::sources::Sources;
use crate::syntax::Kind;
use copy::{MarkedCopy, Marker, Writer};
use frames::Follower;
use layout::Layouts;
use steps::{Context, Details};

/// What the sources say.
struct Reading {
    program: Program,
    /// By routine.
    details: Vec<Details>,
    /// The routine of each procedure of the official build.
    compiled: Vec<Option<usize>>,
    copy: MarkedCopy,
    /// Whether stack comments can be split into entries. A field's name in backticks can look like several.
    has_plain_fields: bool,
}

/// The marked copy of each source, by name.
pub(crate) fn marked_sources(compiled: &Compiled) -> Result<BTreeMap<String, String>, Error> {
    let texts = read(compiled, &Script::read(&compiled.fift))?.copy.texts;
    Ok(compiled.sources.iter().map(|source| source.name.clone()).zip(texts).collect())
}

pub(super) fn follow(compiled: &Compiled, script: &Script) -> Result<(Program, Events), Error> {
    let (reading, mut events) = (read(compiled, script)?, Events::default());
    let guide = match &compiled.debug {
        DebugInfo::Marked { fift, .. } => Script::read(fift).procedures,
        DebugInfo::Missing(why) => {
            events.note(format!("{why}, so there are no lines"));
            Vec::new()
        }
        _ => Vec::new(),
    };

    let (mut follower, mut unaligned) = (Follower::new(&reading, &mut events), Vec::new());
    for (procedure, routine) in script.procedures.iter().zip(&reading.compiled) {
        let Some(routine) = *routine else { continue };
        let marked = guide.iter().find(|it| it.name == procedure.name);
        let routine = marked.and_then(|it| reading.namesake_in(&it.body, routine)).unwrap_or(routine);
        let source = &reading.program.routines[routine];
        let name = match procedure.name.contains('<') || source.name == "lambda" {
            true => procedure.name.trim_end_matches("()").replace('`', " "),
            false => source.name.clone(),
        };
        let seen = names::arguments(&reading, source, procedure.body.first_stack.unwrap_or_default());
        let enter = Event::Enter { routine, name: name.clone(), seen, is_coarse: true };
        let entry = follower.events.add(procedure.body.start, enter);
        let Some(marked) = marked else { continue };
        if follower.procedure(routine, &marked.body, &procedure.body).is_none() {
            follower.leave_unplaced(&marked.body);
            unaligned.push(name);
        } else if let (_, Event::Enter { is_coarse, .. }) = &mut follower.events.list[entry] {
            *is_coarse = false;
        }
    }
    for procedure in only_marked(&guide, script) {
        follower.leave_unplaced(&procedure.body);
    }
    follower.drop_constant_decisions();
    if !unaligned.is_empty() {
        events.note(format!("the debug build differs in `{}`, so there are no lines there", unaligned.join("`, `")));
    }
    Ok((reading.program, events))
}

/// The procedures that only the marked build has and that it calls, so that the official one has inlined them.
fn only_marked<'a>(guide: &'a [Procedure<'a>], official: &Script) -> Vec<&'a Procedure<'a>> {
    let official: HashSet<&str> = official.procedures.iter().map(|it| it.name).collect();
    let (mut callers, mut uncalled): (Vec<_>, Vec<_>) = guide.iter().partition(|it| official.contains(it.name));
    let mut called = Vec::new();
    while let Some(caller) = callers.pop() {
        for word in words_in(&caller.body) {
            if let Some(index) = uncalled.iter().position(|it| word.code.split(' ').next() == Some(it.name)) {
                callers.push(uncalled[index]);
                called.push(uncalled.swap_remove(index));
            }
        }
    }
    called
}

/// The words of a block, then those of the blocks in it.
fn words_in<'b, 'a>(block: &'b Block<'a>) -> Vec<&'b Word<'a>> {
    let (mut words, mut blocks) = (Vec::new(), vec![block]);
    while let Some(block) = blocks.pop() {
        words.extend(&block.words);
        blocks.extend(block.words.iter().flat_map(|word| &word.blocks));
    }
    words
}

fn read(compiled: &Compiled, script: &Script) -> Result<Reading, Error> {
    let sources = Sources::parse(&compiled.sources)?;
    let (methods, mut layouts, mut program) = (Methods::of(&sources), Layouts::of(&sources), Program::default());
    let mut context = Context::new(&sources, &mut layouts, &mut program.types);

    let (mut functions, mut details) = (Vec::new(), Vec::new());
    for file in &sources.files {
        let lambdas = file.tree.descendants().filter(|node| node.kind == Kind::Lambda).map(|node| (node, None));
        for (node, declaration) in file.tree.functions().map(|it| (it.node, Some(it))).chain(lambdas) {
            let Some(outline) = Outline::new(file, node, &methods, &mut Vec::new()) else { continue };
            let (routine, its_details) = steps::routine(&outline, declaration, &mut context);
            program.routines.push(routine);
            details.push(its_details);
            functions.push((outline, declaration));
        }
        for global in file.tree.children.iter().filter(|node| node.kind == Kind::Global) {
            let ([name, ty], Some(spelled)) = (global.children.as_slice(), global.name(file.text())) else { continue };
            let ty = context.layouts.global(ty.text(file.text()), context.types);
            program.globals.push(Global { name: spelled.to_owned(), span: file.span(&name.range), ty });
        }
    }

    let routines: Vec<_> = script.procedures.iter().map(|it| routine_of(it, &program.routines, &sources)).collect();
    let inlines_in_place = !compiled.version.starts_with("0.");
    let mut writer = Writer::new(&sources);
    for (id, ((outline, declaration), details)) in functions.iter().zip(&details).enumerate() {
        if let Some(declaration) = declaration {
            writer.annotate(outline.file, declaration, inlines_in_place && !routines.contains(&Some(id)));
        }
        writer.mark(outline, id, details);
    }

    let has_plain_fields = sources.files.iter().all(|file| {
        let fields = file.tree.children.iter().flat_map(|it| &it.children).filter(|it| it.kind == Kind::StructField);
        fields.filter_map(|field| field.name(file.text())).all(names::is_plain)
    });
    Ok(Reading { program, details, compiled: routines, copy: writer.finish(), has_plain_fields })
}

/// The comment above a procedure has the line of its function's name.
fn routine_of(procedure: &Procedure, routines: &[Routine], sources: &Sources) -> Option<usize> {
    let (file, line) = procedure.origin?;
    let source = |routine: &Routine| sources.files[routine.span.file.index()].source;
    let fits = |&id: &usize| routines[id].name_span.start.line == line && source(&routines[id]).name.ends_with(file);
    // Receivers and type arguments are spelled anew, but the function's own name is in there.
    let has_name = |id: usize| procedure.name.contains(&own_name(&routines[id]).replace(' ', "`"));
    let is_alike = |id: usize| procedure.name.starts_with("lambda_in_") == (routines[id].name == "lambda");
    (0..routines.len())
        .filter(fits)
        .max_by_key(|&id| (has_name(id), is_alike(id), source(&routines[id]).name == file, routines[id].name.len()))
}

fn own_name(routine: &Routine) -> &str {
    routine.name.rsplit('.').next().unwrap_or_default()
}

impl Reading {
    /// The first routine to start in `block` that has the name and the line of `routine`, as two lambdas may.
    fn namesake_in(&self, block: &Block, routine: usize) -> Option<usize> {
        let key = |id: usize| (&self.program.routines[id].name, self.program.routines[id].name_span.start.line);
        self.markers_in(block).into_iter().find_map(|marker| match marker {
            Marker::Entry(entered) if key(entered) == key(routine) => Some(entered),
            _ => None,
        })
    }

    /// The markers in a block of the marked build, its own before those of the blocks in it.
    fn markers_in(&self, block: &Block) -> Vec<Marker> {
        words_in(block).into_iter().filter_map(|word| self.copy.marker(word)).collect()
    }
}
