//! The engine's settings, and the cache of what it has compiled.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use stackmark_cache::{Key, evict, note_use, replace_file};
use wasmtime::{Config, Engine, OptLevel, RegallocAlgorithm, WasmBacktraceDetails};

use crate::error::{Error, Result};

/// Room for the engine's own frames. It is more than the 8 MiB shadow stack can lead to, so that a recursion ends at
/// the same depth however it was compiled. Only what is used is ever mapped.
const ENGINE_STACK: usize = 256 << 20;
/// Room for the host's functions on top of that.
const HOST_STACK: usize = 8 << 20;
/// Room for the frames of a replay's copy. If they need more, the interpreter takes over.
const REPLAY_STACK: usize = 512 << 10;
/// More than the shadow stack can hold. The engine reserves room for them all in each backtrace.
const MOST_FRAMES: usize = (8 << 20) / 16 + 64;
/// Past this, the compiled modules that were used longest ago are removed.
const CACHE_SIZE: u64 = 2 << 30;

/// What a module is compiled for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Running,
    /// With the engine's own breakpoints, for other debuggers.
    Debugging,
    /// It is the copy that a replay runs.
    Replaying,
}

/// Compiles a module, or takes it from the cache in a folder.
pub(crate) fn compile(wasm: &[u8], purpose: Purpose, cache: Option<&Path>) -> Result<wasmtime::Module> {
    let engine = engine(purpose)?;
    let entry = cache.map(|cache| cache_entry(cache, &engine, wasm));
    match entry.as_ref().and_then(|entry| load(&engine, entry)) {
        Some(module) => Ok(module),
        None => build(&engine, wasm, entry.as_deref()),
    }
}

pub(crate) fn engine(purpose: Purpose) -> Result<Engine> {
    Ok(Engine::new(&config(purpose))?)
}

/// The module in an entry of the cache, if that is there.
pub(crate) fn load(engine: &Engine, entry: &Path) -> Option<wasmtime::Module> {
    // SAFETY: the file is what `serialize` gave, in the user's own cache. It is only ever replaced whole or removed,
    // and neither changes a mapping of it.
    #[allow(unsafe_code)]
    let module = unsafe { wasmtime::Module::deserialize_file(engine, entry) }.ok()?;
    note_use(entry);
    Some(module)
}

/// Compiles a module, and keeps it in an entry of the cache.
pub(crate) fn build(engine: &Engine, wasm: &[u8], entry: Option<&Path>) -> Result<wasmtime::Module> {
    let module = wasmtime::Module::new(engine, wasm)?;
    let Some(path) = entry else { return Ok(module) };
    // Without the cache, the next run is slower and no less right.
    let _ = replace_file(path, &module.serialize()?);
    let mut total = 0;
    evict(path.parent().unwrap_or(path), |rank, entry| {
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
        Purpose::Replaying => {
            // It runs on its caller's thread, and bounds its own depth.
            config.max_wasm_stack(REPLAY_STACK).wasm_backtrace_max_frames(None).generate_address_map(false);
            // Its second memory is reached at large offsets, which need no check if the guard is larger still.
            config.wasm_branch_hinting(true).memory_guard_size(1 << 30)
        }
        Purpose::Debugging => {
            config.guest_debug(true).wasm_backtrace_max_frames(None).generate_address_map(false);
            config.consume_fuel(true).epoch_interruption(true);
            // Every value is stored for the debugger anyway, so optimizing would only make the user wait.
            config.cranelift_opt_level(OptLevel::None).cranelift_regalloc_algorithm(RegallocAlgorithm::SinglePass)
        }
    };
    config
}

/// `identity` is the module, or whatever decides it.
pub(crate) fn cache_entry(cache: &Path, engine: &Engine, identity: &[u8]) -> PathBuf {
    let mut settings = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut settings);
    cache.join("wasmtime").join(Key::default().with(settings.finish().to_le_bytes()).with(identity).name())
}
