//! The validator refuses each kind of broken method.

use stackmark_codegen::ir::*;
use stackmark_codegen::validate;

use crate::builder::*;

fn refusal(write: impl FnOnce(&mut Builder) -> Option<Value>) -> String {
    let (mut program, mut b) = (program(), Builder::new(&[Ty::I32, Ty::I64]));
    let result = write(&mut b);
    b.finish(&mut program, result);
    validate(&program).unwrap_err().reason
}

#[test]
fn operands_of_two_widths() {
    let reason = refusal(|b| Some(b.binary(Binary::Add, b.parameters[0], b.parameters[1])));
    assert_eq!(reason, "the types do not fit, in Some(v2) = Binary(Add, v0, v1)");
}

#[test]
fn a_value_from_one_arm() {
    let reason = refusal(|b| {
        let [arm, join] = b.blocks();
        b.branch(b.parameters[0], arm, join);
        let value = b.int(1);
        b.jump(join, join);
        Some(value)
    });
    assert_eq!(reason, "v2 of b1 is not defined on every path, in Return(Some(v2))");
}

#[test]
fn a_value_that_an_exception_skips() {
    let reason = refusal(|b| {
        let [landing] = b.blocks();
        b.body.blocks[b.at].landing = Some(landing);
        b.call(OPAQUE, &[b.parameters[0]]);
        let value = b.int(1);
        b.jump(landing, landing);
        Some(value)
    });
    assert_eq!(reason, "v2 of b0 is not defined on every path, in Return(Some(v2))");
}

#[test]
fn a_value_of_the_root_in_a_funclet() {
    let reason = refusal(|b| {
        let [entry] = b.blocks();
        b.exit(Exit::Return(None));
        b.body.funclets.add(Funclet { kind: FuncletKind::Finally, entry });
        b.at = entry;
        b.call(OPAQUE, &[b.parameters[0]]);
        None
    });
    assert!(reason.starts_with("v0 of b0 is not defined on every path"), "{reason}");
}
