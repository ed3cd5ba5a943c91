//! An unmodified module under the engine's guest-debug interface, for other debuggers.
//!
//! The guest runs on a fiber of this thread, inside a future that owns its store. A [`Watcher`] sees every breakpoint
//! from within that future, which is cheap, and says when to pause. While it is paused, the future serves its owner's
//! requests to look at the guest. So nothing runs but during a call of [`Debuggee::resume`] or [`Debuggee::inspect`].

use std::cell::RefCell;
use std::future::{Future, poll_fn};
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};

use wasmtime::{AsContextMut, DebugEvent, DebugHandler, Store, StoreContextMut};

use crate::engine::{Purpose, compile};
use crate::error::{Error, Result};
use crate::guest::{Guest, StoreData};
use crate::host::{Host, linker};
use crate::run::memory;
use crate::{Ending, Invocation, Module};

/// About how many instructions run between two [`GuestEvent::Tick`]s.
const TICK: u64 = 1 << 18;

/// Decides where a guest pauses.
pub trait Watcher: Send + 'static {
    /// Whether to pause here.
    fn pauses(&mut self, event: GuestEvent, guest: &mut Guest<'_>) -> bool;
}

/// Something that a guest does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GuestEvent {
    /// An instruction is about to run that has a breakpoint, or any instruction while single-stepping.
    Breakpoint,
    /// It has run for a while, and is at the head of a loop or a function. Every run has these at the same moments.
    Tick,
    /// A wasm exception is about to unwind the stack.
    Unwinding,
    /// It has trapped, and the stack is still whole.
    Trap,
}

/// A module that is compiled for debugging. Clones share the code.
#[derive(Clone)]
pub struct Debuggable(wasmtime::Module);

/// One run, paused. It starts out before the first instruction.
pub struct Debuggee<W> {
    engine: wasmtime::Engine,
    future: RefCell<Pin<Box<dyn Future<Output = Result<()>>>>>,
    mailbox: Mailbox<W>,
    /// Absent only while the guest runs.
    state: Option<RunState<W>>,
    ending: Option<Ending>,
    /// Whether the future has ended with an error, and so must not be polled again.
    has_failed: bool,
}

/// What passes between the two sides: the store has it while the guest runs, and the [`Debuggee`] while it is paused.
struct RunState<W> {
    watcher: Box<W>,
    host: Box<Host<Vec<u8>>>,
}

/// Something that the owner wants done with the paused guest.
type Request = Box<dyn FnOnce(&mut Guest<'_>) + Send>;

/// What the owner and the future leave for each other.
struct Mail<W> {
    state: Option<RunState<W>>,
    request: Option<Request>,
    /// Whether the guest has yielded for fuel, and has not yet had its tick.
    is_tick_due: bool,
    ending: Option<Ending>,
}

struct Mailbox<W>(Arc<Mutex<Mail<W>>>);

struct Handler<W>(Mailbox<W>);

impl Module {
    /// Compiles the module for debugging, or takes it from the cache.
    pub fn debuggable(&self) -> Result<Debuggable> {
        compile(self.wasm(), Purpose::Debugging, self.cache.as_deref()).map(Debuggable)
    }
}

impl<W: Watcher> Debuggee<W> {
    /// Starts a run. Its input, times and random bytes are those of every other run of `invocation`.
    pub fn new(module: &Debuggable, invocation: &Invocation, watcher: W) -> Result<Self> {
        let mail = Mail { state: None, request: None, is_tick_due: false, ending: None };
        let mailbox = Mailbox(Arc::new(Mutex::new(mail)));
        let state = RunState { watcher: watcher.into(), host: Host::new(invocation.repeatable(), Vec::new()).into() };
        let future = RefCell::new(Box::pin(live(module.0.clone(), mailbox.clone())) as Pin<Box<_>>);
        let engine = module.0.engine().clone();
        let mut debuggee = Self { engine, future, mailbox, state: Some(state), ending: None, has_failed: false };
        debuggee.resume()?;
        Ok(debuggee)
    }

    /// Runs until the watcher pauses it, or it ends. After an error, it can only be dropped.
    pub fn resume(&mut self) -> Result<()> {
        if self.ending.is_some() {
            return Ok(());
        }
        if self.has_failed {
            return Err(Error::AlreadyFailed);
        }
        self.mailbox.open().state = Some(self.state.take().ok_or(Error::AlreadyFailed)?);
        loop {
            let polled = self.poll();
            let mut mail = self.mailbox.open();
            (self.state, self.ending) = (mail.state.take(), mail.ending.take());
            match polled {
                Poll::Ready(result) => {
                    self.has_failed = result.is_err();
                    return result;
                }
                Poll::Pending if self.state.is_some() => return Ok(()),
                Poll::Pending => {
                    // Fuel runs out at the same moment in every run, but only a new epoch calls the handler.
                    mail.is_tick_due = true;
                    self.engine.increment_epoch();
                }
            }
        }
    }

    /// Looks at the paused guest, or sets its breakpoints. Once it has ended, there are memory and no frames.
    pub fn inspect<R: Send + 'static>(&self, look: impl FnOnce(&mut Guest<'_>) -> R + Send + 'static) -> R {
        let result = Arc::new(Mutex::new(None));
        let place = result.clone();
        self.mailbox.open().request = Some(Box::new(move |guest| *lock(&place) = Some(look(guest))));
        let _ = self.poll();
        lock(&result).take().expect("a paused guest serves a request")
    }

    /// The watcher.
    pub fn watcher(&self) -> &W {
        &self.state().watcher
    }

    /// The watcher, to tell it where to pause next.
    pub fn watcher_mut(&mut self) -> &mut W {
        &mut self.state.as_mut().expect("a paused guest has handed its state back").watcher
    }

    /// What the guest has printed so far, on either stream.
    pub fn printed(&self) -> &[u8] {
        &self.state().host.console
    }

    /// How it ended, once it has.
    pub fn ending(&self) -> Option<&Ending> {
        self.ending.as_ref()
    }

    fn state(&self) -> &RunState<W> {
        self.state.as_ref().expect("a paused guest has handed its state back")
    }

    fn poll(&self) -> Poll<Result<()>> {
        self.future.borrow_mut().as_mut().poll(&mut Context::from_waker(Waker::noop()))
    }
}

