//! All that a map says of the source, against the syntax that its twin was written from. It needs no run, and so also
//! holds for code that never ran, which coverage lists all the same.

use rustc_hash::{FxHashMap, FxHashSet};
use stackmark_map::twin::{ProbeKind, Probes};
use stackmark_map::{DecisionKind, Mark, MarkKind, Precision, ScopeKind, SourceMap, Span};

use super::Follower;
use crate::verify::Check;

/// The spans that the syntax has for each kind of mark.
#[derive(Default)]
struct Sources {
    /// Statements, and the conditions of loops.
    stops: FxHashSet<Span>,
    /// Each decision, with its kind and its number of arms.
    choices: FxHashMap<Span, (DecisionKind, u32)>,
    /// The calls that the map has inlined.
    calls: FxHashSet<Span>,
}

impl Sources {
    fn of(map: &SourceMap, probes: &Probes) -> Self {
        let mut sources = Self::default();
        sources.stops.extend(probes.steps.iter().map(|step| step.span));
        sources.choices.extend(probes.choices.iter().map(|choice| (choice.span, (choice.kind, choice.arms))));
        for probe in &probes.probes {
            if probe.kind == ProbeKind::Statement {
                sources.stops.insert(probe.span);
            }
        }
        for scope in &map.scopes {
            let ScopeKind::Inlined { function, call_site, .. } = scope.kind else { continue };
            let name = map[function].span.and_then(|name| map.span_text(name));
            if map
                .span_text(call_site)
                .zip(name)
                .is_none_or(|(call, name)| call.contains(name.trim_start_matches(['~', '.'])))
            {
                sources.calls.insert(call_site);
            }
        }
        sources
    }

    fn has(&self, map: &SourceMap, mark: &Mark) -> bool {
        match (mark.kind, mark.arm) {
            (MarkKind::Statement, _) => self.stops.contains(&mark.span),
            // Only Tolk 1.4 has steps for other parts of a statement, and its compiler's own marks tell which.
            (MarkKind::Expression, _) if map.precision != Precision::Expression => {
                self.stops.contains(&mark.span) || self.calls.contains(&mark.span) || mark.statement.is_none()
            }
            (MarkKind::Branch, Some(arm)) => {
                let decision = map[arm.decision];
                let is_arm =
                    decision.kind == DecisionKind::Match && map.span_text(mark.span).is_none_or(|it| it.contains("=>"));
                is_arm || mark.span == decision.span
            }
            _ => true,
        }
    }
}

impl Follower<'_> {
    pub(super) fn check_syntax(&mut self) {
        let (map, probes) = (self.map, self.probes.clone());
        // A map of older Tolk has stops of its own choosing, and a note tells of a map that was made in another way.
        if probes.narrows && map.precision != Precision::Expression || !map.notes.is_empty() {
            return;
        }
        let sources = Sources::of(map, &probes);
        let is_probed = |span: Span| probes.routines.iter().any(|it| it.entry.is_some() && it.span.contains(span));
        let mut wrong = Vec::new();

        for mark in map.marks.iter().filter(|mark| !mark.approximate && self.twin.covers(mark.position)) {
            self.found.checked += 1;
            if is_probed(mark.span) && !sources.has(map, mark) {
                wrong.push((Some(mark.position), mark.span, "such step".to_owned()));
            }
        }
        for statement in map.statements.iter().filter(|it| is_probed(it.span) && !sources.stops.contains(&it.span)) {
            wrong.push((None, statement.span, "such statement".to_owned()));
        }
        let conditions: FxHashMap<Span, Option<Span>> = probes.steps.iter().map(|it| (it.span, it.condition)).collect();
        for statement in &map.statements {
            if conditions.get(&statement.span).is_some_and(|&condition| condition != statement.condition) {
                wrong.push((None, statement.span, "such condition".to_owned()));
            }
        }
        for decision in map.decisions.iter().filter(|it| is_probed(it.span) && !map.unplaced.contains(&it.span)) {
            if sources.choices.get(&decision.span) != Some(&(decision.kind, decision.arms)) {
                wrong.push((None, decision.span, "such decision".to_owned()));
            }
        }
        for function in &map.functions {
            let Some(span) = function.span.filter(|&span| is_probed(span)) else { continue };
            let mut named = probes.routines.iter().filter(|routine| routine.name_span.start == span.start);
            if !named.any(|routine| routine.name.as_ref().is_none_or(|name| function.is_called(name))) {
                wrong.push((None, span, format!("function `{}`", function.name)));
            }
        }
        for (position, span, what) in wrong {
            let message = format!("{}:{}:{} has no {what}", map[span.file].path, span.start.line, span.start.column);
            self.found.report(map, Check::Course, position, message);
        }

        let mut paths = FxHashSet::default();
        for path in probes.files.iter().map(|&file| &map[file].path).filter(|&path| !paths.insert(path)) {
            self.found.report(map, Check::Tables, None, format!("two files are called {path}"));
        }
    }
}
