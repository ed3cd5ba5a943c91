//! The least coverage that passes.

use std::str::FromStr;

use super::{Coverage, Ratio, Summary};

/// A reason names so many files.
const MOST_NAMED: usize = 5;

/// The least share of lines, branches or functions that must be covered: `90`, or `branches=75`.
#[derive(Clone, Copy, Debug)]
pub struct Threshold {
    measure: &'static str,
    ratio: fn(&Summary) -> Option<Ratio>,
    percent: f64,
}

impl FromStr for Threshold {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (measure, percent) = text.split_once('=').unwrap_or(("lines", text));
        let (measure, ratio): (_, fn(&Summary) -> Option<Ratio>) = match measure {
            "lines" => ("lines", |it| it.lines),
            "branches" => ("branches", |it| it.branches),
            "functions" => ("functions", |it| Some(it.functions)),
            _ => return Err("expected lines, branches or functions before the `=`"),
        };
        let percent = percent.trim_end_matches('%').parse().ok().filter(|percent| (0.0..=100.0).contains(percent));
        Ok(Self { measure, ratio, percent: percent.ok_or("expected a percentage from 0 to 100")? })
    }
}

impl Threshold {
    /// Why `coverage` does not reach it, if it does not. A figure that is not known reaches none, but a program that
    /// is known to have no branch misses none.
    pub fn shortfall(&self, coverage: &Coverage) -> Option<String> {
        let Self { measure, percent, .. } = *self;
        let Some(ratio @ Ratio { covered, total, unplaced, unobserved }) = (self.ratio)(&coverage.summary) else {
            let lacking = coverage.files.iter().filter(|file| (self.ratio)(&file.summary).is_none());
            let mut names: Vec<_> = lacking.map(|file| file.file.as_str()).collect();
            if names.len() > MOST_NAMED {
                names.splice(MOST_NAMED.., ["more"]);
            }
            let names = names.join(", ");
            return Some(format!("there is no figure for {measure}, since the map of {names} has no {measure}"));
        };
        match ratio.percent() {
            Some(reached) if reached < percent => {
                Some(format!("{covered} of {total} {measure} are covered, which is under {percent}%"))
            }
            None if unplaced > 0 => Some(format!("there is no figure for {measure}, since all of them are unplaced")),
            None if unobserved > 0 => Some(format!("there is no figure for {measure}, since none of them is observed")),
            _ => None,
        }
    }
}
