//! When a build is taken from the cache, and when it must not be.

use std::fs;

use stackmark_testbed::Trial;
use stackmark_tvm_build::compiler::{Choice, PathMapping};

use crate::project::Project;

pub fn trials() -> Vec<Trial> {
    trials![
        only_content_decides,
        a_mapping_that_points_elsewhere_misses,
        a_changed_compiler_misses,
        a_damaged_or_unwritable_cache_costs_only_time,
        old_builds_are_dropped,
    ]
}

const MAIN: &str = "import \"lib\"\nfun main() { return N }";

fn only_content_decides() {
    let project = Project::new(MAIN);
    project.write("lib.tolk", "const N = 1");
    let first = project.compile().unwrap();
    project.write("lib.tolk", "const N = 1");
    let again = project.compile().unwrap();
    assert_eq!(project.runs(), 1);
    assert_eq!(serde_json::to_string(&again).unwrap(), serde_json::to_string(&first).unwrap());

    let time = fs::metadata(project.path("lib.tolk")).unwrap().modified().unwrap();
    project.write("lib.tolk", "const N = 2");
    fs::File::options().write(true).open(project.path("lib.tolk")).unwrap().set_modified(time).unwrap();
    assert_ne!(project.compile().unwrap().hash, first.hash);

    project.write("lib.tolk", "const N = 1");
    assert_eq!((project.compile().unwrap().hash, project.runs()), (first.hash, 2));

    fs::remove_file(project.path("lib.tolk")).unwrap();
    assert!(project.error().contains("there is no file lib.tolk"));
}

fn a_mapping_that_points_elsewhere_misses() {
    let mut project = Project::new("import \"@lib/n\"\nfun main() { return N }");
    let hashes = ["1", "2"].map(|n| {
        project.write(&format!("v{n}/n.tolk"), format!("const N = {n}"));
        project.options.path_mappings =
            vec![PathMapping { alias: "@lib".into(), folder: project.path(&format!("v{n}")) }];
        project.compile().unwrap().hash
    });
    assert_ne!(hashes[0], hashes[1]);

    #[cfg(unix)]
    {
        fs::remove_dir_all(project.path("v2")).unwrap();
        std::os::unix::fs::symlink("v1", project.path("v2")).unwrap();
        assert_eq!(project.compile().unwrap().hash, hashes[0]);
    }
}

fn a_changed_compiler_misses() {
    let mut project = Project::new("fun main() {}");
    let real = stackmark_testbed::node_packages().join("@ton/tolk-js/dist");
    project.write_compiler("own", "1.4.2", "");
    for part in ["tolkfiftlib.js", "tolkfiftlib.wasm.js", "stdlib.tolk.js"] {
        project.write(&format!("own/dist/{part}"), format!("module.exports = require({:?})", real.join(part)));
    }
    project.options.compiler = Choice::Folder(project.path("own"));
    project.compile().unwrap();
    project.write("own/dist/tolkfiftlib.js", "throw new Error('patched')");
    assert!(project.error().ends_with("patched"));
}

fn a_damaged_or_unwritable_cache_costs_only_time() {
    let mut project = Project::new("fun main() {}");
    let first = project.compile().unwrap();
    let inside = |folder| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).find(|it| it.is_dir());
    let build = inside(project.path("cache/builds")).and_then(inside).unwrap();
    fs::write(build.join("compiled.json"), "{\"version\":").unwrap();
    assert_eq!((project.compile().unwrap().hash, project.runs()), (first.hash, 2));
    assert_eq!((project.compile().unwrap().hash, project.runs()), (first.hash, 2));

    project.options.cache_folder = Some(project.path("main.tolk"));
    assert_eq!(project.compile().unwrap().hash, first.hash);
}

fn old_builds_are_dropped() {
    let project = Project::new("");
    let build = |n| {
        project.write("main.tolk", format!("fun main() {{ return {n} }}"));
        project.compile().unwrap();
        project.runs()
    };
    assert_eq!([1, 2, 3, 4, 5, 6, 7, 8, 9].map(build), [1, 2, 3, 4, 5, 6, 7, 8, 9]);
    assert_eq!([2, 9, 1].map(build), [9, 9, 10]);
}
