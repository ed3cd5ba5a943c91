//! Typed commands, and the breakpoints that they and the keys set.

use anyhow::{Context, Result, bail};
use stackmark_report::text_with_state;
use stackmark_tools::debugger::{Breakpoint, BreakpointId, ExceptionFilter, Landing, Trigger};
use stackmark_tools::{FileLine, Outline};

use super::{Screen, Tone};

impl Screen<'_> {
    pub(super) fn command(&mut self, text: &str) -> Result<()> {
        match first_word(text) {
            ("", _) => {}
            ("print" | "p", expression) => self.print(expression)?,
            ("break" | "b", place) => self.set_breakpoint(place)?,
            ("log", rest) => {
                let (place, message) = first_word(rest);
                let message = Some(message).filter(|it| !it.is_empty()).context("expected a place and a message")?;
                self.add(Breakpoint { log_message: Some(message.to_owned()), ..self.trigger(place)?.into() })?;
            }
            ("watch" | "w", expression) => self.watch(expression)?,
            ("origin", expression) => self.go_to_origin(expression)?,
            ("delete" | "d", "all") => {
                let all: Vec<_> = self.debugger.breakpoints().map(|(id, ..)| id).collect();
                all.into_iter().try_for_each(|id| self.delete(id))?;
            }
            ("delete" | "d", number) => {
                self.delete(BreakpointId(number.parse().ok().context("expected a breakpoint's number, or `all`")?))?;
            }
            ("catch", which) => self.catch(which)?,
            ("stdlib", state @ ("on" | "off")) => {
                self.debugger.library = state == "on";
                self.say(Tone::Note, format!("steps in the standard library: {state}"));
            }
            ("stdlib", _) => bail!("expected on or off"),
            ("quit" | "q", _) => self.done = true,
            (other, _) => bail!("`{other}` is not a command: ? lists them"),
        }
        Ok(())
    }

    /// Sets a breakpoint from `PLACE [hits COUNT] [if CONDITION]`.
    pub fn set_breakpoint(&mut self, text: &str) -> Result<()> {
        let (place, hit_condition, condition) = clauses(text);
        self.add(Breakpoint { hit_condition, condition, ..self.trigger(place)?.into() })
    }

    /// Chooses the exceptions to stop for from `[all | caught | uncaught | none] [[except] CODES]`.
    pub fn catch(&mut self, text: &str) -> Result<()> {
        let (kind, codes) = match first_word(text) {
            ("", _) => bail!("expected all, caught, uncaught or none, or exit codes"),
            ("none", codes) if !codes.is_empty() => bail!("`none` takes no exit codes"),
            (kind @ ("all" | "caught" | "uncaught" | "none"), codes) => (kind, codes),
            _ => ("uncaught", text.trim()),
        };
        let has = |wanted| kind == wanted || kind == "all";
        self.debugger.exceptions =
            ExceptionFilter::new(has("caught"), has("uncaught"), &self.debugger.exit_codes(codes)?);
        self.say(Tone::Note, format!("exceptions that stop: {kind} {codes}").trim_end());
        Ok(())
    }

    pub(super) fn watch(&mut self, text: &str) -> Result<()> {
        let (expression, hit_condition, condition) = clauses(text);
        let target = self.debugger.data_target(expression, self.frame().as_ref())?;
        self.add(Breakpoint { hit_condition, condition, ..Trigger::Data(target).into() })
    }

    pub(super) fn go_to_origin(&mut self, expression: &str) -> Result<()> {
        let stop = self.debugger.trace_origin(expression, self.frame().as_ref(), &self.interrupt)?;
        self.stopped(stop)
    }

    pub(super) fn add(&mut self, breakpoint: Breakpoint) -> Result<()> {
        let placed = self.debugger.add_breakpoint(breakpoint.clone())?;
        self.say(Tone::Note, describe(placed.id, &breakpoint, placed.landing.as_ref()));
        Ok(())
    }

    pub(super) fn delete(&mut self, id: BreakpointId) -> Result<()> {
        if !self.debugger.remove_breakpoint(id) {
            bail!("there is no breakpoint {}", id.0);
        }
        self.say(Tone::Note, format!("removed breakpoint {}", id.0));
        Ok(())
    }

    /// The path of the file in the source pane.
    pub(super) fn path(&self) -> Result<String> {
        Ok(self.debugger.map()[self.file.context("no file is shown")?].path.clone())
    }

    fn print(&mut self, expression: &str) -> Result<()> {
        let value = self.debugger.evaluate(expression, self.frame().as_ref())?;
        let text = text_with_state(&Outline::of(self.debugger.machine(), &value));
        self.say(Tone::Plain, format!("{expression}: {} = {text}", value.ty));
        Ok(())
    }

    fn trigger(&self, place: &str) -> Result<Trigger> {
        if let Ok(FileLine { file, line }) = place.parse() {
            return Ok(Trigger::Line { path: file, line, column: None });
        }
        Ok(match place.parse() {
            Ok(line) => Trigger::Line { path: self.path()?, line, column: None },
            Err(_) if place.is_empty() => bail!("expected LINE, FILE:LINE or FUNCTION"),
            Err(_) => Trigger::Function(place.to_owned()),
        })
    }
}

pub(super) fn describe(id: BreakpointId, breakpoint: &Breakpoint, landing: Option<&Landing>) -> String {
    let place = landing.map(|it| format!("{}:{}", it.path, it.span.start.line)).unwrap_or_default();
    let what = match &breakpoint.trigger {
        Trigger::Line { .. } => format!("at {place}"),
        Trigger::Function(name) => format!("on {name} at {place}"),
        Trigger::Data(target) => format!("on changes in {}", target.expression()),
    };
    let clauses =
        [("hits", &breakpoint.hit_condition), ("if", &breakpoint.condition), ("logs", &breakpoint.log_message)];
    let clauses = clauses.into_iter().filter_map(|(word, text)| Some(format!(" {word} {}", text.as_ref()?)));
    format!("breakpoint {} {what}{}", id.0, clauses.collect::<String>())
}

fn first_word(text: &str) -> (&str, &str) {
    text.trim().split_once(' ').map_or((text.trim(), ""), |(word, rest)| (word, rest.trim_start()))
}

/// The subject, the hit count and the condition.
fn clauses(text: &str) -> (&str, Option<String>, Option<String>) {
    fn split<'a>(text: &'a str, word: &str) -> (&'a str, Option<String>) {
        text.split_once(word).map_or((text, None), |(before, after)| (before, Some(after.trim().to_owned())))
    }
    let (text, condition) = split(text, " if ");
    let (subject, hits) = split(text, " hits ");
    (subject.trim(), hits, condition)
}
