//! Maps for the contracts that Acton's tests ran.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use stackmark_backend::files::{explain, has_extension, read_text};
use stackmark_map::SourceMap;
use stackmark_report::printable;
use stackmark_tvm_build::compiler::{self, Choice, Language, Wrapper};
use stackmark_tvm_build::{Build, SavedMarks};
use stackmark_tvm_run::recording::Composer;

use super::bundle::SavedContract;
use super::import::SavedRun;
use super::{MANIFEST, Project};
use crate::TonBackend;
use crate::program::{check_if_untested, untested_note};
use crate::record::Draft;

impl TonBackend {
    /// Maps each contract that ran. One that gets no map costs a warning, and not the recording.
    pub(super) fn map_contracts(&self, run: &SavedRun, draft: &mut Draft<Composer>) -> Result<()> {
        let wanted = draft.wanted();
        let mut uninstallable = BTreeSet::new();
        for contract in run.contracts.iter().filter(|contract| wanted.contains(&contract.code.repr_hash().0)) {
            let name = printable(&contract.name);
            let project = run.project.as_ref().with_context(|| format!("there is no {MANIFEST} here or above"));
            match project.and_then(|project| self.map_contract(project, contract, &mut uninstallable)) {
                Ok((map, caveat)) => {
                    draft.warnings.extend(caveat.map(|caveat| format!("{name}: {caveat}")));
                    draft.keep(&map)?;
                }
                Err(error) => draft.warnings.push(format!("no map for {name}: {}", explain(&*error))),
            }
        }
        Ok(())
    }

    /// The map, with what it lacks. `uninstallable` remembers the versions of Tolk that npm did not give.
    fn map_contract(
        &self,
        project: &Project,
        contract: &SavedContract,
        uninstallable: &mut BTreeSet<String>,
    ) -> Result<(SourceMap, Option<String>)> {
        let source = project.source_of(&contract.name).with_context(|| format!("{MANIFEST} has no such contract"))?;
        if has_extension(&source, &["boc"]) {
            let program = self.program(&source)?;
            ensure!(program.code == contract.code, "{} is not the code that ran", source.display());
            return Ok((SourceMap::clone(&program.map), None));
        }

        let folder = Project::spell(self.context.folder())?;
        let is_nearby = folder.starts_with(&project.root) || project.root.starts_with(&folder);
        let base = if is_nearby { &folder } else { &project.root };
        let build_with = |version| self.build_contract(project, contract, &source, version, base);
        let Some(version) = contract.version.as_deref() else { return build_with(None) };
        if !uninstallable.contains(version) {
            match build_with(Some(version)) {
                Err(error) if lacks_compiler(&error) => uninstallable.insert(version.to_owned()),
                built => return built,
            };
        }
        // Most code is the same under neighbouring versions, and the hash tells. Such a map has the most to show.
        let known = Language::Tolk.pinned_version();
        if !uninstallable.contains(known)
            && let Ok(built) = build_with(Some(known))
        {
            return Ok(built);
        }
        let lacking = format!("Acton has Tolk {version}, which cannot be installed from npm");
        let map = from_saved_marks(project, contract, version, base).with_context(|| lacking.clone())?;
        Ok((map, Some(format!("{lacking}; using the marks in the traces, so there are no variables and no branches"))))
    }

    /// Compiles with this `version` of Tolk, unless the user chose one, and accepts only the code that ran.
    fn build_contract(
        &self,
        project: &Project,
        contract: &SavedContract,
        source: &Path,
        version: Option<&str>,
        base: &Path,
    ) -> Result<(SourceMap, Option<String>)> {
        let Wrapper { entry, mut options } = self.compilation_in(source, Some(project))?;
        if let (None, Some(version)) = (&self.options.compiler.compiler, version) {
            options.compiler = Choice::Version(Language::Tolk, version.to_owned());
        }
        let compiled = compiler::compile(&entry, &options).map_err(|error| project.explain(error.into()))?;
        ensure!(
            compiled.hash == contract.code.repr_hash().0,
            "with Tolk {}, {} does not give the code that ran: it, an import or a generated file has changed since",
            compiled.version,
            entry.strip_prefix(base).unwrap_or(&entry).display()
        );
        let build = Build::from_compiled(compiled, base)?;
        check_if_untested(&build.code, &build.map)?;
        let caveat = build.fallback.map(|why| why.to_string()).or_else(|| untested_note(&build.map));
        Ok((build.map, caveat))
    }
}

fn from_saved_marks(project: &Project, contract: &SavedContract, version: &str, base: &Path) -> Result<SourceMap> {
    let marks = SavedMarks::parse(&read_text(&contract.path)?)?;
    let locate = |path: &str| project.own_name(path).map_or_else(|| path.into(), |own| project.root.join(own));
    let map = marks.map(&contract.code, version, locate, base)?;
    check_if_untested(&contract.code, &map)?;
    Ok(map)
}

fn lacks_compiler(error: &anyhow::Error) -> bool {
    use compiler::Error::{Install, MissingProgram, UnsupportedVersion};
    matches!(error.downcast_ref(), Some(Install { .. } | MissingProgram { .. } | UnsupportedVersion { .. }))
}
