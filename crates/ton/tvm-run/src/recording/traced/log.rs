//! The VM's log as Acton saves it, turned back into the form that the VM writes.
//!
//! Only the first stack is whole. Each later one is `rel stack: [ =2 ~2:7 +8 ]`: so many entries stay, one is replaced,
//! one is added, or with `-3` the last are dropped. A cell is named by its hash, and the fullest logs give its BoC once,
//! on a line of its own.

use std::collections::HashMap;

/// As large as the emulator lets a log grow.
const LARGEST: usize = 32 << 20;

/// The log with whole stacks. Absent if it has no stacks, is malformed, or grows too large.
pub(super) fn expand(saved: &str) -> Option<String> {
    let (mut log, mut cells, mut stack) = (String::new(), HashMap::new(), Vec::new());
    for line in saved.lines() {
        if let Some(cell) = line.strip_prefix("register new cell ") {
            cells.extend(cell.split_once(": "));
            continue;
        }
        if let Some(whole) = line.strip_prefix("stack: ") {
            stack = entries(whole)?.into_iter().map(|entry| with_cells(entry, &cells)).collect();
        } else if let Some(changes) = line.strip_prefix("rel stack: ") {
            stack = changed(stack, &entries(changes)?, &cells)?;
        } else {
            log.extend([line, "\n"]);
            continue;
        }
        log.extend(["stack: [ ", &stack.join(" "), " ]\n"]);
        if log.len() > LARGEST {
            return None;
        }
    }
    log.starts_with("stack:").then_some(log)
}

fn changed(before: Vec<String>, changes: &[&str], cells: &HashMap<&str, &str>) -> Option<Vec<String>> {
    let (mut before, mut after) = (before.into_iter(), Vec::new());
    for change in changes {
        match change.split_at_checked(1)? {
            ("=", count) => after.extend(before.by_ref().take(count.parse().ok()?)),
            ("~", replacement) => {
                before.next()?;
                after.push(with_cells(replacement.split_once(':')?.1, cells));
            }
            ("+", entry) => after.push(with_cells(entry, cells)),
            ("-", _) => {}
            _ => return None,
        }
    }
    Some(after)
}

/// The words between a stack's brackets. A tuple or a slice is one word, though it has spaces.
fn entries(stack: &str) -> Option<Vec<&str>> {
    let inside = stack.trim().strip_prefix('[')?.strip_suffix(']')?;
    let mut depth = 0_usize;
    let ends_word = |letter| {
        match letter {
            '[' | '(' | '{' => depth += 1,
            ']' | ')' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        letter == ' ' && depth == 0
    };
    Some(inside.split(ends_word).filter(|word| !word.is_empty()).collect())
}

/// An entry with the BoC of each known cell in place of its hash. Of a continuation a replay needs only that it is one.
fn with_cells(entry: &str, cells: &HashMap<&str, &str>) -> String {
    if entry.starts_with("Cont{") {
        return "Cont{}".to_owned();
    }
    let mut whole = String::new();
    for piece in entry.split_inclusive(['{', '}']) {
        match piece.strip_suffix('}').and_then(|hash| cells.get(hash)) {
            Some(boc) => whole.extend([boc, "}"]),
            None => whole.push_str(piece),
        }
    }
    whole
}

#[cfg(test)]
mod tests {
    use super::expand;

    #[test]
    fn stacks_become_whole_and_cells_get_their_contents() {
        let saved = "register new cell AB: B5EE\nstack: [ 1 C{AB} ] \nexecute A\n\
                     rel stack: [ ~0:[ -2 CS{AB} ] =1 +CS{Cell{00} bits:0..0 ; refs:0..0} +Cont{B5} ]\nexecute B\n\
                     rel stack: [ =1 -3 ]\nrel stack: [ -1 ]\nrel stack: []";
        let whole = "stack: [ 1 C{B5EE} ]\nexecute A\n\
                     stack: [ [ -2 CS{B5EE} ] C{B5EE} CS{Cell{00} bits:0..0 ; refs:0..0} Cont{} ]\nexecute B\n\
                     stack: [ [ -2 CS{B5EE} ] ]\nstack: [  ]\nstack: [  ]\n";
        assert_eq!(expand(saved).as_deref(), Some(whole));
        assert_eq!(expand("execute SETCP 0\nexecute DUP"), None);
        assert_eq!(expand("stack: [ ]\nrel stack: [ ~0:1 ]"), None);
    }
}
