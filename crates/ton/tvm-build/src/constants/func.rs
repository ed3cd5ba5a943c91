//! FunC's `const` declarations. Each is an integer or a slice.

use std::collections::HashMap;

use num_bigint::BigInt;
use stackmark_map::NamedConstant;
use stackmark_tvm_asm::limits::descend;

use super::arithmetic::{self, Rounding};
use super::strings::Conversion;
use super::{Entry, named};
use crate::syntax::func::{Class, ConstantDeclaration, Cursor, Declarations, File, INT, Ty};
use crate::syntax::routine::Types;

/// The infix operators, from the loosest to the tightest. Unlike in C, `|` and `^` bind as `+` does, and `&` as `*`.
const LEVELS: [&[&str]; 4] = [
    &["==", "!=", "<", "<=", ">", ">=", "<=>"],
    &["<<", ">>", "~>>", "^>>"],
    &["+", "-", "|", "^"],
    &["*", "/", "~/", "^/", "%", "~%", "^%", "&"],
];

/// The constants of a program, in source order, without those of the file `built_in`.
pub(crate) fn evaluate(declarations: &Declarations, built_in: &File, types: &mut Types) -> Vec<NamedConstant> {
    let mut declared: Vec<_> = declarations.constants.iter().collect();
    declared.retain(|(_, constant)| !std::ptr::eq(constant.value.file, built_in));
    declared.sort_by_key(|(_, constant)| (constant.value.file.id, constant.value.token().range.start));

    let mut evaluator = Evaluator { declared: &declarations.constants, values: HashMap::new() };
    let mut constants = Vec::new();
    for (name, declaration) in declared {
        let value = evaluator.constant(name);
        let ty = match value {
            Some(Entry::Integer(_)) => INT,
            Some(Entry::Slice(_)) => Ty::Atom("slice"),
            _ => declaration.ty.clone(),
        };
        constants.push(named(name, ty.id(types), [value]));
    }
    constants.extend(functions_as_constants(declarations, types));
    constants
}

/// Before FunC had `const`, a constant was written `int op::transfer() asm "0xf8a7ea5 PUSHINT";`.
fn functions_as_constants(declarations: &Declarations, types: &mut Types) -> Vec<NamedConstant> {
    let mut constants = Vec::new();
    for (name, fift) in &declarations.instructions {
        if let [literal, "PUSHINT"] = fift.split_whitespace().collect::<Vec<_>>()[..]
            && declarations.signatures.get(name).is_some_and(|it| it.parameters.is_empty() && it.returns == INT)
            && let Some(value) = number(literal)
        {
            constants.push(named(name, INT.id(types), [Some(Entry::Integer(value))]));
        }
    }
    constants.sort_by(|a, b| a.name.cmp(&b.name));
    constants
}

struct Evaluator<'a> {
    declared: &'a HashMap<&'a str, ConstantDeclaration<'a>>,
    values: HashMap<&'a str, Option<Entry>>,
}

impl<'a> Evaluator<'a> {
    fn constant(&mut self, name: &'a str) -> Option<Entry> {
        if let Some(known) = self.values.get(name) {
            return known.clone();
        }
        // FunC lets a constant be declared again, even as itself.
        self.values.insert(name, None);
        let mut cursor = self.declared.get(name)?.value.clone();
        let value = self.operation(&mut cursor, &LEVELS)?;
        if !matches!(cursor.fixed(), "," | ";") {
            return None;
        }
        self.values.insert(name, Some(value.clone()));
        Some(value)
    }

    /// A chain of the operators of the first of `levels`, whose operands have only the others.
    fn operation(&mut self, cursor: &mut Cursor<'a>, levels: &[&[&str]]) -> Option<Entry> {
        let Some((operators, tighter)) = levels.split_first() else { return descend(|| self.operand(cursor)) };
        // A minus sign stands only before a sum's first term, and takes all of it: `- 7 / 2` is -3, and `-7 / 2` is -4.
        let is_negated = operators.contains(&"-") && take_operator(cursor, &["-"]).is_some();
        let mut left = self.operation(cursor, tighter)?;
        if is_negated {
            left = Entry::Integer(arithmetic::checked(-integer(left)?)?);
        }
        while let Some(operator) = take_operator(cursor, operators) {
            let right = integer(self.operation(cursor, tighter)?)?;
            left = Entry::Integer(arithmetic::binary(operator, &integer(left)?, &right)?);
        }
        Some(left)
    }

    fn operand(&mut self, cursor: &mut Cursor<'a>) -> Option<Entry> {
        let token = cursor.advance();
        match (token.class, token.text) {
            (Class::Operator, "~") => Some(Entry::Integer(!integer(self.operand(cursor)?)?)),
            (Class::Number, text) => number(text).map(Entry::Integer),
            (Class::String, text) => string(text),
            (Class::Fixed, "(") => {
                let inner = self.operation(cursor, &LEVELS)?;
                cursor.eat(")").then_some(inner)
            }
            (Class::Name, "muldiv") => self.multiply_and_divide(cursor, Rounding::Down),
            (Class::Name, "muldivr") => self.multiply_and_divide(cursor, Rounding::Nearest),
            (Class::Name, "muldivc") => self.multiply_and_divide(cursor, Rounding::Up),
            // These are declared as built-in constants for their type alone.
            (Class::Name, "nil" | "Nil") => None,
            (Class::Name, name) => self.constant(name),
            _ => None,
        }
    }

    /// `(a, b, c)`, as `a * b / c` with no limit on the product.
    fn multiply_and_divide(&mut self, cursor: &mut Cursor<'a>, rounding: Rounding) -> Option<Entry> {
        let mut argument = |before| {
            cursor.expect(before).ok()?;
            integer(self.operation(cursor, &LEVELS)?)
        };
        let product = argument("(")? * argument(",")?;
        let divisor = argument(",")?;
        cursor.expect(")").ok()?;
        arithmetic::divide(&product, &divisor, rounding).map(Entry::Integer)
    }
}

fn take_operator<'a>(cursor: &mut Cursor<'a>, operators: &[&str]) -> Option<&'a str> {
    let token = cursor.token();
    (token.class == Class::Operator && operators.contains(&token.text)).then(|| cursor.advance().text)
}

fn integer(entry: Entry) -> Option<BigInt> {
    if let Entry::Integer(value) = entry { Some(value) } else { None }
}

fn number(text: &str) -> Option<BigInt> {
    let digits = text.trim_start_matches('-');
    let magnitude = match digits.strip_prefix("0x") {
        Some(hex) => BigInt::parse_bytes(hex.as_bytes(), 16)?,
        None => digits.parse().ok()?,
    };
    Some(if text.starts_with('-') { -magnitude } else { magnitude })
}

/// A literal, with its quotes and its suffix. FunC has no escapes.
fn string(literal: &str) -> Option<Entry> {
    let quote = if literal.starts_with("\"\"\"") { "\"\"\"" } else { "\"" };
    let (text, suffix) = literal.strip_prefix(quote)?.rsplit_once(quote)?;
    // Our copy of the source does not have the file's own line ends.
    if text.contains(['\r', '\n']) {
        return None;
    }
    let conversion = match suffix {
        "" => Conversion::Bytes,
        "s" => Conversion::Hex,
        "a" => Conversion::Address,
        "u" => Conversion::Base256,
        "h" => Conversion::Sha256Prefix,
        "H" => Conversion::Sha256,
        "c" => Conversion::Crc32,
        _ => return None,
    };
    conversion.apply(text)
}
