//! C# programs: a source, a project or an assembly that is compiled on demand, or a module with its map.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use stackmark_aot::{Compiled, Options};
use stackmark_backend::files::{about, has_extension, map_beside, no_map_warning, read, read_map_beside, read_stream};
use stackmark_backend::{Backend, Focus, Inspected, Purpose, RunRequest};
use stackmark_cil::Container;
use stackmark_map::target::{Code, Session};
use stackmark_map::{Position, SourceMap};
use stackmark_r2r::Image;
use stackmark_wasm::{Invocation, LibrarySession, Listing, Module, WasmSession};

use crate::images::assembly_folders;
use crate::{CSharpOptions, DotnetBackend};

/// Whether a file is a C# source or project.
pub(crate) fn is_csharp_source(path: &Path) -> bool {
    has_extension(path, &["cs", "csproj"])
}

pub(crate) fn is_solution(path: &Path) -> bool {
    has_extension(path, &["sln", "slnx", "slnf"])
}

/// A module's bytes, and the map that came with them.
pub(crate) struct WasmProgram {
    pub wasm: Vec<u8>,
    pub map: Arc<SourceMap>,
    /// The folders of the assemblies that it was compiled from, if that is known.
    pub assemblies: Vec<PathBuf>,
}

impl From<Compiled> for WasmProgram {
    fn from(Compiled { wasm, map, inputs, .. }: Compiled) -> Self {
        Self { wasm, map: map.into(), assemblies: assembly_folders(&inputs).collect() }
    }
}

impl DotnetBackend {
    pub(crate) fn compiler_options(&self) -> Options {
        let CSharpOptions { ref configuration, plain, strip, collect_always, .. } = self.options.csharp;
        let configuration = configuration.clone().or(self.ships.then(|| "Release".to_owned()));
        Options { configuration, optimize: !plain, strip, collect_always, folder: self.context.folder().to_owned() }
    }

    /// This backend for a command that is about the module that `build` writes, and so has its configuration.
    pub(crate) fn shipping(&self) -> Self {
        Self { ships: true, ..self.clone() }
    }

    /// Whether an assembly has no ReadyToRun code, and has `Main` or marks an export.
    pub(crate) fn is_plain_program(&self, path: &Path) -> bool {
        let files = self.files();
        let has_main =
            |bytes| Container::parse(bytes).and_then(|it| it.cli_header()).is_ok_and(|it| it.entry_point != 0);
        let mentions = |bytes: &[u8], name: &[u8]| bytes.windows(name.len()).any(|window| window == name);
        let has_export =
            |bytes| mentions(bytes, b"JSExportAttribute") || mentions(bytes, b"UnmanagedCallersOnlyAttribute");
        matches!(Image::open(&files, path, &Default::default()), Err(stackmark_r2r::Error::IlOnly))
            && files.read(path).is_ok_and(|bytes| has_main(bytes) || has_export(bytes))
    }

    pub(crate) fn has_map(&self, artifact: &Path) -> bool {
        map_beside(&self.context.locate(artifact)).exists()
    }

    /// Builds a program, takes it from the cache, or reads a module and its map.
    pub(crate) fn program(&self, path: &Path) -> Result<WasmProgram> {
        let located = self.context.locate(path);
        if self.options.csharp.configuration.is_some() && has_extension(path, &["wasm", "dll"]) {
            self.context.warn(format_args!("{} is built already, so --configuration has no effect", path.display()));
        }
        if has_extension(path, &["wasm"]) {
            if !self.has_map(path) {
                // A file that is none of our modules has a worse fault than that.
                self.module_without_map(path)?;
            }
            let (wasm, (map_file, json)) = (read(&located)?, read_map_beside(&located)?);
            let map = about(&map_file, SourceMap::from_json(&json))?.into();
            return Ok(WasmProgram { wasm, map, assemblies: Vec::new() });
        }
        if let Some(project) = stackmark_aot::project_in(&located) {
            bail!("{} is a folder: name its project, {}", path.display(), project.display());
        }
        ensure!(!is_solution(path), "{} is a solution: name one of its projects, a .csproj", path.display());
        let is_program = is_csharp_source(path) || has_extension(path, &["dll"]);
        ensure!(is_program, "cannot tell what {} is: expected {}", path.display(), self.expected_inputs());

        let compiled = stackmark_aot::build(path, &self.compiler_options())?;
        for warning in &compiled.warnings {
            self.context.warn(warning);
        }
        self.warn_of_unsupported(&compiled);
        Ok(compiled.into())
    }

