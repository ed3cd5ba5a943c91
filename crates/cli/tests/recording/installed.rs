//! What `cargo xtask dist` packs, installed into an empty project by someone who has Node.js and no Rust.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::symlink;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, Stdio};

use stackmark_testbed::{PATIENCE, Run, read_json, stackmark};
use xtask::Destination;

use crate::project::{Project, RECORDING, SOURCE, assert_exact};

/// What `npx` starts.
const LAUNCHER: &str = "node_modules/.bin/stackmark";

/// The folder `app` of a project. It has packages of its own, and finds the sandbox and Tolk in the folder above.
struct App(Project);

/// Packing takes longer than all else, so these share it.
pub fn the_packages_work_without_rust() {
    let app = App::new();
    let packed = xtask::dist(Path::new(stackmark!().binary()), Destination::Files, &app.0.path("dist")).unwrap();
    assert_eq!(fs::read_dir(app.0.path("dist")).unwrap().count(), packed.len());
    let [archive, launcher, holder, extension] = packed;
    assert!(fs::read(extension).unwrap().starts_with(b"PK"));
    the_archive_has_the_program_and_its_licences(&app, &archive);

    app.shell(r#"npm install --save-dev "$1""#).arg(launcher).run().succeeds();
    app.shell("npx stackmark --version").run().assert_refuses("which holds the program, is not installed");

    app.shell(r#"npm install --save-dev "$1""#).arg(holder).run().succeeds();
    app.shell("npm ci --dry-run").run().succeeds();
    a_suite_is_recorded(&app);
    streams_and_statuses_pass_through(&app);
    signals_pass_through(&app);
}

fn the_archive_has_the_program_and_its_licences(app: &App, archive: &Path) {
    Command::new("tar").arg("-xf").arg(archive).current_dir(app.0.path("")).run().succeeds();
    let folder = app.0.path(archive.file_name().unwrap().to_str().unwrap().strip_suffix(".tar.gz").unwrap());
    Command::new(folder.join("stackmark")).arg("--version").run().succeeds().assert_prints("stackmark ");
    let notices = fs::read_to_string(folder.join("THIRD-PARTY-LICENSES")).unwrap();
    assert!(notices.contains("\ntycho-vm v") && notices.contains("Apache License") && !notices.contains("proptest"));
}

fn a_suite_is_recorded(app: &App) {
    app.shell("command -v cargo || command -v rustc || command -v stackmark || exit 9").run().ends(9);
    app.shell("npx stackmark record -- node scenarios.cjs kinds").run().succeeds();
    let listed = app.shell("npx stackmark run stackmark.rec --json").run().succeeds();
    assert!(assert_exact(&read_json("run", &listed.stdout)) > 0);
    app.shell("npx stackmark coverage stackmark.rec").run().succeeds().assert_prints(SOURCE);
}

fn streams_and_statuses_pass_through(app: &App) {
    let suite = r#"node scenarios.cjs waiting </dev/null; read -r line; echo "$line|$0"; exit 7"#;
    let mut record = app.shell(r#"npx stackmark record -- sh -c "$1" "$2""#);
    record.args([suite, "a \"б\" $c"]).run_with("typed\n", PATIENCE).ends(7).assert_prints("typed|a \"б\" $c\n");
    app.shell("npx stackmark run missing.tolk").run().assert_refuses("missing.tolk");
}

fn signals_pass_through(app: &App) {
    // A supervisor signals the one process that it knows. Ctrl-C in a terminal signals the whole group.
    for (kill, status, executions) in [("kill -TERM $0", 128 + 15, 2), ("kill -INT -$0", 128 + 2, 1)] {
        let mut record = app.shell(&format!("exec {LAUNCHER} record -- node scenarios.cjs stoppable"));
        let mut launcher = record.process_group(0).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut printed = BufReader::new(launcher.stdout.take().unwrap()).lines();
        assert_eq!(printed.next().unwrap().unwrap(), "ready");
        Command::new("sh").args(["-c", kill, &launcher.id().to_string()]).run().succeeds();
        assert_eq!(launcher.wait().unwrap().code(), Some(status), "{kill}");

        let listed = app.0.run(&["run", &format!("app/{RECORDING}"), "--json"], 0);
        assert_eq!((listed.json_lines().len(), listed.stderr.as_str()), (executions, ""), "{kill}");
    }

    let mut killed = app.shell(&format!("exec {LAUNCHER} record -- sh -c 'kill -KILL $PPID'"));
    assert_eq!(killed.stderr(Stdio::null()).status().unwrap().signal(), Some(9));
}

impl App {
    fn new() -> Self {
        let project = Project::new();
        project.write("app/package.json", "{}");
        for file in [SOURCE, "scenarios.cjs"] {
            project.write(&format!("app/{file}"), project.read(file));
        }
        fs::create_dir(project.path("bin")).unwrap();
        for name in ["node", "npm", "npx", "sh"] {
            let found = Command::new("sh").args(["-c", r#"command -v "$0""#, name]).run().succeeds().stdout;
            symlink(found.trim_end(), project.path("bin").join(name)).unwrap();
        }
        Self(project)
    }

    /// Further arguments are the script's, from `$1` on.
    fn shell(&self, script: &str) -> Command {
        let mut shell = Command::new("sh");
        shell.args(["-c", script, "sh"]).current_dir(self.0.path("app"));
        shell.env("PATH", self.0.path("bin")).env("TMPDIR", self.0.path(""));
        shell.env("STACKMARK_CACHE_DIR", stackmark!().cache());
        // Nothing may come from a registry, where a package of the same name could be anybody's.
        shell.env("npm_config_offline", "true").env("npm_config_cache", self.0.path("npm-cache"));
        shell
    }
}
