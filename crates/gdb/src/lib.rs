//! Serves a running wasm module to LLDB, over the gdb-remote protocol with LLDB's extensions for wasm.
//!
//! The module runs unmodified. What LLDB reads as the module is a copy with DWARF after it, in which the code is at the
//! same offsets, so there is no file for the user to find.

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
