//! What coverage and the profile say.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use stackmark_map::target::TargetError;
use stackmark_tools::Counts;
use stackmark_tools::coverage::Coverage;
use stackmark_tools::profile::{FrameKind, Profile, ProfileOptions};

use super::Effect;
use crate::runs::Runs;

/// Each figure is under a text that says what it is of.
#[derive(Default)]
pub struct Figures {
    /// How often something ran.
    counts: BTreeMap<String, u64>,
    /// What something cost. What a map cannot place goes to a row of overhead, so a lower cost is a loss.
    costs: BTreeMap<String, u64>,
    /// The lines of which coverage says that it does not know, by file.
    unplaced: Vec<String>,
    /// Whether coverage gives a share of both lines and branches.
    has_shares: bool,
}

impl Figures {
    pub fn of(runs: &Runs) -> Result<Self, TargetError> {
        let (counts, mut figures) = (Counts::collect_on(runs, NonZeroUsize::MIN)?, Self::default());
        figures.add_coverage(Coverage::of(&counts, |source| !source.file().library));
        figures.add_profile(Profile::of(&counts, ProfileOptions::default()));
        Ok(figures)
    }

    fn add_coverage(&mut self, coverage: Coverage) {
        self.has_shares = coverage.summary.lines.is_some() && coverage.summary.branches.is_some();
        for file in coverage.files {
            let (path, unplaced) = (file.file, file.unplaced);
            for line in file.lines {
                self.counts.insert(format!("{path}:{}: the line", line.line), line.hits);
            }
            for function in file.functions {
                self.counts.insert(format!("{path}:{}: `{}`", function.line, function.name), function.hits);
            }
            for decision in file.branches {
                let what = format!("{path}:{}: the {:?} at column {}", decision.line, decision.kind, decision.column);
                for arm in decision.arms {
                    self.counts.insert(format!("{what}, its arm {} on line {}", arm.arm, arm.line), arm.hits);
                }
            }
            let lines = unplaced.lines.into_iter().chain(unplaced.branches.iter().map(|decision| decision.line));
            let lines = lines.chain(unplaced.functions.iter().map(|function| function.line));
            self.unplaced.extend(lines.map(|line| format!("{path}:{line}:")));
        }
        for throw in coverage.unfired_throws {
            let what = format!("{}:{}: the throw at column {} that never fired", throw.file, throw.line, throw.column);
            self.counts.insert(what.clone(), 1 + throw.held.unwrap_or(0));
            self.counts.extend(throw.error.map(|error| (format!("{what}, of {error}"), 1)));
            self.counts.extend(throw.exit_code.map(|code| (format!("{what}, with the code {code}"), 1)));
        }
    }

    fn add_profile(&mut self, profile: Profile) {
        for line in profile.lines {
            let Some(number) = line.line else { continue };
            let what = format!("{}:{number}: `{}`", line.file, line.text);
            self.costs.extend([(format!("{what} in all"), line.total), (what, line.cost)]);
        }
        for function in profile.functions {
            let what = format!("`{}` at {:?}:{:?}", function.name, function.file, function.line);
            self.counts.extend(function.calls.map(|calls| (format!("the calls of {what}"), calls)));
            self.costs.extend([(format!("{what} in all"), function.total), (what, function.own)]);
        }
        for arm in profile.arms {
            let what = format!("{}:{}: the arm `{}`", arm.file, arm.line, arm.pattern);
            self.counts.insert(what.clone(), arm.count);
            self.costs.insert(what, arm.total);
        }
        let mut path = Vec::new();
        for call in
            profile.calls.into_iter().filter(|call| !matches!(call.kind, FrameKind::Overhead | FrameKind::Program))
        {
            path.truncate(call.depth - 1);
            path.push(call.name);
            *self.costs.entry(format!("the path {}", path.join(" > "))).or_default() += call.total;
        }
    }

    fn is_unplaced(&self, what: &str) -> bool {
        self.unplaced.iter().any(|line| what.starts_with(line))
    }

    pub fn judge(&self, mutant: &Runs) -> Result<Effect, TargetError> {
        let (shown, mut effect) = (Self::of(mutant)?, Effect::Unseen);
        for (what, &count) in &shown.counts {
            effect.add(match self.counts.get(what) {
                None if self.is_unplaced(what) => Effect::More,
                None => Effect::Untrue(format!("there is {what}")),
                Some(&truth) => Effect::of_claim(&format!("the count of {what}"), Some(truth), Some(count)),
            });
        }
        for (what, &count) in self.counts.iter().filter(|(what, _)| !shown.counts.contains_key(*what)) {
            // To drop what never ran without saying so flatters the share that did.
            let flatters = count == 0 && shown.has_shares && !shown.is_unplaced(what) && !what.starts_with("the calls");
            effect.add(if flatters { Effect::Untrue(format!("coverage hides {what}")) } else { Effect::Less });
        }
        for (what, &cost) in &shown.costs {
            let truth = self.costs.get(what).copied().unwrap_or(0);
            if cost > truth {
                effect.add(Effect::Untrue(format!("{what} costs {cost}, not {truth}")));
            }
        }
        effect.add(Effect::less_if(shown.costs != self.costs));
        Ok(effect)
    }
}
