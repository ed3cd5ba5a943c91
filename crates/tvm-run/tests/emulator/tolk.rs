//! Programs from the official Tolk compiler.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use num_bigint::BigInt;
use num_integer::Integer;
use stackmark_map::target::Machine;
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

/// The Python arithmetic in which tolk-tester writes large numbers.
struct Arithmetic<'a>(&'a str);

impl Arithmetic<'_> {
    const LEVELS: [&'static [&'static str]; 3] = [&["<<", ">>"], &["+", "-"], &["*", "//"]];

    fn eat(&mut self, token: &str) -> bool {
        self.0.strip_prefix(token).map(|rest| self.0 = rest).is_some()
    }

    fn expression(&mut self, level: usize) -> BigInt {
        let Some(operators) = Self::LEVELS.get(level) else { return self.operand() };
        let mut value = self.expression(level + 1);
        while let Some(&operator) = operators.iter().find(|operator| self.eat(operator)) {
            let right = self.expression(level + 1);
            value = match operator {
                "<<" => value << u16::try_from(right).unwrap(),
                ">>" => value >> u16::try_from(right).unwrap(),
                "+" => value + right,
                "-" => value - right,
                "*" => value * right,
                _ => value.div_floor(&right),
            };
        }
        value
    }

    fn operand(&mut self) -> BigInt {
        if self.eat("-") {
            return -self.operand();
        } else if self.eat("(") {
            let value = self.expression(0);
            assert!(self.eat(")"));
            return value;
        }
        let (digits, rest) = self.0.split_at(self.0.find(|c: char| !c.is_ascii_digit()).unwrap_or(self.0.len()));
        self.0 = rest;
        digits.parse().unwrap()
    }
}

fn argument(text: &str) -> Entry {
    parse_argument(&text.replace("cell{", "cell:x{")).unwrap_or_else(|_| {
        let mut arithmetic = Arithmetic(text);
        let value = arithmetic.expression(0);
        assert_eq!(arithmetic.0, "", "in {text}");
        Entry::integer(value)
    })
}

fn programs_with_cases(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| programs_with_cases(&entry.unwrap().path())).collect(),
        Err(_) if std::fs::read_to_string(path).is_ok_and(|text| text.contains("\n@testcase")) => vec![path.to_owned()],
        Err(_) => Vec::new(),
    }
}

/// Each line `@testcase | method id | arguments | result`.
fn test_cases(file: &Path, code: &Cell) -> Vec<Case> {
    let case = |line: &str| {
        let [_, method_id, arguments, ..] = line.split('|').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let method_id = method_id.trim().parse().unwrap();
        let name = format!("{} {method_id}", file.file_name().unwrap().display());
        let arguments = arguments.split_whitespace().map(argument).collect();
        Case { method_id, gas_limit: 100_000_000, ..Case::new(name, code.clone(), arguments) }
    };
    std::fs::read_to_string(file).unwrap().lines().filter(|line| line.starts_with("@testcase")).map(case).collect()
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
        for case in test_cases(&file, &build.code) {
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
    let mut files = programs_with_cases(folder);
    files.sort();
    let (mut cases, mut refused) = (Vec::new(), Vec::new());
    for (file, code) in files.iter().zip(compile(&files)) {
        let name = file.file_name().unwrap().to_string_lossy();
        let Some(code) = code else {
            refused.push(name);
            continue;
        };
        cases.extend(test_cases(file, &code));
    }
    println!("{} programs; the compiler refuses {refused:?}", files.len());
    assert!(cases.len() > 1700, "only {} cases", cases.len());
    assert_eq!(assert_agree(&cases, Some(&Config::default())), cases.len());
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
