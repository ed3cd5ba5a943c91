//! Calls that an optimizer has moved, merged or inlined must not be confirmed on the line of their nearest bound.

use stackmark_cil::{Container, IlOffset, Pdb};
use stackmark_r2r::*;
use stackmark_testbed::Trial;
use stackmark_testbed::cases::{self, Case, bound, token};
use wasm_encoder::{Function, MemArg, ValType};

use crate::open;

pub fn trials() -> Vec<Trial> {
    stackmark_testbed::trials![
        calls_under_their_own_bounds_are_exact,
        a_call_moved_into_the_next_statement_is_not,
        a_call_that_serves_two_lines_is_not,
        a_call_from_an_inlined_method_is_not_taken_for_the_methods_own,
        a_throw_is_confirmed_without_a_bound,
    ]
}

const LOG: u32 = 0;
const THROW: u32 = 1;

/// The line that ends in this comment.
fn line(comment: &str) -> u32 {
    let source = std::fs::read_to_string(cases::source()).unwrap();
    source.lines().position(|line| line.ends_with(&format!("// {comment}"))).unwrap() as u32 + 1
}

fn il_of(method: &str, comment: &str) -> IlOffset {
    let pdb = Container::parse(cases::assembly()).unwrap().embedded_pdb().unwrap().unwrap();
    let points = Pdb::parse(&pdb).unwrap().sequence_points(token(method)).unwrap();
    points.iter().find(|point| point.source.is_some_and(|source| source.line == line(comment))).unwrap().offset
}

/// Compiles `method` as these calls in crossgen2's manner, each through a cell and perhaps after a bound for a line.
/// Returns the line of each call that is confirmed.
fn confirmed(method: &'static str, calls: &[(Option<&str>, u32)]) -> Vec<Option<u32>> {
    // With its four relocations at five bytes each. Before the first come the size prefix and one run of locals.
    const CALL_LENGTH: u32 = 6 + 7 + 2 + 2 + 3 + 7;
    const PROLOG_LENGTH: u32 = 5 + 3;
    let load = |offset: u32| MemArg { offset: offset.into(), align: 0, memory_index: 0 };
    let cells = ImageWriter::new(Contents::Single(Container::parse(cases::assembly()).unwrap()));
    let mut case = Case::new(method, &[ValType::I32; 2], &[], 0x10, 0x10);
    let mut body = Function::new([(1, ValType::I32)]);
    case.method.debug.bounds.truncate(1);
    for (index, &(statement, cell)) in (0..).zip(calls) {
        let statement = statement.map(|comment| IlPlace::At(il_of(method, comment)));
        case.method.debug.bounds.extend(statement.map(|il| bound(PROLOG_LENGTH + index * CALL_LENGTH, il)));
        body.instructions()
            .global_get(1)
            .i32_load(load(cells.cell(cell).0))
            .local_tee(2)
            .local_get(2)
            .i32_load(load(0))
            .call_indirect(0, 0);
    }
    body.instructions().end();
    case.functions[0].body = body;

    let bytes = cases::image(&[case], |writer| {
        let log =
            Fixup::Method { context: ModuleIndex::OWN, method: MethodReference::new(token("Log")), dispatched: false };
        writer.imports = vec![log, Fixup::Helper(Helper::THROW)];
        writer.compiler = "Crossgen2 11".into();
    });
    let files = Files::default();
    let image = open(&files, bytes, &Options::default()).unwrap();
    let disassembly = image.disassemble(image.methods().unwrap()[0], Detail::Offsets).unwrap();
    let calls = disassembly.functions[0].ops.iter().filter(|op| op.call.is_some());
    let sources = calls.map(|call| image.locate(call.address).unwrap().unwrap().source.unwrap());
    sources.map(|source| source.exact.then_some(source.line)).collect()
}

fn calls_under_their_own_bounds_are_exact() {
    assert_eq!(
        confirmed("Twice", &[(Some("first"), LOG), (Some("second"), LOG)]),
        [Some(line("first")), Some(line("second"))]
    );
}

fn a_call_moved_into_the_next_statement_is_not() {
    assert_eq!(confirmed("Twice", &[(Some("second"), LOG), (None, LOG)]), [None, None]);
}

fn a_call_that_serves_two_lines_is_not() {
    assert_eq!(confirmed("Twice", &[(Some("second"), LOG)]), [None]);
}

fn a_call_from_an_inlined_method_is_not_taken_for_the_methods_own() {
    assert_eq!(confirmed("ThroughWrapper", &[(None, LOG), (Some("direct"), LOG)]), [None, Some(line("direct"))]);
    assert_eq!(confirmed("ThroughWrapper", &[(Some("wrapper"), LOG), (None, LOG)]), [None, None]);
}

fn a_throw_is_confirmed_without_a_bound() {
    assert_eq!(
        confirmed("Fails", &[(Some("before"), LOG), (None, THROW)]),
        [Some(line("before")), Some(line("throw"))]
    );
}
