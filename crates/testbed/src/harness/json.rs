//! Reading what `--json` prints.

use std::process::Command;

use serde_json::Value;

/// The values that `subcommand` printed under `--json`, one on each line.
///
/// Every such output passes through here, whether or not its test looks at it. So this is the place for a check that
/// all of them must pass.
#[track_caller]
pub fn read_json(subcommand: &str, stdout: &str) -> Vec<Value> {
    let lines: Vec<_> = stdout.lines().collect();
    // What the recorded command prints comes before the summary.
    let first_own = if subcommand == "record" { lines.len().saturating_sub(1) } else { 0 };
    let mut values = Vec::new();
    for line in &lines[first_own..] {
        match serde_json::from_str(line) {
            Ok(value) => values.push(value),
            Err(error) => panic!("`stackmark {subcommand} --json` printed what is not JSON ({error}):\n{line:.4000}"),
        }
    }
    values
}

/// The subcommand of a `stackmark` command that has `--json`.
pub(super) fn json_subcommand(command: &Command) -> Option<&str> {
    // The arguments after `--` are another program's.
    let own = || command.get_args().take_while(|&argument| argument != "--");
    if !own().any(|argument| argument == "--json") {
        return None;
    }
    own().find(|&argument| argument != "--json")?.to_str()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_subcommand_is_found_wherever_json_is_asked_for() {
        for (line, expected) in
            [("--json run a", Some("run")), ("trace a --json", Some("trace")), ("record -- jest --json", None)]
        {
            assert_eq!(json_subcommand(Command::new("stackmark").args(line.split(' '))), expected);
        }
    }

    #[test]
    #[should_panic(expected = "`stackmark run --json` printed what is not JSON")]
    fn other_text_fails_the_test() {
        read_json("run", "done\n{}\n");
    }
}
