//! The program under the debugger: where it stands, and why it stops.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use gdbstub::common::Signal;
use gdbstub::common::Tid;
use gdbstub::stub::MultiThreadStopReason as Stop;
use gdbstub_arch::wasm::addr::{WasmAddr, WasmAddrType};
use stackmark_map::{ScopeId, ScopeKind};
use stackmark_wasm::export::with_dwarf_for_stub;
use stackmark_wasm::{Debuggee, Guest, GuestEvent, Invocation, Module, Watcher};

/// The run-time library calls this when nothing catches an exception, with the throwing stack still whole.
const UNHANDLED: &str = "Stackmark.Exceptions.Unhandled";

/// A runaway recursion has hundreds of thousands, and the stack is sent whole at every stop.
const MOST_FRAMES: usize = 4096;

/// A run of a module that waits for a debugger, before its first instruction.
pub struct Inferior {
    pub(crate) debuggee: Debuggee<LastEvent>,
    pub(crate) name: String,
    /// The module with DWARF.
    pub(crate) image: Vec<u8>,
    breakpoints: BTreeSet<u32>,
    unhandled: Option<u32>,
    /// Whether the engine stops at every instruction. Changing that is slow, so it stays as it is between steps.
    stepping: bool,
    interruption: Option<Signal>,
    printed: usize,
    module: Arc<Module>,
    has_recurred: bool,
}

/// Pauses at all that a debugger may care for, and remembers what that was.
pub(crate) struct LastEvent(GuestEvent);

impl Watcher for LastEvent {
    fn pauses(&mut self, event: GuestEvent, _: &mut Guest<'_>) -> bool {
        self.0 = event;
        event != GuestEvent::Unwinding
    }
}

impl Inferior {
    /// Starts `module`, which the debugger will know by `name`. The paths in its map start from the folder `sources`.
    pub fn new(
        module: &Arc<Module>,
        name: &str,
        sources: &Path,
        invocation: &Invocation,
    ) -> Result<Self, crate::Error> {
        module.require_debug_information()?;
        let map = module.map();
        let is_unhandled = |scope: ScopeId| matches!(map[scope].kind, ScopeKind::Function { function } if map[function].name == UNHANDLED);
        let unhandled = map.sites.iter().find(|site| site.scope.is_some_and(is_unhandled));
        let mut inferior = Self {
            debuggee: Debuggee::new(&module.debuggable()?, invocation, LastEvent(GuestEvent::Tick))?,
            name: name.to_owned(),
            image: with_dwarf_for_stub(module.wasm(), map, &sources.to_string_lossy())?,
            breakpoints: BTreeSet::new(),
            unhandled: unhandled.and_then(|site| module.address(site.position)),
            stepping: false,
            interruption: None,
            printed: 0,
            module: module.clone(),
            has_recurred: false,
        };
        let unhandled = inferior.unhandled;
        inferior.debuggee.inspect(move |guest| guest.add_breakpoints(unhandled))?;
        // A debugger expects a frame, and there is none until the first instruction.
        inferior.set_stepping(true)?;
        while inferior.run_a_while()?.is_none() {}
        Ok(inferior)
    }

    /// The exit code, once the program has ended.
    pub fn exit_code(&self) -> Option<i32> {
        self.debuggee.ending().map(|ending| ending.exit_code)
    }

    pub(crate) fn set_stepping(&mut self, stepping: bool) -> Result<(), stackmark_wasm::Error> {
        if std::mem::replace(&mut self.stepping, stepping) != stepping {
            self.debuggee.inspect(move |guest| guest.single_step(stepping))?;
        }
        Ok(())
    }

    /// Says whether a breakpoint can be at this offset of the module.
    pub(crate) fn set_breakpoint(&mut self, address: u32, wanted: bool) -> bool {
        if self.breakpoints.contains(&address) == wanted {
            return true;
        }
        let edited = self.debuggee.inspect(move |guest| match wanted {
            true => guest.add_breakpoints([address]),
            false => guest.remove_breakpoints([address]),
        });
        edited.is_ok() && if wanted { self.breakpoints.insert(address) } else { self.breakpoints.remove(&address) }
    }

    pub(crate) fn interrupt(&mut self, signal: Signal) {
        self.interruption = Some(signal);
    }

    /// Runs to the next stop, or else long enough that the debugger should be listened to.
    pub(crate) fn run_a_while(&mut self) -> Result<Option<Stop<u64>>, stackmark_wasm::Error> {
        let signal = |signal| Some(Stop::SignalWithThread { tid: Tid::MIN, signal });
        if let Some(interruption) = self.interruption.take() {
            return Ok(signal(interruption));
        }
        self.debuggee.resume()?;
        if let Some(code) = self.exit_code() {
            return Ok(Some(Stop::Exited(code as u8)));
        }
        let at_breakpoint = || self.offset(0).is_some_and(|offset| self.breakpoints.contains(&offset));
        Ok(match self.debuggee.watcher().0 {
            GuestEvent::Tick | GuestEvent::Unwinding => None,
            GuestEvent::Trap => signal(Signal::SIGSEGV),
            GuestEvent::Breakpoint if at_breakpoint() => Some(Stop::SwBreak(Tid::MIN)),
            GuestEvent::Breakpoint if !self.stepping && self.is_in_unhandled() => signal(Signal::SIGABRT),
            GuestEvent::Breakpoint => signal(Signal::SIGTRAP),
        })
    }

    /// The engine moves a breakpoint on to the first instruction, past the declarations of the locals.
    fn is_in_unhandled(&self) -> bool {
        let (unhandled, here) = (self.unhandled, self.offset(0));
        let asked = here.and_then(|here| self.breakpoints.range(..=here).next_back().copied());
        unhandled.is_some() && unhandled <= here && asked < unhandled
    }

    pub(crate) fn offset(&self, frame: usize) -> Option<u32> {
        self.debuggee.inspect(move |guest| guest.address(frame))
    }

    /// Where a frame goes on, as LLDB numbers it.
    pub(crate) fn pc(&self, frame: usize) -> Option<u64> {
        self.offset(frame).map(in_module)
    }

    /// Where each frame goes on, from the innermost.
    pub(crate) fn call_stack(&self) -> Vec<u32> {
        self.debuggee.inspect(|guest| Vec::from_iter((0..MOST_FRAMES).map_while(|frame| guest.address(frame))))
    }

    /// Whether this is the first stop at which one of the user's functions is on the stack twice.
    pub(crate) fn first_recurs(&mut self) -> bool {
        if self.has_recurred {
            return false;
        }
        let positions = self.call_stack().into_iter().filter_map(|offset| self.module.position(offset));
        let mut positions = positions.filter(|&at| self.module.map().site(at).is_some_and(|site| site.owner.is_some()));
        let mut seen = BTreeSet::new();
        self.has_recurred = positions.any(|position| !seen.insert(position.unit));
        self.has_recurred
    }

    pub(crate) fn newly_printed(&mut self) -> &[u8] {
        let all = self.debuggee.printed();
        &all[std::mem::replace(&mut self.printed, all.len())..]
    }
}

/// LLDB's address for an offset of the module. Memory has the addresses from 0.
pub(crate) fn in_module(offset: u32) -> u64 {
    WasmAddr::new(WasmAddrType::Object, 0, offset).map_or(0, WasmAddr::as_raw)
}
