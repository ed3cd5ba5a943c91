//! All that a program learns from outside, kept so that it can be run again to the same effect.

use std::io::{self, Read};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Instant, SystemTime};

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
    /// By kind.
    recorded: [Vec<Vec<u8>>; 4],
}

#[derive(Clone, Copy)]
pub(crate) enum InputKind {
    Stdin,
    Date,
    Elapsed,
    Random,
}

/// How far one run has read the log. Past its end, inputs come from the system and are added to it.
pub(crate) struct Inputs {
    pub invocation: Invocation,
    /// How many of each kind it has had. Absent for a run that will not be repeated, whose inputs are not kept.
    given: Option<[usize; 4]>,
}

impl Invocation {
    /// The first argument is the program's name. `input` is read only as far as the program asks.
    pub fn new(arguments: Vec<String>, input: impl Read + Send + 'static) -> Self {
        let log = Log { input: Box::new(input), started: Instant::now(), recorded: Default::default() };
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
        if *given == log.recorded[kind as usize].len() {
            let input = log.read_from_system(kind, length)?;
            log.recorded[kind as usize].push(input);
        }
        *given += 1;
        Ok(log.recorded[kind as usize][*given - 1].iter().copied().take(length).collect())
    }
}

impl Log {
    fn read_from_system(&mut self, kind: InputKind, length: usize) -> io::Result<Vec<u8>> {
        let nanoseconds = |time: std::time::Duration| (time.as_nanos() as u64).to_le_bytes().to_vec();
        let mut bytes = vec![0; length];
        match kind {
            InputKind::Date => return Ok(nanoseconds(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())),
            InputKind::Elapsed => return Ok(nanoseconds(self.started.elapsed())),
            InputKind::Random => getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?,
            InputKind::Stdin => {
                let read = self.input.read(&mut bytes)?;
                bytes.truncate(read);
            }
        }
        Ok(bytes)
    }
}
