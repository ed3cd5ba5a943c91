//! Reads the part of Fift that assembly is written in.
//!
//! Fift is a stack language, and so is this reader: operands wait on a stack for their word, which lays its code out at
//! once. Open blocks are a list, not recursion. The work is bounded by the length of the text, and by a count of the
//! steps that its loops and definitions take.

mod arithmetic;
mod blocks;
mod control;
mod data;
mod emit;
mod lexer;
mod program;
mod stack;
mod words;

use std::rc::Rc;

use num_bigint::BigInt;
use rustc_hash::FxHashMap;

use self::blocks::OpenBlock;
use self::control::{Quotation, Step, WordList, abort_if};
use self::data::Appendix;
pub use self::lexer::words;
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
    open_blocks: Vec<OpenBlock>,
    programs: Vec<Program<'a>>,
    remove_unused: bool,
    real_marks: bool,
    rules: Rules,
    /// The words that the text has defined.
    definitions: FxHashMap<Rc<str>, Rc<Quotation>>,
    definitions_go_to: WordList,
    variables: Vec<Value>,
    /// How many quotations are running.
    calls: u16,
    /// What is spent of the limit on steps.
    steps: usize,
}

impl<'a> Interpreter<'a> {
    fn new(text: &'a str, real_marks: bool) -> Self {
        Self {
            lexer: Lexer::new(text),
            stack: Stack::default(),
            writer: Writer::default(),
            open_blocks: Vec::new(),
            programs: Vec::new(),
            remove_unused: true,
            real_marks,
            rules: Rules::default(),
            definitions: FxHashMap::default(),
            definitions_go_to: WordList::Program,
            variables: Vec::new(),
            calls: 0,
            steps: 0,
        }
    }

    fn run(mut self) -> Result<Assembly, Error> {
        self.read().map_err(|kind| self.lexer.error(self.lexer.position, kind))?;
        if let Some(open) = self.open_blocks.last() {
            let unclosed = ErrorKind::Structure(format!("this `{}` is never closed", open.word));
            return Err(self.lexer.error(open.position, unclosed));
        }
        self.result().map_err(|kind| self.lexer.error(self.lexer.position, kind))
    }

    fn read(&mut self) -> Result {
        while let Some(token) = self.lexer.token()? {
            let step = self.resolve(token, 0)?;
            self.perform(step)?;
        }
        Ok(())
    }

    /// What a token does, inside `depth` quotations.
    #[inline]
    fn resolve(&mut self, token: Token<'a>, depth: u16) -> Result<Step> {
        let with_string = |string: &str, name, word| {
            Quotation::new(vec![Step::Push(Value::String(string.into())), Step::Run(name, word)]).map(Step::Call)
        };
        let value = match token {
            Token::Word("{") => Value::Quotation(self.read_quotation(depth)?),
            Token::Word(":") => return Ok(Step::Name(self.name_after(":")?.into())),
            Token::Word("'") => {
                let name = self.name_after("'")?;
                Value::Quotation(Quotation::new(vec![self.look_up(name)?])?)
            }
            Token::Word(name) => return self.look_up(name),
            Token::Abort(message) => return with_string(message, "abort\"", Word::Control(abort_if)),
            Token::Suffix(suffix) => return with_string(suffix, "+\"", WORDS["$+"]),
            Token::Print => return Quotation::new(Vec::new()).map(Step::Call),
            Token::String(string) => Value::String(string.into()),
            Token::Bits(digits, digit_bits) => Value::Slice(Box::new(read_bits(digits, digit_bits).ok_or(
                ErrorKind::Literal("a slice literal takes at most 1023 bits, in hex for `x{` and binary for `b{`"),
            )?)),
            Token::Bytes(digits) => Value::Bytes(
                hex::decode(digits).map_err(|_| ErrorKind::Literal("`B{` takes pairs of hex digits"))?.into(),
            ),
        };
        Ok(Step::Push(value))
    }

    #[inline]
    fn look_up(&mut self, name: &str) -> Result<Step> {
        if let Some(meaning) = self.definitions.get(name) {
            return Ok(Step::Call(meaning.clone()));
        } else if let Some(value) = self.constant(name)? {
            return Ok(Step::Push(value));
        } else if let Some((&name, &word)) = WORDS.get_key_value(name) {
            return Ok(Step::Run(name, word));
        }
        let id = self.programs.last_mut().and_then(|program| program.entry_point(name));
        Ok(Step::Push(Value::small(id.ok_or_else(|| ErrorKind::unknown(name))?)))
    }

    fn name_after(&mut self, word: &str) -> Result<&'a str> {
        self.lexer.word().ok_or_else(|| ErrorKind::Structure(format!("`{word}` needs a name after it")))
    }

    #[inline]
    fn perform(&mut self, step: Step) -> Result {
        match step {
            Step::Push(value) => self.stack.push(value),
            Step::Run(name, word) => self.word(name, word)?,
            Step::Call(quotation) => self.execute(&quotation)?,
            Step::Name(name) => {
                self.stack.word = ":";
                let meaning = self.stack.quotation()?;
                self.define(name, meaning)?;
            }
        }
        Ok(())
    }

    fn result(&mut self) -> Result<Assembly> {
        match (self.stack.height(), self.writer.is_untouched()) {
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

    fn word(&mut self, name: &'static str, word: Word) -> Result {
        self.stack.word = name;
        match word {
            Word::Register(register) => self.stack.push(Value::Number(register)),
            Word::Compute(computation) => {
                self.spend(self.stack.text_on_top())?;
                computation(&mut self.stack)?;
            }
            Word::Control(control) => control(self)?,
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
                self.stack.at_least(2)?;
                let (code, id) = (self.stack.code(Shape::Slice)?, self.stack.small(i64::MIN, i64::MAX)?);
                self.program()?.define(id, definition.routine(code))?;
            }
            Word::RemoveUnused(remove) => self.remove_unused = remove,
        }
        Ok(())
    }

    fn in_code(&self) -> Result {
        match self.open_blocks.last() {
            Some(OpenBlock { opener: None, .. }) => {
                Err(ErrorKind::Structure(format!("`{}` is in a program but in no procedure", self.stack.word)))
            }
            _ => Ok(()),
        }
    }

    fn program(&mut self) -> Result<&mut Program<'a>> {
        let word = self.stack.word;
        self.programs.last_mut().ok_or_else(|| ErrorKind::Structure(format!("`{word}` is outside `PROGRAM{{`")))
    }

    /// A mark may stand between an instruction's operands and its word, if they are on two lines of an `asm` body.
    fn mark(&mut self) -> Result {
        self.in_code()?;
        let id = self.stack.small(0, u32::MAX.into())?;
        if self.real_marks {
            let writer = self.writer.begin(self.stack.word, Construct::Other, self.lexer.position.line);
            return writer.simple("DEBUGMARK", &[Number::integer(id)]);
        }
        self.writer.mark(MarkId(id as u32));
        Ok(())
    }

    fn declare(&mut self, declaration: Declaration) -> Result {
        self.program()?;
        let name = self.name_after(self.stack.word)?;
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
            Some(Value::Code(code, shape)) => Some((code.clone(), *shape)),
            _ => None,
        };
        let data = appendix(&mut self.stack)?;
        if self.stack.top().is_some() {
            let mut builder = self.stack.data(Shape::Builder)?;
            builder.store_builder(&data)?;
            self.stack.push(Value::Builder(builder));
            return Ok(());
        }
        self.in_code().and_then(|()| self.stack.exactly(0))?;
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
