//! The protocol's questions, answered for a wasm guest: one thread, one register, one module and one memory.

use gdbstub::common::{Endianness, Pid, Signal, Tid};
use gdbstub::target::ext::base::BaseOps;
use gdbstub::target::ext::base::single_register_access::{SingleRegisterAccess, SingleRegisterAccessOps};
use gdbstub::target::ext::base::singlethread::{
    SingleThreadBase, SingleThreadResume, SingleThreadResumeOps, SingleThreadSingleStep, SingleThreadSingleStepOps,
};
use gdbstub::target::ext::breakpoints::{Breakpoints, BreakpointsOps, SwBreakpoint, SwBreakpointOps};
use gdbstub::target::ext::host_info::{HostInfo, HostInfoOps, HostInfoResponse};
use gdbstub::target::ext::libraries::{Libraries, LibrariesOps};
use gdbstub::target::ext::lldb_register_info_override::{
    Callback, CallbackToken, LldbRegisterInfoOverride, LldbRegisterInfoOverrideOps,
};
use gdbstub::target::ext::process_info::{ProcessInfo, ProcessInfoOps, ProcessInfoResponse};
use gdbstub::target::ext::wasm::{Wasm, WasmOps};
use gdbstub::target::{Target, TargetError, TargetResult};
use gdbstub_arch::wasm::reg::WasmRegisters;
use gdbstub_arch::wasm::reg::id::WasmRegId;
use stackmark_wasm::Error;
use stackmark_wasm::export::POSITION_LOCAL;

use crate::Inferior;
use crate::inferior::in_module;

const TRIPLE: &str = "wasm32-unknown-unknown-wasm";

/// Copies as much as there is and as fits.
fn copy(from: &[u8], offset: u64, to: &mut [u8]) -> usize {
    let from = usize::try_from(offset).ok().and_then(|offset| from.get(offset..)).unwrap_or_default();
    let length = from.len().min(to.len());
    to[..length].copy_from_slice(&from[..length]);
    length
}

fn module_offset(address: u64) -> Option<u32> {
    address.checked_sub(in_module(0))?.try_into().ok()
}

/// A value of 4 bytes is sent with zeros above it; its type in DWARF says how much of it counts.
fn send(bits: Option<u64>, to: &mut [u8]) -> Result<usize, Error> {
    Ok(bits.map_or(0, |bits| copy(&bits.to_le_bytes(), 0, to)))
}

impl Target for Inferior {
    type Arch = gdbstub_arch::wasm::Wasm;
    type Error = Error;

    fn base_ops(&mut self) -> BaseOps<'_, Self::Arch, Error> {
        BaseOps::SingleThread(self)
    }

    fn support_breakpoints(&mut self) -> Option<BreakpointsOps<'_, Self>> {
        Some(self)
    }

    fn support_lldb_register_info_override(&mut self) -> Option<LldbRegisterInfoOverrideOps<'_, Self>> {
        Some(self)
    }

    fn support_libraries(&mut self) -> Option<LibrariesOps<'_, Self>> {
        Some(self)
    }

    fn support_host_info(&mut self) -> Option<HostInfoOps<'_, Self>> {
        Some(self)
    }

    fn support_process_info(&mut self) -> Option<ProcessInfoOps<'_, Self>> {
        Some(self)
    }

    fn support_wasm(&mut self) -> Option<WasmOps<'_, Self>> {
        Some(self)
    }
}

impl SingleThreadBase for Inferior {
    fn read_registers(&mut self, registers: &mut WasmRegisters) -> TargetResult<(), Self> {
        registers.pc = self.pc(0).unwrap_or_default();
        Ok(())
    }

    fn write_registers(&mut self, _: &WasmRegisters) -> TargetResult<(), Self> {
        Err(TargetError::NonFatal)
    }

    fn read_addrs(&mut self, address: u64, to: &mut [u8]) -> TargetResult<usize, Self> {
        let read = match module_offset(address) {
            Some(offset) => copy(&self.image, offset.into(), to),
            None => {
                let mut bytes = vec![0; to.len()];
                let (read, bytes) =
                    self.debuggee.inspect(move |guest| (copy(guest.memory(), address, &mut bytes), bytes));
                copy(&bytes[..read], 0, to)
            }
        };
        if read == 0 && !to.is_empty() { Err(TargetError::NonFatal) } else { Ok(read) }
    }

    fn write_addrs(&mut self, _: u64, _: &[u8]) -> TargetResult<(), Self> {
        Err(TargetError::NonFatal)
    }

    fn support_single_register_access(&mut self) -> Option<SingleRegisterAccessOps<'_, (), Self>> {
        Some(self)
    }

    fn support_resume(&mut self) -> Option<SingleThreadResumeOps<'_, Self>> {
        Some(self)
    }
}

