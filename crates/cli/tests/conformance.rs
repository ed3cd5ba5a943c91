//! The real targets keep the promises of the traits. `csharp_debugging` checks a C# program with exceptions too.

use stackmark_machine::conformance;
use stackmark_map::target::{ExecutionId, Session};

const FORMATS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats");

/// Also makes sure that the first execution ends as the test means it to.
#[track_caller]
fn assert_conforms(session: &dyn Session, exit_code: i64) {
    let mut machine = session.start(ExecutionId(0)).unwrap();
    machine.go_to(u64::MAX).unwrap();
    assert_eq!(machine.outcome().unwrap().exit_code, exit_code);
    assert_eq!(conformance::check(session), []);
}

#[cfg(feature = "ton")]
mod ton {
    use std::path::Path;

    use stackmark_driver::{Context, Driver, Options, Purpose, RunRequest};
    use stackmark_map::target::Session;
    use stackmark_testbed::{Run, stackmark, workspace_root};

    use crate::{FORMATS, assert_conforms};

    fn open(folder: impl AsRef<Path>, request: &RunRequest) -> Box<dyn Session> {
        let driver = Driver::new(Context::new(folder.as_ref(), drop), Options::default());
        driver.open(request, Purpose::Measure).unwrap()
    }

    /// The binary builds it, because only a process of its own can be given the tests' cache.
    fn call(source: &str, function: &str, arguments: &[&str]) -> Box<dyn Session> {
        let out = tempfile::tempdir().unwrap();
        let stackmark = stackmark!().in_folder(workspace_root()).with_pinned_compilers();
        stackmark.line(&format!("build {source} --out")).arg(out.path()).run().succeeds();

        let artifact = Path::new(source).with_extension("boc");
        let arguments = arguments.iter().map(|&argument| argument.into()).collect();
        open(
            &out,
            &RunRequest { call: Some(function.into()), arguments, ..RunRequest::of(artifact.file_name().unwrap()) },
        )
    }

    #[test]
    fn tolk_that_catches_one_exception_and_fails_with_another() {
        assert_conforms(&*call("crates/ton/tvm-run/tests/debugger/control.tolk", "main", &["5"]), 77);
    }

    #[test]
    fn tolk_with_values_of_many_types() {
        assert_conforms(&*call("crates/ton/tvm-run/tests/debugger/values.tolk", "main", &["2"]), 0);
    }

    #[test]
    fn func() {
        assert_conforms(&*call("examples/func/auction.fc", "simulate_bids", &["100", "200"]), 0);
    }

    #[test]
    fn a_recording_with_messages() {
        let session = open(FORMATS, &RunRequest::of("relay-1.rec"));
        assert!(session.recorded().is_some() && session.messages().is_some());
        assert_conforms(&*session, 0);
    }
}

/// It is opened without the driver, which would keep the engine's code in the developer's own cache.
#[cfg(feature = "dotnet")]
#[test]
fn a_wasm_module() {
    use std::{fs, io};

    use stackmark_map::SourceMap;
    use stackmark_wasm::{Invocation, Module, WasmSession};

    let map = SourceMap::from_json(&fs::read_to_string(format!("{FORMATS}/Squares.map.json")).unwrap()).unwrap();
    let module = Module::new(fs::read(format!("{FORMATS}/Squares.wasm")).unwrap(), map.into()).unwrap();
    assert_conforms(&WasmSession::new(module.into(), Invocation::new(vec!["Squares".into()], io::empty())), 0);
}
