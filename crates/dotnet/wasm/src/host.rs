//! What our modules import: seven functions of WASI, and for a library whatever its [`Player`] answers. There are no
//! files, no sockets and no environment.

use std::io;
use std::ops::Range;

use smallvec::SmallVec;
use stackmark_interop::{Convention, LOADER_IMPORTS};
use wasmtime::{Caller, Extern, Linker, WasmBacktrace};

use crate::ending::{ABORTED, Conclusion};
use crate::invocation::{InputKind, Inputs};
use crate::library::{Entry, Left, Player, define_imports};
use crate::traces::{self, Traces};
use crate::{Crash, Ending, Error};

pub(crate) const WASI: &str = "wasi_snapshot_preview1";

/// How much of the end of standard error is kept, for the report of an unhandled exception.
const KEPT_ERRORS: usize = 64 << 10;

/// Where a program prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// Standard output.
    Output,
    /// Standard error.
    Error,
}

/// Takes what a program prints, as it prints it.
pub trait Console: Send + 'static {
    /// An error ends the run.
    fn print(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()>;
}

/// Both streams as a terminal would show them.
impl Console for Vec<u8> {
    fn print(&mut self, _: Stream, bytes: &[u8]) -> io::Result<()> {
        self.extend(bytes);
        Ok(())
    }
}

impl Console for io::Sink {
    fn print(&mut self, _: Stream, _: &[u8]) -> io::Result<()> {
        Ok(())
    }
}

/// The world outside of one run.
#[derive(Clone)]
pub(crate) struct Host<C> {
    inputs: Inputs,
    pub console: C,
    /// The end of what went to standard error.
    pub errors: Vec<u8>,
    /// Absent in a run that gives no backtrace. An exception's trace is then just the number of its first throw.
    pub traces: Option<Traces>,
    /// How many such numbers have been given out.
    pub throws: u32,
    /// The number of the exception that ends the program, which is 0 if it was thrown only once.
    pub fatal: Option<u32>,
    /// Present while exports are called.
    pub player: Option<Player>,
}

/// What comes of a call of an import.
pub(crate) enum Reply {
    /// It returns, with these bits if it has a result.
    Value(Option<u64>),
    /// It calls an export, and is [resumed](Host::resume_import) when that has returned.
    Enter(Entry),
}

/// How `proc_exit` ends a run.
#[derive(Debug, thiserror::Error)]
#[error("the program exited with code {0}")]
pub(crate) struct Exit(pub i32);

enum WasiError {
    BadDescriptor,
    BadAddress,
    Invalid,
    Io,
    /// Not the guest's to handle.
    Fatal(wasmtime::Error),
}

type WasiReply = Result<(), WasiError>;

impl<C: Console> Host<C> {
    pub fn new(inputs: Inputs, console: C) -> Self {
        Self { inputs, console, errors: Vec::new(), traces: None, throws: 0, fatal: None, player: None }
    }

    /// Carries out a call of the import with this module and name.
    pub fn call(
        &mut self,
        (module, name): (&str, &str),
        arguments: &[u64],
        memory: &mut [u8],
    ) -> wasmtime::Result<Reply> {
        if is_built_in(module, name) {
            return Ok(Reply::Value(Some(self.call_wasi(name, arguments, memory)?.into())));
        }
        let no_answer = || match module {
            LOADER_IMPORTS => Error::NoAnswer("a function of JavaScript".into()),
            _ => Error::NoAnswer(format!("{module}.{name}")),
        };
        let player = self.player.as_mut().ok_or_else(no_answer)?;
        if module == LOADER_IMPORTS {
            return player.carry(name, arguments, memory);
        }
        let index = player.interface().imports.iter().position(|import| {
            (import.signature.convention, import.module.as_deref(), &*import.name)
                == (Convention::Plain, Some(module), name)
        });
        player.call_import(index.ok_or_else(no_answer)?, arguments)
    }

    /// Begins the next outermost call of an export, and gives the name of its function too.
    pub fn begin_call(&mut self) -> Result<(Entry, String), Error> {
        self.errors.clear();
        let entry = self.player()?.enter()?;
        let symbol = self.symbol(&entry)?;
        Ok((entry, symbol))
    }

    /// The name of an export's function.
    pub fn symbol(&mut self, entry: &Entry) -> Result<String, Error> {
        Ok(self.player()?.interface().exports[entry.export].symbol.clone())
    }

