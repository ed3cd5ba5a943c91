//! A logpoint's message: text with expressions in braces.

use std::str::FromStr;

use super::token::unexpected;
use super::{Environment, Expression, ExpressionError};

/// Each text with the expression that follows it. `{{` and `}}` stand for braces.
#[derive(Clone, Debug)]
pub(crate) struct Template(Vec<(String, Option<Expression>)>);

impl FromStr for Template {
    type Err = ExpressionError;

    fn from_str(message: &str) -> Result<Self, ExpressionError> {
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
                    parts.push((text, Some(expression.parse()?)));
                    after
                }
            };
        }
        parts.push((rest.replace("}}", "}"), None));
        Ok(Self(parts))
    }
}

impl Template {
    /// Where there is no value, the reason stands in angle brackets.
    pub fn fill(&self, names: &impl Environment) -> String {
        let value = |expression: &Expression| match expression.evaluate(names) {
            Ok(value) => value.text.unwrap_or_else(|| format!("<{}>", value.state.name())),
            Err(error) => format!("<{error}>"),
        };
        self.0.iter().map(|(text, hole)| text.clone() + &hole.as_ref().map(value).unwrap_or_default()).collect()
    }
}
