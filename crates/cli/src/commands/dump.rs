//! `stackmark dump`.

use std::path::PathBuf;

use stackmark_aot::Compiled;
use stackmark_r2r::Files;

use crate::dotnet::{ImageArgs, dump};
use crate::output::Status;
use crate::program::{CSharpArgs, is_csharp_source};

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

pub fn run(mut args: Args, json: bool) -> anyhow::Result<Status> {
    let files = Files::default();
    for source in args.images.iter().filter(|path| is_csharp_source(path)) {
        let Compiled { wasm, inputs, .. } = stackmark_aot::build(source, &args.csharp.options())?;
        files.insert(source, wasm);
        let folders = [inputs.application.parent(), inputs.overlay.parent(), Some(&inputs.framework)];
        args.image.assemblies.extend(folders.into_iter().flatten().map(PathBuf::from));
    }
    let images = args.image.open(&files, &args.images)?;
    let print = if args.summary { dump::summary } else { dump::records };
    print(&images, args.method.as_deref(), json)?;
    Ok(Status::Success)
}
