//! `stackmark lookup`.

use std::collections::HashMap;
use std::io::Write;

use anyhow::{Result, anyhow, bail};
use serde::Serialize;
use stackmark_map::{FileId, Position, SourceMap};
use stackmark_report::{printable, write_excerpt, write_place};
use stackmark_tools::SourcePlace;

use crate::output::Status;
use crate::precision::Basis;
use crate::program::{Focus, InspectArgs, Mapped};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    program: InspectArgs,
    /// `FILE:LINE`, or an address in the code: on TVM, `CELL_HASH:BIT_OFFSET` as in the emulator's log; in a
    /// ReadyToRun image, `0xADDRESS`, `wasm-function[N]:0xADDRESS` or `METHOD+0xOFFSET`
    #[arg(help_heading = None)]
    place: String,
}

/// One position in the code, and its source.
#[derive(Serialize)]
struct Match {
    position: Position,
    address: String,
    instruction: String,
    /// Innermost first.
    frames: Vec<SourcePlace>,
}

pub fn run(args: Args, json: bool) -> Result<Status> {
    let Mapped { map, code } = args.program.open(Focus::Place(&args.place))?;
    let found = match source_line(&map, &args.place)? {
        Some((file, line)) => on_line(&map, file, line)?,
        None => {
            let positions = code.resolve(&args.place).map_err(|error| anyhow!(error))?;
            positions.into_iter().map(|position| (position, SourcePlace::at(&map, position))).collect()
        }
    };
    let texts: HashMap<_, _> = code.instructions().into_iter().map(|it| (it.position, it.text)).collect();
    let describe = |(position, frames)| {
        let instruction = texts.get(&position).cloned().unwrap_or_default();
        Match { position, address: code.address(position), instruction, frames }
    };
    let matches: Vec<Match> = found.into_iter().map(describe).collect();

    Basis::of([&map]).print(json, &serde_json::json!({ "matches": matches }), |out| {
        matches.iter().try_for_each(|found| write_match(out, &map, found))
    })?;
    Ok(Status::Success)
}

/// The file and line that `place` names, or nothing if it does not look like a source's path.
fn source_line(map: &SourceMap, place: &str) -> Result<Option<(FileId, u32)>> {
    let Some((path, Ok(line))) = place.rsplit_once(':').map(|(path, line)| (path, line.parse())) else {
        return Ok(None);
    };
    let list = |files: &mut dyn Iterator<Item = &stackmark_map::SourceFile>| {
        files.take(20).map(|file| file.path.as_str()).collect::<Vec<_>>().join(", ")
    };
    match map.files_matching(path).as_slice() {
        [] if !path.contains('.') => Ok(None),
        [] => {
            bail!("the program has no file {path}; it has {}", list(&mut map.files.iter().filter(|file| !file.library)))
        }
        [file] => Ok(Some((*file, line))),
        files => bail!("{path} could be any of {}", list(&mut files.iter().map(|&file| &map[file]))),
    }
}

/// Each position that has a mark on the line, with the frames of such a mark.
fn on_line(map: &SourceMap, file: FileId, line: u32) -> Result<Vec<(Position, Vec<SourcePlace>)>> {
    let mut marks = map.marks_on_line(file, line).to_vec();
    if marks.is_empty() {
        let next = map.next_line_with_marks(file, line).map(|next| format!("; the next line that has some is {next}"));
        bail!("{}:{line} has no code{}", map[file].path, next.unwrap_or_default());
    }
    marks.sort();
    let positions = marks.chunk_by(|&a, &b| map[a].position == map[b].position).filter_map(|marks| {
        let owner = map.site(map[marks[0]].position)?.owner.filter(|owner| marks.contains(owner));
        let mark = owner.unwrap_or(marks[0]);
        Some((map[mark].position, SourcePlace::of_mark(map, mark)))
    });
    Ok(positions.collect())
}

fn write_match(out: &mut impl Write, map: &SourceMap, found: &Match) -> std::io::Result<()> {
    writeln!(out, "{}  {}", found.address, printable(&found.instruction))?;
    if found.frames.is_empty() {
        writeln!(out, "    in no function of the source")?;
    }
    for (index, frame) in found.frames.iter().enumerate() {
        write!(out, "    ")?;
        write_place(out, frame)?;
        frame.span.filter(|_| index == 0).map_or(Ok(()), |span| write_excerpt(out, map, span))?;
    }
    Ok(())
}
