//! The programs and `@testcase` lines of a tolk-tester folder.

use std::fs;
use std::path::{Path, PathBuf};

use num_bigint::BigInt;
use num_integer::Integer;

/// The programs of [`Corpus::TOLK_TESTER`](crate::Corpus::TOLK_TESTER) that `@ton/tolk-js` 1.4.2 refuses.
pub const REFUSED_TESTER_PROGRAMS: [&str; 2] = ["lazy-algo-tests.tolk", "lazy-load-tests.tolk"];

/// A program that has test cases.
pub struct TesterProgram {
    /// Its file.
    pub path: PathBuf,
    /// Each case's method id, and its arguments as Stackmark's command line takes them.
    pub cases: Vec<(i32, Vec<String>)>,
}

/// Every program under `folder` that has a `@testcase | method id | arguments | result`, by path. FunC's
/// tests spell it `TESTCASE`.
pub fn tester_programs(folder: &Path) -> Vec<TesterProgram> {
    let Ok(entries) = fs::read_dir(folder) else {
        let text = fs::read_to_string(folder).unwrap_or_default();
        let cases: Vec<_> = text
            .lines()
            .filter(|line| line.starts_with("@testcase") || line.starts_with("TESTCASE"))
            .map(case)
            .collect();
        return Vec::from_iter((!cases.is_empty()).then(|| TesterProgram { path: folder.to_owned(), cases }));
    };
    let mut programs: Vec<_> = entries.flatten().flat_map(|entry| tester_programs(&entry.path())).collect();
    programs.sort_by(|a, b| a.path.cmp(&b.path));
    programs
}

fn case(line: &str) -> (i32, Vec<String>) {
    let [_, method_id, arguments, ..] = line.split('|').collect::<Vec<_>>()[..] else { panic!("{line}") };
    (
        method_id.trim().parse().expect("a method id is a number"),
        arguments.split_whitespace().map(|it| argument(it.trim_end_matches(','))).collect(),
    )
}

fn argument(text: &str) -> String {
    if !text.chars().all(|c| c.is_ascii_digit() || "+-*/()<>".contains(c)) {
        return text.replace("cell{", "cell:x{");
    }
    let mut arithmetic = Arithmetic(text);
    let value = arithmetic.expression(0);
    assert_eq!(arithmetic.0, "", "in {text}");
    value.to_string()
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
