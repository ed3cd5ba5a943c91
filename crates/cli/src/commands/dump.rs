//! `stackmark dump`.

use std::path::PathBuf;

use stackmark_r2r::Files;

use crate::dotnet::{ImageArgs, dump};
use crate::output::Status;
use crate::program::CSharpArgs;

#[derive(clap::Args)]
pub struct Args {
    /// ReadyToRun images (.wasm or .dll), folders of them, or a .cs or .csproj to build
    #[arg(required = true, value_name = "IMAGE")]
    images: Vec<PathBuf>,
    /// Only the methods whose full name ends in this, such as `Add` or `Cart.Add`
    #[arg(long, value_name = "NAME")]
    method: Option<String>,
    /// Count the records, and do not list them
    #[arg(long)]
    summary: bool,
    #[command(flatten)]
    image: ImageArgs,
    #[command(flatten)]
    csharp: CSharpArgs,
}

pub fn run(args: Args, json: bool) -> anyhow::Result<Status> {
    let files = Files::default();
    let images = args.image.build_and_open(&files, &args.images, &args.csharp)?;
    let print = if args.summary { dump::summary } else { dump::records };
    print(&images, args.method.as_deref(), json)?;
    Ok(Status::Success)
}
