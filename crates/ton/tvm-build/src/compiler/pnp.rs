//! Compilers in projects that use Yarn's Plug'n'Play.
//!
//! Such a project has no `node_modules`. Its packages stay in zip archives, which only its own `.pnp.cjs` can find. We
//! have that copy the compiler into the cache, where it is a package like any other.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::package::FUNC_BINARY;
use super::{Error, Language, Options, node};

/// The file that resolves the packages of the project in `folder`. Yarn 2 gave it the second name.
pub(super) fn runtime_in(folder: &Path, options: &Options) -> Option<PathBuf> {
    [".pnp.cjs", ".pnp.js"].iter().map(|name| folder.join(name)).find(|runtime| options.locate(runtime).is_file())
}

/// The folder of a plain copy of the compiler's package that `runtime`, a `.pnp.cjs`, gives to the file `issuer`.
/// Nothing if the project does not depend on that package.
pub fn unpack_compiler(
    language: Language,
    runtime: &Path,
    issuer: &Path,
    options: &Options,
) -> Result<Option<PathBuf>, Error> {
    options.check_folder()?;
    let failed = |reason: String| Error::PlugAndPlay { language, runtime: runtime.to_owned(), reason };
    let spell = |path: &Path| {
        options.absolute(path).into_os_string().into_string().map_err(|_| Error::PathNotUnicode(path.to_owned()))
    };
    let request = json!({
        "runtime": spell(runtime)?,
        "issuer": spell(issuer)?,
        "name": language.package(),
        "binary": (language == Language::Func).then_some(FUNC_BINARY),
        "compilers": spell(&options.cache().ok_or(Error::NoCacheFolder)?.compilers())?,
    });
    match node::ask("unpack.cjs", &request.to_string(), &options.folder) {
        Ok(reply) => serde_json::from_slice(&reply).map_err(|error| failed(error.to_string())),
        Err(node::Failure::NotStarted(error)) => Err(error),
        Err(node::Failure::Crashed(reason)) => Err(failed(reason)),
    }
}
