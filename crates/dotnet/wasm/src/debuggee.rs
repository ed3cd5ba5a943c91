//! An unmodified module under the engine's guest-debug interface.
//!
//! The guest runs on a fiber of this thread, inside a future that owns its store. A [`Watcher`] sees every breakpoint
//! from within that future, which is cheap, and says when to pause. While it is paused, the future carries out errands
//! for its owner. So nothing runs but during a call of [`Debuggee::resume`] or [`Debuggee::inspect`].

use std::cell::RefCell;
use std::future::{Future, poll_fn};
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};

use wasmtime::{AsContextMut, DebugEvent, DebugHandler, Store, StoreContextMut};

use crate::engine::{Purpose, compile};
use crate::error::{Error, Result};
use crate::guest::{Guest, Inside};
use crate::host::{Host, linker};
use crate::run::memory;
use crate::{Ending, Invocation, Module};

/// How many instructions run between two [`Happening::Tick`]s, or a few more.
const TICK: u64 = 1 << 18;

/// Decides where a guest pauses.
pub trait Watcher: Send + 'static {
    /// Whether to pause here.
    fn pauses(&mut self, happening: Happening, guest: &mut Guest<'_>) -> bool;
}

/// Something that a guest does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Happening {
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
    baton: Option<Baton<W>>,
    ending: Option<Ending>,
}

/// What belongs to whichever side is running.
struct Baton<W> {
    watcher: Box<W>,
    host: Box<Host<Vec<u8>>>,
}

