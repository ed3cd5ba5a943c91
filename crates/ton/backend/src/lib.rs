//! Stackmark's backend for TON: Tolk and FunC programs, calls of them, recordings of test suites, and VM logs.
//!
//! Most users reach it through `stackmark-driver`, which also records.
//!
//! ```no_run
//! use stackmark_backend::{Backend, Context, Focus, Input, InputKind};
//! use stackmark_ton::{TonBackend, TonOptions};
//!
//! let ton = TonBackend::new(Context::new("my-project", |notice| eprintln!("{notice:?}")), TonOptions::default());
//! let input = Input { path: "contracts/wallet.tolk".into(), kind: InputKind::Source };
//! println!("{}", ton.inspect(&input, Focus::Everything)?.map.code_hash);
//! # Ok::<(), anyhow::Error>(())
//! ```

mod acton;
pub mod assembler;
mod call;
mod callee;
mod expected;
pub mod fetch;
mod libraries;
mod options;
mod patch;
mod program;
pub mod record;
mod recordings;
mod twins;
mod vm_log;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use stackmark_backend::files::{self, has_extension};
use stackmark_backend::{
    Backend, Built, Context, ExportFormat, Exported, Focus, Input, InputKind, Inspected, Purpose, RunRequest, Subject,
    VerifyRequest,
};
use stackmark_map::target::{Outcome, Session};
use stackmark_tools::symbolication::Symbolication;
use stackmark_tvm_build::compiler::{Language, Wrapper};
use stackmark_tvm_build::export;
use stackmark_tvm_run::recording::{Recording, is_recording};
use tycho_types::boc::Boc;

pub use options::{CompilerOptions, ContractOptions, MessageOptions, PatchOptions, TonOptions};
pub use stackmark_tvm_build::compiler::PathMapping;
pub use twins::TwinBuilds;

use crate::expected::Expected;
use crate::libraries::require_code;

const CELL_UNDERFLOW: i64 = 9;

const TOLK_V1: ExportFormat =
    ExportFormat { name: "tolk-v1", description: "The first form that was proposed for Tolk's source maps" };
const TON_SOURCE_MAP: ExportFormat =
    ExportFormat { name: "ton-source-map", description: "The form that the npm package ton-source-map reads" };

/// Opens TON's programs and recordings.
#[derive(Clone)]
pub struct TonBackend {
    context: Context,
    options: TonOptions,
}

impl TonBackend {
    /// A backend that builds and calls with these options.
    pub fn new(context: Context, options: TonOptions) -> Self {
        Self { context, options }
    }

    /// A program that must have a map.
    fn mapped(&self, input: &Input) -> Result<Inspected> {
        let program = self.program(&input.path)?;
        Ok(Inspected { map: program.map, code: Box::new(program.program), is_narrowed: false })
    }

    /// A contract's name in `Acton.toml`, or a folder of traces.
    fn classify_in_acton(&self, path: &Path) -> Option<InputKind> {
        match self.contract_file(path) {
            Ok(file) if has_extension(&file, &["boc"]) => Some(InputKind::Artifact),
            Ok(file) if file == path => acton::traces_in(&self.context.locate(path)).map(|_| InputKind::Recording),
            // Opening it tells what is wrong with the name or the manifest.
            _ => Some(InputKind::Source),
        }
    }

    /// Refuses the options that are for another kind of input.
    fn check_inputs(&self, input: &Input, request: &RunRequest) -> Result<()> {
        let path = input.path.display();
        if input.kind != InputKind::Recording {
            ensure!(self.options.patch.is_empty(), "--patch edits the code of a recording, and {path} is a program");
        } else if request.call.is_some() || !request.arguments.is_empty() || self.options.has_state_or_message() {
            bail!("{path} has its own inputs, so it takes no --call, arguments, state or message");
        }
        Ok(())
    }

    fn expected(&self) -> Result<Option<Expected>> {
        self.options.expect.as_deref().map(|text| Expected::read(&self.context, text)).transpose()
    }
}

impl Backend for TonBackend {
    fn classify(&self, path: &Path) -> Option<InputKind> {
        if has_extension(path, &["rec", "json"]) || is_recording(&self.context.locate(path)) {
            Some(InputKind::Recording)
        } else if Language::of(path).is_some() || Wrapper::contract_name(path).is_some() {
            Some(InputKind::Source)
        } else if has_extension(path, &["boc"]) {
            Some(InputKind::Artifact)
        } else {
            self.classify_in_acton(path)
        }
    }

