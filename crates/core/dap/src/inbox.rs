//! Requests, read on a thread of their own so that one can stop the debugger while it runs.
//!
//! The flags are a function of what is waiting, and change only under the lock. So no request to pause is missed, and
//! none that was already answered stops a later motion.

use std::collections::VecDeque;
use std::io::{BufReader, Read};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use crate::protocol::{Request, RequestMessage};
use crate::refusal::Refusal;
use crate::wire::{self, ServeError};

pub(crate) enum Incoming {
    /// A request, or why it is none that this server understands.
    Request { seq: u32, command: String, request: Result<Request, Refusal> },
    /// A message that has no number to answer to.
    Malformed(serde_json::Error),
    /// Nothing follows.
    End(Result<(), ServeError>),
}

impl Incoming {
    fn parse(content: &[u8]) -> Self {
        match serde_json::from_slice(content) {
            Ok(RequestMessage { seq, command, arguments }) => {
                Self::Request { seq, request: Request::parse(&command, arguments), command }
            }
            Err(error) => Self::Malformed(error),
        }
    }

    fn is_urgent(&self) -> bool {
        match self {
            Self::Request { request, .. } => {
                matches!(request, Ok(Request::Pause | Request::Restart(_) | Request::Terminate | Request::Disconnect))
            }
            Self::Malformed(_) => false,
            Self::End(_) => true,
        }
    }
}

#[derive(Default)]
pub(crate) struct Inbox {
    waiting: Mutex<Waiting>,
    arrival: Condvar,
    /// Whether anything is waiting.
    pub any: AtomicBool,
    /// Whether something is waiting that ends the present motion.
    pub urgent: AtomicBool,
}

#[derive(Default)]
struct Waiting {
    queue: VecDeque<Incoming>,
    urgent: usize,
}

impl Inbox {
    /// The thread lasts as long as `input` does.
    pub fn reading(input: impl Read + Send + 'static) -> Arc<Self> {
        let inbox = Arc::new(Self::default());
        let shared = inbox.clone();
        std::thread::spawn(move || {
            let mut input = BufReader::new(input);
            let end = loop {
                match wire::read(&mut input) {
                    Ok(Some(content)) => shared.push(Incoming::parse(&content)),
                    Ok(None) => break Ok(()),
                    Err(error) => break Err(error),
                }
            };
            shared.push(Incoming::End(end));
        });
        inbox
    }

    /// Waits for the next message.
    pub fn next(&self) -> Incoming {
        let mut waiting = self.lock();
        loop {
            if let Some(incoming) = waiting.queue.pop_front() {
                waiting.urgent -= usize::from(incoming.is_urgent());
                self.publish(&waiting);
                return incoming;
            }
            waiting = self.arrival.wait(waiting).unwrap_or_else(PoisonError::into_inner);
        }
    }

    fn push(&self, incoming: Incoming) {
        let mut waiting = self.lock();
        waiting.urgent += usize::from(incoming.is_urgent());
        waiting.queue.push_back(incoming);
        self.publish(&waiting);
        self.arrival.notify_one();
    }

    fn publish(&self, waiting: &Waiting) {
        self.any.store(!waiting.queue.is_empty(), Ordering::Relaxed);
        self.urgent.store(waiting.urgent > 0, Ordering::Relaxed);
    }

    fn lock(&self) -> MutexGuard<'_, Waiting> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
