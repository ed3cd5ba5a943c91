//! Telling in some nanoseconds whether a condition on numbers in locals holds.
//!
//! A breakpoint in a hot loop is reached millions of times, and evaluating an expression in full looks up each name and
//! builds each value. Here that is done once for a mark. Whatever is not plain, in the condition or in the numbers that
//! it meets, is left to the full evaluation: so every answer here is the one that it would give.

use stackmark_map::target::{BinaryOperator, Float, Kind, Language, Machine, UnaryOperator};
use stackmark_map::{Location, MarkId, Point, SourceMap, TypeKind, VariableId};

use super::{Expression, Form};

/// A condition at one mark.
pub(crate) struct Quick {
    root: Term,
    point: Point,
}

enum Term {
    Constant(Number),
    Variable { source: Source, size: u32, ty: Type },
    Not(Box<Term>),
    Binary(BinaryOperator, Box<[Term; 2]>),
}

enum Source {
    Location(Location),
    /// The last value of a variable's only piece.
    Recalled(VariableId),
}

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Boolean,
    /// `is_wide` if the language computes with it in 64 bits, with a sign.
    Integer {
        signed: bool,
        is_wide: bool,
    },
    Double,
    /// Only whether it is null can be asked.
    Reference,
    Null,
}

#[derive(Clone, Copy)]
enum Number {
    Integer(i128),
    Double(f64),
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
        self.truth(&self.root, machine)
    }

    fn truth(&self, term: &Term, machine: &dyn Machine) -> Option<bool> {
        if let Number::Integer(value) = self.value(term, machine)? { Some(value != 0) } else { None }
    }

    fn value(&self, term: &Term, machine: &dyn Machine) -> Option<Number> {
        use BinaryOperator::{And, Or};
        let truth = |holds: bool| Some(Number::Integer(holds.into()));
        match term {
            Term::Constant(number) => Some(*number),
            Term::Variable { source, size, ty } => self.read(source, *size, *ty, machine),
            Term::Not(operand) => truth(!self.truth(operand, machine)?),
            Term::Binary(And, operands) => {
                truth(self.truth(&operands[0], machine)? && self.truth(&operands[1], machine)?)
            }
            Term::Binary(Or, operands) => {
                truth(self.truth(&operands[0], machine)? || self.truth(&operands[1], machine)?)
            }
            Term::Binary(operator, operands) => {
                let (left, right) = (self.value(&operands[0], machine)?, self.value(&operands[1], machine)?);
                match (left, right) {
                    _ if operator.is_comparison() => truth(compare(*operator, left, right)?),
                    (Number::Integer(left), Number::Integer(right)) => {
                        compute(*operator, left, right, operands.iter().any(Term::is_wide)).map(Number::Integer)
                    }
                    _ => None,
                }
            }
        }
    }

    fn read(&self, source: &Source, size: u32, ty: Type, machine: &dyn Machine) -> Option<Number> {
        let frame = machine.frames().len().checked_sub(1)?;
        let raw = match source {
            Source::Location(location) => machine.read(frame, location, size).ok()??,
            Source::Recalled(variable) => machine.skipper()?.recall(frame, self.point, *variable, 0)?,
        };
        let (bits, above) = (machine.as_integer(&raw)?, 64 - 8 * size);
        Some(match ty {
            Type::Double => Number::Double(f64::from_bits(bits as u64)),
            Type::Integer { signed: true, .. } => Number::Integer((bits << above >> above).into()),
            Type::Boolean => Number::Integer((bits << above != 0).into()),
            _ => Number::Integer(((bits as u64) << above >> above).into()),
        })
    }
}

