//! The test command that `record` runs, and the signals that are meant for it.
//!
//! The command stays in our process group, so that it can read the terminal and gets Ctrl-C from it. SIGTERM and SIGHUP
//! may come to us alone. We pass them to each process under the command, since a shell between npm and the tests does not.

use std::ffi::{OsString, c_int};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use anyhow::{Context, Result};
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System};

#[cfg(unix)]
const PASSED_ON: &[(c_int, Signal)] =
    &[(signal_hook::consts::SIGTERM, Signal::Term), (signal_hook::consts::SIGHUP, Signal::Hangup)];
#[cfg(not(unix))]
const PASSED_ON: &[(c_int, Signal)] = &[];

/// How often we look for a signal, or for the end of a process.
const TICK: Duration = Duration::from_millis(20);
/// How long the processes that got a signal may go on after the command itself has ended.
const GRACE: Duration = Duration::from_secs(5);
/// For how long a further SIGINT is taken for the same Ctrl-C. The terminal sends one to the whole process group, and
/// `npx` and our own npm package each pass theirs on.
const ECHO: Duration = Duration::from_secs(1);

/// Lets this process outlive the signals that end the tests, so that it can finish the recording. The default
/// catches none.
#[derive(Default)]
pub struct Signals {
    /// The number of one that has not been passed on yet, or 0.
    pending: Arc<AtomicUsize>,
}

impl Signals {
    /// Only a second Ctrl-C ends this process at once, and removes `scratch` first. A second SIGTERM is no sign of
    /// impatience: `timeout` sends two.
    pub fn catch(scratch: &Path) -> Result<Self> {
        let scratch = scratch.to_owned();
        let mut first_interrupt = None;
        ctrlc::set_handler(move || {
            if first_interrupt.get_or_insert_with(Instant::now).elapsed() > ECHO {
                let _ = fs::remove_dir_all(&scratch);
                std::process::exit(130);
            }
        })?;
        let pending = Arc::new(AtomicUsize::new(0));
        for &(number, _) in PASSED_ON {
            signal_hook::flag::register_usize(number, pending.clone(), number as usize)?;
        }
        Ok(Self { pending })
    }

    fn take(&self) -> Option<(c_int, Signal)> {
        let pending = self.pending.swap(0, Ordering::Relaxed);
        PASSED_ON.iter().copied().find(|&(number, _)| number as usize == pending)
    }
}

/// A running test command.
pub struct Suite(Child);

impl Suite {
    /// Starts a command in a folder, with these variables added to our own.
    pub fn start(command: &[OsString], folder: &Path, environment: Vec<(&str, OsString)>) -> Result<Self> {
        let (program, arguments) = command.split_first().context("give a command after `--`")?;
        let cannot_run = || format!("cannot run `{}`", program.display());
        // On Windows `npx` is `npx.cmd`, which only a search like the shell's finds.
        let mut command = Command::new(which::which_in(program, env::var_os("PATH"), folder).with_context(cannot_run)?);
        Ok(Self(command.args(arguments).current_dir(folder).envs(environment).spawn().with_context(cannot_run)?))
    }

    /// Waits for the command, and returns its status as a shell gives it. One that we had to stop has not succeeded.
    pub fn wait(mut self, signals: &Signals) -> Result<i32> {
        let mut stopped = None;
        let status = loop {
            if let Some((number, signal)) = signals.take() {
                let mut family = match stopped {
                    Some((_, family)) => family,
                    None => Family::of(&self.0)?,
                };
                family.signal(signal);
                stopped = Some((number, family));
            }
            if let Some(status) = self.0.try_wait()? {
                break shell_status(status);
            }
            thread::sleep(TICK);
        };
        let Some((number, mut family)) = stopped else { return Ok(status) };

        // npm ends at once, while the tests under it may still be shutting down.
        let deadline = Instant::now() + GRACE;
        while family.is_alive() && Instant::now() < deadline {
            thread::sleep(TICK);
        }
        Ok(if status == 0 { 128 + number } else { status })
    }
}

fn shell_status(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}

/// A process and its descendants. One that is known stays a member after its parent has ended.
struct Family {
    system: System,
    members: Vec<Pid>,
}

impl Family {
    fn of(child: &Child) -> Result<Self> {
        let system = System::new().context("cannot list the processes of the tests")?;
        Ok(Self { system, members: vec![Pid::from_u32(child.id())] })
    }

    fn signal(&mut self, signal: Signal) {
        self.refresh();
        for process in self.members.iter().filter_map(|&member| self.system.process(member)) {
            process.kill_with(signal);
        }
    }

    fn is_alive(&mut self) -> bool {
        self.refresh();
        !self.members.is_empty()
    }

    /// Drops the members that have ended, and adds the children of the others.
    fn refresh(&mut self) {
        let only_parents = ProcessRefreshKind::nothing().without_tasks();
        self.system.refresh_processes_specifics(ProcessesToUpdate::All, true, only_parents);
        let processes = self.system.processes();
        self.members.retain(|member| processes.get(member).is_some_and(|it| it.status() != ProcessStatus::Zombie));
        let mut next = 0;
        while let Some(&parent) = self.members.get(next) {
            for (pid, process) in processes {
                if process.parent() == Some(parent) && !self.members.contains(pid) {
                    self.members.push(*pid);
                }
            }
            next += 1;
        }
    }
}
