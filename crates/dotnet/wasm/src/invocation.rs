//! All that a program learns from outside, kept so that it can be run again to the same effect.
//!
//! An endless loop may ask without end, so what is kept grows only with what is new: equal answers are kept once, the
//! clocks grow coarse, and random bytes come from a seed.

use std::io::{self, Read};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use sha2::{Digest, Sha256};

/// How many readings of a clock are exact.
const EXACT_READINGS: usize = 1 << 16;
/// After those, a clock moves on by at least so many nanoseconds, or not at all.
const COARSE_TICK: u64 = 4_000_000;

/// A program's arguments and standard input. Every run with clones of one gets the same input, times and random bytes.
#[derive(Clone)]
pub struct Invocation {
    pub(crate) arguments: Vec<String>,
    log: Arc<Mutex<Log>>,
}

/// Each kind of input has its own sequence, so two builds of a program need not read in the same order.
struct Log {
    input: Box<dyn Read + Send>,
    started: Instant,
    seed: Option<[u8; 32]>,
    lines: Answers<Vec<u8>>,
    /// The date, and the time since the start.
    clocks: [Answers<u64>; 2],
}

/// The answers to one kind of question.
#[derive(Default)]
struct Answers<T> {
    count: usize,
    /// Each answer that differs from the one before, with its number.
    changes: Vec<(usize, T)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum InputKind {
    Date,
    Elapsed,
    Stdin,
    Random,
}

/// How far one run has read the log. Past its end, inputs come from the system and are added to it.
#[derive(Clone)]
pub(crate) struct Inputs {
    pub invocation: Invocation,
    /// How many of each kind it has had. Absent for a run that will not be repeated, whose inputs are not kept.
    given: Option<[usize; 4]>,
}

impl Invocation {
    /// The first argument is the program's name. `input` is read only as far as the program asks.
    pub fn new(arguments: Vec<String>, input: impl Read + Send + 'static) -> Self {
        let (lines, clocks) = Default::default();
        let log = Log { input: Box::new(input), started: Instant::now(), seed: None, lines, clocks };
        Self { arguments, log: Arc::new(Mutex::new(log)) }
    }

    pub(crate) fn repeatable(&self) -> Inputs {
        Inputs { invocation: self.clone(), given: Some([0; 4]) }
    }

    pub(crate) fn once(self) -> Inputs {
        Inputs { invocation: self, given: None }
    }
}

impl Inputs {
    /// At most `length` bytes. A time is 8 bytes of nanoseconds.
    pub fn read(&mut self, kind: InputKind, length: usize) -> io::Result<Vec<u8>> {
        let mut log = self.invocation.log.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(given) = self.given.as_mut().map(|given| &mut given[kind as usize]) else {
            return log.read_from_system(kind, length);
        };
        let mut bytes = log.answer(kind, *given, length)?;
        *given += 1;
        bytes.truncate(length);
        Ok(bytes)
    }
}

impl Log {
    /// The answer with this number, which is new or has been given before.
    fn answer(&mut self, kind: InputKind, number: usize, length: usize) -> io::Result<Vec<u8>> {
        match kind {
            InputKind::Stdin => {
                if number == self.lines.count {
                    let bytes = self.read_from_system(kind, length)?;
                    self.lines.add(bytes);
                }
                Ok(self.lines.get(number).clone())
            }
            InputKind::Date | InputKind::Elapsed => {
                let (time, clock) = (self.time(kind), &mut self.clocks[kind as usize]);
                if number == clock.count {
                    let is_coarse = clock.changes.len() >= EXACT_READINGS;
                    let last = clock.changes.last().map_or(0, |&(_, last)| last);
                    clock.add(if is_coarse && time.abs_diff(last) < COARSE_TICK { last } else { time });
                }
                Ok(clock.get(number).to_le_bytes().to_vec())
            }
            InputKind::Random => {
                let seed = match self.seed {
                    Some(seed) => seed,
                    None => Sha256::digest(self.read_from_system(kind, 32)?).into(),
                };
                self.seed = Some(seed);
                let start = Sha256::new().chain_update(seed).chain_update(number.to_le_bytes());
                let block = |index: usize| start.clone().chain_update(index.to_le_bytes()).finalize();
                Ok((0..length.div_ceil(32)).flat_map(block).collect())
            }
        }
    }

    fn read_from_system(&mut self, kind: InputKind, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        match kind {
            InputKind::Date | InputKind::Elapsed => return Ok(self.time(kind).to_le_bytes().to_vec()),
            InputKind::Random => getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?,
            InputKind::Stdin => {
                let read = self.input.read(&mut bytes)?;
                bytes.truncate(read);
            }
        }
        Ok(bytes)
    }

    fn time(&self, clock: InputKind) -> u64 {
        let time: Duration = match clock {
            InputKind::Date => SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
            _ => self.started.elapsed(),
        };
        time.as_nanos() as u64
    }
}

impl<T: PartialEq> Answers<T> {
    fn add(&mut self, answer: T) {
        if self.changes.last().is_none_or(|(_, last)| *last != answer) {
            self.changes.push((self.count, answer));
        }
        self.count += 1;
    }

    fn get(&self, number: usize) -> &T {
        &self.changes[self.changes.partition_point(|&(first, _)| first <= number) - 1].1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn endless_questions_are_answered_alike_and_not_all_kept() {
        let invocation = Invocation::new(Vec::new(), "a".as_bytes());
        let answers = |kind, count| {
            let mut inputs = invocation.repeatable();
            (0..count).map(|_| inputs.read(kind, 8).unwrap()).collect::<Vec<_>>()
        };
        for (kind, count) in
            [(InputKind::Elapsed, 2 * EXACT_READINGS), (InputKind::Stdin, 100), (InputKind::Random, 100)]
        {
            assert_eq!(answers(kind, count), answers(kind, count));
        }
        let random = answers(InputKind::Random, 2);
        assert_ne!(random[0], random[1]);
        let log = invocation.log.lock().unwrap();
        assert_eq!(log.lines.changes, [(0, b"a".to_vec()), (1, Vec::new())]);
        assert!(log.clocks[InputKind::Elapsed as usize].changes.len() < EXACT_READINGS * 3 / 2);
    }
}