    /// Goes on with an import, when an export that it called has given this result.
    pub fn resume_import(&mut self, result: Option<u64>) -> wasmtime::Result<Reply> {
        self.player()?.leave(result)?;
        self.player()?.resume()
    }

    /// Ends the run, or the outermost call of an export, with what the engine gave.
    pub fn conclude(&mut self, result: wasmtime::Result<Option<u64>>, memory: &[u8]) -> Result<Conclusion, Error> {
        let (Some(player), Ok(&bits)) = (&mut self.player, result.as_ref()) else {
            let ending = Ending::of(result.map(drop), memory, &self.errors)?;
            if let Some(player) = &self.player {
                player.confirm_stop(ending.crash.as_ref().map_or("it exits", Crash::meaning))?;
            }
            return Ok(Conclusion { ending, result: None });
        };
        Ok(match player.leave(bits)? {
            Left::Returned(result) => Conclusion { ending: Ending { exit_code: 0, crash: None }, result },
            Left::Failed(exception) => Conclusion {
                ending: Ending { exit_code: ABORTED, crash: Some(Crash::Unhandled(exception)) },
                result: None,
            },
        })
    }

    fn player(&mut self) -> Result<&mut Player, Error> {
        self.player.as_mut().ok_or(Error::NoHost)
    }

    fn call_wasi(&mut self, name: &str, arguments: &[u64], memory: &mut [u8]) -> wasmtime::Result<u32> {
        let arguments: SmallVec<[u32; 4]> = arguments.iter().map(|&bits| bits as u32).collect();
        errno(match (name, &arguments[..]) {
            ("fd_write", &[descriptor, vectors, count, written]) => {
                self.fd_write(memory, descriptor, vectors, count, written)
            }
            ("fd_read", &[descriptor, vectors, count, read]) => self.fd_read(memory, descriptor, vectors, count, read),
            ("args_sizes_get", &[count, size]) => self.args_sizes_get(memory, count, size),
            ("args_get", &[pointers, text]) => self.args_get(memory, pointers, text),
            ("clock_time_get", &[clock, _, time]) => self.clock_time_get(memory, clock, time),
            ("random_get", &[buffer, length]) => self.random_get(memory, buffer, length),
            ("proc_exit", &[code]) => return Err(Exit(code as i32).into()),
            _ => return Err(Error::UnknownImport(name.to_owned()).into()),
        })
    }

    /// Answers a message about [a trace](traces) without keeping any frames.
    fn number_throw(&mut self, earlier: u32, frames: u32) -> u32 {
        if frames == 0 {
            // Those of its inner exceptions follow.
            self.fatal.get_or_insert(earlier);
            return earlier;
        }
        // It has a handler after all: that of an export, on whose way a `finally` may throw another.
        self.fatal = None;
        if earlier == 0 {
            self.throws = self.throws.wrapping_add(1);
            return self.throws;
        }
        earlier
    }

    fn fd_write(&mut self, memory: &mut [u8], descriptor: u32, vectors: u32, count: u32, written: u32) -> WasiReply {
        let stream = match descriptor {
            1 => Stream::Output,
            2 => Stream::Error,
            // An empty write asks whether this is the host, which takes any exit status.
            traces::DESCRIPTOR if count == 0 => return put(memory, written, &0u32.to_le_bytes()),
            traces::DESCRIPTOR => {
                let [earlier, frames] = words(memory, vector(memory, vectors, 0)?.start as u32)?;
                return put(memory, written, &self.number_throw(earlier, frames).to_le_bytes());
            }
            _ => return Err(WasiError::BadDescriptor),
        };
        let mut total = 0u32;
        for index in 0..count {
            let bytes = &memory[vector(memory, vectors, index)?];
            self.console.print(stream, bytes).map_err(|error| WasiError::Fatal(Error::Output(error).into()))?;
            total = total.saturating_add(bytes.len() as u32);
            if stream == Stream::Error {
                if self.errors.len() > 2 * KEPT_ERRORS {
                    self.errors.drain(..self.errors.len() - KEPT_ERRORS);
                }
                self.errors.extend(bytes);
            }
        }
        put(memory, written, &total.to_le_bytes())
    }

