//! `stackmark show`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::ensure;
use serde_json::json;
use stackmark_tools::SourcePlace;

use crate::destination::Destinations;
use crate::output::{Status, stdout, write_report};
use crate::precision::Basis;
use crate::program::{Focus, InspectArgs, Mapped};

#[derive(clap::Args)]
pub struct Args {
    /// Only the code of this function, wherever it is inlined
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Write a page where source and instructions light each other up, instead of the listing
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    program: InspectArgs,
}

pub fn run(args: Args, json: bool) -> anyhow::Result<Status> {
    let destinations = Destinations::check(args.html.clone(), &args.program.inputs())?;
    let Mapped { map, code } =
        args.program.open(args.function.as_deref().map_or(Focus::Everything, Focus::Function))?;
    destinations.spare_sources_of(&map)?;
    let mut instructions = code.instructions();
    if let Some(name) = args.function.as_ref().filter(|_| !args.program.narrows()) {
        instructions.retain(|it| map.source_frames(it.position).iter().any(|frame| map[frame.function].name == *name));
        ensure!(!instructions.is_empty(), "no instruction belongs to a function named `{name}`");
    }

    if let Some(path) = &args.html {
        write_report(path, |out| stackmark_report::write_program_page(out, &map, &instructions))?;
    }

    let (mut out, basis) = (stdout(), Basis::of([&map]));
    if json {
        for instruction in instructions {
            let (address, frames) = (code.address(instruction.position), SourcePlace::at(&map, instruction.position));
            let position = instruction.position;
            basis.json_line(
                &mut out,
                &json!({ "position": position, "address": address, "instruction": instruction.text, "frames": frames }),
            )?;
        }
    } else if args.html.is_none() {
        stackmark_report::write_listing(&mut out, &map, &instructions)?;
        basis.write(&mut out)?;
    }
    out.flush()?;
    Ok(Status::Success)
}
