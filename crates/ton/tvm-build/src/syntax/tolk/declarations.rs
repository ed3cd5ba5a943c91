//! What a file declares at its top level.

use super::lexer::Class;
use super::parser::{Parsed, Parser};
use super::{Kind, Node, Problem};

/// The properties of a `contract` header whose values are types.
const TYPE_PROPERTIES: &[&str] = &[
    "emittedEvents",
    "forceAbiExport",
    "incomingExternal",
    "incomingMessages",
    "outgoingMessages",
    "storage",
    "storageAtDeployment",
    "thrownErrors",
];

/// Reads the children of a declaration or member.
type Parts<P> = fn(&mut P) -> Parsed<Vec<Node>>;

impl Parser<'_> {
    pub fn file(mut self) -> Parsed {
        let mut declarations = Vec::new();
        while self.token.class != Class::End {
            if !self.eat(";") {
                declarations.push(self.top_level()?);
            }
        }
        self.end = self.text.len();
        self.finish(Kind::File, 0, declarations)
    }

    fn top_level(&mut self) -> Parsed {
        let start = self.token.start;
        let (kind, parts): (_, Parts<Self>) = match self.token.class {
            Class::Annotation => return self.annotation(),
            Class::Fixed("fun") => return self.function(false),
            Class::Name if self.word() == "get" => {
                self.advance();
                return self.function(true);
            }
            Class::Name if self.word() == "contract" => (Kind::Contract, Self::contract),
            Class::Fixed("tolk") => (Kind::Version, Self::version),
            Class::Fixed("import") => (Kind::Import, |parser| Ok(vec![parser.string()?])),
            Class::Fixed("global") => (Kind::Global, |parser| Ok(vec![parser.name()?, parser.declared_type()?])),
            Class::Fixed("const") => (Kind::Constant, Self::constant),
            Class::Fixed("type") => (Kind::TypeAlias, Self::type_alias),
            Class::Fixed("struct") => (Kind::Struct, Self::structure),
            Class::Name if self.word() == "enum" => (Kind::Enum, Self::enumeration),
            _ => return Err(self.error(Problem::Expected("a declaration"))),
        };
        self.advance();
        let children = parts(self)?;
        self.finish(kind, start, children)
    }

    pub fn word(&self) -> &str {
        self.text[self.token.start..self.token.next].trim_matches('`')
    }

    fn string(&mut self) -> Parsed {
        self.leaf_of(Class::String, Kind::String, "a string")
    }

    fn integer(&mut self) -> Parsed {
        self.leaf_of(Class::Integer, Kind::Integer, "an integer")
    }

    fn declared_type(&mut self) -> Parsed {
        self.expect(":")?;
        self.type_node()
    }

    fn annotation(&mut self) -> Parsed {
        let argument = if self.word() == "@abi.clientType" { Self::type_node } else { Self::expression };
        let start = self.advance().start;
        let arguments = if self.at("(") { self.list(["(", ")"], argument)? } else { Vec::new() };
        self.finish(Kind::Annotation, start, arguments)
    }

    fn version(&mut self) -> Parsed<Vec<Node>> {
        self.integer()?;
        while self.eat(".") {
            self.integer()?;
        }
        Ok(Vec::new())
    }

    fn constant(&mut self) -> Parsed<Vec<Node>> {
        let (name, declared) = (self.name()?, self.optional(":", Self::type_node)?);
        self.expect("=")?;
        Ok(vec![name, declared, self.expression()?])
    }

    fn type_alias(&mut self) -> Parsed<Vec<Node>> {
        let name = self.name()?;
        self.skip_type_parameters()?;
        self.expect("=")?;
        Ok(vec![name, if self.at("builtin") { self.leaf(Kind::Builtin) } else { self.type_node()? }])
    }

    /// Appends the members between braces, where separators are optional.
    fn members(&mut self, mut children: Vec<Node>, kind: Kind, parts: Parts<Self>) -> Parsed<Vec<Node>> {
        self.expect("{")?;
        while !self.eat("}") {
            let start = self.token.start;
            let member = parts(self)?;
            children.push(self.finish(kind, start, member)?);
            let _ = self.eat(",") || self.eat(";");
        }
        Ok(children)
    }

    fn contract(&mut self) -> Parsed<Vec<Node>> {
        let header = vec![self.name()?];
        self.members(header, Kind::Field, |parser| {
            let value = if TYPE_PROPERTIES.contains(&parser.word()) { Self::type_node } else { Self::expression };
            let name = parser.name()?;
            parser.expect(":")?;
            Ok(vec![name, value(parser)?])
        })
    }

    fn structure(&mut self) -> Parsed<Vec<Node>> {
        let opcode = self.optional("(", |parser| {
            let opcode = parser.integer()?;
            parser.expect(")").map(|()| opcode)
        })?;
        let header = vec![opcode, self.name()?];
        self.skip_type_parameters()?;
        if !self.at("{") {
            return Ok(header);
        }
        self.members(header, Kind::StructField, |parser| {
            while parser.token.class == Class::Annotation {
                parser.annotation()?;
            }
            // Any word before the last is a modifier.
            let mut name = parser.name()?;
            while parser.token.class == Class::Name {
                name = parser.name()?;
            }
            Ok(vec![name, parser.declared_type()?, parser.optional("=", Self::expression)?])
        })
    }

    fn enumeration(&mut self) -> Parsed<Vec<Node>> {
        let header = vec![self.name()?, self.optional(":", Self::type_node)?];
        self.members(header, Kind::EnumMember, |parser| {
            Ok(vec![parser.name()?, parser.optional("=", Self::expression)?])
        })
    }

    fn function(&mut self, getter: bool) -> Parsed {
        let start = self.token.start;
        // Before Tolk 1.0, `get` could stand without it.
        if !(self.eat("fun") || getter) {
            self.expect("fun")?;
        }
        let receiver = self.type_before(".").unwrap_or_else(|| self.absent());
        let name = self.name()?;
        self.skip_type_parameters()?;
        let parameters = self.parameters()?;
        let returns = self.optional(":", Self::type_node)?;
        let body = match self.fixed() {
            "builtin" => self.leaf(Kind::Builtin),
            "asm" => self.asm()?,
            // From Tolk 1.5 on, a file that only describes a contract may leave it out.
            _ if getter && !self.at("{") => self.absent(),
            _ => self.block()?,
        };
        self.finish(Kind::Function { getter }, start, vec![receiver, name, parameters, returns, body])
    }

    pub fn parameters(&mut self) -> Parsed {
        self.list_node(Kind::Parameters, ["(", ")"], |parser| {
            let start = parser.token.start;
            let mutate = parser.eat("mutate");
            let name = if parser.at("self") { parser.leaf(Kind::Name) } else { parser.name_or_underscore()? };
            let children = vec![name, parser.optional(":", Self::type_node)?, parser.optional("=", Self::expression)?];
            parser.finish(Kind::Parameter { mutate }, start, children)
        })
    }

    fn asm(&mut self) -> Parsed {
        let start = self.advance().start;
        // `(b a -> 1 0)` reorders arguments and results.
        if self.eat("(") {
            while matches!(self.token.class, Class::Name | Class::Integer | Class::Fixed("self" | "->")) {
                self.advance();
            }
            self.expect(")")?;
        }
        let mut lines = vec![self.string()?];
        while self.token.class == Class::String {
            lines.push(self.string()?);
        }
        self.finish(Kind::Asm, start, lines)
    }
}
