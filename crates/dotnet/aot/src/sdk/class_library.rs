//! The class library that programs are compiled with, which is that for Linux on x64 wherever Stackmark runs.
//!
//! .NET has a different one for each system and processor: it hashes through another native library, ends lines in
//! another way, and reads other clocks. The overlay replaces the native parts of one of them, and a module must not
//! depend on where it was built. So another system's `dotnet` only runs the compilers, and NuGet supplies the library.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use stackmark_cil::Container;

use super::project::property;
use super::{CORE_LIBRARY, Cache, Key, Result, Sdk, SdkError, TARGET_FRAMEWORK, write};

pub(super) const RUNTIME_PACK: &str = "Microsoft.NETCore.App.Runtime.linux-x64";
const PROJECT: &str = include_str!("msbuild/class_library.proj");
const PROJECT_FILE: &str = "restore/ClassLibrary.csproj";

/// A ReadyToRun image has the number of its processor, AMD64, XORed with that of its system, Linux.
const LINUX_X64: u16 = 0x8664 ^ 0x7B79;
/// The headers of a PE file are within its first page.
const HEADERS_SIZE: u64 = 4096;

/// The cache may lie below the settings of some other project.
const WITHOUT_IMPORTS: [&str; 3] =
    ["ImportDirectoryBuildProps", "ImportDirectoryBuildTargets", "ImportDirectoryPackagesProps"];

impl Sdk {
    /// The folder of the class library, in the version of the installed runtime. NuGet's settings are those that apply
    /// in `program_folder`.
    pub(crate) fn class_library(&self, program_folder: &Path, cache: &Cache) -> Result<PathBuf> {
        if is_for_linux_x64(&self.runtime.join(CORE_LIBRARY))? {
            return Ok(self.runtime.clone());
        }
        let version = self.runtime.file_name().unwrap_or_default().to_string_lossy();
        cache.entry("libraries", &Key::default().with(RUNTIME_PACK).with(&*version), |draft| {
            write(&draft.join(PROJECT_FILE), PROJECT)?;
            let mut restore = self.command();
            restore.current_dir(draft).args(["msbuild", PROJECT_FILE, "-restore", "-target:CopyClassLibrary"]);
            restore.args(["-nodeReuse:false", "-noAutoResponse", "-terminalLogger:off", "-verbosity:quiet"]);
            restore.args(WITHOUT_IMPORTS.map(|name| property(name, "false")));
            restore.arg(property("TargetFramework", TARGET_FRAMEWORK));
            restore.arg(property("Pack", &RUNTIME_PACK.to_lowercase())).arg(property("PackVersion", &version));
            restore.arg(property("RestoreRootConfigDirectory", &program_folder.to_string_lossy()));
            let output = self.output(&mut restore)?;
            if output.status.success() && draft.join(CORE_LIBRARY).is_file() {
                return Ok(());
            }
            let report = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
            Err(SdkError::NoClassLibrary { version: version.to_string(), report: report.trim_end().to_owned() })
        })
    }
}

fn is_for_linux_x64(image: &Path) -> Result<bool> {
    let mut headers = Vec::new();
    let read = File::open(image).and_then(|file| file.take(HEADERS_SIZE).read_to_end(&mut headers));
    read.map_err(|cause| SdkError::Read { path: image.to_owned(), cause })?;
    let machine = Container::machine_of(&headers);
    Ok(machine.map_err(|cause| SdkError::Malformed { path: image.to_owned(), cause })? == LINUX_X64)
}
