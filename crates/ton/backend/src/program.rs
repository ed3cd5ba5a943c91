//! TON programs: a Tolk or FunC source, a Blueprint wrapper, a contract of an Acton project, or a BoC with its map.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use stackmark_backend::files::{about, has_extension, map_beside, read, read_map_beside};
use stackmark_backend::{Backend, InputKind};
use stackmark_map::SourceMap;
use stackmark_report::printable;
use stackmark_tools::verify::{Problem, Verdict};
use stackmark_tvm_build::Build;
use stackmark_tvm_build::compiler::{Choice, Language, Options, PathMapping, Wrapper};
use stackmark_tvm_run::Program;
use tycho_types::cell::Cell;

use crate::TonBackend;
use crate::acton::{MANIFEST, Project};

/// TVM code, and a map that is known to be for it.
pub(crate) struct TonProgram {
    pub code: Cell,
    pub map: Arc<SourceMap>,
    pub program: Program,
}

impl TonProgram {
    /// `origin` is the file that is to blame if the two do not go together.
    fn new(code: Cell, map: SourceMap, origin: &Path) -> Result<Self> {
        let map = Arc::new(map);
        Ok(Self { program: about(origin, Program::with_map(&code, map.clone()))?, code, map })
    }
}

/// What to say of a map whose compiler is newer than any that we have been tested with.
pub(crate) fn untested_note(map: &SourceMap) -> Option<String> {
    let version = &map.producer.compiler_version;
    let is_untested = map.producer.language == Language::Tolk.id() && Language::Tolk.is_untested(version);
    is_untested.then(|| format!("Tolk {version} is newer than this Stackmark was tested with; `verify` checks a run"))
}

/// The map of such a compiler is accepted only if it passes the checks of `verify --static`.
pub(crate) fn check_if_untested(code: &Cell, map: &SourceMap) -> Result<()> {
    if untested_note(map).is_none() {
        return Ok(());
    }
    let mut verdict = Verdict::default();
    verdict.check_map(map, &Program::new(code)?);
    if let Some(Problem { message, .. }) = verdict.findings.first() {
        bail!(
            "Tolk {} is newer than this Stackmark knows, and its map fails a check: {message}",
            map.producer.compiler_version
        );
    }
    Ok(())
}

impl TonBackend {
    /// Builds a program, takes it from the cache, or reads a BoC and its map.
    pub(crate) fn program(&self, path: &Path) -> Result<TonProgram> {
        let path = &self.contract_file(path)?;
        match self.classify(path) {
            Some(InputKind::Source) => self.compile(path),
            Some(InputKind::Artifact) => {
                let code = self.read_code(path)?;
                let (map_file, json) = read_map_beside(&self.context.locate(path))?;
                let map = about(&map_file, stackmark_tvm_build::read_map(&json, &code))?;
                TonProgram::new(code, map, &map_file)
            }
            _ => bail!("cannot tell what {} is: expected {}", path.display(), self.expected_inputs()),
        }
    }

    /// The file of the contract that `path` names in the `Acton.toml` around the user. Any other path stays as it is.
    pub(crate) fn contract_file(&self, path: &Path) -> Result<PathBuf> {
        let is_bare = path.extension().is_none() && path.parent() == Some(Path::new(""));
        let Some(name) = path.to_str().filter(|_| is_bare) else { return Ok(path.to_owned()) };
        let exists = self.context.locate(path).exists();
        let project = match Project::above(self.context.folder()) {
            Ok(Some(project)) => project,
            Err(error) if !exists => return Err(error),
            _ => return Ok(path.to_owned()),
        };
        match project.source_of(name) {
            Some(file) => Ok(file),
            None if exists => Ok(path.to_owned()),
            None => {
                let names = printable(&project.contracts().collect::<Vec<_>>().join(", "));
                ensure!(!names.is_empty(), "there is no file {name}, and {MANIFEST} lists no contracts");
                bail!("there is no file {name}, and {MANIFEST} has no such contract; it has: {names}")
            }
        }
    }

    /// As [`Self::program`], but a BoC needs no map.
    pub(crate) fn code_and_map(&self, path: &Path) -> Result<(Cell, Option<Arc<SourceMap>>)> {
        let path = &self.contract_file(path)?;
        if has_extension(path, &["boc"]) && !map_beside(&self.context.locate(path)).exists() {
            return Ok((self.read_code(path)?, None));
        }
        self.program(path).map(|program| (program.code, Some(program.map)))
    }