impl SingleRegisterAccess<()> for Inferior {
    fn read_register(&mut self, (): (), _: WasmRegId, to: &mut [u8]) -> TargetResult<usize, Self> {
        send(self.pc(0), to).map_err(TargetError::Fatal)
    }

    fn write_register(&mut self, (): (), _: WasmRegId, _: &[u8]) -> TargetResult<(), Self> {
        Err(TargetError::NonFatal)
    }
}

impl SingleThreadResume for Inferior {
    fn resume(&mut self, _: Option<Signal>) -> Result<(), Error> {
        self.set_stepping(false)
    }

    fn support_single_step(&mut self) -> Option<SingleThreadSingleStepOps<'_, Self>> {
        Some(self)
    }
}

impl SingleThreadSingleStep for Inferior {
    fn step(&mut self, _: Option<Signal>) -> Result<(), Error> {
        self.set_stepping(true)
    }
}

impl Breakpoints for Inferior {
    fn support_sw_breakpoint(&mut self) -> Option<SwBreakpointOps<'_, Self>> {
        Some(self)
    }
}

impl SwBreakpoint for Inferior {
    fn add_sw_breakpoint(&mut self, address: u64, _: usize) -> TargetResult<bool, Self> {
        Ok(module_offset(address).is_some_and(|offset| self.set_breakpoint(offset, true)))
    }

    fn remove_sw_breakpoint(&mut self, address: u64, _: usize) -> TargetResult<bool, Self> {
        Ok(module_offset(address).is_some_and(|offset| self.set_breakpoint(offset, false)))
    }
}

impl LldbRegisterInfoOverride for Inferior {
    fn lldb_register_info<'a>(&mut self, number: usize, answer: Callback<'a>) -> Result<CallbackToken<'a>, Error> {
        use gdbstub::arch::lldb::{Encoding, Format, Generic, Register};
        Ok(match number {
            0 => answer.write(Register {
                name: "pc",
                alt_name: None,
                bitsize: 64,
                offset: 0,
                encoding: Encoding::Uint,
                format: Format::Hex,
                set: "General Purpose Registers",
                gcc: None,
                dwarf: None,
                generic: Some(Generic::Pc),
                container_regs: None,
                invalidate_regs: None,
            }),
            _ => answer.done(),
        })
    }
}

impl Libraries for Inferior {
    fn get_libraries(&self, offset: u64, length: usize, to: &mut [u8]) -> TargetResult<usize, Self> {
        // LLDB would prefer a file of this name on its own disk, which has no DWARF, so the name is not one.
        let name: String = self.name.chars().filter(|character| character.is_alphanumeric()).collect();
        let library = format!(r#"<library name="{name}"><section address="{:#x}"/></library>"#, in_module(0));
        let length = length.min(to.len());
        Ok(copy(format!("<library-list>{library}</library-list>").as_bytes(), offset, &mut to[..length]))
    }
}

impl HostInfo for Inferior {
    fn host_info(&self, write: &mut dyn FnMut(&HostInfoResponse<'_>)) -> Result<(), Error> {
        use HostInfoResponse as Item;
        [Item::Triple(TRIPLE), Item::Endianness(Endianness::Little), Item::PointerSize(4)].iter().for_each(write);
        Ok(())
    }
}

impl ProcessInfo for Inferior {
    fn process_info(&self, write: &mut dyn FnMut(&ProcessInfoResponse<'_>)) -> Result<(), Error> {
        use ProcessInfoResponse as Item;
        let items =
            [Item::Pid(Pid::MIN), Item::Triple(TRIPLE), Item::Endianness(Endianness::Little), Item::PointerSize(4)];
        items.iter().for_each(write);
        Ok(())
    }
}

impl Wasm for Inferior {
    fn wasm_call_stack(&self, _: Tid, next: &mut dyn FnMut(u64)) -> Result<(), Error> {
        self.call_stack().into_iter().map(in_module).for_each(next);
        Ok(())
    }

    fn read_wasm_local(&self, _: Tid, frame: usize, local: usize, to: &mut [u8]) -> Result<usize, Error> {
        if local == POSITION_LOCAL as usize {
            // A caller goes on just past its call.
            return send(self.offset(frame).map(|offset| u64::from(offset) - u64::from(frame > 0)), to);
        }
        send(self.debuggee.inspect(move |guest| guest.local(frame, local.try_into().ok()?)), to)
    }

    fn read_wasm_global(&self, _: Tid, _: usize, global: usize, to: &mut [u8]) -> Result<usize, Error> {
        send(self.debuggee.inspect(move |guest| guest.global(global.try_into().ok()?)), to)
    }

    /// No variable is ever on the operand stack.
    fn read_wasm_stack(&self, _: Tid, _: usize, _: usize, to: &mut [u8]) -> Result<usize, Error> {
        send(None, to)
    }
}
