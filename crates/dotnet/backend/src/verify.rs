//! What there is to verify of C# programs and of images.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use stackmark_backend::files::{about, has_extension};
use stackmark_backend::{Backend, InputKind, Inspected, Purpose, RunRequest, Subject, VerifyRequest};
use stackmark_map::SourceMap;
use stackmark_r2r::{Architecture, Image};
use stackmark_tools::SourcePlace;
use stackmark_tools::verify::{Check, Problem, SymbolCheck, TableCounts};
use stackmark_wasm::{Listing, Module};

use crate::dump::{NO_WASM_VARIABLES, lacks_wasm_variables};
use crate::program::{WasmProgram, debuggable};
use crate::{DotnetBackend, Symbols};

impl DotnetBackend {
    /// A source's map against its code and its symbols.
    pub(crate) fn source_at_rest(&self, path: &Path) -> Result<Subject> {
        let program = self.program(path)?;
        let assemblies = program.assemblies.clone();
        let module = debuggable(path, program)?;
        let checks = vec![self.check_symbols(path, &module, &assemblies)?];
        let inspected =
            Inspected { map: module.map().clone(), code: Box::new(Listing::new(module)), is_narrowed: false };
        Ok(Subject::WithSymbols { checks, subject: Subject::AtRest(inspected).into() })
    }

    /// A source's builds at `-O2` and `-O0`. Each is the other's witness, so the level that was asked for is no matter.
    pub(crate) fn builds_to_compare(&self, request: &RunRequest) -> Result<Subject> {
        let (path, is_plain) = (&request.input, self.options.csharp.plain);
        let (own, other) = (self.program(path)?, self.other_build(path, is_plain)?);
        if is_plain {
            self.context.warn("-O0 is compared with -O2, and the figures of availability are those of -O2");
            self.comparison(request, other, own)
        } else {
            self.comparison(request, own, other)
        }
    }

    /// A built module, and the plain build of the source that `--with` names.
    pub(crate) fn module_to_compare(&self, request: &RunRequest) -> Result<Subject> {
        let [source] = &request.with[..] else { bail!("a module has one source: give --with once") };
        ensure!(!has_extension(source, &["wasm"]), "--with needs the source of {}", request.input.display());
        self.comparison(request, self.program(&request.input)?, self.shipping().other_build(source, false)?)
    }

    fn comparison(&self, request: &RunRequest, optimized: WasmProgram, plain: WasmProgram) -> Result<Subject> {
        let (path, assemblies) = (&request.input, plain.assemblies.clone());
        let (optimized, plain) = (debuggable(path, optimized)?, debuggable(path, plain)?);
        ensure!(
            !optimized.is_library() || request.call.is_some(),
            "a library has nothing to run: name an export with --call, or check it at rest with --static"
        );
        let checks =
            vec![self.check_symbols(path, &optimized, &assemblies)?, self.check_symbols(path, &plain, &assemblies)?];
        let invocation = self.invocation(request, Purpose::Measure)?;
        let optimized = self.session(optimized, request, invocation.clone())?;
        let builds = Subject::Builds { optimized, plain: self.session(plain, request, invocation)? };
        Ok(Subject::WithSymbols { checks, subject: builds.into() })
    }

    /// The image refuses an assembly in those folders that the module was not compiled from.
    fn check_symbols(
        &self,
        path: &Path,
        module: &Module,
        assemblies: &[PathBuf],
    ) -> Result<(Arc<SourceMap>, SymbolCheck)> {
        let (files, name) = (self.files(), path.with_extension("wasm"));
        let mut options = self.image_options(&files)?;
        options.assemblies.extend_from_slice(assemblies);
        files.insert(&name, module.wasm().to_vec());
        let image = about(path, Image::open(&files, &name, &options))?;
        let symbols = about(path, Symbols::read(&files, &image, module.map()))?;
        Ok((module.map().clone(), symbols.check(module.map())))
    }

    /// Checks the ReadyToRun tables of images. A module of ours may have a map too.
    pub(crate) fn check_tables(&self, request: &VerifyRequest) -> Result<Subject> {
        let paths: Vec<_> = std::iter::once(&request.run.input).chain(&request.run.more).cloned().collect();
        let files = self.files();
        let images = self.images(&files, &paths)?;
        let (mut counts, mut problems) = (TableCounts::default(), Vec::new());
        for (image, methods) in images.methods(request.method.as_deref())? {
            let path = image.path();
            let checked = about(path, image.verify(&methods))?;
            if about(path, lacks_wasm_variables(image))? {
                self.context.warn(format_args!("{}: {NO_WASM_VARIABLES}", path.display()));
            }
            let layout = image.layout();
            if layout.architecture == Architecture::Wasm32 && !layout.has_known_gc_slots() {
                let (path, version) = (path.display(), layout.version);
                self.context
                    .warn(format_args!("{path}: GC slots are not checked, as their layout in {version} is not known"));
            }
            counts.methods += methods.len();
            counts.bounds += checked.bounds;
            counts.variable_records += checked.records;
            counts.gc_slots += checked.gc_slots;
            counts.declared += checked.variables;
            counts.with_record += checked.located;
            problems.extend(checked.findings.into_iter().map(|finding| Problem {
                check: Check::Binary(finding.check.name()),
                message: finding.message,
                evidence: None,
                place: Some(SourcePlace::in_function(finding.method)),
                position: None,
                binary: Some(path.display().to_string()),
                times: 1,
            }));
        }

        let (mut mapped, mut checks) = (Vec::new(), Vec::new());
        for image in images.opened.iter().filter(|image| self.classify(image.path()) == Some(InputKind::Artifact)) {
            let inspected = self.inspect_map(image.path())?;
            let symbols = about(image.path(), Symbols::read(&files, image, &inspected.map))?;
            checks.push((inspected.map.clone(), symbols.check(&inspected.map)));
            mapped.push(inspected);
        }
        Ok(Subject::WithSymbols { checks, subject: Subject::Tables { counts, problems, mapped }.into() })
    }
}
