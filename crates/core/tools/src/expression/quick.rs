//! Telling in some nanoseconds whether a condition on numbers in locals holds.
//!
//! A breakpoint in a hot loop is reached millions of times, and evaluating an expression in full looks up each name and
//! builds each value. Here that is done once for a mark, and gives a [`Term`], which a machine may also test for itself.
//! Whatever is not plain, in the condition or in the numbers that it meets, is left to the full evaluation: so every
//! answer here is the one that it would give.

use std::ops::RangeInclusive;

use stackmark_map::target::{BinaryOperator, Float, Kind, Language, Machine, Term, TermSource, UnaryOperator};
use stackmark_map::{Location, MarkId, Point, SourceMap, TypeKind, VariableId};

use super::{Expression, Form};

/// A condition at one mark.
pub(crate) struct Quick {
    pub root: Term,
    point: Point,
}

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Boolean,
    /// `is_wide` if the language computes with it in 64 bits, with a sign.
    Integer {
        signed: bool,
        is_wide: bool,
    },
    /// Its term is a double already.
    Single,
    Double,
    /// Only whether it is null can be asked.
    Reference,
    Null,
}

struct Compiler<'a> {
    map: &'a SourceMap,
    language: &'a dyn Language,
    point: Point,
    visible: Vec<VariableId>,
}

impl Quick {
    pub fn of(condition: &Expression, map: &SourceMap, language: &dyn Language, mark: MarkId) -> Option<Self> {
        let frame = *map.source_frames_in(map[mark].scope, Some(map[mark].span)).first()?;
        let compiler = Compiler { map, language, point: map.point_of(mark), visible: map.visible_variables(&frame) };
        let (root, ty) = compiler.term(condition)?;
        (ty == Type::Boolean).then_some(Self { root, point: compiler.point })
    }

    /// The machine must be at the mark. Absent if only the full evaluation can tell.
    #[inline]
    pub fn holds(&self, machine: &dyn Machine) -> Option<bool> {
        Some(self.value(&self.root, machine)? != 0)
    }

    fn value(&self, term: &Term, machine: &dyn Machine) -> Option<i64> {
        match term {
            Term::Constant(bits) => Some(*bits),
            Term::Read { source, size, signed } => self.read(source, *size, *signed, machine),
            Term::Within(operand, range) => self.value(operand, machine).filter(|value| range.contains(value)),
            Term::Integers(operator, operands) => match (operator, self.value(&operands[0], machine)?) {
                (BinaryOperator::And, 0) => Some(0),
                (BinaryOperator::Or, 1) => Some(1),
                (_, left) => on_integers(*operator, left, self.value(&operands[1], machine)?),
            },
            Term::Doubles(operator, operands) => {
                let (left, right) = (self.value(&operands[0], machine)?, self.value(&operands[1], machine)?);
                on_doubles(*operator, f64::from_bits(left as u64), f64::from_bits(right as u64))
            }
            Term::FromInteger(operand) => Some(bits_of(self.value(operand, machine)? as f64)),
            Term::FromSingle(operand) => Some(bits_of(f32::from_bits(self.value(operand, machine)? as u32).into())),
        }
    }

    fn read(&self, source: &TermSource, size: u32, signed: bool, machine: &dyn Machine) -> Option<i64> {
        let frame = machine.frames().len().checked_sub(1)?;
        let raw = match source {
            TermSource::Location(location) => machine.read(frame, location, size).ok()??,
            TermSource::Recalled(variable) => machine.skipper()?.recall(frame, self.point, *variable, 0)?,
        };
        let above = 64 - 8 * size;
        let raised = machine.as_integer(&raw)? << above;
        Some(if signed { raised >> above } else { (raised as u64 >> above) as i64 })
    }
}