impl Term {
    fn is_wide(&self) -> bool {
        match self {
            Self::Variable { ty, .. } => matches!(ty, Type::Integer { is_wide: true, .. }),
            Self::Binary(_, operands) => operands.iter().any(Self::is_wide),
            Self::Constant(_) | Self::Not(_) => false,
        }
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
                (UnaryOperator::Not, (term, Type::Boolean)) => Some((Term::Not(term.into()), Type::Boolean)),
                (
                    UnaryOperator::Negate,
                    (Term::Constant(Number::Integer(value)), ty @ Type::Integer { signed: true, .. }),
                ) => Some((Term::Constant(Number::Integer(-value)), ty)),
                (UnaryOperator::Negate, (Term::Constant(Number::Double(value)), ty)) => {
                    Some((Term::Constant(Number::Double(-value)), ty))
                }
                _ => None,
            },
            Form::Chain(operands, operators) => self.chain(operands, operators),
            _ => None,
        }
    }

    fn chain(&self, operands: &[Expression], operators: &[BinaryOperator]) -> Option<(Term, Type)> {
        use BinaryOperator::{And, Equal, NotEqual, Or};
        use Type::{Boolean, Double, Integer, Null, Reference};
        let last = operators.iter().enumerate().rev().min_by_key(|&(_, &operator)| self.language.precedence(operator));
        let Some((split, &operator)) = last else { return self.term(&operands[0]) };
        let (left, left_type) = self.chain(&operands[..=split], &operators[..split])?;
        let (right, right_type) = self.chain(&operands[split + 1..], &operators[split + 1..])?;
        let ty = match (left_type, right_type) {
            (Boolean, Boolean) if matches!(operator, And | Or | Equal | NotEqual) => Boolean,
            (Reference, Null) | (Null, Reference) if matches!(operator, Equal | NotEqual) => Boolean,
            (Integer { .. } | Double, Integer { .. } | Double) if operator.is_comparison() => Boolean,
            (Integer { .. }, Integer { .. }) if !matches!(operator, And | Or) => left_type,
            _ => return None,
        };
        Some((Term::Binary(operator, [left, right].into()), ty))
    }

    fn variable(&self, id: VariableId) -> Option<(Term, Type)> {
        let (variable, mut declared) = (&self.map[id], self.map.unaliased(self.map[id].ty));
        let [piece] = &variable.pieces[..] else { return None };
        let mut source = piece.location_at(self.point).cloned().map_or(Source::Recalled(id), Source::Location);
        let mut held = piece.extent.size;
        // A variable that a lambda captures, or that outlives an `await`, is a field of something.
        while let TypeKind::Indirect { target, offset } = declared.kind {
            let Source::Location(address) = source else { return None };
            source = Source::Location(Location::Indirect { address: address.into(), offset: offset.try_into().ok()? });
            declared = self.map.unaliased(target);
            held = declared.size;
        }
        let (ty, size) = match declared.kind {
            TypeKind::Bool => (Type::Boolean, declared.size),
            TypeKind::Char => (Type::Integer { signed: false, is_wide: false }, declared.size),
            TypeKind::Integer { signed, .. } => {
                (Type::Integer { signed, is_wide: signed && declared.size == 8 }, declared.size)
            }
            TypeKind::Float if declared.size == 8 => (Type::Double, 8),
            // One that is only recalled may be stale, and so not known.
            TypeKind::Object { .. } | TypeKind::String | TypeKind::Array { .. }
                if matches!(source, Source::Location(_)) =>
            {
                (Type::Reference, 4)
            }
            _ => return None,
        };
        let is_whole = piece.extent.offset == 0 && (1..=8).contains(&size) && size <= held;
        is_whole.then_some((Term::Variable { source, size, ty }, ty))
    }
}

fn constant(kind: &Kind) -> Option<(Term, Type)> {
    let (number, ty) = match kind {
        Kind::Null => (Number::Integer(0), Type::Null),
        Kind::Boolean(value) => (Number::Integer((*value).into()), Type::Boolean),
        Kind::Character(unit) => (Number::Integer((*unit).into()), Type::Integer { signed: false, is_wide: false }),
        Kind::Integer(integer) => {
            let signed = integer.ty.is_none_or(|ty| ty.signed);
            (Number::Integer(i64::try_from(&integer.value).ok()?.into()), Type::Integer { signed, is_wide: false })
        }
        Kind::Float(float @ Float::Double(_)) => (Number::Double(float.to_f64()), Type::Double),
        _ => return None,
    };
    Some((Term::Constant(number), ty))
}

fn compare(operator: BinaryOperator, left: Number, right: Number) -> Option<bool> {
    let double = |number| match number {
        Number::Double(value) => Some(value),
        Number::Integer(value) => i32::try_from(value).ok().map(f64::from),
    };
    let order = match (left, right) {
        (Number::Integer(left), Number::Integer(right)) => left.cmp(&right),
        _ => double(left)?.partial_cmp(&double(right)?)?,
    };
    match operator {
        BinaryOperator::Less => Some(order.is_lt()),
        BinaryOperator::LessOrEqual => Some(order.is_le()),
        BinaryOperator::Greater => Some(order.is_gt()),
        BinaryOperator::GreaterOrEqual => Some(order.is_ge()),
        BinaryOperator::Equal => Some(order.is_eq()),
        BinaryOperator::NotEqual => Some(order.is_ne()),
        _ => None,
    }
}

/// Absent where the result might depend on the operands' exact types: where it could wrap, or a sign is involved.
fn compute(operator: BinaryOperator, left: i128, right: i128, is_wide: bool) -> Option<i128> {
    if left < 0 || right < 0 {
        return None;
    }
    let most = if is_wide { i64::MAX } else { i32::MAX.into() };
    let unwrapped = |result: i128| (0..=most.into()).contains(&result).then_some(result);
    match operator {
        BinaryOperator::Add => unwrapped(left + right),
        BinaryOperator::Subtract => unwrapped(left - right),
        BinaryOperator::Multiply => unwrapped(left.checked_mul(right)?),
        BinaryOperator::Divide => left.checked_div(right),
        BinaryOperator::Remainder => left.checked_rem(right),
        BinaryOperator::BitAnd => Some(left & right),
        BinaryOperator::BitOr => Some(left | right),
        BinaryOperator::BitXor => Some(left ^ right),
        BinaryOperator::ShiftRight if right < 32 => Some(left >> right),
        _ => None,
    }
}
