//! What a FunC file declares at its top level.

use std::collections::HashMap;
use std::ops::Range;

use stackmark_map::{FileId, Inlining, Lines, Span};
use stackmark_tvm_asm::limits::descend;

use super::lexer::{Class, Token, tokens};
use super::types::Ty;
use crate::syntax::Problem;

pub(crate) type Parsed<T = ()> = Result<T, Problem>;

/// A file's tokens.
pub(crate) struct File<'a> {
    pub id: FileId,
    pub text: &'a str,
    pub lines: Lines,
    tokens: Vec<Token<'a>>,
}

impl<'a> File<'a> {
    pub fn new(id: FileId, text: &'a str) -> Self {
        Self { id, text, lines: Lines::new(text), tokens: tokens(text) }
    }

    /// The tokens that start in `range`.
    pub fn tokens_in(&self, range: Range<usize>) -> &[Token<'a>] {
        let before = |offset| self.tokens.partition_point(|token| token.range.start < offset);
        &self.tokens[before(range.start)..before(range.end)]
    }

    pub fn span(&self, range: Range<usize>) -> Span {
        Span::new(self.id, self.lines.place(self.text, range.start), self.lines.place(self.text, range.end))
    }
}

/// A place in a file's tokens.
#[derive(Clone)]
pub(crate) struct Cursor<'a> {
    pub file: &'a File<'a>,
    next: usize,
    /// Those of the function that is being read.
    pub type_variables: Vec<&'a str>,
}

/// All that has a name outside functions.
#[derive(Default)]
pub(crate) struct Declarations<'a> {
    pub signatures: HashMap<&'a str, Signature>,
    pub bodies: HashMap<&'a str, Header<'a>>,
    pub globals: HashMap<&'a str, (Span, Ty)>,
    pub constants: HashMap<&'a str, ConstantDeclaration<'a>>,
    /// The Fift of each `asm` function that takes nothing and gives one entry.
    pub sources_of_values: Vec<&'a str>,
    /// The Fift of each `asm` function that has just one string of it.
    pub instructions: HashMap<&'a str, &'a str>,
}

pub(crate) struct ConstantDeclaration<'a> {
    pub ty: Ty,
    /// At the first token of its expression.
    pub value: Cursor<'a>,
}

#[derive(Clone, Default)]
pub(crate) struct Signature {
    pub parameters: Vec<Ty>,
    pub returns: Ty,
}

/// A function whose body is yet to be read.
#[derive(Clone)]
pub(crate) struct Header<'a> {
    pub start: usize,
    pub name: Token<'a>,
    pub inlining: Inlining,
    /// Each with the token that names it, or else its last one.
    pub parameters: Vec<(Token<'a>, Ty)>,
    pub body: Cursor<'a>,
}

impl<'a> Cursor<'a> {
    pub fn new(file: &'a File<'a>) -> Self {
        Self { file, next: 0, type_variables: Vec::new() }
    }

    pub fn token(&self) -> &'a Token<'a> {
        &self.file.tokens[self.next]
    }

    /// The token that was taken last.
    pub fn last(&self) -> &'a Token<'a> {
        &self.file.tokens[self.next.saturating_sub(1)]
    }

    pub fn advance(&mut self) -> &'a Token<'a> {
        let token = self.token();
        self.next += usize::from(token.class != Class::End);
        token
    }

