//! The host of a library, played from a tape.
//!
//! It hands the module the values on the tape, and checks each value that the module gives against the tape. So a
//! replay that gets to the end of a call has crossed the boundary exactly as the real run did.

use std::sync::Arc;

use stackmark_interop::tape::{Crossing, Event};
use stackmark_interop::{Convention, Interface, Type, TypeKind};
use stackmark_map::target::Kind;

use super::shown::{kind_of, text_of};
use crate::error::Error;
use crate::host::Reply;

type Result<T> = wasmtime::Result<T>;

/// How a run ends that the real host stopped from within an import.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Stopped(pub String);

/// A call of an export that is about to begin.
pub(crate) struct Entry {
    pub export: usize,
    /// The bits of its wasm arguments.
    pub arguments: Vec<u64>,
}

/// How a call of an export has ended.
pub(crate) enum Left {
    Returned(Option<Kind>),
    /// With the type and the message of the exception, and of each inner one.
    Failed(String),
}

#[derive(Clone)]
pub(crate) struct Player {
    interface: Arc<Interface>,
    tape: Arc<[u8]>,
    /// The offset of the next event.
    at: usize,
    /// Whether the tape goes on after the arguments. One from the command line does not.
    is_recorded: bool,
    /// The calls in progress, outermost first.
    calls: Vec<Call>,
}

#[derive(Clone, Default)]
struct Call {
    export: usize,
    /// The import that it waits for.
    import: Option<usize>,
    /// What it has given last.
    given: Option<Given>,
    /// The exception that it has described last.
    exception: String,
}

#[derive(Clone)]
enum Given {
    Scalar(Crossing<'static>),
    Block(Arc<[u8]>),
}

impl Player {
    pub fn new(interface: Arc<Interface>, tape: Arc<[u8]>, is_recorded: bool) -> Self {
        Self { interface, tape, at: 0, is_recorded, calls: Vec::new() }
    }

    pub fn interface(&self) -> &Arc<Interface> {
        &self.interface
    }

    /// Whether an exception is on its way out of the outermost call.
    pub fn is_failing(&self) -> bool {
        matches!(&self.calls[..], [only] if !only.exception.is_empty())
    }

    /// Whether an exception that leaves the innermost call goes to an import, and so does not end the run.
    pub fn passes_exceptions_on(&self) -> bool {
        matches!(&self.calls[..], [_, .., inner] if self.interface.exports[inner.export].signature.convention == Convention::Loader)
    }

    /// Begins the call that is next on the tape.
    pub fn enter(&mut self) -> Result<Entry> {
        let interface = self.interface.clone();
        let Some(Event::Call(index)) = self.peek() else { return Err(self.departure("makes no more calls")) };
        let export = interface.exports.get(index as usize).ok_or_else(|| self.departure("has no such export"))?;
        self.skip();
        self.calls.push(Call { export: index as usize, ..Call::default() });
        let mut arguments = Vec::new();
        if export.signature.convention == Convention::Plain {
            for parameter in &export.signature.parameters {
                arguments.push(self.take_plain(parameter.ty)?);
            }
        }
        Ok(Entry { export: index as usize, arguments })
    }

    /// Ends the innermost call, whose wasm function has given `result`.
    pub fn leave(&mut self, result: Option<u64>) -> Result<Left> {
        let interface = self.interface.clone();
        let signature = &interface.exports[self.innermost()?.export].signature;
        if signature.convention == Convention::Plain
            && let Some((ty, bits)) = signature.result.zip(result)
        {
            self.give(of_bits(ty, bits))?;
        }
        let has_failed = signature.convention == Convention::Loader && result != Some(0);
        match has_failed {
            true => self.expect(Event::Failure, "ends in an exception"),
            false => self.expect(Event::Return, "returns"),
        }?;

        let Call { given, exception, .. } = self.calls.pop().unwrap_or_default();
        if has_failed {
            return Ok(Left::Failed(exception));
        }
        Ok(Left::Returned(signature.result.zip(given).and_then(|(ty, given)| match given {
            Given::Scalar(value) => kind_of(ty, value),
            Given::Block(block) => kind_of(ty, Crossing::Block(&block)),
        })))
    }