    /// A program as the engine takes it. It has debug information.
    pub(crate) fn module(&self, path: &Path) -> Result<Arc<Module>> {
        debuggable(path, self.program(path)?)
    }

    /// As [`Self::module`], for a plain run, which needs neither debug information nor a map.
    pub(crate) fn runnable(&self, path: &Path) -> Result<Module> {
        if has_extension(path, &["wasm"]) && !self.has_map(path) {
            return self.module_without_map(path).inspect(|_| self.context.warn(no_map_warning(path)));
        }
        let WasmProgram { wasm, map, .. } = self.program(path)?;
        about(path, Module::new(wasm, map))
    }

    /// A source's build with or without the optimizer, whatever the options say. It repeats no warnings.
    pub(crate) fn other_build(&self, path: &Path, optimize: bool) -> Result<WasmProgram> {
        Ok(stackmark_aot::build(path, &Options { optimize, ..self.compiler_options() })?.into())
    }

    /// Lists the user's methods, and any of the library's that are in focus.
    pub(crate) fn inspect_program(&self, path: &Path, focus: Focus<'_>) -> Result<Inspected> {
        let module = self.module(path)?;
        let (map, listing) = (module.map().clone(), Listing::new(module));
        let focused: Vec<Position> = match focus {
            Focus::Everything => Vec::new(),
            Focus::Function(name) => {
                let wanted = map.functions_matching(name);
                let is_in = |&at: &Position| map.source_frames(at).iter().any(|frame| wanted.contains(&frame.function));
                map.sites.iter().map(|site| site.position).filter(is_in).collect()
            }
            // It may be a line, which is in the user's methods.
            Focus::Place(place) => listing.resolve(place).unwrap_or_default(),
        };
        Ok(Inspected { code: Box::new(listing.with(focused)), map, is_narrowed: false })
    }

    /// A module with its map, for a caller that has checked its ReadyToRun tables.
    pub(crate) fn inspect_map(&self, path: &Path) -> Result<Inspected> {
        let module = Arc::new(self.runnable(path)?);
        Ok(Inspected {
            map: module.map().clone(),
            code: Box::new(Listing::new(module).without_tables()),
            is_narrowed: false,
        })
    }

    /// A run of `Main`, or a call of an export.
    pub(crate) fn session(
        &self,
        module: Arc<Module>,
        request: &RunRequest,
        invocation: Invocation,
    ) -> Result<Box<dyn Session>> {
        if starts_at_main(&module, request) {
            return Ok(Box::new(WasmSession::new(module, invocation)));
        }
        let call = request.call.as_deref();
        if module.interface().exports.is_empty() {
            let call = call.unwrap_or_default();
            bail!(
                "cannot call `{call}`: the program exports nothing, so it starts at Main, whose arguments go after `--`"
            );
        }
        let read = |file: &str| read_stream(File::open(self.context.locate(file))?);
        Ok(Box::new(LibrarySession::of_call(module, (call, &request.arguments), read, invocation)?))
    }

    /// What a program is given.
    pub(crate) fn invocation(&self, request: &RunRequest, purpose: Purpose) -> Result<Invocation> {
        let name = request.input.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let arguments = std::iter::once(name).chain(request.arguments.iter().cloned()).collect();
        Ok(match &self.options.stdin {
            Some(path) => {
                let file = File::open(self.context.locate(path));
                Invocation::new(arguments, file.with_context(|| format!("cannot read {}", path.display()))?)
            }
            None if purpose == Purpose::Debug => Invocation::new(arguments, io::empty()),
            None => Invocation::new(arguments, io::stdin()),
        })
    }

    fn module_without_map(&self, path: &Path) -> Result<Module> {
        about(path, Module::without_map(read(&self.context.locate(path))?))
    }
}

/// Whether a request is for a program's `Main`, and not for an export.
pub(crate) fn starts_at_main(module: &Module, request: &RunRequest) -> bool {
    !module.is_library() && request.call.as_ref().is_none_or(|call| call.rsplit('.').next() == Some("Main"))
}

pub(crate) fn debuggable(path: &Path, WasmProgram { wasm, map, .. }: WasmProgram) -> Result<Arc<Module>> {
    let module = about(path, Module::new(wasm, map))?;
    about(path, module.require_debug_information())?;
    Ok(module.into())
}
