//! The parser's state, and the moves that every part of the grammar uses.

use std::ops::Range;

use stackmark_tvm_asm::limits::descend;

use super::lexer::{Class, Token, token_at};
use super::{Error, Kind, MAX_DEPTH, Node, Problem};

pub(super) type Parsed<T = Node> = Result<T, Error>;

#[derive(Clone, Copy)]
pub(super) struct Parser<'a> {
    pub text: &'a str,
    pub token: Token,
    /// Where the last token that was taken ends, and so where a node that is finished now ends.
    pub end: usize,
    nesting: usize,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, token: token_at(text, 0), end: 0, nesting: 0 }
    }

    /// Takes the current token and returns its range.
    pub fn advance(&mut self) -> Range<usize> {
        let taken = self.token;
        self.end = taken.end;
        self.token = token_at(self.text, taken.next);
        taken.start..taken.end
    }

    /// The current keyword or punctuation; empty for any other token.
    pub fn fixed(&self) -> &'static str {
        if let Class::Fixed(text) = self.token.class { text } else { "" }
    }

    pub fn at(&self, fixed: &str) -> bool {
        self.fixed() == fixed
    }

    pub fn eat(&mut self, fixed: &str) -> bool {
        let found = self.at(fixed);
        if found {
            self.advance();
        }
        found
    }

    pub fn expect(&mut self, fixed: &'static str) -> Parsed<()> {
        if self.eat(fixed) { Ok(()) } else { Err(self.error(Problem::ExpectedToken(fixed))) }
    }

    pub fn error(&self, problem: Problem) -> Error {
        let problem = if self.token.class == Class::Invalid { Problem::InvalidToken } else { problem };
        Error { offset: self.token.start, problem }
    }

    /// Takes the current token as a node.
    pub fn leaf(&mut self, kind: Kind) -> Node {
        Node::leaf(kind, self.advance())
    }

    pub fn leaf_of(&mut self, class: Class, kind: Kind, expected: &'static str) -> Parsed {
        if self.token.class == class { Ok(self.leaf(kind)) } else { Err(self.error(Problem::Expected(expected))) }
    }

    pub fn name(&mut self) -> Parsed {
        self.leaf_of(Class::Name, Kind::Name, "a name")
    }

    pub fn name_or_underscore(&mut self) -> Parsed {
        if self.at("_") { Ok(self.leaf(Kind::Name)) } else { self.name() }
    }

    /// A missing child that would have followed the last token.
    pub fn absent(&self) -> Node {
        Node::leaf(Kind::Absent, self.end..self.end)
    }

    /// What `parse` reads after `introducer`, if that comes next.
    pub fn optional(&mut self, introducer: &str, parse: fn(&mut Self) -> Parsed) -> Parsed {
        if self.eat(introducer) { parse(self) } else { Ok(self.absent()) }
    }

    /// A node from `start` to the end of the last token.
    pub fn finish(&self, kind: Kind, start: usize, children: Vec<Node>) -> Parsed {
        let height = 1 + children.iter().map(|child| child.height).max().unwrap_or(0);
        if height > MAX_DEPTH {
            return Err(Error { offset: start, problem: Problem::TooDeep });
        }
        Ok(Node { kind, range: start..self.end, children, height })
    }

    /// Items between brackets, separated by commas, with an optional last one.
    pub fn list<T>(&mut self, [open, close]: [&'static str; 2], item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.expect(open)?;
        let mut items = Vec::new();
        while !self.at(close) {
            items.push(item(self)?);
            if !self.eat(",") {
                break;
            }
        }
        self.expect(close)?;
        Ok(items)
    }

    /// A [`Self::list`] as a node.
    pub fn list_node(&mut self, kind: Kind, brackets: [&'static str; 2], item: fn(&mut Self) -> Parsed) -> Parsed {
        let start = self.token.start;
        let items = self.list(brackets, item)?;
        self.finish(kind, start, items)
    }

    /// Runs `parse` one level deeper. Every cycle in the grammar passes through here.
    pub fn nested<T>(&mut self, parse: fn(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting == MAX_DEPTH {
            return Err(self.error(Problem::TooDeep));
        }
        self.nesting += 1;
        let parsed = descend(|| parse(self));
        self.nesting -= 1;
        parsed
    }

    /// Runs `parse`, and backs up if it fails. Only types are tried, and a type holds no expression, so attempts never
    /// nest and cannot take exponential time.
    pub fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Option<T> {
        let before = *self;
        parse(self).inspect_err(|_| *self = before).ok()
    }
}
