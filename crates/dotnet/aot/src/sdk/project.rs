//! A project through `dotnet build`, which writes into the cache and leaves the project's folder as it is.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::{
    Assembly, Cache, Input, Result, Sdk, SdkError, TARGET_FRAMEWORK, diagnostic, files_in, path_map, read, real_path,
    write,
};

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

fn is_project(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csproj"))
}

/// The project in a folder, if it has exactly one.
pub fn project_in(folder: &Path) -> Option<PathBuf> {
    let projects: Vec<_> = files_in(folder).into_iter().filter(|file| is_project(file)).collect();
    <[_; 1]>::try_from(projects).ok().map(|[project]| project)
}

impl Sdk {
    /// Builds a `.csproj`, or a `.cs` with directives. Only MSBuild knows what a project reads, so it always runs.
    pub(crate) fn build_project(&self, input: Input<'_>, cache: &Cache) -> Result<Assembly> {
        let path = input.path;
        let project = real_path(&input.location())?;
        let folder = project.parent().unwrap_or(&project);
        self.check_framework(path, &project)?;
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
        let locate = |file: &str| {
            let location = folder.join(file);
            diagnostic::Source { name: input.name_of(&location), location }
        };
        let warnings = diagnostic::outcome(&output, locate)
            .map_err(|report| SdkError::Rejected { path: path.to_owned(), report })?;

        let assembly = PathBuf::from(
            String::from_utf8_lossy(&output.stdout).lines().rfind(|line| !line.is_empty()).unwrap_or_default(),
        );
        if !assembly.is_file() {
            return Err(SdkError::NoTarget(path.to_owned()));
        }
        Ok(Assembly { path: assembly, warnings, _lock: Some(lock) })
    }

    /// Refuses a project for another framework before a build downloads that framework's packs.
    fn check_framework(&self, path: &Path, project: &Path) -> Result<()> {
        // Asking costs a start of MSBuild, which the usual project is spared.
        let usual = format!("<TargetFramework>{TARGET_FRAMEWORK}<");
        if !is_project(project) || String::from_utf8_lossy(&read(project)?).contains(&usual) {
            return Ok(());
        }
        let mut query = self.command();
        query.current_dir(project.parent().unwrap_or(project)).arg("msbuild").arg(project);
        let output = self.output(query.arg("-getProperty:TargetFramework"))?;
        match String::from_utf8_lossy(&output.stdout).trim() {
            // The build reports what is wrong with the project.
            _ if !output.status.success() => Ok(()),
            "" => Err(SdkError::NoTarget(path.to_owned())),
            found if found.to_lowercase().starts_with(TARGET_FRAMEWORK) => Ok(()),
            found => Err(SdkError::OtherFramework { path: path.to_owned(), found: found.into() }),
        }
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
