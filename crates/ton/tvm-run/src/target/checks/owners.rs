//! Which statement pays for each instruction.
//!
//! The instructions of one continuation run in their order. So each is part of the statement that the last mark before
//! it there is in, or prepares for the next mark. After an inlined call has ended, it is part of the calling statement.

use stackmark_map::target::Finding;
use stackmark_map::{Mark, MarkKind, Position, ScopeId, ScopeKind, SourceMap, Span};
use stackmark_tvm_asm::RowKind;

use crate::target::Program;

/// What has been seen of a continuation that is open.
#[derive(Default)]
struct Stretch<'a> {
    latest: Option<&'a Mark>,
    /// Whether a continuation has been passed since then, in which an inlined call may have ended.
    has_branched: bool,
    /// The instructions since then that are not part of its statement, each with its owner.
    awaiting: Vec<(Position, &'a Mark)>,
}

pub(super) fn check(program: &Program, map: &SourceMap) -> Vec<Finding> {
    let (mut open, mut strays): (Vec<Stretch>, _) = (Vec::new(), Vec::new());
    for (position, row) in program.rows() {
        let depth = usize::from(row.depth);
        let has_branched = open.len() > depth + 1;
        open.resize_with(depth + 1, Stretch::default);
        let stretch = &mut open[depth];
        stretch.has_branched |= has_branched;

        let marks: Vec<_> = map.marks_at(position).map(|mark| &map[mark]).collect();
        let is_prepared = |owner: &Mark| marks.iter().any(|mark| is_same_statement(map, mark, owner));
        if !marks.is_empty() {
            strays.extend(stretch.awaiting.drain(..).filter(|(_, owner)| !is_prepared(owner)));
        }
        // A guarded mark may not be passed.
        if let Some(&latest) = marks.iter().rfind(|mark| mark.guard.is_none()) {
            (stretch.latest, stretch.has_branched) = (Some(latest), false);
        }

        let owner = map.site(position).and_then(|site| site.owner).map(|owner| &map[owner]);
        if row.kind != RowKind::Instruction {
            // Code that goes on in the next cell may prepare for a mark there.
            let ended = std::mem::take(stretch);
            strays.extend(ended.awaiting.into_iter().filter(|_| row.kind == RowKind::Return));
        } else if let Some((owner, latest)) = owner.zip(stretch.latest)
            && !owner.approximate
            && !latest.approximate
            && !is_same_statement(map, latest, owner)
            && !((latest.kind == MarkKind::Exit || stretch.has_branched) && is_caller(map, owner, latest))
        {
            stretch.awaiting.push((position, owner));
        }
    }

    let finding = |(position, owner): (Position, &Mark)| Finding {
        position: Some(position),
        message: format!("an instruction is charged to line {}, which is not running there", owner.span.start.line),
    };
    strays.into_iter().map(finding).chain(without_own_site(program, map)).collect()
}

/// Each instruction has a site, and one in a function has a line. Otherwise it would pass for a part of its neighbour.
fn without_own_site(program: &Program, map: &SourceMap) -> Vec<Finding> {
    let is_sound = |position| {
        map.site(position).is_some_and(|site| site.position == position && site.scope.is_some() == site.owner.is_some())
    };
    let rows = program.rows().filter(|&(position, row)| row.method.is_some() && !is_sound(position));
    rows.map(|(position, row)| Finding {
        position: Some(position),
        message: format!("`{}` has no line of its own", row.text),
    })
    .collect()
}

/// The copy of a function that a mark is in, and its statement there.
fn statement_of(map: &SourceMap, mark: &Mark) -> (ScopeId, Span) {
    (map.function_around(mark.scope).0, mark.statement.map_or(mark.span, |statement| map[statement].span))
}

fn is_same_statement(map: &SourceMap, a: &Mark, b: &Mark) -> bool {
    statement_of(map, a) == statement_of(map, b)
}

/// Whether the statement of `owner` has an inlined call that `inner` is in.
fn is_caller(map: &SourceMap, owner: &Mark, inner: &Mark) -> bool {
    let (copy, statement) = statement_of(map, owner);
    map.scope_chain(inner.scope).any(|scope| match map[scope].kind {
        ScopeKind::Inlined { parent, call_site, .. } => {
            map.function_around(parent).0 == copy && statement.contains(call_site)
        }
        _ => false,
    })
}
