//! Getting the hook into every Node.js process of a command.
//!
//! The hook finds all that it needs beside its own folder:
//!
//! ```text
//! hook/index.cjs   the hook, and its other modules
//! preload          the option that preloads it
//! bin/node         a launcher that puts this option back into a NODE_OPTIONS that a shell has replaced
//! spool/           where it reports
//! ```

use std::ffi::OsString;
use std::path::Path;
use std::{env, fs, io};

use crate::spool::SPOOL;

const MODULES: [(&str, &str); 15] = [
    ("accounts.cjs", include_str!("../js/hook/accounts.cjs")),
    ("attachments.cjs", include_str!("../js/hook/attachments.cjs")),
    ("children.cjs", include_str!("../js/hook/children.cjs")),
    ("compilers.cjs", include_str!("../js/hook/compilers.cjs")),
    ("index.cjs", include_str!("../js/hook/index.cjs")),
    ("jest.cjs", include_str!("../js/hook/jest.cjs")),
    ("libraries.cjs", include_str!("../js/hook/libraries.cjs")),
    ("loaders.cjs", include_str!("../js/hook/loaders.cjs")),
    ("packages.cjs", include_str!("../js/hook/packages.cjs")),
    ("places.cjs", include_str!("../js/hook/places.cjs")),
    ("sandbox.cjs", include_str!("../js/hook/sandbox.cjs")),
    ("spool.cjs", include_str!("../js/hook/spool.cjs")),
    ("tests.cjs", include_str!("../js/hook/tests.cjs")),
    ("vitest.cjs", include_str!("../js/hook/vitest.cjs")),
    ("wrap.cjs", include_str!("../js/hook/wrap.cjs")),
];

/// The name and the value of an environment variable.
pub type Variable = (&'static str, OsString);

/// Writes the hook into `scratch`, which is absolute, and returns the variables that make a command load it.
pub fn install(scratch: &Path) -> io::Result<Vec<Variable>> {
    let hook = scratch.join("hook");
    fs::create_dir(&hook)?;
    fs::create_dir(scratch.join(SPOOL))?;
    for (name, text) in MODULES {
        fs::write(hook.join(name), text)?;
    }
    let index = hook.join("index.cjs").to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"");
    let preload = format!("--require \"{index}\"");
    fs::write(scratch.join("preload"), &preload)?;

    let mut options = OsString::from(preload + " ");
    options.push(env::var_os("NODE_OPTIONS").unwrap_or_default());
    let mut variables = vec![("NODE_OPTIONS", options)];
    variables.extend(install_launcher(&scratch.join("bin"))?);
    Ok(variables)
}

/// Returns a PATH that starts with the launcher's folder, unless no PATH can hold that name.
#[cfg(unix)]
fn install_launcher(bin: &Path) -> io::Result<Option<Variable>> {
    use std::os::unix::fs::PermissionsExt;

    let Some(path) = env::var_os("PATH") else { return Ok(None) };
    let Ok(path) = env::join_paths([bin.to_owned()].into_iter().chain(env::split_paths(&path))) else {
        return Ok(None);
    };
    fs::create_dir(bin)?;
    fs::write(bin.join("node"), include_str!("../js/hook/node.sh"))?;
    fs::set_permissions(bin.join("node"), fs::Permissions::from_mode(0o700))?;
    Ok(Some(("PATH", path)))
}

/// A batch file could not pass its arguments on unchanged.
#[cfg(not(unix))]
fn install_launcher(_: &Path) -> io::Result<Option<Variable>> {
    Ok(None)
}
