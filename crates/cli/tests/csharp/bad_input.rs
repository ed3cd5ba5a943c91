//! What is wrong with a program or its surroundings is named, and a guest that runs out of room ends in a backtrace.

use std::fs;

use stackmark_testbed::{Run, Trial, dotnet, trials, wasi_on_node};

use crate::{folder_of, stackmark};

pub fn trials() -> Vec<Trial> {
    trials![
        a_missing_sdk_is_named,
        another_runtime_is_named,
        a_compile_error_has_its_line_and_a_caret,
        a_source_in_utf16_with_other_line_ends_shows_its_own_lines,
        a_project_is_pointed_to_and_another_framework_is_named,
        a_faulty_assembly_is_named,
        endless_instantiation_names_the_method,
        types_that_lead_to_ever_larger_ones_are_cut_off_or_refused,
        what_is_unsupported_warns_once_and_throws,
        a_guest_is_confined_and_ends_in_a_backtrace,
    ]
}

fn a_missing_sdk_is_named() {
    let folder = folder_of(&[("App.cs", "return 0;"), ("App.dll", "not an assembly")]);
    let build = || stackmark(folder.path(), "build App.cs");
    build().env("DOTNET_ROOT", "/nowhere").run().assert_ends(2, &["/nowhere/dotnet", ".NET 10 SDK"]);
    build().env_remove("DOTNET_ROOT").env("PATH", "/nowhere").run().assert_ends(2, &[".NET 10 SDK", "PATH"]);
    build().env("STACKMARK_CACHE_DIR", "App.cs").run().assert_ends(2, &["cannot write App.cs", "STACKMARK_CACHE_DIR"]);
    stackmark(folder.path(), "build Other.cs").run().assert_ends(2, &["cannot read Other.cs"]);
    stackmark(folder.path(), "build App.dll").run().assert_ends(2, &["App.dll: "]);
}

/// The real `dotnet`, in a folder where the SDK is the real one and the runtime is not.
fn another_runtime_is_named() {
    let runtime = "shared/Microsoft.NETCore.App/8.0.1/Microsoft.NETCore.App.deps.json";
    let folder = folder_of(&[("App.cs", "return 0;"), (runtime, "{}")]);
    fs::copy(dotnet().root().join("dotnet"), folder.path().join("dotnet")).unwrap();
    #[cfg(unix)]
    for part in ["host", "sdk"] {
        std::os::unix::fs::symlink(dotnet().root().join(part), folder.path().join(part)).unwrap();
    }
    let ran = stackmark(folder.path(), "build App.cs").env("DOTNET_ROOT", folder.path()).run();
    ran.assert_ends(2, &["needs the .NET 10 runtime", "has only 8.0.1"]);
}

fn a_compile_error_has_its_line_and_a_caret() {
    let folder = folder_of(&[("src/Ошибка.cs", "\u{FEFF}int a = 1;\r\nConsole.Write(\"😀\" + missing + a);\r\n")]);
    let excerpt = "2 | Console.Write(\"😀\" + missing + a);\n  |                      ^^^^^^^\n";
    stackmark(folder.path(), "build src/Ошибка.cs").run().assert_ends(2, &["CS0103", "src/Ошибка.cs:2:21", excerpt]);
    assert!(!folder.path().join("build").exists());
}

fn a_source_in_utf16_with_other_line_ends_shows_its_own_lines() {
    let folder = folder_of(&[]);
    let source = "\u{FEFF}// ж\u{2028}int n = args.Length;\rreturn 1 / n;\r\nclass Other {}\n";
    let saved: Vec<u8> = source.encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(folder.path().join("App.cs"), saved).unwrap();
    stackmark(folder.path(), "run App.cs").run().assert_ends(1, &["App.cs:3:1", "3 | return 1 / n;\n"]);
}

fn a_project_is_pointed_to_and_another_framework_is_named() {
    let project =
        |targets: &str| format!("<Project Sdk='Microsoft.NET.Sdk'><PropertyGroup>{targets}</PropertyGroup></Project>");
    let folder = folder_of(&[
        ("nuget.config", "<configuration><packageSources><clear/></packageSources></configuration>"),
        ("old/Old.csproj", &project("<TargetFramework>net48</TargetFramework>")),
        ("old/Program.cs", "return Elsewhere.Answer;"),
        ("Both.csproj", &project("<TargetFrameworks>net462;net11.0</TargetFrameworks>")),
        ("All.slnx", "<Solution/>"),
    ]);
    let build = |program: &str| stackmark(folder.path(), "build").arg(program).run();
    build("old").assert_ends(2, &["name its project", "Old.csproj"]);
    build("old/Program.cs").assert_ends(2, &["CS0103", "For the whole project, name old/Old.csproj"]);
    build("old/Old.csproj").assert_ends(2, &["old/Old.csproj targets net48, which .NET 10 cannot run"]);
    build("Both.csproj").assert_ends(2, &["Both.csproj targets net462;net11.0, which"]);
    build("All.slnx").assert_ends(2, &["All.slnx is a solution: name one of its projects"]);
    stackmark(folder.path(), "build Both.csproj -c ../up").run().assert_ends(2, &["`../up` is not the name of a"]);
}

