//! Types. Their meaning comes from the compiler's tables, so they are only measured.

use super::lexer::{Class, token_at};
use super::parser::{Parsed, Parser};
use super::{Kind, Node, Problem};

impl Parser<'_> {
    pub fn type_node(&mut self) -> Parsed {
        let start = self.token.start;
        self.skip_type()?;
        Ok(Node::leaf(Kind::Type, start..self.end))
    }

    /// A type, if `follower` comes after it; takes both.
    pub fn type_before(&mut self, follower: &'static str) -> Option<Node> {
        self.attempt(|parser| {
            let node = parser.type_node()?;
            parser.expect(follower).map(|()| node)
        })
    }

    /// Takes `<int, slice>` after a name in an expression, unless the `<` is a comparison.
    pub fn skip_instantiation(&mut self) {
        if self.at("<") {
            self.attempt(|parser| {
                parser.advance();
                parser.skip_type()?;
                while parser.eat(",") {
                    parser.skip_type()?;
                }
                parser.expect(">")
            });
        }
    }

    /// Takes `<T, U = int>` after a declaration's name, if it is there.
    pub fn skip_type_parameters(&mut self) -> Parsed<()> {
        if self.at("<") {
            self.list(["<", ">"], |parser| parser.name().and_then(|_| parser.optional("=", Self::type_node)))?;
        }
        Ok(())
    }

    fn skip_type(&mut self) -> Parsed<()> {
        self.nested(|parser| {
            parser.eat("|");
            parser.skip_union_member()?;
            // Tolk 0.13 takes a bar after the last member too.
            while parser.eat("|") && !matches!(parser.fixed(), ";" | ")" | "]") {
                parser.skip_union_member()?;
            }
            if parser.eat("->") { parser.skip_type() } else { Ok(()) }
        })
    }

    fn skip_union_member(&mut self) -> Parsed<()> {
        match self.token.class {
            Class::Name | Class::Fixed("self" | "null") => drop(self.advance()),
            Class::Fixed("(") => drop(self.list(["(", ")"], Self::skip_type)?),
            Class::Fixed("[") => drop(self.list(["[", "]"], Self::skip_type)?),
            _ => return Err(self.error(Problem::Expected("a type"))),
        }
        if self.at("<") {
            self.list(["<", ">"], |parser| {
                parser.skip_type()?;
                // In `Cell<Cell<T>>`, the first half of `>>` closes this list.
                if parser.at(">>") {
                    parser.token = token_at(&parser.text[..=parser.token.start], parser.token.start);
                }
                Ok(())
            })?;
        }
        self.eat("?");
        Ok(())
    }
}