/// The whole life of a guest. It ends only with an error.
async fn live<W: Watcher>(module: wasmtime::Module, mailbox: Mailbox<W>) -> Result<()> {
    let mut store = Store::new(module.engine(), StoreData::new(module.clone()));
    let result = run(&module, &mut store, &mailbox).await;
    if let Some(state) = RunState::take(store.data_mut()) {
        mailbox.open().state = Some(state);
    }
    result
}

async fn run<W: Watcher>(module: &wasmtime::Module, store: &mut Store<StoreData>, mailbox: &Mailbox<W>) -> Result<()> {
    if let Some(state) = mailbox.open().state.take() {
        state.put(store.data_mut());
    }
    store.set_fuel(StoreData::FUEL)?;
    store.fuel_async_yield_interval(Some(TICK))?;
    store.set_epoch_deadline(1);
    store.epoch_deadline_callback(|_| Ok(wasmtime::UpdateDeadline::Continue(1)));
    let linker = linker(module, |data: &mut StoreData| data.host.as_deref_mut())?;
    let instance = linker.instantiate_async(&mut *store, module).await?;
    let (start, memory) =
        (instance.get_typed_func::<(), ()>(&mut *store, "_start")?, memory(instance, store, "memory")?);
    store.data_mut().instance = Some((instance, memory));
    store.set_fuel(StoreData::FUEL)?;
    store.set_debug_handler(Handler(mailbox.clone()));
    mailbox.pause(Guest::new(store.as_context_mut())).await;

    let result = start.call_async(&mut *store, ()).await;
    let errors = store.data().host.as_ref().map_or(&[][..], |host| &host.errors);
    mailbox.open().ending = Some(Ending::of(result, memory.data(&*store), errors)?);
    mailbox.pause(Guest::new(store.as_context_mut())).await;
    Ok(())
}

impl<W: Watcher> DebugHandler for Handler<W> {
    type Data = StoreData;

    fn handle(&self, store: StoreContextMut<'_, StoreData>, raised: DebugEvent<'_>) -> impl Future<Output = ()> + Send {
        let event = match raised {
            DebugEvent::Breakpoint => Some(GuestEvent::Breakpoint),
            DebugEvent::Exception(_) => Some(GuestEvent::Unwinding),
            DebugEvent::Trap(_) => Some(GuestEvent::Trap),
            // Other runs on the same engine start epochs too.
            DebugEvent::EpochYield => std::mem::take(&mut self.0.open().is_tick_due).then_some(GuestEvent::Tick),
            DebugEvent::HostcallError(_) => None,
        };
        async move {
            let mut guest = Guest::new(store);
            let Some(event) = event else { return };
            // There is no watcher while a run that was dropped unwinds.
            let Some(mut watcher) = guest.data().watcher.take() else { return };
            let pauses = watcher.downcast_mut::<W>().is_some_and(|watcher| watcher.pauses(event, &mut guest));
            guest.data().watcher = Some(watcher);
            if pauses {
                self.0.pause(guest).await;
            }
        }
    }
}

impl<W: Watcher> RunState<W> {
    fn take(data: &mut StoreData) -> Option<Self> {
        Some(Self { watcher: data.watcher.take()?.downcast().ok()?, host: data.host.take()? })
    }

    fn put(self, data: &mut StoreData) {
        data.watcher = Some(self.watcher);
        data.host = Some(self.host);
    }
}

impl<W: Watcher> Mailbox<W> {
    /// Hands the state to the owner, and serves requests until it comes back.
    async fn pause(&self, mut guest: Guest<'_>) {
        let mut state = RunState::take(guest.data());
        poll_fn(|_| {
            let mut mail = self.open();
            if state.is_some() {
                mail.state = state.take();
            } else if let Some(request) = mail.request.take() {
                request(&mut guest);
            } else if let Some(state) = mail.state.take() {
                state.put(guest.data());
                return Poll::Ready(());
            }
            Poll::Pending
        })
        .await;
    }
}

impl<W> Mailbox<W> {
    fn open(&self) -> MutexGuard<'_, Mail<W>> {
        lock(&self.0)
    }
}

impl<W> Clone for Mailbox<W> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<W> Clone for Handler<W> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
