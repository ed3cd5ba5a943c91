//! Giving names, paths and literals their values.

use num_bigint::BigInt;
use stackmark_map::target::{Aggregate, Enum, Key, Kind, Operand, Part, State, TargetError, Value, Values};
use stackmark_map::{Constant, EnumMember, Extent, Location, SourceMap, TypeId, TypeKind};

use super::{Expression, ExpressionError, Form, operators};

/// What the names in an expression mean.
pub(crate) trait Environment {
    fn map(&self) -> &SourceMap;
    fn values(&self) -> &dyn Values;
    fn meaning(&self, name: &str) -> Result<Option<Meaning>, TargetError>;
}

/// What a name or an expression stands for.
pub(crate) enum Meaning {
    Variable(Value),
    /// A value that a compiler would know.
    Constant(Value),
}

/// A known value that operators work on.
pub(super) struct Known {
    pub operand: Operand,
    /// The type's name, for messages.
    pub ty: String,
    /// The worst state among the values that went into it.
    pub state: State,
}

impl Meaning {
    fn into_value(self) -> Value {
        let (Self::Variable(value) | Self::Constant(value)) = self;
        value
    }
}

impl Known {
    /// A value that is computed, and so has no declared type.
    pub fn computed(names: &dyn Environment, mut kind: Kind, is_constant: bool, state: State) -> Self {
        // An operator gives an enum's number, and only the map knows its name.
        if let Kind::Enum(value) = &mut kind
            && let Some((_, members)) = enum_named(names.map(), &value.name)
        {
            **value = Enum::new(&value.name, members, value.number.clone());
        }
        Self { ty: names.values().language().type_name(&kind), operand: Operand { kind, is_constant }, state }
    }

    /// Whether it is true, or an integer other than zero.
    pub fn truth(&self) -> Result<bool, ExpressionError> {
        match &self.operand.kind {
            Kind::Boolean(value) => Ok(*value),
            Kind::Integer(integer) => Ok(integer.value != BigInt::ZERO),
            _ => Err(ExpressionError::NotACondition(self.ty.clone())),
        }
    }

    fn into_meaning(self) -> Meaning {
        let value = Value::scalar(self.ty, self.operand.kind, self.state);
        if self.operand.is_constant { Meaning::Constant(value) } else { Meaning::Variable(value) }
    }
}

impl Expression {
    /// Its value. A path to a value that is not known gives that value, and computing with one is an error.
    pub fn evaluate(&self, names: &dyn Environment) -> Result<Value, ExpressionError> {
        self.meaning(names).map(Meaning::into_value)
    }

    /// Whether it is true, or an integer other than zero.
    pub fn holds(&self, names: &dyn Environment) -> Result<bool, ExpressionError> {
        self.known(names)?.truth()
    }

    pub(super) fn known(&self, names: &dyn Environment) -> Result<Known, ExpressionError> {
        let meaning = self.meaning(names)?;
        let is_constant = matches!(meaning, Meaning::Constant(_));
        let Value { ty, state, kind, .. } = meaning.into_value();
        let kind = kind.ok_or_else(|| ExpressionError::Unknown { text: self.text.clone(), state })?;
        Ok(Known { operand: Operand { kind, is_constant }, ty, state })
    }

    fn meaning(&self, names: &dyn Environment) -> Result<Meaning, ExpressionError> {
        let constant = |kind| Known::computed(names, kind, true, State::Live).into_meaning();
        match &self.form {
            Form::Keyword(kind) => Ok(constant(kind.clone())),
            Form::Literal(literal) => match names.values().language().literal(literal) {
                Some(kind) => Ok(constant(kind)),
                None => Err(ExpressionError::Literal(self.text.clone())),
            },
            Form::Name(name) => look_up(names, name)?.ok_or_else(|| ExpressionError::NoVariable(name.clone())),
            Form::Field(parent, field) => self.field(names, parent, field),
            Form::Index(parent, index) => parent.item(names, index).map(Meaning::Variable),
            Form::Nth(parent, place) => {
                let value = parent.evaluate(names)?;
                let page = *place..place.saturating_add(1);
                let child = value.children.as_ref().and_then(|it| names.values().children(&it.node, page).pop());
                let (_, child) = child.ok_or_else(|| parent.lacks(&value, format!("child #{place}")))?;
                Ok(Meaning::Variable(child))
            }
            Form::Parenthesized(inner) => inner.meaning(names),
            Form::Unary(operator, operand) => {
                operators::unary(names, *operator, &operand.known(names)?).map(Known::into_meaning)
            }
            Form::Chain(operands, between) => operators::chain(names, operands, between).map(Known::into_meaning),
        }
    }

