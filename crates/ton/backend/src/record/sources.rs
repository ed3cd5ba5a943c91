//! Maps for the code that a test suite ran: from its own calls of the compiler, or else from a search of the project.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail};
use stackmark_backend::files;
use stackmark_map::SourceMap;
use stackmark_tvm_asm::read_boc;
use stackmark_tvm_build::Build;
use stackmark_tvm_build::compiler::{self, Choice, Language, Options, PathMapping, Wrapper, private_folder};
use stackmark_tvm_run::recording::{Compilation, CompiledSource};

/// The hash of what a compilation gave.
pub fn hash_of(compilation: &Compilation) -> Option<[u8; 32]> {
    Some(read_boc(compilation.code.as_bytes()).ok()?.repr_hash().0)
}

/// Compiles again with marks, and accepts the result only if it is the same code.
pub fn map_of(compilation: &Compilation, project: &Path) -> Result<Build> {
    let (last, preceding) = compilation.entries.split_last().context("the compiler was given no file")?;
    let entry = compilation.sources.iter().find(|source| source.name == *last);
    let entry = entry.context("the compiler did not read its entry file")?;
    let language = if compilation.package.ends_with("func-js") { Language::Func } else { Language::Tolk };
    let package = package_on_disk(compilation, language)?;
    let options = |locate: &dyn Fn(&str) -> PathBuf| Options {
        folder: project.to_owned(),
        compiler: Choice::Folder(package.clone()),
        path_mappings: (compilation.path_mappings.iter().flatten())
            .map(|(alias, folder)| PathMapping { alias: alias.clone(), folder: locate(folder) })
            .collect(),
        language: Some(language),
        preceding: preceding.iter().map(|target| locate(target)).collect(),
        experimental_options: compilation.experimental_options.clone().unwrap_or_default(),
        optimization_level: compilation.optimization_level.unwrap_or(Options::default().optimization_level),
        ..Options::default()
    };
    let same_code = |build: &Build| Some(build.code.repr_hash().0) == hash_of(compilation);

    if let Some(root) = root_on_disk(entry).filter(|_| compilation.sources.iter().all(is_unchanged)) {
        // The compiler can put a file's name into the code, so keep the suite's spelling where it works from here.
        let locate = |name: &str| if root == project { name.into() } else { root.join(name) };
        if let Ok(compiled) = compiler::compile(&locate(&entry.name), &options(&locate)) {
            let build = Build::from_compiled(compiled, project)?;
            if same_code(&build) {
                return Ok(build);
            }
        }
    }

    // The sources were made up by the test, or have changed since: compile a copy of what the compiler got.
    let copy = private_folder()?;
    let ups = |source: &CompiledSource| {
        Path::new(&source.name).components().filter(|part| *part == Component::ParentDir).count()
    };
    let mut base = copy.path().to_owned();
    base.extend(std::iter::repeat_n("up", compilation.sources.iter().map(ups).max().unwrap_or(0)));
    let locate = |name: &str| {
        let name = Path::new(name).strip_prefix(project).unwrap_or(name.as_ref());
        base.join(
            name.components()
                .filter(|part| !matches!(part, Component::RootDir | Component::Prefix(_)))
                .collect::<PathBuf>(),
        )
    };
    fs::create_dir_all(&base)?;
    for source in &compilation.sources {
        let path = locate(&source.name);
        fs::create_dir_all(path.parent().unwrap_or(&base))?;
        fs::write(path, &source.text)?;
    }
    let build = Build::from_compiled(compiler::compile_uncached(&locate(&entry.name), &options(&locate))?, &base)?;
    if !same_code(&build) {
        bail!("compiled again from the same text, it gives other code");
    }
    Ok(build)
}

/// The compiler that the suite used, or a copy of it if Yarn keeps it in an archive.
fn package_on_disk(compilation: &Compilation, language: Language) -> Result<PathBuf> {
    let Some(runtime) = &compilation.pnp else { return Ok(compilation.package.clone()) };
    // A package can ask for itself, which gives this very version of it.
    let manifest = compilation.package.join("package.json");
    let copy = compiler::unpack_compiler(language, runtime, &manifest, &Options::default())?;
    copy.with_context(|| format!("{} does not know {}", runtime.display(), compilation.package.display()))
}

