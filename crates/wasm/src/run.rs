//! Running a module to its end at full speed.

use stackmark_map::{Position, UnitId};
use wasmtime::{Instance, Store, WasmBacktrace};

use crate::engine::{Purpose, compile, on_large_stack};
use crate::error::{Error, Result};
use crate::host::{Console, Host, linker};
use crate::{Ending, Invocation, Module};

/// The start of the names of the run-time library's own methods.
pub const RUNTIME: &str = "Stackmark.";

/// A run that is over.
pub struct Finished<C> {
    /// How it ended.
    pub ending: Ending,
    /// If it crashed, the calls that were in progress, innermost first. A funclet stands in for its method, and the
    /// run-time library's own calls are left out.
    pub calls: Vec<CallSite>,
    /// What it printed to.
    pub console: C,
}

/// A call in progress.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallSite {
    /// The instruction that calls, or traps.
    pub position: Position,
    /// The method's name in the map, or else in the module.
    pub name: String,
}

impl Module {
    /// Runs the module as it is, without the engine's support for debugging.
    pub fn run<C: Console>(&self, invocation: Invocation, console: C) -> Result<Finished<C>> {
        let compiled = compile(self.wasm(), Purpose::Running, self.cache.as_deref())?;
        on_large_stack(|| {
            let mut store = Store::new(compiled.engine(), Host::new(invocation.once(), console));
            let linker = linker(compiled.engine(), |host: &mut Host<C>| Some(host))?;
            let instance = linker.instantiate(&mut store, &compiled)?;
            let result = instance.get_typed_func::<(), ()>(&mut store, "_start")?.call(&mut store, ());
            let backtrace = result.as_ref().err().and_then(|error| error.downcast_ref());
            let mut calls = backtrace.map(|backtrace| self.calls(backtrace)).unwrap_or_default();
            let ending = Ending::of(result, memory(instance, &mut store, "memory")?.data(&store), &store.data().errors)?;
            if ending.crash.is_none() {
                calls.clear();
            }
            Ok(Finished { ending, calls, console: store.into_data().console })
        })
    }

    fn calls(&self, backtrace: &WasmBacktrace) -> Vec<CallSite> {
        let (mut calls, mut callee) = (Vec::new(), None);
        for frame in backtrace.frames() {
            let unit = UnitId(frame.func_index());
            let position = frame.module_offset().and_then(|address| self.position(address as u32));
            let name = self.name(unit).or(frame.func_name());
            let is_replaced = callee.replace(unit).is_some_and(|callee| self.is_funclet_of(callee, unit));
            let is_users = self.function(unit).is_some_and(|function| function.has_marks);
            let is_runtime = !is_users && name.is_some_and(|name| name.starts_with(RUNTIME));
            // `_start` is the last function, and has no name in the map.
            if !is_replaced && !is_runtime && self.function(UnitId(unit.0 + 1)).is_some() {
                let name = name.map_or_else(|| format!("wasm-function[{}]", unit.0), str::to_owned);
                calls.push(CallSite { position: position.unwrap_or(Position::at(unit, 0)), name });
            }
        }
        calls
    }
}

pub(crate) fn memory<T>(instance: Instance, store: &mut Store<T>, name: &str) -> Result<wasmtime::Memory> {
    instance.get_memory(store, name).ok_or(Error::Foreign("it exports no memory"))
}
