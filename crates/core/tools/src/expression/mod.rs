//! Expressions over a paused program's values, for conditions, logpoints and the user's own questions.
//!
//! | form | examples |
//! |---|---|
//! | names | `amount`, `$storage`, `` `op::transfer` ``, `Color.Red` |
//! | paths | `msg.body.amount`, `pair.0`, `items[i + 1]`, `owners["0:ab…"]`, `entries[#2]` |
//! | literals | `1_000`, `0xff`, `0b101`, `2.5`, `0.1m`, `true`, `null`, `"text"`, `'c'` |
//! | operators | `- ! ~`, `* / %`, `+ -`, `<< >>`, `& ^ \|`, `== != < <= > >=`, `&& \|\|` |
//!
//! Every program has that grammar. What a literal means, how tightly an operator binds and what it computes are left to
//! the program's [`Language`]. A [`TypedLanguage`](stackmark_map::target::TypedLanguage) has more:
//!
//! | form | examples |
//! |---|---|
//! | members of types | `Shop.Cache<int>.Hits`, `order.Total` |
//! | choices | `a ? b : c`, `a ?? b`, `a?.b`, `a?[0]` |
//! | types | `(long)a`, `a as Circle`, `a is Circle`, `a is not null`, `a is > 0 and < 9` |
//! | indices | `grid[1, 2]`, `items[^1]` |
//!
//! An expression changes nothing.

mod choices;
mod evaluate;
mod members;
mod operators;
mod parse;
mod quick;
mod route;
mod template;
mod token;
mod type_names;
mod type_tests;

use stackmark_map::target::{BinaryOperator, Kind, Language, Literal, State, UnaryOperator};

pub(crate) use evaluate::{Environment, Meaning, constant};
pub(crate) use quick::Quick;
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
    /// The program has no type of this name.
    #[error("the program has no type `{0}`")]
    NoType(String),
    /// A name fits several types.
    #[error("`{name}` could be `{first}` or `{second}`")]
    Ambiguous {
        /// The name, as it was written.
        name: String,
        /// The full name of one type.
        first: String,
        /// That of another.
        second: String,
    },
    /// A cast would fail.
    #[error("cannot convert {from} to {to}")]
    Cast {
        /// The type of the value.
        from: String,
        /// The type that was asked for.
        to: String,
    },
    /// A cast would throw, as the number is outside of this type.
    #[error("the value does not fit {0}")]
    OutOfRange(String),
    /// A property's value cannot be had.
    #[error("cannot compute `{name}`: {reason}")]
    Property {
        /// The property.
        name: String,
        /// Why not.
        reason: String,
    },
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
    /// Operands with an operator between each two. A breakpoint serves all of a target's languages, so which operator
    /// binds first is settled only when it is evaluated.
    Chain(Vec<Expression>, Vec<BinaryOperator>),
    /// `parent[a, b]`.
    Cell(Box<Expression>, Vec<Expression>),
    /// `parent[^n]`.
    FromEnd(Box<Expression>, Box<Expression>),
    /// What stands before `?.` or `?[`. If it is null, so is the whole path.
    UnlessNull(Box<Expression>),
    /// `condition ? a : b`.
    Conditional(Box<[Expression; 3]>),
    /// `a ?? b`.
    Coalesce(Box<[Expression; 2]>),
    Cast(String, Box<Expression>),
    As(Box<Expression>, String),
    Is(Box<Expression>, Pattern),
}

/// What follows `is`.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Pattern {
    /// A type, or a constant if the program has no such type.
    Name(Box<Expression>),
    /// `5`, `null` or `> 5`.
    Comparison(BinaryOperator, Box<Expression>),
    Not(Box<Pattern>),
    All(Vec<Pattern>),
    Any(Vec<Pattern>),
}

impl Expression {
    /// Reads it by the grammar that a language has.
    pub fn parse(text: &str, language: &dyn Language) -> Result<Self, ExpressionError> {
        parse::parse(text, language.typed())
    }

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
            Form::UnlessNull(inner) | Form::Cast(_, inner) | Form::As(inner, _) | Form::Is(inner, _) => inner.paths(),
            Form::Index(parent, index) | Form::FromEnd(parent, index) => [parent.paths(), index.paths()].concat(),
            Form::Cell(parent, indices) => [&**parent].into_iter().chain(indices).flat_map(Self::paths).collect(),
            Form::Conditional(parts) => parts.iter().flat_map(Self::paths).collect(),
            Form::Coalesce(parts) => parts.iter().flat_map(Self::paths).collect(),
            Form::Chain(operands, _) => operands.iter().flat_map(Self::paths).collect(),
        }
    }

    /// What it is a field or an item of.
    pub fn parent(&self) -> Option<&Self> {
        match &self.form {
            Form::Field(parent, _) | Form::Index(parent, _) | Form::Nth(parent, _) => Some(parent),
            Form::Cell(parent, _) | Form::FromEnd(parent, _) => Some(parent),
            _ => None,
        }
    }

    fn is_path(&self) -> bool {
        match &self.form {
            Form::Field(parent, _) | Form::Parenthesized(parent) => parent.is_path(),
            form => matches!(form, Form::Name(_)),
        }
    }

    /// Its names with dots between them, if it is nothing else.
    fn dotted(&self) -> Option<String> {
        match &self.form {
            Form::Name(name) => Some(name.clone()),
            Form::Field(parent, field) => Some(format!("{}.{field}", parent.dotted()?)),
            Form::Parenthesized(inner) => inner.dotted(),
            _ => None,
        }
    }
}
