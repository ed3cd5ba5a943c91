//! Functions, statements, marks and sites against the sequence points.

use std::collections::HashMap;

use stackmark_cil::IlOffset;
use stackmark_map::{
    Decision, DecisionKind, Function, FunctionId, Mark, MarkKind, Position, Precision, ScopeKind, SourceMap, Span,
    StatementKind, UnitId,
};

use super::{Checker, Compiled, Method, names};

impl Method {
    pub(super) fn may_be(&self, function: &Function) -> bool {
        let (own, generic) = (&function.name, function.generic_name.as_ref());
        let has_words = |name: &String| self.words.iter().all(|word| names::words(name).any(|it| it == word));
        has_words(own) && generic.is_none_or(has_words)
    }

    /// The ways out of all branches of the step that starts at an offset, with those of the steps within its source.
    fn ways_in(&self, start: IlOffset, source: Span) -> u32 {
        let next = self.points.iter().find(|&&(il, span)| il > start && !source.contains(span));
        let step = start..next.map_or(IlOffset(u32::MAX), |next| next.0);
        self.branches.iter().filter(|(il, _)| step.contains(il)).map(|(_, ways)| ways).sum()
    }
}

impl<'a> Checker<'a> {
    pub(super) fn check_steps(&mut self) {
        let map = self.map;
        if self.documents.iter().any(Option::is_some) {
            let is_whole = map.whole_source && map.precision == Precision::Line;
            self.require(is_whole, None, || "the map does not list all statements, as one from a PDB does".into());
        }
        for function in &map.functions {
            self.check_function(function);
        }
        for statement in &map.statements {
            self.require_point(statement.span, "a statement");
            let Some(text) = map.span_text(statement.span) else { continue };
            let throws = names::words(text).next() == Some("throw") && text.starts_with("throw");
            let fits = (statement.kind == StatementKind::Throw) == throws && statement.kind != StatementKind::Assert;
            self.require(fits, None, || format!("line {} has another kind of statement", statement.span.start.line));
        }

        for decision in &map.decisions {
            self.check_decision(decision);
        }
        for scope in &map.scopes {
            if let ScopeKind::Inlined { parent, call_site, .. } = scope.kind
                && map[map.function_around(parent).1].span != Some(call_site)
            {
                self.require_point(call_site, "an inlined call");
            }
        }
        let mut arms = HashMap::new();
        for mark in &map.marks {
            self.check_mark(mark);
            // A way into an arm is shown at the arm's first statement, or else at the step that branches.
            if let Some(arm) = mark.arm
                && mark.span != map[arm.decision].span
                && mark.statement.is_some_and(|statement| map[statement].span != mark.span)
            {
                let start = *arms.entry((arm.decision, arm.index)).or_insert(mark.span);
                self.require(start == mark.span, Some(mark.position), || "an arm starts in two places".into());
            }
        }
        for marks in map.marks.chunk_by(|a, b| a.position.unit == b.position.unit) {
            self.check_sites(marks);
        }
    }

    fn require_point(&mut self, span: Span, what: &str) {
        let Some(points) = self.points_at(span) else { return };
        let (path, start) = (&self.map[span.file].path, span.start);
        self.require(!points.is_empty(), None, || {
            format!("{what} is at {path}:{}:{}, where the PDB has no sequence point", start.line, start.column)
        });
    }

    /// Its span is its name, or is empty where one of its sequence points starts.
    fn check_function(&mut self, function: &Function) {
        let Some((span, own)) = function.span.and_then(|span| Some((span, self.translate(span)?))) else { return };
        let text = self.map.span_text(span);
        let is_declared_there = |method: &Method| match text {
            _ if span.start == span.end => {
                method.points.iter().any(|(_, it)| (it.file, it.start) == (own.file, own.start))
            }
            Some(text) => names::words(text).last().is_some_and(|last| method.words.iter().any(|word| word == last)),
            None => true,
        };
        let fits = self.symbols.methods.iter().any(|method| is_declared_there(method) && method.may_be(function));
        self.require(fits, None, || format!("the PDB has no `{}` on line {}", function.name, span.start.line));
    }

    /// Its step has branches enough for its arms. Roslyn may find the arm of a `switch` anywhere.
    fn check_decision(&mut self, decision: &Decision) {
        let Some((own, points)) = self.translate(decision.span).zip(self.points_at(decision.span)) else { return };
        let fits = points.iter().any(|&(method, start)| match decision.kind {
            DecisionKind::Assert | DecisionKind::ShortCircuit => false,
            DecisionKind::Match => self.map.span_text(decision.span).is_none_or(|text| text.contains("switch")),
            _ => self.method(method).ways_in(start, own) >= decision.arms,
        });
        self.require(fits, None, || format!("the IL has no such decision on line {}", decision.span.start.line));
    }

