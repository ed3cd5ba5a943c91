//! Opening recordings of libraries, and selecting their calls.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use stackmark_backend::recordings::{changed_sources, require_a_failure};
use stackmark_backend::{Purpose, RunRequest};
use stackmark_interop::recording::{Instance, Recording};
use stackmark_map::SourceMap;
use stackmark_map::target::Test;
use stackmark_report::{counted, printable};
use stackmark_wasm::{LibrarySession, Module, RecordedInstance, SelectedCall};

use crate::DotnetBackend;
use crate::modules::Modules;

impl DotnetBackend {
    /// The calls that a request selects.
    pub(crate) fn replay(&self, request: &RunRequest, purpose: Purpose) -> Result<LibrarySession> {
        let has_inputs = request.call.is_some() || !request.arguments.is_empty() || self.options.stdin.is_some();
        ensure!(
            !has_inputs,
            "{} has its own inputs, so it takes no --call, arguments or --stdin",
            request.input.display()
        );
        let mut modules = self.modules_of(&request.with)?;
        let (mut instances, mut calls, mut tests) = (Vec::new(), Vec::new(), Vec::new());
        let (mut seen, mut is_complete) = (BTreeSet::new(), true);
        for path in std::iter::once(&request.input).chain(&request.more) {
            let recording =
                self.read_recording(path, &mut modules).with_context(|| format!("cannot read {}", path.display()))?;
            if !seen.insert(fs::canonicalize(self.context.locate(path))?) {
                bail!("{} is given twice, which would count its calls twice", path.display());
            }
            is_complete &= self.check_completeness(path, &recording);
            number_calls(&recording, instances.len(), &mut calls);
            tests.extend(recording.tests);
            for recorded in recording.instances {
                instances.push(RecordedInstance { module: self.module_of(path, &recorded, &mut modules)?, recorded });
            }
        }
        for (path, module) in &modules.given {
            if !instances.iter().any(|instance| instance.recorded.hash == module.map().code_hash) {
                let hashes: BTreeSet<_> = instances.iter().map(|instance| printable(&instance.recorded.hash)).collect();
                let (hashes, own) = (Vec::from_iter(hashes).join(" and "), &module.map().code_hash);
                bail!("{} is another build: it has the hash {own}, and the recording is of {hashes}", path.display());
            }
        }
        self.warn_of_changed_sources(&instances)?;

        let (calls, tests) = select(calls, tests, request, purpose)?;
        Ok(LibrarySession::of_recordings(instances, calls, tests, is_complete)?)
    }

    /// The modules that it holds go to `modules`.
    fn read_recording(&self, path: &Path, modules: &mut Modules) -> Result<Recording> {
        let mut recording = Recording::read(&fs::read(self.context.locate(path))?)?;
        for (wasm, map) in std::mem::take(&mut recording.modules) {
            modules.known.push(Module::new(wasm, SourceMap::from_json(&map)?.into())?.into());
        }
        Ok(recording)
    }

    /// Tells whether it has every call that was made, and warns if not.
    fn check_completeness(&self, path: &Path, recording: &Recording) -> bool {
        let (path, calls) = (path.display(), counted(recording.calls.len(), "call"));
        let has_start = recording.instances.iter().all(|instance| instance.memory.is_empty());
        if !recording.has_end {
            self.context
                .warn(format_args!("{path} ends after {calls}, and is incomplete: it was cut, or calls were lost"));
        } else if !has_start {
            self.context.warn(format_args!("{path} has only the last {calls} of a long run"));
        }
        recording.has_end && has_start
    }

    fn module_of(&self, recording: &Path, instance: &Instance, modules: &mut Modules) -> Result<Arc<Module>> {
        let beside: Vec<PathBuf> =
            recording.parent().filter(|it| *it != Path::new("")).map(Path::to_owned).into_iter().collect();
        if let Some(module) = self.find_module(modules, &instance.hash, &beside)? {
            return Ok(module);
        }
        let (name, hash) = (printable(&instance.name), printable(&instance.hash));
        let given = modules.given.first().map(|(path, module)| (path, &module.map().code_hash));
        let mut found = modules.others.iter().map(|(path, hash)| (path, hash));
        let instead = match given.or_else(|| found.find(|(path, _)| path.file_stem() == Some(instance.name.as_ref()))) {
            Some((path, other)) => format!("{} is another build, with the hash {other}", path.display()),
            None => "no such module with its map is in this folder or beside the recording".to_owned(),
        };
        bail!(
            "{} is of the {name}.wasm with the hash {hash}, and {instead}. Give --with the module that was shipped, or its \
             source with the options that built it",
            recording.display()
        )
    }

    fn warn_of_changed_sources(&self, instances: &[RecordedInstance]) -> Result<()> {
        let (folders, mut seen) = ([self.context.absolute_folder()?], BTreeSet::new());
        for RecordedInstance { module, .. } in instances.iter().filter(|instance| seen.insert(&instance.recorded.hash))
        {
            for path in changed_sources(module.map(), &folders) {
                self.context
                    .warn(format_args!("{path:?} has changed since it was built; lines refer to the text in the map"));
            }
        }
        Ok(())
    }
}

/// Adds a recording's calls by test file and then by time, so that parallel workers do not change their numbers.
fn number_calls(recording: &Recording, first_instance: usize, calls: &mut Vec<SelectedCall>) {
    let tests: Vec<_> = recording.tests.iter().cloned().map(Arc::new).collect();
    let mut ordered = recording.calls.clone();
    ordered.sort_by_key(|call| call.place.map(|place| &tests[place.test].file));
    for call in ordered {
        calls.push(SelectedCall {
            number: calls.len() + 1,
            instance: first_instance + call.instance,
            index: call.index,
            test: call.place.map(|place| tests[place.test].clone()),
            stage: call.place.and_then(|place| place.stage),
            retry: call.place.map_or(0, |place| place.retry),
        });
    }
}

/// The calls and the tests that a request asks for.
fn select(
    mut calls: Vec<SelectedCall>,
    mut tests: Vec<Test>,
    request: &RunRequest,
    purpose: Purpose,
) -> Result<(Vec<SelectedCall>, Vec<Test>)> {
    let total = calls.len();
    ensure!(total > 0, "{} has no calls", request.input.display());
    if request.failed {
        require_a_failure(&tests)?;
    }
    let admits = |test: &Test| test.is_selected_by(request.test.as_deref(), request.failed);
    if request.failed || request.test.is_some() {
        tests.retain(admits);
        calls.retain(|call| call.test.as_deref().is_some_and(admits));
        let failed = if request.failed { "failed " } else { "" };
        ensure!(
            !tests.is_empty(),
            "no {failed}test's file or name contains {:?}",
            request.test.as_deref().unwrap_or_default()
        );
    }
    if let Some(number) = request.execution {
        ensure!((1..=total).contains(&number), "there is no execution {number}: they are numbered from 1 to {total}");
        calls.retain(|call| call.number == number);
        ensure!(!calls.is_empty(), "execution {number} is not in a selected test");
        tests = calls[0].test.as_deref().cloned().into_iter().collect();
    }
    // A red test that called nothing is worth showing.
    let is_worth_showing = matches!(purpose, Purpose::Run | Purpose::Report) && tests.iter().any(Test::has_failed);
    ensure!(!calls.is_empty() || is_worth_showing, "no selected test called a library");
    tests.sort_by(|one, other| one.file.cmp(&other.file));
    Ok((calls, tests))
}
