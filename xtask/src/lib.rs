//! What a release consists of. It is a library so that a test can pack the binary that Cargo has built for it.

mod licences;
mod npm;

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use stackmark_testbed::{installed_copy, workspace_root};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// How the npm packages will reach their users.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// `stackmark` depends on this system's package alone. npm would look for the others in a registry, where they
    /// could be anybody's, and `npm ci` fails if they are not there.
    Files,
    /// `stackmark` depends on every system's package.
    Registry,
}

/// Builds the optimized binary, and gives its path.
pub fn build_release() -> Result<PathBuf> {
    let mut build =
        cargo(&["build", "--release", "--package", "stackmark", "--message-format=json-render-diagnostics"]);
    for line in output_of(build.stderr(Stdio::inherit()))?.lines() {
        let message: Value = serde_json::from_str(line)?;
        if let Some(executable) = message["executable"].as_str() {
            return Ok(executable.into());
        }
    }
    bail!("Cargo built no executable")
}

/// Packs a binary for this system into `out`, and gives the paths of the archive, the npm package `stackmark`, the npm
/// package that holds the binary, and the VS Code extension.
pub fn dist(binary: &Path, destination: Destination, out: &Path) -> Result<[PathBuf; 4]> {
    let (binary, out) = (path::absolute(binary)?, path::absolute(out)?);
    // This also refuses a binary for another system, which would be packed under the wrong name.
    let version = output_of(Command::new(&binary).arg("--version"))?;
    ensure!(version.trim() == format!("stackmark {VERSION}"), "{} is not Stackmark {VERSION}", binary.display());
    let system = System::host()?;
    let notices = licences::of_dependencies()?;

    fs::create_dir_all(&out).with_context(|| format!("cannot create {}", out.display()))?;
    Ok([
        archive(&binary, &notices, &system, &out)?,
        npm::launcher(&system, destination, &out)?,
        npm::holder(&binary, &notices, &system, &out)?,
        extension(&out)?,
    ])
}

/// An operating system and a processor, by the names that Node.js has for them.
struct System {
    os: &'static str,
    cpu: &'static str,
}

impl System {
    fn host() -> Result<Self> {
        let os = match OS {
            "linux" if cfg!(target_env = "gnu") => "linux",
            "macos" => "darwin",
            "windows" => "win32",
            _ => bail!("there are packages only for Linux with glibc, macOS and Windows"),
        };
        let cpu = match ARCH {
            "x86_64" => "x64",
            "aarch64" => "arm64",
            _ => bail!("there are no packages for {ARCH}"),
        };
        Ok(Self { os, cpu })
    }

    fn name(&self) -> String {
        format!("{}-{}", self.os, self.cpu)
    }
}

fn archive(binary: &Path, notices: &str, system: &System, out: &Path) -> Result<PathBuf> {
    let name = format!("stackmark-{VERSION}-{}", system.name());
    let stage = tempfile::tempdir_in(out)?;
    let folder = stage.path().join(&name);
    copy_binary(binary, &folder)?;
    copy_licence(&folder)?;
    fs::write(folder.join(licences::FILE), notices)?;

    // The paths are relative because GNU tar takes the `C:` of a path on Windows for a host.
    let file = format!("{name}.tar.gz");
    let mut tar = Command::new("tar");
    tar.args(["-czf", &format!("../{file}"), &name]).current_dir(&stage);
    // macOS would add a `._` file for each file with extended attributes.
    output_of(tar.env("COPYFILE_DISABLE", "1"))?;
    Ok(out.join(file))
}

fn extension(out: &Path) -> Result<PathBuf> {
    let source = workspace_root().join("editors/vscode");
    manifest_of(&source)?;
    let file = out.join(format!("stackmark-{VERSION}.vsix"));
    let mut package = stackmark_testbed::npm();
    package.args(["run", "package", "--", "--out"]).arg(&file);
    output_of(package.current_dir(installed_copy("vsce", &source, &[])))?;
    Ok(file)
}

/// The `package.json` of a folder, which must have the workspace's version.
fn manifest_of(folder: &Path) -> Result<Value> {
    let file = folder.join("package.json");
    let manifest: Value = serde_json::from_slice(&fs::read(&file)?)?;
    ensure!(manifest["version"] == VERSION, "the version in {} is not {VERSION}", file.display());
    Ok(manifest)
}

fn copy_binary(binary: &Path, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    fs::copy(binary, folder.join(format!("stackmark{EXE_SUFFIX}")))?;
    Ok(())
}

fn copy_licence(folder: &Path) -> Result<()> {
    fs::copy(workspace_root().join("LICENSE"), folder.join("LICENSE"))?;
    Ok(())
}

/// A command of Cargo on the workspace, with the dependencies of its lock file.
pub fn cargo(arguments: &[&str]) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(arguments).arg("--locked").current_dir(workspace_root());
    cargo
}

/// The standard output of a command that must succeed.
fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}
