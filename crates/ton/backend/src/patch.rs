//! Building the programs of `--patch`, and finding the recorded code that each takes the place of.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use stackmark_map::SourceMap;
use stackmark_map::target::{ExecutionId, Recorded, Session};
use stackmark_report::printable;
use stackmark_tvm_asm::{LEAST_NAMED_ID, parse_hash};
use stackmark_tvm_run::recording::{Patch, Replacement, ReplaySession};
use tycho_types::cell::Cell;

use crate::TonBackend;

/// How many of a run's gaps get a warning of their own.
const MAX_WARNINGS: usize = 5;

impl TonBackend {
    /// The patch of the options, for a session that has all of the recordings.
    pub(crate) fn patch(&self, recorded: &ReplaySession, libraries: Vec<Cell>) -> Result<Patch> {
        let (programs, replaced) = (&self.options.patch.programs, &self.options.patch.replaced);
        ensure!(
            replaced.is_empty() || replaced.len() == programs.len(),
            "give one --replace for each --patch, in the same order"
        );
        let contracts = contracts_of(recorded);
        let mut patch = Patch { replacements: Vec::new(), libraries };
        for (index, path) in programs.iter().enumerate() {
            let program = self.program(path)?;
            let old = match replaced.get(index) {
                Some(start) => by_hash(&contracts, start),
                None => earlier_form(&contracts, &program.map),
            };
            let old = old.with_context(|| match replaced.get(index) {
                Some(start) => format!("--replace {start} is not the start of one code's hash{}", choices(&contracts)),
                None => format!("cannot tell which code {} replaces{}", path.display(), choices(&contracts)),
            })?;
            if patch.replacements.iter().any(|earlier| earlier.replaced.to_string() == old.code_hash) {
                bail!("two patches replace {}: say with --replace which code each is for", describe(old));
            }
            self.context.note(match old.code_hash == program.map.code_hash {
                true => format!("{} gives the recorded code", path.display()),
                false => format!("{} takes the place of {}", path.display(), describe(old)),
            });
            let replaced = parse_hash(&old.code_hash)?;
            patch.replacements.push(Replacement { replaced, code: program.code, map: program.map });
        }
        Ok(patch)
    }

    /// Says what the recording cannot tell of a patched run, for a command that does not list it.
    pub(crate) fn warn_of_gaps(&self, session: &ReplaySession) {
        let Some(patched) = session.patched() else { return };
        let numbers = session.entries().into_iter().map(|entry| entry.number);
        let mut gaps = numbers.flat_map(|number| patched.gaps(number).iter().map(move |gap| (number, gap)));
        for (number, gap) in gaps.by_ref().take(MAX_WARNINGS) {
            self.context.warn(format_args!("execution {number}: {gap}"));
        }
        if let more @ 1.. = gaps.count() {
            self.context.warn(format_args!("and {more} more of these, which `run --patch` lists"));
        }
    }
}

/// The map or else the listing of each code that ran, but for the sandbox's own wallet.
fn contracts_of(session: &ReplaySession) -> Vec<Arc<SourceMap>> {
    let mut contracts: Vec<_> = session.maps().into_iter().filter(|map| session.runs_code(&map.code_hash)).collect();
    for listing in (0..session.executions().len()).filter_map(|id| session.listing(ExecutionId(id))) {
        let is_treasury = parse_hash(&listing.code_hash).is_ok_and(|hash| ReplaySession::is_treasury(&hash.0));
        if !is_treasury && contracts.iter().all(|known| known.code_hash != listing.code_hash) {
            contracts.push(listing);
        }
    }
    contracts
}

fn by_hash<'c>(contracts: &'c [Arc<SourceMap>], start: &str) -> Option<&'c SourceMap> {
    let start = start.to_ascii_lowercase();
    best(contracts, |contract| usize::from(contract.code_hash.starts_with(&start)))
}

/// The contract that was edited to give this one: by the path of its source, by its hash, or by its get methods.
fn earlier_form<'c>(contracts: &'c [Arc<SourceMap>], edited: &SourceMap) -> Option<&'c SourceMap> {
    let is_unchanged = |contract: &SourceMap| usize::from(contract.code_hash == edited.code_hash);
    let shared_path = |contract: &SourceMap| {
        let Some((own, other)) = source_of(contract).zip(source_of(edited)) else { return 0 };
        let (own, other) = (Path::new(own).iter().rev(), Path::new(other).iter().rev());
        own.zip(other).take_while(|(own, other)| own == other).count()
    };
    if contracts.iter().any(|contract| shared_path(contract) + is_unchanged(contract) > 0) {
        return best(contracts, |contract| 2 * shared_path(contract) + is_unchanged(contract));
    }
    let methods = get_methods(edited);
    if let [only] = contracts
        && methods.is_empty()
        && get_methods(only).is_empty()
    {
        return Some(only);
    }
    best(contracts, |contract| {
        let own = get_methods(contract);
        let shared = own.intersection(&methods).count();
        // An edit may add or drop a few methods, and leaves the most of them.
        if 2 * shared > own.len().max(methods.len()) { shared } else { 0 }
    })
}

/// The one with the highest score, unless that is 0 or another has it too.
fn best(contracts: &[Arc<SourceMap>], score: impl Fn(&SourceMap) -> usize) -> Option<&SourceMap> {
    let highest = contracts.iter().map(|contract| score(contract)).max().filter(|&highest| highest > 0)?;
    let mut leaders = contracts.iter().filter(|contract| score(contract) == highest);
    let first = leaders.next()?;
    leaders.next().is_none().then_some(first)
}

fn source_of(map: &SourceMap) -> Option<&str> {
    map.main_file().filter(|_| !map.is_listing()).map(|file| map[file].path.as_str())
}

fn get_methods(map: &SourceMap) -> BTreeSet<i64> {
    map.functions.iter().filter_map(|function| function.method_id).filter(|&id| id >= LEAST_NAMED_ID).collect()
}

/// `code 8f452d7a (contracts/vault.tolk)`.
fn describe(contract: &SourceMap) -> String {
    let source = source_of(contract).map(|path| format!(" ({})", printable(path))).unwrap_or_default();
    format!("code {:.8}{source}", contract.code_hash)
}

fn choices(contracts: &[Arc<SourceMap>]) -> String {
    let mut text = ". Give --replace the start of one of these hashes:".to_owned();
    for contract in contracts {
        _ = write!(text, "\n  {}", describe(contract));
    }
    text
}