    /// Checks that the real instance stopped too, where this one has trapped or exited.
    pub fn confirm_stop(&self, how: &str) -> Result<()> {
        if self.is_recorded && !matches!(self.peek(), Some(Event::Stop(_))) {
            return Err(self.departure(&format!("stops ({how})")));
        }
        Ok(())
    }

    /// Carries out one of the functions through which values cross. `overlay/runtime/Boundary.cs` explains them.
    pub fn carry(&mut self, name: &str, arguments: &[u64], memory: &mut [u8]) -> Result<Reply> {
        let outside = || Error::Foreign("it passes its loader an address outside its memory");
        let range = |address: u64, size: u64| address as usize..(address + size) as usize;
        let result = match (name, arguments) {
            ("take_number", []) => Some(self.take_plain(Type { kind: TypeKind::Double, nullable: false })?),
            ("take_long", []) => Some(self.take_plain(Type { kind: TypeKind::Long, nullable: false })?),
            ("take_size", []) => Some(self.take_size()?.into()),
            ("take_block", &[address, size]) => {
                self.take_block(memory.get_mut(range(address, size)).ok_or_else(outside)?).map(|()| None)?
            }
            ("give_number", &[bits]) => self.give(Crossing::Number(f64::from_bits(bits))).map(|()| None)?,
            ("give_long", &[bits]) => self.give(Crossing::Long(bits as i64)).map(|()| None)?,
            ("give_null", []) => self.give(Crossing::Null).map(|()| None)?,
            ("give_block", &[address, size]) => {
                let block = memory.get(range(address, size)).ok_or_else(outside)?;
                self.expect(Event::Value(Crossing::Block(block)), "gives another value")?;
                self.innermost()?.given = Some(Given::Block(block.into()));
                None
            }
            ("give_exception", &[depth, name, name_size, message, message_size]) => {
                let name = memory.get(range(name, name_size)).ok_or_else(outside)?;
                let message = memory.get(range(message, message_size)).ok_or_else(outside)?;
                self.give_exception(depth == 0, name, message).map(|()| None)?
            }
            ("call", &[index]) => return self.call_import(index as usize, &[]),
            _ => return Err(Error::UnknownImport(name.to_owned()).into()),
        };
        Ok(Reply::Value(result))
    }

    /// Calls the import with this index. Only a plain one has `arguments`.
    pub fn call_import(&mut self, index: usize, arguments: &[u64]) -> Result<Reply> {
        let interface = self.interface.clone();
        let import = interface.imports.get(index).ok_or(Error::Foreign("it calls an import that it does not list"))?;
        if !self.is_recorded {
            return Err(Error::NoAnswer(import.to_string()).into());
        }
        for (parameter, &bits) in import.signature.parameters.iter().zip(arguments) {
            self.give(of_bits(parameter.ty, bits))?;
        }
        self.expect(Event::Import(index as u32), "calls an import")?;
        self.innermost()?.import = Some(index);
        self.resume()
    }

    /// Goes on with the import that the innermost call waits for: to its next call of an export, or to its end.
    pub fn resume(&mut self) -> Result<Reply> {
        let interface = self.interface.clone();
        let index = self.innermost()?.import.ok_or_else(|| self.departure("is in no import"))?;
        let signature = &interface.imports[index].signature;
        let has_thrown = match (self.peek(), signature.convention) {
            (Some(Event::Call(_)), _) => return self.enter().map(Reply::Enter),
            (Some(Event::Stop(reason)), _) => return Err(Stopped(String::from_utf8_lossy(reason).into()).into()),
            (Some(Event::Answer), _) => false,
            (Some(Event::Throw), Convention::Loader) => true,
            _ => return Err(self.departure("waits for an import")),
        };
        self.skip();
        self.innermost()?.import = None;
        Ok(Reply::Value(match signature.convention {
            Convention::Loader => Some(has_thrown.into()),
            Convention::Plain => signature.result.map(|ty| self.take_plain(ty)).transpose()?,
        }))
    }

    /// Whether the tape has the clocks' readings and the random bytes, each as a block.
    pub fn has_inputs(&self) -> bool {
        self.is_recorded
    }