impl Compiler<'_> {
    fn term(&self, expression: &Expression) -> Option<(Term, Type)> {
        match &expression.form {
            Form::Keyword(kind) => constant(kind),
            Form::Literal(literal) => constant(&self.language.literal(literal)?),
            Form::Name(name) => self.variable(*self.visible.iter().find(|&&id| self.map[id].name == *name)?),
            Form::Parenthesized(inner) => self.term(inner),
            Form::Unary(operator, operand) => match (operator, self.term(operand)?) {
                (UnaryOperator::Not, (term, Type::Boolean)) => {
                    Some((integers(BinaryOperator::Equal, term, Term::Constant(0)), Type::Boolean))
                }
                (UnaryOperator::Negate, (Term::Constant(value), ty @ Type::Integer { signed: true, .. })) => {
                    Some((Term::Constant(value.checked_neg()?), ty))
                }
                (UnaryOperator::Negate, (Term::Constant(bits), ty @ (Type::Single | Type::Double))) => {
                    Some((Term::Constant(bits_of(-f64::from_bits(bits as u64))), ty))
                }
                _ => None,
            },
            Form::Chain(operands, operators) => self.chain(operands, operators),
            _ => None,
        }
    }

    fn chain(&self, operands: &[Expression], operators: &[BinaryOperator]) -> Option<(Term, Type)> {
        use BinaryOperator::{Add, And, Divide, Equal, Multiply, NotEqual, Or, Subtract};
        use Type::{Boolean, Double, Integer, Null, Reference, Single};
        let last = operators.iter().enumerate().rev().min_by_key(|&(_, &operator)| self.language.precedence(operator));
        let Some((split, &operator)) = last else { return self.term(&operands[0]) };
        let (left, left_type) = self.chain(&operands[..=split], &operators[..split])?;
        let (right, right_type) = self.chain(&operands[split + 1..], &operators[split + 1..])?;
        let is_plain = match (left_type, right_type) {
            (Boolean, Boolean) => matches!(operator, And | Or | Equal | NotEqual),
            (Reference, Null) | (Null, Reference) => matches!(operator, Equal | NotEqual),
            (Integer { .. }, Integer { .. }) if operator.is_comparison() => true,
            (Integer { .. }, Integer { .. }) => return arithmetic(operator, (left, left_type), (right, right_type)),
            (Integer { .. } | Single | Double, Integer { .. } | Single | Double) => {
                let has_double = left_type == Double || right_type == Double;
                let ty = match operator {
                    _ if operator.is_comparison() => Boolean,
                    Add | Subtract | Multiply | Divide if has_double => Double,
                    _ => return None,
                };
                // Up to here, the language's own conversion of an integer is exact too.
                let exact = if has_double { 1 << f64::MANTISSA_DIGITS } else { 1 << f32::MANTISSA_DIGITS };
                let operands = [(left, left_type), (right, right_type)].map(|(term, ty)| match ty {
                    Integer { .. } => Term::FromInteger(within(term, -exact..=exact).into()),
                    _ => term,
                });
                return Some((Term::Doubles(operator, operands.into()), ty));
            }
            _ => false,
        };
        is_plain.then(|| (integers(operator, left, right), Boolean))
    }

    fn variable(&self, id: VariableId) -> Option<(Term, Type)> {
        let (variable, mut declared) = (&self.map[id], self.map.unaliased(self.map[id].ty));
        let [piece] = &variable.pieces[..] else { return None };
        let mut source = piece.location_at(self.point).cloned().map_or(TermSource::Recalled(id), TermSource::Location);
        let mut held = piece.extent.size;
        // A variable that a lambda captures, or that outlives an `await`, is a field of something.
        while let TypeKind::Indirect { target, offset } = declared.kind {
            let TermSource::Location(address) = source else { return None };
            source =
                TermSource::Location(Location::Indirect { address: address.into(), offset: offset.try_into().ok()? });
            declared = self.map.unaliased(target);
            held = declared.size;
        }
        let (ty, size) = match declared.kind {
            TypeKind::Bool => (Type::Boolean, declared.size),
            TypeKind::Char => (Type::Integer { signed: false, is_wide: false }, declared.size),
            TypeKind::Integer { signed, .. } => {
                (Type::Integer { signed, is_wide: signed && declared.size == 8 }, declared.size)
            }
            TypeKind::Float if declared.size == 4 => (Type::Single, 4),
            TypeKind::Float if declared.size == 8 => (Type::Double, 8),
            // One that is only recalled may be stale, and so not known.
            TypeKind::Object { .. } | TypeKind::String | TypeKind::Array { .. }
                if matches!(source, TermSource::Location(_)) =>
            {
                (Type::Reference, 4)
            }
            _ => return None,
        };
        if piece.extent.offset != 0 || ![1, 2, 4, 8].contains(&size) || size > held {
            return None;
        }
        let read = Term::Read { source, size, signed: matches!(ty, Type::Integer { signed: true, .. }) };
        let term = match ty {
            Type::Boolean => integers(BinaryOperator::NotEqual, read, Term::Constant(0)),
            Type::Integer { signed: false, .. } if size == 8 => within(read, 0..=i64::MAX),
            Type::Single => Term::FromSingle(read.into()),
            _ => read,
        };
        Some((term, ty))
    }
}