    /// Says of each of the compiler's options that was given that it has no effect on `what`.
    pub(crate) fn warn_of_no_effect(&self, what: impl Display) {
        for option in self.options.compiler.given() {
            self.context.warn(format_args!("{option} has no effect on {what}"));
        }
    }

    fn read_code(&self, path: &Path) -> Result<Cell> {
        self.warn_of_no_effect(format_args!("{}, which is built already", path.display()));
        self.read_boc(path)
    }

    pub(crate) fn read_boc(&self, path: &Path) -> Result<Cell> {
        about(path, stackmark_tvm_asm::read_boc(&read(&self.context.locate(path))?))
    }

    fn compile(&self, path: &Path) -> Result<TonProgram> {
        let Wrapper { entry, options } = self.compilation(path)?;
        let built = stackmark_tvm_build::build(&entry, &options);
        self.accept(built.map_err(|error| self.explain_failure(&entry, error.into()))?, path)
    }

    /// A failure to build `entry`, or its cause if its project lacks a generated file.
    pub(crate) fn explain_failure(&self, entry: &Path, error: anyhow::Error) -> anyhow::Error {
        match Project::above(&self.context.locate(entry)) {
            Ok(Some(project)) => project.explain(error),
            _ => error,
        }
    }

    /// The main file of a source or of Blueprint's wrapper, and the options to compile it with.
    pub(crate) fn compilation(&self, path: &Path) -> Result<Wrapper> {
        let path = &self.contract_file(path)?;
        let is_tolk = Language::of(path) == Some(Language::Tolk);
        let project = if is_tolk { Project::above(&self.context.locate(path))? } else { None };
        self.compilation_in(path, project.as_ref())
    }

    /// What the user has chosen of a compilation.
    pub(crate) fn given_options(&self) -> Result<Options> {
        let (given, folder, context) = (&self.options.compiler, self.context.folder(), self.context.clone());
        let default = Options::default();
        Ok(Options {
            folder: folder.to_owned(),
            compiler: given.compiler.as_deref().map_or(Ok(Choice::Project), |text| Choice::parse_in(text, folder))?,
            path_mappings: given.path_mappings.clone(),
            preceding: given.func_targets.clone(),
            experimental_options: given.tolk_experimental.clone().unwrap_or_default(),
            optimization_level: given.tolk_optimization.unwrap_or(default.optimization_level),
            on_progress: Some(Arc::new(move |progress| context.note(progress))),
            ..default
        })
    }

    /// As [`Self::compilation`], for a file that is known to be in this Acton project, or in none.
    pub(crate) fn compilation_in(&self, path: &Path, project: Option<&Project>) -> Result<Wrapper> {
        let (given, folder, mut options) = (&self.options.compiler, self.context.folder(), self.given_options()?);
        if let Some(project) = project {
            // Acton names every file by its absolute path, and of two mappings for one alias the later counts.
            let here = Project::spell(folder)?;
            let absolute = |own: &PathMapping| PathMapping { folder: here.join(&own.folder), ..own.clone() };
            options.path_mappings = project.path_mappings();
            options.path_mappings.extend(given.path_mappings.iter().map(absolute));
            if let (None, Some(version)) = (&given.compiler, project.tolk_version()) {
                options.compiler = Choice::Version(Language::Tolk, version);
            }
            return Ok(Wrapper { entry: Project::spell(&self.context.locate(path))?, options });
        }
        Ok(match Wrapper::contract_name(path) {
            Some(_) => Wrapper::read(path, &options)?,
            None => Wrapper { entry: path.to_owned(), options },
        })
    }

    /// Passes on what there is to say of a build of the program at `path`.
    pub(crate) fn accept(&self, build: Build, path: &Path) -> Result<TonProgram> {
        for warning in &build.warnings {
            self.context.note(warning);
        }
        if let Some(fallback) = &build.fallback {
            self.context.warn(fallback);
        }
        about(path, check_if_untested(&build.code, &build.map))?;
        if let Some(note) = untested_note(&build.map) {
            self.context.note(note);
        }
        TonProgram::new(build.code, build.map, path)
    }
}