    pub fn take_block(&mut self, buffer: &mut [u8]) -> Result<()> {
        match self.peek() {
            Some(Event::Value(Crossing::Block(block))) if block.len() == buffer.len() => buffer.copy_from_slice(block),
            _ => return Err(self.departure("asks for some bytes")),
        }
        self.skip();
        Ok(())
    }

    fn take_size(&mut self) -> Result<u32> {
        match self.peek() {
            Some(Event::Value(Crossing::Null)) => {
                self.skip();
                Ok(u32::MAX)
            }
            Some(Event::Value(Crossing::Block(block))) => Ok(block.len() as u32),
            Some(Event::Value(_)) => Ok(0),
            _ => Err(self.departure("asks for a value")),
        }
    }

    /// The bits of the next value as a wasm parameter.
    fn take_plain(&mut self, Type { kind, .. }: Type) -> Result<u64> {
        let bits = match (self.peek(), kind) {
            (Some(Event::Value(Crossing::Long(bits))), _) if kind.is_big() => bits as u64,
            (Some(Event::Value(Crossing::Number(number))), TypeKind::Double) => number.to_bits(),
            (Some(Event::Value(Crossing::Number(number))), TypeKind::Float) => (number as f32).to_bits().into(),
            (Some(Event::Value(Crossing::Number(number))), _) if !kind.is_big() => (number as i64 as u32).into(),
            _ => return Err(self.departure("asks for a number")),
        };
        self.skip();
        Ok(bits)
    }

    fn give(&mut self, value: Crossing<'static>) -> Result<()> {
        self.expect(Event::Value(value), "gives another value")?;
        self.innermost()?.given = Some(Given::Scalar(value));
        Ok(())
    }

    fn give_exception(&mut self, is_outermost: bool, name: &[u8], message: &[u8]) -> Result<()> {
        for block in [name, message] {
            self.expect(Event::Value(Crossing::Block(block)), "throws another exception")?;
        }
        // This is how .NET reports one that is not handled.
        let exception = &mut self.innermost()?.exception;
        if is_outermost {
            exception.clear()
        } else {
            exception.push_str("\n ---> ")
        }
        *exception += &text_of(name);
        if !message.is_empty() {
            *exception += &format!(": {}", text_of(message));
        }
        Ok(())
    }

    /// Passes an event that the module causes. `doing` says what it does if the tape has another.
    fn expect(&mut self, event: Event<'_>, doing: &str) -> Result<()> {
        if !self.is_recorded {
            return Ok(());
        }
        let is_same = match (self.peek(), event) {
            (Some(Event::Value(recorded)), Event::Value(given)) => recorded.is_same(given),
            (recorded, _) => recorded == Some(event),
        };
        if !is_same {
            return Err(self.departure(doing));
        }
        self.skip();
        Ok(())
    }

    fn departure(&self, doing: &str) -> wasmtime::Error {
        Error::Departed(match self.peek() {
            // A JavaScript engine has a much smaller stack than ours, so only there may a deep recursion overflow.
            Some(Event::Stop(reason)) => {
                format!("its engine stopped it ({}), and the replay gets further", String::from_utf8_lossy(reason))
            }
            _ => format!("the replay {doing} where the recorded run did not"),
        })
        .into()
    }

    fn peek(&self) -> Option<Event<'_>> {
        Event::read(&self.tape[self.at..]).map(|(event, _)| event)
    }

    fn skip(&mut self) {
        self.at += Event::read(&self.tape[self.at..]).map_or(0, |(_, size)| size);
    }

    fn innermost(&mut self) -> Result<&mut Call> {
        Ok(self.calls.last_mut().ok_or(Error::Foreign("it calls its loader from outside any export"))?)
    }
}

/// A wasm value as JavaScript gets it, which takes every 32-bit integer for signed.
fn of_bits(Type { kind, .. }: Type, bits: u64) -> Crossing<'static> {
    match kind {
        TypeKind::Long | TypeKind::ULong => Crossing::Long(bits as i64),
        TypeKind::Double => Crossing::Number(f64::from_bits(bits)),
        TypeKind::Float => Crossing::Number(f32::from_bits(bits as u32).into()),
        _ => Crossing::Number((bits as i32).into()),
    }
}
