//! What a patch changes: the chains of messages that go otherwise, and then the totals.

mod differences;
mod totals;

use std::io::{self, Write};

use stackmark_map::target::Test;
use stackmark_tools::{PatchEffect, PatchedReplay};

pub(crate) use self::differences::write_differences;
use self::totals::Totals;
use crate::replay::{DETAIL_INDENT, write_number};
use crate::style::{FAINT, NAME, printable};

/// Writes how a patched run differs from the recorded one.
pub struct PatchWriter {
    unit: &'static str,
    /// The least effect for which a chain is listed.
    least: PatchEffect,
    /// The chain so far, with the depth of each entry, and its test as that was recorded.
    chain: Vec<(PatchedReplay, usize)>,
    test: Option<Test>,
    /// The test of the latest chain that was listed, once one has been.
    heading: Option<Option<Test>>,
    totals: Totals,
}

impl PatchWriter {
    /// For so many chains, with costs in `unit`. Among several, one that differs only in its costs is not listed: any
    /// edit changes most of those.
    pub fn new(chains: usize, unit: &'static str) -> Self {
        let least = if chains == 1 { PatchEffect::Cost } else { PatchEffect::Behaviour };
        Self { unit, least, chain: Vec::new(), test: None, heading: None, totals: Totals::default() }
    }

    /// Takes the next entry, which is at this depth in its chain, and was recorded in this test.
    pub fn write(
        &mut self,
        out: &mut impl Write,
        replay: PatchedReplay,
        depth: usize,
        test: Option<Test>,
    ) -> io::Result<()> {
        if depth == 0 {
            self.write_chain(out)?;
            self.test = test;
        }
        self.totals.add(&replay);
        self.chain.push((replay, depth));
        Ok(())
    }

    /// Writes the last chain, and the totals.
    pub fn finish(mut self, out: &mut impl Write) -> io::Result<()> {
        self.write_chain(out)?;
        if self.heading.is_some() {
            writeln!(out)?;
        }
        self.totals.write(out, self.unit, self.least != PatchEffect::Cost)
    }

    fn write_chain(&mut self, out: &mut impl Write) -> io::Result<()> {
        let chain = std::mem::take(&mut self.chain);
        if chain.iter().all(|(replay, _)| replay.effect < self.least && replay.gaps.is_empty()) {
            return Ok(());
        }
        self.write_heading(out)?;
        for (replay, depth) in &chain {
            let entry = &replay.patched.entry;
            let indent = write_number(out, entry.number, *depth)? + DETAIL_INDENT;
            write!(out, "{}", printable(&entry.title))?;
            write_differences(out, replay, self.unit, indent)?;
        }
        Ok(())
    }

    fn write_heading(&mut self, out: &mut impl Write) -> io::Result<()> {
        match self.heading.replace(self.test.clone()) {
            None => writeln!(out, "{FAINT}recorded → with the patch{FAINT:#}")?,
            Some(latest) if latest == self.test => return Ok(()),
            Some(_) => {}
        }
        let Some(test) = &self.test else { return writeln!(out) };
        let remark = if test.has_failed() { "  failed when it was recorded" } else { "" };
        writeln!(out, "\n{NAME}{}{NAME:#}{FAINT}{remark}{FAINT:#}", printable(&test.to_string()))
    }
}
