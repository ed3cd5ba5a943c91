//! Putting marks back where the source has them.
//!
//! When the compiler's peephole optimizer merges instructions, it moves the marks between them to after the result and
//! deletes the stack marks. So the merged instruction of one statement can stand before the assignment, or the inlined
//! function's exit, that precedes it in the source. Such marks are known by having no stack mark before them.

use stackmark_tvm_asm::Item;

use super::{Path, Walker};
use crate::producers::Inconsistency;
use crate::producers::tolk_marks::input::Event;
use crate::producers::tolk_source::files::Bytes;
use crate::producers::tolk_source::outline::{Level, Outline};

impl<'a> Walker<'a, '_> {
    /// The later marks, with their indices, that belong before the mark at `index` and are not `taken` yet.
    pub(super) fn displaced(
        &self,
        path: &Path<'a>,
        items: &[Item],
        index: usize,
        taken: &[bool],
    ) -> Result<Vec<(usize, &'a Event)>, Inconsistency> {
        let (Item::Mark(mark), Some(Item::Op(op))) = (&items[index], items.get(index + 1)) else {
            return Ok(Vec::new());
        };
        let Event::Loc { range } = self.event(mark)? else { return Ok(Vec::new()) };
        let (Some(origin), true) = (self.program.sources.bytes(*range), op.blocks.is_empty()) else {
            return Ok(Vec::new());
        };

        let mut candidates = Vec::new();
        for (later, item) in items.iter().enumerate().skip(index + 2) {
            match item {
                Item::Op(op) if op.blocks.is_empty() => {}
                Item::Op(_) => break,
                Item::Mark(_) if taken[later] => {}
                Item::Mark(mark) => match self.event(mark)? {
                    Event::Stack { .. } => break,
                    Event::Loc { .. } if matches!(items.get(later + 1), Some(Item::Op(_))) => {}
                    event => candidates.push((later, event)),
                },
            }
        }
        let count = if op.word == "RETALT" {
            // The exit's mark comes after the instruction that returns, where it would never be reached.
            candidates.iter().rposition(|(_, event)| matches!(event, Event::LeaveFun { .. })).map_or(0, |last| last + 1)
        } else {
            self.count_earlier(path, origin, &candidates)
        };
        candidates.truncate(count);
        Ok(candidates)
    }

    /// How many of the candidates come before `origin` in the source's order of evaluation.
    fn count_earlier(&self, path: &Path<'a>, origin: Bytes, candidates: &[(usize, &'a Event)]) -> usize {
        // Each open function, with the call that opened it if that is among the candidates.
        let mut open: Vec<(&Outline, Option<Bytes>)> = Vec::new();
        for frame in &path.frames {
            let calls = 1 + frame.builtins + frame.hidden_calls;
            open.extend(std::iter::repeat_n((self.copies[frame.copy].outline, None), calls as usize));
        }
        let home = |open: &[(&'a Outline, Option<Bytes>)]| open.last().map(|top| top.0).filter(|top| top.holds(origin));
        let bytes = |range| self.program.sources.bytes(range);

        let mut count = home(&open).map(|_| 0);
        for (index, (_, event)) in candidates.iter().enumerate() {
            let source = match **event {
                Event::EnterFun { f_idx, range, .. } => {
                    let callee = self.program.function(f_idx).map(|(_, outline)| outline);
                    open.extend(callee.or(open.last().map(|top| top.0)).map(|outline| (outline, bytes(range))));
                    None
                }
                Event::LeaveFun { .. } => open.pop().and_then(|(_, call)| call),
                Event::Loc { range } | Event::ScopeStart { range } => bytes(range),
                // These go with the mark before them.
                _ if count == Some(index) && index > 0 => {
                    count = Some(index + 1);
                    continue;
                }
                Event::Var { is_parameter: false, ref var_name, .. } => home(&open).and_then(|outline| {
                    let mut named = outline.locals_named(var_name).map(|(_, local)| local);
                    let earlier = named.rfind(|local| local.late && local.node.range.start < origin.start);
                    earlier.map(|local| outline.file.bytes(&local.node.range))
                }),
                _ => None,
            };
            if let Some(outline) = home(&open)
                && (count.is_none() || source.is_some_and(|source| precedes(outline, source, origin)))
            {
                count = Some(index + 1);
            }
        }
        count.unwrap_or(0)
    }
}

/// Whether the mark for `source` is passed before the instruction for `origin` runs.
fn precedes(outline: &Outline, source: Bytes, origin: Bytes) -> bool {
    // A block or a `match` arm is marked where it opens.
    if is_sequence(outline, source) {
        return source.start < origin.start || source.start == origin.start && source != origin;
    }
    if is_sequence(outline, origin) && origin.contains(source) {
        return false;
    }
    // A target is assigned after its value is computed, though it stands first.
    let assigned_after = outline.assignment_at(&source.range()).map(|write| write.operation.range.end);
    let declared_after = outline.local_at(&source.range()).map(|it| it.visible_from);
    if let Some(end) = assigned_after.or(declared_after) {
        return end <= origin.start
            || origin.start < source.start && end <= origin.end && !is_statement(outline, origin);
    }
    // A lazy load takes the range of the whole statement that needs it, and runs before all of that.
    source.end <= origin.start || origin.contains(source) && origin != source && !is_keyword(outline, source)
}

fn is_sequence(outline: &Outline, bytes: Bytes) -> bool {
    matches!(outline.levels(bytes.range()).last(), Some(Level::Sequence(opened)) if opened.range == bytes.range())
}

fn is_statement(outline: &Outline, bytes: Bytes) -> bool {
    outline.levels(bytes.range()).last().is_some_and(|level| level.node().range == bytes.range())
}

fn is_keyword(outline: &Outline, bytes: Bytes) -> bool {
    outline.nodes_around(bytes.range()).last().and_then(|node| node.keyword()) == Some(bytes.range())
}
