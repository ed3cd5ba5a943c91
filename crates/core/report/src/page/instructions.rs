//! A program's instructions as the page takes them.

use std::collections::HashMap;

use serde::Serialize;
use stackmark_map::target::Instruction;
use stackmark_map::{FileId, Point, Position, SourceFrame, SourceMap, Span, Target};
use stackmark_tools::{ProgramCounts, SourceId, program_name};

use crate::listing::live_variables;

#[derive(Serialize)]
pub(super) struct Listing<'r> {
    name: String,
    hash: &'r str,
    /// In a run, its files among the page's.
    files: &'r [SourceId],
    /// Whether any line is only the map's best guess.
    approximate: bool,
    /// The distinct places in the source that instructions are for: each a chain of inlined calls, innermost first.
    places: Vec<Vec<Frame<'r>>>,
    rows: Vec<Row<'r>>,
}

/// A function and what it is doing. The span's file is an index into the page's files.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
struct Frame<'r>(&'r str, Option<Span>);

/// An index into the places, the depth of nesting, the text, the steps taken, their cost, and the variables if they are
/// known.
#[derive(Serialize)]
struct Row<'r>(usize, u32, &'r str, u64, u64, Option<Vec<String>>);

impl<'r> Listing<'r> {
    pub(super) fn at_rest(map: &'r SourceMap, instructions: &'r [Instruction]) -> Self {
        let mut listing = Self::new(map, instructions, |file| file);
        for (row, &Instruction { position, .. }) in listing.rows.iter_mut().zip(instructions) {
            row.5 = variables_at(map, position);
        }
        listing
    }

    pub(super) fn of_run(program: &'r ProgramCounts, instructions: &'r [Instruction]) -> Self {
        let on_page = |file: FileId| FileId::from_index(program.sources[file.index()].0);
        let mut listing = Self::new(&program.map, instructions, on_page);
        (listing.name, listing.files) = (program.name(), &program.sources);
        let spent = program.by_position();
        for (row, instruction) in listing.rows.iter_mut().zip(instructions) {
            (row.3, row.4) = spent.get(&instruction.position).map_or((0, 0), |spent| (spent.steps, spent.cost()));
        }
        listing
    }

    fn new(map: &'r SourceMap, instructions: &'r [Instruction], on_page: impl Fn(FileId) -> FileId) -> Self {
        let frame = |frame: SourceFrame| {
            Frame(&map[frame.function].name, frame.span.map(|span| Span { file: on_page(span.file), ..span }))
        };
        let (mut places, mut known) = (Vec::new(), HashMap::new());
        let rows = instructions.iter().map(|instruction| {
            let chain: Vec<_> = map.source_frames(instruction.position).into_iter().map(frame).collect();
            let place = *known.entry(chain).or_insert_with_key(|chain| {
                places.push(chain.clone());
                places.len() - 1
            });
            Row(place, instruction.depth, &instruction.text, 0, 0, None)
        });
        let rows = rows.collect();
        let approximate = map.marks.iter().any(|mark| mark.approximate);
        Self { name: program_name(map).to_owned(), hash: &map.code_hash, files: &[], approximate, places, rows }
    }
}

/// Those of the innermost function of the user's: an inlined one of the library has none that they know. Absent where
/// the map cannot tell, which is not the same as that there are none.
fn variables_at(map: &SourceMap, position: Position) -> Option<Vec<String>> {
    let frames = map.source_frames(position);
    let is_users = |frame: &&SourceFrame| frame.span.is_some_and(|span| !map[span.file].library);
    let frame = frames.iter().find(is_users).or(frames.first())?;
    let variables = live_variables(map, frame, Point::last(position));
    let lacks_stack = map.target == Target::Tvm && map.stack_height(position).is_none();
    let is_unknown = variables.is_empty() && (lacks_stack || frame.span.is_none() || map.variables.is_empty());
    (!is_unknown).then_some(variables)
}