fn a_faulty_assembly_is_named() {
    let folder = folder_of(&[
        (
            "Lib.cs",
            "public static class Lib { public static int Answer() { try { return 0x1234_5678; } finally { System.GC.KeepAlive(null); } } }",
        ),
        ("App.cs", "System.Console.WriteLine(Lib.Answer());"),
    ]);
    let path = |name: &str| folder.path().join(name);
    dotnet().compile(&path("Lib.cs"), &path("Lib.dll"), &["-target:library", "-optimize+"]);
    dotnet().compile(&path("App.cs"), &path("App.dll"), &[&format!("-r:\"{}\"", path("Lib.dll").display())]);
    let build = |file: &str| stackmark(folder.path(), "build").arg(file).run();
    let damaged = |name: &str, from: &[u8], to: &[u8]| {
        let whole = fs::read(path(name)).unwrap();
        let at = whole.windows(from.len()).position(|bytes| bytes == from).unwrap();
        fs::write(path(name), [&whole[..at], to, &whole[at + to.len()..]].concat()).unwrap();
        let ran = build("App.dll");
        fs::write(path(name), whole).unwrap();
        ran
    };

    build("App.dll").assert_ends(0, &["warning: ", "App", "PDB"]);
    assert_eq!(wasi_on_node(&path("build/App.wasm")).run().succeeds().stdout, "305419896\n");
    build("Lib.dll").assert_ends(0, &["Lib marks no method with [JSExport]", "build/Lib.mjs"]);

    // `ldc.i4` becomes `add` on an empty stack, and then an opcode that does not exist.
    let constant = [0x20, 0x78, 0x56, 0x34, 0x12];
    damaged("Lib.dll", &constant, &[0x58, 0, 0, 0, 0]).assert_ends(2, &["Lib.Answer"]);
    damaged("Lib.dll", &constant, &[0xEE, 0, 0, 0, 0]).assert_ends(2, &["Lib.Answer"]);
    // After `stloc.0`, the `leave.s` becomes a `br.s`, which would skip the `finally`.
    damaged("Lib.dll", &[0x12, 0x0A, 0xDE], &[0x12, 0x0A, 0x2B]).assert_ends(2, &["Lib.Answer", "crosses the edge"]);
    // The clause's `try` grows from 8 bytes into its handler.
    damaged("Lib.dll", &[2, 0, 0, 0, 8, 8, 0], &[2, 0, 0, 0, 9]).assert_ends(2, &["Lib.Answer", "does not nest"]);
    // The first reference is to System.Runtime, and starts with its version.
    let version = [10, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
    damaged("App.dll", &version, &[11]).assert_ends(2, &["App.dll is for .NET 11"]);
    fs::remove_file(path("Lib.dll")).unwrap();
    build("App.dll").assert_ends(2, &["App refers to Lib.dll"]);
}

fn endless_instantiation_names_the_method() {
    let source = "
        return Endless.Grow<int>(args.Length);
        struct Box<T>;
        static class Endless { public static int Grow<T>(int n) => n == 0 ? 0 : Grow<Box<T>>(n - 1); }";
    let folder = folder_of(&[("App.cs", source)]);
    stackmark(folder.path(), "run App.cs -- 1 2 3").run().assert_ends(0, &["endless", "Endless.Grow"]);
    let deep = format!("run App.cs --{}", " 1".repeat(20));
    stackmark(folder.path(), &deep).run().assert_ends(1, &["PlatformNotSupportedException", "nest this deeply"]);
}

fn types_that_lead_to_ever_larger_ones_are_cut_off_or_refused() {
    let fields = "
        var (nest, forks) = (new Nest<int>(), new Forks<int>[1]);
        return nest.Next == null && forks[0].Left == null ? 0 : 1;
        class Nest<T> { public Nest<(T, T)>? Next; }
        unsafe struct Forks<T> { public Forks<T[]>[]? Left; public Forks<Nest<T>>* Right; }";
    let bases = "return new Grown<int>().GetHashCode(); class Base<T>; class Grown<T> : Base<Grown<Grown<T>>>;";
    let folder = folder_of(&[("Fields.cs", fields), ("Bases.cs", bases)]);
    stackmark(folder.path(), "build -O0 Fields.cs").run().succeeds();
    wasi_on_node(&folder.path().join("build/Fields.wasm")).run().succeeds();
    stackmark(folder.path(), "build -O0 Bases.cs").run().assert_ends(2, &["recursive generic definition"]);
}

fn what_is_unsupported_warns_once_and_throws() {
    let cases = [
        ("reflection", "typeof(string).GetMethods()"),
        ("threads", "new Thread(() => { }).Start()"),
        ("cultures", "new System.Globalization.CultureInfo(\"de-DE\")"),
        ("files", "new FileStream(\"App.cs\", FileMode.Open).ReadByte()"),
        ("sockets", "new System.Net.Sockets.TcpClient()"),
        (
            "processor intrinsics",
            "System.Runtime.Intrinsics.X86.Avx.Add(System.Runtime.Intrinsics.Vector256<float>.One, default)",
        ),
        ("cryptography", "System.Security.Cryptography.Aes.Create().CreateEncryptor()"),
        ("JsonSerializer without", "System.Text.Json.JsonSerializer.Serialize(1)"),
    ];
    let attempts = cases.map(|(_, code)| format!("Try(() => {code});\n")).concat();
    let source = attempts
        + r#"
        Try(() => Console.ReadKey());
        Try(() => throw new FileNotFoundException());
        static void Try(Action action) { try { action(); } catch (Exception e) { Console.WriteLine(e.GetType().Name + ": " + e.Message); } }"#;
    let folder = folder_of(&[("App.cs", &source)]);
    let built = stackmark(folder.path(), "build -O0 App.cs --explain-unsupported").run().succeeds();
    let summary = stackmark(folder.path(), "build -O0 App.cs").run().succeeds().stderr;
    assert!(summary.contains("\n    reflection: System.Type.GetMethods in Program.Main.lambda"), "{summary}");
    assert_eq!(summary.lines().count(), 1 + cases.len(), "{summary}");
    let ran = wasi_on_node(&folder.path().join("build/App.wasm")).run().succeeds();
    let lines: Vec<_> = ran.stdout.lines().collect();
    for ((feature, _), line) in cases.iter().zip(&lines) {
        assert!(
            line.starts_with(&format!("PlatformNotSupportedException: Stackmark does not support {feature}")),
            "{line}"
        );
        let warning = built.stderr.split("warning: not supported: ").find(|warning| warning.starts_with(feature));
        assert!(warning.is_some_and(|chain| chain.contains("from Program.Main.lambda")), "{feature}: {}", built.stderr);
    }
    assert!(lines[cases.len()].starts_with("InvalidOperationException: Cannot read keys"), "{}", ran.stdout);
}

fn a_guest_is_confined_and_ends_in_a_backtrace() {
    let source = r#"
        if (args[0] == "stack") Guest.Recurse(0);
        if (args[0] == "heap") Guest.Hoard();
        Console.WriteLine("variable: " + Environment.GetEnvironmentVariable("DOTNET_ROOT") + ".");
        Guest.Snoop();

        static class Guest
        {
            public static int Recurse(int depth) => Recurse(depth + 1) + depth;
            public static void Hoard() { for (var kept = new List<long[]>(); ; ) kept.Add(new long[200_000_000]); }
            public static void Snoop() => Console.WriteLine(File.ReadAllText("App.cs"));
        }"#;
    let folder = folder_of(&[("App.cs", source)]);
    let guest = |mode: &str| stackmark(folder.path(), &format!("run App.cs -- {mode}")).run();
    guest("stack").assert_ends(1, &["overflow", "Guest.Recurse", "App.cs:9"]);
    guest("heap").assert_ends(1, &["OutOfMemoryException", "Guest.Hoard", "App.cs:10"]);
    // The first run may have compiled the program, and no later one repeats its warning.
    assert!(!guest("files").stderr.contains("warning"));
    let ran = stackmark(folder.path(), "run App.cs --explain-unsupported -- files").run();
    ran.assert_ends(1, &["variable: .", "PlatformNotSupportedException", "App.cs:11"]);
    let warning = ran.stderr.split("warning: ").nth(1).unwrap_or_default();
    assert!(warning.contains("Guest.Snoop"), "the warning has no call chain: {}", ran.stderr);
}
