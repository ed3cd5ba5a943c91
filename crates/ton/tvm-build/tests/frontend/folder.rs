//! Compiling in a folder that is not the process's.

use std::path::Path;

use stackmark_testbed::{Trial, node, node_packages};
use stackmark_tvm_build::build;
use stackmark_tvm_build::compiler::{Choice, Error, Wrapper, compile};

use crate::project::Project;

pub fn trials() -> Vec<Trial> {
    trials![
        the_code_is_that_of_a_process_in_the_folder,
        a_wrapper_and_its_targets_are_found,
        mappings_and_diagnostics_are_relative_to_the_folder,
        errors_quote_paths_as_they_were_given,
    ]
}

fn project(main: &str) -> Project {
    let mut project = Project::new(main);
    project.options.folder = project.path("");
    project
}

/// The paths of the user's files in the map of `entry`.
fn paths(entry: &Path, project: &Project) -> Vec<String> {
    let map = build(entry, &project.options).unwrap().map;
    map.files.iter().filter(|file| !file.library).map(|file| file.path.clone()).collect()
}

fn the_code_is_that_of_a_process_in_the_folder() {
    let project = project("");
    // The file's name is in the code, so the hash tells how the compiler was given it.
    let main = "import \"@stdlib/reflection\"\nimport \"../lib\"\nfun main() { return (N, reflect.sourceLocation()) }";
    project.write("src/main.tolk", main);
    project.write("lib.tolk", "const N = 1");
    let entry = Path::new("src/main.tolk");

    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frontend/official-hash.cjs");
    let official = node().arg(script).arg(entry).current_dir(project.path("")).output().unwrap().stdout;
    let hash = compile(entry, &project.options).unwrap().hash;
    assert_eq!(hex::encode(hash), String::from_utf8(official).unwrap().trim());
    assert_eq!(paths(entry, &project), ["src/main.tolk", "lib.tolk"]);
    assert_eq!(project.runs(), 1, "the cache finds the files in the folder");

    project.write("lib.tolk", "const N = 2");
    assert_ne!(compile(entry, &project.options).unwrap().hash, hash);
}

fn a_wrapper_and_its_targets_are_found() {
    let mut project = project("");
    project.write("package.json", "{}");
    project.write("wrappers/A.compile.ts", "export const compile = { targets: ['src/lib.fc', 'src/a.fc'] }");
    project.write("src/lib.fc", "int one() { return 1; }");
    project.write("src/a.fc", "int main() { return one(); }");
    let Wrapper { entry, options } = Wrapper::read("wrappers/A.compile.ts".as_ref(), &project.options).unwrap();
    assert_eq!(entry, Path::new("src/a.fc"));
    project.options = options;
    assert_eq!(paths(&entry, &project), ["src/lib.fc", "src/a.fc"]);
}

fn mappings_and_diagnostics_are_relative_to_the_folder() {
    let mut project = project("import \"@lib/n\"\nfun main() { return N + nope }");
    project.write("shared/n.tolk", "const N = 1");
    project.options.path_mappings = vec!["@lib=shared".parse().unwrap()];
    let error = project.compile().unwrap_err().to_string();
    assert!(error.starts_with("undefined symbol `nope`\n --> main.tolk:2:25\n"), "{error}");
}

fn errors_quote_paths_as_they_were_given() {
    let mut project = project("fun main() {}");
    let error = |entry: &str, project: &Project| compile(entry.as_ref(), &project.options).unwrap_err().to_string();
    // The process's own folder has this file.
    assert_eq!(error("Cargo.toml", &project), "cannot read Cargo.toml");

    project.write_compiler("old", "0.12.0", "");
    project.options.compiler = Choice::parse_in("old", &project.options.folder).unwrap();
    assert!(error("main.tolk", &project).starts_with("Tolk 0.12.0 in old is not supported"));

    project.options.compiler = Choice::Folder(node_packages());
    project.options.folder = project.path("gone");
    assert!(matches!(project.compile(), Err(Error::Folder { .. })));
}
