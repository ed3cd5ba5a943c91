//! A project through `dotnet build`, which writes into the cache and leaves the project's folder as it is.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use stackmark_map::decode_source;

use super::{
    Assembly, Cache, Input, MAJOR, Result, Sdk, SdkError, TARGET_FRAMEWORK, best_framework, diagnostic, files_in,
    path_map, read, real_path, write,
};

const PROPERTIES: &[&str] = &[
    // The same IL and PDB as for a single file.
    "Optimize=false",
    "DebugType=portable",
    "EmbedAllSources=true",
    "ErrorEndLocation=true",
    // The same bytes in any checkout.
    "EnableSourceControlManagerQueries=false",
    // Each of these would download something that only native programs need, or ask a server.
    "UseAppHost=false",
    "SelfContained=false",
    "PublishAot=false",
    "PublishTrimmed=false",
    "PublishSingleFile=false",
    "NuGetAudit=false",
    // With the hooks, these keep the build out of the project's folder.
    "UseArtifactsOutput=true",
    "UseArtifactsIntermediateOutput=true",
    "IncludeProjectNameInArtifactsPaths=true",
    "GeneratePackageOnBuild=false",
    "ErrorLog=",
];

/// Each of these asks for a package of analyzers, which a build without NuGet does without.
const WITHOUT_ANALYZERS: [&str; 5] = [
    "IsTrimmable=false",
    "IsAotCompatible=false",
    "EnableTrimAnalyzer=false",
    "EnableAotAnalyzer=false",
    "EnableSingleFileAnalyzer=false",
];

/// What every project of the build imports: the property that names a file, the file's name, and its text. A property
/// on the command line could not differ between projects.
const HOOKS: [(&str, &str, &str); 3] = [
    ("CustomAfterDirectoryBuildProps", "early.props", include_str!("msbuild/early.props")),
    ("BeforeMicrosoftNETSdkTargets", "project.targets", include_str!("msbuild/project.targets")),
    ("CustomAfterDirectoryBuildTargets", "late.targets", include_str!("msbuild/late.targets")),
];

/// NuGet's errors for a package that no source has, and for a source that does not answer.
const UNOBTAINABLE: [&str; 4] = ["NU1100", "NU1101", "NU1102", "NU1301"];

/// The files that MSBuild looks for in a source's folder and above it.
const IMPLICIT_IMPORTS: [&str; 3] = ["Directory.Build.props", "Directory.Build.targets", "Directory.Packages.props"];

