//! `stackmark report`.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use stackmark_driver::{Reported, files};
use stackmark_report::{StepLimits, counted, json};

use crate::args::{RunArgs, driver};
use crate::output::{Status, print_with, warn};

const MEGABYTE: f64 = 1e6;

#[derive(clap::Args)]
pub struct Args {
    /// The page to write
    #[arg(long, value_name = "FILE", default_value = "report.html")]
    out: PathBuf,
    /// Of a longer execution, keep only the last so many steps
    #[arg(long, value_name = "N", default_value_t = StepLimits::default().steps)]
    max_steps: NonZeroUsize,
    /// Add no more steps once they take so many megabytes. Those of red tests come first, and then the end of the run
    #[arg(long, value_name = "MB", default_value_t = StepLimits::default().bytes as f64 / MEGABYTE, value_parser = megabytes)]
    max_size: f64,
    /// Step through the standard library too, and count its lines
    #[arg(long)]
    stdlib: bool,
    #[command(flatten)]
    run: RunArgs,
}

fn megabytes(text: &str) -> Result<f64, &'static str> {
    let size = text.parse().ok().filter(|size| (0.0..f64::INFINITY).contains(size));
    size.ok_or("expected a number of megabytes, such as 50")
}

pub fn run(args: Args, json: bool) -> Result<Status> {
    let bytes = (args.max_size * MEGABYTE).ceil() as usize;
    let limits = StepLimits { steps: args.max_steps, bytes, library: args.stdlib };
    let Reported { page, quality, executions, with_steps, without_room } =
        driver(&[&args.run]).report(&args.run.request(), &args.out, limits)?;
    files::write(&args.out, &page)?;
    if without_room > 0 {
        warn(format_args!(
            "the steps of {} are left out, since steps may take {} MB: raise --max-size, or choose with --test, --failed \
             or --execution",
            counted(without_room, "execution"),
            args.max_size
        ));
    }

    let file = args.out.display().to_string();
    let result = json::Report { file: &file, bytes: page.len(), executions, with_steps, without_room };
    print_with(&quality, json, result, |out| {
        let size = page.len() as f64 / MEGABYTE;
        writeln!(out, "wrote {file} ({size:.1} MB): {}, {with_steps} with steps", counted(executions, "execution"))
    })?;
    Ok(Status::Success)
}
