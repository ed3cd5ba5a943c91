//! All that is learnt from the sources before the two builds are compared.

use cranelift_entity::PrimaryMap;

use super::copy::{MarkedCopy, Marker, Writer};
use super::layout::Layouts;
use super::names;
use super::steps::{self, Context, Details};
use crate::producers::tolk_source::files::Sources;
use crate::producers::tolk_source::outline::{Methods, Outline};
use crate::syntax::fift::{Block, Procedure, Script, Word};
use crate::syntax::routine::{Global, Program, Routine, RoutineId};
use crate::syntax::tolk::Kind;

pub(super) struct Analysis {
    pub program: Program,
    pub details: PrimaryMap<RoutineId, Details>,
    /// The routine of each procedure of the official build, in the order of its Fift.
    pub routines_of_procedures: Vec<Option<RoutineId>>,
    pub copy: MarkedCopy,
    /// Whether stack comments can be split into entries. A field's name in backticks can look like several.
    pub has_plain_fields: bool,
}

impl Analysis {
    /// `official` is what the compiler of this `version` made of `sources`.
    pub fn new(sources: &Sources, official: &Script, version: &str) -> Self {
        let methods = Methods::of(sources);
        let mut layouts = Layouts::of(sources);
        let mut program = Program::default();
        let mut context = Context::new(sources, &mut layouts, &mut program.types);

        let (mut functions, mut details) = (Vec::new(), PrimaryMap::new());
        for file in &sources.files {
            let lambdas = file.tree.descendants().filter(|node| node.kind == Kind::Lambda).map(|node| (node, None));
            for (node, declaration) in file.tree.functions().map(|it| (it.node, Some(it))).chain(lambdas) {
                let Some(outline) = Outline::new(file, node, &methods, &mut Vec::new()) else { continue };
                let (routine, its_details) = steps::routine(&outline, declaration, &mut context);
                let id = program.routines.push(routine);
                details.push(its_details);
                functions.push((id, outline, declaration));
            }
            for global in file.tree.children.iter().filter(|node| node.kind == Kind::Global) {
                let ([name_node, ty], Some(name)) = (global.children.as_slice(), global.name(file.text())) else {
                    continue;
                };
                let ty = context.layouts.global(ty.text(file.text()), context.types);
                program.globals.push(Global { name: name.to_owned(), span: file.span(&name_node.range), ty });
            }
        }

        let routines_of_procedures: Vec<_> =
            official.procedures.iter().map(|procedure| routine_of(procedure, &program, sources)).collect();
        let inlines_in_place = !version.starts_with("0.");
        let mut writer = Writer::new(sources);
        for (id, outline, declaration) in &functions {
            if let Some(declaration) = declaration {
                let is_inlined = inlines_in_place && !routines_of_procedures.contains(&Some(*id));
                writer.annotate(outline.file, declaration, is_inlined);
            }
            writer.mark(outline, *id, &details[*id]);
        }

        let has_plain_fields = sources.declarations().all(|(declaration, text)| {
            let fields = declaration.children.iter().filter(|it| it.kind == Kind::StructField);
            fields.filter_map(|field| field.name(text)).all(names::is_plain)
        });
        Self { program, details, routines_of_procedures, copy: writer.finish(), has_plain_fields }
    }

    /// The routine that a procedure of the marked build is of. Two lambdas may have the name and the line of `guess`,
    /// and only the markers tell them apart.
    pub fn routine_entered_in(&self, body: &Block, guess: RoutineId) -> RoutineId {
        let name_and_line = |id: RoutineId| {
            let routine = &self.program.routines[id];
            (&routine.name, routine.name_span.start.line)
        };
        for marker in self.markers_in(body) {
            if let Marker::Entry(entered) = marker
                && name_and_line(entered) == name_and_line(guess)
            {
                return entered;
            }
        }
        guess
    }

    /// The markers in a block of the marked build, its own before those of the blocks in it.
    pub fn markers_in(&self, block: &Block) -> Vec<Marker> {
        words_in(block).into_iter().filter_map(|word| self.copy.marker(word)).collect()
    }
}

/// The words of a block, then those of the blocks in it.
pub(super) fn words_in<'b, 'a>(block: &'b Block<'a>) -> Vec<&'b Word<'a>> {
    let (mut words, mut blocks) = (Vec::new(), vec![block]);
    while let Some(block) = blocks.pop() {
        words.extend(&block.words);
        blocks.extend(block.words.iter().flat_map(|word| &word.blocks));
    }
    words
}

/// A routine's name without its receiver.
pub(super) fn own_name(routine: &Routine) -> &str {
    routine.name.rsplit('.').next().unwrap_or_default()
}

/// The comment above a procedure has the line of its function's name. Of several routines there, the likeliest is
/// taken.
fn routine_of(procedure: &Procedure, program: &Program, sources: &Sources) -> Option<RoutineId> {
    let (file, line) = procedure.origin?;
    let file_of = |routine: &Routine| &sources.files[routine.span.file.index()].source.name;
    let on_that_line =
        program.routines.iter().filter(|(_, it)| it.name_span.start.line == line && file_of(it).ends_with(file));
    let (id, _) = on_that_line.max_by_key(|(_, routine)| {
        // Receivers and type arguments are spelled anew, but the function's own name is in there.
        let has_name = procedure.name.contains(&own_name(routine).replace(' ', "`"));
        let is_same_kind = procedure.name.starts_with("lambda_in_") == (routine.name == "lambda");
        (has_name, is_same_kind, file_of(routine) == file, routine.name.len())
    })?;
    Some(id)
}
