//! Serves a running wasm module to LLDB, over the gdb-remote protocol with LLDB's extensions for wasm.
//!
//! The module runs unmodified. What LLDB reads as the module is a copy with DWARF after it, in which the code is at the
//! same offsets, so there is no file for the user to find.
//!
//! ```no_run
//! use std::net::TcpListener;
//!
//! use stackmark_gdb::Inferior;
//! use stackmark_map::SourceMap;
//! use stackmark_wasm::{Invocation, Module};
//!
//! let map = SourceMap::from_json(&std::fs::read_to_string("app.map.json")?)?;
//! let module = Module::new(std::fs::read("app.wasm")?, map.into())?.into();
//! let invocation = Invocation::new(vec!["app".into()], std::io::empty());
//! let mut inferior = Inferior::new(&module, "app", "src".as_ref(), &invocation)?;
//! // In LLDB: process connect --plugin wasm connect://127.0.0.1:1234
//! let (connection, _) = TcpListener::bind("127.0.0.1:1234")?.accept()?;
//! inferior.serve(connection, &mut std::io::stdout())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod inferior;
mod target;

use std::io::{self, Write};
use std::net::TcpStream;

use gdbstub::common::Signal;
use gdbstub::conn::ConnectionExt;
use gdbstub::stub::state_machine::GdbStubStateMachine;
use gdbstub::stub::{GdbStub, GdbStubBuilderError, GdbStubError, SingleThreadStopReason};
use gdbstub_arch::wasm::reg::id::WasmRegId;
pub use inferior::Inferior;

/// The largest packet that LLDB asks for. It reads all of the module through these.
const PACKET_SIZE: usize = 128 << 10;

/// LLDB 22 gives all wasm frames one address, and so tells them apart only by their function.
const RECURSION: &str = "warning: LLDB 22 shows the innermost call's variables in every frame of a recursive method; \
                         `stackmark debug` tells them apart\n";

/// Why a session cannot start or go on.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The module does not run.
    #[error(transparent)]
    Engine(#[from] stackmark_wasm::Error),
    /// Its map does not become DWARF.
    #[error(transparent)]
    Export(#[from] stackmark_wasm::export::ExportError),
    /// The connection broke, or the program's output cannot be written.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The other side sent something that is not the protocol.
    #[error("gdb-remote: {0}")]
    Protocol(String),
}

impl From<GdbStubError<stackmark_wasm::Error, io::Error>> for Error {
    fn from(error: GdbStubError<stackmark_wasm::Error, io::Error>) -> Self {
        Self::Protocol(error.to_string())
    }
}

impl From<GdbStubBuilderError> for Error {
    fn from(error: GdbStubBuilderError) -> Self {
        Self::Protocol(error.to_string())
    }
}

impl Inferior {
    /// Answers one debugger until it leaves or the program ends. What the program prints goes to `console`.
    pub fn serve(&mut self, connection: TcpStream, console: &mut impl Write) -> Result<(), Error> {
        let stub = GdbStub::builder(Buffered::new(connection)?).packet_buffer_size(PACKET_SIZE).build()?;
        let mut state = stub.run_state_machine(self)?;
        loop {
            state = match state {
                GdbStubStateMachine::Idle(mut idle) => match idle.borrow_conn().stream.read() {
                    Ok(byte) => idle.incoming_data(self, byte)?,
                    Err(error) => return has_left(error),
                },
                GdbStubStateMachine::Running(mut running) => {
                    let stop = self.run_a_while()?;
                    console.write_all(self.newly_printed()).and_then(|()| console.flush())?;
                    match stop {
                        // LLDB does not ask for a wasm thread's position: it expects it with the stop.
                        Some(reason) => {
                            if self.first_recurs() {
                                running.borrow_conn().print(RECURSION);
                            }
                            let pc = self.pc(0).unwrap_or_default().to_le_bytes();
                            running.report_stop_with_regs(self, reason, &mut [(WasmRegId::Pc, &pc[..])].into_iter())?
                        }
                        None => match running.borrow_conn().waiting_byte() {
                            Ok(Some(byte)) => running.incoming_data(self, byte)?,
                            Ok(None) => running.into(),
                            Err(error) => return has_left(error),
                        },
                    }
                }
                GdbStubStateMachine::CtrlCInterrupt(interrupt) => {
                    self.interrupt(Signal::SIGINT);
                    interrupt.interrupt_handled(self, None::<SingleThreadStopReason<u64>>)?
                }
                GdbStubStateMachine::Disconnected(_) => return Ok(()),
            }
        }
    }
}

/// A debugger may close the connection without a word.
fn has_left(error: io::Error) -> Result<(), Error> {
    match error.kind() {
        io::ErrorKind::UnexpectedEof | io::ErrorKind::ConnectionReset => Ok(()),
        _ => Err(error.into()),
    }
}

/// A connection that sends whole packets. The protocol's library writes a byte at a time.
struct Buffered {
    stream: TcpStream,
    pending: Vec<u8>,
}

impl Buffered {
    fn new(stream: TcpStream) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        Ok(Self { stream, pending: Vec::new() })
    }

    /// Shows text in the debugger, ahead of the stop that is reported next.
    fn print(&mut self, text: &str) {
        let packet = format!("O{}", hex::encode(text));
        let checksum = packet.bytes().fold(0, u8::wrapping_add);
        self.pending.extend(format!("${packet}#{checksum:02x}").bytes());
    }

    fn waiting_byte(&mut self) -> io::Result<Option<u8>> {
        ConnectionExt::peek(&mut self.stream)?.map(|_| self.stream.read()).transpose()
    }
}

impl gdbstub::conn::Connection for Buffered {
    type Error = io::Error;

    fn write(&mut self, byte: u8) -> io::Result<()> {
        self.pending.push(byte);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        // Looking for an interrupt leaves the stream in its other mode.
        self.stream.set_nonblocking(false)?;
        Write::write_all(&mut self.stream, &std::mem::take(&mut self.pending))
    }
}
