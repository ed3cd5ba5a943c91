//! From a `.cs`, a `.csproj` or a `.dll` to a module, through the cache.

use std::path::{Path, PathBuf};
use std::{env, fs};

use stackmark_map::SourceMap;

use crate::compile::compile;
use crate::sdk::{
    Assembly, Cache, Input, Key, Sdk, SdkError, hash_assemblies, needs_msbuild, packages, settings, write,
};
use crate::{Compiled, Error, Inputs, Options, UnsupportedCall};

const MODULE: &str = "module.wasm";
const MAP: &str = "map.json";
const WARNINGS: &str = "warnings.json";
const UNSUPPORTED: &str = "unsupported.json";

/// Compiles a C# source, a project or a built assembly with the installed .NET SDK. What was built before from the
/// same content is taken from the cache, warnings included.
pub fn build(path: &Path, options: &Options) -> Result<Compiled, Error> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if !["cs", "csproj", "dll"].contains(&extension.as_str()) {
        return Err(SdkError::UnknownKind(path.to_owned()).into());
    }
    let configuration = configuration(options)?;
    let input = Input { folder: &options.folder, path };
    let content = input.read()?;
    let (sdk, cache) = (Sdk::find()?, Cache::of_user()?);
    let framework = sdk.class_library(&input.real_folder()?, &cache)?;
    let assembly = || match extension.as_str() {
        "dll" => Ok(Assembly { path: path.to_owned(), warnings: Vec::new(), _lock: None }),
        "cs" if !needs_msbuild(input, &content)? => sdk.compile_file(input, &content, configuration, &cache),
        _ => sdk.build_project(input, configuration, &cache),
    };
    let (assembly, overlay) = std::thread::scope(|scope| {
        let overlay = scope.spawn(|| sdk.overlay(&framework, &cache));
        (assembly(), overlay.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    let (assembly, overlay) = (assembly?, overlay?);

    // The same program gives the same module in any folder. The configuration has had its say in the assemblies.
    let choices = Options { folder: PathBuf::new(), configuration: None, ..options.clone() };
    let key = sdk.key().with(own_identity()).with(format!("{choices:?}")).with(overlay.as_os_str().as_encoded_bytes());
    let application = options.folder.join(&assembly.path);
    let (packages, settings) = (packages(&application), settings(&application)?);
    let key = hash_assemblies(&application, &framework, key.with(packages.join("/")).with(format!("{settings:?}")))?;
    // Errors name the assembly as the user did.
    let inputs = Inputs { application: assembly.path.clone(), framework, overlay, packages, settings };
    let mut compiled = match cached(&cache, &key, &inputs) {
        Some(compiled) => compiled,
        None => {
            let compiled = compile(&inputs, options)?;
            cache.entry("modules", &key, |draft| {
                write(&draft.join(MODULE), &compiled.wasm)?;
                write(&draft.join(MAP), compiled.map.to_json())?;
                let calls = compiled.unsupported.iter().map(|it| serde_json::json!([it.feature, it.place, it.chain]));
                write(&draft.join(UNSUPPORTED), serde_json::Value::from_iter(calls).to_string())?;
                write(&draft.join(WARNINGS), serde_json::Value::from(compiled.warnings.as_slice()).to_string())
            })?;
            compiled
        }
    };
    compiled.inputs.application = application;
    compiled.warnings.splice(..0, assembly.warnings);
    Ok(compiled)
}

fn configuration(options: &Options) -> Result<&str, SdkError> {
    let name = options.configuration.as_deref().unwrap_or("Debug");
    let is_allowed = |character: char| character.is_alphanumeric() || "_-. ".contains(character);
    if name.starts_with(char::is_alphabetic) && name.chars().all(is_allowed) {
        Ok(name)
    } else {
        Err(SdkError::Configuration(name.to_owned()))
    }
}

/// Tells one build of this compiler from another of the same version.
fn own_identity() -> String {
    let executable = env::current_exe().and_then(fs::metadata).ok();
    format!("{:?}", executable.map(|file| (file.len(), file.modified().ok())))
}

fn cached(cache: &Cache, key: &Key, inputs: &Inputs) -> Option<Compiled> {
    let entry = cache.find("modules", key)?;
    let load = || {
        let calls: Vec<_> = serde_json::from_slice(&fs::read(entry.join(UNSUPPORTED)).ok()?).ok()?;
        Some(Compiled {
            unsupported: calls
                .into_iter()
                .map(|(feature, place, chain)| UnsupportedCall { feature, place, chain })
                .collect(),
            is_cached: true,
            wasm: fs::read(entry.join(MODULE)).ok()?,
            map: SourceMap::from_json(&fs::read_to_string(entry.join(MAP)).ok()?).ok()?,
            warnings: serde_json::from_slice(&fs::read(entry.join(WARNINGS)).ok()?).ok()?,
            inputs: inputs.clone(),
        })
    };
    let compiled = load();
    if compiled.is_none() {
        // A damaged entry makes way for a new one. If it cannot, it is only passed over again.
        let _ = fs::remove_dir_all(&entry);
    }
    compiled
}