type Errand = Box<dyn FnOnce(&mut Guest<'_>) + Send>;

struct Mail<W> {
    baton: Option<Baton<W>>,
    errand: Option<Errand>,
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
        let mail = Mail { baton: None, errand: None, is_tick_due: false, ending: None };
        let mailbox = Mailbox(Arc::new(Mutex::new(mail)));
        let baton = Baton { watcher: watcher.into(), host: Host::new(invocation.repeatable(), Vec::new()).into() };
        let future = RefCell::new(Box::pin(live(module.0.clone(), mailbox.clone())) as Pin<Box<_>>);
        let engine = module.0.engine().clone();
        let mut debuggee = Self { engine, future, mailbox, baton: Some(baton), ending: None };
        debuggee.resume()?;
        Ok(debuggee)
    }

    /// Runs until the watcher pauses it, or it ends. After an error, it can only be dropped.
    pub fn resume(&mut self) -> Result<()> {
        if self.ending.is_some() {
            return Ok(());
        }
        self.mailbox.open().baton = Some(self.baton.take().ok_or(Error::Diverged)?);
        loop {
            let polled = self.poll();
            let mut mail = self.mailbox.open();
            (self.baton, self.ending) = (mail.baton.take(), mail.ending.take());
            match polled {
                Poll::Ready(result) => return result,
                Poll::Pending if self.baton.is_some() => return Ok(()),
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
        self.mailbox.open().errand = Some(Box::new(move |guest| *lock(&place) = Some(look(guest))));
        let _ = self.poll();
        lock(&result).take().expect("a paused guest carries out its errand")
    }

    /// The watcher.
    pub fn watcher(&self) -> &W {
        &self.baton().watcher
    }

    /// The watcher, to tell it where to pause next.
    pub fn watcher_mut(&mut self) -> &mut W {
        &mut self.baton.as_mut().expect("a paused guest has handed the baton back").watcher
    }

    /// What the guest has printed so far, on either stream.
    pub fn printed(&self) -> &[u8] {
        &self.baton().host.console
    }

    /// How it ended, once it has.
    pub fn ending(&self) -> Option<&Ending> {
        self.ending.as_ref()
    }

    /// As [`Guest::instructions`], which in an errand does not see the host.
    pub(crate) fn instructions(&self) -> u64 {
        self.inspect(|guest| guest.instructions()) + self.baton().host.calls
    }

    fn baton(&self) -> &Baton<W> {
        self.baton.as_ref().expect("a paused guest has handed the baton back")
    }

    fn poll(&self) -> Poll<Result<()>> {
        self.future.borrow_mut().as_mut().poll(&mut Context::from_waker(Waker::noop()))
    }
}

/// The whole life of a guest. It ends only with an error.
async fn live<W: Watcher>(module: wasmtime::Module, mailbox: Mailbox<W>) -> Result<()> {
    let mut store = Store::new(module.engine(), Inside::new(module.clone()));
    let failure = run(&module, &mut store, &mailbox).await.err();
    if let Some(baton) = Baton::take(store.data_mut()) {
        mailbox.open().baton = Some(baton);
    }
    failure.map_or(Ok(()), Err)
}

async fn run<W: Watcher>(module: &wasmtime::Module, store: &mut Store<Inside>, mailbox: &Mailbox<W>) -> Result<()> {
    mailbox.open().baton.take().into_iter().for_each(|baton| baton.put(store.data_mut()));
    store.set_fuel(Inside::FUEL)?;
    store.fuel_async_yield_interval(Some(TICK))?;
    store.set_epoch_deadline(1);
    store.epoch_deadline_callback(|_| Ok(wasmtime::UpdateDeadline::Continue(1)));
    let linker = linker(module.engine(), |inside: &mut Inside| inside.host.as_deref_mut())?;
    let instance = linker.instantiate_async(&mut *store, module).await?;
    let (start, memory) =
        (instance.get_typed_func::<(), ()>(&mut *store, "_start")?, memory(instance, store, "memory")?);
    store.data_mut().instance = Some((instance, memory));
    store.set_fuel(Inside::FUEL)?;
    store.set_debug_handler(Handler(mailbox.clone()));
    mailbox.pause(Guest::new(store.as_context_mut())).await;

    let result = start.call_async(&mut *store, ()).await;
    let errors = store.data().host.as_ref().map_or(&[][..], |host| &host.errors);
    mailbox.open().ending = Some(Ending::of(result, memory.data(&*store), errors)?);
    mailbox.pause(Guest::new(store.as_context_mut())).await;
    Ok(())
}

impl<W: Watcher> DebugHandler for Handler<W> {
    type Data = Inside;

    fn handle(&self, store: StoreContextMut<'_, Inside>, event: DebugEvent<'_>) -> impl Future<Output = ()> + Send {
        let happening = match event {
            DebugEvent::Breakpoint => Some(Happening::Breakpoint),
            DebugEvent::Exception(_) => Some(Happening::Unwinding),
            DebugEvent::Trap(_) => Some(Happening::Trap),
            // Other runs on the same engine start epochs too.
            DebugEvent::EpochYield => std::mem::take(&mut self.0.open().is_tick_due).then_some(Happening::Tick),
            DebugEvent::HostcallError(_) => None,
        };
        async move {
            let mut guest = Guest::new(store);
            let Some(happening) = happening else { return };
            // There is no watcher while a run that was dropped unwinds.
            let Some(mut watcher) = guest.inside().watcher.take() else { return };
            let pauses = watcher.downcast_mut::<W>().is_some_and(|watcher| watcher.pauses(happening, &mut guest));
            guest.inside().watcher = Some(watcher);
            if pauses {
                self.0.pause(guest).await;
            }
        }
    }
}

impl<W: Watcher> Baton<W> {
    fn take(inside: &mut Inside) -> Option<Self> {
        Some(Self { watcher: inside.watcher.take()?.downcast().ok()?, host: inside.host.take()? })
    }

    fn put(self, inside: &mut Inside) {
        inside.watcher = Some(self.watcher);
        inside.host = Some(self.host);
    }
}

impl<W: Watcher> Mailbox<W> {
    /// Hands the baton over, and carries out errands until it is back.
    async fn pause(&self, mut guest: Guest<'_>) {
        let mut baton = Baton::take(guest.inside());
        poll_fn(|_| {
            let mut mail = self.open();
            if baton.is_some() {
                mail.baton = baton.take();
            } else if let Some(errand) = mail.errand.take() {
                errand(&mut guest);
            } else if let Some(baton) = mail.baton.take() {
                baton.put(guest.inside());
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