    /// The current keyword or punctuation; empty for any other token.
    pub fn fixed(&self) -> &'a str {
        if self.token().class == Class::Fixed { self.token().text } else { "" }
    }

    pub fn eat(&mut self, fixed: &str) -> bool {
        self.fixed() == fixed && self.advance().class == Class::Fixed
    }

    pub fn expect(&mut self, fixed: &'static str) -> Parsed {
        if self.eat(fixed) { Ok(()) } else { Err(Problem::ExpectedToken(fixed)) }
    }

    /// Skips to the next of these marks that is outside all brackets.
    pub fn skip_to(&mut self, marks: &[&str]) {
        let mut depth = 0;
        while self.token().class != Class::End && (depth > 0 || !marks.contains(&self.fixed())) {
            match self.fixed() {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" => depth -= 1,
                _ => {}
            }
            self.advance();
        }
    }

    pub fn at_type_variable(&self) -> bool {
        self.token().class == Class::Name && self.type_variables.contains(&self.token().text)
    }

    fn at_plain_name(&self) -> bool {
        matches!(self.token().class, Class::Name | Class::Method) && !self.at_type_variable()
    }

    fn ty(&mut self) -> Parsed<Ty> {
        let ty = descend(|| {
            Ok(match self.advance() {
                Token { text: "(", .. } => Ty::tensor(self.list(")", Self::ty)?),
                Token { text: "[", .. } => Ty::Tuple(self.list("]", Self::ty)?),
                Token { text: "_" | "var", .. } => Ty::Unknown,
                Token { class: Class::Name, .. } => Ty::Entry,
                token => Ty::atom(token.text).ok_or(Problem::Expected("a type"))?,
            })
        })?;
        if self.eat("->") { self.ty().map(|_| Ty::Atom("cont")) } else { Ok(ty) }
    }

    fn list<T>(&mut self, closer: &'static str, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while self.fixed() != closer && (items.is_empty() || self.eat(",")) {
            items.push(item(self)?);
        }
        self.expect(closer).map(|()| items)
    }

    /// `int name = value`, where the type may be left out.
    fn constant(&mut self) -> Parsed<(&'a str, ConstantDeclaration<'a>)> {
        let (name, mut ty) = self.typed_name()?;
        ty.refine(&Ty::Entry);
        let mut value = self.clone();
        value.advance();
        self.skip_to(&[",", ";"]);
        Ok((name.text, ConstantDeclaration { ty, value }))
    }

    /// A name with its type, either of which may be left out.
    fn typed_name(&mut self) -> Parsed<(Token<'a>, Ty)> {
        let ty = if self.at_plain_name() { Ty::Unknown } else { self.ty()? };
        let is_named = self.at_plain_name() || self.fixed() == "_";
        Ok((if is_named { self.advance().clone() } else { Token { text: "_", ..self.last().clone() } }, ty))
    }
}

impl<'a> Declarations<'a> {
    pub fn read(&mut self, cursor: &mut Cursor<'a>) -> Parsed {
        while cursor.token().class != Class::End {
            cursor.type_variables.clear();
            if cursor.eat("global") {
                for (name, ty) in cursor.list(";", Cursor::typed_name)? {
                    self.globals.entry(name.text).or_insert((cursor.file.span(name.range), Ty::Unknown)).1.refine(&ty);
                }
            } else if cursor.eat("const") {
                self.constants.extend(cursor.list(";", Cursor::constant)?);
            } else if matches!(cursor.fixed(), "#pragma" | "#include") {
                cursor.skip_to(&[";"]);
                cursor.advance();
            } else {
                self.function(cursor)?;
            }
        }
        Ok(())
    }

    fn function(&mut self, cursor: &mut Cursor<'a>) -> Parsed {
        let start = cursor.token().range.start;
        if cursor.eat("forall") {
            while !cursor.eat("->") && cursor.token().class != Class::End {
                let token = cursor.advance();
                cursor.type_variables.extend((token.class == Class::Name).then_some(token.text));
            }
        }
        let (returns, name) = (cursor.ty()?, cursor.advance().clone());
        cursor.expect("(")?;
        let parameters = cursor.list(")", Cursor::typed_name)?;
        let mut inlining = Inlining::Called;
        while !matches!(cursor.fixed(), "{" | ";" | "asm") && cursor.token().class != Class::End {
            inlining = match cursor.advance().text {
                "inline" => Inlining::Pasted,
                "inline_ref" => Inlining::Referenced,
                _ => inlining,
            };
        }

        let is_source_of_value = parameters.is_empty() && returns.width() == Some(1);
        let signature = Signature { parameters: parameters.iter().map(|(_, ty)| ty.clone()).collect(), returns };
        self.signatures.insert(name.text, signature);
        if cursor.fixed() == "{" {
            self.bodies.insert(name.text, Header { start, name, inlining, parameters, body: cursor.clone() });
            cursor.advance();
            cursor.skip_to(&["}"]);
        } else {
            let mut body = cursor.clone();
            cursor.skip_to(&[";"]);
            if is_source_of_value && body.eat("asm") && body.next + 1 == cursor.next {
                self.sources_of_values.push(body.token().text.trim_matches('"').trim());
            }
            let strings: Vec<_> = cursor.file.tokens[body.next..cursor.next]
                .iter()
                .filter(|token| token.class == Class::String)
                .collect();
            if let [fift] = strings[..] {
                self.instructions.insert(name.text, fift.text.trim_matches('"').trim());
            }
        }
        cursor.advance();
        Ok(())
    }
}
