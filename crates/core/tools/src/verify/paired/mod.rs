//! The check of an optimized build against a plain one.
//!
//! The idea: both builds pass the same marks in the same order, and the plain one inlines nothing and keeps every
//! variable in its place. So run them side by side, and at each mark look at both as a debugger would. The step, its
//! callers, and whatever value the optimized one shows, live or last-seen, must be those of the plain one.

mod build;
mod values;

use stackmark_map::target::{Machine, TargetError};
use stackmark_map::{LineColumn, MarkId, MarkKind, SourceMap, Span};

use self::build::Build;
use self::values::{Globals, compare_frame};
use super::{Check, Verdict};
use crate::{SourcePlace, StackFrame};

/// How many callers have their variables compared after a call or a return, and how many their places at every mark.
const CALLERS: usize = 2;
const PLACES: usize = 8;

/// A span without the numbering of one map.
type Source<'a> = (&'a str, LineColumn, LineColumn);

pub(super) fn check(
    verdict: &mut Verdict,
    (map, machine): (&SourceMap, Box<dyn Machine>),
    (plain_map, plain_machine): (&SourceMap, Box<dyn Machine>),
) -> Result<(), TargetError> {
    let (mut build, mut plain) = (Build::new(map, machine), Build::new(plain_map, plain_machine));
    let mut globals = Globals::pair(verdict, map, plain_map);
    loop {
        let (mark, plain_mark) = (build.next_mark(verdict)?, plain.next_mark(verdict)?);
        if mark.map(|mark| step(map, mark)) != plain_mark.map(|mark| step(plain_map, mark)) {
            let (here, there) = (name(map, mark), name(plain_map, plain_mark));
            let what = format!("the run goes on to {here}, and the plain build's to {there}; the rest is not compared");
            verdict.report(map, Check::Course, mark.map(|mark| map[mark].position), what);
            return Ok(());
        }
        let Some((mark, plain_mark)) = mark.zip(plain_mark) else { break };

        let position = map[mark].position;
        verdict.checked += 1;
        if role(map, mark) != role(plain_map, plain_mark) {
            let what = "the step has another statement, arm or function than in the plain build".into();
            verdict.report(map, Check::Course, Some(position), what);
        }
        let is_statement = map[mark].kind == MarkKind::Statement;
        compare_frames(verdict, &build, &mut plain, is_statement)?;
        if is_statement {
            globals.compare(verdict, position, &build, &plain)?;
        }
    }

    let ending = |build: &Build<'_>| build.cursor.machine().outcome().map(|it| (it.exit_code, it.stdout.clone()));
    if ending(&build) != ending(&plain) {
        let what = "the output or the exit code differs from the plain build's".into();
        verdict.report(map, Check::Course, None, what);
    }
    Ok(())
}

/// Only the variables of the running frame at a statement count towards availability.
fn compare_frames(
    verdict: &mut Verdict,
    build: &Build<'_>,
    plain: &mut Build<'_>,
    is_statement: bool,
) -> Result<(), TargetError> {
    let [frames, plain_frames] = [build, plain].map(|build| -> Vec<StackFrame> {
        build.cursor.frames(build.map).filter(|frame| frame.source.span.is_some()).take(PLACES).collect()
    });
    let Some(running) = frames.first() else { return Ok(()) };
    let are_same_calls = frames.len() == plain_frames.len()
        && frames.iter().zip(&plain_frames).all(|(frame, plain_frame)| {
            let is_same_function = build.map[frame.source.function].name == plain.map[plain_frame.source.function].name;
            let (here, there) = (place(build.map, frame), place(plain.map, plain_frame));
            // A call in code without source, such as the `Dispose` of a `using`, goes with the step before it. Where
            // that step can never run, a build may take an earlier one.
            is_same_function
                && (here == there || ![here, there].into_iter().flatten().all(|it| has_step(build.map, it)))
        });
    if !are_same_calls {
        let what = "the calls in progress are not those of the plain build".into();
        verdict.report(build.map, Check::Course, Some(running.point.position), what);
        return Ok(());
    }

    for (index, (frame, plain_frame)) in frames.iter().zip(&plain_frames).enumerate() {
        // The variables of an inlined call's caller move about while that call runs.
        let is_inlined_into = frame.machine_frame == running.machine_frame && frame.suspended.is_none();
        if !(is_inlined_into || build.has_moved && index <= CALLERS) {
            break;
        }
        if place(build.map, frame) != place(plain.map, plain_frame) {
            continue;
        }
        let states = compare_frame(verdict, (build, frame), (plain, plain_frame))?;
        if let Some(call) = plain.calls.last_mut().filter(|_| index == 0 && is_statement) {
            for (id, state) in states {
                verdict.count(&build.map[frame.source.function].name, state);
                call.unread.entry(id).or_default().count(state);
            }
        }
    }
    Ok(())
}

fn source(map: &SourceMap, span: Span) -> Source<'_> {
    (&map[span.file].path, span.start, span.end)
}

fn place<'a>(map: &'a SourceMap, frame: &StackFrame) -> Option<Source<'a>> {
    frame.source.span.map(|span| source(map, span))
}

fn has_step(map: &SourceMap, (path, start, end): Source<'_>) -> bool {
    let marks = map.files_matching(path).into_iter().flat_map(|file| map.marks_on_line(file, start.line));
    marks.map(|&mark| map[mark].span).any(|span| (span.start, span.end) == (start, end))
}

/// What tells a mark from the others in every build.
fn step(map: &SourceMap, mark: MarkId) -> (MarkKind, Source<'_>) {
    (map[mark].kind, source(map, map[mark].span))
}

/// What passing a mark means to coverage.
fn role(map: &SourceMap, mark: MarkId) -> impl PartialEq {
    let mark = &map[mark];
    let statement = mark.statement.map(|id| (map[id].kind, source(map, map[id].span)));
    let arm = mark.arm.map(|arm| {
        let decision = map[arm.decision];
        (arm.index, arm.may_be_swapped, decision.kind, decision.arms, source(map, decision.span))
    });
    let function = &map[map.function_around(mark.scope).1];
    let spans = [function.span, function.start].map(|span| span.map(|span| source(map, span)));
    (statement, arm, spans, function.counted, function.hidden, &function.generic_name)
}

fn name(map: &SourceMap, mark: Option<MarkId>) -> String {
    let Some((mark, place)) =
        mark.and_then(|mark| Some((&map[mark], SourcePlace::of_mark(map, mark).into_iter().next()?)))
    else {
        return "the end".into();
    };
    let kind = match mark.kind {
        MarkKind::Statement => "a statement",
        MarkKind::Expression => "an expression",
        MarkKind::Entry => "the entry",
        MarkKind::Exit => "the exit",
        MarkKind::Branch => "an arm",
    };
    format!("{kind} at {}:{} of {}", mark.span.start.line, mark.span.start.column, place.function)
}
