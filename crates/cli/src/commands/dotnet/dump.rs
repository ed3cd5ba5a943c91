//! `stackmark dump`.

use std::io::Write;
use std::path::PathBuf;

use stackmark_report::printable;

use crate::args::{CSharpArgs, ImageArgs, driver};
use crate::output::{Status, json_line, print, stdout};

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
    let (driver, method) = (driver(&[&args.image, &args.csharp]), args.method.as_deref());
    if args.summary {
        let summary = driver.count_records(&args.images, method)?;
        print(json, &summary, |out| summary.write(out))?;
        return Ok(Status::Success);
    }
    let mut out = stdout(json);
    driver.list_records(&args.images, method, |record| {
        if json { json_line(&mut out, &record) } else { writeln!(out, "{}", printable(&record.to_string())) }
    })?;
    out.flush()?;
    Ok(Status::Success)
}