    fn expected_inputs(&self) -> &'static str {
        "a .tolk or .fc source, a .compile.ts, a built .boc, a folder of Acton's traces"
    }

    fn decline(&self, input: &Input) -> Result<()> {
        let path = input.path.display();
        ensure!(self.options.expect.is_none(), "--expect compares TON contracts only");
        ensure!(self.options.patch.is_empty(), "--patch edits the code of a recording of TON, and {path} is none");
        let has_state = self.options.has_state_or_message() || !self.options.contract.libraries.is_empty();
        ensure!(!has_state, "{path} is not a contract, so it takes no state or message");
        self.warn_of_no_effect(format_args!("{path}, which is not Tolk or FunC"));
        Ok(())
    }

    fn named_files(&self, arguments: &[String]) -> Vec<PathBuf> {
        let mut named = self.options.compiler.func_targets.clone();
        named.extend(self.options.patch.programs.iter().cloned());
        named.extend(self.options.cell_files(arguments));
        // The expected code itself may be renewed, since only the same code is ever written.
        if !self.expected().is_ok_and(|expected| expected.is_some_and(|expected| expected.is_code())) {
            named.extend(self.options.expect.iter().map(PathBuf::from));
        }
        named
    }

    fn holds_recording(&self, path: &Path) -> bool {
        let is_saved = || files::read_text(path).is_ok_and(|json| Recording::of_saved_transaction(&json).is_ok());
        is_recording(path) || has_extension(path, &["json"]) && is_saved()
    }

    fn runs_other_code(&self) -> bool {
        true
    }

    /// `Wallet.compile.ts` gives `Wallet.boc`.
    fn artifact_name(&self, input: &Input) -> PathBuf {
        let name = input.path.file_name().unwrap_or_default();
        Path::new(name.to_str().and_then(|name| name.strip_suffix(".ts")).map_or(name, OsStr::new))
            .with_extension("boc")
    }

    fn build(&self, input: &Input) -> Result<Built> {
        let expected = self.expected()?;
        let program = self.program(&input.path)?;
        let mut mismatch = None;
        if let Some(expected) = expected {
            mismatch = expected.compare(&program.code, &program.map)?;
            if mismatch.is_none() {
                self.context.note("The sources give the expected code");
            }
        }
        Ok(Built { code: Boc::encode(&program.code), map: program.map, companions: Vec::new(), mismatch })
    }

    fn inspect(&self, input: &Input, _: Focus<'_>) -> Result<Inspected> {
        let (other, (code, map)) = (self.other_code(&[])?, self.code_and_map(&input.path)?);
        let (root, own) = other.root_of(&code, map);
        require_code(&root, &input.path)?;
        let (program, map) = other.at_rest(&root, own)?;
        Ok(Inspected { map, code: Box::new(program), is_narrowed: false })
    }

    fn open(&self, input: &Input, request: &RunRequest, purpose: Purpose) -> Result<Box<dyn Session>> {
        self.check_inputs(input, request)?;
        if input.kind != InputKind::Recording {
            return Ok(Box::new(self.call(request, purpose)?));
        }
        Ok(Box::new(self.replay(request, purpose)?))
    }

    fn advice(&self, outcome: &Outcome) -> Option<String> {
        if outcome.failure.as_ref().is_some_and(|failure| failure.lacks_code) {
            return Some("give the library with --library, as a cell or as its source".into());
        }
        let had_no_storage = outcome.exit_code == CELL_UNDERFLOW && self.options.contract.storage.is_none();
        had_no_storage.then(|| "the storage was an empty cell; if that is what ran out, give one with --storage".into())
    }

    fn subject(&self, input: &Input, request: &VerifyRequest) -> Result<Subject> {
        match (request.statically, input.kind) {
            (true, InputKind::Recording) => self.open(input, &request.run, Purpose::Measure).map(Subject::Executions),
            (true, _) => self.mapped(input).map(Subject::AtRest),
            (false, _) => self.with_twins(input, &request.run),
        }
    }

    fn symbolicate(&self, programs: &[Input], text: &str) -> Result<Symbolication> {
        self.symbolicate_log(programs, text)
    }

    fn export_formats(&self) -> &'static [ExportFormat] {
        &[TOLK_V1, TON_SOURCE_MAP]
    }

    fn export(&self, input: &Input, format: &str, out: &Path) -> Result<Exported> {
        let format = if format == TOLK_V1.name { export::Format::TolkV1 } else { export::Format::TonSourceMap };
        let program = self.program(&input.path)?;
        let contents = serde_json::to_vec(&export::export(&program.map, &program.code, format)?)?;
        Ok(Exported { hash: program.map.code_hash.clone(), map: program.map, files: vec![(out.to_owned(), contents)] })
    }
}
