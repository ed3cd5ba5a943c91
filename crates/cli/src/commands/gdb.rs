//! `stackmark gdb`.

use std::io::{self, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde_json::json;
use stackmark_gdb::Inferior;

use crate::output::{Status, json_line, stdout};
use crate::program::{RunArgs, is_csharp_source};

#[derive(clap::Args)]
pub struct Args {
    /// The port to listen on, at 127.0.0.1 [default: any that is free]
    #[arg(long)]
    port: Option<u16>,
    #[command(flatten)]
    run: RunArgs,
}

pub fn run(args: Args, json: bool) -> Result<Status> {
    let Some(program) = args.run.csharp() else { bail!("LLDB can debug only C#: use `stackmark debug` for TON") };
    let port = args.port.unwrap_or(0);
    let listener =
        TcpListener::bind((Ipv4Addr::LOCALHOST, port)).with_context(|| format!("cannot listen on port {port}"))?;
    let name = program.program.file_stem().unwrap_or_default().to_string_lossy();
    // A built program does not say where its sources are.
    let is_source = is_csharp_source(&program.program);
    let sources = std::path::absolute(&program.program)?.parent().filter(|_| is_source).map(Path::to_owned);
    let sources = sources.map_or_else(std::env::current_dir, Ok)?;
    let mut inferior = Inferior::new(&program.module()?, &name, &sources, &args.run.invocation(false)?)?;

    let (address, mut out) = (listener.local_addr()?, stdout());
    if json {
        json_line(&mut out, &json!({ "address": address.to_string() }))?;
        out.flush()?;
    } else {
        anstream::eprintln!("waiting for LLDB: lldb -o 'process connect --plugin wasm connect://{address}'");
    }
    let (connection, _) = listener.accept()?;
    drop((listener, out));
    inferior.serve(connection, &mut io::stdout())?;
    Ok(Status::success_if(inferior.exit_code().is_none_or(|code| code == 0)))
}
