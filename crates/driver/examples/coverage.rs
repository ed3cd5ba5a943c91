//! Builds a contract, records its project's tests, and prints their coverage.
//!
//! `cargo run -p stackmark-driver --example coverage -- examples/blueprint contracts/vault.tolk npx jest`

use std::path::Path;
use std::{env, io};

use anyhow::{Context as _, Result, bail};
use stackmark_driver::{Context, CoverageOptions, Driver, Notice, Options, RecordRequest, RunRequest};

fn main() -> Result<()> {
    let mut arguments = env::args_os().skip(1);
    let (project, contract) = arguments.next().zip(arguments.next()).context("usage: PROJECT CONTRACT COMMAND…")?;
    let listen = |notice| {
        if let Notice::Warning(warning) = notice {
            eprintln!("warning: {warning}");
        }
    };
    let driver = Driver::new(Context::new(project, listen), Options::default());

    let build = driver.build(Path::new(&contract), Path::new("build"))?;
    println!("{} has the hash {}", build.artifact.display(), build.map.code_hash);

    let request = RecordRequest { command: arguments.collect(), out: "stackmark.rec".into(), ..Default::default() };
    if let Some(problem) = driver.record(&request)?.problem {
        bail!(problem);
    }

    let counted = driver.count(&RunRequest::of(request.out), [])?;
    let coverage = counted.coverage(&CoverageOptions::default())?;
    Ok(stackmark_report::write_coverage(&mut anstream::AutoStream::auto(io::stdout()), &coverage)?)
}
