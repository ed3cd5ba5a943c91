//! Expressions over a paused program's values, for conditions, logpoints and the user's own questions.
//!
//! | form | examples |
//! |---|---|
//! | names | `amount`, `$storage`, `` `op::transfer` ``, `Color.Red` |
//! | paths | `msg.body.amount`, `pair.0`, `items[i + 1]`, `owners["0:ab…"]`, `entries[#2]` |
//! | literals | `1_000`, `0xff`, `0b101`, `2.5`, `0.1m`, `true`, `null`, `"text"`, `'c'` |
//! | operators | `- ! ~`, `* / %`, `+ -`, `<< >>`, `& ^ \|`, `== != < <= > >=`, `&& \|\|` |
//!
//! The grammar is the same for every program. What a literal means, how tightly an operator binds and what it computes
//! are left to the program's [`Language`](stackmark_map::target::Language). An expression calls and changes nothing.

mod evaluate;
mod operators;
mod parse;
mod template;
mod token;

use std::str::FromStr;

use stackmark_map::target::{BinaryOperator, Kind, Literal, State, UnaryOperator};

pub(crate) use evaluate::{Environment, Meaning};
pub use template::LogPart;
pub(crate) use template::Template;
pub use token::quoted;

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
    /// A result does not fit its type.
    #[error("the result of `{0}` is too large for its type")]
    Overflow(&'static str),
    /// A shift by a negative or huge amount.
    #[error("a shift must be by 0 to {0} bits")]
    Shift(u16),
    /// The program's language has no such literal.
    #[error("`{0}` is not a value in this program's language")]
    Literal(String),
    /// The machine cannot read a variable where the map says that it is.
    #[error("cannot read `{name}`: {reason}")]
    Unreadable {
        /// The variable.
        name: String,
        /// The target's reason.
        reason: String,
    },
}

/// A well-formed expression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Expression {
    /// Its source.
    pub text: String,
    form: Form,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Form {
    /// `null`, `true` or `false`.
    Keyword(Kind),
    Literal(Literal),
    Name(String),
    Field(Box<Expression>, String),
    Index(Box<Expression>, Box<Expression>),
    /// `parent[#2]`: a child by its place, for one whose key cannot be written.
    Nth(Box<Expression>, usize),
    Parenthesized(Box<Expression>),
    Unary(UnaryOperator, Box<Expression>),
    /// Operands with an operator between each two. A breakpoint serves programs of several languages, so which
    /// operator binds first is settled only when it is evaluated.
    Chain(Vec<Expression>, Vec<BinaryOperator>),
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
            Form::Keyword(_) | Form::Literal(_) => Vec::new(),
            Form::Name(name) => vec![vec![name]],
            Form::Field(parent, field) => {
                let mut paths = parent.paths();
                if let ([path], true) = (paths.as_mut_slice(), parent.is_path()) {
                    path.push(field);
                }
                paths
            }
            Form::Nth(inner, _) | Form::Parenthesized(inner) | Form::Unary(_, inner) => inner.paths(),
            Form::Index(parent, index) => [parent.paths(), index.paths()].concat(),
            Form::Chain(operands, _) => operands.iter().flat_map(Self::paths).collect(),
        }
    }

    fn is_path(&self) -> bool {
        match &self.form {
            Form::Field(parent, _) | Form::Parenthesized(parent) => parent.is_path(),
            form => matches!(form, Form::Name(_)),
        }
    }
}
