//! Opening and closing blocks and programs.

use std::mem;
use std::rc::Rc;

use super::control::Quotation;
use super::lexer::Position;
use super::program::Program;
use super::stack::{Shape, Value};
use super::words::{Closer, Opener};
use super::{Interpreter, Result};
use crate::assembly::{Construct, Guard};
use crate::code::Code;
use crate::error::ErrorKind;
use crate::layout::{self, Conditional, LABEL_ROOM};
use crate::limits::{LimitError, MAX_NESTING};
use crate::writer::Writer;

/// An open block or program, and what it interrupted.
pub(super) struct OpenBlock {
    pub word: &'static str,
    pub position: Position,
    /// `None` for a program.
    pub opener: Option<Opener>,
    /// The block before `}>ELSE<{`, `}>DO<{` or `}>CATCH<{`.
    first: Option<Rc<Code>>,
    /// The id of the procedure that the block defines.
    id: i64,
    outer: Writer,
    /// The block that was open, as the stack knows it.
    outer_open: Option<usize>,
    /// What the text stored in `@atend`, to run in place of closing the block.
    at_end: Option<Rc<Quotation>>,
}

impl Interpreter<'_> {
    pub(super) fn open(&mut self, opener: Option<Opener>) -> Result {
        let (mut id, mut reserved) = (0, 0);
        match opener {
            None => self.programs.push(Program::default()),
            Some(Opener::Plain) => {}
            Some(Opener::Procedure(_)) => {
                self.program()?;
                (id, reserved) = (self.stack.small(i64::MIN, i64::MAX)?, LABEL_ROOM);
            }
            // As in Fift, the outer builder is off the stack until the block has become part of it.
            Some(_) => self.in_code().and_then(|()| self.stack.take_open())?,
        }
        let (word, position) = (self.stack.word, self.lexer.position);
        let outer = mem::replace(&mut self.writer, Writer::reserving(reserved));
        self.enter(OpenBlock {
            word,
            position,
            opener,
            first: None,
            id,
            outer,
            outer_open: self.stack.open,
            at_end: None,
        })
    }

    fn enter(&mut self, open: OpenBlock) -> Result {
        if self.open_blocks.len() > MAX_NESTING.into() {
            return Err(LimitError::Nesting.into());
        }
        self.stack.put_open(open.opener.map(|_| self.open_blocks.len()));
        self.open_blocks.push(open);
        Ok(())
    }

    /// Goes back to the enclosing block. The result's `outer` is then the block that was open.
    fn leave(&mut self) -> Result<OpenBlock> {
        let word = self.stack.word;
        let mut open =
            self.open_blocks.pop().ok_or_else(|| ErrorKind::Structure(format!("`{word}` closes nothing")))?;
        if open.opener.is_some() {
            self.stack.take_open()?;
        }
        match open.opener {
            None | Some(Opener::Plain | Opener::Procedure(_)) => self.stack.open = open.outer_open,
            Some(_) => self.stack.put_open(open.outer_open),
        }
        mem::swap(&mut self.writer, &mut open.outer);
        Ok(open)
    }

    pub(super) fn at_end(&mut self) -> Result<&mut Option<Rc<Quotation>>> {
        match self.open_blocks.last_mut() {
            Some(OpenBlock { opener: Some(_), at_end, .. }) => Ok(at_end),
            _ => Err(ErrorKind::Structure("`@atend` is outside every block".to_owned())),
        }
    }

    fn cannot_close(&self, open: &OpenBlock) -> ErrorKind {
        let (closer, opener, line) = (self.stack.word, open.word, open.position.line);
        ErrorKind::Structure(format!("`{closer}` cannot close the `{opener}` of line {line}"))
    }

    pub(super) fn close_program(&mut self, shape: Shape) -> Result {
        let open = self.leave()?;
        let program = self.programs.pop().filter(|_| open.opener.is_none()).ok_or_else(|| self.cannot_close(&open))?;
        self.stack.push(Value::Code(layout::dispatcher(program.finish(self.remove_unused)?)?, shape));
        Ok(())
    }

    pub(super) fn close(&mut self, closer: Closer) -> Result {
        const END: Closer = Closer::End(Shape::Builder);
        if let Some(at_end) = self.open_blocks.last_mut().and_then(|open| open.at_end.take()) {
            if closer != END {
                return Err(ErrorKind::Structure("only `}>` can close a block whose `@atend` is replaced".to_owned()));
            }
            self.stack.push(Value::Ending);
            return self.execute(&at_end);
        }
        let mut open = self.leave()?;
        let code = mem::take(&mut open.outer).finish()?;
        let (mut word, line) = (open.word, open.position.line);
        let (opener, closer) = match (open.opener, closer) {
            (Some(Opener::Plain), Closer::As(opener)) => {
                self.in_code().and_then(|()| self.stack.exactly(0))?;
                word = self.stack.word;
                (opener, END)
            }
            (Some(opener), _) => (opener, closer),
            (None, _) => return Err(self.cannot_close(&open)),
        };
        let writer = &mut self.writer;
        match (opener, open.first.take(), closer) {
            (Opener::Plain, _, Closer::End(shape)) => {
                self.stack.push(Value::Code(code, shape));
                Ok(())
            }
            (Opener::Procedure(definition), _, END) => self.program()?.define(open.id, definition.routine(code)),
            (Opener::Conditional(Conditional { jumps: false, .. }), None, Closer::Else)
            | (Opener::While(..), None, Closer::Do)
            | (Opener::Try, None, Closer::Catch) => {
                let outer = mem::take(writer);
                self.stack.take_open()?;
                self.enter(OpenBlock { first: Some(code), outer, ..open })
            }
            (Opener::Conditional(conditional), None, END) => {
                writer.begin(word, conditional.construct(), line).conditional(conditional, code)
            }
            (Opener::Conditional(Conditional { jumps: false, guard, .. }), None, Closer::ElseRest) => {
                let conditional = Conditional::new(guard, true);
                writer.begin(word, conditional.construct(), line).conditional(conditional, code)
            }
            (Opener::Conditional(Conditional { guard: Guard::NonZero, .. }), Some(first), END) => {
                writer.begin(word, Construct::IfElse, line).if_else(first, code)
            }
            (Opener::Conditional(_), Some(first), END) => {
                writer.begin(word, Construct::IfNotElse, line).if_else(code, first).map(|()| writer.swap_held())
            }
            (Opener::Push(then, construct), _, END) => push(writer.begin(word, construct, line), [code], then),
            (Opener::While(then, _), Some(first), END) => {
                push(writer.begin(word, Construct::While, line), [first, code], Some(then))
            }
            (Opener::While(_, then), None, Closer::DoRest) => {
                push(writer.begin(word, Construct::While, line), [code], Some(then))
            }
            (Opener::Try, Some(first), END) => {
                push(writer.begin(word, Construct::Try, line), [first, code], Some("TRY"))
            }
            _ => Err(self.cannot_close(&open)),
        }
    }
}

fn push<const N: usize>(writer: &mut Writer, bodies: [Rc<Code>; N], then: Option<&'static str>) -> Result {
    bodies.into_iter().try_for_each(|body| writer.push_continuation(body))?;
    then.map_or(Ok(()), |mnemonic| writer.simple(mnemonic, &[]))
}
