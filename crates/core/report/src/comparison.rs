//! The changes of a profile since its baseline, as tables.

use std::io::{self, Write};

use anstyle::AnsiColor;
use stackmark_tools::profile::{Change, Comparison, FunctionCost, MessageChange};

use crate::Layout;
use crate::profile::{describe_line, place};
use crate::style::{FAINT, NAME};
use crate::table::Align::{Left, Right};
use crate::table::{Cell, grouped, plain};

/// Writes the change in the total, and the largest changes of messages, of functions, of lines and of overhead.
pub fn write_comparison(out: &mut impl Write, comparison: &Comparison, unit: &str, layout: Layout) -> io::Result<()> {
    let &Comparison { before, after, ref messages, ref functions, ref lines, ref overhead } = comparison;
    let (style, change) = signed(i128::from(after) - i128::from(before));
    let change = match percentage(before, after) {
        _ if before == after => plain("no change"),
        Some(percentage) => (style, format!("{change} ({percentage})")),
        None => (style, change),
    };
    let against = plain(format!(", against {} in the baseline: ", grouped(before)));
    layout.sentence(out, &[(NAME, format!("{} {unit}", grouped(after))), against, change])?;

    write_messages(out, messages.as_deref().unwrap_or_default(), layout)?;
    write_changes(out, "function", functions, layout, |it| it.total, describe_function)?;
    write_changes(out, "line", lines, layout, |it| it.cost, |change| describe_line(change.latest()))?;
    write_changes(out, "overhead", overhead, layout, |it| it.cost, |change| vec![plain(&change.latest().name)])
}

fn write_messages(out: &mut impl Write, messages: &[MessageChange], layout: Layout) -> io::Result<()> {
    let changed: Vec<_> =
        messages.iter().filter(|it| it.before != it.after || it.count_before != it.count_after).collect();
    let rows = changed.iter().take(layout.top).map(|it| message_row(it)).chain(rest(changed.len(), layout, 5));
    let mut columns = ["change", "before", "after", "compared", "count"].map(|heading| (Right, heading)).to_vec();
    columns.push((Left, "message"));
    layout.next_table(out, &columns, rows.collect())
}

/// Its costs are those of one execution.
fn message_row(change: &MessageChange) -> Vec<Cell> {
    let &MessageChange { contract, message, count_before, count_after, mean, compared, before, after } = change;
    let mut row = match (count_before, count_after, compared) {
        (0, ..) => vec![plain(""), (FAINT, "new".into()), plain(grouped(mean))],
        (_, 0, _) => vec![plain(""), plain(grouped(mean)), (FAINT, "gone".into())],
        (.., 0) => vec![plain(""); 3],
        _ => {
            let (style, difference) = signed(i128::from(after) - i128::from(before));
            let share = percentage(before, after).filter(|_| before != after);
            let (mean_before, mean_after) = change.means();
            vec![(style, share.unwrap_or(difference)), plain(grouped(mean_before)), plain(grouped(mean_after))]
        }
    };
    let [count_before, count_after, compared] = [count_before, count_after, compared].map(|it| grouped(it as u64));
    let count = if count_before == count_after { count_after } else { format!("{count_before} → {count_after}") };
    row.extend([plain(compared), plain(count), (NAME, format!("{contract}: {message}"))]);
    row
}

fn describe_function(change: &Change<FunctionCost>) -> Vec<Cell> {
    let own = |side: Option<&FunctionCost>| i128::from(side.map_or(0, |it| it.own));
    let ((_, own), it) = (signed(own(change.after) - own(change.before)), change.latest());
    vec![(NAME, it.name.clone()), place(it.file.as_deref(), it.line), (FAINT, format!("self {own}"))]
}

fn write_changes<T>(
    out: &mut impl Write,
    heading: &str,
    changes: &[Change<T>],
    layout: Layout,
    cost: fn(&T) -> u64,
    describe: impl Fn(&Change<T>) -> Vec<Cell>,
) -> io::Result<()> {
    let side = |side: Option<&T>, absent: &str| side.map_or((FAINT, absent.to_owned()), |it| plain(grouped(cost(it))));
    let row = |it: &Change<T>| {
        [vec![signed(it.change), side(it.before, "new"), side(it.after, "gone")], describe(it)].concat()
    };
    let rows: Vec<_> = changes.iter().take(layout.top).map(row).chain(rest(changes.len(), layout, 3)).collect();
    let columns = [(Right, "change"), (Right, "before"), (Right, "after"), (Left, heading), (Left, ""), (Left, "")];
    let used = rows.iter().map(Vec::len).max().unwrap_or(0);
    layout.next_table(out, &columns[..used], rows)
}

/// The row that counts what a table has no room for, after so many blank cells.
fn rest(rows: usize, layout: Layout, blanks: usize) -> Option<Vec<Cell>> {
    let more = rows.saturating_sub(layout.top);
    (more > 0).then(|| [vec![plain(""); blanks], vec![(FAINT, format!("and {more} more"))]].concat())
}

fn percentage(before: u64, after: u64) -> Option<String> {
    (before > 0).then(|| format!("{:+.2}%", (after as f64 / before as f64 - 1.0) * 100.0))
}

fn signed(change: i128) -> Cell {
    match change {
        0 => (FAINT, "0".to_owned()),
        1.. => (AnsiColor::Red.on_default(), format!("+{}", grouped(change.unsigned_abs()))),
        _ => (AnsiColor::Green.on_default(), format!("-{}", grouped(change.unsigned_abs()))),
    }
}
