//! What the debugger answers to expressions. Constants and the members of types show nowhere else.
//!
//! A comment that starts with `?` lists expressions, with `;` between them. They are asked in the first run, when their
//! line is first reached.

use std::sync::atomic::AtomicBool;

use stackmark_map::target::TargetError;
use stackmark_tools::debugger::{Debugger, Stop, Trigger};

use super::Effect;
use super::values::Shown;
use crate::runs::Runs;

pub struct Answers {
    place: Option<Trigger>,
    /// Each expression with its value, unless the debugger refuses it.
    answers: Vec<(String, Option<Shown>)>,
}

impl Answers {
    pub fn of(runs: &Runs) -> Result<Self, TargetError> {
        for file in runs.map.files.iter().filter(|file| !file.library) {
            for (line, text) in (1..).zip(file.text.as_deref().unwrap_or_default().lines()) {
                let Some((_, list)) = text.split_once(" //? ").or(text.split_once(" ;;? ")) else { continue };
                let place = Trigger::Line { path: file.path.clone(), line, column: None };
                let answers = ask(runs, &place, list.split("; "))?;
                assert!(answers.iter().any(|(_, answer)| answer.is_some()), "nothing on line {line} has an answer");
                return Ok(Self { place: Some(place), answers });
            }
        }
        Ok(Self { place: None, answers: Vec::new() })
    }

    pub fn judge(&self, mutant: &Runs) -> Result<Effect, TargetError> {
        let mut effect = Effect::Unseen;
        let Some(place) = &self.place else { return Ok(effect) };
        let shown = ask(mutant, place, self.answers.iter().map(|(question, _)| question.as_str()))?;
        for ((_, truth), (_, shown)) in self.answers.iter().zip(&shown) {
            effect.add(match (truth, shown) {
                (Some(truth), Some(shown)) => truth.judge(shown),
                _ => Effect::of_claim("", truth.is_some().then_some(()), shown.is_some().then_some(())),
            });
        }
        Ok(effect)
    }
}

fn ask<'q>(
    runs: &Runs,
    place: &Trigger,
    questions: impl Iterator<Item = &'q str>,
) -> Result<Vec<(String, Option<Shown>)>, TargetError> {
    let mut debugger = Debugger::new(runs.clone(), runs.ids().next())?;
    debugger.add_breakpoint(place.clone().into())?;
    let Stop::Breakpoint(_) = debugger.run(&AtomicBool::new(false))? else {
        return Err("the line is not reached".into());
    };
    let (frame, mut answers) = (debugger.frame(0), Vec::new());
    for question in questions {
        let answer = debugger.evaluate(question, frame.as_ref()).ok();
        answers.push((question.to_owned(), answer.map(|value| Shown::named(debugger.machine(), question, value))));
    }
    Ok(answers)
}
