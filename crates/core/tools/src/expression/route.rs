//! An expression as a name and the way to a part of its value.

use stackmark_map::target::{Aggregate, Kind};

use super::{Environment, Expression, Form};
use crate::{Label, Outline};

impl Expression {
    /// The name that it starts from and the children that it takes, with each index as it is now. Absent if it computes
    /// something.
    pub fn route(&self, names: &dyn Environment) -> Option<(String, Vec<Label>)> {
        let (parent, label) = match &self.form {
            Form::Name(name) => return Some((name.clone(), Vec::new())),
            Form::Parenthesized(inner) => return inner.route(names),
            Form::Field(parent, field) => (parent, Label::Name(field.clone())),
            Form::Index(parent, index) => {
                let index = index.evaluate(names).ok()?;
                let label = match (parent.evaluate(names).ok()?.kind?, &index.kind) {
                    (Kind::Aggregate(Aggregate::Map), _) => Label::Value(Outline::of(names.values(), &index).into()),
                    (_, Some(Kind::Integer(place))) => Label::Name(place.value.to_string()),
                    _ => return None,
                };
                (parent, label)
            }
            Form::Nth(parent, place) => {
                let children = parent.evaluate(names).ok()?.children?;
                let (key, _) = names.values().children(&children.node, *place..place.saturating_add(1)).pop()?;
                (parent, Label::of(names.values(), key))
            }
            _ => return None,
        };
        let (name, mut route) = parent.route(names)?;
        route.push(label);
        Some((name, route))
    }
}
