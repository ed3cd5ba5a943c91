//! A `record` that runs out of room, or is told to stop.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use stackmark_testbed::Run;

use crate::project::{Project, RECORDING, assert_exact};

/// A limit on the size of files stands in for a full disk, which takes privileges to set up.
pub fn lost_executions_fail_and_mark_the_recording() {
    let project = Project::prebuilt();
    let script = "ulimit -f 400 && node scenarios.cjs many";
    let ran = project.run(&["record", "--json", "--", "sh", "-c", script], 2);
    ran.assert_warns("stackmark.rec is incomplete: the tests could not write to the temporary folder");
    let [kept, lost] = ["transactions", "lost"].map(|key| ran.json()[key].as_u64().unwrap());
    assert!(kept > 0 && lost > 0 && kept + lost == 100, "{}", ran.json());

    let listed = project.run(&["run", RECORDING, "--json"], 1);
    listed.assert_warns(&format!("after {kept} whole executions, and so is incomplete"));
    assert_exact(&listed.json_lines());
}

/// The signal goes to `record` alone, and the shell between it and the tests would not pass it on.
pub fn a_signal_reaches_the_tests_and_the_recording_is_finished() {
    for (name, number) in [("TERM", 15), ("HUP", 1)] {
        let project = Project::prebuilt();
        let mut record = project.command(&["record", "--", "sh", "-c", "node scenarios.cjs stoppable; true"]);
        let mut recorder = record.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut printed = BufReader::new(recorder.stdout.take().unwrap()).lines().map(Result::unwrap);
        assert_eq!(printed.next().unwrap(), "ready");
        let [scratch] = &temporary_folders(&project)[..] else { panic!("there is not one temporary folder") };
        assert_eq!(fs::metadata(scratch).unwrap().permissions().mode() & 0o777, 0o700);

        let kill = format!("kill -{name} {}", recorder.id());
        Command::new("sh").args(["-c", &kill]).run().succeeds();
        assert_eq!(recorder.wait().unwrap().code(), Some(128 + number));
        assert_eq!(temporary_folders(&project), Vec::<PathBuf>::new());
        assert_eq!(printed.collect::<Vec<_>>(), [format!("SIG{name}")]);

        // The second execution is the one that the tests ran as they shut down.
        let listed = project.run(&["run", RECORDING, "--json"], 0);
        assert_eq!((listed.json_lines().len(), listed.stderr.as_str()), (2, ""));
        assert_eq!(listed.last_json()["title"], "probe: internal comment");
    }
}

/// `npx` passes on the Ctrl-C that the terminal has already sent to us.
pub fn ctrl_c_counts_once_if_it_is_passed_on_and_twice_if_it_is_pressed_again() {
    for (pause, status) in [("0.05", 0), ("3", 130)] {
        let project = Project::prebuilt();
        let script = format!("node scenarios.cjs waiting; kill -INT $PPID; sleep {pause}; kill -INT $PPID; sleep 1");
        project.command(&["record", "--", "sh", "-c", &script]).run().ends(status);
    }
}

/// Writing to a closed terminal fails, as writing to this device does. The search for sources has progress to report.
#[cfg(target_os = "linux")]
pub fn a_recording_is_finished_without_a_terminal() {
    let project = Project::prebuilt();
    fs::remove_dir_all(project.path("build")).unwrap();
    let mut record = project.command(&["record", "--", "node", "scenarios.cjs", "waiting"]);
    let unwritable = fs::File::options().write(true).open("/dev/full").unwrap();
    assert!(record.stdin(Stdio::null()).stderr(unwritable).status().unwrap().success());
    assert_eq!(project.run(&["run", RECORDING, "--json"], 0).last_json()["title"], "probe: internal comment");
}

/// A project is also the `TMPDIR` of its commands.
fn temporary_folders(project: &Project) -> Vec<PathBuf> {
    let entries = fs::read_dir(project.path("")).unwrap().map(Result::unwrap);
    entries.filter(|entry| entry.file_name().to_string_lossy().starts_with("stackmark-")).map(|it| it.path()).collect()
}
