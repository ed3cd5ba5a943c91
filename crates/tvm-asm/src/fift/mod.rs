//! Reads the part of Fift that assembly is written in.
//!
//! Fift is a stack language, and so is this reader: operands wait on a stack for their word, which lays its code out at
//! once. Open blocks are a list, not recursion. No word defines another and none loops, so the work is bounded by the
//! length of the text.

mod blocks;
mod data;
mod emit;
mod lexer;
mod program;
mod stack;
mod words;

use num_bigint::BigInt;

use self::blocks::Frame;
use self::data::Appendix;
use self::lexer::{Lexer, Token};
use self::program::Program;
pub use self::program::entry_point_id;
pub(crate) use self::program::entry_point_name;
use self::stack::{Shape, Stack, Value};
use self::words::{Declaration, WORDS, Word};
use crate::assembly::{Assembly, Construct};
use crate::code::Reference;
use crate::error::{Error, ErrorKind};
use crate::layout::Rules;
use crate::literal::{read_bits, split_integer};
use crate::place::MarkId;
use crate::placement::{place, place_cell};
use crate::table::Number;
use crate::writer::Writer;

type Result<T = (), E = ErrorKind> = std::result::Result<T, E>;

/// Assembles Fift text into the cells that the official assembler gives. Marks take no bits.
///
/// The text is a `PROGRAM{ ... }END>c`, a `<{ ... }>c`, any other cell, or bare instructions.
pub fn assemble(text: &str) -> Result<Assembly, Error> {
    Interpreter::new(text, false).run()
}

/// Like [`assemble`], but as some version of the official assembler does it.
pub fn assemble_by(text: &str, rules: Rules) -> Result<Assembly, Error> {
    Interpreter { rules, ..Interpreter::new(text, false) }.run()
}

/// Like [`assemble`], but every mark becomes a real `DEBUGMARK` instruction, which no network runs.
pub fn assemble_with_real_marks(text: &str) -> Result<Assembly, Error> {
    Interpreter::new(text, true).run()
}

struct Interpreter<'a> {
    lexer: Lexer<'a>,
    stack: Stack,
    /// The innermost open block, or the bare instructions outside all blocks.
    writer: Writer,
    frames: Vec<Frame>,
    programs: Vec<Program<'a>>,
    remove_unused: bool,
    real_marks: bool,
    rules: Rules,
}

impl<'a> Interpreter<'a> {
    fn new(text: &'a str, real_marks: bool) -> Self {
        Self {
            lexer: Lexer::new(text),
            stack: Stack::default(),
            writer: Writer::default(),
            frames: Vec::new(),
            programs: Vec::new(),
            remove_unused: true,
            real_marks,
            rules: Rules::default(),
        }
    }

    fn run(mut self) -> Result<Assembly, Error> {
        self.read().map_err(|kind| self.lexer.error(self.lexer.position, kind))?;
        if let Some(frame) = self.frames.last() {
            let unclosed = ErrorKind::Structure(format!("this `{}` is never closed", frame.word));
            return Err(self.lexer.error(frame.position, unclosed));
        }
        self.result().map_err(|kind| self.lexer.error(self.lexer.position, kind))
    }

    fn read(&mut self) -> Result {
        while let Some(token) = self.lexer.token()? {
            let value = match token {
                Token::Word(word) => match self.constant(word)? {
                    Some(value) => value,
                    None => {
                        self.word(word)?;
                        continue;
                    }
                },
                Token::String(string) => Value::String(string.into()),
                Token::Bits(digits, digit_bits) => Value::Slice(Box::new(read_bits(digits, digit_bits).ok_or(
                    ErrorKind::Literal("a slice literal takes at most 1023 bits, in hex for `x{` and binary for `b{`"),
                )?)),
                Token::Bytes(digits) => Value::Bytes(
                    hex::decode(digits).map_err(|_| ErrorKind::Literal("`B{` takes pairs of hex digits"))?.into(),
                ),
            };
            self.stack.push(value);
        }
        Ok(())
    }

    fn result(&mut self) -> Result<Assembly> {
        match (self.stack.depth(), self.writer.is_untouched()) {
            (0, true) => Err(ErrorKind::Structure("the text holds no code".to_owned())),
            (0, false) => place(&*std::mem::take(&mut self.writer).finish()?),
            (1, true) => match self.stack.pop()? {
                Value::Code(code, _) => place(&code),
                Value::Cell(cell) => place_cell(cell),
                Value::Builder(data) | Value::Slice(data) => place_cell(data.build()?),
                other => Err(ErrorKind::Structure(format!("the text ends with {}, not code", other.describe()))),
            },
            _ => {
                let last = self.stack.pop()?.describe();
                Err(ErrorKind::Structure(format!("the text ends with {last} left over; operands go before their word")))
            }
        }
    }

