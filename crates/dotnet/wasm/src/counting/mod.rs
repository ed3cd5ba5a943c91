//! Counting every instruction by call path, on an instrumented copy of a module.
//!
//! The copy has a second memory for its counters, so the program's own addresses are unchanged and it takes the same
//! course as the original. The result is what stepping through the original would count.

mod calls;
mod contexts;
mod instrument;
mod regions;

use std::io::{self, Write};

use stackmark_map::target::{InstructionCounts, Streams};
use wasmtime::{Caller, Extern, Linker, Store};

pub(crate) use self::calls::CallCounter;
use self::contexts::Contexts;
use self::instrument::{COUNTERS, HOST, NEW_CONTEXT, instrument};
use crate::engine::{Purpose, compile, on_large_stack};
use crate::error::{Error, Result};
use crate::host::{Host, linker};
use crate::run::memory;
use crate::{Console, Crash, Ending, Invocation, Module, Stream};

struct Counting {
    host: Host<Option<Streams>>,
    contexts: Contexts,
}

impl Counting {
    fn host(&mut self) -> Option<&mut Host<Option<Streams>>> {
        Some(&mut self.host)
    }
}

impl Console for Option<Streams> {
    /// A reader that has gone away is no reason to lose the counts.
    fn print(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        let Some(Streams { stdout, stderr }) = self else { return Ok(()) };
        let to = if stream == Stream::Output { stdout } else { stderr };
        match to.write_all(bytes).and_then(|()| to.flush()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written,
        }
    }
}

/// Absent if the program traps: most counts are derived from others, on the premise that control leaves a function only
/// at a call, a return or a throw.
pub(crate) fn take(
    module: &Module,
    invocation: &Invocation,
    streams: Option<Streams>,
) -> Result<Option<InstructionCounts>> {
    let (copy, functions) = instrument(module)?;
    let compiled = compile(&copy, Purpose::Running, module.cache.as_deref())?;
    on_large_stack(|| {
        let counting =
            Counting { host: Host::new(invocation.repeatable(), streams), contexts: Contexts::new(functions.into()) };
        let mut store = Store::new(compiled.engine(), counting);
        let instance = counting_linker(&compiled)?.instantiate(&mut store, &compiled)?;
        let (own, counters) = (memory(instance, &mut store, "memory")?, memory(instance, &mut store, COUNTERS)?);
        Contexts::prepare(counters.data_mut(&mut store));

        let result = instance.get_typed_func::<(), ()>(&mut store, "_start")?.call(&mut store, ());
        let Counting { host, contexts } = store.data();
        Ok(match Ending::of(result, own.data(&store), &host.errors)? {
            Ending { crash: Some(Crash::Trap(_)), .. } => None,
            Ending { exit_code, .. } => {
                Some(InstructionCounts { paths: contexts.read(counters.data(&store))?, failed: exit_code != 0 })
            }
        })
    })
}

fn counting_linker(copy: &wasmtime::Module) -> Result<Linker<Counting>> {
    let mut linker = linker(copy, Counting::host)?;
    linker.allow_shadowing(true).func_wrap(HOST, NEW_CONTEXT, new_context)?;
    Ok(linker)
}

/// In a copy that counts, the word that tells which call is being made.
pub(crate) fn current_call<'c, T>(caller: &'c mut Caller<'_, T>) -> Option<&'c mut [u8; 4]> {
    caller.get_export(COUNTERS)?.into_memory()?.data_mut(caller).first_chunk_mut()
}

fn new_context(mut caller: Caller<'_, Counting>, function: u32) -> wasmtime::Result<u32> {
    let counters = caller
        .get_export(COUNTERS)
        .and_then(Extern::into_memory)
        .ok_or(Error::Counters("their memory is not exported"))?;
    let needed = caller.data().contexts.room_for(function)?;
    if needed > counters.data_size(&caller) as u64 {
        let pages = needed.div_ceil(counters.page_size(&caller));
        counters.grow(&mut caller, pages)?;
    }
    let (counters, counting) = counters.data_and_store_mut(&mut caller);
    Ok(counting.contexts.link(counters, function).ok_or(Error::Counters("the current call has no slot"))?)
}
