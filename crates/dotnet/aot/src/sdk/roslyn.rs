//! One C# file through Roslyn, with the settings that `dotnet run app.cs` gives it.

use std::path::{Path, PathBuf};
use std::process::Output;

use stackmark_map::decode_source;

use super::{
    Assembly, Cache, Input, MAJOR, Result, Sdk, SdkError, TARGET_FRAMEWORK, diagnostic, files_in, path_map, project_in,
    read, write,
};

/// Unoptimized IL keeps every local and statement, and lets both of our levels start from the same code.
const OPTIONS: &str = "-optimize- -debug:portable -embed -unsafe -nullable:enable -langversion:14.0 \
                       -warn:10 -nowarn:1701,1702,8002 -features:FileBasedProgram";
const IMPLICIT_USINGS: [&str; 7] = [
    "System",
    "System.Collections.Generic",
    "System.IO",
    "System.Linq",
    "System.Net.Http",
    "System.Threading",
    "System.Threading.Tasks",
];
const USINGS_FILE: &str = "obj/GlobalUsings.g.cs";
const WARNINGS_FILE: &str = "warnings.json";

/// The class library's source generators, each with a word without which a source has no use for it. Loading one
/// takes longer than compiling a small program.
const GENERATORS: [(&str, &str); 5] = [
    ("GeneratedRegex", "System.Text.RegularExpressions.Generator.dll"),
    ("JsonSerializable", "System.Text.Json.SourceGeneration.dll"),
    ("JSImport", "Microsoft.Interop.JavaScript.JSImportGenerator.dll"),
    ("LibraryImport", "Microsoft.Interop.LibraryImportGenerator.dll"),
    // Those two have a part in common.
    ("Import", "Microsoft.Interop.SourceGeneration.dll"),
];

/// Roslyn's error for a program without `Main`.
const NO_MAIN: &str = "error CS5001:";

impl Sdk {
    /// Compiles `source`, the content of `input`. Its PDB knows it as `./NAME`, wherever it is.
    pub(crate) fn compile_file(
        &self,
        input: Input<'_>,
        source: &[u8],
        configuration: &str,
        cache: &Cache,
    ) -> Result<Assembly> {
        let name = input.path.file_name().unwrap_or_default().to_string_lossy();
        // Roslyn has no way to quote these.
        let name = name.replace(['"', '*', '?', '\\', '\n', '\r'], "_");
        let assembly = Path::new(&name).with_extension("dll");
        // Warnings are kept with the assembly, and name the file.
        let shown = input.name_of(&input.location());
        let text = decode_source(source);
        let symbols = symbols(configuration, &text);
        let key = self.key().with(OPTIONS).with(&symbols).with(shown.as_os_str().as_encoded_bytes()).with(source);
        let entry = cache.entry("assemblies", &key, |draft| {
            write(&draft.join(&name), source)?;
            write(&draft.join(USINGS_FILE), IMPLICIT_USINGS.map(|name| format!("global using {name};\n")).concat())?;

            let mut arguments = vec![OPTIONS.to_owned(), format!("-define:{symbols}")];
            arguments.extend(self.library_arguments(&text)?);
            arguments.push(format!("-out:\"./{}\" \"./{name}\" {USINGS_FILE}", assembly.display()));
            let mut output = self.csc(draft, &arguments)?;
            if diagnostic::lacks_source(&output) {
                // The source is still found, beside the assembly.
                arguments[0] = arguments[0].replace(" -embed", "");
                output = self.csc(draft, &arguments)?;
            }
            if String::from_utf8_lossy(&output.stdout).lines().any(|line| line.starts_with(NO_MAIN)) {
                arguments.push("-target:library".to_owned());
                output = self.csc(draft, &arguments)?;
            }
            let locate = |file: &str| {
                let location = draft.join(file);
                let is_input = location == draft.join(&name);
                diagnostic::Source { location, name: if is_input { shown.clone() } else { file.into() } }
            };
            let warnings = diagnostic::outcome(&output, locate).map_err(|report| rejected(input, report))?;
            write(&draft.join(WARNINGS_FILE), serde_json::Value::from(warnings).to_string())
        })?;
        let warnings = serde_json::from_slice(&read(&entry.join(WARNINGS_FILE))?).unwrap_or_default();
        Ok(Assembly { path: entry.join(assembly), warnings, _lock: None })
    }

