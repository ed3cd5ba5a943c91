//! Public libraries, built from their sources, answer in Node.js and Chromium as they do on `dotnet`.

use std::fs;
use std::path::Path;

use stackmark_testbed::{Corpus, Run, Trial, dotnet, node_24};

use super::{copy_of, visit};
use crate::{beside, stackmark};

pub fn trials() -> Vec<Trial> {
    vec![
        Corpus::MARKDIG.trial(concat!(module_path!(), "::markdig"), markdig),
        Corpus::SPRACHE.trial(concat!(module_path!(), "::sprache"), sprache),
    ]
}

/// How many calls gave what `dotnet` gives, and how many of those threw.
#[derive(Debug, PartialEq, Eq)]
struct Calls {
    all: usize,
    failed: usize,
}

fn markdig(checkout: &Path) {
    let files = fs::read_dir(checkout.join("src/Markdig.Tests/Specs")).unwrap().map(|entry| entry.unwrap().path());
    let documents = files.filter(|path| path.extension().is_some_and(|it| it == "md"));
    let mut inputs: Vec<_> = documents.map(|path| fs::read_to_string(path).unwrap()).collect();
    // One starts with a byte order mark, which only some readers would drop from the start of the file.
    inputs.sort();
    // Markdig refuses this with an exception.
    inputs.push(">".repeat(200));
    assert_eq!(compare("Markdig", checkout, &inputs), Calls { all: 90, failed: 3 });
}

fn sprache(checkout: &Path) {
    let texts = ["1 + 2 * (3.5 - 4) / 7", "1 / 0", "2 *", "(1 + 2", "", "1 + /* два */ чай // 😀", "1\n+ 2 )"];
    let mut inputs = texts.map(String::from).to_vec();
    inputs.extend([
        "9".repeat(40),
        format!("{}1{}", "(".repeat(50), " + 1)".repeat(50)),
        "1.5 * 2 - ".repeat(500) + "1",
    ]);
    assert_eq!(compare("Sprache", checkout, &inputs), Calls { all: 30, failed: 9 });
}

fn compare(name: &str, checkout: &Path, inputs: &[String]) -> Calls {
    let copy = copy_of(&beside("libraries/public"));
    let (folder, sources) = (copy.path(), checkout.join("src").join(name));
    let project = format!(
        r#"<Project Sdk="Microsoft.NET.Sdk">
          <PropertyGroup>
            <TargetFramework>net10.0</TargetFramework><LangVersion>preview</LangVersion><Nullable>annotations</Nullable>
            <AllowUnsafeBlocks>true</AllowUnsafeBlocks><NuGetAudit>false</NuGetAudit>
            <EnableDefaultCompileItems>false</EnableDefaultCompileItems>
            <DefineConstants>STRING_IS_ENUMERABLE;STRING_JOIN_ENUMERABLE</DefineConstants>
          </PropertyGroup>
          <ItemGroup><Compile Include="{name}.cs;Main.cs;{0}/**/*.cs" Exclude="{0}/obj/**" /></ItemGroup>
        </Project>"#,
        sources.display()
    );
    fs::write(folder.join("Lib.csproj"), project).unwrap();
    fs::write(folder.join("inputs.txt"), inputs.join("\0")).unwrap();
    stackmark(folder, "build Lib.csproj").run().succeeds();
    for line in ["build --disable-build-servers -p:OutputType=Exe -p:UseAppHost=false", "bin/Debug/net10.0/Lib.dll"] {
        dotnet().command().current_dir(folder).args(line.split(' ')).run().succeeds();
    }
    let expected = fs::read_to_string(folder.join("dotnet.txt")).unwrap();

    let script = |inputs: &str| {
        format!(
            "const [library, {{ answers }}] = [await import('./build/Lib.mjs'), await import('./answers.mjs')];
            const api = await library.load({{ record: true }}), shown = answers(api, {inputs});"
        )
    };
    let on_node = script("fs.readFileSync('inputs.txt', 'utf8')") + "process.stdout.write(shown);";
    let on_node = node_24().current_dir(folder).args(["--input-type=module", "--eval", &on_node]).run().succeeds();
    fs::write(folder.join("index.html"), "<!doctype html><link rel=icon href=data:,>").unwrap();
    let in_page = script("await (await fetch('inputs.txt')).text()") + "library.download(api);";
    for shown in [on_node.stdout, visit(folder, &in_page, "Lib.rec")] {
        assert_eq!(shown.split('\0').count(), 3 * inputs.len() + 1);
        shown.split('\0').zip(expected.split('\0')).for_each(|(shown, expected)| assert_eq!(shown, expected));
    }

    let replayed = stackmark(folder, "run saved/Lib.rec --json").run().succeeds().json_lines();
    assert_eq!(replayed.iter().filter(|line| line["replay"] == "exact").count(), 3 * inputs.len());
    let size = fs::metadata(folder.join("build/Lib.wasm")).unwrap().len();
    println!("{name}: a module of {size} bytes, and {} bytes of answers", expected.len());
    Calls { all: replayed.len(), failed: replayed.iter().filter(|line| line["exit_code"] != 0).count() }
}
