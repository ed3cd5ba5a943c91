//! Expressions over a paused program's values, for conditions, logpoints and the user's own questions.
//!
//! | form | examples |
//! |---|---|
//! | names | `amount`, `$storage`, `` `op::transfer` ``, `Color.Red` |
//! | paths | `msg.body.amount`, `pair.0`, `items[i + 1]`, `owners["0:ab…"]` |
//! | literals | `1_000`, `0xff`, `0b101`, `2.5`, `true`, `null`, `"text"` |
//! | operators, tightest first | `- ! ~`, `* / %`, `+ -`, `<< >>`, `&`, `^`, `\|`, `== != < <= > >=`, `&&`, `\|\|` |
//!
//! Integers are exact and never overflow. An expression calls nothing and changes nothing.

mod evaluate;
mod operand;
mod parse;
mod template;
mod token;

use std::str::FromStr;

use stackmark_map::target::State;

pub(crate) use evaluate::Environment;
pub(crate) use template::Template;
pub use token::quoted;

use self::operand::Operand;

/// Why an expression has no value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ExpressionError {
    /// It is malformed.
    #[error("expected {expected} at column {column}, found {found}")]
    Syntax {
        /// What could have come.
        expected: &'static str,
        /// What came.
        found: String,
        /// Where, in characters from 1.
        column: usize,
    },
    /// It is past the limit on length or nesting.
    #[error("the expression is too long or too deeply nested")]
    TooLarge,
    /// It calls something.
    #[error("`{0}` cannot be called: expressions only read values")]
    Call(String),
    /// Nothing in scope has this name.
    #[error("there is no variable `{0}` here")]
    NoVariable(String),
    /// A value has no such field, item or key.
    #[error("`{parent}` has no {child}")]
    NoChild {
        /// The source of the value.
        parent: String,
        /// What was asked of it.
        child: String,
    },
    /// A value that is needed is not known.
    #[error("`{text}` is {}", state.name())]
    Unknown {
        /// The source of the value.
        text: String,
        /// Its state.
        state: State,
    },
    /// An operator does not apply to its operands.
    #[error("`{operator}` does not apply to {operands}")]
    Operands {
        /// The operator.
        operator: &'static str,
        /// What they are.
        operands: String,
    },
    /// A condition is neither a boolean nor an integer.
    #[error("expected true or false, found {0}")]
    NotACondition(String),
    /// A division by zero.
    #[error("division by zero")]
    DivisionByZero,
    /// A shift by a negative or huge amount.
    #[error("a shift must be by 0 to {} bits", operand::MAX_SHIFT)]
    Shift,
}

/// A well-formed expression.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Expression {
    /// Its source.
    pub text: String,
    form: Form,
}

#[derive(Clone, Debug, PartialEq)]
enum Form {
    Literal(Operand),
    Name(String),
    Field(Box<Expression>, String),
    Index(Box<Expression>, Box<Expression>),
    Unary(&'static str, Box<Expression>),
    Binary(&'static str, Box<Expression>, Box<Expression>),
}

impl FromStr for Expression {
    type Err = ExpressionError;

    fn from_str(text: &str) -> Result<Self, ExpressionError> {
        parse::parse(text)
    }
}

impl Expression {
    /// Each variable that it names, with the fields that it takes of it before anything else.
    pub fn paths(&self) -> Vec<Vec<&str>> {
        match &self.form {
            Form::Literal(_) => Vec::new(),
            Form::Name(name) => vec![vec![name]],
            Form::Field(parent, field) => {
                let mut paths = parent.paths();
                paths.iter_mut().filter(|_| parent.is_path()).for_each(|path| path.push(field));
                paths
            }
            Form::Unary(_, operand) => operand.paths(),
            Form::Index(left, right) | Form::Binary(_, left, right) => [left.paths(), right.paths()].concat(),
        }
    }

    fn is_path(&self) -> bool {
        match &self.form {
            Form::Field(parent, _) => parent.is_path(),
            form => matches!(form, Form::Name(_)),
        }
    }
}