    /// A number, or a name that the program declared.
    #[inline]
    fn constant(&self, word: &str) -> Result<Option<Value>> {
        let Some((negative, digits, radix)) = split_integer(word) else {
            return Ok(self.programs.last().and_then(|program| program.constant(word)).map(Value::small));
        };
        if let Ok(value) = i64::from_str_radix(digits, radix) {
            return Ok(Some(Value::small(if negative { -value } else { value })));
        }
        // Parsing is quadratic, and past this length the value is out of range in any radix.
        let digits = digits.trim_start_matches('0');
        let value = BigInt::parse_bytes(digits.get(..300).unwrap_or(digits).as_bytes(), radix).unwrap_or_default();
        Value::integer(if negative { -value } else { value }).map(Some)
    }

    fn word(&mut self, name: &str) -> Result {
        let Some((&name, &word)) = WORDS.get_key_value(name) else {
            let id = self.programs.last_mut().and_then(|program| program.entry_point(name));
            self.stack.push(Value::small(id.ok_or_else(|| ErrorKind::unknown(name))?));
            return Ok(());
        };
        self.stack.word = name;
        match word {
            Word::Register(register) => self.stack.push(Value::Number(register)),
            Word::Compute(computation) => computation(&mut self.stack)?,
            Word::Append(appendix) => self.append(appendix)?,
            Word::Emit(emit) => {
                self.in_code()?;
                emit.run(
                    &mut self.stack,
                    &mut self.writer,
                    self.programs.last_mut(),
                    self.lexer.position.line,
                    self.rules,
                )?;
            }
            Word::Mark => self.mark()?,
            Word::Open(opener) => self.open(Some(opener))?,
            Word::Close(closer) => self.close(closer)?,
            Word::OpenProgram => self.open(None)?,
            Word::CloseProgram(shape) => self.close_program(shape)?,
            Word::Declare(declaration) => self.declare(declaration)?,
            Word::Define(definition) => {
                self.stack.exactly(2)?;
                let (code, id) = (self.stack.code(Shape::Slice)?, self.stack.small(i64::MIN, i64::MAX)?);
                self.program()?.define(id, definition.routine(code))?;
            }
            Word::RemoveUnused(remove) => self.remove_unused = remove,
        }
        Ok(())
    }

    fn in_code(&self) -> Result {
        match self.frames.last() {
            Some(Frame { opener: None, .. }) => {
                Err(ErrorKind::Structure(format!("`{}` is in a program but in no procedure", self.stack.word)))
            }
            _ => Ok(()),
        }
    }

    fn program(&mut self) -> Result<&mut Program<'a>> {
        let word = self.stack.word;
        self.programs.last_mut().ok_or_else(|| ErrorKind::Structure(format!("`{word}` is outside `PROGRAM{{`")))
    }

    fn mark(&mut self) -> Result {
        self.in_code().and_then(|()| self.stack.exactly(1))?;
        let id = self.stack.small(0, u32::MAX.into())?;
        if self.real_marks {
            let writer = self.writer.begin(self.stack.word, Construct::Other, self.lexer.position.line);
            return writer.simple("DEBUGMARK", &[Number::integer(id)]);
        }
        self.writer.mark(MarkId(id as u32));
        Ok(())
    }

    fn declare(&mut self, declaration: Declaration) -> Result {
        let word = self.stack.word;
        self.program()?;
        self.stack.exactly(matches!(declaration, Declaration::Method).into())?;
        let name = self.lexer.word().ok_or_else(|| ErrorKind::Structure(format!("`{word}` needs a name after it")))?;
        match declaration {
            Declaration::NewProcedure => self.program()?.new_procedure(name),
            Declaration::Procedure => self.program()?.declare_procedure(name),
            Declaration::Global => self.program()?.declare_global(name),
            Declaration::Method => {
                let id = self.stack.small(i64::MIN, i64::MAX)?;
                self.program()?.declare_method(name, id)
            }
        }
    }

    /// Appends to the builder on the stack or, without one, to the open block, past all layout rules.
    fn append(&mut self, appendix: Appendix) -> Result {
        let block = match self.stack.top() {
            Some(Value::Code(code, shape)) if self.stack.depth() == 1 => Some((code.clone(), *shape)),
            _ => None,
        };
        let data = appendix(&mut self.stack)?;
        if self.stack.depth() > 0 {
            let mut builder = self.stack.data(Shape::Builder)?;
            builder.store_builder(&data)?;
            self.stack.push(Value::Builder(builder));
            return Ok(());
        }
        self.in_code()?;
        let writer = self.writer.begin(self.stack.word, Construct::Other, self.lexer.position.line);
        match block {
            Some((code, Shape::Cell)) => writer.append_reference(Reference::Code(code)),
            Some((code, _)) => writer.append_block(code),
            None => {
                if data.size_bits() > 0 {
                    writer.start_instruction();
                }
                writer.append(&data)
            }
        }
    }
}
