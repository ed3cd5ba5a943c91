//! One instance of a library with its tape: how each call ends, and a machine at the start of any of them.

use std::io;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use stackmark_interop::tape::Call;
use stackmark_map::target::Outcome;

use super::live::HostOf;
use super::{Live, Player};
use crate::engine::{Purpose, compile, on_large_stack};
use crate::error::{Error, Result};
use crate::host::{Console, Host, linker};
use crate::replay::Program;
use crate::{Invocation, Module, Stride};

/// A module, with what its instances share.
pub(crate) struct Library {
    pub module: Arc<Module>,
    program: Made<Arc<Program>>,
    compiled: Made<wasmtime::Module>,
}

pub(crate) struct Instance {
    pub library: Arc<Library>,
    pub name: String,
    pub tape: Arc<[u8]>,
    pub calls: Vec<Call>,
    /// Unless it is empty, what memory holds from the top of the stack on before the first call.
    pub start: Vec<u8>,
    /// Where standard input, the clocks and random bytes come from if the tape has none.
    pub live_inputs: Option<Invocation>,
    /// How many of the calls anyone will ask about.
    pub needed: usize,
    verdicts: Made<Vec<Verdict>>,
}

/// How a call ends at full speed, or why its replay is not the recorded run.
pub(crate) type Verdict = Result<Outcome, String>;

pub(crate) type Running = Live<Host<Vec<u8>>, Vec<u8>>;

impl Library {
    pub fn new(module: Arc<Module>) -> Arc<Self> {
        Arc::new(Self { module, program: Made::new(), compiled: Made::new() })
    }

    pub fn program(&self) -> Result<Arc<Program>> {
        let make = || Ok(Program::new(self.module.clone(), Stride::UserCode)?.into());
        self.program.get_or(make).cloned()
    }

    fn compiled(&self) -> Result<&wasmtime::Module> {
        self.compiled.get_or(|| compile(self.module.wasm(), Purpose::Running, self.module.cache.as_deref()))
    }
}

impl Instance {
    pub fn new(library: Arc<Library>, name: String, tape: Vec<u8>, calls: Vec<Call>) -> Self {
        let (tape, verdicts) = (tape.into(), Made::new());
        Self { library, name, tape, calls, start: Vec::new(), live_inputs: None, needed: 0, verdicts }
    }

    /// The host before the first call.
    pub fn host<C: Console>(&self, console: C) -> Host<C> {
        // The loader has no arguments and no input to give.
        let invocation = self.live_inputs.clone().unwrap_or_else(|| Invocation::new(Vec::new(), io::empty()));
        let mut host = Host::new(invocation.repeatable(), console);
        let interface = self.library.module.interface().clone();
        host.player = Some(Player::new(interface, self.tape.clone(), self.live_inputs.is_none()));
        host
    }

    /// The instance before its first call, at full speed.
    pub fn begin(&self) -> Result<Running> {
        let compiled = self.library.compiled()?;
        let host_of: HostOf<Host<Vec<u8>>, Vec<u8>> = |host| Some(host);
        Live::new(&linker(compiled, host_of)?, compiled, (self.host(Vec::new()), host_of), &self.start)
    }

    /// That of the call with this index. The first question runs all the calls.
    pub fn verdict(&self, call: usize) -> Result<&Verdict> {
        Ok(&self.verdicts.get_or(|| on_large_stack(|| self.judge_all()))?[call])
    }

    fn judge_all(&self) -> Result<Vec<Verdict>> {
        let (mut running, mut verdicts) = (self.begin()?, Vec::new());
        while verdicts.len() < self.needed {
            match running.call_next() {
                Ok(conclusion) => {
                    let printed = std::mem::take(&mut running.store.data_mut().console);
                    verdicts.push(Ok(conclusion.outcome(&printed, 0)));
                }
                Err(Error::Departed(why)) => {
                    verdicts.push(Err(why));
                    verdicts.resize(self.needed, Err("an earlier call of its instance cannot be".to_owned()));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(verdicts)
    }
}

/// Something that takes long to make, and that threads wait for while one of them does.
struct Made<T>(OnceLock<T>, Mutex<()>);

impl<T> Made<T> {
    fn new() -> Self {
        Self(OnceLock::new(), Mutex::new(()))
    }

    fn get_or(&self, make: impl FnOnce() -> Result<T>) -> Result<&T> {
        let _turn = self.1.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = self.0.get() {
            return Ok(value);
        }
        let value = make()?;
        Ok(self.0.get_or_init(|| value))
    }
}
