//! Mapping what a suite compiles, while the suite runs.
//!
//! A map takes a second compilation. On a machine with few cores, that could slow the tests into their timeouts, so
//! while they run we make one map at a time and at a low priority. What is left when they end gets the usual priority.

use std::collections::VecDeque;
use std::thread::{Scope, ScopedJoinHandle};

use anyhow::{Result, anyhow};
use stackmark_tvm_build::Build;
use stackmark_tvm_run::recording::Compilation;

/// What became of a compilation.
pub struct Mapped {
    /// The files that the compiler was given.
    pub entries: Vec<String>,
    pub build: Result<Build>,
}

/// Makes the map of a compilation.
pub type MapOf<'a> = dyn Fn(&Compilation) -> Result<Build> + Sync + 'a;

/// A queue of compilations. Their maps come out in the same order.
pub struct Mapper<'scope, 'env> {
    scope: &'scope Scope<'scope, 'env>,
    map_of: &'env MapOf<'env>,
    waiting: VecDeque<Compilation>,
    running: Option<Job<'scope>>,
}

/// Each has a thread of its own, since a thread cannot take back a priority that it gave up.
struct Job<'scope> {
    entries: Vec<String>,
    thread: ScopedJoinHandle<'scope, Result<Build>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Priority {
    Low,
    Usual,
}

impl<'scope, 'env> Mapper<'scope, 'env> {
    pub fn new(scope: &'scope Scope<'scope, 'env>, map_of: &'env MapOf<'env>) -> Self {
        Self { scope, map_of, waiting: VecDeque::new(), running: None }
    }

    pub fn add(&mut self, compilation: Compilation) {
        self.waiting.push_back(compilation);
    }

    /// Gives the map that is ready, if one is, and starts on the next. Never waits.
    pub fn poll(&mut self) -> Option<Mapped> {
        let done = self.running.take_if(|job| job.thread.is_finished());
        if self.running.is_none() {
            self.running = self.start_next(Priority::Low);
        }
        done.map(Job::wait)
    }

    /// Makes the remaining maps, for when the suite has ended.
    pub fn finish(mut self) -> Vec<Mapped> {
        let mut maps = Vec::new();
        while let Some(job) = self.start_next(Priority::Usual) {
            maps.push(job.wait());
        }
        // The one that was under way is waited for last: on a busy machine it is the slowest.
        self.running.map(Job::wait).into_iter().chain(maps).collect()
    }

    fn start_next(&mut self, priority: Priority) -> Option<Job<'scope>> {
        let (compilation, map_of) = (self.waiting.pop_front()?, self.map_of);
        let entries = compilation.entries.clone();
        let thread = self.scope.spawn(move || {
            if priority == Priority::Low {
                lower_priority();
            }
            map_of(&compilation)
        });
        Some(Job { entries, thread })
    }
}

impl Job<'_> {
    /// A panic costs this map, and not the recording.
    fn wait(self) -> Mapped {
        let build = self.thread.join().unwrap_or_else(|_| Err(anyhow!("Stackmark crashed on it")));
        Mapped { entries: self.entries, build }
    }
}

/// Applies to this thread and to the compiler that it starts. Outside Linux it applies to the rest of this process
/// too, but never to the suite, which has started already.
#[cfg(unix)]
fn lower_priority() {
    let _ = rustix::process::nice(10);
}

#[cfg(not(unix))]
fn lower_priority() {}
