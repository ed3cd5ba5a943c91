//! What to compile, and how.

use std::path::PathBuf;

/// The assemblies that a compilation starts from.
#[derive(Clone, Debug)]
pub struct Inputs {
    /// The program. Its PDB and the user's assemblies that it refers to lie beside it.
    pub application: PathBuf,
    /// The folder of the .NET 10 runtime's assemblies.
    pub framework: PathBuf,
    /// The compiled overlay, which supplies what is native in that runtime.
    pub overlay: PathBuf,
    /// The file names of the assemblies beside the program that come from NuGet packages.
    pub packages: Vec<String>,
    /// The names and values that `AppContext` starts with, from the program's `.runtimeconfig.json`.
    pub settings: Vec<(String, String)>,
}

/// How to compile.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The configuration that a source or a project is built in, if it is not `Debug`. It chooses the preprocessor
    /// symbols and the project's conditions. The IL is unoptimized in every configuration.
    pub configuration: Option<String>,
    /// Whether to run the optimizer.
    pub optimize: bool,
    /// Whether to leave debug information out of the module. Its code is the same.
    pub strip: bool,
    /// Whether every allocation collects first, which shows up any reference that the collector cannot see.
    pub collect_always: bool,
    /// The folder that a relative program path starts from, and that diagnostics name files relative to. If it is
    /// empty, a relative path is left to the operating system.
    pub folder: PathBuf,
}
