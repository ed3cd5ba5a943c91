//! The installed .NET SDK: finding it, and having it turn C# into assemblies.

mod cache;
mod class_library;
mod diagnostic;
mod error;
mod files;
mod framework;
mod input;
mod overlay;
mod project;
mod references;
mod roslyn;
mod settings;

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

pub(crate) use cache::{Cache, Key};
pub(crate) use error::Result;
pub use error::SdkError;
pub(crate) use files::write;
use files::{files_in, read, real_path};
use framework::best_framework;
pub(crate) use input::Input;
pub(crate) use project::needs_msbuild;
pub use project::project_in;
pub(crate) use references::{hash_assemblies, packages};
pub(crate) use settings::settings;

/// The major version of the runtime whose class library the overlay is written against.
pub(crate) const MAJOR: u16 = 10;
const TARGET_FRAMEWORK: &str = "net10.0";
pub(crate) const CORE_LIBRARY: &str = "System.Private.CoreLib.dll";

/// A .NET 10 SDK and its runtime.
pub(crate) struct Sdk {
    host: PathBuf,
    folder: PathBuf,
    /// The folder of the installed runtime, which is named after its version.
    runtime: PathBuf,
}

/// An assembly that the SDK made.
pub(crate) struct Assembly {
    pub path: PathBuf,
    /// Roslyn's warnings, each with its source line.
    pub warnings: Vec<String>,
    /// Keeps another process from building over it.
    pub _lock: Option<std::fs::File>,
}

impl Sdk {
    /// The newest .NET 10 SDK and runtime in `DOTNET_ROOT` if that is set, and otherwise of the `dotnet` on `PATH`.
    pub fn find() -> Result<Self> {
        let host = match env::var_os("DOTNET_ROOT").filter(|root| !root.is_empty()) {
            Some(root) => std::path::absolute(&root).unwrap_or(root.into()).join("dotnet"),
            None => "dotnet".into(),
        };
        let newest = |part: &'static str, list: &str, prefix: &str| {
            let output = Command::new(&host).arg(list).stdin(Stdio::null()).output();
            let output = output.map_err(|cause| SdkError::NoDotnet { host: host.clone(), cause })?;
            let listing = String::from_utf8_lossy(&output.stdout);
            let installed = installed(&listing, prefix);
            let wanted = installed.iter().rfind(|(version, _)| version.starts_with(&format!("{MAJOR}.")));
            wanted.map(|(version, folder)| Path::new(folder).join(version)).ok_or_else(|| SdkError::NotInstalled {
                part,
                host: host.clone(),
                found: installed.iter().map(|&(version, _)| version.to_owned()).collect(),
            })
        };
        let folder = newest("SDK", "--list-sdks", "")?;
        let runtime = newest("runtime", "--list-runtimes", "Microsoft.NETCore.App ")?;
        Ok(Self { host, folder, runtime })
    }

    /// A `dotnet` command that needs no ICU, sends no telemetry, and prints the English that is parsed here.
    fn command(&self) -> Command {
        let mut command = Command::new(&self.host);
        let switches = ["DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "DOTNET_CLI_TELEMETRY_OPTOUT", "DOTNET_NOLOGO"];
        command.envs(switches.map(|name| (name, "1"))).env("DOTNET_CLI_UI_LANGUAGE", "en").stdin(Stdio::null());
        command
    }

    fn output(&self, command: &mut Command) -> Result<Output> {
        command.output().map_err(|cause| SdkError::NoDotnet { host: self.host.clone(), cause })
    }

    /// A key that changes with the SDK and with the runtime, whose folders are named after their versions.
    pub(crate) fn key(&self) -> Key {
        let parts = [self.folder.as_os_str(), self.runtime.as_os_str(), env!("CARGO_PKG_VERSION").as_ref()];
        parts.into_iter().fold(Key::default(), |key, part| key.with(part.as_encoded_bytes()))
    }
}

/// The versions and folders in lines of the form `PREFIX VERSION [FOLDER]`, which `dotnet` lists oldest first.
fn installed<'a>(listing: &'a str, prefix: &str) -> Vec<(&'a str, &'a str)> {
    listing.lines().filter_map(|line| line.strip_prefix(prefix)?.strip_suffix(']')?.split_once(" [")).collect()
}

/// Roslyn's `pathmap` option, in which a doubled `,` or `=` stands for itself.
fn path_map<'a>(pairs: impl IntoIterator<Item = (&'a Path, String)>) -> String {
    let escaped = |folder: &Path| folder.to_string_lossy().replace(',', ",,").replace('=', "==");
    pairs.into_iter().map(|(folder, name)| format!("{}={name}", escaped(folder))).collect::<Vec<_>>().join(",")
}
