//! Programs from the official Tolk compiler.

use std::path::{Path, PathBuf};

use num_bigint::BigInt;
use num_integer::Integer;
use stackmark_tvm_run::{Config, Entry, parse_argument};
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

/// Every `@testcase | method id | arguments | result` of every program that compiles.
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
        for line in std::fs::read_to_string(file).unwrap().lines().filter(|line| line.starts_with("@testcase")) {
            let [_, method_id, arguments, ..] = line.split('|').collect::<Vec<_>>()[..] else { panic!("{line}") };
            let method_id = method_id.trim().parse().unwrap();
            let case = Case::new(
                format!("{name} {method_id}"),
                code.clone(),
                arguments.split_whitespace().map(argument).collect(),
            );
            cases.push(Case { method_id, gas_limit: 100_000_000, ..case });
        }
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
