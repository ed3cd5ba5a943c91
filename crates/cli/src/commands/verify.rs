//! `stackmark verify`.

use stackmark_driver::{Verified, VerifyRequest};
use stackmark_report::{MapQuality, json, write_verdict};

use crate::args::{ImageArgs, RunArgs, driver};
use crate::output::{Status, conclude, print_with};

#[derive(clap::Args)]
pub struct Args {
    /// Check without running anything, as is always done for a ReadyToRun image or a folder of them
    #[arg(long = "static")]
    statically: bool,
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    image: ImageArgs,
    /// Only the methods whose full name ends in this
    #[arg(long, value_name = "NAME", help_heading = "ReadyToRun images")]
    method: Option<String>,
}

pub fn run(args: Args, json: bool) -> anyhow::Result<Status> {
    let request = VerifyRequest { run: args.run.request(), statically: args.statically, method: args.method };
    let Verified { verdict, maps, completeness } = driver(&[&args.run, &args.image]).verify(&request)?;
    let result = json::Verdict::new(&verdict, completeness);
    let printed = print_with(&MapQuality::of(&maps), json, result, |out| write_verdict(out, &verdict));
    let failure = completeness.gap().map(|gap| format!("only a part of the run is checked: {gap}"));
    conclude(printed, Status::success_if(verdict.wrong == 0), failure.as_slice())
}
