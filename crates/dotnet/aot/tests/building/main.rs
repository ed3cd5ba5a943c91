//! `build` as a library's user calls it.

mod constants;
mod folder;

use std::path::Path;
use std::process::ExitCode;

use stackmark_testbed::{find_dotnet, run_dotnet_trials};

fn main() -> ExitCode {
    if let Some(sdk) = find_dotnet() {
        // SAFETY: no other thread has started.
        #[allow(unsafe_code)]
        unsafe {
            std::env::set_var("DOTNET_ROOT", sdk.root());
            std::env::set_var("STACKMARK_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("csharp-cache"));
        }
    }
    run_dotnet_trials([constants::trials(), folder::trials()].into_iter().flatten().collect())
}
