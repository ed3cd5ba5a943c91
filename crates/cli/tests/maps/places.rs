//! Lines and frames where the official table goes wrong, and the fall-back on that table.

use stackmark_map::{Inlining, MarkKind, Precision};
use stackmark_testbed::{Trial, trials, workspace_root};
use stackmark_tools::{RunReport, Stepper, Trace, TraceOptions};
use stackmark_tvm_build::Fallback;
use stackmark_tvm_run::Entry;

use crate::built::{Built, options};

pub fn trials() -> Vec<Trial> {
    trials![
        twins_keep_their_own_lines,
        an_empty_arm_is_passed_only_when_taken,
        an_empty_match_arm_is_a_branch,
        every_kind_of_call_is_a_frame,
        unknown_fift_in_halves_falls_back
    ]
}

fn statements(built: &Built, method_id: i32, argument: i32) -> Vec<(String, u32)> {
    let trace = Trace::new(&built.map, built.call(method_id, vec![Entry::integer(argument)]), TraceOptions::default());
    let steps = trace.map(Result::unwrap).filter(|step| step.kind == MarkKind::Statement);
    steps.map(|step| (step.place.function, step.place.line.unwrap())).collect()
}

fn backtrace(built: &Built, method_id: i32, argument: i32) -> Vec<String> {
    let report = RunReport::of_machine(&built.map, built.call(method_id, vec![Entry::integer(argument)])).unwrap();
    let places = report.backtrace.frames.into_iter().map(|frame| frame.place);
    places
        .map(|it| format!("{}:{}{}", it.function, it.line.unwrap(), if it.inlined { " inlined" } else { "" }))
        .collect()
}

fn twins_keep_their_own_lines() {
    let built = Built::file(&workspace_root().join("examples/cases/twins.tolk"));
    let callees = |method_id, argument| {
        statements(&built, method_id, argument).into_iter().filter(|(name, _)| name != "main").collect::<Vec<_>>()
    };
    assert_eq!(callees(100, 1), [("aa".into(), 2)]);
    assert_eq!(callees(101, 1), [("bb".into(), 4)]);
    assert_eq!(callees(0, 1), [("cc".into(), 6)]);
    assert_eq!(callees(0, -1), [("dd".into(), 8)]);
}

fn an_empty_arm_is_passed_only_when_taken() {
    // The first `if` becomes a bare IFRET.
    let source = "fun main(x: int) {\n if (contract.getData().depth() == x) {\n  return;\n }\n throw 7;\n}";
    let built = Built::text("empty-arm.tolk", source);
    let lines = |argument| statements(&built, 0, argument).into_iter().map(|(_, line)| line).collect::<Vec<_>>();
    assert_eq!((lines(0), lines(1)), (vec![2, 3], vec![2, 5]));
}

fn an_empty_match_arm_is_a_branch() {
    let source = "struct (0x01) A {}\nstruct (0x02) B {}\ntype AB = A | B
        fun tagged(tag: int) { return beginCell().storeUint(tag, 8).endCell(); }
        fun main(tag: int) { val m = lazy A.fromCell(tagged(tag)); match (m) { A => {} else => throw 77 } }
        @method_id(100) fun both(tag: int) {
            val m = lazy AB.fromCell(tagged(tag));
            match (m) { A => throw 78, B => { contract.setData(tagged(1)) } else => {} }
        }";
    let built = Built::text("empty-match-arm.tolk", source);
    let arms = |method_id, tag| {
        let mut stepper = Stepper::new(&built.map, built.call(method_id, vec![Entry::integer(tag)]));
        let marks = std::iter::from_fn(|| stepper.next_mark().unwrap());
        marks.filter_map(|mark| Some(built.map[mark].arm?.index)).collect::<Vec<_>>()
    };
    assert_eq!([arms(0, 1), arms(0, 9)], [[0], [1]]);
    assert_eq!([arms(100, 1), arms(100, 2), arms(100, 9)], [[0], [1], [2]]);
}

const CALLS: &str = "\
fun merged(x: int) { assert (x > 0) throw 40; return x; }
@inline fun pasted(x: int) { if (x == 99) { return 1; } return merged(x) + 1; }
@inline_ref fun referenced(x: int) { return pasted(x) + 1; }
@noinline fun called(x: int) { return referenced(x) + 1; }
fun main(x: int) { return called(x) + 1; }
";

fn every_kind_of_call_is_a_frame() {
    let built = Built::text("calls.tolk", CALLS);
    assert_eq!(backtrace(&built, 0, 0), ["merged:1 inlined", "pasted:2 inlined", "referenced:3", "called:4", "main:5"]);
    let inlining = |name| built.map.functions.iter().find(|function| function.name == name).unwrap().inlining;
    let expected = [Inlining::InPlace, Inlining::Pasted, Inlining::Referenced, Inlining::Called];
    assert_eq!(["merged", "pasted", "referenced", "called"].map(inlining), expected);
}

/// The official Fift cannot tell the bits of a body that leaves a block open.
fn unknown_fift_in_halves_falls_back() {
    let source = format!(
        "{CALLS}fun open(): void asm \"1 (.) drop CONT:<{{\"; fun close(): void asm \"}}> DROP\"\n\
        @method_id(100) fun other(x: int) {{ open(); close();\n return 7 / x; }}"
    );
    let path = Built::write("fallback.tolk", &source);
    let build = stackmark_tvm_build::build(&path, &options()).unwrap();
    assert!(matches!(build.fallback, Some(Fallback::Unassembled(_))), "{:?}", build.fallback);
    assert_eq!(build.map.precision, Precision::Line);
    assert!(build.map.variables.iter().all(|variable| variable.pieces.is_empty()));

    let built = Built::new(build.code, build.map);
    assert_eq!(backtrace(&built, 100, 0), ["other:8"]);
    // The table does not say which call a pasted function's code belongs to, so the call stands for it.
    assert_eq!(backtrace(&built, 0, 0), ["referenced:3", "called:4", "main:5"]);
}
