//! Whether a user would see that a map has been changed. It uses the tools alone, and nothing of `verify`.
//!
//! What the tools show with the true map is taken once: every source step of every run, with all frames, variables and
//! globals; how each run ends; the debugger's answers to the questions in the source; coverage; and the profile. Then
//! the same is taken with the mutant, and each claim in it is looked up in the truth.

mod figures;
mod questions;
mod steps;
mod values;

use std::collections::HashSet;

use stackmark_map::target::TargetError;

use self::figures::Figures;
use self::questions::Answers;
use self::steps::Steps;
use crate::runs::Runs;

/// What a mutant does to what the tools show, mildest first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// Nothing.
    Unseen,
    /// They know less, or end with an error, but all that they do show is true.
    Less,
    /// They show a value or a count where the true map has none, so there is nothing to hold it against.
    More,
    /// They show this, and it is not so.
    Untrue(String),
}

impl Effect {
    fn add(&mut self, other: Self) {
        if !self.is_untrue() && other > *self {
            *self = other;
        }
    }

    pub fn is_untrue(&self) -> bool {
        matches!(self, Self::Untrue(_))
    }

    /// For what the truth has and the mutant may lack.
    fn less_if(is_less: bool) -> Self {
        if is_less { Self::Less } else { Self::Unseen }
    }

    /// For something that either side may not know.
    fn of_claim<T: PartialEq + std::fmt::Debug>(what: &str, truth: Option<T>, shown: Option<T>) -> Self {
        match (truth, shown) {
            (Some(truth), Some(shown)) if truth != shown => Self::Untrue(format!("{what} is {shown:?}, not {truth:?}")),
            (Some(_), None) => Self::Less,
            (None, Some(_)) => Self::More,
            _ => Self::Unseen,
        }
    }
}

/// All that the tools show with the true map.
pub struct Oracle {
    steps: Steps,
    answers: Answers,
    figures: Figures,
}

impl Oracle {
    pub fn new(truth: &Runs) -> Self {
        let (steps, answers) = (Steps::of(truth).unwrap(), Answers::of(truth).unwrap());
        Self { steps, answers, figures: Figures::of(truth).unwrap() }
    }

    /// The names of the types of all values that are shown.
    pub fn shown_types(&self) -> HashSet<String> {
        self.steps.shown_types()
    }

    pub fn judge(&self, mutant: &Runs) -> Effect {
        type Tool = fn(&Oracle, &Runs) -> Result<Effect, TargetError>;
        let tools: [Tool; 3] = [
            |oracle, mutant| oracle.steps.judge(mutant),
            |oracle, mutant| oracle.figures.judge(mutant),
            |oracle, mutant| oracle.answers.judge(mutant),
        ];
        let mut effect = Effect::Unseen;
        for tool in tools {
            if !effect.is_untrue() {
                effect.add(tool(self, mutant).unwrap_or(Effect::Less));
            }
        }
        effect
    }
}
