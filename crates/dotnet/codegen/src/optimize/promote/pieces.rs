//! Finds the slots whose address goes nowhere, and cuts each into the scalars that the code reads and writes.

use std::ops::Range;

use crate::flow::Flow;
use crate::ir::{
    Access, Binary, Body, FuncletId, FuncletKind, Instruction, List, Op, Program, Receiver, Shape, SlotId, Start, Ty,
    Unary, Value, VariableId,
};
use crate::optimize::edit::Cursor;

/// A struct with more scalars than this is copied as a whole, and so stays in memory.
const MOST_FIELDS: usize = 12;

/// How the code uses one slot.
#[derive(Clone, Default)]
pub(super) struct Usage {
    /// Whether it is left alone.
    pub escapes: bool,
    /// Whether its stores must stay, as something other than its loads here reads the frame.
    pub stored: bool,
    /// The root or funclet that mentions it first.
    pub region: Option<Option<FuncletId>>,
    /// Whether another does too.
    pub shared: bool,
    pub variables: Vec<VariableId>,
    /// Those of them that are the `this` of an inlined method.
    pub receivers: Vec<VariableId>,
    /// Its part of [`Pieces::all`].
    pub pieces: Range<usize>,
    parts: Vec<(u32, Access)>,
}

/// A scalar of a slot, which no access overlaps in part.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub slot: SlotId,
    pub offset: u32,
    pub access: Access,
}

pub(super) struct Pieces {
    pub all: Vec<Piece>,
    pub slots: List<SlotId, Usage>,
    /// The slot and offset that a value is the address of.
    places: List<Value, Option<(SlotId, u32)>>,
}

impl Usage {
    fn access(&mut self, offset: u32, access: Access, reads: bool) {
        let overlaps = |(at, other): &&mut (u32, Access)| *at < offset + access.size() && offset < at + other.size();
        match self.parts.iter_mut().find(overlaps) {
            None => self.parts.push((offset, access)),
            Some((at, old))
                if (*at, old.size(), old.ty().is_traced()) != (offset, access.size(), access.ty().is_traced()) =>
            {
                self.escapes = true;
            }
            // Only a load says whether a narrow integer is signed.
            Some((_, old)) if access == Access::ByRef || (reads && access.size() < 4) => *old = access,
            Some(_) => {}
        }
        self.escapes |= self.parts.len() > 2 * MOST_FIELDS;
    }

    fn whole(&mut self, offset: u32, shape: &Shape) {
        self.escapes |= !shape.complete || shape.fields.len() > MOST_FIELDS;
        if !self.escapes {
            shape.fields.iter().for_each(|&(at, access)| self.access(offset + at, access, false));
        }
    }
}

impl Pieces {
    pub fn new(program: &Program, body: &Body, flow: &Flow) -> Self {
        let slots = body.slots.iter().map(|slot| Usage { escapes: slot.kept, ..Usage::default() }).collect();
        let mut pieces = Self { all: Vec::new(), slots, places: vec![None; body.values.len()].into() };
        let mut constants: List<Value, Option<u32>> = vec![None; body.values.len()].into();
        for (id, slot) in body.slots.entries().filter(|(_, slot)| matches!(slot.start, Start::Parameter(_))) {
            pieces.slots[id].whole(0, &program.shapes[slot.shape]);
            pieces.slots[id].region = Some(None);
        }
        for &id in flow.order() {
            let region = flow.funclet(id);
            // A filter runs in the middle of a call, with no landing between it and the next load.
            let in_filter = region.is_some_and(|funclet| body.funclets[funclet].kind == FuncletKind::Filter);
            for instruction in &body.blocks[id].instructions {
                match (&instruction.op, instruction.result) {
                    (&Op::Const(bits), Some(result)) if bits < 1 << 24 => constants[result] = Some(bits as u32),
                    (&(Op::SlotAddress(slot) | Op::Read(slot)), result) => {
                        if let Some(result) = result {
                            pieces.places[result] = Some((slot, 0));
                        }
                        let usage = &mut pieces.slots[slot];
                        usage.shared |= *usage.region.get_or_insert(region) != region;
                        usage.escapes |= usage.shared && in_filter;
                    }
                    _ => pieces.visit(program, body, instruction, &constants),
                }
            }
            body.blocks[id].exit.operands(|&value| pieces.escape(value));
        }
        for (id, variable) in body.variables.entries() {
            let Some(slot) = variable.slot else { continue };
            pieces.slots[slot].variables.push(id);
            if variable.receiver == Receiver::Value {
                pieces.slots[slot].receivers.push(id);
            }
        }
        for (slot, usage) in body.slots.ids().zip(pieces.slots.iter_mut()) {
            let size = program.shapes[body.slots[slot].shape].size;
            let filter = |funclet: FuncletId| body.funclets[funclet].kind == FuncletKind::Filter;
            usage.escapes |= usage.parts.iter().any(|(offset, access)| offset + access.size() > size);
            usage.escapes |= usage.shared && usage.region.flatten().is_some_and(filter);
            usage.stored |= usage.shared;
            if !usage.escapes {
                usage.pieces = pieces.all.len()..pieces.all.len() + usage.parts.len();
                pieces.all.extend(usage.parts.iter().map(|&(offset, access)| Piece { slot, offset, access }));
            }
        }
        pieces
    }