fn constant(kind: &Kind) -> Option<(Term, Type)> {
    let (bits, ty) = match kind {
        Kind::Null => (0, Type::Null),
        Kind::Boolean(value) => ((*value).into(), Type::Boolean),
        Kind::Character(unit) => ((*unit).into(), Type::Integer { signed: false, is_wide: false }),
        Kind::Integer(integer) => {
            let signed = integer.ty.is_none_or(|ty| ty.signed);
            (i64::try_from(&integer.value).ok()?, Type::Integer { signed, is_wide: false })
        }
        Kind::Float(float @ Float::Single(_)) => (bits_of(float.to_f64()), Type::Single),
        Kind::Float(float @ Float::Double(_)) => (bits_of(float.to_f64()), Type::Double),
        _ => return None,
    };
    Some((Term::Constant(bits), ty))
}

/// An operator that gives an integer. It has no value where the result might depend on the operands' exact types or on
/// the language: where it could wrap, or a negative number is divided or meets an unsigned one.
fn arithmetic(operator: BinaryOperator, left: (Term, Type), right: (Term, Type)) -> Option<(Term, Type)> {
    use BinaryOperator::{Add, BitAnd, BitOr, BitXor, Divide, Multiply, Remainder, ShiftRight, Subtract};
    let (Type::Integer { signed, is_wide }, Type::Integer { signed: other_signed, is_wide: other_is_wide }) =
        (left.1, right.1)
    else {
        return None;
    };
    let (signed, is_wide) = (signed && other_signed, is_wide || other_is_wide && operator != ShiftRight);
    let up_to = |most: i64| if signed { -most..=most } else { 0..=most };
    // With these operands, nothing overflows 64 bits.
    let (lefts, rights) = match operator {
        Add | Subtract => (up_to(i64::MAX / 2), up_to(i64::MAX / 2)),
        Multiply => (up_to(i32::MAX.into()), up_to(i32::MAX.into())),
        Divide | Remainder => (0..=i64::MAX, 1..=i64::MAX),
        BitAnd | BitOr | BitXor => (up_to(i64::MAX), up_to(i64::MAX)),
        ShiftRight => (0..=i64::MAX, 0..=31),
        _ => return None,
    };
    let mut term = integers(operator, within(left.0, lefts), within(right.0, rights));
    if matches!(operator, Add | Subtract | Multiply) {
        term = within(term, up_to(if is_wide { i64::MAX } else { i32::MAX.into() }));
    }
    Some((term, Type::Integer { signed, is_wide }))
}

fn integers(operator: BinaryOperator, left: Term, right: Term) -> Term {
    Term::Integers(operator, [left, right].into())
}

fn within(term: Term, range: RangeInclusive<i64>) -> Term {
    Term::Within(term.into(), range)
}

fn bits_of(double: f64) -> i64 {
    double.to_bits() as i64
}

fn on_integers(operator: BinaryOperator, left: i64, right: i64) -> Option<i64> {
    Some(match operator {
        BinaryOperator::Add => left.wrapping_add(right),
        BinaryOperator::Subtract => left.wrapping_sub(right),
        BinaryOperator::Multiply => left.wrapping_mul(right),
        BinaryOperator::Divide => left.checked_div(right)?,
        BinaryOperator::Remainder => left.checked_rem(right)?,
        BinaryOperator::BitAnd => left & right,
        BinaryOperator::BitOr => left | right,
        BinaryOperator::BitXor => left ^ right,
        BinaryOperator::ShiftRight => left.wrapping_shr(right as u32),
        // The first operand has not decided.
        BinaryOperator::And | BinaryOperator::Or => right,
        _ => compare(operator, left, right)?.into(),
    })
}

fn on_doubles(operator: BinaryOperator, left: f64, right: f64) -> Option<i64> {
    Some(match operator {
        BinaryOperator::Add => bits_of(left + right),
        BinaryOperator::Subtract => bits_of(left - right),
        BinaryOperator::Multiply => bits_of(left * right),
        BinaryOperator::Divide => bits_of(left / right),
        _ => compare(operator, left, right)?.into(),
    })
}

fn compare<T: PartialOrd>(operator: BinaryOperator, left: T, right: T) -> Option<bool> {
    match operator {
        BinaryOperator::Less => Some(left < right),
        BinaryOperator::LessOrEqual => Some(left <= right),
        BinaryOperator::Greater => Some(left > right),
        BinaryOperator::GreaterOrEqual => Some(left >= right),
        BinaryOperator::Equal => Some(left == right),
        BinaryOperator::NotEqual => Some(left != right),
        _ => None,
    }
}
