//! How a C# program is built and run, and what an image does not say of itself.

use std::path::PathBuf;

use anyhow::{Result, bail};
use stackmark_backend::setting_value;

/// All of the backend's options.
#[derive(Clone, Debug, Default)]
pub struct DotnetOptions {
    /// How C# is compiled.
    pub csharp: CSharpOptions,
    /// Where the parts of ReadyToRun images are.
    pub images: ImageOptions,
    /// What a program reads as its standard input. Without it, this process's, or nothing in a debugger.
    pub stdin: Option<PathBuf>,
}

/// How C# is compiled to wasm.
#[derive(Clone, Debug, Default)]
pub struct CSharpOptions {
    /// The configuration of a source or a project. Without it, what is run is `Debug`, and what is shipped `Release`.
    pub configuration: Option<String>,
    /// Whether to leave the optimizer out.
    pub plain: bool,
    /// Whether to leave the debug information out of the module.
    pub strip: bool,
    /// Whether to list the chain of calls to each unsupported feature, in place of a summary.
    pub explain_unsupported: bool,
    /// Whether to collect garbage at every allocation, which tests the collector.
    pub collect_always: bool,
}

/// What a ReadyToRun image does not say of itself.
#[derive(Clone, Debug, Default)]
pub struct ImageOptions {
    /// Portable PDBs, or folders of them, for those that are neither embedded in an image nor beside it.
    pub pdbs: Vec<PathBuf>,
    /// Folders with the assemblies that were compiled into an image, for those that are not beside it.
    pub assemblies: Vec<PathBuf>,
    /// The runtime's data descriptor as JSON, which must agree on how wasm registers are packed.
    pub descriptor: Option<PathBuf>,
}

impl DotnetOptions {
    /// Sets an option of a run by its name. Tells whether there is such an option.
    pub fn set(&mut self, name: &str, value: Option<&str>) -> Result<bool> {
        let is_on = || value.map_or(Ok(true), |text| setting_value(Some(text)));
        match name {
            "optimization" => {
                self.csharp.plain = match setting_value::<u8>(value)? {
                    0 => true,
                    2 => false,
                    _ => bail!("the levels are 0 and 2"),
                }
            }
            "configuration" => self.csharp.configuration = Some(setting_value(value)?),
            "strip" => self.csharp.strip = is_on()?,
            "explain-unsupported" => self.csharp.explain_unsupported = is_on()?,
            "collect-always" => self.csharp.collect_always = is_on()?,
            "stdin" => self.stdin = Some(setting_value(value)?),
            _ => return Ok(false),
        }
        Ok(true)
    }
}