    /// Runs Roslyn in `folder`, so that nothing in its output depends on where that is.
    pub(super) fn csc(&self, folder: &Path, arguments: &[String]) -> Result<Output> {
        let map = path_map([(folder, "./".to_owned())]);
        let common = "-nologo -nostdlib -deterministic -utf8output -errorendlocation";
        write(&folder.join("csc.rsp"), format!("{common}\n-pathmap:\"{map}\"\n{}\n", arguments.join("\n")))?;
        let mut csc = self.command();
        csc.current_dir(folder).arg(self.folder.join("Roslyn/bincore/csc.dll")).args(["-noconfig", "@csc.rsp"]);
        // Roslyn ends before profiling its own code could pay off.
        self.output(csc.env("DOTNET_TieredPGO", "0"))
    }

    fn library_arguments(&self, source: &str) -> Result<Vec<String>> {
        let pack = self.reference_pack()?;
        let mut references = files_in(&pack.join("ref").join(TARGET_FRAMEWORK));
        references.retain(|file| file.extension().is_some_and(|extension| extension == "dll"));
        let references = references.iter().map(|file| format!("-reference:\"{}\"", file.display()));
        let generators = GENERATORS.iter().filter(|(word, _)| source.contains(word));
        let generators = generators.map(|(_, file)| pack.join("analyzers/dotnet/cs").join(file));
        Ok(references.chain(generators.map(|file| format!("-analyzer:\"{}\"", file.display()))).collect())
    }

    /// The runtime's own pack if it is there. Every patch of one major version has the same API.
    pub(super) fn reference_pack(&self) -> Result<PathBuf> {
        let root = self.folder.ancestors().nth(2).unwrap_or(&self.folder);
        let mut packs = files_in(&root.join("packs/Microsoft.NETCore.App.Ref"));
        packs.retain(|pack| pack.join("ref").join(TARGET_FRAMEWORK).is_dir());
        let pack = packs.into_iter().max_by_key(|pack| pack.file_name() == self.runtime.file_name());
        let part = "reference pack (Microsoft.NETCore.App.Ref)";
        pack.ok_or_else(|| SdkError::NotInstalled { part, host: self.host.clone(), found: Vec::new() })
    }
}

/// A file of a project seldom compiles without the others.
fn rejected(input: Input<'_>, mut report: String) -> SdkError {
    let path = input.path;
    if let Some(project) = project_in(&input.location().with_file_name(".")) {
        let project = path.with_file_name(project.file_name().unwrap_or_default());
        report += &format!("\nnote: this file was compiled alone. For the whole project, name {}", project.display());
    }
    SdkError::Rejected { path: path.to_owned(), report }
}

/// The preprocessor symbols of a configuration.
fn symbols(configuration: &str, source: &str) -> String {
    let mut own = configuration.to_uppercase().replace(['-', '.', ' '], "_");
    // The symbols are in the PDB, and so in the assembly's identity. A source that cannot tell Release from Debug is
    // to give one module for both. In the class library, only `Debug` and `Contract` have calls that depend on them.
    if own == "RELEASE" && !["DEBUG", "RELEASE", "Debug", "Contract"].iter().any(|word| source.contains(word)) {
        own = "DEBUG".into();
    }
    let core =
        ["1_0", "1_1", "2_0", "2_1", "2_2", "3_0", "3_1"].map(|version| format!(";NETCOREAPP{version}_OR_GREATER"));
    let net: String = (5..=MAJOR).map(|major| format!(";NET{major}_0_OR_GREATER")).collect();
    format!("TRACE;{own};NET;NET{MAJOR}_0;NETCOREAPP{net}{}", core.concat())
}
