//! What an output option may replace.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use stackmark_testbed::{Trial, trials};

use crate::project::Project;

pub fn all() -> Vec<Trial> {
    trials![
        no_option_replaces_a_recording_or_a_source,
        no_option_replaces_an_input,
        an_included_file_is_a_source_whatever_its_name,
        a_file_of_the_same_kind_is_renewed
    ]
}

/// Each option that names an output file, which goes last.
const OPTIONS: [&str; 9] = [
    "coverage shard-2.rec --lcov",
    "profile shard-2.rec --save",
    "profile shard-2.rec --flamegraph",
    "profile shard-2.rec --folded",
    "profile shard-2.rec --cpuprofile",
    "report shard-2.rec --out",
    "show relay.boc --html",
    "export relay.boc --format ton-source-map --out",
    "asm nop.fif --out",
];

fn project() -> Project {
    let project = Project::of_shards();
    project.write("nop.fif", "<{ NOP }>c");
    project
}

fn contents(project: &Project) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let paths = fs::read_dir(project.path(".")).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), fs::read(path).ok())).collect()
}

/// Checks that the command is refused, and that it leaves every file as it was.
fn spares(project: &Project, line: &str, words: &str) {
    let before = contents(project);
    project.refuses(line, words);
    assert!(contents(project) == before, "{line} changed a file");
}

fn no_option_replaces_a_recording_or_a_source() {
    let project = project();
    fs::copy(project.path("shard-1.rec"), project.path("nameless")).unwrap();
    fs::hard_link(project.path("shard-1.rec"), project.path("hard")).unwrap();
    let mut sources = vec!["other.FC", "wallet.spec.ts", "App.cs", "package.json"];
    for name in &sources {
        project.write(name, "written by hand");
    }
    std::os::unix::fs::symlink("App.cs", project.path("link")).unwrap();
    sources.push("link");

    // What the shell makes of `--lcov shard-*.rec`.
    spares(&project, "coverage --lcov shard-1.rec shard-2.rec", "shard-1.rec is a recording");
    for option in OPTIONS {
        for name in ["shard-1.rec", "nameless", "hard", "new/../shard-1.rec"] {
            spares(&project, &format!("{option} {name}"), &format!("{name} is a recording"));
        }
        for name in &sources {
            spares(&project, &format!("{option} {name}"), &format!("{name} is a source"));
        }
    }
    for name in sources {
        spares(&project, &format!("record --out {name} -- node --version"), &format!("{name} is a source"));
    }
    spares(&project, "record --out relay.boc -- node --version", "relay.boc is not a recording");
}

fn no_option_replaces_an_input() {
    let project = project();
    project.run(0, "profile shard-1.rec --save gas.json");
    fs::copy(project.path("relay.boc"), project.path("data.boc")).unwrap();
    for line in [
        "show relay.boc --html ./relay.boc",
        "show relay.boc --html relay.map.json",
        "build relay.boc --out .",
        "coverage shard-1.rec --with relay.boc --lcov relay.map.json",
        "coverage relay.boc --storage @data.boc --lcov data.boc",
        "profile shard-1.rec --baseline gas.json --folded gas.json",
        "record --with relay.boc --out relay.boc -- node --version",
    ] {
        spares(&project, line, "is an input of this command");
    }
    spares(&project, "profile shard-1.rec --folded out --save ./out", "is given for two outputs");
    spares(&project, "coverage shard-1.rec --html report --lcov report/index.html", "is given for two outputs");
}

fn an_included_file_is_a_source_whatever_its_name() {
    let project = Project::new();
    project.write("main.fc", "#include \"fees.inc\";\nint main() { return fee(); }\n");
    project.write("fees.inc", "int fee() { return 5; }\n");
    let compiler = stackmark_testbed::node_packages();
    for option in ["coverage --lcov", "profile --save", "show --html", "export --format ton-source-map --out"] {
        let line = format!("{option} fees.inc main.fc --compiler {}", compiler.display());
        spares(&project, &line, "fees.inc is a source");
    }
}

fn a_file_of_the_same_kind_is_renewed() {
    let project = project();
    for (number, option) in OPTIONS.iter().enumerate() {
        let name = format!("output-{number}.json");
        project.run(0, &format!("{option} {name}"));
        let first = fs::read(project.path(&name)).unwrap();
        project.write(&name, &first[..first.len() - 1]);
        project.run(0, &format!("{option} {name}"));
        assert!(fs::read(project.path(&name)).unwrap() == first, "{option}");
    }
    project.run(0, "build relay.boc");
    project.run(0, "build relay.boc --expect build/relay.boc");
}
