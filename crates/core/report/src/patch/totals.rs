//! What a patch comes to over a whole run.

use std::collections::BTreeMap;
use std::io::{self, Write};

use stackmark_map::target::{Amount, Currency};
use stackmark_tools::{PatchEffect, PatchedReplay, Replay};

use crate::amount::difference_text;
use crate::style::{FAILURE, FAINT, SUCCESS};
use crate::table::{Align, counted, grouped, plain, write_table};

/// How many rows the table of costs has.
const MAX_ROWS: usize = 12;

#[derive(Default)]
pub(super) struct Totals {
    effects: BTreeMap<PatchEffect, usize>,
    mended: usize,
    broken: usize,
    /// Of all entries that differ: recorded, and patched.
    fees: [Amount; 2],
    currency: Option<Currency>,
    /// By contract and message, of the entries that both runs have and whose costs differ.
    costs: BTreeMap<String, Costs>,
}

#[derive(Default)]
struct Costs {
    count: u64,
    recorded: u64,
    patched: u64,
}

impl Totals {
    pub fn add(&mut self, replay: &PatchedReplay) {
        *self.effects.entry(replay.effect).or_default() += 1;
        let (failed, fails) = replay.failures();
        self.mended += usize::from(failed && !fails);
        self.broken += usize::from(fails && !failed);
        let (recorded, patched) = (replay.recorded.as_ref(), &replay.patched);
        if replay.effect == PatchEffect::Same {
            return;
        }

        // A fee that is not known on one side is left out of both.
        if recorded.and_then(|it| it.transaction.as_ref()).is_none_or(|it| it.difference.is_none()) {
            for (sum, side) in self.fees.iter_mut().zip([recorded, Some(patched)]) {
                *sum += side.and_then(Replay::ledger).map_or(0, |ledger| ledger.fees.total());
                self.currency = self.currency.or(side.and_then(|it| Some(it.transaction.as_ref()?.currency)));
            }
        }
        if let Some((old, new)) = recorded.and_then(Replay::cost).zip(patched.cost()).filter(|(old, new)| old != new) {
            let entry = &patched.entry;
            let name = format!("{}: {}", entry.contract.as_deref().unwrap_or_default(), entry.message);
            let costs = self.costs.entry(name).or_default();
            (costs.count, costs.recorded, costs.patched) = (costs.count + 1, costs.recorded + old, costs.patched + new);
        }
    }

    /// With `has_table`, the costs are summed up by message too.
    pub fn write(&self, out: &mut impl Write, unit: &str, has_table: bool) -> io::Result<()> {
        let all = counted(self.effects.values().sum(), "execution");
        if self.effects.keys().all(|effect| *effect == PatchEffect::Same) {
            return writeln!(out, "{all}: {SUCCESS}no difference{SUCCESS:#}");
        }
        if has_table && !self.costs.is_empty() {
            self.write_costs(out, unit)?;
        }
        let mut parts = Vec::new();
        for (effect, words) in [
            (PatchEffect::Behaviour, "with other behaviour".to_owned()),
            (PatchEffect::Added, "new".to_owned()),
            (PatchEffect::Removed, "gone".to_owned()),
            (PatchEffect::Cost, format!("with only other {unit} or money")),
            (PatchEffect::Same, "the same".to_owned()),
        ] {
            parts.extend(self.effects.get(&effect).map(|&count| format!("{} {words}", grouped(count as u64))));
        }
        writeln!(out, "{all}: {}", parts.join(", "))?;

        let style = if self.broken > 0 { FAILURE } else { SUCCESS };
        write!(out, "{style}{} gone, {} new{style:#}", counted(self.mended, "failure"), self.broken)?;
        if let Some(currency) = self.currency {
            write!(out, "; the fees change by {}", difference_text(self.fees[0], self.fees[1], currency))?;
        }
        writeln!(out, "\n{FAINT}--execution NUMBER shows one in full, as it runs with the patch{FAINT:#}")
    }

    fn write_costs(&self, out: &mut impl Write, unit: &str) -> io::Result<()> {
        let mut costs: Vec<_> = self.costs.iter().collect();
        costs.sort_by_key(|(_, costs)| std::cmp::Reverse(costs.recorded.abs_diff(costs.patched)));
        let mut rows = Vec::new();
        for (name, &Costs { count, recorded, patched }) in costs.iter().take(MAX_ROWS).copied() {
            let mean = |sum: u64| plain(grouped((sum + count / 2) / count));
            rows.push(vec![plain(grouped(count)), mean(recorded), mean(patched), plain(name)]);
        }
        let heading = format!("mean {unit}, where it differs");
        let columns =
            [(Align::Right, "times"), (Align::Right, "recorded"), (Align::Right, "patched"), (Align::Left, &*heading)];
        write_table(out, &columns, rows)?;
        if costs.len() > MAX_ROWS {
            writeln!(out, "{FAINT}… and {}{FAINT:#}", counted(costs.len() - MAX_ROWS, "more message"))?;
        }
        writeln!(out)
    }
}
