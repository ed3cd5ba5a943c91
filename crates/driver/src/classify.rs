//! Finding out what an input is, and whose.

use std::path::{Path, PathBuf};

use stackmark_backend::files::{has_extension, map_beside};
use stackmark_backend::{Backend, Input, InputKind, RunRequest};

use crate::{Driver, Error};

/// An input, and the backend that opens it.
pub(crate) struct Classified<'d> {
    pub input: Input,
    pub backend: &'d dyn Backend,
}

impl Driver {
    /// The other backends get to refuse, or warn of, any options of theirs that were given.
    pub(crate) fn classify(&self, path: &Path) -> Result<Classified<'_>, Error> {
        let mut backends = self.backends_for(path);
        let known = backends.iter().enumerate().find_map(|(index, backend)| Some((index, backend.classify(path)?)));
        let (index, kind) = known.ok_or_else(|| self.unknown(path))?;
        let (input, backend) = (Input { path: path.to_owned(), kind }, backends.remove(index));
        for other in backends {
            other.decline(&input)?;
        }
        Ok(Classified { input, backend })
    }

    /// The backends in the order in which they are asked. The recordings of all targets have the same extension.
    fn backends_for(&self, path: &Path) -> Vec<&dyn Backend> {
        let mut backends = self.backends.all();
        if self.context.locate(path).is_file() && !has_extension(path, &["json"]) {
            backends.sort_by_cached_key(|backend| !backend.holds_recording(&self.context.locate(path)));
        }
        backends
    }

    /// The folders that the paths in an input's maps may start at, if that is not where the user is.
    pub(crate) fn source_roots(&self, path: &Path) -> Vec<PathBuf> {
        let roots = |backend: &dyn Backend| {
            Some(backend.source_roots(&Input { path: path.to_owned(), kind: backend.classify(path)? }))
        };
        self.backends_for(path).into_iter().find_map(roots).unwrap_or_default()
    }

    /// For what takes one program, and no recording.
    pub(crate) fn classify_program(&self, path: &Path) -> Result<Classified<'_>, Error> {
        let classified = self.classify(path)?;
        match classified.input.kind {
            // A file is taken for a recording by that name alone, and is more likely something else.
            InputKind::Recording if has_extension(path, &["json"]) => Err(self.unknown(path)),
            InputKind::Recording => Err(Error::Refused(format!(
                "{} is a recording, and this takes one program: give its source",
                path.display()
            ))),
            _ => Ok(classified),
        }
    }

    pub(crate) fn classify_run(&self, request: &RunRequest) -> Result<Classified<'_>, Error> {
        let classified = self.classify(&request.input)?;
        classified.check_selection(request)?;
        Ok(classified)
    }

    /// The files that are read for a request, as far as it and the options name them.
    pub(crate) fn inputs_of(&self, request: &RunRequest) -> Vec<PathBuf> {
        let backends = self.backends.all();
        let mut inputs = Vec::new();
        for path in std::iter::once(&request.input).chain(&request.more).chain(&request.with) {
            inputs.push(path.clone());
            if backends.iter().any(|backend| backend.classify(path) == Some(InputKind::Artifact)) {
                inputs.push(map_beside(path));
            }
        }
        inputs.extend(backends.iter().flat_map(|backend| backend.named_files(&request.arguments)));
        inputs
    }

    fn unknown(&self, path: &Path) -> Error {
        let expected: Vec<_> = self.backends.all().iter().map(|backend| backend.expected_inputs()).collect();
        Error::UnknownInput { path: path.to_owned(), expected: expected.join(", or ") }
    }
}

impl Classified<'_> {
    /// Only a recording has executions to select.
    pub fn check_selection(&self, request: &RunRequest) -> Result<(), Error> {
        let has_needless_sources = !request.with.is_empty() && !self.backend.runs_other_code();
        if self.input.kind != InputKind::Recording && (request.selects_executions() || has_needless_sources) {
            return Err(Error::Refused(format!(
                "{} is not a recording, so it takes no --test, --failed, --execution, --with or further files; \
                 a function's arguments go after `--`",
                request.input.display()
            )));
        }
        Ok(())
    }
}
