//! Statements.

use super::lexer::Class;
use super::parser::{Parsed, Parser};
use super::{Kind, Node};

impl Parser<'_> {
    pub fn block(&mut self) -> Parsed {
        let start = self.token.start;
        self.expect("{")?;
        let mut statements = Vec::new();
        while !self.eat("}") {
            if self.eat(";") {
                continue;
            }
            let statement = self.statement()?;
            let ends_itself =
                matches!(statement.kind, Kind::Block | Kind::If | Kind::While | Kind::Repeat | Kind::Try | Kind::Match);
            if !ends_itself && !self.at("}") {
                self.expect(";")?;
            }
            statements.push(statement);
        }
        self.finish(Kind::Block, start, statements)
    }

    pub fn statement(&mut self) -> Parsed {
        self.nested(match self.fixed() {
            "{" => Self::block,
            "var" | "val" => Self::declaration,
            "if" => Self::if_chain,
            "while" | "repeat" => Self::loop_with_header,
            "do" => Self::do_while,
            "try" => Self::try_catch,
            "assert" => Self::assert,
            "throw" => Self::throw,
            "return" => Self::return_statement,
            "break" => return Ok(self.leaf(Kind::Break)),
            "continue" => return Ok(self.leaf(Kind::Continue)),
            _ => return self.expression(),
        })
    }

    pub fn declaration(&mut self) -> Parsed {
        let kind = Kind::Declaration { mutable: self.at("var") };
        let start = self.advance().start;
        let children = vec![self.pattern()?, self.optional("=", Self::expression)?];
        self.finish(kind, start, children)
    }

    fn pattern(&mut self) -> Parsed {
        self.nested(|parser| match parser.fixed() {
            "(" => {
                let mut tensor = parser.list_node(Kind::Tensor, ["(", ")"], Self::pattern)?;
                Ok(if tensor.children.len() == 1 { tensor.children.remove(0) } else { tensor })
            }
            "[" => parser.list_node(Kind::Brackets, ["[", "]"], Self::pattern),
            _ => {
                let start = parser.token.start;
                let children = vec![parser.name_or_underscore()?, parser.optional(":", Self::type_node)?];
                if parser.token.class == Class::Name && parser.word() == "redef" {
                    parser.advance();
                    return parser.finish(Kind::Reference, start, children);
                }
                parser.finish(Kind::Local, start, children)
            }
        })
    }

    fn condition(&mut self) -> Parsed {
        self.expect("(")?;
        let condition = self.expression()?;
        self.expect(")").map(|()| condition)
    }

    /// Reads `else if` in a loop, so that a long dispatch does not count as nesting.
    fn if_chain(&mut self) -> Parsed {
        let mut links = Vec::new();
        let last = loop {
            links.push((self.advance().start, self.condition()?, self.block()?));
            if !self.eat("else") {
                break self.absent();
            }
            if !self.at("if") {
                break self.block()?;
            }
        };
        let link =
            |otherwise, (start, condition, block)| self.finish(Kind::If, start, vec![condition, block, otherwise]);
        links.into_iter().rev().try_fold(last, link)
    }

    fn loop_with_header(&mut self) -> Parsed {
        let kind = if self.at("while") { Kind::While } else { Kind::Repeat };
        let start = self.advance().start;
        let children = vec![self.condition()?, self.block()?];
        self.finish(kind, start, children)
    }

    fn do_while(&mut self) -> Parsed {
        let start = self.advance().start;
        let block = self.block()?;
        self.expect("while")?;
        let condition = self.condition()?;
        self.finish(Kind::DoWhile, start, vec![block, condition])
    }

    fn try_catch(&mut self) -> Parsed {
        let start = self.advance().start;
        let block = self.block()?;
        self.expect("catch")?;
        let variables = if self.at("(") {
            self.list_node(Kind::CatchVariables, ["(", ")"], Self::name_or_underscore)?
        } else {
            Node::leaf(Kind::CatchVariables, self.token.start..self.token.start)
        };
        let handler = self.block()?;
        self.finish(Kind::Try, start, vec![block, variables, handler])
    }

    fn assert(&mut self) -> Parsed {
        let start = self.advance().start;
        self.expect("(")?;
        let condition = self.expression()?;
        let code_is_inside = self.eat(",");
        if !code_is_inside {
            self.expect(")")?;
            self.expect("throw")?;
        }
        let code = self.expression()?;
        if code_is_inside {
            self.expect(")")?;
        }
        self.finish(Kind::Assert, start, vec![condition, code])
    }

    fn throw(&mut self) -> Parsed {
        let start = self.advance().start;
        let parenthesized = self.eat("(");
        let code = self.expression()?;
        let argument = if parenthesized { self.optional(",", Self::expression)? } else { self.absent() };
        if parenthesized {
            self.expect(")")?;
        }
        self.finish(Kind::Throw, start, vec![code, argument])
    }

    fn return_statement(&mut self) -> Parsed {
        let start = self.advance().start;
        let value = if self.at(";") || self.at("}") { self.absent() } else { self.expression()? };
        self.finish(Kind::Return, start, vec![value])
    }
}