    fn check_mark(&mut self, mark: &Mark) {
        let (map, position) = (self.map, Some(mark.position));
        let function = &map[map.function_around(mark.scope).1];
        if let Some(method) = self.own_method(mark.position.unit)
            && Some(map.function_around(mark.scope).1) == function_of(map, mark.position.unit)
        {
            let path = &map[mark.span.file].path;
            let fits = method.points.iter().any(|(_, span)| self.symbols.files[span.file.index()].path.ends_with(path));
            self.require(fits && method.may_be(function), position, || {
                format!("the code of `{}` is another method's, or of another file", function.name)
            });
        }

        if mark.kind == MarkKind::Entry || mark.kind == MarkKind::Expression && Some(mark.span) == function.span {
            let is_at_name = Some(mark.span) == function.span;
            return self
                .require(is_at_name, position, || format!("the entry of `{}` is not at its name", function.name));
        }
        let Some(points) = self.points_at(mark.span) else { return };
        let is_own = points.iter().any(|&(method, _)| self.method(method).may_be(function));
        self.require(is_own, position, || format!("the PDB has no such step in `{}`", function.name));
        if let Some(decision) = mark.arm.map(|arm| map[arm.decision].span) {
            let deciding = self.points_at(decision).unwrap_or_default();
            let is_own = deciding.iter().any(|(method, _)| points.iter().any(|point| point.0 == *method));
            self.require(is_own, position, || "an arm is of another method's decision".into());
        }
        if let Some(statement) = mark.statement.filter(|_| mark.kind == MarkKind::Statement) {
            self.require(map[statement].span == mark.span, position, || "a step has another's statement".into());
        }
    }

    pub(super) fn own_method(&self, unit: UnitId) -> Option<&'a Method> {
        Some(self.method(self.symbols.compiled.get(&unit)?.method?))
    }

    /// The line of each stretch of code, by way of its IL offset. Both the tables and the map may start a stretch.
    fn check_sites(&mut self, marks: &[Mark]) {
        let unit = marks[0].position.unit;
        let (Some(method), Some(Compiled { bounds, .. })) = (self.own_method(unit), self.symbols.compiled.get(&unit))
        else {
            return;
        };
        let map = self.map;
        if let Some(entry) = marks.iter().find(|mark| mark.kind == MarkKind::Entry)
            && map[entry.scope].parent().is_none()
        {
            let prolog = map.site(Position::at(unit, 0)).and_then(|site| site.owner);
            let is_entrys = prolog.is_none_or(|owner| map[owner] == *entry);
            self.require(is_entrys, Some(entry.position), || "the prolog goes with another step than the entry".into());
        }
        let sites = &map.sites[map.sites.partition_point(|site| site.position.unit < unit)..];
        let starts = sites.iter().map(|site| site.position).take_while(|position| position.unit == unit);
        // All the code of an inlined call is at the one offset of that call.
        let mut calls = HashMap::new();
        for position in starts.chain(bounds.iter().map(|bound| bound.0)) {
            let Some(&(_, Some(il))) = bounds[..bounds.partition_point(|bound| bound.0 <= position)].last() else {
                continue;
            };
            let mut frames = map.source_frames(position);
            let Some((frame, span)) = frames.pop().and_then(|frame| Some((frame, frame.span?))) else { continue };
            if let Some(callee) = frames.last() {
                let call = *calls.entry(map.function_around(callee.scope).0).or_insert(il);
                self.require(call == il, Some(position), || "an inlined call has code that is not that call's".into());
            }
            let Some(own) = self.translate(span) else { continue };
            let is_entry = Some(span) == map[frame.function].span;
            let fits = self.may_own(method, il, own, is_entry, frame.function);
            self.require(fits, Some(position), || {
                "the ReadyToRun tables and the PDB put this code in another step".into()
            });
        }
    }

    /// Code goes with the last sequence point before it. Where that is no step, such as a brace, it goes with the one
    /// before, and so on back to the entry.
    fn may_own(&self, method: &Method, il: IlOffset, owner: Span, is_entry: bool, function: FunctionId) -> bool {
        let map = self.map;
        for &(_, span) in method.points[..method.points.partition_point(|point| point.0 <= il)].iter().rev() {
            // The parts of a switch expression go with the statement around them.
            if owner.contains(span) {
                return true;
            }
            let file = self.documents.iter().position(|&document| document == Some(span.file));
            let Some(file) = file.map(stackmark_map::FileId::from_index) else { return true };
            let mut marks = map.marks_on_line(file, span.start.line).iter().map(|&mark| &map[mark]);
            let is_step = |mark: &Mark| {
                let is_own = matches!(map[map.function_around(mark.scope).0].kind, ScopeKind::Function { function: it } if it == function);
                is_own && mark.span == Span { file, ..span } && !matches!(mark.kind, MarkKind::Entry | MarkKind::Branch)
            };
            if marks.any(is_step) && method.points.iter().filter(|point| point.1 == span).count() == 1 {
                return false;
            }
        }
        is_entry
    }
}

/// The function that a unit is the code of.
fn function_of(map: &SourceMap, unit: UnitId) -> Option<FunctionId> {
    Some(map.source_frames(Position::at(unit, 0)).pop()?.function)
}
