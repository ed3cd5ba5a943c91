//! The .NET 10 SDK: the one on `PATH`, or else conda-forge's.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::OnceLock;

use crate::install::conda_package;
use crate::programs::lack;
use crate::{Trial, run_trials, trial};

const PACKAGE: &str = "dotnet-sdk=10.0.401";
const NEEDED: &str = "the .NET 10 SDK or `micromamba`";

/// Source generators, each with a word that a source which needs it has.
const GENERATORS: [(&str, &str); 2] = [
    ("GeneratedRegex", "System.Text.RegularExpressions.Generator.dll"),
    ("JsonSerializable", "System.Text.Json.SourceGeneration.dll"),
];

/// An installed .NET 10 SDK and its runtime.
#[derive(Debug)]
pub struct Dotnet {
    host: PathBuf,
    sdk: PathBuf,
    /// The runtime's version, such as `10.0.12`.
    pub runtime_version: String,
    /// The folder of the shared framework's assemblies.
    pub framework: PathBuf,
}

/// The SDK, which is installed on first use unless `PATH` has one. If it cannot be, the test is ignored.
pub fn dotnet() -> &'static Dotnet {
    find_dotnet().unwrap_or_else(|| lack(NEEDED))
}

/// The SDK that [`dotnet`] gives, if there is one to be had.
pub fn find_dotnet() -> Option<&'static Dotnet> {
    static DOTNET: OnceLock<Option<Dotnet>> = OnceLock::new();
    let found = DOTNET.get_or_init(|| {
        if let Some(on_path) = Dotnet::at("dotnet".into()) {
            return Some(on_path);
        }
        let prefix = conda_package("dotnet", PACKAGE)?;
        Some(Dotnet::at(prefix.join("lib/dotnet/dotnet")).expect("the package holds a .NET 10 SDK"))
    });
    found.as_ref()
}

/// As [`run_trials`], for a target whose tests share what the SDK builds. Without the SDK, none of them starts.
pub fn run_dotnet_trials(trials: Vec<Trial>) -> ExitCode {
    if find_dotnet().is_some() {
        return run_trials(trials);
    }
    run_trials(trials.iter().map(|test| trial(test.name(), || lack(NEEDED))).collect())
}

impl Dotnet {
    fn at(host: PathBuf) -> Option<Self> {
        // Each line is `PREFIX VERSION [FOLDER]`, oldest first.
        let newest = |list: &str, prefix: &str| {
            let text = String::from_utf8(Command::new(&host).arg(list).output().ok()?.stdout).ok()?;
            let line =
                text.lines().filter_map(|line| line.strip_prefix(prefix)).rfind(|line| line.starts_with("10."))?;
            let (version, folder) = line.strip_suffix(']')?.split_once(" [")?;
            Some((version.to_owned(), Path::new(folder).join(version)))
        };
        let (_, sdk) = newest("--list-sdks", "")?;
        let (runtime_version, framework) = newest("--list-runtimes", "Microsoft.NETCore.App ")?;
        Some(Self { host, sdk, runtime_version, framework })
    }

    /// A `dotnet` command that needs no ICU and sends no telemetry.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.host);
        command.envs(["DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "DOTNET_CLI_TELEMETRY_OPTOUT"].map(|name| (name, "1")));
        command
    }

    /// Compiles one C# file to `assembly` with Roslyn, deterministically, with these further `csc` options. The
    /// result runs with [`Dotnet::command`] unless the options make it a library.
    pub fn compile(&self, source: &Path, assembly: &Path, options: &[&str]) {
        self.compile_against(&assemblies(&self.reference_pack()), source, assembly, options);
    }

    /// As [`Dotnet::compile`], for a trimmed app, which has the core library and none of the facades before it.
    pub fn compile_against_core(&self, source: &Path, assembly: &Path, options: &[&str]) {
        self.compile_against(&[self.framework.join("System.Private.CoreLib.dll")], source, assembly, options);
    }

    fn compile_against(&self, references: &[PathBuf], source: &Path, assembly: &Path, options: &[&str]) {
        let mut csc = self.command();
        csc.arg(self.sdk.join("Roslyn/bincore/csc.dll")).args(["-nologo", "-noconfig", "-deterministic", "-unsafe"]);
        csc.args(references.iter().map(|path| format!("-r:{}", path.display())));
        let output = csc.arg(format!("-out:{}", assembly.display())).args(options).arg(source).output();
        let output = output.expect("dotnet starts");
        assert!(output.status.success(), "csc failed:\n{}", String::from_utf8_lossy(&output.stdout));

        let framework = format!(r#"{{"name":"Microsoft.NETCore.App","version":"{}"}}"#, self.runtime_version);
        let config = format!(r#"{{"runtimeOptions":{{"framework":{framework}}}}}"#);
        fs::write(assembly.with_extension("runtimeconfig.json"), config).expect("the assembly's folder is writable");
    }

    /// As [`Dotnet::compile`], with the implicit usings, the debug information and the source generators
    /// that `dotnet run app.cs` gives a file.
    pub fn compile_program(&self, source: &Path, assembly: &Path) {
        let usings = assembly.with_extension("usings.cs");
        let names = ["", ".Collections.Generic", ".IO", ".Linq", ".Threading", ".Threading.Tasks"];
        let text = names.map(|name| format!("global using System{name};\n")).concat();
        fs::write(&usings, text).expect("the assembly's folder is writable");
        let usings = usings.to_string_lossy();
        let mut options = vec!["-debug:portable", "-embed", "-nullable:enable", &usings];

        let text = fs::read_to_string(source).unwrap_or_default();
        let folder = self.reference_pack().join("../../analyzers/dotnet/cs");
        let wanted = GENERATORS.iter().filter(|(word, _)| text.contains(word));
        let generators: Vec<_> = wanted.map(|(_, file)| format!("-analyzer:{}", folder.join(file).display())).collect();
        options.extend(generators.iter().map(String::as_str));
        self.compile(source, assembly, &options);
    }

    /// The folder that holds `dotnet`, for `DOTNET_ROOT`.
    pub fn root(&self) -> &Path {
        self.sdk.ancestors().nth(2).expect("an SDK is two folders below the root")
    }

    fn reference_pack(&self) -> PathBuf {
        let packs = fs::read_dir(self.sdk.join("../../packs/Microsoft.NETCore.App.Ref"));
        let packs = packs.expect("the SDK has a reference pack").flatten().map(|pack| pack.path().join("ref/net10.0"));
        packs.filter(|pack| pack.is_dir()).max().expect("the SDK has a reference pack for .NET 10")
    }
}

/// The `.dll` files of a folder, sorted.
pub fn assemblies(folder: &Path) -> Vec<PathBuf> {
    let files = fs::read_dir(folder).unwrap_or_else(|error| panic!("cannot list {}: {error}", folder.display()));
    let mut files: Vec<_> = files.flatten().map(|file| file.path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "dll"));
    files.sort();
    files
}
