//! `stackmark export`.

use crate::output::Status;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _json: bool) -> anyhow::Result<Status> {
    anyhow::bail!("not built yet")
}