    fn visit(&mut self, program: &Program, body: &Body, instruction: &Instruction, constants: &[Option<u32>]) {
        let mut derive = |base: Value, distance: u32| {
            let place = self.places[base].filter(|&(_, offset)| offset < 1 << 24);
            let result = instruction.result.filter(|&result| body.values[result] != Ty::F32);
            place.zip(result).map(|((slot, offset), result)| self.places[result] = Some((slot, offset + distance)))
        };
        let derived = match instruction.op {
            Op::Binary(Binary::Add, base, distance) => constants[distance.0 as usize].and_then(|by| derive(base, by)),
            Op::Unary(Unary::Reinterpret, base) => derive(base, 0),
            _ => None,
        };
        match instruction.op {
            _ if derived.is_some() => {}
            Op::Load { access, address, offset, .. } => {
                self.at(address, |slot, at| slot.access(at + offset, access, true))
            }
            Op::Store { access, address, offset, value } => {
                self.at(address, |slot, at| slot.access(at + offset, access, false));
                self.escape(value);
            }
            Op::Copy { shape, .. } | Op::Zero(_, shape) => {
                instruction.op.operands(|&address| self.at(address, |slot, at| slot.whole(at, &program.shapes[shape])));
            }
            Op::Check(..) => {}
            // A variable points here, and the debugger will follow it.
            Op::Keep(address) | Op::Bind { value: Some(address), .. } => self.at(address, |slot, _| slot.stored = true),
            ref op => op.operands(|&value| self.escape(value)),
        }
    }

    fn at(&mut self, address: Value, note: impl FnOnce(&mut Usage, u32)) {
        if let Some((slot, offset)) = self.places[address] {
            note(&mut self.slots[slot], offset);
        }
    }

    fn escape(&mut self, value: Value) {
        self.at(value, |slot, _| slot.escapes = true);
    }

    fn place(&self, address: Value) -> Option<(&Usage, u32)> {
        let (slot, offset) = self.places.get(address.0 as usize).copied().flatten()?;
        let usage = &self.slots[slot];
        if usage.escapes { None } else { Some((usage, offset)) }
    }

    /// The index of the piece that a load or store touches.
    pub fn touched(&self, op: &Op) -> Option<usize> {
        let (&Op::Load { address, offset, .. } | &Op::Store { address, offset, .. }) = op else { return None };
        let (usage, at) = self.place(address)?;
        usage.pieces.clone().find(|&piece| self.all[piece].offset == at + offset)
    }

    /// Turns each copy and clearing of a slot with pieces into loads and stores.
    pub fn split_copies(&self, program: &Program, body: &mut Body) {
        let splits = |instruction: &Instruction| match instruction.op {
            Op::Copy { to, from, .. } => self.place(to).or(self.place(from)).is_some(),
            Op::Zero(to, _) => self.place(to).is_some(),
            _ => false,
        };
        for block in body.blocks.iter_mut().filter(|block| block.instructions.iter().any(splits)) {
            for instruction in std::mem::take(&mut block.instructions) {
                let (to, from, shape) = match instruction.op {
                    Op::Copy { to, from, shape } if splits(&instruction) => (to, Some(from), shape),
                    Op::Zero(to, shape) if splits(&instruction) => (to, None, shape),
                    _ => {
                        block.instructions.push(instruction);
                        continue;
                    }
                };
                let mut cursor =
                    Cursor { values: &mut body.values, out: &mut block.instructions, origin: instruction.origin };
                for &(offset, access) in &program.shapes[shape].fields {
                    let op = from.map_or(Op::Const(0), |address| Op::Load { access, address, offset, fixed: false });
                    let value = cursor.value(op, access.ty());
                    cursor.effect(Op::Store { access, address: to, offset, value });
                }
            }
        }
    }
}
