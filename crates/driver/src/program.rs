//! What is done with programs without running them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use stackmark_backend::files::{self, map_beside};
use stackmark_backend::{Built, ExportFormat, Exported, Focus, Input, Inspected, RunRequest};
use stackmark_map::SourceMap;
use stackmark_map::target::Instruction;
use stackmark_report::json::Mismatch;
use stackmark_tools::symbolication::Symbolication;

use crate::classify::Classified;
use crate::listing::{keep_function, no_function};
use crate::{Driver, Error};

/// A program that was compiled.
pub struct Build {
    /// Its map.
    pub map: Arc<SourceMap>,
    /// The file for its code.
    pub artifact: PathBuf,
    /// The file for its map.
    pub map_file: PathBuf,
    /// The further files, such as a loader, each with what it is.
    pub companions: Vec<(&'static str, PathBuf)>,
    /// How it differs from the code that the options expect. If it does, no file was written.
    pub mismatch: Option<Mismatch>,
}

impl Driver {
    /// Compiles a program, and writes its code and its map in the folder `out`.
    pub fn build(&self, program: &Path, out: &Path) -> Result<Build, Error> {
        let Classified { input, backend } = self.classify_program(program)?;
        let artifact = out.join(backend.artifact_name(&input));
        let map_file = map_beside(&artifact);
        let destinations = self.destinations([artifact.clone(), map_file.clone()], &RunRequest::of(program))?;
        let Built { code, map, companions, mismatch } = backend.build(&input)?;
        let paths: Vec<_> = companions.iter().map(|companion| artifact.with_extension(companion.extension)).collect();
        if mismatch.is_none() {
            destinations.spare_sources_of(&map)?;
            for (path, companion) in paths.iter().zip(&companions) {
                self.check_generated_output(path, companion.signature)?;
            }
            files::write(&self.context.locate(&artifact), &code)?;
            files::write(&self.context.locate(&map_file), map.to_json().as_bytes())?;
            for (path, companion) in paths.iter().zip(&companions) {
                files::write(&self.context.locate(path), companion.text.as_bytes())?;
            }
        }
        let companions = companions.iter().map(|companion| companion.role).zip(paths).collect();
        Ok(Build { map, artifact, map_file, companions, mismatch })
    }

    /// Opens a program or an image, with at least the code that is in focus.
    pub fn inspect(&self, program: &Path, focus: Focus<'_>) -> Result<Inspected, Error> {
        let Classified { input, backend } = self.classify_program(program)?;
        Ok(backend.inspect(&input, focus)?)
    }

    /// A program with its instructions: all of them, or those of one function wherever it is inlined.
    pub fn list(&self, program: &Path, function: Option<&str>) -> Result<(Inspected, Vec<Instruction>), Error> {
        let inspected = self.inspect(program, function.map_or(Focus::Everything, Focus::Function))?;
        let (map, mut instructions) = (&inspected.map, inspected.code.instructions()?);
        if let Some(name) = function
            && !inspected.is_narrowed
        {
            keep_function(map, name, &mut instructions);
            if instructions.is_empty() {
                return Err(no_function(name));
            }
        }
        Ok((inspected, instructions))
    }

    /// The formats that [`Self::export`] writes for any target.
    pub fn export_formats(&self) -> Vec<ExportFormat> {
        self.backends.all().iter().flat_map(|backend| backend.export_formats()).copied().collect()
    }

    /// Writes a program's map in another tool's format.
    pub fn export(&self, program: &Path, format: &str, out: &Path) -> Result<Exported, Error> {
        let Classified { input, backend } = self.classify_program(program)?;
        let own: Vec<_> = backend.export_formats().iter().map(|format| format.name).collect();
        if !own.contains(&format) {
            let (path, own) = (program.display(), own.join("` and `"));
            return Err(Error::Refused(format!("`{format}` is not a format for {path}, which has `{own}`")));
        }
        // Once before the work, and again when it is known which files there are.
        let request = RunRequest::of(program);
        self.destinations([out.to_owned()], &request)?;
        let exported = backend.export(&input, format, out)?;
        let Exported { map, files, .. } = &exported;
        self.destinations(files.iter().map(|(path, _)| path.clone()), &request)?.spare_sources_of(map)?;
        for (path, contents) in files {
            files::write(&self.context.locate(path), contents)?;
        }
        Ok(exported)
    }

    /// Finds the source of each address in a machine's log or a stack trace. The programs must be of one target.
    pub fn symbolicate(&self, programs: &[PathBuf], text: &str) -> Result<Symbolication, Error> {
        let (first, others) = programs.split_first().ok_or(Error::Refused("name the programs that ran".into()))?;
        let Classified { input, backend } = self.classify_program(first)?;
        let mut inputs = vec![input];
        for path in others {
            let mixed = || Error::Refused(format!("{} and {} are not of one target", first.display(), path.display()));
            inputs.push(Input { path: path.clone(), kind: backend.classify(path).ok_or_else(mixed)? });
        }
        let text = text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace('\r', "\n");
        Ok(backend.symbolicate(&inputs, &text)?)
    }
}
