//! Counting the calls of a library one by one, in an instance that goes on from each to the next.

use std::collections::HashMap;
use std::sync::Arc;

use stackmark_map::target::{InstructionCounts, Streams};

use super::contexts::Contexts;
use super::instrument::{COUNTERS, instrument};
use super::regions::Regions;
use super::{Counting, counting_linker};
use crate::Crash;
use crate::engine::{Purpose, compile, on_large_stack};
use crate::error::Result;
use crate::library::{Instance, Live};
use crate::run::memory;

/// So many calls are counted for one question, since each question starts a thread.
const BATCH: usize = 32;
/// Past so many instances, all are dropped, and made again if they are needed. Each has two memories.
const MOST_INSTANCES: usize = 16;

type Counted = Live<Counting, Option<Streams>>;

#[derive(Default)]
pub(crate) struct CallCounter {
    /// Where the next instance prints.
    pub streams: Option<Streams>,
    /// The copy of each module, by the module's hash.
    copies: HashMap<String, (wasmtime::Module, Arc<[Regions]>)>,
    /// By the index of the instance.
    instances: HashMap<usize, Counted>,
    /// What was counted ahead, by instance and call.
    ready: HashMap<(usize, usize), Option<InstructionCounts>>,
}

impl CallCounter {
    /// The counts of one call, which are absent if it traps. `next` starts with that call, and goes on with the later
    /// ones that will be asked for.
    pub fn count(
        &mut self,
        (id, instance): (usize, &Instance),
        call: usize,
        next: impl Iterator<Item = usize>,
    ) -> Result<Option<InstructionCounts>> {
        if let Some(counts) = self.ready.remove(&(id, call)) {
            return Ok(counts);
        }
        let mut live = match self.instances.remove(&id) {
            Some(live) if live.calls <= call => live,
            _ => self.begin(instance)?,
        };
        // Threads take executions in order, but may ask out of it, so a call just before this one is kept too.
        let earlier = live.calls.max(call.saturating_sub(BATCH))..call;
        let batch: Vec<_> = earlier.chain(next.take(BATCH)).collect();
        on_large_stack(|| {
            for index in batch {
                if index >= live.calls {
                    self.ready.insert((id, index), count_call(&mut live, index)?);
                }
            }
            Ok(())
        })?;
        if self.instances.len() == MOST_INSTANCES {
            self.instances.clear();
        }
        self.instances.insert(id, live);
        Ok(self.ready.remove(&(id, call)).flatten())
    }

    fn begin(&mut self, instance: &Instance) -> Result<Counted> {
        let module = &instance.library.module;
        let hash = &module.map().code_hash;
        if !self.copies.contains_key(hash) {
            let (copy, functions) = instrument(module)?;
            self.copies
                .insert(hash.clone(), (compile(&copy, Purpose::Running, module.cache.as_deref())?, functions.into()));
        }
        let (compiled, functions) = &self.copies[hash];
        let counting =
            Counting { host: instance.host(self.streams.take()), contexts: Contexts::new(functions.clone()) };
        let mut live = Live::new(&counting_linker(compiled)?, compiled, (counting, Counting::host), &instance.start)?;
        Contexts::prepare(memory(live.instance, &mut live.store, COUNTERS)?.data_mut(&mut live.store));
        Ok(live)
    }
}

fn count_call(live: &mut Counted, index: usize) -> Result<Option<InstructionCounts>> {
    let counters = memory(live.instance, &mut live.store, COUNTERS)?;
    loop {
        let is_wanted = live.calls == index;
        let (memory, counting) = counters.data_and_store_mut(&mut live.store);
        if is_wanted {
            counting.contexts.clear(memory);
        }
        Contexts::prepare(memory);
        let ending = live.call_next()?.ending;
        if !is_wanted {
            continue;
        }
        if matches!(ending.crash, Some(Crash::Trap(_))) {
            return Ok(None);
        }
        let paths = live.store.data().contexts.read(counters.data(&live.store))?;
        return Ok(Some(InstructionCounts { paths, failed: ending.exit_code != 0 }));
    }
}
