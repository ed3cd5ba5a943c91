//! The little that all languages agree on. A target's own tests must compare the rest with its compiler.

use stackmark_map::target::BinaryOperator::{Add, Divide, Multiply, Subtract};
use stackmark_map::target::{ArithmeticError, Kind, Literal, Operand, TargetError, UnaryOperator};

use super::{Checked, Transcript};

pub(super) fn check(run: &Transcript<'_>) -> Checked {
    let machine = run.start()?;
    let language = machine.language();
    let number = |value: u8| -> Result<Operand, TargetError> {
        let literal = Literal::Integer { value: value.into(), suffix: String::new() };
        Ok(Operand { kind: language.literal(&literal).ok_or("there are no integer literals")?, is_constant: true })
    };
    let (zero, two, six) = (number(0)?, number(2)?, number(6)?);
    ensure!(matches!(&six.kind, Kind::Integer(six) if six.value == 6.into()), "the literal 6 is {:?}", six.kind);
    ensure!(!language.type_name(&six.kind).is_empty(), "the type of an integer has no name");

    for (operator, result) in [(Add, 8), (Subtract, 4), (Multiply, 12), (Divide, 3)] {
        ensure_eq!(language.binary(operator, &six, &two), Ok(number(result)?.kind), "6 {} 2", operator.symbol());
    }
    ensure_eq!(language.binary(Divide, &six, &zero), Err(ArithmeticError::DivisionByZero), "6 / 0");
    ensure_eq!(language.unary(UnaryOperator::Negate, &six), language.binary(Subtract, &zero, &six), "-6");
    ensure!(language.precedence(Multiply) > language.precedence(Add), "`*` binds no more tightly than `+`");
    ensure_eq!(language.one_line("a +\r\n    b"), "a + b", "two lines as one");
    Ok(())
}
