//! `stackmark run` for a C# program. Standard output is the program's alone.

use std::io::{self, Write};

use anyhow::Result;
use serde_json::json;
use stackmark_map::SourceMap;
use stackmark_tools::{Backtrace, BacktraceFrame, SourcePlace};
use stackmark_wasm::{CallSite, Console, Crash, Error, Finished, Stream, Throws};

use crate::output::{Status, json_line, stdout};
use crate::program::{ProgramArgs, RunArgs};

/// This process's own streams.
struct Terminal;

#[derive(Default)]
struct Captured {
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl Console for Terminal {
    fn print(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        match stream {
            Stream::Output => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
            Stream::Error => io::stderr().write_all(bytes),
        }
    }
}

impl Console for Captured {
    fn print(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        if stream == Stream::Output { &mut self.stdout } else { &mut self.stderr }.write_all(bytes)
    }
}

pub fn run(args: &RunArgs, program: &ProgramArgs, json: bool) -> Result<Status> {
    let (invocation, module) = (args.invocation(true)?, program.runnable_module()?);
    let exit_code = if json {
        let Finished { ending, throws, causes, console } = module.run(invocation, Captured::default())?;
        let report = json!({
            "exit_code": ending.exit_code,
            "result": [],
            "gas": null,
            "stdout": String::from_utf8_lossy(&console.stdout),
            "stderr": String::from_utf8_lossy(&console.stderr),
            "meaning": ending.crash.as_ref().map(Crash::meaning),
            "backtrace": backtrace(module.map(), throws).frames,
            "causes": causes.into_iter().map(|cause| backtrace(module.map(), cause).frames).collect::<Vec<_>>(),
        });
        let mut out = stdout();
        json_line(&mut out, &report)?;
        out.flush()?;
        ending.exit_code
    } else {
        let Finished { ending, throws, causes, .. } = match module.run(invocation, Terminal) {
            // As itself, so that a closed pipe ends the command quietly.
            Err(Error::Output(error)) => return Err(error.into()),
            finished => finished?,
        };
        let mut out = anstream::stderr().lock();
        match &ending.crash {
            Some(Crash::Trap(reason)) => writeln!(out, "exit code {} ({reason})", ending.exit_code)?,
            None if ending.exit_code != 0 => writeln!(out, "exit code {}", ending.exit_code)?,
            Some(Crash::Unhandled(_)) | None => {}
        }
        stackmark_report::write_backtrace(&mut out, module.map(), &backtrace(module.map(), throws))?;
        for cause in causes.into_iter().filter(|cause| !cause.is_empty()) {
            writeln!(out, "\nThe inner exception:")?;
            stackmark_report::write_backtrace(&mut out, module.map(), &backtrace(module.map(), cause))?;
        }
        ending.exit_code
    };
    Ok(Status::success_if(exit_code == 0))
}

/// It has no variables: only the engine's slower code for debugging keeps them.
fn backtrace(map: &SourceMap, throws: Throws) -> Backtrace {
    let mut frames = Vec::new();
    for calls in throws {
        let is_again = !frames.is_empty();
        // The library's own ways of passing an exception on, as from a task to its `await`, are of no interest.
        let places = places(map, calls).skip_while(|place| is_again && place.file.is_none() && !map.marks.is_empty());
        let frame = |(index, place)| BacktraceFrame { place, variables: Vec::new(), rethrows: is_again && index == 0 };
        frames.extend(places.enumerate().map(frame));
    }
    Backtrace { frames, ..Default::default() }
}

fn places(map: &SourceMap, calls: Vec<CallSite>) -> impl Iterator<Item = SourcePlace> {
    let places = calls.into_iter().flat_map(|CallSite { position, name }| {
        let mut places = SourcePlace::at(map, position);
        if places.is_empty() {
            let (file, line, column, span) = Default::default();
            places.push(SourcePlace { function: name, file, line, column, inlined: false, exact: false, span });
        }
        places
    });
    places.filter(|place| place.file.is_some() || !place.function.starts_with(stackmark_wasm::RUNTIME))
}
