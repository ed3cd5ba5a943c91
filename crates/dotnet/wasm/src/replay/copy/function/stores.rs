//! Recording which chunks of memory the copy writes, so that a checkpoint need not look at the others.
//!
//! A store sets the byte in [`side::WRITTEN`] for the chunk that its address is in, before the store's own offset is
//! added. That byte stands for the next chunk too, so it serves all stores to the fields of one object. Frames and
//! static fields are left out: they are small, and are always looked at.

use wasm_encoder::BlockType;

use super::Writer;
use crate::replay::chunk::CHUNK;
use crate::replay::code::{Action, Code, Ty};
use crate::replay::copy::{in_side, side};
use crate::replay::memory::PAGE;

/// The local that has the stack pointer throughout a function.
const STACK_POINTER: u32 = 0;

/// What is known of an operand that may be an address.
#[derive(Clone, Copy, PartialEq)]
enum Address {
    Constant(u64),
    /// It equals this local.
    Local(u32),
    Unknown,
}

/// What is known at the op that is being written.
pub(super) struct Addresses {
    /// By slot.
    operands: Vec<Address>,
    /// The locals whose chunks have been recorded on every way here. No such way starts at the head of a loop, where
    /// the copy may be entered with a clean record.
    pub recorded: Vec<u32>,
}

impl Addresses {
    pub fn new(code: &Code) -> Self {
        Self { operands: vec![Address::Unknown; code.types.len()], recorded: Vec::new() }
    }

    /// Moves past an op.
    pub fn follow(&mut self, code: &Code, op: u32) {
        let Some(next) = code.ops.get(op as usize + 1) else { return };
        let own = &code.ops[op as usize];
        let known = match own.action {
            Action::Get(local) => Address::Local(local),
            Action::Constant(bits) => Address::Constant(bits),
            Action::Set(local) => {
                self.recorded.retain(|&recorded| recorded != local);
                for operand in &mut self.operands[code.locals as usize..own.top as usize] {
                    if *operand == Address::Local(local) {
                        *operand = Address::Unknown;
                    }
                }
                return;
            }
            _ => Address::Unknown,
        };
        // No op gives more than one value, so only the top can be new.
        if next.top > code.locals {
            self.operands[next.top as usize - 1] = known;
        }
    }
}

impl Writer<'_> {
    /// Writes the record of an op, if that is a store, a copy or a fill.
    pub(super) fn record_store(&mut self, op: u32) {
        let it = self.code.ops[op as usize];
        match it.action {
            Action::Store { offset, size } => self.record_bytes(op, it.top - 2, offset, size.into()),
            Action::MemoryCopy | Action::MemoryFill => match self.addresses.operands[it.top as usize - 1] {
                Address::Constant(length) if length <= CHUNK as u64 => self.record_bytes(op, it.top - 3, 0, length),
                _ => self.record_range(op, it.top),
            },
            _ => {}
        }
    }

    /// For at most a chunk's length, at an offset from the address in a slot.
    fn record_bytes(&mut self, op: u32, slot: u32, offset: u32, length: u64) {
        let (end, first_memory) = (u64::from(offset) + length, u64::from(self.program.pages.0) * u64::from(PAGE));
        let is_near = end <= CHUNK as u64;
        let local = match self.addresses.operands[slot as usize] {
            Address::Constant(address) if address + end <= first_memory => return,
            Address::Local(STACK_POINTER) => return,
            Address::Local(local) if is_near && self.addresses.recorded.contains(&local) => return,
            Address::Local(local) => {
                self.addresses.recorded.extend(is_near.then_some(local));
                local
            }
            Address::Constant(_) | Address::Unknown => {
                self.mirror_operands(op);
                self.local(slot, Ty::I32)
            }
        };
        self.emit().local_get(local);
        if !is_near {
            self.emit().i32_const(offset as i32).i32_add();
        }
        self.emit().i32_const(CHUNK.ilog2() as i32).i32_shr_u().i32_const(1).i32_store8(in_side(side::WRITTEN));
    }

    /// For a copy or a fill of any length, whose operands end before the slot `top`.
    fn record_range(&mut self, op: u32, top: u32) {
        self.record_bytes(op, top - 3, 0, CHUNK as u64);
        self.mirror_operands(op);
        let (to, length, shift) = (self.local(top - 3, Ty::I32), self.local(top - 1, Ty::I32), CHUNK.ilog2() as i32);
        self.emit().local_get(length).i32_const(CHUNK as i32).i32_gt_u();
        self.rarely().if_(BlockType::Empty);
        self.emit().local_get(to).i32_const(shift).i32_shr_u().i32_const(side::WRITTEN as i32).i32_add().i32_const(1);
        self.emit().local_get(length).i32_const(shift).i32_shr_u().i32_const(1).i32_add().memory_fill(1).end();
    }
}
