//! `stackmark fetch`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use stackmark_driver::ton::fetch::{Extent, FetchRequest, Reference, ServiceOptions};
use stackmark_driver::{Ran, RunRequest};

use crate::args::{CompilerArgs, driver};
use crate::commands::record::as_argument;
use crate::commands::run::list;
use crate::output::{Status, conclude, note};

#[derive(clap::Args)]
pub struct Args {
    /// The hash of a transaction or a message, in hex or base64, or an explorer's link to one
    #[arg(allow_hyphen_values = true)]
    hash: String,
    /// Where the recording goes [default: tx-1a2b3c4d.rec, after the hash]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Only that transaction, without the rest of its chain
    #[arg(long)]
    alone: bool,
    /// The source or the built artifact of code that the chain runs
    #[arg(long, value_name = "PROGRAM")]
    with: Vec<PathBuf>,
    #[command(flatten)]
    network: NetworkArgs,
    #[command(flatten)]
    compiler: CompilerArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Network")]
struct NetworkArgs {
    /// Look on the testnet only, and not on mainnet first
    #[arg(long)]
    testnet: bool,
    /// A node that has toncenter's APIs under URL/api/v2 and URL/api/v3. Its key is taken from STACKMARK_ENDPOINT_KEY [default: toncenter, with the key in TONCENTER_API_KEY]
    #[arg(long, value_name = "URL")]
    endpoint: Option<String>,
    /// The source verifier to ask about code that has no source here [default: Acton's, or none for a private node]
    #[arg(long, value_name = "URL")]
    verifier: Option<String>,
    /// Ask no verifier
    #[arg(long, conflicts_with = "verifier")]
    no_verifier: bool,
    /// How long one request may take
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,
}

pub fn run(Args { hash, out, alone, with, network, compiler }: Args, json: bool) -> Result<Status> {
    let reference: Reference = hash.parse().with_context(|| format!("cannot fetch {:?}", format!("{hash:.120}")))?;
    let NetworkArgs { testnet, endpoint, verifier, no_verifier, timeout } = network;
    let request = FetchRequest {
        out: out.unwrap_or_else(|| FetchRequest::default_out(&reference)),
        reference,
        extent: if alone { Extent::Alone } else { Extent::Chain },
        with,
        services: ServiceOptions { testnet, endpoint, verifier, no_verifier },
        timeout: Duration::from_secs(timeout),
    };
    let summary = driver(&[&compiler]).fetch(&request)?;
    note(summary.lines().join("\n"));

    let Ran::Recording(replays) = driver(&[]).run(&RunRequest::of(&request.out), None)? else {
        bail!("{} is no longer a recording", request.out.display())
    };
    // A transaction that failed is what people fetch, so the list's status is not this command's.
    list(&replays, json)?;

    let selection = format!("{} --execution {}", as_argument(&request.out), summary.execution);
    note(format_args!("The hash names #{}. Next: stackmark run|debug {selection}", summary.execution));
    conclude(Ok(()), Status::Success, summary.shortfall().as_slice())
}
