//! This crate against `System.Reflection.Metadata`: both describe the same files, and every line must agree.

mod describe;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::OnceLock;

use stackmark_cil::{Container, Error, Namer, Pdb, Table, rows};
use stackmark_testbed::{dotnet, run_trials, trials};

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs").join(name).with_extension("cs")
}

fn compile(name: &str, variant: &str, options: &[&str]) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("srm").join(variant);
    fs::create_dir_all(&folder).unwrap();
    let assembly = folder.join(name).with_extension("dll");
    dotnet().compile(&source(name), &assembly, options);
    assembly
}

/// Returns the lines that both agree on.
fn agree(assembly: &Path) -> Vec<String> {
    static DESCRIBE: OnceLock<PathBuf> = OnceLock::new();
    let program = DESCRIBE.get_or_init(|| compile("Describe", "tool", &["-optimize"]));
    let output = dotnet().command().arg(program).arg(assembly).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let theirs = String::from_utf8(output.stdout).unwrap();

    let file = fs::read(assembly).unwrap();
    let container = Container::parse(&file).unwrap();
    let mut ours = describe::assembly(&container).unwrap();
    if let Some(pdb) = container.embedded_pdb().unwrap().or_else(|| fs::read(assembly.with_extension("pdb")).ok()) {
        let pdb = Pdb::parse_for(&pdb, &container).unwrap();
        ours.extend(describe::pdb(&container.metadata().unwrap(), &pdb).unwrap());
    }
    for (number, (ours, theirs)) in ours.iter().zip(theirs.lines()).enumerate() {
        assert_eq!(ours, theirs, "line {number} of {}", assembly.display());
    }
    assert_eq!(ours.len(), theirs.lines().count());
    ours
}

fn count(lines: &[String], kind: &str) -> usize {
    lines.iter().filter(|line| line.starts_with(kind)).count()
}

fn corelib_agrees() {
    let lines = agree(&dotnet().framework.join("System.Private.CoreLib.dll"));
    assert!(count(&lines, "method ") > 30_000 && count(&lines, "clause ") > 1000);
}

fn an_optimized_build_agrees_and_refuses_another_builds_pdb() {
    let optimized = compile("Frames", "optimized", &["-t:library", "-optimize", "-debug:portable", "-nullable"]);
    let lines = agree(&optimized);
    assert!(count(&lines, "point ") > 50 && count(&lines, "clause Filter") == 1);

    let debug = compile("Frames", "debug", &["-t:library", "-debug:portable", "-nullable"]);
    agree(&debug);
    let (image, other) = (fs::read(optimized).unwrap(), fs::read(debug.with_extension("pdb")).unwrap());
    let refused = Pdb::parse_for(&other, &Container::parse(&image).unwrap());
    assert!(matches!(refused, Err(Error::PdbMismatch { .. })), "{refused:?}");
}

fn an_embedded_pdb_agrees_and_holds_its_source() {
    let assembly = compile("Shapes", "embedded", &["-t:library", "-debug:embedded", "-embed"]);
    let lines = agree(&assembly);
    assert_eq!(count(&lines, "document "), 2);

    let file = fs::read(assembly).unwrap();
    let container = Container::parse(&file).unwrap();
    let pdb = container.embedded_pdb().unwrap().unwrap();
    let pdb = Pdb::parse(&pdb).unwrap();
    let texts = pdb.metadata().tokens(Table::Document).filter_map(|document| pdb.embedded_source(document).unwrap());
    assert_eq!(texts.collect::<Vec<_>>(), ["Shapes", "Frames"].map(|name| fs::read(source(name)).unwrap()));

    let metadata = container.metadata().unwrap();
    let inner =
        metadata.tokens(Table::TypeDef).find(|&ty| metadata.type_name_parts(ty).unwrap().1 == "Inner`1").unwrap();
    let type_arguments = ["int".to_owned(), "string".to_owned()];
    assert_eq!(metadata.type_name(inner, &type_arguments).unwrap(), "Образец.Outer<int>.Inner<string>");
    let base = metadata.type_spec(metadata.get::<rows::TypeDef>(inner).unwrap().extends).unwrap();
    assert_eq!(
        Namer { type_arguments: &type_arguments, ..Namer::new(&metadata) }.name(&base).unwrap(),
        "System.Collections.Generic.Dictionary<int, System.Collections.Generic.List<string[,]>>"
    );
}

fn main() -> ExitCode {
    run_trials(trials![
        corelib_agrees,
        an_optimized_build_agrees_and_refuses_another_builds_pdb,
        an_embedded_pdb_agrees_and_holds_its_source
    ])
}