/// Whether only MSBuild can build a source as `dotnet run` does: it has directives such as `#:package`, or shares
/// settings with the projects around it.
pub(crate) fn needs_msbuild(input: Input<'_>, source: &[u8]) -> Result<bool> {
    let text = decode_source(source);
    let has_directives = text.lines().any(|line| line.trim_start().starts_with("#:"));
    let has_import = |folder: &Path| IMPLICIT_IMPORTS.iter().any(|name| folder.join(name).is_file());
    Ok(has_directives || real_path(&input.location())?.ancestors().skip(1).any(has_import))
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
    /// Builds a `.csproj`, or a `.cs` that needs MSBuild. Only MSBuild knows what a project reads, so it always runs.
    pub(crate) fn build_project(&self, input: Input<'_>, configuration: &str, cache: &Cache) -> Result<Assembly> {
        let path = input.path;
        let project = real_path(&input.location())?;
        let folder = project.parent().unwrap_or(&project);
        let framework = self.choose_framework(path, &project, configuration)?;

        let key = self.key().with(project.as_os_str().as_encoded_bytes());
        let key = HOOKS.iter().fold(key, |key, (_, _, text)| key.with(text));
        let write_hooks = |draft: &Path| HOOKS.iter().try_for_each(|(_, name, text)| write(&draft.join(name), text));
        let artifacts = cache.entry("projects", &key, write_hooks)?;
        let lock = File::create(artifacts.join("lock")).and_then(|file| file.lock().map(|()| file));
        let lock = lock.map_err(|cause| SdkError::Cache { path: artifacts.clone(), cause })?;

        let mut build = self.build_command(&project, configuration, &artifacts);
        if let Some(framework) = &framework {
            build.args(["--framework", framework]).arg(property("StackmarkFramework", framework));
        }
        let mut output = self.output(&mut build)?;
        let goes_without_nuget = lacks_package(&output);
        if goes_without_nuget {
            build.arg(property("StackmarkReferencePack", &self.reference_pack()?.to_string_lossy()));
            build.arg(property("StackmarkOwnFramework", TARGET_FRAMEWORK));
            output = self.output(build.args(WITHOUT_ANALYZERS.map(|property| format!("-property:{property}"))))?;
        }
        if diagnostic::lacks_source(&output) {
            // The sources are then found by their full paths.
            output = self.output(build.args(["-property:EmbedAllSources=false", "-property:PathMap="]))?;
        }

        let locate = |file: &str| {
            let location = folder.join(file);
            diagnostic::Source { name: input.name_of(&location), location }
        };
        let mut warnings = diagnostic::outcome(&output, locate)
            .map_err(|report| SdkError::Rejected { path: path.to_owned(), report })?;
        if goes_without_nuget {
            warnings.push(format!(
                "NuGet could not supply a target framework's packs, so the build used those of the .NET {MAJOR} SDK"
            ));
        }

        let assembly = PathBuf::from(
            String::from_utf8_lossy(&output.stdout).lines().rfind(|line| !line.is_empty()).unwrap_or_default(),
        );
        if !assembly.is_file() {
            return Err(SdkError::NoTarget(path.to_owned()));
        }
        Ok(Assembly { path: assembly, warnings, _lock: Some(lock) })
    }

    /// A `dotnet build` that writes into `artifacts`, and prints the path of the assembly.
    fn build_command(&self, project: &Path, configuration: &str, artifacts: &Path) -> Command {
        // Sources get paths relative to the project, those of referenced projects too.
        let folder = project.parent().unwrap_or(project);
        let relative = |depth| if depth == 0 { "./".to_owned() } else { "../".repeat(depth) };
        let folders = folder.ancestors().enumerate().map(|(depth, folder)| (folder, relative(depth)));
        let map = path_map([(artifacts, "./artifacts/".to_owned())].into_iter().chain(folders));

        let mut build = self.command();
        build.current_dir(folder).arg("build").arg(project).args(["--configuration", configuration]);
        build.args(["--disable-build-servers", "-terminalLogger:off", "-verbosity:quiet", "-target:Build"]);
        build.args(PROPERTIES.iter().map(|property| format!("-property:{property}")));
        build.arg(property("ArtifactsPath", &artifacts.to_string_lossy())).arg(property("PathMap", &map));
        build.arg(property("StackmarkProject", &project.to_string_lossy())).arg("-getProperty:TargetPath");
        if !is_project(project) {
            // As for a source that Roslyn compiles alone.
            build.arg("-property:AllowUnsafeBlocks=true");
        }
        // The SDK and projects add files of their own to these properties, which the command line would forbid.
        for (property, name, _) in HOOKS {
            build.env(property, escape(&artifacts.join(name).to_string_lossy()));
        }
        build
    }

    /// The framework to ask for, if the project lists several. One that has none that can run is refused before a
    /// build downloads anything for it.
    fn choose_framework(&self, path: &Path, project: &Path, configuration: &str) -> Result<Option<String>> {
        // Asking costs a start of MSBuild, which the usual project is spared.
        let text = String::from_utf8_lossy(&read(project)?).into_owned();
        let is_usual =
            text.contains(&format!("<TargetFramework>{TARGET_FRAMEWORK}<")) && !text.contains("<TargetFrameworks");
        if !is_project(project) || is_usual {
            return Ok(None);
        }
        let mut query = self.command();
        query.current_dir(project.parent().unwrap_or(project)).arg("msbuild").arg(project);
        query.arg(property("Configuration", configuration)).arg("-getProperty:TargetFramework,TargetFrameworks");
        let Ok(answer) = serde_json::from_slice::<serde_json::Value>(&self.output(&mut query)?.stdout) else {
            // The build reports what is wrong with the project.
            return Ok(None);
        };
        let value = |name: &str| answer["Properties"][name].as_str().unwrap_or_default().trim();
        let (single, several) = (value("TargetFramework"), value("TargetFrameworks"));
        let found = if single.is_empty() { several } else { single };
        match best_framework(found) {
            Some(best) => Ok(single.is_empty().then(|| best.to_owned())),
            None if found.is_empty() => Err(SdkError::NoTarget(path.to_owned())),
            None => Err(SdkError::OtherFramework { path: path.to_owned(), found: found.into() }),
        }
    }
}

fn lacks_package(output: &Output) -> bool {
    let text = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    !output.status.success() && UNOBTAINABLE.iter().any(|code| text.contains(&format!("error {code}")))
}

/// An argument that sets a property to any text.
pub(super) fn property(name: &str, value: &str) -> String {
    format!("-property:{name}={}", escape(value))
}

/// MSBuild would split a value at `,` and `;`, and expand `$` and `@`.
fn escape(value: &str) -> String {
    let escape = |character: char| match character {
        '%' | ',' | ';' | '$' | '@' | '\'' | '"' => format!("%{:02X}", character as u8),
        _ => character.to_string(),
    };
    value.chars().map(escape).collect()
}
