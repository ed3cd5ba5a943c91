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

/// Each kind of answer has its own sequence, so two builds of a program need not ask in the same order.
struct Log {
    input: Box<dyn Read + Send>,
    started: Instant,
    /// By kind.
    answers: [Vec<Vec<u8>>; 4],
}

#[derive(Clone, Copy)]
pub(crate) enum Question {
    Input,
    Date,
    Elapsed,
    Random,
}

/// One run's way through the answers.
pub(crate) struct Answers {
    pub invocation: Invocation,
    /// How many of each kind it has had. Absent for a run that will not be repeated, whose answers are not kept.
    given: Option<[usize; 4]>,
}

impl Invocation {
    /// The first argument is the program's name. `input` is read only as far as the program asks.
    pub fn new(arguments: Vec<String>, input: impl Read + Send + 'static) -> Self {
        let log = Log { input: Box::new(input), started: Instant::now(), answers: Default::default() };
        Self { arguments, log: Arc::new(Mutex::new(log)) }
    }

    pub(crate) fn repeatable(&self) -> Answers {
        Answers { invocation: self.clone(), given: Some([0; 4]) }
    }

    pub(crate) fn once(self) -> Answers {
        Answers { invocation: self, given: None }
    }
}

impl Answers {
    /// At most `length` bytes. A time is 8 bytes of nanoseconds.
    pub fn ask(&mut self, question: Question, length: usize) -> io::Result<Vec<u8>> {
        let mut log = self.invocation.log.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(given) = self.given.as_mut().map(|given| &mut given[question as usize]) else {
            return log.find_out(question, length);
        };
        if *given == log.answers[question as usize].len() {
            let answer = log.find_out(question, length)?;
            log.answers[question as usize].push(answer);
        }
        *given += 1;
        Ok(log.answers[question as usize][*given - 1].iter().copied().take(length).collect())
    }
}

impl Log {
    fn find_out(&mut self, question: Question, length: usize) -> io::Result<Vec<u8>> {
        let nanoseconds = |time: std::time::Duration| (time.as_nanos() as u64).to_le_bytes().to_vec();
        let mut bytes = vec![0; length];
        match question {
            Question::Date => return Ok(nanoseconds(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())),
            Question::Elapsed => return Ok(nanoseconds(self.started.elapsed())),
            Question::Random => getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?,
            Question::Input => {
                let read = self.input.read(&mut bytes)?;
                bytes.truncate(read);
            }
        }
        Ok(bytes)
    }
}
