//! A debugger's expression gives what the program gets for the same text, with its constants and its order of operators.

use std::sync::atomic::AtomicBool;

use stackmark_map::target::Kind;
use stackmark_testbed::{Trial, trials};
use stackmark_tools::debugger::{Debugger, Trigger};
use stackmark_tvm_run::{Contract, Entry, Run};

use crate::built::Built;

const ARGUMENTS: [[i64; 3]; 4] = [[7, 2, 3], [-7, 2, 1], [13, -5, 4], [-1, -9, 0]];

pub fn trials() -> Vec<Trial> {
    trials![tolk_expressions_compute_as_the_program, func_expressions_compute_as_the_program]
}

fn tolk_expressions_compute_as_the_program() {
    let expressions = [
        "a / b",
        "a % b",
        "-a / b",
        "-7 / b",
        "a - b - c",
        "a + b * c",
        "a * b / 4 % 3",
        "a >> c",
        "a << c >> 1",
        "~a & b",
        "a * b & 6",
        "a + b | c",
        "a ^ b ^ c",
        "a < b",
        "a + 1 >= b * c",
        "a > 0 && b > 0",
        "a > 0 || !(c == 0)",
        "a + CAP",
        "DOUBLED / b",
        "FEE - a",
        "IS_OPEN && a != b",
        "ORIGIN.y * a",
        "Color.Green == FAVOURITE",
    ];
    let source = format!(
        "const CAP = 12
const DOUBLED = -CAP * 2 - 1
const FEE = ton(\"0.05\")
const IS_OPEN = CAP > 3
struct Point {{ x: int, y: int }}
const ORIGIN: Point = {{ x: 1, y: -4 }}
enum Color {{ Red, Green = 5 }}
const FAVOURITE = Color.Green
fun main(a: int, b: int, c: int) {{
    return ({});
}}",
        expressions.join(", ")
    );
    check(&Built::text("expressions.tolk", &source), 10, &expressions);
}

fn func_expressions_compute_as_the_program() {
    let expressions = [
        "a / b",
        "a % b",
        "- a / b",
        "- 7 / b",
        "-7 / b",
        "- a + b",
        "a - b - c",
        "a + b & c",
        "a | b * c",
        "a + b ^ c",
        "a & 6 == 6",
        "a << c + 1",
        "a + b >> 1",
        "~ a & b",
        "(a < b) + (a > 0)",
        "(a > 0) & (b > 0) | c",
        "a + op::transfer",
        "doubled / b",
    ];
    let source = format!(
        "const op::transfer = 0xf8a7ea5;
const doubled = op::transfer * -2 - 1;
_ main(int a, int b, int c) {{
    return ({});
}}",
        expressions.join(", ")
    );
    check(&Built::text("expressions.fc", &source), 4, &expressions);
}

/// `main` returns the expressions on `line`.
fn check(built: &Built, line: u32, expressions: &[&str]) {
    for arguments in ARGUMENTS {
        let entries = move || Vec::from(arguments.map(Entry::integer));
        let mut machine = built.call(0, entries());
        machine.go_to(u64::MAX).unwrap();
        let results = &machine.outcome().unwrap().results;
        assert_eq!(results.len(), expressions.len());

        let contract = Contract::new(built.code.clone());
        let run = Run::new(built.program.clone(), "main", move || Ok(contract.get_method(0, entries())?));
        let mut debugger = Debugger::new(run, None).unwrap();
        let path = built.map.files.iter().find(|file| !file.library).unwrap().path.clone();
        debugger.add_breakpoint(Trigger::Line { path, line, column: None }.into()).unwrap();
        debugger.run(&AtomicBool::new(false)).unwrap();

        for (expression, result) in expressions.iter().zip(results) {
            let value = debugger.evaluate(expression, debugger.frame(0).as_ref());
            let as_on_stack = match value.unwrap_or_else(|error| panic!("{expression}: {error}")).kind.unwrap() {
                Kind::Boolean(truth) => Kind::integer(-i8::from(truth)),
                other => other,
            };
            assert_eq!(&as_on_stack, result, "{expression} with {arguments:?}");
        }
    }
}
