//! `stackmark build`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use stackmark_driver::Build;
use stackmark_map::SourceMap;
use stackmark_report::json::{self, Mismatch};
use stackmark_report::{MapQuality, printable};

use crate::args::{ExpectArgs, ProgramArgs, driver};
use crate::output::{Status, note, print};

#[derive(clap::Args)]
pub struct Args {
    /// The folder for the artifact, its map, and the loader of a C# library
    #[arg(long, value_name = "DIR", default_value = "build")]
    out: PathBuf,
    #[command(flatten)]
    expect: ExpectArgs,
    #[command(flatten)]
    program: ProgramArgs,
}

pub fn run(args: Args, json: bool) -> Result<Status> {
    let Build { map, artifact, map_file, companions, mismatch } =
        driver(&[&args.expect, &args.program]).build(&args.program.program, &args.out)?;
    if let Some(mismatch) = mismatch {
        return report_mismatch(mismatch, &map, json);
    }
    let (artifact, map_file, hash) = (artifact.display(), map_file.display(), &map.code_hash);
    let first =
        |wanted: &str| companions.iter().find(|(role, _)| *role == wanted).map(|(_, path)| path.display().to_string());
    let built = json::Build::Built {
        artifact: artifact.to_string(),
        map: map_file.to_string(),
        loader: first("loader"),
        types: first("types"),
        hash: hash.clone(),
        precision: map.precision,
    };
    print(json, &built, |out| {
        let mut rows = vec![("code", artifact.to_string()), ("map", map_file.to_string())];
        rows.extend(companions.iter().map(|(role, path)| (*role, path.display().to_string())));
        rows.push(("hash", hash.clone()));
        let width = rows.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
        for (label, value) in rows {
            writeln!(out, "{label:width$}  {value}")?;
        }
        MapQuality::of([&map]).write(out)
    })?;
    Ok(Status::Success)
}

fn report_mismatch(mismatch: Mismatch, map: &SourceMap, json: bool) -> Result<Status> {
    print(json, &json::Build::Unexpected(mismatch.clone()), |_| Ok(()))?;
    let (compiler, version) = (&map.producer.compiler, &map.producer.compiler_version);
    note(format_args!("failed: {compiler} {version} gives the hash {}, not {}", mismatch.hash, mismatch.expected));
    let hint = "give --expect the code itself, as a BoC file, to learn which procedure differs";
    note(format_args!("  {}", printable(mismatch.difference.as_deref().unwrap_or(hint))));
    Ok(Status::Failure)
}
