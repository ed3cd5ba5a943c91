//! Fift's tokens: words between blanks, and the few literals that end at a delimiter.

use crate::error::{Error, ErrorKind};

/// Where a token starts.
#[derive(Clone, Copy, Debug)]
pub(super) struct Position {
    pub line: u32,
    offset: usize,
}

pub(super) enum Token<'a> {
    Word(&'a str),
    /// `"..."`
    String(&'a str),
    /// The digits of `x{...}` or `b{...}`, and the bits in each.
    Bits(&'a str, u16),
    /// `B{...}`
    Bytes(&'a str),
    /// `abort"..."`
    Abort(&'a str),
    /// `."..."`, which only prints.
    Print,
    /// `+"..."`
    Suffix(&'a str),
}

impl Token<'_> {
    pub fn is_word(&self, wanted: &str) -> bool {
        matches!(self, Self::Word(word) if *word == wanted)
    }
}

/// The words of a text that are outside its comments, strings and slices, each with its 1-based line. It need not be
/// a text that [`assemble`](super::assemble) takes.
pub fn words(text: &str) -> impl Iterator<Item = (u32, &str)> {
    let mut lexer = Lexer::new(text);
    std::iter::from_fn(move || {
        loop {
            match lexer.token() {
                Ok(None) => return None,
                Ok(Some(Token::Word(word))) => return Some((lexer.position.line, word)),
                Ok(Some(_)) | Err(_) => {}
            }
        }
    })
}

pub(super) struct Lexer<'a> {
    text: &'a str,
    offset: usize,
    line: u32,
    /// LF, unless the text has none. A CR inside a line is a blank, and a compiler's comments may quote one.
    line_end: char,
    /// The start of the latest token.
    pub position: Position,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let line_end = if text.contains('\n') { '\n' } else { '\r' };
        let mut lexer = Self { text, offset: 0, line: 1, line_end, position: Position { line: 1, offset: 0 } };
        if text.starts_with("#!") {
            lexer.skip_line();
        }
        lexer
    }

    pub fn error(&self, position: Position, kind: ErrorKind) -> Error {
        let before = &self.text[..position.offset];
        let column = before.chars().rev().take_while(|&letter| letter != '\n').count() + 1;
        Error { line: position.line, column: column as u32, kind }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    fn skip_line(&mut self) {
        self.offset += self.rest().find(self.line_end).unwrap_or(self.rest().len());
    }

    /// The next run of letters, whatever they are.
    #[inline]
    pub fn word(&mut self) -> Option<&'a str> {
        let bytes = self.text.as_bytes();
        let mut start = self.offset;
        while *bytes.get(start)? <= b' ' {
            self.line += u32::from(bytes[start] == b'\n');
            start += 1;
            // Most of a text is indentation.
            if let Some(&next) = bytes[start..].first_chunk() {
                start += (u64::from_le_bytes(next) ^ u64::from_le_bytes([b' '; 8])).trailing_zeros() as usize / 8;
            }
        }
        self.offset = start + bytes[start..].iter().position(|&byte| byte <= b' ').unwrap_or(bytes.len() - start);
        self.position = Position { line: self.line, offset: start };
        Some(&self.text[start..self.offset])
    }

    #[inline]
    pub fn token(&mut self) -> Result<Option<Token<'a>>, ErrorKind> {
        while let Some(word) = self.word() {
            return Ok(Some(match word.as_bytes() {
                [b'/', b'/', ..] => {
                    self.skip_line();
                    continue;
                }
                b"/*" => {
                    self.skip_comment()?;
                    continue;
                }
                [b'"', ..] => Token::String(self.delimited(1, '"')?),
                [b'x', b'{', ..] => Token::Bits(self.delimited(2, '}')?, 4),
                [b'b', b'{', ..] => Token::Bits(self.delimited(2, '}')?, 1),
                [b'B', b'{', ..] => Token::Bytes(self.delimited(2, '}')?),
                [b'a', b'b', b'o', b'r', b't', b'"', ..] => Token::Abort(self.delimited(6, '"')?),
                [b'.', b'"', ..] => self.delimited(2, '"').map(|_| Token::Print)?,
                [b'+', b'"', ..] => Token::Suffix(self.delimited(2, '"')?),
                _ => Token::Word(word),
            }));
        }
        Ok(None)
    }

    fn skip_comment(&mut self) -> Result<(), ErrorKind> {
        let start = self.position;
        while let Some(word) = self.word() {
            if word == "*/" {
                return Ok(());
            }
        }
        self.position = start;
        Err(ErrorKind::Literal("this comment has no `*/`"))
    }

    fn delimited(&mut self, opening: usize, closing: char) -> Result<&'a str, ErrorKind> {
        self.offset = self.position.offset + opening;
        let rest = self.rest();
        let length = rest.find([closing, '\n']).filter(|&length| rest[length..].starts_with(closing));
        let length = length.ok_or(ErrorKind::Literal("this literal is not closed on its line"))?;
        self.offset += length + 1;
        Ok(&rest[..length])
    }
}
