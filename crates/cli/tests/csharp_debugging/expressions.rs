//! A debugger's expression gives the type and the value that `dotnet` gives for the same text.

use std::fs;

use fastrand::Rng;
use stackmark_map::SourceMap;
use stackmark_map::target::{Float, Kind};
use stackmark_report::kind_text;
use stackmark_testbed::{Run, Trial, dotnet, trial};
use stackmark_tools::debugger::{Debugger, Direction, Motion, Trigger};
use stackmark_tools::expression::ExpressionError;

use crate::{go, open, scratch, session, stackmark};

const RANDOM_EXPRESSIONS: usize = 1500;

const TYPES: &str = "
enum Access : byte { Read = 1, Write = 2 }
static class Rules { public const long Cap = 1L << 40; public const decimal Rate = 0.075m; public const string Unit = \"kg\"; }";

/// Each variable with its type and value.
const VARIABLES: [(&str, &str, &str); 23] = [
    ("sb", "sbyte", "-128"),
    ("by", "byte", "200"),
    ("sh", "short", "-300"),
    ("us", "ushort", "65535"),
    ("letter", "char", "'a'"),
    ("zero", "int", "0"),
    ("minus", "int", "-1"),
    ("seven", "int", "7"),
    ("least", "int", "int.MinValue"),
    ("most", "int", "int.MaxValue"),
    ("ui", "uint", "4000000000"),
    ("lo", "long", "-9000000000000000000"),
    ("ul", "ulong", "18000000000000000001"),
    ("tenth", "float", "0.1f"),
    ("far", "float", "-3e38f"),
    ("third", "double", "1.0 / 3"),
    ("tiny", "double", "-2.5e-300"),
    ("one", "decimal", "1m"),
    ("nothing", "decimal", "0.000m"),
    ("price", "decimal", "-19.990m"),
    ("wealth", "decimal", "79228162514264337593543950335m"),
    ("dust", "decimal", "0.0000000000000000000000000007m"),
    ("ratio", "decimal", "3.3333333333333333333333333333m"),
];

/// What is only ever a right operand, since C# computes a pair of constants by other rules.
const CONSTANTS: [(&str, &str); 11] = [
    ("2", "int"),
    ("33", "int"),
    ("3u", "uint"),
    ("5000000000", "long"),
    ("7ul", "ulong"),
    ("1.5f", "float"),
    ("0.1", "double"),
    ("2.50m", "decimal"),
    ("limit", "int"),
    ("Rules.Cap", "long"),
    ("Rules.Rate", "decimal"),
];

const OTHERS: &str = "const int limit = 3; decimal a = 0.1m, b = 0.2m, c = 0.3m; Access access = Access.Read;
string name = \"é\"; int? none = null;";

const CHOSEN: [&str; 22] = [
    "one / 2",
    "a + b == c",
    "letter + 1",
    "seven + seven * limit - 1",
    "-seven / 2",
    "-seven % limit",
    "-least",
    "-ui",
    "~by",
    "-price",
    "seven & 1 + 2",
    "seven | by & sh ^ 5",
    "1 << limit + 1",
    "seven > 2 == zero < 2",
    "zero != 0 && seven / zero > 1",
    "-2147483648 + minus",
    "(access | Access.Write) == Access.Write",
    "access < Access.Write",
    "name + Rules.Unit + seven + letter",
    "name == \"\\u00e9\"",
    "none > 0 || none <= 0",
    "most + 1 == int.MinValue",
];

const OPERATORS: [&str; 16] = ["+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^", "<", "<=", ">", ">=", "==", "!="];

/// Prints a value as [`described`] does.
const SHOW: &str = r#"
static void Show<T>(T value) => Console.WriteLine(value switch {
    float it => float.IsNaN(it) ? "float NaN" : $"float {BitConverter.SingleToUInt32Bits(it)}",
    double it => double.IsNaN(it) ? "double NaN" : $"double {BitConverter.DoubleToUInt64Bits(it)}",
    bool it => it ? "bool true" : "bool false",
    string it => $"string \"{it}\"",
    int it => $"int {it}",
    uint it => $"uint {it}",
    long it => $"long {it}",
    ulong it => $"ulong {it}",
    decimal it => $"decimal {it}",
    _ => throw new NotSupportedException(),
});"#;

pub fn trials() -> Vec<Trial> {
    vec![trial("expressions::compute_as_dotnet_does", compute_as_dotnet_does)]
}

fn compute_as_dotnet_does() {
    fs::create_dir_all(scratch()).unwrap();
    let mut rng = Rng::with_seed(15);
    let random = std::iter::repeat_with(|| random_expression(&mut rng)).flatten().take(RANDOM_EXPRESSIONS);
    let expressions: Vec<_> =
        CHOSEN.map(String::from).into_iter().chain(decimal_expressions()).chain(casts()).chain(random).collect();
    let (expected, debugger) = (printed_by_dotnet(&expressions), paused());
    assert_eq!(expected.lines().count(), expressions.len());

    let mut wrong = Vec::new();
    for (expression, expected) in expressions.iter().zip(expected.lines()) {
        let shown = match debugger.evaluate(expression, debugger.frame(0).as_ref()) {
            Ok(value) => described(&value.ty, &value.kind.unwrap()),
            Err(ExpressionError::DivisionByZero) => "DivideByZeroException".into(),
            Err(ExpressionError::Overflow(_) | ExpressionError::OutOfRange(_)) => "OverflowException".into(),
            Err(error) => error.to_string(),
        };
        if shown != expected {
            wrong.push(format!("{expression} is {shown}, not {expected}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// The digits after the point have rules of their own, so every pair is tried.
fn decimal_expressions() -> Vec<String> {
    let names: Vec<_> = VARIABLES.iter().filter(|(_, ty, _)| *ty == "decimal").map(|(name, ..)| name).collect();
    let mut expressions = Vec::new();
    for left in &names {
        for right in &names {
            expressions.extend(["+", "-", "*", "/", "%"].map(|operator| format!("{left} {operator} {right}")));
        }
    }
    expressions
}

/// Every variable as every type of number, and some quotients as decimals.
fn casts() -> Vec<String> {
    let mut expressions = Vec::new();
    for (name, ..) in VARIABLES {
        // The narrow types have no name in the output, so a sum makes an `int` of them.
        expressions.extend(["sbyte", "byte", "short", "ushort", "char"].map(|ty| format!("({ty}){name} + 0")));
        expressions
            .extend(["int", "uint", "long", "ulong", "float", "double", "decimal"].map(|ty| format!("({ty}){name}")));
        expressions
            .extend(["7.0", "7f", "3e20", "3e-9f"].map(|divisor| format!("(decimal)((float){name} / {divisor})")));
    }
    expressions
}

/// Absent if C# would refuse it.
fn random_expression(rng: &mut Rng) -> Option<String> {
    let variables = VARIABLES.map(|(name, ty, _)| (name, ty));
    let (left, left_type) = rng.choice(variables)?;
    let (right, right_type) = rng.choice([&variables[..], &CONSTANTS].concat())?;
    let operator = rng.choice(OPERATORS)?;

    let has = |types: &[&str]| types.contains(&left_type) || types.contains(&right_type);
    let is_accepted = match operator {
        "<<" | ">>" => !has(&["float", "double", "decimal"]) && !["uint", "long", "ulong"].contains(&right_type),
        "&" | "|" | "^" if has(&["float", "double", "decimal"]) => false,
        _ if has(&["decimal"]) => !has(&["float", "double"]),
        _ => !(has(&["ulong"]) && has(&["sbyte", "short", "int", "long"])),
    };
    is_accepted.then(|| format!("{left} {operator} {right}"))
}

fn declarations() -> String {
    VARIABLES.map(|(name, ty, value)| format!("{ty} {name} = {value};\n")).concat() + OTHERS
}

fn printed_by_dotnet(expressions: &[String]) -> String {
    let mut program = declarations();
    for expression in expressions {
        program += &format!("\ntry {{ Show({expression}); }} catch (ArithmeticException error) {{ Fail(error); }}");
    }
    program += "\nstatic void Fail(Exception error) => Console.WriteLine(error.GetType().Name);";
    let (source, assembly) = (scratch().join("Printed.cs"), scratch().join("Printed.dll"));
    fs::write(&source, program + SHOW + TYPES).unwrap();
    dotnet().compile_program(&source, &assembly);
    dotnet().command().arg(assembly).run().succeeds().stdout
}

/// A program with the same variables, paused after their declarations.
fn paused() -> Debugger<'static> {
    let (source, folder) = (scratch().join("Declared.cs"), scratch().join("Declared"));
    let line = declarations().lines().count() as u32 + 1;
    fs::write(&source, format!("{}\nreturn zero;{TYPES}", declarations())).unwrap();
    stackmark("build -O0 --out").arg(&folder).arg(source).run().succeeds();
    let map = SourceMap::from_json(&fs::read_to_string(folder.join("Declared.map.json")).unwrap()).unwrap();
    let module = open(fs::read(folder.join("Declared.wasm")).unwrap(), map);

    let mut debugger = Debugger::new(session(&module, &[]), None).unwrap();
    debugger.add_breakpoint(Trigger::Line { path: "Declared.cs".into(), line, column: None }.into()).unwrap();
    go(&mut debugger, Motion::Continue, Direction::Forward);
    debugger
}

/// A type and a value. A float is given by its bits.
fn described(ty: &str, kind: &Kind) -> String {
    match kind {
        Kind::Float(float) if float.to_f64().is_nan() => format!("{ty} NaN"),
        Kind::Float(Float::Single(bits)) => format!("{ty} {bits}"),
        Kind::Float(Float::Double(bits)) => format!("{ty} {bits}"),
        _ => format!("{ty} {}", kind_text(kind)),
    }
}
