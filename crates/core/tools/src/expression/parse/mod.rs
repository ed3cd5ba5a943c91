//! From tokens to a tree.

mod typed;

use std::ops::Range;

use stackmark_map::target::{BinaryOperator, Literal, TypedLanguage, UnaryOperator};

use super::token::{Token, tokens, unexpected};
use super::{Expression, ExpressionError, Form};

// Together these bound the depth of the tree, and so the recursion of whatever walks it.
const MAX_BYTES: usize = 4096;
const MAX_TOKENS: usize = 256;
const MAX_NESTING: u32 = 32;

pub(super) fn parse(text: &str, typed: Option<&dyn TypedLanguage>) -> Result<Expression, ExpressionError> {
    if text.len() > MAX_BYTES {
        return Err(ExpressionError::TooLarge);
    }
    let tokens = tokens(text, typed.is_some())?;
    if tokens.len() > MAX_TOKENS {
        return Err(ExpressionError::TooLarge);
    }
    let mut parser = Parser { text, typed, tokens, next: 0, nesting: 0 };
    let expression = parser.expression()?;
    if *parser.peek() == Token::End { Ok(expression) } else { Err(parser.expected("an operator or the end")) }
}

struct Parser<'a> {
    text: &'a str,
    typed: Option<&'a dyn TypedLanguage>,
    tokens: Vec<(Token, Range<usize>)>,
    /// Never past [`Token::End`].
    next: usize,
    nesting: u32,
}

