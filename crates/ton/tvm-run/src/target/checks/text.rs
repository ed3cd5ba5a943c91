//! A map's spans and names, against the text that it holds. Nothing is parsed, so this holds for Tolk and FunC alike.

use stackmark_map::target::Finding;
use stackmark_map::{Mark, MarkKind, Position, ScopeKind, SourceMap, Span, Statement, StatementKind};

struct Checker<'a> {
    map: &'a SourceMap,
    findings: Vec<Finding>,
}

pub(super) fn check(map: &SourceMap) -> Vec<Finding> {
    let mut checker = Checker { map, findings: Vec::new() };
    // Code without source that a contract reaches is in its map as a listing, which has no names or `return`.
    for mark in map.marks.iter().filter(|mark| !mark.approximate && !map[mark.span.file].is_listing()) {
        checker.check_mark(mark);
    }
    for statement in &map.statements {
        checker.check_statement(statement);
    }
    for decision in &map.decisions {
        checker.text(decision.span, None, "a decision");
    }
    for scope in &map.scopes {
        let ScopeKind::Inlined { parent, call_site, .. } = scope.kind else { continue };
        let marks = map.marks_on_line(call_site.file, call_site.start.line).iter().map(|&mark| &map[mark]);
        let mut in_caller = marks.filter(|mark| map.function_around(mark.scope).0 == map.function_around(parent).0);
        checker.require(in_caller.any(|mark| mark.span == call_site), None, call_site, "an inlined call has no step");
    }

    if let Some(texts) = map.files.iter().map(|file| file.text.as_deref()).collect::<Option<Vec<_>>>() {
        for name in map.constants.iter().map(|constant| &constant.name) {
            // A map of several programs may put a program's name first.
            let own = name.rsplit("::").next().unwrap_or(name);
            if !texts.iter().any(|text| text.contains(own)) {
                checker.findings.push(Finding { position: None, message: format!("no file has a constant `{name}`") });
            }
        }
    }
    checker.findings
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

impl<'a> Checker<'a> {
    fn require(&mut self, holds: bool, position: Option<Position>, span: Span, what: &str) {
        if !holds {
            let (path, start) = (&self.map[span.file].path, span.start);
            self.findings
                .push(Finding { position, message: format!("{what}, at {path}:{}:{}", start.line, start.column) });
        }
    }

    /// The source of a span, if its file has a text and the span is whole tokens of that.
    fn text(&mut self, span: Span, position: Option<Position>, what: &str) -> Option<&'a str> {
        self.map[span.file].text.as_ref()?;
        // Tolk's own ranges are empty for the value of a bare `return`, and end too early after a quoted name.
        if self.map.span_text(span).is_some_and(|text| text.is_empty() || text.contains('`')) {
            return None;
        }
        let text = self.map.span_text(span).filter(|text| {
            let (before, after) = self.around(span);
            let cuts_start = before.ends_with(is_in_word) && text.starts_with(is_in_word);
            let cuts_end = text.ends_with(is_in_word) && after.starts_with(is_in_word);
            !text.is_empty() && text.trim() == *text && !cuts_start && !cuts_end
        });
        self.require(text.is_some(), position, span, &format!("{what} does not start and end with a token"));
        text
    }

    /// What its first line has before a span, and its last line after it.
    fn around(&self, span: Span) -> (String, String) {
        let line = |number| self.map.line_text(span.file, number).unwrap_or_default().chars();
        let before = line(span.start.line).take(span.start.column.saturating_sub(1) as usize);
        (before.collect(), line(span.end.line).skip(span.end.column.saturating_sub(1) as usize).collect())
    }

    fn check_mark(&mut self, mark: &Mark) {
        let (map, position) = (self.map, Some(mark.position));
        if let Some(statement) = mark.statement.filter(|_| mark.kind != MarkKind::Exit) {
            self.require(
                map[statement].span.contains(mark.span),
                position,
                mark.span,
                "a mark is outside its statement",
            );
        }
        if let Some(arm) = mark.arm {
            self.require(
                map[arm.decision].span.contains(mark.span),
                position,
                mark.span,
                "an arm is outside its decision",
            );
        }
        let (copy, function) = map.function_around(mark.scope);
        let is_name = map[function].span == Some(mark.span);
        // The compiler's range for a lambda or a quoted name is not always whole tokens.
        if is_name || mark.kind == MarkKind::Entry {
            return self.require(is_name, position, mark.span, "an entry is not at its function's name");
        }
        if let Some(text) = self.text(mark.span, position, "a mark")
            && mark.kind == MarkKind::Exit
        {
            let on_its_line = map.marks_on_line(mark.span.file, mark.span.start.line);
            let is_stop =
                on_its_line.iter().any(|&it| (map[it].kind, map[it].span) == (MarkKind::Statement, mark.span));
            let is_statement = mark.statement.is_some_and(|statement| map[statement].span == mark.span);
            let is_end = text == "}" && map[copy].span.is_none_or(|function| function.end == mark.span.end);
            let is_return = is_statement || is_stop && text.starts_with("return");
            self.require(is_return || is_end, position, mark.span, "an exit is at no `return` and no end");
        }
    }

    fn check_statement(&mut self, statement: &Statement) {
        let Some(text) = self.text(statement.span, None, "a statement") else { return };
        let fits = match statement.kind {
            StatementKind::Throw => text.starts_with("throw"),
            StatementKind::Assert => text.starts_with("assert") || text.starts_with("throw_"),
            _ => true,
        };
        self.require(fits, None, statement.span, "a statement is said to throw");

        let Some(condition) = statement.condition else { return };
        let Some(text) = self.text(condition, None, "a condition") else { return };
        // A failed assertion is reported by this text, which is an argument of it.
        let (before, after) = self.around(condition);
        let is_opened = before.trim_end().ends_with(['(', ',']) || before.trim().is_empty() || text.starts_with('(');
        let is_closed =
            after.trim_start().starts_with([')', ',', '/', ';']) || after.trim().is_empty() || text.ends_with(')');
        let is_argument = statement.kind != StatementKind::Assert || is_opened && is_closed;
        let is_within = statement.span.contains(condition) && statement.span.start != condition.start;
        self.require(is_within && is_argument, None, condition, "a condition is not its statement's");
    }
}
