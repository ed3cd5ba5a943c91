//! `stackmark export`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PossibleValue, PossibleValuesParser};
use stackmark_driver::Exported;
use stackmark_report::MapQuality;
use stackmark_report::json::Export;

use crate::args::{ImageArgs, ProgramArgs, driver};
use crate::output::{Status, print_with};

#[derive(clap::Args)]
pub struct Args {
    /// The form to write
    #[arg(long, value_parser = formats())]
    format: String,
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    program: ProgramArgs,
    #[command(flatten)]
    image: ImageArgs,
}

fn formats() -> PossibleValuesParser {
    driver(&[]).export_formats().into_iter().map(|it| PossibleValue::new(it.name).help(it.description)).into()
}

pub fn run(args: Args, json: bool) -> Result<Status> {
    let Exported { map, hash, .. } =
        driver(&[&args.program, &args.image]).export(&args.program.program, &args.format, &args.out)?;
    let result = Export { file: args.out.display().to_string(), format: args.format, hash };
    print_with(&MapQuality::of([&map]), json, &result, |out| {
        writeln!(out, "file  {}\nhash  {}", result.file, result.hash)
    })?;
    Ok(Status::Success)
}
