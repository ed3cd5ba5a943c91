//! A guest that stands still: its frames, locals, memory and breakpoints.

use std::any::Any;

use wasmtime::{AsContextMut, BreakpointEdit, FrameHandle, Instance, Memory, ModulePC, StoreContextMut, Val};

use crate::error::{Error, Result};
use crate::host::Host;

/// The data of a debuggee's store.
pub(crate) struct StoreData {
    module: wasmtime::Module,
    pub instance: Option<(Instance, Memory)>,
    pub watcher: Option<Box<dyn Any + Send>>,
    pub host: Option<Box<Host<Vec<u8>>>>,
}

impl StoreData {
    /// What a run starts with, and never uses up.
    pub const FUEL: u64 = i64::MAX as u64;

    pub fn new(module: wasmtime::Module) -> Self {
        Self { module, instance: None, watcher: None, host: None }
    }
}

/// A guest at one moment. Its frames are the engine's, numbered from the innermost, and addresses are offsets into the
/// module's file. A local or a global is given as its bits.
pub struct Guest<'a> {
    store: StoreContextMut<'a, StoreData>,
    innermost: Option<FrameHandle>,
    /// As many as have been asked for.
    callers: Vec<FrameHandle>,
}

impl<'a> Guest<'a> {
    pub(crate) fn new(store: StoreContextMut<'a, StoreData>) -> Self {
        Self { store, innermost: None, callers: Vec::new() }
    }

    pub(crate) fn data(&mut self) -> &mut StoreData {
        self.store.data_mut()
    }

    /// Where a frame goes on: in a caller, that is just past the call.
    pub fn address(&mut self, frame: usize) -> Option<u32> {
        let (_, address) = self.frame(frame)?.wasm_function_index_and_pc(&mut self.store).ok()??;
        Some(address.raw())
    }

    /// A parameter or local of a frame.
    pub fn local(&mut self, frame: usize, index: u32) -> Option<u64> {
        let frame = self.frame(frame)?;
        if index >= frame.num_locals(&mut self.store).ok()? {
            return None;
        }
        bits(frame.local(&mut self.store, index).ok()?)
    }

    /// A global.
    pub fn global(&mut self, index: u32) -> Option<u64> {
        let (instance, _) = self.store.data().instance?;
        bits(instance.debug_global(&mut self.store, index)?.get(&mut self.store))
    }

    /// All of memory.
    pub fn memory(&self) -> &[u8] {
        self.store.data().instance.map_or(&[], |(_, memory)| memory.data(&self.store))
    }

    /// The four bytes of memory at an address.
    pub fn word(&self, address: u32) -> Option<u32> {
        Some(u32::from_le_bytes(*self.memory().get(address as usize..)?.first_chunk()?))
    }

    /// Sets breakpoints. One on an instruction that cannot be reached moves on to the next that can.
    pub fn add_breakpoints(&mut self, addresses: impl IntoIterator<Item = u32>) -> Result<()> {
        self.edit(|edit, module| {
            addresses.into_iter().try_for_each(|at| edit.add_breakpoint(module, ModulePC::new(at)))
        })
    }

    /// Undoes [`Self::add_breakpoints`].
    pub fn remove_breakpoints(&mut self, addresses: impl IntoIterator<Item = u32>) -> Result<()> {
        let mut addresses = addresses.into_iter();
        self.edit(|edit, module| addresses.try_for_each(|at| edit.remove_breakpoint(module, ModulePC::new(at))))
    }

    /// Makes every instruction a breakpoint, or undoes that. It rewrites all of the code, so it is slow.
    pub fn single_step(&mut self, enabled: bool) -> Result<()> {
        self.edit(|edit, _| edit.single_step(enabled))
    }

    fn edit(
        &mut self,
        change: impl FnOnce(&mut BreakpointEdit<'_>, &wasmtime::Module) -> wasmtime::Result<()>,
    ) -> Result<()> {
        let module = self.store.data().module.clone();
        let edit = self.store.as_context_mut().edit_breakpoints();
        Ok(change(&mut edit.ok_or(Error::Engine("guest debugging is off".into()))?, &module)?)
    }

    fn frame(&mut self, index: usize) -> Option<FrameHandle> {
        if self.innermost.is_none() {
            self.innermost = self.store.debug_exit_frames().next();
        }
        while self.callers.len() < index {
            let callee = self.callers.last().or(self.innermost.as_ref())?;
            self.callers.push(callee.parent(&mut self.store).ok()??);
        }
        index.checked_sub(1).map_or(self.innermost.clone(), |caller| self.callers.get(caller).cloned())
    }
}

pub(crate) fn bits(value: Val) -> Option<u64> {
    match value {
        Val::I32(value) => Some(u64::from(value as u32)),
        Val::I64(value) => Some(value as u64),
        Val::F32(bits) => Some(bits.into()),
        Val::F64(bits) => Some(bits),
        _ => None,
    }
}
