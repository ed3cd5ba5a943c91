//! From tokens to a tree.

use std::ops::Range;

use stackmark_map::target::{BinaryOperator, Literal, UnaryOperator};

use super::token::{Token, tokens, unexpected};
use super::{Expression, ExpressionError, Form};

// Together these bound the depth of the tree, and so the recursion of whatever walks it.
const MAX_BYTES: usize = 4096;
const MAX_TOKENS: usize = 256;
const MAX_NESTING: u32 = 32;

pub(super) fn parse(text: &str) -> Result<Expression, ExpressionError> {
    if text.len() > MAX_BYTES {
        return Err(ExpressionError::TooLarge);
    }
    let tokens = tokens(text)?;
    if tokens.len() > MAX_TOKENS {
        return Err(ExpressionError::TooLarge);
    }
    let mut parser = Parser { text, tokens, next: 0, nesting: 0 };
    let expression = parser.chain()?;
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
    fn chain(&mut self) -> Result<Expression, ExpressionError> {
        let first = self.next;
        let operand = self.unary()?;
        let Some(operator) = self.binary_operator() else { return Ok(operand) };
        let (mut operands, mut operators) = (vec![operand, self.unary()?], vec![operator]);
        while let Some(operator) = self.binary_operator() {
            operators.push(operator);
            operands.push(self.unary()?);
        }
        Ok(self.since(first, Form::Chain(operands, operators)))
    }

    fn binary_operator(&mut self) -> Option<BinaryOperator> {
        BinaryOperator::ALL.into_iter().find(|operator| self.take(operator.symbol()))
    }

    fn unary(&mut self) -> Result<Expression, ExpressionError> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(ExpressionError::TooLarge);
        }
        let first = self.next;
        let expression = match UnaryOperator::ALL.into_iter().find(|operator| self.take(operator.symbol())) {
            Some(operator) => self.unary().map(|operand| self.since(first, Form::Unary(operator, operand.into()))),
            None => self.path(),
        };
        self.nesting -= 1;
        expression
    }

    fn path(&mut self) -> Result<Expression, ExpressionError> {
        let first = self.next;
        let mut path = self.primary()?;
        loop {
            let form = if self.take(".") {
                let Token::Name(field) = self.peek().clone() else { return Err(self.expected("a field")) };
                self.next += 1;
                Form::Field(path.into(), field)
            } else if self.take("[") {
                self.subscript(path)?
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
        if !self.take("#") {
            return Ok(Form::Index(parent.into(), self.enclosed("]", "`]`")?.into()));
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
            Token::Name(name) => Form::Name(name),
            Token::Keyword(kind) => Form::Keyword(kind),
            Token::Literal(value) => Form::Literal(value),
            Token::Symbol(_) | Token::End => return Err(self.expected("a value")),
        };
        self.next += 1;
        Ok(self.since(first, form))
    }

    fn enclosed(&mut self, closing: &str, expected: &'static str) -> Result<Expression, ExpressionError> {
        let inner = self.chain()?;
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

    fn since(&self, first: usize, form: Form) -> Expression {
        Expression { text: self.text[self.tokens[first].1.start..self.tokens[self.next - 1].1.end].to_owned(), form }
    }

    fn expected(&self, expected: &'static str) -> ExpressionError {
        unexpected(self.text, self.tokens[self.next].1.clone(), expected)
    }
}
