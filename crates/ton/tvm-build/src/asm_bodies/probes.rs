//! The script that has the official Fift report the bits of some lines, and the reading of its report.

use std::collections::HashMap;
use std::fmt::Write as _;
use std::ops::Range;

use stackmark_tvm_asm::{decode, disassemble, read_boc, words};
use tycho_types::boc::Boc;
use tycho_types::cell::{Cell, CellBuilder, Size};

pub(crate) const PROBES: &str = include_str!("probes.fif");

/// The program `fift`, with probes around each of the runs of lines in `uses`.
pub(super) fn script<'a>(fift: &str, uses: impl Iterator<Item = &'a Range<usize>>) -> String {
    let mut lines: Vec<String> = fift.split('\n').map(str::to_owned).collect();
    for range in uses {
        lines[range.start].insert_str(0, &format!("{} @@before ", range.start));
        lines[range.end - 1].push_str("\n@@after");
    }
    format!("{}\n{}\n@@finish\n", PROBES, lines.join("\n"))
}

/// By the first line of each use, a line of Fift that appends the same. A script that failed gives no report.
pub(super) fn read(message: &str) -> Option<HashMap<usize, String>> {
    let (report, _) = message.split_once("<report>")?.1.split_once("</report>")?;
    let mut uses = HashMap::new();
    for entry in report.trim_end().split_terminator(';') {
        let mut fields = entry.split_whitespace();
        let first_line = fields.next()?.parse().ok()?;
        let cells = fields.map(|boc| appending(&read_boc(boc.as_bytes()).ok()?));
        uses.insert(first_line, cells.collect::<Option<Vec<_>>>()?.join("@| "));
    }
    Some(uses)
}

/// Fift that appends the content of `code` to the current cell. Each instruction is a word, so that it gets a line.
fn appending(code: &Cell) -> Option<String> {
    let (mut text, mut rest) = (String::new(), code.as_slice().ok()?);
    while !rest.is_empty() {
        let size = decode(&rest).map_or(rest.size(), |it| Size { bits: it.bits(), refs: it.refs() });
        let instruction = CellBuilder::build_from(rest.load_prefix(size.bits, size.refs).ok()?).ok()?;
        write!(text, "B{{{}}} B>boc <s s, ", hex::encode(Boc::encode(instruction))).ok()?;
    }
    // Fift drops a procedure that no word calls, and bits are no word.
    let disassembly = disassemble(code).ok()?;
    let words: Vec<&str> = words(&disassembly).map(|(_, word)| word).collect();
    for pair in words.windows(2) {
        if let [id, "CALLDICT" | "JMPDICT" | "PREPAREDICT"] = pair {
            write!(text, "<{{ {id} CALLDICT }}> drop ").ok()?;
        }
    }
    Some(text)
}
