//! Why no assembly came of a program.

use std::io;
use std::path::PathBuf;

use super::class_library::RUNTIME_PACK;
use super::{MAJOR, TARGET_FRAMEWORK};

pub(crate) type Result<T> = std::result::Result<T, SdkError>;

/// A fault of the SDK, of the program's files, or of the cache.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum SdkError {
    /// `dotnet` does not start.
    #[error(
        "cannot start {}: {cause}. C# needs the .NET {MAJOR} SDK: put its `dotnet` on PATH, or set DOTNET_ROOT to its \
         folder",
        host.display()
    )]
    NoDotnet { host: PathBuf, cause: io::Error },
    /// `dotnet` starts, but lacks a part or has only other versions of it.
    #[error(
        "C# needs the .NET {MAJOR} {part}, and {} has {}",
        host.display(),
        if found.is_empty() { "none".to_owned() } else { format!("only {}", found.join(", ")) }
    )]
    NotInstalled { part: &'static str, host: PathBuf, found: Vec<String> },
    /// The installed class library is for another system, and NuGet does not supply the one that modules are made of.
    #[error(
        "cannot get {RUNTIME_PACK} {version} from NuGet. C# is compiled with that class library on every system, and \
         it is downloaded once\n{report}"
    )]
    NoClassLibrary { version: String, report: String },
    /// The file is of no kind that can be compiled.
    #[error("cannot tell what {} is: expected a .cs source, a .csproj project or a .dll", .0.display())]
    UnknownKind(PathBuf),
    /// Roslyn or MSBuild refused the program. The report has each error with its source line.
    #[error("cannot compile {}\n{report}", path.display())]
    Rejected { path: PathBuf, report: String },
    /// The overlay does not fit this runtime's class library.
    #[error("the overlay does not compile against {}\n{report}", framework.display())]
    Overlay { framework: PathBuf, report: String },
    /// The project makes no assembly.
    #[error("{} makes no assembly: it must be an SDK-style project with a TargetFramework", .0.display())]
    NoTarget(PathBuf),
    /// The project is only for .NET Framework, or for a later .NET.
    #[error(
        "{} targets {found}, which .NET {MAJOR} cannot run: add {TARGET_FRAMEWORK} or netstandard2.0 to its \
         TargetFrameworks",
        path.display()
    )]
    OtherFramework { path: PathBuf, found: String },
    /// The name of a configuration could not be that of a folder and of a preprocessor symbol.
    #[error("`{0}` is not the name of a configuration, such as Debug or Release")]
    Configuration(String),
    /// A `.runtimeconfig.json` is damaged.
    #[error("{} is not valid JSON: {cause}", path.display())]
    Settings { path: PathBuf, cause: serde_json::Error },
    /// The core library is damaged.
    #[error("{}: {cause}", path.display())]
    Malformed { path: PathBuf, cause: stackmark_cil::Error },
    /// A file cannot be read.
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    /// The cache cannot be written.
    #[error("cannot write {}: {cause}. Set STACKMARK_CACHE_DIR to a writable folder", path.display())]
    Cache { path: PathBuf, cause: io::Error },
}
