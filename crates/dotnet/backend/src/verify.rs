//! What there is to verify of C# programs and of images.

use anyhow::Result;
use stackmark_backend::files::about;
use stackmark_backend::{Backend, Focus, InputKind, Purpose, RunRequest, Subject, VerifyRequest};
use stackmark_r2r::Architecture;
use stackmark_tools::SourcePlace;
use stackmark_tools::verify::{Check, Problem, TableCounts};

use crate::DotnetBackend;
use crate::dump::{NO_WASM_VARIABLES, lacks_wasm_variables};

impl DotnetBackend {
    /// A source at `-O2` is compared with its build at `-O0`. At `-O0` it can only be checked at rest.
    pub(crate) fn builds_to_compare(&self, request: &RunRequest) -> Result<Subject> {
        let (path, invocation) = (&request.input, self.invocation(request, Purpose::Measure)?);
        if self.options.csharp.plain {
            let inspected = self.inspect_program(path, Focus::Everything)?;
            self.context.warn("nothing is run: only a source at -O2 has a plain build to be compared with");
            return Ok(Subject::AtRest(inspected));
        }
        let module = self.module(path)?;
        if module.is_library() && request.call.is_none() {
            self.context.warn("nothing is run: name an export of the library with --call");
            return self.inspect_program(path, Focus::Everything).map(Subject::AtRest);
        }
        let optimized = self.session(module, request, invocation.clone())?;
        Ok(Subject::Builds { optimized, plain: self.session(self.plain_module(path)?, request, invocation)? })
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

        let mut mapped = Vec::new();
        for path in images.opened.iter().map(|image| image.path()) {
            if self.classify(path) == Some(InputKind::Artifact) {
                mapped.push(self.inspect_map(path)?);
            }
        }
        Ok(Subject::Tables { counts, problems, mapped })
    }
}
