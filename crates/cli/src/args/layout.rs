//! The options that lay out the tables of `coverage` and `profile`.

use anyhow::{Result, ensure};
use stackmark_report::Layout;

#[derive(clap::Args)]
pub struct LayoutArgs {
    /// How many rows each list has
    #[arg(long, value_name = "N", default_value_t = Layout::default().top)]
    top: usize,
    /// Print Markdown, as for a comment on a pull request
    #[arg(long)]
    markdown: bool,
}

impl LayoutArgs {
    /// `--json` may come before the command's name, where clap would not see it conflict.
    pub fn layout(&self, json: bool) -> Result<Layout> {
        ensure!(!(json && self.markdown), "give --json or --markdown, not both");
        Ok(Layout { markdown: self.markdown, top: self.top })
    }
}
