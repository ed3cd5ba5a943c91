//! How the binary gets on with a shell: completions, colours and pipes.
#![cfg(all(unix, feature = "ton"))]

use std::fs::{self, File};
use std::io::Read;
use std::process::Command;

use stackmark_testbed::{Ran, Run, stackmark};

const BUILT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats/relay.boc");

#[test]
fn bash_completes_commands_and_options() {
    let complete = |line: &str| {
        let script = format!(
            r#"eval "$(stackmark completions bash)"; COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
               _stackmark stackmark "${{COMP_WORDS[COMP_CWORD]}}" "${{COMP_WORDS[COMP_CWORD - 1]}}"; echo "${{COMPREPLY[@]}}""#
        );
        stackmark!().through(Command::new("bash")).args(["-c", &script]).run().stdout
    };
    assert_eq!(complete("stackmark cov"), "coverage\n");
    assert_eq!(complete("stackmark profile --flame"), "--flamegraph\n");
}

#[test]
fn colours_follow_the_environment() {
    let is_coloured = |variables: &[&str]| {
        let mut show = stackmark!().command(["show", BUILT]);
        show.env_clear().envs(variables.iter().map(|name| (name, "1"))).run().stdout.contains('\x1b')
    };
    assert_eq!([&[][..], &["CLICOLOR_FORCE"], &["CLICOLOR_FORCE", "NO_COLOR"]].map(is_coloured), [false, true, false]);
}

#[test]
fn a_report_can_go_down_a_pipe() {
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("pipe");
    Command::new("mkfifo").arg(&pipe).run().succeeds();
    // Open at both ends, it neither waits for the writer nor makes it wait.
    let mut reader = File::options().read(true).write(true).open(&pipe).unwrap();
    let recording = BUILT.replace("relay.boc", "relay-1.rec");
    stackmark!().command(["coverage", &recording, "--lcov"]).arg(&pipe).run().succeeds();
    assert!(!pipe.is_file());
    let mut text = [0; 4096];
    let length = reader.read(&mut text).unwrap();
    assert!(text[..length].ends_with(b"end_of_record\n"));
}

/// `/dev/stdout` is such a link when standard output is a file.
#[test]
fn a_report_goes_through_a_link() {
    let folder = tempfile::tempdir().unwrap();
    let (link, file) = (folder.path().join("link"), folder.path().join("file"));
    File::create(&file).and_then(|_| std::os::unix::fs::symlink(&file, &link)).unwrap();
    let recording = BUILT.replace("relay.boc", "relay-1.rec");
    stackmark!().command(["coverage", &recording, "--lcov"]).arg(&link).run().succeeds();
    assert!(link.is_symlink() && fs::read(file).unwrap().ends_with(b"end_of_record\n"));
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["huge.json", "huge.wasm", "small.map.json"] {
        File::create(folder.path().join(name)).unwrap().set_len(1 << 36).unwrap();
    }
    fs::copy(BUILT, folder.path().join("small.boc")).unwrap();
    fs::copy(BUILT.replace("relay.boc", "Squares.wasm"), folder.path().join("small.wasm")).unwrap();
    let commands: [&[&str]; 8] = [
        &["disasm", "huge.json"],
        &["asm", "--out", "a.boc", "huge.json"],
        &["run", "huge.json"],
        &["profile", BUILT, "--baseline", "huge.json"],
        &["build", BUILT, "--expect", "huge.json"],
        &["run", "small.boc"],
        &["run", "small.wasm"],
        &["run", "huge.wasm"],
    ];
    for arguments in commands.into_iter().filter(|it| cfg!(feature = "dotnet") || !it[1].ends_with(".wasm")) {
        stackmark!().in_folder(&folder).command(arguments).run().ends(2).assert_warns("the limit of 256 MiB");
    }
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let commands: [&[&str]; 8] = [
        &["completions", "zsh"],
        &["disasm", BUILT],
        &["show", BUILT],
        &["show", "--json", BUILT],
        &["run", "--json", BUILT],
        &["trace", BUILT],
        &["verify", "--json", "--static", BUILT],
        &["lookup", BUILT, "relay.tolk:12"],
    ];
    for arguments in commands {
        let writer = std::io::pipe().unwrap().1;
        let mut command = stackmark!().command(arguments);
        let output = command.stdout(writer).output().unwrap();
        assert_eq!(Ran::new(&command, output).succeeds().stderr, "", "{arguments:?}");
    }
}
