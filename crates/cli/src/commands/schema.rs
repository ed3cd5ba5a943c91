//! `stackmark schema`.

use std::io::Write;

use clap::builder::PossibleValuesParser;
use stackmark_driver::json_schemas;

use crate::output::{Status, stdout};

#[derive(clap::Args)]
pub struct Args {
    /// The command, and after a hyphen the option that gives its result another shape
    #[arg(value_parser = PossibleValuesParser::new(json_schemas().into_iter().map(|schema| schema.name)))]
    command: String,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let mut out = stdout(true);
    for schema in json_schemas().into_iter().filter(|schema| schema.name == args.command) {
        serde_json::to_writer_pretty(&mut out, &(schema.generate)())?;
        writeln!(out)?;
    }
    out.flush()?;
    Ok(Status::Success)
}
