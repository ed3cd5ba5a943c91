//! `stackmark lookup`.

use anyhow::Result;
use stackmark_driver::{Focus, Inspected};
use stackmark_report::json::Lookup;
use stackmark_report::{MapQuality, write_located};
use stackmark_tools::look_up;

use crate::args::{ImageArgs, ProgramArgs, driver};
use crate::output::{Status, print_with};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    program: ProgramArgs,
    #[command(flatten)]
    image: ImageArgs,
    /// `FILE:LINE`, or an address in the code: on TVM, `CELL_HASH:BIT_OFFSET` as in the emulator's log; in a
    /// ReadyToRun image, `0xADDRESS`, `wasm-function[N]:0xADDRESS` or `METHOD+0xOFFSET`
    #[arg(help_heading = None)]
    place: String,
}

pub fn run(args: Args, json: bool) -> Result<Status> {
    let Inspected { map, code, .. } =
        driver(&[&args.program, &args.image]).inspect(&args.program.program, Focus::Place(&args.place))?;
    let matches = look_up(&map, &*code, &args.place)?;
    print_with(&MapQuality::of([&map]), json, Lookup { matches: &matches }, |out| {
        matches.iter().try_for_each(|located| write_located(out, &map, located))
    })?;
    Ok(Status::Success)
}
