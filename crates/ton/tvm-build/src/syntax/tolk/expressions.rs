//! Expressions.

use super::lexer::Class;
use super::parser::{Parsed, Parser};
use super::{Kind, Node, Problem};

/// How tightly an infix operator binds; all of these associate to the left.
fn precedence(operator: &str) -> Option<u8> {
    Some(match operator {
        "&&" | "||" => 1,
        "&" | "|" | "^" => 2,
        "==" | "!=" | "<" | ">" | "<=" | ">=" | "<=>" => 3,
        "<<" | ">>" | "~>>" | "^>>" => 4,
        "+" | "-" => 5,
        "*" | "/" | "%" | "~/" | "^/" => 6,
        "as" | "is" | "!is" => 7,
        _ => return None,
    })
}

impl Parser<'_> {
    pub fn expression(&mut self) -> Parsed {
        self.nested(|parser| {
            let left = parser.infix(0)?;
            parser.right_associative(left)
        })
    }

    fn right_associative(&mut self, left: Node) -> Parsed {
        let kind = match self.fixed() {
            "=" => Kind::Assign,
            "?" => Kind::Ternary,
            "??" => Kind::Coalesce,
            operator @ ("+=" | "-=" | "*=" | "/=" | "%=" | "<<=" | ">>=" | "&=" | "|=" | "^=") => {
                Kind::CompoundAssign(operator)
            }
            _ => return Ok(left),
        };
        self.advance();
        let start = left.range.start;
        let mut children = vec![left, self.expression()?];
        if kind == Kind::Ternary {
            self.expect(":")?;
            children.push(self.expression()?);
        }
        self.finish(kind, start, children)
    }

    /// A run of the operators that bind tighter than `above`.
    fn infix(&mut self, above: u8) -> Parsed {
        let mut left = self.prefix()?;
        while let Some(level) = precedence(self.fixed()).filter(|&level| level > above) {
            left = self.infix_operation(left, level)?;
        }
        Ok(left)
    }

    fn infix_operation(&mut self, left: Node, level: u8) -> Parsed {
        let kind = match self.fixed() {
            "&&" => Kind::And,
            "||" => Kind::Or,
            "as" => Kind::As,
            operator @ ("is" | "!is") => Kind::Is { negated: operator == "!is" },
            operator => Kind::Binary(operator),
        };
        self.advance();
        let right = if matches!(kind, Kind::As | Kind::Is { .. }) { self.type_node() } else { self.infix(level) }?;
        self.finish(kind, left.range.start, vec![left, right])
    }

    fn prefix(&mut self) -> Parsed {
        match self.fixed() {
            operator @ ("!" | "~" | "-" | "+") => self.prefix_operation(operator),
            _ => self.primary().and_then(|operand| self.postfix(operand)),
        }
    }

    fn prefix_operation(&mut self, operator: &'static str) -> Parsed {
        let start = self.advance().start;
        let operand = self.nested(Self::prefix)?;
        match (operator, operand.kind) {
            ("-" | "+", Kind::Integer) => self.finish(Kind::Integer, start, Vec::new()),
            _ => self.finish(Kind::Unary(operator), start, vec![operand]),
        }
    }

    fn postfix(&mut self, mut operand: Node) -> Parsed {
        let start = operand.range.start;
        loop {
            let (kind, children) = if self.at("(") {
                (Kind::Call, vec![operand, self.list_node(Kind::Arguments, ["(", ")"], Self::argument)?])
            } else if self.eat("!") {
                (Kind::NotNull, vec![operand])
            } else if self.eat(".") {
                (Kind::Member, vec![operand, self.member_name()?])
            } else {
                return Ok(operand);
            };
            operand = self.finish(kind, start, children)?;
        }
    }

    fn member_name(&mut self) -> Parsed {
        if self.token.class == Class::Integer {
            return Ok(self.leaf(Kind::Name));
        }
        self.name().inspect(|_| self.skip_instantiation())
    }

    fn argument(&mut self) -> Parsed {
        let keyword = self.token.start;
        let mutate = self.eat("mutate");
        let value = self.expression()?;
        self.finish(Kind::Argument { mutate }, keyword, vec![value])
    }

    fn primary(&mut self) -> Parsed {
        let literal = match self.token.class {
            Class::Name | Class::Fixed("self") => return self.named(),
            Class::Fixed("(") => return self.parenthesized(),
            Class::Fixed("[") => return self.brackets(),
            Class::Fixed("{") => return self.object(Node::leaf(Kind::Absent, self.token.start..self.token.start)),
            Class::Fixed("match") => return self.match_expression(),
            Class::Fixed("fun") => return self.lambda(),
            Class::Fixed("lazy") => return self.lazy(),
            Class::Fixed("_") => Kind::Underscore,
            Class::Fixed("true") => Kind::Bool(true),
            Class::Fixed("false") => Kind::Bool(false),
            Class::Fixed("null") => Kind::Null,
            Class::Integer => Kind::Integer,
            Class::String => Kind::String,
            _ => return Err(self.error(Problem::Expected("an expression"))),
        };
        Ok(self.leaf(literal))
    }

    /// A reference, or the type that opens an object or array literal.
    fn named(&mut self) -> Parsed {
        let is_self = self.at("self");
        let name = self.leaf(Kind::Name);
        let start = name.range.start;
        if !is_self {
            self.skip_instantiation();
        }
        match self.fixed() {
            "{" if !is_self => self.object(Node::leaf(Kind::Type, start..self.end)),
            "[" if !is_self => self.brackets(),
            _ => self.finish(Kind::Reference, start, vec![name]),
        }
    }

    fn parenthesized(&mut self) -> Parsed {
        let mut tensor = self.list_node(Kind::Tensor, ["(", ")"], Self::expression)?;
        Ok(match tensor.children.len() {
            1 => Node { range: tensor.range, ..tensor.children.remove(0) },
            _ => tensor,
        })
    }

    fn brackets(&mut self) -> Parsed {
        self.list_node(Kind::Brackets, ["[", "]"], Self::expression)
    }

    fn object(&mut self, type_name: Node) -> Parsed {
        let fields = self.list_node(Kind::Fields, ["{", "}"], |parser| {
            let name = parser.name()?;
            let start = name.range.start;
            let children = if parser.eat(":") {
                vec![name, parser.expression()?]
            } else {
                vec![parser.finish(Kind::Reference, start, vec![name])?]
            };
            parser.finish(Kind::Field, start, children)
        })?;
        self.finish(Kind::Object, type_name.range.start, vec![type_name, fields])
    }

    fn lazy(&mut self) -> Parsed {
        let start = self.advance().start;
        let value = self.expression()?;
        self.finish(Kind::Lazy, start, vec![value])
    }

    fn lambda(&mut self) -> Parsed {
        let start = self.advance().start;
        let children = vec![self.parameters()?, self.optional(":", Self::type_node)?, self.block()?];
        self.finish(Kind::Lambda, start, children)
    }

    fn match_expression(&mut self) -> Parsed {
        let start = self.advance().start;
        self.expect("(")?;
        let mut children = vec![if self.at("var") || self.at("val") { self.declaration() } else { self.expression() }?];
        self.expect(")")?;
        self.expect("{")?;
        while !self.eat("}") {
            children.push(self.arm()?);
            self.eat(",");
        }
        self.finish(Kind::Match, start, children)
    }

    fn arm(&mut self) -> Parsed {
        let start = self.token.start;
        let pattern = match self.type_before("=>") {
            Some(type_node) => type_node,
            None => {
                let pattern = if self.at("else") { self.leaf(Kind::Else) } else { self.expression()? };
                self.expect("=>")?;
                pattern
            }
        };
        let body = self.statement()?;
        self.finish(Kind::Arm, start, vec![pattern, body])
    }
}
