//! `stackmark verify`.

use std::path::PathBuf;

use stackmark_r2r::Files;

use crate::dotnet::{self, ImageArgs};
use crate::output::Status;

#[derive(clap::Args)]
pub struct Args {
    /// ReadyToRun images (.wasm or .dll), or folders of them
    #[arg(required = true, value_name = "IMAGE")]
    images: Vec<PathBuf>,
    /// Check without running anything, as is always done for an image
    #[arg(long = "static")]
    statically: bool,
    /// Only the methods whose full name ends in this
    #[arg(long, value_name = "NAME")]
    method: Option<String>,
    #[command(flatten)]
    image: ImageArgs,
}

pub fn run(args: Args, json: bool) -> anyhow::Result<Status> {
    let files = Files::default();
    dotnet::verify::run(&args.image.open(&files, &args.images)?, args.method.as_deref(), json)
}
