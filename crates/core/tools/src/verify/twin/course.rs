//! Matching the calls and statements that are shown with those that the twin passes.

use stackmark_map::target::TargetError;
use stackmark_map::twin::{Passage, ProbeKind, RoutineId};
use stackmark_map::{Mark, MarkId, MarkKind, Span};

use super::moments::Sight;
use super::{Call, Follower};
use crate::verify::Check;

/// So many passages are looked through for another call of the same function.
const LOOKAHEAD: usize = 10_000;

/// Why the rest of a run is not compared.
pub(super) enum Astray {
    /// What is shown and what the twin passes differ.
    Course,
    /// The twin has done what the real code leaves out, with a lasting effect.
    Twin,
    Target(TargetError),
}

/// What the real run is shown to do next.
#[derive(Clone, Copy)]
enum Shown {
    Entry(RoutineId),
    Statement(Span),
    Exit(RoutineId),
    End,
}

impl Follower<'_> {
    pub(super) fn at_mark(&mut self, id: MarkId) -> Result<(), Astray> {
        let (map, mark) = (self.map, &self.map[id]);
        let function = map.function_around(mark.scope).1;
        let routine = self.index.routine(map, &self.probes, function).filter(|_| self.twin.covers(mark.position));
        let shown = match (routine, mark.kind) {
            (Some(routine), MarkKind::Entry) => Shown::Entry(routine),
            (Some(_), MarkKind::Statement) => Shown::Statement(mark.span),
            (Some(routine), MarkKind::Exit) => Shown::Exit(routine),
            (Some(_), MarkKind::Expression | MarkKind::Branch) => {
                self.note_arm(mark);
                self.look(Sight::Passing);
                return Ok(());
            }
            (None, kind) => {
                if !map[mark.span.file].library {
                    self.not_compared.calls += u64::from(kind == MarkKind::Entry);
                    self.not_compared.statements += u64::from(kind == MarkKind::Statement);
                    self.not_compared.arms += u64::from(kind == MarkKind::Branch);
                }
                self.look(Sight::Passing);
                return Ok(());
            }
        };

        match shown {
            Shown::Entry(routine) if self.index.is_unplaced(self.probes[routine].name_span) => {}
            Shown::Statement(span) if self.index.is_unplaced(span) => {}
            // The exits of such a function may be anywhere.
            Shown::Exit(routine) if self.may_leave_unseen(routine, mark.span) => {}
            _ => self.meet(shown, mark)?,
        }
        Ok(())
    }

    pub(super) fn at_end(&mut self) -> Result<(), Astray> {
        self.catch_up(Shown::End)?;
        self.compare_arms();
        Ok(())
    }

    fn may_leave_unseen(&self, routine: RoutineId, exit: Span) -> bool {
        let is_filtering =
            |call: &Call| call.routine == routine && self.probes[call.latest.probe].kind == ProbeKind::Entry;
        self.index.is_unplaced(exit)
            || !self.probes[routine].tells_exits
            || self.index.is_unplaced(self.probes[routine].name_span)
            || self.probes.bounce_filter == Some(routine) && self.calls.first().is_some_and(is_filtering)
    }

    /// Brings the twin to the same place, and compares all that is shown there.
    fn meet(&mut self, shown: Shown, mark: &Mark) -> Result<(), Astray> {
        let Some(passage) = self.catch_up(shown)? else { return Ok(()) };
        let (probes, map) = (self.probes.clone(), self.map);
        let probe = &probes[passage.probe];
        self.take_in(passage, false)?;
        self.has_thrown = false;
        self.found.checked += 1;

        let (copy, function) = map.function_around(mark.scope);
        let identity = self.cursor.machine().frames().last().map(|frame| (frame.activation, copy));
        let call = if probe.kind == ProbeKind::Exit { self.left.as_mut() } else { self.calls.last_mut() };
        if let Some((call, identity)) = call.zip(identity)
            && *call.shown.get_or_insert(identity) != identity
        {
            self.report(
                Check::Frames,
                format!("`{}` is shown in another call than the one that runs", map[function].name),
            );
        }
        match shown {
            Shown::Entry(routine) => {
                self.compared.calls += 1;
                let routine = &probes[routine];
                let is_named = routine.name.as_ref().is_none_or(|name| map[function].is_called(name));
                let names = [Some(mark.span), map[function].span];
                if !is_named
                    || routine.name.is_some()
                        && names.iter().any(|it| it.map(|it| it.start) != Some(routine.name_span.start))
                {
                    let what = format!(
                        "`{}` is not the name of the function on line {}",
                        map[function].name, routine.name_span.start.line
                    );
                    self.report(Check::Frames, what);
                }
                self.look(Sight::Entry);
            }
            Shown::Statement(_) => {
                self.compared.statements += 1;
                self.compare_arms();
                self.passed_over.retain(|&(depth, _)| depth < self.calls.len());
                self.look(Sight::Statement);
            }
            Shown::Exit(_) | Shown::End => self.look(Sight::Passing),
        }
        Ok(())
    }

    pub(super) fn peek(&mut self, index: usize) -> Option<&Passage> {
        while self.ahead.len() <= index {
            self.ahead.push_back(self.twin.next_passage()?);
        }
        self.ahead.get(index)
    }

    /// Takes in all that the twin passes and that need not be shown, up to the passage of what is shown. Gives that.
    fn catch_up(&mut self, shown: Shown) -> Result<Option<Passage>, Astray> {
        let probes = self.probes.clone();
        loop {
            let Some(passage) = self.ahead.pop_front().or_else(|| self.twin.next_passage()) else {
                return if matches!(shown, Shown::End) { Ok(None) } else { Err(self.differ(shown, None)) };
            };
            let probe = &probes[passage.probe];
            let is_in_dropped_call = self.calls.last().is_some_and(|call| call.dropped.is_some());
            let is_droppable = probe.routine.is_some_and(|routine| probes[routine].is_droppable);
            let is_unplaced =
                self.index.is_unplaced(probe.span) || probe.routine.is_some_and(|it| probes[it].is_loader);
            let is_its_routine = |routine| probe.routine == Some(routine);
            let is_shown = match (probe.kind, shown) {
                _ if is_in_dropped_call => false,
                (ProbeKind::Entry, Shown::Entry(routine)) => {
                    is_its_routine(routine) && !(is_droppable && self.is_later_call_meant(&passage))
                }
                (ProbeKind::Statement, Shown::Statement(span)) => {
                    span == probe.span || probe.step.is_some_and(|step| probes[step].span == span)
                }
                (ProbeKind::Exit, Shown::Exit(routine)) => is_its_routine(routine),
                _ => false,
            };
            if is_shown {
                return Ok(Some(passage));
            }

            let mut is_dropped = is_in_dropped_call;
            match probe.kind {
                _ if is_in_dropped_call => {}
                ProbeKind::Entry if is_unplaced => self.not_compared.calls += 1,
                ProbeKind::Statement if is_unplaced => self.not_compared.statements += 1,
                ProbeKind::Entry if is_droppable && !self.calls.is_empty() => {
                    is_dropped = true;
                    self.passed_over.extend(probe.routine.map(|routine| (self.calls.len(), routine)));
                }
                ProbeKind::Entry | ProbeKind::Statement => return Err(self.differ(shown, Some(probe.span))),
                ProbeKind::Arm(choice, arm) if self.index.is_counted(choice, arm) => self.true_arms.push((choice, arm)),
                ProbeKind::Arm(..) | ProbeKind::Exit | ProbeKind::Catch | ProbeKind::Declarations => {}
            }
            self.take_in(passage, is_dropped)?;
        }
    }

    /// The real code may make only some of the calls of one function in a statement. Their arguments tell which.
    fn is_later_call_meant(&mut self, entry: &Passage) -> bool {
        if self.has_arguments_of(entry) {
            return false;
        }
        let (probes, mut depth) = (self.probes.clone(), 1);
        for index in 0..LOOKAHEAD {
            let Some(later) = self.peek(index) else { break };
            match probes[later.probe].kind {
                ProbeKind::Entry if depth == 0 && later.probe == entry.probe => return true,
                ProbeKind::Entry => depth += 1,
                ProbeKind::Statement | ProbeKind::Exit | ProbeKind::Catch if depth == 0 => break,
                ProbeKind::Exit => depth -= 1,
                _ => {}
            }
        }
        false
    }

    /// Brings the twin's calls up to a passage.
    fn take_in(&mut self, passage: Passage, is_dropped: bool) -> Result<(), Astray> {
        let (kind, Some(routine)) = (self.probes[passage.probe].kind, self.probes[passage.probe].routine) else {
            return Ok(());
        };
        if kind == ProbeKind::Entry {
            let (entered, dropped) = (passage.number, is_dropped.then(|| passage.globals.clone()));
            self.calls.push(Call {
                routine,
                entered,
                shown: None,
                dropped,
                latest: passage,
                doubts: Vec::new(),
                awaited: None,
            });
            return Ok(());
        }
        // An exception ends calls, and so can inline assembly.
        let has_ended = |call: &mut Call| {
            call.routine != routine || passage.since.is_some_and(|since| call.entered >= since && call.entered > 0)
        };
        while let Some(ended) = self.calls.pop_if(has_ended) {
            if ended.dropped.is_some() {
                return Err(Astray::Twin);
            }
        }
        let Some(call) = self.calls.last_mut() else { return Err(Astray::Twin) };
        match kind {
            ProbeKind::Catch => (call.doubts, call.awaited) = (Vec::new(), None),
            ProbeKind::Statement | ProbeKind::Exit => {
                let doubts = std::mem::take(&mut call.doubts);
                self.settle(doubts, &passage);
                let Some(mut call) = self.calls.pop() else { return Ok(()) };
                call.latest = passage;
                self.check_awaited(&mut call, kind == ProbeKind::Exit);
                match (kind, &call.dropped) {
                    (ProbeKind::Statement, _) => self.calls.push(call),
                    (_, None) => self.left = Some(call),
                    (_, Some(before))
                        if before.iter().zip(&call.latest.globals).all(|(a, b)| self.twin.are_equal(a, b)) => {}
                    (_, Some(_)) => return Err(Astray::Twin),
                }
            }
            ProbeKind::Entry | ProbeKind::Arm(..) | ProbeKind::Declarations => {}
        }
        Ok(())
    }

    fn differ(&mut self, shown: Shown, passed: Option<Span>) -> Astray {
        // The compiler may also reorder calls that have no effect, and in a twin all have one.
        if matches!(shown, Shown::Entry(routine) if self.passed_over.iter().any(|passed| passed.1 == routine)) {
            return Astray::Twin;
        }
        let place = |span: Span| format!("{}:{}:{}", self.map[span.file].path, span.start.line, span.start.column);
        let shown = match shown {
            Shown::Entry(routine) => format!("call the function at {}", place(self.probes[routine].name_span)),
            Shown::Statement(span) => format!("go on to {}", place(span)),
            Shown::Exit(_) => "return".to_owned(),
            Shown::End => "end".to_owned(),
        };
        let passed = passed.map_or("ends".to_owned(), |span| format!("goes on to {}", place(span)));
        self.report(
            Check::Course,
            format!("the run is shown to {shown}, and the twin {passed}; the rest is not compared"),
        );
        Astray::Course
    }
}