    /// Fills the first buffer that has room, as a short read may.
    fn fd_read(&mut self, memory: &mut [u8], descriptor: u32, vectors: u32, count: u32, read: u32) -> WasiReply {
        if descriptor != 0 {
            return Err(WasiError::BadDescriptor);
        }
        let mut buffers = (0..count).map(|index| vector(memory, vectors, index));
        let length = match buffers.find(|buffer| !buffer.as_ref().is_ok_and(Range::is_empty)).transpose()? {
            Some(buffer) => self.fill(InputKind::Stdin, &mut memory[buffer])?,
            None => 0,
        };
        put(memory, read, &length.to_le_bytes())
    }

    fn args_sizes_get(&mut self, memory: &mut [u8], count: u32, size: u32) -> WasiReply {
        let arguments = &self.inputs.invocation.arguments;
        put(memory, count, &(arguments.len() as u32).to_le_bytes())?;
        put(memory, size, &arguments.iter().map(|argument| argument.len() as u32 + 1).sum::<u32>().to_le_bytes())
    }

    fn args_get(&mut self, memory: &mut [u8], mut pointer: u32, mut text: u32) -> WasiReply {
        for argument in &self.inputs.invocation.arguments {
            put(memory, pointer, &text.to_le_bytes())?;
            put(memory, text, &[argument.as_bytes(), &[0]].concat())?;
            (pointer, text) = (pointer.saturating_add(4), text.saturating_add(argument.len() as u32 + 1));
        }
        Ok(())
    }

    fn clock_time_get(&mut self, memory: &mut [u8], clock: u32, time: u32) -> WasiReply {
        let kind = *[InputKind::Date, InputKind::Elapsed].get(clock as usize).ok_or(WasiError::Invalid)?;
        let place = range(memory, time, 8)?;
        self.fill(kind, &mut memory[place]).map(drop)
    }

    fn random_get(&mut self, memory: &mut [u8], buffer: u32, length: u32) -> WasiReply {
        let place = range(memory, buffer, length)?;
        self.fill(InputKind::Random, &mut memory[place]).map(drop)
    }

    fn fill(&mut self, kind: InputKind, buffer: &mut [u8]) -> Result<u32, WasiError> {
        if let Some(player) = self.player.as_mut().filter(|player| player.has_inputs() && kind != InputKind::Stdin) {
            return player.take_block(buffer).map(|()| buffer.len() as u32).map_err(WasiError::Fatal);
        }
        let input = self.inputs.read(kind, buffer.len()).map_err(|_| WasiError::Io)?;
        buffer[..input.len()].copy_from_slice(&input);
        Ok(input.len() as u32)
    }
}

/// Whether an import is one of the seven functions of WASI.
pub(crate) fn is_built_in(module: &str, name: &str) -> bool {
    let names = ["fd_write", "fd_read", "args_sizes_get", "args_get", "clock_time_get", "random_get", "proc_exit"];
    module == WASI && names.contains(&name)
}

/// A linker with all that a module imports, for stores whose data leads to a host.
pub(crate) fn linker<T: 'static, C: Console>(
    compiled: &wasmtime::Module,
    host: fn(&mut T) -> Option<&mut Host<C>>,
) -> wasmtime::Result<Linker<T>> {
    let mut linker = Linker::new(compiled.engine());
    // Two methods may stand for one import.
    define_imports(linker.allow_shadowing(true), compiled, host)?;
    macro_rules! define {
        ($($name:ident($($parameter:ident: $ty:ty),*) passing ($($argument:ident),*);)*) => {$(
            linker.func_wrap(WASI, stringify!($name), move |mut caller: Caller<'_, T>, $($parameter: $ty),*| {
                let (memory, host) = open(&mut caller, host)?;
                errno(host.$name(memory, $($argument),*))
            })?;
        )*};
    }
    define! {
        fd_read(descriptor: u32, vectors: u32, count: u32, read: u32) passing (descriptor, vectors, count, read);
        args_sizes_get(count: u32, size: u32) passing (count, size);
        args_get(pointers: u32, text: u32) passing (pointers, text);
        clock_time_get(clock: u32, _precision: u64, time: u32) passing (clock, time);
        random_get(buffer: u32, length: u32) passing (buffer, length);
    }
    let fd_write = move |mut caller: Caller<'_, T>, descriptor: u32, vectors: u32, count: u32, written: u32| {
        let (memory, own) = open(&mut caller, host)?;
        let Some(mut traces) = own.traces.take_if(|_| descriptor == traces::DESCRIPTOR && count > 0) else {
            return errno(own.fd_write(memory, descriptor, vectors, count, written));
        };
        let trace = vector(memory, vectors, 0).and_then(|message| words(memory, message.start as u32));
        let trace = trace.map(|[earlier, frames]| traces.extend(earlier, frames, || WasmBacktrace::capture(&caller)));
        let (memory, own) = open(&mut caller, host)?;
        own.traces = Some(traces);
        errno(trace.and_then(|trace| put(memory, written, &trace.to_le_bytes())))
    };
    linker.func_wrap(WASI, "fd_write", fd_write)?;
    linker.func_wrap(WASI, "proc_exit", |code: i32| -> wasmtime::Result<()> { Err(Exit(code).into()) })?;
    Ok(linker)
}

