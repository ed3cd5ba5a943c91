//! The engine's settings, and the cache of what it has compiled.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use stackmark_cache::{Key, evict, note_use, replace_file};
use wasmtime::{Config, Engine, OperatorCost, OptLevel, RegallocAlgorithm, WasmBacktraceDetails};

use crate::error::{Error, Result};

/// Room for the engine's own frames. It is more than the 8 MiB shadow stack can lead to, so that a recursion ends at
/// the same depth however it was compiled. Only what is used is ever mapped.
const ENGINE_STACK: usize = 256 << 20;
/// Room for the host's functions on top of that.
const HOST_STACK: usize = 8 << 20;
/// More than the shadow stack can hold. The engine reserves room for them all in each backtrace.
const MOST_FRAMES: usize = (8 << 20) / 16 + 64;
/// Past this, the compiled modules that were used longest ago are removed.
const CACHE_SIZE: u64 = 2 << 30;

/// What a module is compiled for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Running,
    Debugging,
}

/// Compiles a module, or takes it from the cache in a folder.
pub(crate) fn compile(wasm: &[u8], purpose: Purpose, cache: Option<&Path>) -> Result<wasmtime::Module> {
    let engine = Engine::new(&config(purpose))?;
    let Some(path) = cache.map(|cache| cache_entry(cache, &engine, wasm)) else {
        return Ok(wasmtime::Module::new(&engine, wasm)?);
    };
    // SAFETY: the file is what `serialize` gave, in the user's own cache. It is only ever replaced whole or removed,
    // and neither changes a mapping of it.
    #[allow(unsafe_code)]
    if let Ok(module) = unsafe { wasmtime::Module::deserialize_file(&engine, &path) } {
        note_use(&path);
        return Ok(module);
    }
    let module = wasmtime::Module::new(&engine, wasm)?;
    // Without the cache, the next run is slower and no less right.
    let _ = replace_file(&path, &module.serialize()?);
    let mut total = 0;
    evict(path.parent().unwrap_or(&path), |rank, entry| {
        total += entry.len();
        rank == 0 || total <= CACHE_SIZE
    });
    Ok(module)
}

/// Does `work` on a thread with room for the guest's stack.
pub(crate) fn on_large_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().stack_size(ENGINE_STACK + HOST_STACK);
        let thread = builder.spawn_scoped(scope, work).map_err(Error::Thread)?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn config(purpose: Purpose) -> Config {
    let mut config = Config::new();
    config.wasm_exceptions(true).native_unwind_info(false).wasm_backtrace_details(WasmBacktraceDetails::Disable);
    config.max_wasm_stack(ENGINE_STACK).async_stack_size(ENGINE_STACK + HOST_STACK);
    match purpose {
        Purpose::Running => config.wasm_backtrace_max_frames(NonZeroUsize::new(MOST_FRAMES)),
        Purpose::Debugging => {
            config.guest_debug(true).wasm_backtrace_max_frames(None).generate_address_map(false);
            config.consume_fuel(true).operator_cost(one_each()).epoch_interruption(true);
            // Every value is stored for the debugger anyway, so optimizing would only make the user wait.
            config.cranelift_opt_level(OptLevel::None).cranelift_regalloc_algorithm(RegallocAlgorithm::SinglePass)
        }
    };
    config
}

/// Makes fuel a count of instructions. The engine charges 1 for entering a function, which stands for the call.
fn one_each() -> OperatorCost {
    let mut cost = OperatorCost::new();
    (cost.Nop, cost.Drop, cost.Block, cost.Loop, cost.Else, cost.End) = (1, 1, 1, 1, 1, 1);
    (cost.Unreachable, cost.Return, cost.Call, cost.CallIndirect) = (1, 1, 0, 0);
    (cost.variable.memory_copy_per_byte, cost.variable.memory_fill_per_byte) = (0, 0);
    cost
}

fn cache_entry(cache: &Path, engine: &Engine, wasm: &[u8]) -> PathBuf {
    let mut settings = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut settings);
    cache.join("wasmtime").join(Key::default().with(settings.finish().to_le_bytes()).with(wasm).name())
}
