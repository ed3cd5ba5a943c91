//! A logpoint's message: text with expressions in braces.

use stackmark_map::target::Language;

use super::token::unexpected;
use super::{Environment, Expression, ExpressionError};
use crate::Outline;

/// A part of a logpoint's message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LogPart {
    /// What the user wrote.
    Text(String),
    /// The value of an expression.
    Value(Outline),
    /// Why an expression has none.
    Error(ExpressionError),
}

/// Each text with the expression that follows it. `{{` and `}}` stand for braces.
#[derive(Clone, Debug)]
pub(crate) struct Template(Vec<(String, Option<Expression>)>);

impl Template {
    pub fn parse(message: &str, language: &dyn Language) -> Result<Self, ExpressionError> {
        let (mut parts, mut rest) = (Vec::new(), message);
        while let Some((text, after)) = rest.split_once('{') {
            let text = text.replace("}}", "}");
            rest = match after.strip_prefix('{') {
                Some(after) => {
                    parts.push((text + "{", None));
                    after
                }
                None => {
                    let unclosed = || unexpected(message, message.len()..message.len(), "`}`");
                    let (expression, after) = after.split_once('}').ok_or_else(unclosed)?;
                    parts.push((text, Some(Expression::parse(expression, language)?)));
                    after
                }
            };
        }
        parts.push((rest.replace("}}", "}"), None));
        Ok(Self(parts))
    }

    pub fn fill(&self, names: &dyn Environment) -> Vec<LogPart> {
        let mut parts = Vec::new();
        for (text, expression) in &self.0 {
            parts.push(LogPart::Text(text.clone()));
            match expression.as_ref().map(|expression| expression.evaluate(names)) {
                Some(Ok(value)) => parts.push(LogPart::Value(Outline::of(names.values(), &value))),
                Some(Err(error)) => parts.push(LogPart::Error(error)),
                None => {}
            }
        }
        parts
    }
}
