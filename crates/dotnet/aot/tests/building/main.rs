//! `build` as a library's user calls it.

mod constants;
mod folder;

use std::path::Path;
use std::process::ExitCode;

use stackmark_testbed::{dotnet, run_trials};

fn main() -> ExitCode {
    let (sdk, cache) = (dotnet().root(), Path::new(env!("CARGO_TARGET_TMPDIR")).join("csharp-cache"));
    // SAFETY: no other thread has started.
    #[allow(unsafe_code)]
    unsafe {
        std::env::set_var("DOTNET_ROOT", sdk);
        std::env::set_var("STACKMARK_CACHE_DIR", cache);
    }
    run_trials([constants::trials(), folder::trials()].into_iter().flatten().collect())
}
