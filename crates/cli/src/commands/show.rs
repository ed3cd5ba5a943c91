//! `stackmark show`.

use std::io::Write;
use std::path::PathBuf;

use stackmark_driver::{Inspected, RunRequest};
use stackmark_map::target::Instruction;
use stackmark_report::{MapQuality, write_listing, write_program_page};
use stackmark_tools::{Located, SourcePlace};

use crate::args::{ImageArgs, ProgramArgs, driver};
use crate::output::{Status, json_line, stdout, write_report};

#[derive(clap::Args)]
pub struct Args {
    /// Only the code of this function, wherever it is inlined
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Write a page where source and instructions light each other up, instead of the listing
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    program: ProgramArgs,
    #[command(flatten)]
    image: ImageArgs,
}

pub fn run(args: Args, json: bool) -> anyhow::Result<Status> {
    let (driver, program) = (driver(&[&args.program, &args.image]), &args.program.program);
    let destinations = driver.destinations(args.html.clone(), &RunRequest::of(program))?;
    let (Inspected { map, code, .. }, instructions) = driver.list(program, args.function.as_deref())?;
    destinations.spare_sources_of(&map)?;
    if let Some(path) = &args.html {
        write_report(path, |out| write_program_page(out, &map, &instructions))?;
    }

    let (mut out, quality) = (stdout(json), MapQuality::of([&map]));
    if json {
        for Instruction { position, text, .. } in instructions {
            let (address, frames) = (code.address(position), SourcePlace::at(&map, position));
            json_line(&mut out, &quality.with(Located { position, address, instruction: text, frames }))?;
        }
    } else if args.html.is_none() {
        write_listing(&mut out, &map, &instructions)?;
        quality.write(&mut out)?;
    }
    out.flush()?;
    Ok(Status::Success)
}