/// The folder that the compiler's names are relative to.
fn root_on_disk(source: &CompiledSource) -> Option<PathBuf> {
    let (path, name) = (source.path.as_ref()?, Path::new(&source.name));
    let depth = if name.is_absolute() { 1 } else { name.components().count() };
    path.ancestors().nth(depth).filter(|_| path.ends_with(name) || name.starts_with("..")).map(Path::to_owned)
}

fn is_unchanged(source: &CompiledSource) -> bool {
    source
        .path
        .as_ref()
        .and_then(|path| files::read(path).ok())
        .is_some_and(|now| String::from_utf8_lossy(&now) == source.text)
}

/// What a project has that may be the source of some code.
#[derive(Default)]
pub struct Candidates {
    /// The project's folder. The other paths are relative to it.
    folder: PathBuf,
    /// Maps that `stackmark build` wrote.
    maps: Vec<PathBuf>,
    /// Blueprint's wrappers, and sources that handle messages.
    contracts: Vec<PathBuf>,
    /// The hashes of what Blueprint has built.
    built: BTreeSet<[u8; 32]>,
    /// The FunC that Tact generated, by the hash of the code that it built from that.
    generated: BTreeMap<[u8; 32], PathBuf>,
}

impl Candidates {
    /// Looks through a project, but not into packages or hidden folders.
    pub fn search(folder: &Path) -> Self {
        let is_own = |name: &str| !name.starts_with('.') && name != "node_modules" && name != "target";
        let walk = walkdir::WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
        let mut found = Self { folder: folder.to_owned(), ..Self::default() };
        let relative = |path: &Path| path.strip_prefix(folder).unwrap_or(path).to_owned();
        for file in walk.filter_entry(|entry| is_own(&entry.file_name().to_string_lossy())).flatten() {
            let (path, name) = (relative(file.path()), file.file_name().to_string_lossy());
            let contents = || files::read(file.path()).unwrap_or_default();
            if name.ends_with(".map.json") {
                found.maps.push(path);
            } else if name.ends_with(".compiled.json") {
                found.built.extend(read_boc(&contents()).map(|code| code.repr_hash().0));
            } else if let Some(source) = compiler::func_generated_for(file.path()) {
                found.generated.extend(read_boc(&contents()).map(|code| (code.repr_hash().0, relative(&source))));
            } else if Wrapper::contract_name(&path).is_some() {
                // It knows a contract's options and targets, so it goes before the bare sources.
                found.contracts.insert(0, path);
            } else if Language::of(&path).is_some_and(|it| it.has_entry_point(&String::from_utf8_lossy(&contents()))) {
                found.contracts.push(path);
            }
        }
        found.contracts.retain(|path| !found.generated.values().any(|source| source == path));
        found
    }

    /// Hands `keep` the maps that it finds for the hashes of `wanted`, and takes those hashes out.
    ///
    /// Compiling takes seconds. A suite that `compiled` its own contracts gets the rest of its code from elsewhere, so
    /// then sources are tried only if the project has built some of the wanted code.
    pub fn resolve(
        &self,
        wanted: &mut BTreeSet<[u8; 32]>,
        compiled: bool,
        mut build: impl FnMut(&Path) -> Option<SourceMap>,
        mut keep: impl FnMut(&SourceMap) -> Result<()>,
    ) -> Result<()> {
        let read = |path: &PathBuf| SourceMap::from_json(&files::read_text(&self.folder.join(path)).ok()?).ok();
        keep_wanted(wanted, self.maps.iter().filter_map(read), &mut keep)?;
        let generated: Vec<&PathBuf> = wanted.iter().filter_map(|hash| self.generated.get(hash)).collect();
        keep_wanted(wanted, generated.into_iter().filter_map(|path| build(path)), &mut keep)?;
        if !compiled || !self.built.is_disjoint(wanted) {
            keep_wanted(wanted, self.contracts.iter().filter_map(|path| build(path)), &mut keep)?;
        }
        Ok(())
    }
}

/// Goes on after the first map of each hash, since another source may give the same code.
fn keep_wanted(
    wanted: &mut BTreeSet<[u8; 32]>,
    maps: impl Iterator<Item = SourceMap>,
    keep: &mut impl FnMut(&SourceMap) -> Result<()>,
) -> Result<()> {
    if wanted.is_empty() {
        return Ok(());
    }
    let sought = wanted.clone();
    for map in maps {
        let Ok(hash) = <[u8; 32] as hex::FromHex>::from_hex(&map.code_hash) else { continue };
        if sought.contains(&hash) {
            wanted.remove(&hash);
            keep(&map)?;
        }
    }
    Ok(())
}