/// A caller's memory and its host.
pub(crate) fn open<'c, T: 'static, C>(
    caller: &'c mut Caller<'_, T>,
    host: fn(&mut T) -> Option<&mut Host<C>>,
) -> Result<(&'c mut [u8], &'c mut Host<C>), Error> {
    let memory = caller.get_export("memory").and_then(Extern::into_memory);
    let (memory, data) = memory.ok_or(Error::Foreign("it exports no memory"))?.data_and_store_mut(caller);
    Ok((memory, host(data).ok_or(Error::NoHost)?))
}

/// WASI's number for a reply.
fn errno(reply: WasiReply) -> wasmtime::Result<u32> {
    Ok(match reply {
        Ok(()) => 0,
        Err(WasiError::BadDescriptor) => 8,
        Err(WasiError::BadAddress) => 21,
        Err(WasiError::Invalid) => 28,
        Err(WasiError::Io) => 29,
        Err(WasiError::Fatal(error)) => return Err(error),
    })
}

fn range(memory: &[u8], address: u32, length: u32) -> Result<Range<usize>, WasiError> {
    let end = address.checked_add(length).filter(|&end| end as usize <= memory.len());
    Ok(address as usize..end.ok_or(WasiError::BadAddress)? as usize)
}

fn put(memory: &mut [u8], address: u32, bytes: &[u8]) -> WasiReply {
    let place = range(memory, address, bytes.len() as u32)?;
    memory[place].copy_from_slice(bytes);
    Ok(())
}

/// The buffer of one `iovec` of an array.
fn vector(memory: &[u8], vectors: u32, index: u32) -> Result<Range<usize>, WasiError> {
    let [address, length] = words(memory, vectors.saturating_add(index.saturating_mul(8)))?;
    range(memory, address, length)
}

fn words(memory: &[u8], address: u32) -> Result<[u32; 2], WasiError> {
    let (words, _) = memory[range(memory, address, 8)?].as_chunks();
    Ok([words[0], words[1]].map(u32::from_le_bytes))
}

#[cfg(test)]
mod tests {
    use wasm_encoder::{
        CodeSection, EntityType, ExportKind, ExportSection, Function, FunctionSection, ImportSection, MemorySection,
        MemoryType, TypeSection, ValType,
    };

    use super::*;

    /// A module whose export `ask` calls `random_get`.
    fn asking_module() -> Vec<u8> {
        let mut types = TypeSection::new();
        types.ty().function([ValType::I32; 2], [ValType::I32]);
        let mut body = Function::new([]);
        body.instructions().local_get(0).local_get(1).call(0).end();
        let memory = MemoryType { minimum: 1, maximum: None, memory64: false, shared: false, page_size_log2: None };
        let mut module = wasm_encoder::Module::new();
        module.section(&types);
        module.section(ImportSection::new().import(WASI, "random_get", EntityType::Function(0)));
        module.section(FunctionSection::new().function(0));
        module.section(MemorySection::new().memory(memory));
        module.section(ExportSection::new().export("memory", ExportKind::Memory, 0).export("ask", ExportKind::Func, 1));
        module.section(CodeSection::new().function(&body));
        module.finish()
    }

    #[test]
    fn a_call_without_a_host_says_so() -> wasmtime::Result<()> {
        let engine = wasmtime::Engine::default();
        let module = wasmtime::Module::new(&engine, asking_module())?;
        let mut store = wasmtime::Store::new(&engine, None::<Host<io::Sink>>);
        let instance = linker(&module, Option::as_mut)?.instantiate(&mut store, &module)?;
        let called = instance.get_typed_func::<(u32, u32), u32>(&mut store, "ask")?.call(&mut store, (0, 1));
        assert!(matches!(called.map_err(Error::from), Err(Error::NoHost)));
        Ok(())
    }
}
