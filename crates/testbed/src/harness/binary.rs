//! Commands that start the binary in known surroundings.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{dotnet, node_packages};

/// The [`Stackmark`] of a test or benchmark of `crates/cli`. Cargo tells only those where the binary is.
#[macro_export]
macro_rules! stackmark {
    () => {
        $crate::Stackmark::new(env!("CARGO_BIN_EXE_stackmark"), env!("CARGO_TARGET_TMPDIR"))
    };
}

/// The binary, with the folder, cache and compilers that its commands get. It never uses the developer's own cache.
#[derive(Clone, Debug)]
pub struct Stackmark {
    binary: &'static str,
    scratch: &'static Path,
    folder: PathBuf,
    cache: PathBuf,
    dotnet_root: Option<&'static Path>,
    compiler: Option<PathBuf>,
}

impl Stackmark {
    /// Runs in the current folder, with the cache that the TON tests share. Tests call this through `stackmark!`.
    pub fn new(binary: &'static str, scratch: &'static str) -> Self {
        let scratch = Path::new(scratch);
        Self { binary, scratch, folder: ".".into(), cache: scratch.join("cache"), dotnet_root: None, compiler: None }
    }

    /// Runs in this folder.
    pub fn in_folder(self, folder: impl AsRef<Path>) -> Self {
        Self { folder: folder.as_ref().into(), ..self }
    }

    /// Uses another cache. A relative path is under Cargo's folder for tests, and so lasts from one run to the next.
    pub fn with_cache(self, cache: impl AsRef<Path>) -> Self {
        Self { cache: self.scratch.join(cache), ..self }
    }

    /// Uses the testbed's .NET SDK and, unless a later [`Self::with_cache`] names another, the C# tests' shared cache.
    pub fn with_dotnet(self) -> Self {
        Self { dotnet_root: Some(dotnet().root()), ..self.with_cache("csharp-cache") }
    }

    /// Gives the pinned Tolk and FunC as `--compiler`, after the first argument.
    pub fn with_pinned_compilers(self) -> Self {
        Self { compiler: Some(node_packages()), ..self }
    }

    /// The path of the executable.
    pub fn binary(&self) -> &'static str {
        self.binary
    }

    /// The folder of the cache.
    pub fn cache(&self) -> &Path {
        &self.cache
    }

    /// A command with these arguments.
    pub fn command(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let mut arguments = arguments.into_iter();
        let mut command = self.surround(Command::new(self.binary));
        command.args(arguments.next());
        if let Some(compiler) = &self.compiler {
            command.arg("--compiler").arg(compiler);
        }
        command.args(arguments);
        command
    }

    /// A command with the words of `line` as its arguments.
    pub fn line(&self, line: &str) -> Command {
        self.command(line.split_whitespace())
    }

    /// Prepares a shell or a script that starts the binary itself. It finds it on `PATH`, or in `$STACKMARK`.
    pub fn through(&self, starter: Command) -> Command {
        let folder = Path::new(self.binary).parent().expect("the binary is in a folder");
        let mut starter = self.surround(starter);
        starter.env("STACKMARK", self.binary).env("PATH", path_starting_with(folder));
        starter
    }

    fn surround(&self, mut command: Command) -> Command {
        command.current_dir(&self.folder).env("STACKMARK_CACHE_DIR", &self.cache);
        if let Some(root) = self.dotnet_root {
            command.env("DOTNET_ROOT", root);
        }
        command
    }
}

/// A value for `PATH` in which the programs of `folder` come before all others.
pub fn path_starting_with(folder: &Path) -> OsString {
    let inherited = env::var_os("PATH").expect("PATH is set");
    let folders = [folder.to_owned()].into_iter().chain(env::split_paths(&inherited));
    env::join_paths(folders).expect("the folder's name holds no separator")
}
