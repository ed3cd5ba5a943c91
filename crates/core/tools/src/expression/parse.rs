//! From tokens to a tree, by precedence climbing.

use std::ops::Range;

use super::token::{Token, tokens, unexpected};
use super::{Expression, ExpressionError, Form};

// Together these bound the depth of the tree, and so the recursion of whatever walks it.
const MAX_BYTES: usize = 4096;
const MAX_TOKENS: usize = 256;
const MAX_NESTING: u32 = 32;

/// Loosest first. Unlike in C, `flags & 1 == 0` tests the masked value.
const LEVELS: [&[&str]; 9] = [
    &["||"],
    &["&&"],
    &["==", "!=", "<", "<=", ">", ">="],
    &["|"],
    &["^"],
    &["&"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

pub(super) fn parse(text: &str) -> Result<Expression, ExpressionError> {
    let tokens = (text.len() <= MAX_BYTES).then(|| tokens(text)).transpose()?;
    let tokens = tokens.filter(|tokens| tokens.len() <= MAX_TOKENS).ok_or(ExpressionError::TooLarge)?;
    let mut parser = Parser { text, tokens, next: 0, nesting: 0 };
    let expression = parser.binary(0)?;
    if *parser.peek() == Token::End { Ok(expression) } else { Err(parser.expected("an operator or the end")) }
}

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<(Token, Range<usize>)>,
    /// Never past [`Token::End`].
    next: usize,
    nesting: u32,
}

impl Parser<'_> {
    /// An expression with no operator looser than `loosest`.
    fn binary(&mut self, loosest: usize) -> Result<Expression, ExpressionError> {
        let first = self.next;
        let mut left = self.unary()?;
        while let Some((level, operator)) = (loosest..LEVELS.len()).find_map(|it| Some((it, self.take(LEVELS[it])?))) {
            let right = self.binary(level + 1)?;
            left = self.since(first, Form::Binary(operator, left.into(), right.into()));
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Expression, ExpressionError> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(ExpressionError::TooLarge);
        }
        let first = self.next;
        let expression = match self.take(&["-", "!", "~"]) {
            Some(operator) => self.unary().map(|operand| self.since(first, Form::Unary(operator, operand.into()))),
            None => self.path(),
        };
        self.nesting -= 1;
        expression
    }

    fn path(&mut self) -> Result<Expression, ExpressionError> {
        let first = self.next;
        let mut path = self.primary()?;
        while let Some(symbol) = self.take(&[".", "[", "!"]) {
            let form = match (symbol, self.peek().clone()) {
                // Source that is pasted or hovered may assert that a value is not null.
                ("!", _) => continue,
                ("[", _) => Form::Index(path.into(), self.enclosed("]", "`]`")?.into()),
                (_, Token::Name(field)) => {
                    self.next += 1;
                    Form::Field(path.into(), field)
                }
                _ => return Err(self.expected("a field")),
            };
            path = self.since(first, form);
        }
        if *self.peek() == Token::Symbol("(") { Err(ExpressionError::Call(path.text)) } else { Ok(path) }
    }

    fn primary(&mut self) -> Result<Expression, ExpressionError> {
        if self.take(&["("]).is_some() {
            return self.enclosed(")", "`)`");
        }
        let form = match self.peek().clone() {
            Token::Name(name) => Form::Name(name),
            Token::Literal(value) => Form::Literal(value),
            Token::Symbol(_) | Token::End => return Err(self.expected("a value")),
        };
        self.next += 1;
        Ok(self.since(self.next - 1, form))
    }

    fn enclosed(&mut self, closing: &str, expected: &'static str) -> Result<Expression, ExpressionError> {
        let inner = self.binary(0)?;
        self.take(&[closing]).map(|_| inner).ok_or_else(|| self.expected(expected))
    }

    fn peek(&self) -> &Token {
        &self.tokens[self.next].0
    }

    fn take(&mut self, symbols: &[&str]) -> Option<&'static str> {
        let Token::Symbol(symbol) = *self.peek() else { return None };
        symbols.contains(&symbol).then(|| self.next += 1).map(|()| symbol)
    }

    fn since(&self, first: usize, form: Form) -> Expression {
        Expression { text: self.text[self.tokens[first].1.start..self.tokens[self.next - 1].1.end].to_owned(), form }
    }

    fn expected(&self, expected: &'static str) -> ExpressionError {
        unexpected(self.text, self.tokens[self.next].1.clone(), expected)
    }
}
