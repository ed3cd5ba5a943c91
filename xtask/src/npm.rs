//! The npm packages. `stackmark` is a script, and has an optional dependency for each system. That one holds the binary,
//! and says which system it is for, so a package manager installs only the right one and runs no script of ours.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use stackmark_testbed::{npm, workspace_root};

use crate::{Destination, System, VERSION, copy_binary, copy_licence, licences, manifest_of, output_of};

fn launcher_source() -> PathBuf {
    workspace_root().join("packaging/npm")
}

fn holder_name(system: &System) -> String {
    format!("@stackmark/{}", system.name())
}

/// Packs `stackmark`.
pub fn launcher(system: &System, destination: Destination, out: &Path) -> Result<PathBuf> {
    let mut manifest = manifest_of(&launcher_source())?;
    let holders = manifest["optionalDependencies"].as_object_mut().context("the npm package lists no systems")?;
    for (name, version) in holders.iter() {
        ensure!(version == VERSION, "the npm package depends on {name} {version}, and not on {VERSION}");
    }
    let own = holder_name(system);
    ensure!(holders.contains_key(&own), "the npm package does not depend on {own}");
    if destination == Destination::Files {
        holders.retain(|name, _| *name == own);
    }

    let stage = tempfile::tempdir_in(out)?;
    for file in ["README.md", "binary.cjs", "stackmark.cjs"] {
        fs::copy(launcher_source().join(file), stage.path().join(file))?;
    }
    pack(stage.path(), &manifest, out)
}

/// Packs the package that holds a system's binary.
pub fn holder(binary: &Path, notices: &str, system: &System, out: &Path) -> Result<PathBuf> {
    let mut manifest = json!({
        "name": holder_name(system),
        "version": VERSION,
        "description": format!("The program behind the package `stackmark`, for {}", system.name()),
        "license": env!("CARGO_PKG_LICENSE"),
        "os": [system.os],
        "cpu": [system.cpu],
        // Yarn's Plug'n'Play would leave the binary in a zip file, where it cannot be run.
        "preferUnplugged": true,
    });
    if system.os == "linux" {
        manifest["libc"] = json!(["glibc"]);
    }

    let stage = tempfile::tempdir_in(out)?;
    fs::write(stage.path().join(licences::FILE), notices)?;
    copy_binary(binary, &stage.path().join("bin"))?;
    pack(stage.path(), &manifest, out)
}

fn pack(folder: &Path, manifest: &Value, out: &Path) -> Result<PathBuf> {
    fs::write(folder.join("package.json"), format!("{manifest:#}\n"))?;
    copy_licence(folder)?;
    // npm would also keep a copy of each tarball in the user's cache.
    let cache = tempfile::tempdir_in(out)?;
    let mut pack = npm();
    pack.args(["pack", "--no-update-notifier", "--pack-destination"]).arg(out).arg("--cache").arg(cache.path());
    let file = output_of(pack.current_dir(folder))?;
    Ok(out.join(file.trim()))
}
