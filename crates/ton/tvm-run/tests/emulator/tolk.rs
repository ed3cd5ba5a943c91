//! Programs from the official Tolk compiler.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use stackmark_map::target::Machine;
use stackmark_testbed::{REFUSED_TESTER_PROGRAMS, TesterProgram, tester_programs};
use stackmark_tvm_build::compiler::{Choice, Options};
use stackmark_tvm_run::{Config, Entry, Program, TvmMachine, parse_argument};
use tycho_types::boc::Boc;
use tycho_types::cell::Cell;

use crate::sandbox::{Case, assert_agree};

/// `None` for a program that the pinned compiler refuses.
pub fn compile(files: &[PathBuf]) -> Vec<Option<Cell>> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/emulator/tolk.cjs");
    let node = stackmark_testbed::node().arg(script).args(files).output().unwrap();
    assert!(node.status.success(), "{}", String::from_utf8_lossy(&node.stderr));
    let codes: Vec<Option<String>> = serde_json::from_slice(&node.stdout).unwrap();
    codes.into_iter().map(|code| code.map(|code| Boc::decode_base64(code).unwrap())).collect()
}

fn test_cases(program: &TesterProgram, code: &Cell) -> Vec<Case> {
    let case = |(method_id, arguments): &(i32, Vec<String>)| {
        let name = format!("{} {method_id}", program.path.file_name().unwrap().display());
        let arguments = arguments.iter().map(|text| parse_argument(text).unwrap()).collect();
        Case { method_id: *method_id, gas_limit: 100_000_000, ..Case::new(name, code.clone(), arguments) }
    };
    program.cases.iter().map(case).collect()
}

/// In the programs richest in control flow, the innermost frame is at each mark that the machine is at, and keeping
/// frames changes nothing in the run.
pub fn tester_frames(folder: &Path) {
    let cache_folder = Some(Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    let options =
        Options { compiler: Choice::Folder(stackmark_testbed::node_packages()), cache_folder, ..Options::default() };
    for name in
        ["lambdas-tests", "try-catch-tests", "inline-tests", "unbalanced-ret-loops", "var-apply-tests", "calls-tests"]
    {
        let file = folder.join(name).with_extension("tolk");
        let build = stackmark_tvm_build::build(&file, &options).unwrap();
        let map = Arc::new(build.map);
        let program = Arc::new(Program::with_map(&build.code, map.clone()).unwrap());
        for case in test_cases(&tester_programs(&file)[0], &build.code) {
            let invocation = case.invocation();
            let (mut machine, mut marks) = (TvmMachine::new(program.clone(), &invocation).unwrap(), 0);
            while machine.outcome().is_none() {
                if let Some(position) = machine.position().filter(|&position| map.marks_at(position).len() > 0) {
                    assert_eq!(machine.frames().last().map(|frame| frame.position), Some(position), "{}", case.name);
                    marks += 1;
                }
                machine.step(&mut |_| {}).unwrap();
            }
            assert!(marks > 0, "{}", case.name);
            assert_eq!(format!("{:?}", machine.tvm_outcome().unwrap()), format!("{:?}", invocation.run()));
        }
    }
}

/// Every case of every program that compiles.
pub fn tester(folder: &Path) {
    let programs = tester_programs(folder);
    let files: Vec<_> = programs.iter().map(|program| program.path.clone()).collect();
    let (mut cases, mut refused) = (Vec::new(), Vec::new());
    for (program, code) in programs.iter().zip(compile(&files)) {
        let name = program.path.file_name().unwrap().to_string_lossy();
        let Some(code) = code else {
            refused.push(name);
            continue;
        };
        cases.extend(test_cases(program, &code));
    }
    assert_eq!(refused, REFUSED_TESTER_PROGRAMS);
    assert_eq!(cases.len(), 1_730);
    assert_eq!(assert_agree(&cases, Some(&Config::early_2026())), cases.len());
}

/// `tycho-vm` alone stores -5 as an unsigned 5, and succeeds.
pub fn negative_amount() {
    let file = stackmark_testbed::workspace_root().join("examples/cases/negative.tolk");
    let code = compile(&[file]).remove(0).unwrap();
    let case =
        |method_id, number| Case { method_id, ..Case::new("negative", code.clone(), vec![Entry::integer(number)]) };
    let cases = [case(0, -5), case(100, -5), case(0, 5)];
    assert_eq!(cases.each_ref().map(|case| case.invocation().run().exit_code), [5, 5, 0]);
    assert_eq!(assert_agree(&cases, None), cases.len());
}
