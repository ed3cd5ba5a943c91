//! Configurations, shared settings, target frameworks, and what a program learns of its surroundings.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use stackmark_testbed::{Run, Trial, dotnet, trials, wasi_on_node};

use crate::{folder_of, stackmark};

/// No test may ask a server for a package.
pub const NO_SOURCES: (&str, &str) =
    ("nuget.config", "<configuration><packageSources><clear/></packageSources></configuration>");

const CONFIGURATION: &str = r#"
    #if DEBUG
    System.Console.WriteLine("debug");
    #elif RELEASE
    System.Console.WriteLine("release");
    #elif PRE_SALE
    System.Console.WriteLine("pre-sale");
    #endif
"#;

pub fn trials() -> Vec<Trial> {
    trials![
        a_project_ships_in_release_and_none_of_its_folders_is_written,
        a_source_takes_any_configuration,
        a_source_takes_the_properties_of_the_folders_above_it,
        older_frameworks_keep_their_symbols_and_need_no_download,
        a_project_has_its_strings_and_its_files,
        settings_are_read_as_the_host_reads_them,
        a_program_knows_its_platform_and_exits_as_wasmtime_allows,
    ]
}

fn project(properties: &str, items: &str) -> String {
    format!(
        "<Project Sdk='Microsoft.NET.Sdk'><PropertyGroup>{properties}</PropertyGroup><ItemGroup>{items}</ItemGroup></Project>"
    )
}

fn files_under(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            files.extend(files_under(&path));
        }
        files.insert(path.clone(), fs::read(path).unwrap_or_default());
    }
    files
}

/// What the module prints that `build` makes with these arguments.
fn shipped_output(folder: &Path, arguments: &str) -> String {
    let built = stackmark(folder, &format!("build --json {arguments}")).run().succeeds().json();
    wasi_on_node(&folder.join(built["artifact"].as_str().unwrap())).run().succeeds().stdout
}

