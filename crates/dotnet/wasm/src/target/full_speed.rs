//! A run without the engine's support for debugging.

use std::io::{self, Write};

use stackmark_map::target::{ExecutionId, Failure, FullSpeed, FullSpeedRun, Outcome, Streams, TargetError};

use super::WasmSession;
use crate::run::RUNTIME;
use crate::{Console, Crash, Error, Finished, Stream};

/// Passes the program's output on as it comes, or else keeps it.
#[derive(Default)]
struct Output {
    streams: Option<Streams>,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl Console for Output {
    fn print(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        let to: &mut dyn Write = match (&mut self.streams, stream) {
            (Some(streams), Stream::Output) => &mut streams.stdout,
            (Some(streams), Stream::Error) => &mut streams.stderr,
            (None, Stream::Output) => &mut self.stdout,
            (None, Stream::Error) => &mut self.stderr,
        };
        to.write_all(bytes)?;
        to.flush()
    }
}

impl FullSpeed for WasmSession {
    fn run(&self, _: ExecutionId, streams: Option<Streams>) -> Result<FullSpeedRun, TargetError> {
        let output = Output { streams, ..Output::default() };
        let Finished { ending, throws, causes, console } = match self.module().run(self.invocation.clone(), output) {
            Ok(finished) => finished,
            // As itself, so that the caller can tell a closed pipe.
            Err(Error::Output(error)) => return Err(error.into()),
            Err(error) => return Err(error.into()),
        };
        let outcome = Outcome {
            exit_code: ending.exit_code.into(),
            results: Vec::new(),
            stdout: String::from_utf8_lossy(&console.stdout).into_owned(),
            is_success: ending.exit_code == 0,
            failure: ending.crash.as_ref().map(|crash| Failure {
                step: 0,
                meaning: Some(crash.meaning().into()),
                lacks_code: false,
            }),
        };
        let stderr = String::from_utf8_lossy(&console.stderr).into_owned();
        let has_reported_failure = matches!(ending.crash, Some(Crash::Unhandled(_)));
        Ok(FullSpeedRun { outcome, stderr, has_reported_failure, throws, causes })
    }

    fn is_internal(&self, function: &str) -> bool {
        function.starts_with(RUNTIME)
    }
}
