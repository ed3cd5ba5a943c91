//! Maps from a verifier's sources. The verifier is not trusted: its sources count only if they compile to the code's
//! hash here, in a folder of their own that the compiler cannot read out of.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use stackmark_backend::files::explain;
use stackmark_chain::{Bundle, Error, Service, Settings, SourceFile, Verifier};
use stackmark_map::SourceMap;
use stackmark_report::printable;
use stackmark_tvm_build::compiler::{self, Choice, Compiled, Language, Options, PathMapping, private_folder};
use stackmark_tvm_build::{Build, func_target_orders};
use stackmark_tvm_run::recording::Composer;
use tycho_types::cell::HashBytes;

use crate::TonBackend;
use crate::record::Draft;

/// How many orders of a FunC program's files are compiled, at a second or two each.
const MOST_ORDERS: usize = 8;

impl TonBackend {
    /// Adds the maps that a verifier's sources give for the code that has none yet.
    ///
    /// A recording is of use without them, so whatever goes wrong with the verifier or its sources is a warning.
    pub(super) fn add_verified_sources(
        &self,
        service: &Service,
        settings: &Settings,
        draft: &mut Draft<Composer>,
    ) -> Result<()> {
        let (mut verifier, mut is_down) = (Verifier::new(service, settings), false);
        for code in draft.wanted().into_iter().map(HashBytes) {
            let mut map = verifier.kept(&code).and_then(|bundle| self.map_of_bundle(&bundle, &code).ok());
            if map.is_none() && !is_down {
                match self.ask_for_map(&mut verifier, &code) {
                    Ok(found) => map = found,
                    Err(error) => {
                        // Each further question would wait through the same retries.
                        is_down = error.downcast_ref().is_some_and(Error::is_outage);
                        let what = if is_down { "any code".to_owned() } else { format!("code {code}") };
                        let cause: Vec<String> = explain(&*error).lines().map(printable).collect();
                        draft.warnings.push(format!("no verified source for {what}: {}", cause.join("\n")));
                    }
                }
            }
            if let Some(map) = map {
                draft.keep(&map)?;
            }
        }
        Ok(())
    }

    fn ask_for_map(&self, verifier: &mut Verifier, code: &HashBytes) -> Result<Option<SourceMap>> {
        let Some(bundle) = verifier.ask(code)? else { return Ok(None) };
        let map = self.map_of_bundle(&bundle, code)?;
        verifier.keep(code, &bundle);
        Ok(Some(map))
    }

    fn map_of_bundle(&self, bundle: &Bundle, code: &HashBytes) -> Result<SourceMap> {
        let language = match bundle.language.as_str() {
            "tolk" => Language::Tolk,
            "func" => Language::Func,
            other => bail!("its sources are in {other:.20}, and only Tolk and FunC are compiled from a verifier"),
        };
        // The map's paths start so, which keeps them apart from the project's and from those of other contracts.
        let scratch = private_folder()?;
        let base = if cfg!(unix) { fs::canonicalize(&scratch)? } else { scratch.path().to_owned() };
        let folder = base.join("verified").join(hex::encode(&code.0[..4]));
        for file in &bundle.files {
            write_under(&folder, &file.path, &file.content).with_context(|| format!("cannot write {}", file.path))?;
        }

        let mapping = |(alias, folder): (&String, &String)| PathMapping { alias: alias.clone(), folder: folder.into() };
        let context = self.context.clone();
        let options = Options {
            folder,
            is_confined: true,
            language: Some(language),
            compiler: Choice::Version(language, bundle.version.clone()),
            path_mappings: bundle.mappings.iter().map(mapping).collect(),
            // A relative one would start at the sources' folder.
            cache_folder: self.cache_folder().map(std::path::absolute).transpose()?,
            on_progress: Some(Arc::new(move |progress| context.note(progress))),
            ..Options::default()
        };
        let compiled = compile_to(code, target_lists(bundle, language), &options)?;
        let build = Build::from_compiled(compiled, &base)?;
        if let Some(fallback) = &build.fallback {
            self.context.warn(format_args!("{}: {fallback}", bundle.entry));
        }
        Ok(build.map)
    }
}

fn write_under(folder: &Path, name: &str, text: &str) -> std::io::Result<()> {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap_or(folder))?;
    fs::write(path, text)
}

/// The lists of files that the compiler may have been given, the likeliest first.
///
/// FunC can take several, and their order changes the code. The verifier does not keep it, but sorts them by path.
fn target_lists(bundle: &Bundle, language: Language) -> Vec<Vec<PathBuf>> {
    let is_target = |file: &&SourceFile| file.include_in_command.unwrap_or(file.path == bundle.entry);
    let targets: Vec<&SourceFile> = bundle.files.iter().filter(is_target).collect();
    if language != Language::Func || targets.is_empty() {
        return vec![vec![bundle.entry.clone().into()]];
    }
    let texts: Vec<&str> = targets.iter().map(|file| file.content.as_str()).collect();
    let main = targets.iter().position(|file| file.path == bundle.entry);
    let paths_in = |order: Vec<usize>| order.into_iter().map(|index| PathBuf::from(&targets[index].path)).collect();
    func_target_orders(&texts, main, MOST_ORDERS).into_iter().map(paths_in).collect()
}

/// Compiles each list of files until one gives this code. Otherwise tells what went wrong with the first.
fn compile_to(code: &HashBytes, lists: Vec<Vec<PathBuf>>, options: &Options) -> Result<Compiled> {
    let mut first_failure = None;
    for mut preceding in lists {
        let entry = preceding.pop().unwrap_or_default();
        let failure = match compiler::compile_uncached(&entry, &Options { preceding, ..options.clone() }) {
            Ok(compiled) if compiled.hash == code.0 => return Ok(compiled),
            Ok(other) => anyhow!("its sources compile to other code, {}", hex::encode(other.hash)),
            Err(error @ compiler::Error::Compile(_)) => error.into(),
            Err(error) => return Err(error.into()),
        };
        first_failure.get_or_insert(failure);
    }
    Err(first_failure.unwrap_or_else(|| anyhow!("it has no file to compile")))
}
