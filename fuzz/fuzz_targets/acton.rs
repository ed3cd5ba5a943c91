//! A folder of Acton's traces: a bundle, a JUnit report, `Acton.toml` and a test's source, with a NUL between them.
//!
//! The folder has no contracts, so no compiler is installed or run.
#![no_main]

use std::fs;

use stackmark_backend::{Backend, Context, Input, InputKind, Purpose, RunRequest};
use stackmark_ton::{TonBackend, TonOptions};

const FILES: [&str; 4] = ["traces/test_trace.json", "traces/TEST-a.xml", "Acton.toml", "sales.test.tolk"];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("traces")).unwrap();
    for (name, content) in FILES.iter().zip(bytes.split(|&byte| byte == 0)) {
        fs::write(folder.path().join(name), content).unwrap();
    }
    let backend = TonBackend::new(Context::new(folder.path(), drop), TonOptions::default());
    let input = Input { path: "traces".into(), kind: InputKind::Recording };
    if let Ok(session) = backend.open(&input, &RunRequest::of("traces"), Purpose::Run) {
        _ = stackmark_fuzz::list(&*session);
    }
});
