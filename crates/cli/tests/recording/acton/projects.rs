//! `Acton.toml`, without any run.

use stackmark_testbed::{Ran, Run, stackmark};

use crate::project::Project;

/// As an editor on Windows saves it, with keys that only Acton knows.
const MANIFEST: &str = "\u{feff}[package]\r\nname = \"till\"\r\n\r\n[contracts.Till]\r\nsrc = \"src/till.tolk\"\r\n\
    depends = [\"Drawer\"]\r\n\r\n[contracts.Drawer]\r\nsrc = \"src/drawer.tolk\"\r\n\r\n[build]\r\ngen-dir = \"made\"\r\n\r\n\
    [import-mappings]\r\nshared = \"src/shared\"\r\n\"@gen\" = \"made\"\r\n";

fn project() -> Project {
    let project = Project::empty();
    project.write("Acton.toml", MANIFEST);
    project.write("src/shared/fee.tolk", "const FEE = 7\n");
    project.write("other/fee.tolk", "const FEE = 8\n");
    // One file by two ways, which must not declare its constant twice.
    let imports = "import \"@shared/fee\"\nimport \"shared/fee\"\nimport \"@gen/Drawer.code\"\n";
    project.write("src/till.tolk", format!("{imports}fun main(): int {{ return FEE + drawerCompiledCode(); }}\n"));
    project.write("src/drawer.tolk", "import \"@shared/fee\"\nfun main(): int { return FEE; }\n");
    project
}

fn run(project: &Project, folder: &str, line: &str) -> Ran {
    stackmark!().in_folder(project.path(folder)).with_pinned_compilers().line(line).run()
}

pub fn contracts_are_built_by_name_with_their_mappings() {
    let project = project();
    project.write("made/Drawer.code.tolk", "fun drawerCompiledCode(): int asm \"30 PUSHINT\"\n");
    let result =
        |folder, line: &str| run(&project, folder, &format!("{line} --json")).succeeds().json()["result"].clone();
    assert_eq!(result("", "run Till")[0], "37");
    assert_eq!(result("", "run src/till.tolk")[0], "37");
    assert_eq!(result("other", "run Till")[0], "37");
    assert_eq!(result("", "run Drawer --path-mapping @shared=other")[0], "8");
    run(&project, "", "build Till --out out").succeeds();
    assert!(project.path("out/Till.boc").is_file());
}

pub fn what_is_missing_or_malformed_is_named() {
    let project = project();
    for line in ["build Till", "run src/till.tolk --call main"] {
        run(&project, "", line).assert_refuses("made/Drawer.code.tolk has not been generated yet: run `acton build`");
    }
    run(&project, "", "show Til").assert_refuses("Acton.toml has no such contract; it has: Drawer, Till");

    project.write(".acton/tolk-stdlib/common.tolk", "// The standard library\ntolk 0.5.0\n");
    let unpinned = stackmark!().in_folder(project.path("")).line("build Drawer").run();
    unpinned.assert_refuses("Tolk 0.5.0 is not supported");

    // Another repository inside the project is no part of it.
    project.write("vendor/.git/HEAD", "");
    project.write("vendor/a.tolk", "import \"@shared/fee\"\nfun main() {}\n");
    run(&project, "", "build vendor/a.tolk").assert_refuses("no path mapping is given for @shared");

    project.write("Acton.toml", "[contracts.Till]\nsrc = 5\n");
    run(&project, "", "build Till").assert_refuses("Acton.toml: TOML parse error at line 2");
}
