//! Finding where the last steps of an execution begin, and where it throws, without reading any value.

use std::collections::BTreeMap;
use std::ops::Range;

use stackmark_map::SourceMap;
use stackmark_map::target::{Event, TargetError};

use super::{StepKind, StepOptions};
use crate::cursor::{Cursor, Phase};
use crate::debugger::Exception;

/// About how many instructions a statement takes. It is only the first guess at the length of a stretch.
const INSTRUCTIONS_PER_STEP: u64 = 16;
/// A stretch with more than so many times the wanted steps is given up for a shorter one.
const MOST_EXCESS: usize = 2;

/// The steps from some moment to the end.
pub(super) struct Survey {
    marks: usize,
    /// By the number of the machine's steps behind them.
    pub throws: BTreeMap<u64, StepKind>,
}

impl Survey {
    /// Surveys enough of the end for the wanted steps, and leaves the cursor where that begins.
    pub fn of_ending(map: &SourceMap, cursor: &mut Cursor<'_>, options: StepOptions) -> Result<Self, TargetError> {
        if cursor.machine().skipper().is_some() {
            let start = start_of_ending(map, cursor, options)?;
            skip_to(map, cursor, start)?;
            let survey = Self::of_rest(map, cursor, options)?;
            skip_to(map, cursor, start)?;
            return Ok(survey);
        }
        // Last-seen values are gathered on the way, so this cursor must come all the way from the start.
        let start = cursor.bookmark(None);
        let survey = Self::of_rest(map, cursor, options)?;
        cursor.restore(&start)?;
        Ok(survey)
    }

    pub fn steps(&self) -> usize {
        self.marks + self.throws.len()
    }

    fn of_rest(map: &SourceMap, cursor: &mut Cursor<'_>, options: StepOptions) -> Result<Self, TargetError> {
        let (start, mut marks) = (cursor.now().steps, 0);
        let mut exceptions = BTreeMap::new();
        let mut note = |behind, event| match event {
            Event::Throw { code } => _ = exceptions.insert(behind, uncaught(code, None)),
            Event::Catch => {
                if let Some(mut latest) = exceptions.last_entry() {
                    latest.get_mut().caught = true;
                }
            }
            Event::Call(_) | Event::Return(_) | Event::Cost { .. } => {}
        };
        while let Some(mark) = cursor.advance(map, u64::MAX, &mut note)? {
            marks += usize::from(options.stops_at(map, &map[mark]));
        }

        let mut throws: BTreeMap<_, _> = exceptions.into_iter().map(|(at, it)| (at, StepKind::Throw(it))).collect();
        let outcome = cursor.machine().outcome().ok_or("the machine stopped before its execution ended")?;
        match &outcome.failure {
            Some(failure) if failure.step >= start => {
                throws.insert(failure.step, StepKind::Failure(uncaught(outcome.exit_code, failure.meaning.clone())));
            }
            Some(_) => {}
            // A throw that ends an execution in success is just a way to return.
            None => _ = throws.remove(&cursor.now().steps.saturating_sub(1)),
        }
        Ok(Self { marks, throws })
    }
}

fn uncaught(code: i64, meaning: Option<String>) -> Exception {
    Exception { code, object: None, caught: false, meaning }
}

fn skip_to(map: &SourceMap, cursor: &mut Cursor<'_>, behind: u64) -> Result<(), TargetError> {
    cursor.machine_mut().go_to(behind)?;
    cursor.stand(map, Phase::Before);
    Ok(())
}

/// For a machine that skips, whose run may be far too long to step through: a moment that has the wanted number of
/// steps after it, and not many more. It goes back from the end in stretches, which grow while they have few steps.
fn start_of_ending(map: &SourceMap, cursor: &mut Cursor<'_>, options: StepOptions) -> Result<u64, TargetError> {
    skip_to(map, cursor, u64::MAX)?;
    let (mut start, mut found) = (cursor.now().steps, 0);
    let mut length = (options.most as u64).saturating_mul(INSTRUCTIONS_PER_STEP).max(1);
    while start > 0 && found <= options.most {
        let stretch = start.saturating_sub(length)..start;
        let marks = count_marks(map, cursor, &stretch, options)?;
        if marks > options.most.saturating_mul(MOST_EXCESS) && length > 1 {
            length = (stretch.end - stretch.start).div_ceil(2);
            continue;
        }
        (start, found, length) = (stretch.start, found + marks, length.saturating_mul(2));
    }
    Ok(start)
}

/// It stops counting once there are too many.
fn count_marks(
    map: &SourceMap,
    cursor: &mut Cursor<'_>,
    stretch: &Range<u64>,
    options: StepOptions,
) -> Result<usize, TargetError> {
    skip_to(map, cursor, stretch.start)?;
    let mut marks = 0;
    while marks <= options.most.saturating_mul(MOST_EXCESS)
        && let Some(mark) = cursor.advance(map, stretch.end - 1, |_, _| {})?
    {
        marks += usize::from(options.stops_at(map, &map[mark]));
    }
    Ok(marks)
}
