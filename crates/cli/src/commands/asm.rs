//! `stackmark asm`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde::Serialize;
use stackmark_tvm_asm::{
    Assembly, Guard, Mark, Stripped, assemble, assemble_with_real_marks, looks_like_boc, parse_hash, read_boc,
    strip_marks,
};
use tycho_types::boc::Boc;
use tycho_types::cell::HashBytes;

use crate::destination::Destinations;
use crate::input::{self, about, has_extension};
use crate::output::{self, Status};

#[derive(clap::Args)]
pub struct Args {
    /// Fift assembly, or a BoC with DEBUGMARK instructions
    file: PathBuf,
    /// Where to write the BoC
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Fail unless the code has this hash; for a marked BoC with several possible sources, pick the one that has it
    #[arg(long, value_name = "HASH", value_parser = parse_hash)]
    expect: Option<HashBytes>,
    /// List where each mark landed (the JSON always does)
    #[arg(long)]
    marks: bool,
    /// Assemble marks as real DEBUGMARK instructions, which no network runs, instead of stripping them
    #[arg(long, conflicts_with = "marks")]
    keep_marks: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    artifact: std::borrow::Cow<'a, str>,
    hash: String,
    ambiguous: bool,
    marks: Vec<Position>,
}

#[derive(Serialize)]
struct Position {
    id: u32,
    node: u32,
    cell: String,
    offset: u16,
    end: u8,
    guard: Option<&'static str>,
}

pub fn run(args: Args, json: bool) -> Result<Status> {
    Destinations::check([args.out.clone()], std::slice::from_ref(&args.file))?;
    let bytes = input::read(&args.file)?;
    let Stripped { assembly, is_ambiguous } = build(&args, &bytes)?;
    let hash = assembly.root.repr_hash();
    if let Some(expected) = &args.expect {
        ensure!(hash == expected, "{}: the code has the hash {hash}, not {expected}", args.file.display());
    }
    output::write_file(&args.out, &Boc::encode(&assembly.root))?;
    if is_ambiguous {
        output::warn(
            "another source could give the same marked code and different clean code; this is the likeliest, \
             and --expect HASH settles it",
        );
    }

    let marks = assembly.marks().into_iter().map(|mark| position(&assembly, mark)).collect();
    let report =
        Report { artifact: args.out.to_string_lossy(), hash: hash.to_string(), ambiguous: is_ambiguous, marks };
    output::print(json, &report, |out| write(out, &report, args.marks))?;
    Ok(Status::Success)
}

fn build(args: &Args, bytes: &[u8]) -> Result<Stripped> {
    let (file, name) = (&args.file, args.file.display());
    let root = if looks_like_boc(bytes) || has_extension(file, &["boc"]) {
        ensure!(!args.keep_marks, "{name}: --keep-marks takes Fift text, not a BoC");
        about(file, read_boc(bytes))?
    } else {
        let text = std::str::from_utf8(bytes).with_context(|| format!("{name}: neither a BoC nor UTF-8 text"))?;
        let assembled = if args.keep_marks { assemble_with_real_marks(text) } else { assemble(text) };
        let assembly = assembled.map_err(|error| located(file, text, &error))?;
        if args.keep_marks || !assembly.marks().is_empty() {
            return Ok(Stripped { assembly, is_ambiguous: false });
        }
        // The disassembly of marked code spells its marks as raw bits.
        assembly.root
    };
    about(file, strip_marks(&root, args.expect.as_ref()))
}

/// The message, then the part of the line around the error with a caret under it.
fn located(file: &Path, text: &str, error: &stackmark_tvm_asm::Error) -> anyhow::Error {
    const CONTEXT: usize = 60;
    let stackmark_tvm_asm::Error { line, column, kind } = error;
    let source = text.trim_start_matches('\u{feff}').lines().nth(*line as usize - 1).unwrap_or_default();
    let indent = (*column as usize - 1).min(CONTEXT);
    let around = source.chars().skip(*column as usize - 1 - indent).take(indent + CONTEXT);
    let excerpt: String = around.map(|letter| if letter.is_control() { ' ' } else { letter }).collect();
    anyhow!("{}:{line}:{column}: {kind}\n  | {excerpt}\n  | {:indent$}^", file.display(), "")
}

fn position(assembly: &Assembly, Mark { id, place, guard }: Mark) -> Position {
    Position {
        id: id.0,
        node: place.node.0,
        cell: assembly.tree.cell(place.node).repr_hash().to_string(),
        offset: place.offset.0,
        end: place.end,
        guard: guard.map(|guard| if guard == Guard::Zero { "zero" } else { "non-zero" }),
    }
}

fn write(out: &mut impl Write, report: &Report<'_>, list_marks: bool) -> io::Result<()> {
    writeln!(out, "wrote {}\nhash  {}", report.artifact, report.hash)?;
    if list_marks {
        for Position { id, node, cell, offset, end, guard } in &report.marks {
            let end = if *end > 0 { " (end)" } else { "" };
            let guard = guard.map(|guard| format!(" if s0 is {guard}")).unwrap_or_default();
            writeln!(out, "mark  {id}: node {node}, cell {cell}, offset {offset}{end}{guard}")?;
        }
    } else if !report.marks.is_empty() {
        writeln!(out, "marks {} (--marks lists their positions)", report.marks.len())?;
    }
    Ok(())
}
