//! Giving an expression its value.

use stackmark_map::target::{State, Value, Values};
use stackmark_map::{SourceMap, TypeKind};

use super::operand::{Operand, Rounding};
use super::{Expression, ExpressionError, Form};

/// What the names in an expression mean.
pub(crate) trait Environment {
    type Values: Values;

    fn map(&self) -> &SourceMap;
    fn values(&self) -> &Self::Values;
    fn variable(&self, name: &str) -> Option<ValueIn<Self>>;
}

type ValueIn<E> = Value<<<E as Environment>::Values as Values>::Node>;

impl Expression {
    /// What is computed has the worst state among the values that went into it.
    pub fn evaluate<E: Environment>(&self, names: &E) -> Result<ValueIn<E>, ExpressionError> {
        match &self.form {
            Form::Name(name) => names.variable(name).ok_or_else(|| ExpressionError::NoVariable(name.clone())),
            Form::Field(parent, field) => match parent.child(names, &[field], || format!("field `{field}`")) {
                // A compiler may make each field a variable of its own, as Tolk does `in.body`.
                Err(ExpressionError::NoVariable(name)) if matches!(parent.form, Form::Name(_)) => {
                    let member = || enum_member(names.map(), &name, field).map(|member| shown(&member, State::Live));
                    names.variable(&format!("{name}.{field}")).map_or_else(member, Ok)
                }
                child => child,
            },
            Form::Index(parent, index) => {
                let (key, state) = index.operand(names)?;
                let text = key.to_string();
                // An address can only be written as a string, and is a key without the quotes.
                let bare = if let Operand::Text(bare) = &key { bare } else { &text };
                let child = parent.child(names, &[&text, bare], || format!("item {text}"))?;
                Ok(Value { state: child.state.max(state), ..child })
            }
            _ => self.operand(names).map(|(operand, state)| shown(&operand, state)),
        }
    }

    /// Whether it is true, or an integer other than zero.
    pub fn holds(&self, names: &impl Environment) -> Result<bool, ExpressionError> {
        self.operand(names)?.0.truth()
    }

    fn child<E: Environment>(
        &self,
        names: &E,
        spellings: &[&String],
        wanted: impl FnOnce() -> String,
    ) -> Result<ValueIn<E>, ExpressionError> {
        let parent = self.evaluate(names)?;
        let find = |(_, node): &(usize, _)| spellings.iter().find_map(|name| names.values().child(node, name));
        parent.children.as_ref().and_then(find).ok_or_else(|| match parent.text.as_deref() {
            None => ExpressionError::Unknown { text: self.text.clone(), state: parent.state },
            Some("null") => ExpressionError::NoChild { parent: self.text.clone(), child: wanted() + ": it is null" },
            Some(_) => ExpressionError::NoChild { parent: self.text.clone(), child: wanted() },
        })
    }

    fn operand(&self, names: &impl Environment) -> Result<(Operand, State), ExpressionError> {
        match &self.form {
            Form::Literal(value) => Ok((value.clone(), State::Live)),
            Form::Unary(operator, operand) => {
                let (operand, state) = operand.operand(names)?;
                Ok((operand.unary(operator)?, state))
            }
            Form::Binary(operator, left, right) => {
                let (left, left_state) = left.operand(names)?;
                let logical = matches!(*operator, "&&" | "||");
                if logical && left.truth()? == (*operator == "||") {
                    return Ok((Operand::Bool(*operator == "||"), left_state));
                }
                let (right, right_state) = right.operand(names)?;
                let result = match logical {
                    true => Operand::Bool(right.truth()?),
                    false => left.binary(operator, &right, rounding(names.map()))?,
                };
                Ok((result, left_state.max(right_state)))
            }
            Form::Name(_) | Form::Field(..) | Form::Index(..) => {
                let Value { ty, state, text, children } = self.evaluate(names)?;
                let text = text.ok_or_else(|| ExpressionError::Unknown { text: self.text.clone(), state })?;
                Ok((Operand::read(&ty, &text, children.is_some()), state))
            }
        }
    }
}

fn shown<Node>(operand: &Operand, state: State) -> Value<Node> {
    Value { ty: operand.ty().to_owned(), state, text: Some(operand.to_string()), children: None }
}

fn enum_member(map: &SourceMap, name: &str, member: &str) -> Result<Operand, ExpressionError> {
    let members = map.types.iter().find_map(|ty| match &ty.kind {
        TypeKind::Enum { members, .. } if ty.name == name => Some(members),
        _ => None,
    });
    let members = members.ok_or_else(|| {
        let has_others = map.variables.iter().any(|it| it.name.split_once('.').is_some_and(|(whole, _)| whole == name));
        ExpressionError::NoVariable(if has_others { format!("{name}.{member}") } else { name.to_owned() })
    })?;
    let value = members.iter().find(|it| it.name == member).map(|it| &it.value);
    // A value with several names is shown by the first.
    let first = members.iter().find(|it| Some(&it.value) == value);
    first
        .map(|first| Operand::Atom { ty: name.to_owned(), text: format!("{name}.{}", first.name) })
        .ok_or_else(|| ExpressionError::NoChild { parent: name.to_owned(), child: format!("member `{member}`") })
}

fn rounding(map: &SourceMap) -> Rounding {
    if matches!(map.producer.language.as_str(), "tolk" | "func") { Rounding::Down } else { Rounding::TowardsZero }
}
