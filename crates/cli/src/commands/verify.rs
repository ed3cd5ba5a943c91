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
    let verified = driver(&[&args.run, &args.image]).verify(&request)?;
    let gaps = verified.gaps();
    let Verified { verdict, maps, completeness } = verified;
    let result = json::Verdict::new(&verdict, completeness);
    let printed = print_with(&MapQuality::of(&maps), json, result, |out| write_verdict(out, &verdict));
    conclude(printed, Status::success_if(verdict.wrong == 0), &gaps)
}
