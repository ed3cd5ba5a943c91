//! Handing the innermost call to [the copy](super::copy), and taking back what it leaves.

use std::ops::Range;

use stackmark_map::{MarkId, UnitId};
use wasmtime::{Extern, Instance, Memory, MemoryType, Ref, Store, Trap, TypedFunc};

use super::chunk::CHUNK;
use super::code::Ty;
use super::copy::{self, DETOUR, DETOURS, ENTER, Entry, STOPPED, Variant, side};
use super::liveness::Site;
use super::memory::{Changes, PAGE};
use super::program::Program;
use super::stack::Stack;
use crate::error::Result;

/// How far down the shadow stack the copy may go from where it is entered. Each call takes at least 16 bytes of that,
/// so the engine's frames fit any thread's stack.
const DEPTH: u32 = 16 << 10;

/// Why a flag is raised. Each reason has a bit.
#[derive(Clone, Copy)]
pub(super) enum Reason {
    Armed = 1,
    Near = 2,
}

/// The engine's side of a run. The program's memory is here whether or not a copy ever runs.
pub(super) struct Native {
    store: Store<()>,
    memory: Memory,
    side: Memory,
    /// By variant.
    entries: [Option<TypedFunc<Entry, i32>>; 2],
    /// The plain copy, which alone takes detours.
    plain: Option<Instance>,
    watched: Vec<Range<u32>>,
    /// Whether a copy has run since its writes were last reported.
    has_run: bool,
}

/// How to run the copy.
pub(super) struct Errand<'a> {
    pub variant: Variant,
    pub time: u64,
    /// It stops at the first site after so many ops.
    pub fuel: u32,
    pub pages: u32,
    /// Whether it stops on entering a function that is followed.
    pub avoids_followed: bool,
    /// What the detours count down. A trap leaves them as they were.
    pub allowances: &'a mut [u32],
}

pub(super) enum Comeback {
    /// The call has returned at this time.
    Returned(u64),
    /// The stack has the calls as they are at this time.
    Stopped(u64),
    /// The calls are lost, and memory is of some later time.
    Trapped,
}

impl Native {
    pub fn new(program: &Program) -> Result<Self> {
        let mut store = Store::new(&program.engine, ());
        let memory = Memory::new(&mut store, MemoryType::new(program.pages.0, Some(program.pages.1)))?;
        let side_pages = copy::side_pages(program);
        let side = Memory::new(&mut store, MemoryType::new(side_pages, Some(side_pages)))?;
        for (address, place) in &program.data {
            let written = memory.write(&mut store, *address as usize, &program.module.wasm()[place.clone()]);
            written.map_err(|_| crate::Error::Foreign("its data lies outside its memory"))?;
        }
        Ok(Self { store, memory, side, entries: [None, None], plain: None, watched: Vec::new(), has_run: false })
    }

    /// All of memory, as large as it has ever been.
    #[inline]
    pub fn memory(&self) -> &[u8] {
        self.memory.data(&self.store)
    }

    #[inline]
    pub fn memory_mut(&mut self) -> &mut [u8] {
        self.memory.data_mut(&mut self.store)
    }

    /// Makes memory at least this large.
    pub fn reach(&mut self, pages: u32) -> Result<()> {
        let missing = u64::from(pages).saturating_sub(self.memory.size(&self.store));
        self.memory.grow(&mut self.store, missing)?;
        Ok(())
    }

    #[inline]
    pub fn has(&self, variant: Variant) -> bool {
        self.entries[variant as usize].is_some()
    }

    pub fn add(&mut self, variant: Variant, copy: &wasmtime::Module) -> Result<()> {
        let instance = Instance::new(&mut self.store, copy, &[self.memory.into(), self.side.into()])?;
        self.entries[variant as usize] = Some(instance.get_typed_func(&mut self.store, ENTER)?);
        if variant == Variant::Plain {
            self.plain = Some(instance);
        }
        Ok(())
    }

    /// Makes a module from [`copy::write_detour`] a function's detour, in place of any earlier one.
    pub fn add_detour(&mut self, unit: UnitId, detour: &wasmtime::Module) -> Result<()> {
        let plain = self.plain.expect("only a copy that is there gets a detour");
        let mut imports = vec![Extern::from(self.memory), self.side.into()];
        for import in detour.imports().skip(imports.len()) {
            imports.extend(plain.get_export(&mut self.store, import.name()));
        }
        let function = Instance::new(&mut self.store, detour, &imports)?.get_func(&mut self.store, DETOUR);
        let table = plain.get_table(&mut self.store, DETOURS).expect("the plain copy exports its detours");
        Ok(table.set(&mut self.store, unit.0.into(), Ref::Func(function))?)
    }

    /// Sets whether some functions take their detours.
    pub fn set_detours(&mut self, units: &[UnitId], is_taken: bool) {
        let side = self.side.data_mut(&mut self.store);
        for unit in units {
            side[(side::DETOURS + unit.0) as usize] = is_taken.into();
        }
    }

