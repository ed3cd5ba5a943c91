//! Expressions, good and bad.

use std::sync::atomic::AtomicBool;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use stackmark_map::target::State;
use stackmark_report::value_text;
use stackmark_tools::Outline;
use stackmark_tools::debugger::{Debugger, Direction, Granularity, Motion};
use stackmark_tvm_run::{Contract, InternalMessage, Run};

use crate::rig::{Rig, VALUES, build, debug};

fn inspecting() -> Rig {
    let mut rig = debug(&VALUES, &[2]);
    rig.run_to("inspect");
    rig
}

#[test]
fn expressions_have_their_values() {
    let rig = inspecting();
    let owner = format!("owner == \"0:{:064x}\"", 0xab);
    for (expression, value) in [
        ("shape.origin", "Point { x: 2, y: -7 }"),
        ("shape.pair.1.1 + shape!.origin.x", "5"),
        ("sizes[n - 1] + sizes[0]", "30"),
        ("scale - `n`", "18"),
        ("1 + 2 * 3 - -4", "11"),
        ("(1 + 2) * 3 - 4 - 1", "4"),
        // Tolk rounds down.
        ("shape.origin.y / 2", "-4"),
        ("shape.origin.y % 2", "1"),
        ("7 % -2", "-1"),
        ("(1 << 256) - 1 >> 252", "15"),
        ("0xff & 0b1010 | (1_000 ^ ~0)", "-993"),
        // In Tolk the three bitwise operators bind alike.
        ("0xff & 0b1010 | 1_000 ^ ~0", "-1003"),
        ("n & 1 == 0", "true"),
        ("n < 2.5 && 1.5 * n == 3", "true"),
        ("n >= 3 || !shape.pair.1.0", "false"),
        ("shape.color == Color.Green && shape.color != Color.Red", "true"),
        ("shape.parent != null && shape.parent.x > 0", "false"),
        ("shape.origin == null", "false"),
        ("name == \"größe\"", "true"),
        (&owner, "true"),
    ] {
        assert_eq!(rig.value(expression), value, "{expression}");
    }
}

#[test]
fn a_result_is_no_more_live_than_what_went_into_it() {
    let rig = inspecting();
    let state = |expression| rig.0.evaluate(expression, rig.0.frame(1).as_ref()).unwrap().state;
    assert_eq!([state("scale + 1"), state("scale + early")], [State::Live, State::LastSeen]);
    assert_eq!(rig.value_in(1, "folded"), "<optimized-out>");
    assert_eq!(rig.value_in(1, "folded + 1"), "error: `folded` is optimized-out");
}

#[test]
fn a_field_that_the_compiler_made_a_variable_is_named_as_in_the_source() {
    let program = build("tests/debugger/handler.tolk");
    let code = program.code().clone();
    let message = move || Ok(Contract::new(code.clone()).internal_message(&InternalMessage::default())?);
    let mut debugger = Debugger::new(Run::new(program, "message", message), None).unwrap();
    debugger.go(Motion::StepIn(Granularity::Line), Direction::Forward, &AtomicBool::new(false)).unwrap();
    let frame = debugger.frame(0);
    let body = debugger.evaluate("in.body", frame.as_ref()).unwrap();
    assert_eq!(value_text(&Outline::of(debugger.machine(), &body)), "x{}");
    assert!(debugger.data_target("in.body", frame.as_ref()).is_ok());
}

#[test]
fn a_bad_expression_says_what_is_wrong() {
    let rig = inspecting();
    let too_large = "the expression is too long or too deeply nested";
    for (expression, error) in [
        ("", "expected a value at column 1, found the end"),
        ("größe +", "expected a value at column 8, found the end"),
        ("n n", "expected an operator or the end at column 3, found `n`"),
        ("n = 3", "expected `==` at column 3, found `=`"),
        ("(n", "expected `)` at column 3, found the end"),
        ("sizes[0", "expected `]` at column 8, found the end"),
        ("shape.", "expected a field at column 7, found the end"),
        ("\"open", "expected a closing quote at column 6, found the end"),
        ("12ab", "expected a number at column 1, found `12ab`"),
        ("n § 2", "expected a name, a number or an operator at column 3, found `§`"),
        ("sizes.size()", "`sizes.size` cannot be called: expressions only read values"),
        ("early", "there is no variable `early` here"),
        ("nothing.x", "there is no variable `nothing` here"),
        ("shape.z", "`shape` has no field `z`"),
        ("shape.parent.x", "`shape.parent` has no field `x`: it is null"),
        ("sizes[3]", "`sizes` has no item 3"),
        ("sizes[-1]", "`sizes` has no item -1"),
        ("Color.Blue", "`Color` has no member `Blue`"),
        ("n / (n - 2)", "division by zero"),
        ("1 << 99999999999", "a shift must be by 0 to 1023 bits"),
        ("shape + 1", "`+` does not apply to Shape and int"),
        ("sizes == sizes", "`==` does not apply to array<int> and array<int>"),
        ("shape.color == 1", "`==` does not apply to Color and int"),
        ("name && true", "expected true or false, found string"),
        (&"(".repeat(100), too_large),
        (&"-".repeat(1_000_000), too_large),
        (&format!("1{}", "+1".repeat(200)), too_large),
    ] {
        assert_eq!(rig.value(expression), format!("error: {error}"));
    }
    assert_eq!(rig.value(&format!("1{}", "+1".repeat(127))), "128");
}

#[test]
fn no_text_makes_the_evaluator_panic() {
    let rig = inspecting();
    let pieces = "n shape sizes name owner origin x 0 1 0x 2.5 null Color é $stack . [ ] ( ) + - * / % << >> < == ! ~ \
        && || \" ' ` \\ _";
    let texts = prop::collection::vec(prop::sample::select(pieces.split(' ').collect::<Vec<_>>()), 0..7);
    let config = Config { cases: 5000, failure_persistence: None, ..Config::default() };
    let values = std::cell::Cell::new(0);
    let evaluate = |pieces: Vec<&str>| {
        values.set(values.get() + u32::from(!rig.value(&pieces.concat()).starts_with("error")));
        Ok(())
    };
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha)).run(&texts, evaluate).unwrap();
    assert!(values.get() > 100, "only {} texts were expressions", values.get());
}
