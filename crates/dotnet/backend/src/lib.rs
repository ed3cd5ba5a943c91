//! Stackmark's backend for .NET: C# programs on WebAssembly, ReadyToRun images, and wasm stack traces.
//!
//! Most users reach it through `stackmark-driver`.
//!
//! ```no_run
//! use stackmark_backend::{Backend, Context, Input, InputKind};
//! use stackmark_dotnet::{DotnetBackend, DotnetOptions};
//!
//! let context = Context::new("my-project", |notice| eprintln!("{notice:?}"));
//! let dotnet = DotnetBackend::new(context, DotnetOptions::default());
//! let built = dotnet.build(&Input { path: "App.csproj".into(), kind: InputKind::Source })?;
//! println!("{} bytes of wasm", built.code.len());
//! # Ok::<(), anyhow::Error>(())
//! ```

pub mod dump;
mod export;
mod images;
mod loader;
mod mapped;
mod modules;
mod options;
mod program;
pub mod record;
mod recordings;
mod symbolicate;
mod symbols;
mod unsupported;
mod verify;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Serialize;
use stackmark_backend::files::has_extension;
use stackmark_backend::{
    Backend, Built, Context, ExportFormat, Exported, Focus, Input, InputKind, Inspected, Purpose, RunRequest, Subject,
    VerifyRequest,
};
pub use stackmark_gdb::Inferior;
use stackmark_map::target::{Outcome, Session};
use stackmark_tools::symbolication::Symbolication;

pub use options::{CSharpOptions, DotnetOptions, ImageOptions};
pub use symbols::Symbols;

use crate::program::{is_csharp_source, is_solution, starts_at_main};

/// What `gdb` gives before it waits for LLDB.
#[derive(Serialize, JsonSchema)]
pub struct Listening {
    /// The address and the port to connect to.
    pub address: String,
}

/// Opens C# programs and ReadyToRun images.
#[derive(Clone)]
pub struct DotnetBackend {
    context: Context,
    options: DotnetOptions,
    /// Whether the configuration is `Release` unless the options name one.
    ships: bool,
}

impl DotnetBackend {
    /// A backend that builds and runs with these options.
    pub fn new(context: Context, options: DotnetOptions) -> Self {
        Self { context, options, ships: false }
    }

    /// A program that waits at its start for LLDB.
    pub fn inferior(&self, request: &RunRequest) -> Result<Inferior> {
        let path = &request.input;
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        // A built program does not say where its sources are.
        let sources = match std::path::absolute(self.context.locate(path))?.parent() {
            Some(folder) if is_csharp_source(path) => folder.to_owned(),
            _ => self.context.absolute_folder()?,
        };
        let invocation = self.invocation(request, Purpose::Debug)?;
        let module = self.module(path)?;
        ensure!(
            starts_at_main(&module, request),
            "LLDB can follow only a program's Main: use `stackmark debug` for an export"
        );
        Ok(Inferior::new(&module, &name, &sources, &invocation)?)
    }
}

impl Backend for DotnetBackend {
    fn classify(&self, path: &Path) -> Option<InputKind> {
        if self.holds_recording(&self.context.locate(path)) || has_extension(path, &["rec"]) {
            Some(InputKind::Recording)
        } else if is_csharp_source(path)
            || is_solution(path)
            || has_extension(path, &["dll"]) && self.is_plain_program(path)
        {
            Some(InputKind::Source)
        } else if has_extension(path, &["wasm"]) && self.has_map(path) {
            Some(InputKind::Artifact)
        } else {
            let is_image =
                has_extension(path, &["wasm", "dll", "exe", "symbols"]) || self.context.locate(path).is_dir();
            is_image.then_some(InputKind::Image)
        }
    }

    fn expected_inputs(&self) -> &'static str {
        "for C# a .cs, .csproj, .dll or built .wasm"
    }

    fn decline(&self, input: &Input) -> Result<()> {
        ensure!(self.options.stdin.is_none(), "{} is not a C# program, so it takes no --stdin", input.path.display());
        Ok(())
    }

    fn named_files(&self, arguments: &[String]) -> Vec<PathBuf> {
        let DotnetOptions { images, stdin, .. } = &self.options;
        let passed = arguments.iter().filter_map(|argument| argument.strip_prefix('@')).map(PathBuf::from);
        images.pdbs.iter().chain(&images.descriptor).chain(stdin).cloned().chain(passed).collect()
    }

    fn holds_recording(&self, path: &Path) -> bool {
        record::is_recording(path)
    }

    fn artifact_name(&self, input: &Input) -> PathBuf {
        Path::new(input.path.file_name().unwrap_or_default()).with_extension("wasm")
    }

    /// They start at a source's or a project's own folder. A built program is usually somewhere below that.
    fn source_roots(&self, input: &Input) -> Vec<PathBuf> {
        let Ok(program) = self.context.locate(&input.path).canonicalize() else { return Vec::new() };
        program.ancestors().skip(1).map(Path::to_owned).collect()
    }

    fn build(&self, input: &Input) -> Result<Built> {
        ensure!(!has_extension(&input.path, &["wasm"]), "{} is built already", input.path.display());
        let program = self.shipping().program(&input.path)?;
        let companions = loader::companions(&self.artifact_name(input), &program.wasm)?;
        Ok(Built { code: program.wasm, map: program.map, companions, mismatch: None })
    }

    fn inspect(&self, input: &Input, focus: Focus<'_>) -> Result<Inspected> {
        match input.kind {
            InputKind::Image => self.inspect_image(&input.path, focus),
            _ => self.shipping().inspect_program(&input.path, focus),
        }
    }

    fn open(&self, input: &Input, request: &RunRequest, purpose: Purpose) -> Result<Box<dyn Session>> {
        if input.kind == InputKind::Recording {
            return Ok(Box::new(self.replay(request, purpose)?));
        }
        let invocation = self.invocation(request, purpose)?;
        let module =
            if purpose == Purpose::Run { self.runnable(&input.path)?.into() } else { self.module(&input.path)? };
        self.session(module, request, invocation)
    }

    fn advice(&self, _: &Outcome) -> Option<String> {
        None
    }

    fn subject(&self, input: &Input, request: &VerifyRequest) -> Result<Subject> {
        match input.kind {
            InputKind::Source if request.statically => self.shipping().source_at_rest(&input.path),
            InputKind::Source => self.builds_to_compare(&request.run),
            InputKind::Artifact if !request.statically && !request.run.with.is_empty() => {
                self.module_to_compare(&request.run)
            }
            InputKind::Recording => self.open(input, &request.run, Purpose::Measure).map(Subject::Executions),
            _ => self.check_tables(request),
        }
    }

    fn symbolicate(&self, programs: &[Input], text: &str) -> Result<Symbolication> {
        self.symbolicate_trace(&programs.iter().map(|input| input.path.clone()).collect::<Vec<_>>(), text)
    }

    fn export_formats(&self) -> &'static [ExportFormat] {
        &[export::DWARF, export::SOURCE_MAP]
    }

    fn export(&self, input: &Input, format: &str, out: &Path) -> Result<Exported> {
        self.shipping().export_module(input, format, out)
    }
}
