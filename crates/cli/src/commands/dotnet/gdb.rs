//! `stackmark gdb`.

use std::io;
use std::net::{Ipv4Addr, TcpListener};

use anyhow::{Context, Result};
use stackmark_driver::dotnet::Listening;

use crate::args::{RunArgs, driver};
use crate::output::{Status, note, print};

#[derive(clap::Args)]
pub struct Args {
    /// The port to listen on, at 127.0.0.1 [default: any that is free]
    #[arg(long)]
    port: Option<u16>,
    #[command(flatten)]
    run: RunArgs,
}

pub fn run(args: Args, json: bool) -> Result<Status> {
    let port = args.port.unwrap_or(0);
    let listener =
        TcpListener::bind((Ipv4Addr::LOCALHOST, port)).with_context(|| format!("cannot listen on port {port}"))?;
    let mut inferior = driver(&[&args.run]).inferior(&args.run.request())?;

    let address = listener.local_addr()?;
    print(json, &Listening { address: address.to_string() }, |_| {
        note(format_args!("waiting for LLDB: lldb -o 'process connect --plugin wasm connect://{address}'"));
        Ok(())
    })?;
    let (connection, _) = listener.accept()?;
    drop(listener);
    inferior.serve(connection, &mut io::stdout())?;
    Ok(Status::success_if(inferior.exit_code().is_none_or(|code| code == 0)))
}
