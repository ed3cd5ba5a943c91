//! A transaction's money, as a sum that adds up.

use std::io::{self, Write};

use stackmark_map::target::{Currency, Ledger};

use crate::amount::{all_digits, amount_text};
use crate::style::{FAINT, NAME, WARNING};

/// Writes the balance before and after, and between them all that is not zero.
pub(super) fn write_ledger(out: &mut impl Write, ledger: &Ledger, currency: Currency) -> io::Result<()> {
    let mut changes = vec![("received".to_owned(), '+', ledger.received), ("sent".to_owned(), '-', ledger.sent)];
    for (phase, fee) in ledger.fees.by_phase() {
        let label = if phase == "burned" { phase.to_owned() } else { format!("{phase} fee") };
        changes.push((label, '-', fee));
    }
    changes.retain(|(.., amount)| *amount > 0);

    let mut rows = vec![("before".to_owned(), ' ', ledger.before)];
    rows.extend(changes);
    rows.push(("after".to_owned(), ' ', ledger.after));
    let width = rows.iter().map(|(.., amount)| all_digits(*amount, currency).len()).max().unwrap_or(0);
    writeln!(out, "\n{NAME}balance{NAME:#} {FAINT}in {}{FAINT:#}", currency.symbol)?;
    for (label, sign, amount) in rows {
        writeln!(out, "  {label:<12} {sign} {:>width$}", all_digits(amount, currency))?;
    }
    if ledger.debt > 0 {
        writeln!(out, "  {WARNING}it still owes {} for storage{WARNING:#}", amount_text(ledger.debt, currency))?;
    }
    Ok(())
}
