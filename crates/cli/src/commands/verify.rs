//! `stackmark verify`.

use crate::output::Status;

#[derive(clap::Args)]
pub struct Args {
    /// Check without running anything, as is always done for a ReadyToRun image or a folder of them
    #[arg(long = "static")]
    statically: bool,
    #[command(flatten)]
    run: crate::program::RunArgs,
    #[cfg(feature = "dotnet")]
    #[command(flatten)]
    image: crate::dotnet::ImageArgs,
    /// Only the methods whose full name ends in this
    #[cfg(feature = "dotnet")]
    #[arg(long, value_name = "NAME", help_heading = "ReadyToRun images")]
    method: Option<String>,
}

pub fn run(args: Args, json: bool) -> anyhow::Result<Status> {
    if !args.run.program().is_some_and(|program| program.is_image() || program.is_module()) {
        return crate::verified::run(&args.run, args.statically, json);
    }
    args.verify_images(json)
}

impl Args {
    #[cfg(feature = "dotnet")]
    fn verify_images(&self, json: bool) -> anyhow::Result<Status> {
        if let Some(program) = self.run.program() {
            program.warn_of_ton_options();
        }
        let files = stackmark_r2r::Files::default();
        crate::dotnet::verify::run(&self.image.open(&files, &self.run.paths())?, self.method.as_deref(), json)
    }

    #[cfg(not(feature = "dotnet"))]
    fn verify_images(&self, _json: bool) -> anyhow::Result<Status> {
        anyhow::bail!("this build of Stackmark has no support for .NET images")
    }
}