impl Parser<'_> {
    fn expression(&mut self) -> Result<Expression, ExpressionError> {
        if self.typed.is_some() { self.conditional() } else { self.chain() }
    }

    fn chain(&mut self) -> Result<Expression, ExpressionError> {
        // Each operand with its first token.
        let (mut operands, mut operators) = (vec![(self.next, self.unary()?)], Vec::new());
        loop {
            if let Some(operator) = self.binary_operator() {
                operators.push(operator);
                operands.push((self.next, self.unary()?));
            } else if self.typed.is_some() && (self.is_word("is") || self.is_word("as")) {
                // These bind as `<` does, so they take the operands back to the last operator that is looser.
                let start =
                    operators.iter().rposition(|&it| typed::is_looser_than_type_test(it)).map_or(0, |at| at + 1);
                let first = operands[start].0;
                let tested = self.joined(operands.split_off(start), operators.split_off(start));
                operands.push((first, self.type_test(first, tested)?));
            } else {
                return Ok(self.joined(operands, operators));
            }
        }
    }

    fn joined(&self, operands: Vec<(usize, Expression)>, operators: Vec<BinaryOperator>) -> Expression {
        let first = operands[0].0;
        let mut operands: Vec<_> = operands.into_iter().map(|(_, operand)| operand).collect();
        if operators.is_empty() { operands.remove(0) } else { self.since(first, Form::Chain(operands, operators)) }
    }

    fn binary_operator(&mut self) -> Option<BinaryOperator> {
        if self.take_adjacent(">", ">") {
            return Some(BinaryOperator::ShiftRight);
        }
        BinaryOperator::ALL.into_iter().find(|operator| self.take(operator.symbol()))
    }

    fn unary(&mut self) -> Result<Expression, ExpressionError> {
        self.nested(|parser| {
            let first = parser.next;
            let form = if let Some(operator) = UnaryOperator::ALL.into_iter().find(|it| parser.take(it.symbol())) {
                Form::Unary(operator, parser.unary()?.into())
            } else if let Some(ty) = parser.cast() {
                Form::Cast(ty, parser.unary()?.into())
            } else {
                return parser.path();
            };
            Ok(parser.since(first, form))
        })
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, ExpressionError>) -> Result<T, ExpressionError> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(ExpressionError::TooLarge);
        }
        let inner = read(self);
        self.nesting -= 1;
        inner
    }

    fn path(&mut self) -> Result<Expression, ExpressionError> {
        let first = self.next;
        let mut path = self.primary()?;
        loop {
            let form = if self.take(".") {
                let Token::Name(field) = self.peek().clone() else { return Err(self.expected("a field")) };
                self.next += 1;
                Form::Field(path.into(), field + &self.arguments_before_dot())
            } else if self.take("[") {
                self.subscript(path)?
            } else if self.are_adjacent("?", ".") || self.are_adjacent("?", "[") {
                path = Expression { text: path.text.clone(), form: Form::UnlessNull(path.into()) };
                self.next += 1;
                continue;
            } else if self.take("!") {
                // Source that is pasted or hovered may assert that a value is not null.
                continue;
            } else {
                break;
            };
            path = self.since(first, form);
        }
        if *self.peek() == Token::Symbol("(") { Err(ExpressionError::Call(path.text)) } else { Ok(path) }
    }

    /// What follows a `[`.
    fn subscript(&mut self, parent: Expression) -> Result<Form, ExpressionError> {
        if self.typed.is_some() && self.take("^") {
            return Ok(Form::FromEnd(parent.into(), self.enclosed("]", "`]`")?.into()));
        }
        if !self.take("#") {
            let mut indices = vec![self.expression()?];
            while self.take(",") {
                indices.push(self.expression()?);
            }
            return match indices.len() {
                _ if !self.take("]") => Err(self.expected("`]`")),
                1 => Ok(Form::Index(parent.into(), indices.remove(0).into())),
                _ => Ok(Form::Cell(parent.into(), indices)),
            };
        }
        let place = match self.peek() {
            Token::Literal(Literal::Integer { value, .. }) => usize::try_from(value).ok(),
            _ => None,
        };
        let place = place.ok_or_else(|| self.expected("a child's number"))?;
        self.next += 1;
        if self.take("]") { Ok(Form::Nth(parent.into(), place)) } else { Err(self.expected("`]`")) }
    }

    fn primary(&mut self) -> Result<Expression, ExpressionError> {
        let first = self.next;
        if self.take("(") {
            let inner = self.enclosed(")", "`)`")?;
            return Ok(self.since(first, Form::Parenthesized(inner.into())));
        }
        let form = match self.peek().clone() {
            Token::Name(name) => {
                self.next += 1;
                let name = name + &self.arguments_before_dot();
                return Ok(self.since(first, Form::Name(name)));
            }
            Token::Keyword(kind) => Form::Keyword(kind),
            Token::Literal(value) => Form::Literal(value),
            Token::Symbol(_) | Token::End => return Err(self.expected("a value")),
        };
        self.next += 1;
        Ok(self.since(first, form))
    }

    fn enclosed(&mut self, closing: &str, expected: &'static str) -> Result<Expression, ExpressionError> {
        let inner = self.expression()?;
        if self.take(closing) { Ok(inner) } else { Err(self.expected(expected)) }
    }

    fn peek(&self) -> &Token {
        &self.tokens[self.next].0
    }

    /// Moves past the next token if it is this symbol.
    fn take(&mut self, symbol: &str) -> bool {
        let is_next = matches!(*self.peek(), Token::Symbol(next) if next == symbol);
        self.next += usize::from(is_next);
        is_next
    }

    /// Whether the next two tokens are these symbols, with no space between them.
    fn are_adjacent(&self, first: &'static str, second: &'static str) -> bool {
        let [(one, before), (other, after), ..] = &self.tokens[self.next..] else { return false };
        (one, other) == (&Token::Symbol(first), &Token::Symbol(second)) && before.end == after.start
    }

    fn take_adjacent(&mut self, first: &'static str, second: &'static str) -> bool {
        let are_next = self.are_adjacent(first, second);
        self.next += if are_next { 2 } else { 0 };
        are_next
    }

    fn since(&self, first: usize, form: Form) -> Expression {
        Expression { text: self.text[self.tokens[first].1.start..self.tokens[self.next - 1].1.end].to_owned(), form }
    }

    fn expected(&self, expected: &'static str) -> ExpressionError {
        unexpected(self.text, self.tokens[self.next].1.clone(), expected)
    }
}