    /// Tells `changes` what the copies may have written since it was last told.
    pub fn report_writes(&mut self, program: &Program, changes: &mut Changes) {
        if !std::mem::take(&mut self.has_run) {
            return;
        }
        // The copies keep no track of frames and static fields, which are in the memory that a module starts with.
        changes.note(&(0..program.pages.0 as usize * PAGE as usize));
        let count = self.memory().len() / CHUNK;
        let written = &mut self.side.data_mut(&mut self.store)[side::WRITTEN as usize..][..count];
        for (chunk, is_written) in written.iter_mut().enumerate().filter(|(_, is_written)| **is_written != 0) {
            *is_written = 0;
            changes.note(&(chunk * CHUNK..(chunk + 2) * CHUNK));
        }
    }

    pub fn set_flags(&mut self, flags: &[MarkId], reason: Reason, is_raised: bool) {
        let all = &mut self.side.data_mut(&mut self.store)[side::FLAGS as usize..];
        for flag in flags {
            let flag = &mut all[flag.index()];
            *flag = if is_raised { *flag | reason as u8 } else { *flag & !(reason as u8) };
        }
    }

    /// Sets the addresses that the watching copy stops for.
    pub fn watch(&mut self, watched: &[Range<u32>]) {
        let side = self.side.data_mut(&mut self.store);
        for (ranges, is_watched) in [(&self.watched[..], false), (watched, true)] {
            for range in ranges.iter().filter(|range| !range.is_empty()) {
                // A store may start up to 7 bytes before what it changes.
                let (first, last) = (range.start.saturating_sub(7) / 8, (range.end - 1) / 8);
                side[(side::WATCHES + first) as usize..=(side::WATCHES + last) as usize].fill(is_watched.into());
            }
        }
        let start = watched.iter().map(|range| range.start).min().unwrap_or(0);
        let end = watched.iter().map(|range| range.end).max().unwrap_or(0);
        side[side::WATCHED as usize..][..8].copy_from_slice(&(u64::from(end) << 32 | u64::from(start)).to_le_bytes());
        self.watched = watched.to_vec();
    }

    /// Runs the innermost call, which stands at its start or at the head of a loop, and has this index in the table.
    pub fn run(&mut self, program: &Program, stack: &mut Stack, index: u32, errand: Errand<'_>) -> Result<Comeback> {
        let call = *stack.innermost();
        let code = program.running(call.unit);
        let slots = &stack.slots[call.base as usize..];
        let given = if call.at == 0 { &slots[..code.parameters as usize] } else { slots };
        let (cells, _) = self.side.data_mut(&mut self.store)[side::SLOTS as usize..].as_chunks_mut();
        for (cell, bits) in cells.iter_mut().zip(given) {
            *cell = bits.to_le_bytes();
        }
        // Where the first local is no longer the stack pointer, the function makes no more calls.
        let floor = (slots[0] as u32).saturating_sub(DEPTH);
        let followed_floor = if errand.avoids_followed { u32::MAX } else { floor };
        let (ty, fuel) = (program.types[call.unit.0 as usize], errand.fuel as i32);

        let (cells, _) = self.side.data_mut(&mut self.store)[side::ALLOWANCES as usize..].as_chunks_mut();
        for (cell, allowance) in cells.iter_mut().zip(&*errand.allowances) {
            *cell = allowance.to_le_bytes();
        }
        self.has_run = true;

        let entry = self.entries[errand.variant as usize].as_ref().expect("only a copy that is there is run");
        let left = match entry.call(&mut self.store, (index, ty, fuel, call.at, floor, followed_floor, errand.pages)) {
            Ok(left) => left,
            Err(error) if error.is::<Trap>() => return Ok(Comeback::Trapped),
            Err(error) => return Err(error.into()),
        };
        let time_at = |left: i32| errand.time + (i64::from(fuel) - i64::from(left)) as u64;
        let side = self.side.data(&self.store);
        for (allowance, cell) in errand.allowances.iter_mut().zip(side[side::ALLOWANCES as usize..].as_chunks().0) {
            *allowance = u32::from_le_bytes(*cell);
        }
        if left != STOPPED {
            stack.leave(program, code.result.map(|ty| read(side, side::RESULT, ty)));
            return Ok(Comeback::Returned(time_at(left)));
        }

        let first = read(side, side::SAVED_START, Ty::I32) as u32;
        let mut address = first;
        while address < side::SAVED_END {
            let (unit, site) = Site::decode(read(side, address, Ty::I64));
            let code = program.code(unit)?;
            if address > first {
                stack.push(program, code, time_at(read(side, address + 8, Ty::I32) as i32));
            }
            address += 16;
            let base = stack.innermost().base;
            code.saved_at(site, |slot, ty| {
                stack.slots[(base + slot) as usize] = read(side, address, ty);
                address += 8;
            });
            stack.innermost_mut().at = match site {
                // The innermost has no callee that stopped, so its call is over.
                Site::After(op) if address == side::SAVED_END => op + 1,
                Site::After(op) | Site::Before(op) => op,
            };
        }
        Ok(Comeback::Stopped(time_at(read(side, side::FUEL, Ty::I32) as i32)))
    }
}

#[inline]
fn read(side: &[u8], address: u32, ty: Ty) -> u64 {
    let (cells, _) = side[address as usize..].as_chunks();
    let bits = u64::from_le_bytes(cells[0]);
    if matches!(ty, Ty::I32 | Ty::F32) { bits & u64::from(u32::MAX) } else { bits }
}
