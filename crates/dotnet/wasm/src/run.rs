//! Running a module to its end at full speed.

use rustc_hash::FxHashMap;
use stackmark_map::UnitId;
use stackmark_map::target::{CallSite, Throws};
use wasmtime::{FrameInfo, Instance, Store, WasmBacktrace};

use crate::engine::{Purpose, compile, on_large_stack};
use crate::error::{Error, Result};
use crate::host::{Console, Host, linker};
use crate::traces::{Traces, addresses};
use crate::{Ending, Invocation, Module};

/// The start of the names of the run-time library's own methods.
pub(crate) const RUNTIME: &str = "Stackmark.";

/// A run that is over.
pub struct Finished<C> {
    /// How it ended.
    pub ending: Ending,
    /// If it crashed, the way there. The last throw, or the trap, has all the calls that were in progress. A
    /// funclet stands in for its method, and the run-time library's own calls are left out.
    pub throws: Throws,
    /// The same for each inner exception, from the outermost.
    pub causes: Vec<Throws>,
    /// What it printed to.
    pub console: C,
}

impl Module {
    /// Runs the module as it is, without the engine's support for debugging.
    pub fn run<C: Console>(&self, invocation: Invocation, console: C) -> Result<Finished<C>> {
        let compiled = compile(self.wasm(), Purpose::Running, self.cache.as_deref())?;
        on_large_stack(|| {
            let mut host = Host::new(invocation.once(), console);
            host.traces = Some(Traces::new());
            let mut store = Store::new(compiled.engine(), host);
            let linker = linker(&compiled, |host: &mut Host<C>| Some(host))?;
            let instance = linker.instantiate(&mut store, &compiled)?;
            let result = instance.get_typed_func::<(), ()>(&mut store, "_start")?.call(&mut store, ());
            let backtrace = result.as_ref().err().and_then(|error| error.downcast_ref::<WasmBacktrace>());
            let frames = backtrace.map_or(&[][..], WasmBacktrace::frames);
            let last: Vec<_> = addresses(frames).collect();
            let name = |frame: &FrameInfo| Some((UnitId(frame.func_index()), frame.func_name()?.to_owned()));
            let names =
                frames.chunk_by(|a, b| a.func_index() == b.func_index()).filter_map(|it| name(&it[0])).collect();
            let ending =
                Ending::of(result, memory(instance, &mut store, "memory")?.data(&store), &store.data().errors)?;

            let Host { console, traces, .. } = store.into_data();
            let history = |traces: Traces| -> Vec<Throws> {
                let throws = |&trace| traces.throws(trace).into_iter().map(|it| self.calls(it, &names)).collect();
                traces.fatal.iter().map(throws).collect()
            };
            let mut causes = traces.map(history).unwrap_or_default();
            let mut throws = if causes.is_empty() { Vec::new() } else { causes.remove(0) };
            throws.extend(ending.crash.as_ref().map(|_| self.calls(&last, &names)));
            Ok(Finished { ending, throws, causes, console })
        })
    }

    /// `names` are for the functions that the map does not name.
    fn calls(&self, addresses: &[u32], names: &FxHashMap<UnitId, String>) -> Vec<CallSite> {
        let (mut calls, mut callee) = (Vec::new(), None);
        for position in addresses.iter().filter_map(|&address| self.position(address)) {
            let unit = position.unit;
            let name = self.name(unit).or(names.get(&unit).map(String::as_str));
            let is_replaced = callee.replace(unit).is_some_and(|callee| self.is_funclet_of(callee, unit));
            let is_users = self.function(unit).is_some_and(|function| function.has_marks);
            let is_runtime = !is_users && name.is_some_and(|name| name.starts_with(RUNTIME));
            if !is_replaced && !is_runtime && !self.is_entry(unit) {
                let name = name.map_or_else(|| format!("wasm-function[{}]", unit.0), str::to_owned);
                calls.push(CallSite { position, name });
            }
        }
        calls
    }
}

pub(crate) fn memory<T>(instance: Instance, store: &mut Store<T>, name: &str) -> Result<wasmtime::Memory> {
    instance.get_memory(store, name).ok_or(Error::Foreign("it exports no memory"))
}
