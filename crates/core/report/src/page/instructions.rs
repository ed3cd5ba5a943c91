//! A program's instructions as the page takes them.

use std::collections::HashMap;

use serde::Serialize;
use stackmark_map::target::Instruction;
use stackmark_map::{FileId, Point, SourceFrame, SourceMap, Span};
use stackmark_tools::{ProgramCounts, program_name};

use crate::listing::live_variables;

#[derive(Serialize)]
pub(super) struct Listing<'r> {
    name: String,
    hash: &'r str,
    /// Whether any line is only the map's best guess.
    approximate: bool,
    /// The distinct places in the source that instructions are for: each a chain of inlined calls, innermost first.
    places: Vec<Vec<Frame<'r>>>,
    rows: Vec<Row<'r>>,
}

/// A function and what it is doing. The span's file is an index into the page's files.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
struct Frame<'r>(&'r str, Option<Span>);

/// An index into the places, the depth of nesting, the text, the steps taken, their cost, and the variables.
#[derive(Serialize)]
struct Row<'r>(usize, u32, &'r str, u64, u64, String);

impl<'r> Listing<'r> {
    pub(super) fn at_rest(map: &'r SourceMap, instructions: &'r [Instruction]) -> Self {
        let mut listing = Self::new(map, instructions, |file| file);
        for (row, &Instruction { position, .. }) in listing.rows.iter_mut().zip(instructions) {
            let innermost = map.source_frames(position).into_iter().next();
            row.5 =
                innermost.map(|frame| live_variables(map, &frame, Point::last(position)).join(" ")).unwrap_or_default();
        }
        listing
    }

    pub(super) fn of_run(program: &'r ProgramCounts, instructions: &'r [Instruction]) -> Self {
        let on_page = |file: FileId| FileId::from_index(program.sources[file.index()].0);
        let mut listing = Self::new(&program.map, instructions, on_page);
        listing.name = program.name();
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
            Row(place, instruction.depth, &instruction.text, 0, 0, String::new())
        });
        let rows = rows.collect();
        let approximate = map.marks.iter().any(|mark| mark.approximate);
        Self { name: program_name(map).to_owned(), hash: &map.code_hash, approximate, places, rows }
    }
}