fn a_project_ships_in_release_and_none_of_its_folders_is_written() {
    let properties = "<OutputType>Exe</OutputType><TargetFrameworks>net10.0</TargetFrameworks>
        <Deterministic>false</Deterministic><AssemblyVersion>1.0.*</AssemblyVersion>
        <OutputPath>dist/</OutputPath><OutDir>final/</OutDir><IntermediateOutputPath>half/</IntermediateOutputPath>
        <DocumentationFile>App.xml</DocumentationFile><ErrorLog>errors.sarif</ErrorLog>
        <RestorePackagesWithLockFile>true</RestorePackagesWithLockFile>
        <EmitCompilerGeneratedFiles>true</EmitCompilerGeneratedFiles>
        <CompilerGeneratedFilesOutputPath>made</CompilerGeneratedFilesOutputPath>";
    let items = "<RuntimeHostConfigurationOption Include='App.Fast' Value='true'/>";
    let shared = "<Project><PropertyGroup><BaseIntermediateOutputPath>scratch/</BaseIntermediateOutputPath>
        </PropertyGroup></Project>";
    let main = CONFIGURATION.to_owned()
        + r#"
        int count = args.Length + 1;
        System.Console.WriteLine(System.AppContext.TryGetSwitch("App.Fast", out bool isFast) && isFast);
        System.Diagnostics.Debug.Assert(count > 1);"#;
    let folder = folder_of(&[
        NO_SOURCES,
        ("app/App.csproj", &project(properties, items)),
        ("app/Directory.Build.props", shared),
        ("app/Program.cs", &main),
        // An earlier `dotnet build` leaves such a file, which must not be compiled.
        ("app/half/App.AssemblyInfo.cs", "[assembly: System.Reflection.AssemblyVersion(\"1.0.0.0\")]"),
    ]);
    let before = files_under(&folder.path().join("app"));

    assert_eq!(shipped_output(folder.path(), "app/App.csproj"), "release\nTrue\n");
    let map = fs::read_to_string(folder.path().join("build/App.map.json")).unwrap();
    assert!(map.contains(r#""name":"count""#), "a variable that Release never reads is gone");
    stackmark(folder.path(), "run app/App.csproj").run().assert_ends(1, &["debug\nTrue\n", "Assertion failed"]);
    let after = files_under(&folder.path().join("app"));
    assert!(after == before, "{:#?}", after.keys());
}

fn a_source_takes_any_configuration() {
    let folder = folder_of(&[("App.cs", CONFIGURATION)]);
    assert_eq!(shipped_output(folder.path(), "App.cs"), "release\n");
    assert_eq!(shipped_output(folder.path(), "App.cs -c Debug"), "debug\n");
    assert_eq!(shipped_output(folder.path(), "App.cs --configuration Pre-Sale"), "pre-sale\n");
    assert_eq!(stackmark(folder.path(), "run App.cs -c Release").run().succeeds().stdout, "release\n");
    stackmark(folder.path(), "show build/App.wasm -c Debug").run().assert_ends(0, &["--configuration has no effect"]);

    let wide = format!("\u{FEFF}{CONFIGURATION}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    fs::write(folder.path().join("Wide.cs"), wide).unwrap();
    assert_eq!(shipped_output(folder.path(), "Wide.cs"), "release\n");
}

fn a_source_takes_the_properties_of_the_folders_above_it() {
    let shared = "<Project><PropertyGroup><CheckForOverflowUnderflow>true</CheckForOverflowUnderflow>
        <DefineConstants>$(DefineConstants);SHARED</DefineConstants></PropertyGroup></Project>";
    let source = r#"
        #if SHARED
        unsafe { Console.WriteLine(sizeof(int*) > 0); }
        #endif
        int most = int.MaxValue - args.Length;
        try { Console.WriteLine(most + 1); } catch (OverflowException) { Console.WriteLine("overflow"); }"#;
    let folder = folder_of(&[NO_SOURCES, ("Directory.Build.props", shared), ("tools/App.cs", source)]);
    assert_eq!(shipped_output(folder.path(), "tools/App.cs"), "True\noverflow\n");
    assert_eq!(fs::read_dir(folder.path().join("tools")).unwrap().count(), 1);
}

fn older_frameworks_keep_their_symbols_and_need_no_download() {
    let framework = |class: &str| {
        format!(
            "public static class {class} {{ public const string Framework =
            #if NET10_0
            \"10\";
            #elif NET8_0
            \"8\";
            #elif NETSTANDARD2_0
            \"standard\";
            #endif
            }}"
        )
    };
    let references = "<ProjectReference Include='../many/Many.csproj;../plain/Plain.csproj'/>";
    let main = r#"System.Console.WriteLine($"{App.Framework} {Many.Framework} {Plain.Framework} {Sums.Of(1, 2)}");"#;
    let sums =
        "public static class Sums { public static int Of(params int[] all) => System.Linq.Enumerable.Sum(all); }";
    let app = "<OutputType>Exe</OutputType><TargetFrameworks>net48;net8.0;net11.0</TargetFrameworks>";
    let many =
        "<TargetFrameworks>net462;netstandard2.0;net8.0;net10.0</TargetFrameworks><IsTrimmable>true</IsTrimmable>";
    let folder = folder_of(&[
        NO_SOURCES,
        ("app/App.csproj", &project(app, references)),
        ("app/Program.cs", &format!("{main}\n{}", framework("App"))),
        ("many/Many.csproj", &project(many, "")),
        ("many/Many.cs", &framework("Many")),
        ("plain/Plain.csproj", &project("<TargetFramework>netstandard2.0</TargetFramework>", "")),
        ("plain/Plain.cs", &(framework("Plain") + sums)),
    ]);
    // With no packages of this machine's, the outcome is the same on every machine.
    let mut build = stackmark(folder.path(), "build app/App.csproj");
    let built = build.env("NUGET_PACKAGES", folder.path().join("packages")).run();
    built.assert_ends(0, &["warning: NuGet could not supply a target framework's packs"]);
    assert_eq!(wasi_on_node(&folder.path().join("build/App.wasm")).run().succeeds().stdout, "8 8 standard 3\n");
}

fn a_project_has_its_strings_and_its_files() {
    let properties = "<OutputType>Exe</OutputType><TargetFramework>net10.0</TargetFramework>";
    let strings = r#"<root><data name="Hello"><value>héllo {0}</value></data><data name="Ключ"><value/></data></root>"#;
    let main = r#"
        using System; using System.Resources;
        var own = typeof(Program).Assembly;
        var strings = new ResourceManager("App.Strings", own);
        Console.WriteLine($"{strings.GetString("Hello")}|{strings.GetString("Ключ") == ""}|{strings.GetString("hello") is null}");
        try { new ResourceManager("App.Other", own).GetString("Hello"); } catch (MissingManifestResourceException) { Console.WriteLine("none"); }
        Console.WriteLine(new System.IO.StreamReader(own.GetManifestResourceStream("App.rules.txt")).ReadToEnd());
        Console.WriteLine($"{own.GetManifestResourceNames().Length} {own.GetManifestResourceStream("rules.txt") is null}");"#;
    let folder = folder_of(&[
        ("App.csproj", &project(properties, "<EmbeddedResource Include='rules.txt'/>")),
        ("Strings.resx", strings),
        ("rules.txt", "no\0rules"),
        ("Program.cs", main),
    ]);
    assert_eq!(shipped_output(folder.path(), "App.csproj"), "héllo {0}|True|True\nnone\nno\0rules\n2 True\n");
}

fn settings_are_read_as_the_host_reads_them() {
    let source = r#"
        foreach (string name in new[] { "Text", "On", "Size", "Missing", "text" }) Console.WriteLine(AppContext.GetData(name) ?? "none");
        Console.WriteLine(AppContext.TryGetSwitch("On", out bool isOn) && isOn);
        AppContext.SetData("Text", null);
        AppContext.SetSwitch("On", false);
        Console.WriteLine($"{AppContext.GetData("Text") is null} {AppContext.TryGetSwitch("On", out isOn) && isOn}");"#;
    let folder = folder_of(&[("App.cs", source)]);
    let path = |name: &str| folder.path().join(name);
    dotnet().compile_program(&path("App.cs"), &path("App.dll"));
    let plain = fs::read_to_string(path("App.runtimeconfig.json")).unwrap();
    for size in [1, 42] {
        let properties = format!(
            "\"configProperties\": {{ // Edited.\r\n\"Text\": \"a\\\"//б\", /* \" */ \"On\": true, \"Size\": {size} }},"
        );
        let edited = plain.replace("\"framework\"", &(properties + "\"framework\""));
        fs::write(path("App.runtimeconfig.json"), format!("\u{FEFF}{edited}")).unwrap();
        let expected = dotnet().command().arg(path("App.dll")).run().succeeds().stdout;
        assert!(expected.starts_with(&format!("a\"//б\ntrue\n{size}\n")), "{expected}");
        assert_eq!(shipped_output(folder.path(), "App.dll -O0"), expected);
    }
    fs::write(path("App.runtimeconfig.json"), "/*\n*/{").unwrap();
    stackmark(folder.path(), "build App.dll").run().assert_ends(2, &["App.runtimeconfig.json is not valid", "line 2"]);
}

fn a_program_knows_its_platform_and_exits_as_wasmtime_allows() {
    let source = r#"
        using static System.OperatingSystem;
        using static System.Runtime.InteropServices.RuntimeInformation;
        Func<bool> isWasi = IsWasi;
        Console.WriteLine(string.Join(' ', IsWasi(), isWasi(), IsOSPlatform("wasi"), IsLinux(), IsBrowser()));
        Console.WriteLine(string.Join(' ', System.Runtime.InteropServices.RuntimeInformation.IsOSPlatform(System.Runtime.InteropServices.OSPlatform.Linux), OSDescription, RuntimeIdentifier));
        Console.WriteLine(ProcessArchitecture == OSArchitecture && (int)OSArchitecture == 4 && Environment.OSVersion.Platform == PlatformID.Other);
        return int.Parse(args[0]);"#;
    let folder = folder_of(&[("App.cs", source)]);
    stackmark(folder.path(), "build App.cs").run().succeeds();
    let expected = "True True True False False\nFalse WASI wasi-wasm\nTrue\n";
    for (returned, status) in [("0", 0), ("125", 125), ("126", 125), ("256", 125), ("-1", 125), ("no number", 125)] {
        let mut node = wasi_on_node(&folder.path().join("build/App.wasm"));
        node.arg(returned).run().assert_ends(status, &[expected]);
    }
    assert_eq!(stackmark(folder.path(), "run build/App.wasm --json -- -1").run().json()["exit_code"], -1);
}