    fn field(&self, names: &dyn Environment, parent: &Self, field: &str) -> Result<Meaning, ExpressionError> {
        let value = match parent.evaluate(names) {
            Err(ExpressionError::NoVariable(unknown)) => return self.dotted_name(names, unknown),
            value => value?,
        };
        let child = child_of(names, &value, Key::Name(field.to_owned()));
        child.map(Meaning::Variable).ok_or_else(|| parent.lacks(&value, format!("field `{field}`")))
    }

    /// `a.b` where `a` is no value. It may be a member of a type, or a field that the compiler made a variable.
    fn dotted_name(&self, names: &dyn Environment, unknown: String) -> Result<Meaning, ExpressionError> {
        let paths = self.paths();
        let ([path], true) = (paths.as_slice(), self.is_path()) else {
            return Err(ExpressionError::NoVariable(unknown));
        };
        let name = path.join(".");
        if let Some(meaning) = look_up(names, &name)? {
            return Ok(meaning);
        }
        let (whole, member) = name.rsplit_once('.').unwrap_or_default();
        if let Some(value) = enum_member(names, whole, member)? {
            return Ok(Meaning::Constant(value));
        }
        let map = names.map();
        let mut all = map.variables.iter().map(|it| &it.name).chain(map.constants.iter().map(|it| &it.name));
        let has_other_members = all.any(|other| other.rsplit_once('.').is_some_and(|(other, _)| other == whole));
        Err(ExpressionError::NoVariable(if has_other_members { name } else { unknown }))
    }

    fn item(&self, names: &dyn Environment, index: &Self) -> Result<Value, ExpressionError> {
        let Known { operand: Operand { kind, .. }, ty, state } = index.known(names)?;
        let parent = self.evaluate(names)?;
        let name = match &kind {
            Kind::Integer(integer) => Some(integer.value.to_string()),
            // The indices of several dimensions are written as one string.
            Kind::String(text) if matches!(parent.kind, Some(Kind::Aggregate(Aggregate::Array { .. }))) => {
                Some(text.to_string_lossy())
            }
            _ => None,
        };
        let wanted = match (&kind, &name) {
            (Kind::Integer(_), Some(digits)) => format!("item {digits}"),
            _ => format!("item {}", index.text),
        };
        let by_key = child_of(names, &parent, Key::Value(Value::scalar(ty, kind, state).into()));
        let by_name = || child_of(names, &parent, Key::Name(name?));
        let child = by_key.or_else(by_name).ok_or_else(|| self.lacks(&parent, wanted))?;
        Ok(Value { state: child.state.max(state), ..child })
    }

    /// Why this expression's `value` has no such child.
    fn lacks(&self, value: &Value, child: String) -> ExpressionError {
        let parent = self.text.clone();
        match value.kind {
            None => ExpressionError::Unknown { text: parent, state: value.state },
            Some(Kind::Null) => ExpressionError::NoChild { parent, child: child + ": it is null" },
            Some(_) => ExpressionError::NoChild { parent, child },
        }
    }
}

fn look_up(names: &dyn Environment, name: &str) -> Result<Option<Meaning>, ExpressionError> {
    names
        .meaning(name)
        .map_err(|error| ExpressionError::Unreadable { name: name.to_owned(), reason: error.to_string() })
}

fn child_of(names: &dyn Environment, parent: &Value, key: Key) -> Option<Value> {
    names.values().child(&parent.children.as_ref()?.node, &key)
}

fn enum_named<'m>(map: &'m SourceMap, name: &str) -> Option<(TypeId, &'m [EnumMember])> {
    map.types.iter().enumerate().find_map(|(index, ty)| match &ty.kind {
        TypeKind::Enum { members, .. } if ty.name == name => Some((TypeId::from_index(index), members.as_slice())),
        _ => None,
    })
}

/// Absent if the program has no such enum.
fn enum_member(names: &dyn Environment, name: &str, member: &str) -> Result<Option<Value>, ExpressionError> {
    let Some((ty, members)) = enum_named(names.map(), name) else { return Ok(None) };
    let Some(found) = members.iter().find(|it| it.name == member) else {
        return Err(ExpressionError::NoChild { parent: name.to_owned(), child: format!("member `{member}`") });
    };
    // The machine decodes it, so that it is the same as a variable that holds it.
    let extent = Extent { offset: 0, size: names.map()[ty].size };
    let raw = names.values().read(0, &Location::Constant(Constant::Integer(found.value.clone())), extent.size);
    let raw =
        raw.map_err(|error| ExpressionError::Unreadable { name: member.to_owned(), reason: error.to_string() })?;
    let part = raw.map(|raw| Part { extent, raw, state: State::Live });
    Ok(Some(names.values().decode(ty, part.as_slice(), State::OptimizedOut)))
}
