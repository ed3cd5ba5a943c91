//! A project through `dotnet build`, which writes into the cache and leaves the project's folder as it is.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::{Assembly, Cache, Result, Sdk, SdkError, diagnostic, path_map, real_path, write};

const PROPERTIES: [&str; 12] = [
    // The same IL and PDB as for a single file.
    "Optimize=false",
    "DebugType=portable",
    "EmbedAllSources=true",
    "ErrorEndLocation=true",
    // The same bytes in any checkout.
    "Deterministic=true",
    "EnableSourceControlManagerQueries=false",
    // Each of these would download something that only native programs need, or ask a server.
    "UseAppHost=false",
    "SelfContained=false",
    "PublishAot=false",
    "PublishTrimmed=false",
    "PublishSingleFile=false",
    "NuGetAudit=false",
];

/// Whether a source has `#:package`, `#:project` or other directives, which only MSBuild understands.
pub(crate) fn needs_msbuild(source: &[u8]) -> bool {
    let text = String::from_utf8_lossy(source);
    text.trim_start_matches('\u{FEFF}').lines().any(|line| line.trim_start().starts_with("#:"))
}

impl Sdk {
    /// Builds a `.csproj`, or a `.cs` with directives. Only MSBuild knows what a project reads, so it always runs.
    pub(crate) fn build_project(&self, path: &Path, cache: &Cache) -> Result<Assembly> {
        let project = real_path(path)?;
        let folder = project.parent().unwrap_or(&project);
        let key = self.key().with(project.as_os_str().as_encoded_bytes());
        let artifacts = cache.entry("projects", &key, |draft| write(&draft.join("lock"), ""))?;
        let lock = File::create(artifacts.join("lock")).and_then(|file| file.lock().map(|()| file));
        let lock = lock.map_err(|cause| SdkError::Cache { path: artifacts.clone(), cause })?;

        // Sources get paths relative to the project, those of referenced projects too.
        let relative = |depth| if depth == 0 { "./".to_owned() } else { "../".repeat(depth) };
        let folders = folder.ancestors().enumerate().map(|(depth, folder)| (folder, relative(depth)));
        let map = path_map([(artifacts.as_path(), "./artifacts/".to_owned())].into_iter().chain(folders));

        let mut build = self.command();
        build.current_dir(folder).arg("build").arg(&project).args(["--configuration", "Debug"]);
        build.args(["--disable-build-servers", "-terminalLogger:off", "-verbosity:quiet", "-target:Build"]);
        build.args(PROPERTIES.map(|property| format!("-property:{property}")));
        build.arg(property("ArtifactsPath", &artifacts.to_string_lossy())).arg(property("PathMap", &map));
        let output = self.output(build.arg("-getProperty:TargetPath"))?;
        let warnings = diagnostic::outcome(&output, |file| folder.join(file))
            .map_err(|report| SdkError::Rejected { path: path.to_owned(), report })?;

        let assembly = PathBuf::from(
            String::from_utf8_lossy(&output.stdout).lines().rfind(|line| !line.is_empty()).unwrap_or_default(),
        );
        if !assembly.is_file() {
            return Err(SdkError::NoTarget(path.to_owned()));
        }
        Ok(Assembly { path: assembly, warnings, _lock: Some(lock) })
    }
}

/// An argument that sets a property to any text. MSBuild would split it at `,` and `;`, and expand `$` and `@`.
fn property(name: &str, value: &str) -> String {
    let escape = |character: char| match character {
        '%' | ',' | ';' | '$' | '@' | '\'' | '"' => format!("%{:02X}", character as u8),
        _ => character.to_string(),
    };
    format!("-property:{name}={}", value.chars().map(escape).collect::<String>())
}
