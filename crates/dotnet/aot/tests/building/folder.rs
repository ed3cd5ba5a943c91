//! Paths start from the folder of the options, whatever the folder of the process is.

use std::fs;

use stackmark_aot::{Options, build};
use stackmark_testbed::{Trial, trials};

pub fn trials() -> Vec<Trial> {
    trials![a_program_is_found_in_the_folder_and_named_from_there]
}

fn a_program_is_found_in_the_folder_and_named_from_there() {
    let folder = tempfile::tempdir().unwrap();
    let options = Options { folder: folder.path().to_owned(), ..Options::default() };
    let error = |path: &str| build(path.as_ref(), &options).unwrap_err().to_string();
    assert!(error("src/app.cs").starts_with("cannot read src/app.cs: "));

    fs::create_dir(folder.path().join("src")).unwrap();
    fs::write(folder.path().join("src/app.cs"), "int a = b;\n").unwrap();
    let report = error("src/app.cs");
    assert!(report.starts_with("cannot compile src/app.cs\n"), "{report}");
    assert!(report.contains("--> src/app.cs:1:9") && report.contains("int a = b;"), "{report}");
}
