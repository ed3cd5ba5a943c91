//! Where a command's results, warnings and files go.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anstream::AutoStream;
use anyhow::Result;
use serde::Serialize;
use stackmark_driver::files;
use stackmark_report::{Layout, MapQuality};

/// How a command that did its job ended. Bad usage and bad input are errors instead, with exit status 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// Exit status 0.
    Success,
    /// Exit status 1: the program failed, or a check found something.
    Failure,
    /// The exit status of a command that this one ran.
    Passed(i32),
}

impl Status {
    pub fn success_if(succeeded: bool) -> Self {
        if succeeded { Self::Success } else { Self::Failure }
    }
}

/// Ends a command that checks something: prints why it fails, if it does. `printed` is how printing its result went.
pub fn conclude(printed: io::Result<()>, status: Status, failures: &[String]) -> Result<Status> {
    // A reader that has had enough, such as `head`, must not turn a failed check into a pass.
    if let Err(error) = printed
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        return Err(error.into());
    }
    for failure in failures {
        anstream::eprintln!("failed: {}", stackmark_report::printable(failure));
    }
    Ok(if failures.is_empty() { status } else { Status::Failure })
}

/// Buffered standard output that drops colours where they are not wanted. Flush it to see its errors.
pub type Stdout = BufWriter<AutoStream<io::StdoutLock<'static>>>;

pub fn stdout(json: bool) -> Stdout {
    // JSON has no colours, and looking for them would take a seventh of a trace's time.
    let stream = if json { AutoStream::always_ansi(io::stdout()) } else { anstream::stdout() };
    BufWriter::with_capacity(1 << 16, stream.lock())
}

/// Prints a command's result, as JSON or else as text.
pub fn print(json: bool, result: &impl Serialize, text: impl FnOnce(&mut Stdout) -> io::Result<()>) -> io::Result<()> {
    let mut out = stdout(json);
    if json { json_line(&mut out, result) } else { text(&mut out) }?;
    out.flush()
}

/// As [`print()`], with the precision of the maps in either form.
pub fn print_with(
    quality: &MapQuality,
    json: bool,
    result: impl Serialize,
    text: impl FnOnce(&mut Stdout) -> io::Result<()>,
) -> io::Result<()> {
    print(json, &quality.with(result), |out| text(out).and_then(|()| quality.write(out)))
}

/// As [`print_with`], for a report in a layout. Markdown is read apart from the job's log, so it has the reasons why a
/// check failed too, and has them first.
pub fn print_report(
    quality: &MapQuality,
    (json, layout): (bool, Layout),
    result: impl Serialize,
    failures: &[String],
    text: impl FnOnce(&mut Stdout) -> io::Result<()>,
) -> io::Result<()> {
    print(json, &quality.with(result), |out| {
        if layout.markdown {
            failures.iter().try_for_each(|reason| layout.write_failure(out, reason))?;
        }
        text(out)?;
        quality.caveats().iter().try_for_each(|caveat| layout.write_remark(out, caveat))
    })
}

/// Writes `value` as one line of JSON.
pub fn json_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    writeln!(out)
}

/// Prints a line on standard error. Work goes on without it if that fails, as it does once the terminal is closed.
pub fn note(message: impl Display) {
    let _ = writeln!(anstream::stderr().lock(), "{message}");
}

/// Prints a warning on standard error.
pub fn warn(message: impl Display) {
    note(format_args!("warning: {message}"));
}

/// Where `--html` puts the report.
pub fn page_in(folder: &Path) -> PathBuf {
    folder.join("index.html")
}

/// Writes a file whole, and says where it is.
pub fn write_report<E: Into<anyhow::Error>>(
    path: &Path,
    write: impl FnOnce(&mut Vec<u8>) -> Result<(), E>,
) -> Result<()> {
    let mut contents = Vec::new();
    write(&mut contents).map_err(Into::into)?;
    files::write(path, &contents)?;
    anstream::eprintln!("wrote {}", path.display());
    Ok(())
}
