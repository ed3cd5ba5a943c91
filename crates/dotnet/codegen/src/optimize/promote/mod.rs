//! Turns slots into values.
//!
//! Every load of a slot whose address goes nowhere becomes the value last stored. What happens to the stores depends on
//! who else looks:
//!
//! - If nobody does, each becomes a [`Op::Bind`] of the slot's variables. Each load leaves an [`Op::Keep`], so that a
//!   variable is there until the source last reads it, whatever becomes of the code that did.
//! - If a funclet, a landing or the debugger reads the frame, the stores stay and so do the variables.

mod joins;
mod pieces;

use self::joins::{Joins, ends_method};
use self::pieces::Pieces;
use super::edit::Cursor;
use crate::flow::{Dominators, Flow};
use crate::ir::{
    Access, Binary, Block, BlockId, Body, Instruction, Op, Origin, Program, SlotId, Start, Ty, Unary, Value,
};

/// Whether later passes may still remove exception handlers.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Handlers {
    /// They may, so a variable that one holds in the frame is left for another time.
    Open,
    Settled,
}

/// Promotes what it can, and says whether a load or store went.
pub(super) fn promote(program: &Program, body: &mut Body, handlers: Handlers) -> bool {
    let flow = Flow::new(body);
    let mut pieces = Pieces::new(program, body, &flow);
    let mut changed = false;
    if !pieces.all.is_empty() {
        pieces.split_copies(program, body);
        let dominators = Dominators::new(&flow);
        let mut joins = Joins::new(body, &flow, &dominators, &pieces);
        for &slot in &joins.handled {
            let usage = &mut pieces.slots[slot];
            usage.stored = true;
            usage.escapes |= handlers == Handlers::Open && !usage.variables.is_empty();
        }
        joins
            .parameters
            .iter_mut()
            .for_each(|list| list.retain(|&piece| !pieces.slots[pieces.all[piece].slot].escapes));
        changed = rename(body, &flow, &dominators, &pieces, &joins);
    }
    for (slot, usage) in pieces.slots.entries().filter(|(_, usage)| !usage.escapes) {
        if usage.stored {
            // Its loads are gone, so a second promotion would not find the variable's value at joins.
            body.slots[slot].kept = !usage.variables.is_empty();
        } else {
            body.slots[slot].start = Start::Undefined;
            usage.variables.iter().for_each(|&variable| body.variables[variable].slot = None);
        }
    }
    changed
}

fn rename(body: &mut Body, flow: &Flow, dominators: &Dominators, pieces: &Pieces, joins: &Joins) -> bool {
    let count = pieces.all.len();
    let held = pieces.held(body);
    let mut renamer =
        Renamer { pieces, current: vec![None; count], undo: Vec::new(), kept: vec![0; count], step: 0, changed: false };
    let mut open: Vec<(BlockId, usize)> = Vec::new();
    for &id in dominators.preorder() {
        while let Some((_, length)) = open.pop_if(|(block, _)| Some(*block) != dominators.parent(id)) {
            renamer.undo.drain(length..).rev().for_each(|(piece, value)| renamer.current[piece] = value);
        }
        open.push((id, renamer.undo.len()));
        renamer.step += 1;

        let Block { parameters, instructions, exit, exit_origin, .. } = &mut body.blocks[id];
        let old = std::mem::replace(instructions, Vec::with_capacity(instructions.len()));
        let instance = old.first().map_or(*exit_origin, |first| first.origin).instance;
        let mut cursor = Cursor { values: &mut body.values, out: instructions, origin: Origin { instance, il: None } };
        if id == BlockId(0) {
            renamer.enter(&mut cursor, parameters, &joins.parameters[id], |slot| body.slots[slot].start);
        } else if joins.is_landing[id] {
            renamer.forget(|usage| usage.stored);
        } else {
            for &piece in &joins.parameters[id] {
                let value = cursor.values.add(pieces.all[piece].access.ty());
                parameters.push(value);
                renamer.define(&mut cursor, piece, value, false);
            }
        }
        for instruction in old {
            renamer.instruction(&mut cursor, instruction);
        }

        cursor.origin = *exit_origin;
        if ends_method(exit) {
            let usages =
                held.iter().map(|&slot| &pieces.slots[slot]).filter(|usage| usage.region == Some(flow.funclet(id)));
            usages.flat_map(|usage| usage.pieces.clone()).for_each(|piece| renamer.keep(&mut cursor, piece));
        }
        for edge in exit.edges_mut() {
            edge.arguments.extend(joins.parameters[edge.to].iter().map(|&piece| renamer.read(&mut cursor, piece)));
        }
    }
    renamer.changed
}

struct Renamer<'a> {
    pieces: &'a Pieces,
    /// The value of each piece; `None` if only the frame has it.
    current: Vec<Option<Value>>,
    undo: Vec<(usize, Option<Value>)>,
    /// The step in which each piece was last defined or kept.
    kept: Vec<u32>,
    /// Counts the marks and blocks passed.
    step: u32,
    changed: bool,
}

impl Renamer<'_> {
    fn set(&mut self, piece: usize, value: Option<Value>) {
        self.undo.push((piece, std::mem::replace(&mut self.current[piece], value)));
    }

    fn forget(&mut self, which: impl Fn(&pieces::Usage) -> bool) {
        let usages = self.pieces.slots.iter().filter(|usage| which(usage));
        usages.flat_map(|usage| usage.pieces.clone()).for_each(|piece| self.set(piece, None));
    }

    /// The variables that are wherever a piece's value is.
    fn followers(&self, piece: usize) -> &[crate::ir::VariableId] {
        let usage = &self.pieces.slots[self.pieces.all[piece].slot];
        if usage.stored { &[] } else { &usage.variables }
    }

    fn define(&mut self, cursor: &mut Cursor, piece: usize, value: Value, assigns: bool) {
        self.set(piece, Some(value));
        self.kept[piece] = self.step;
        let pieces::Piece { offset, access, .. } = self.pieces.all[piece];
        for &variable in self.followers(piece) {
            cursor.effect(Op::Bind { variable, offset, access, value: Some(value), assigns });
        }
    }

    fn enter(&mut self, cursor: &mut Cursor, parameters: &[Value], read: &[usize], start: impl Fn(SlotId) -> Start) {
        for (index, piece) in self.pieces.all.iter().enumerate() {
            match start(piece.slot) {
                _ if self.pieces.slots[piece.slot].escapes => {}
                Start::Parameter(number) => {
                    let value = fit(cursor, parameters[number as usize], piece.access);
                    self.define(cursor, index, value, true);
                }
                _ if read.binary_search(&index).is_ok() => {
                    let zero = cursor.value(Op::Const(0), piece.access.ty());
                    self.set(index, Some(zero));
                }
                _ => {}
            }
        }
    }

    fn read(&mut self, cursor: &mut Cursor, piece: usize) -> Value {
        self.current[piece].unwrap_or_else(|| {
            let pieces::Piece { slot, offset, access } = self.pieces.all[piece];
            let address = cursor.value(Op::SlotAddress(slot), Ty::I32);
            let value = cursor.value(Op::Load { access, address, offset, fixed: false }, access.ty());
            self.set(piece, Some(value));
            value
        })
    }

    fn keep(&mut self, cursor: &mut Cursor, piece: usize) {
        if !self.followers(piece).is_empty() && std::mem::replace(&mut self.kept[piece], self.step) != self.step {
            self.current[piece].iter().for_each(|&value| cursor.effect(Op::Keep(value)));
        }
    }

    /// A `this` is there from its method's entry, even if nothing has been assigned to the struct yet.
    fn bind_receivers(&self, cursor: &mut Cursor, piece: usize) {
        let pieces::Piece { slot, offset, access } = self.pieces.all[piece];
        let usage = &self.pieces.slots[slot];
        if !usage.stored && self.current[piece].is_some() {
            for &variable in &usage.receivers {
                cursor.effect(Op::Bind { variable, offset, access, value: self.current[piece], assigns: false });
            }
        }
    }

    fn instruction(&mut self, cursor: &mut Cursor, mut instruction: Instruction) {
        cursor.origin = instruction.origin;
        match (&instruction.op, self.pieces.touched(&instruction.op)) {
            (&Op::Load { access, .. }, Some(piece)) => {
                self.changed |= self.current[piece].is_some();
                let mut value = self.read(cursor, piece);
                self.pieces.read_with(piece).for_each(|piece| self.keep(cursor, piece));
                if access != self.pieces.all[piece].access {
                    value = fit(cursor, value, access);
                }
                instruction.op = Op::Unary(Unary::Reinterpret, value);
            }
            (&Op::Store { value, .. }, Some(piece)) => {
                let value = fit(cursor, value, self.pieces.all[piece].access);
                self.define(cursor, piece, value, true);
                if !self.pieces.slots[self.pieces.all[piece].slot].stored {
                    self.changed = true;
                    return;
                }
            }
            (&Op::Read(slot), _) if !self.pieces.slots[slot].escapes => {
                for piece in self.pieces.slots[slot].pieces.clone() {
                    self.bind_receivers(cursor, piece);
                    self.keep(cursor, piece);
                }
                return;
            }
            (Op::CallFunclet(..), _) => self.forget(|usage| usage.shared),
            (op, _) => self.step += u32::from(op.is_step()),
        }
        cursor.out.push(instruction);
    }
}

/// What a load gives after a store of `value`, which has the same width.
fn fit(cursor: &mut Cursor, value: Value, access: Access) -> Value {
    let op = match access {
        Access::I8 => Op::Unary(Unary::Extend8, value),
        Access::I16 => Op::Unary(Unary::Extend16, value),
        Access::U8 | Access::U16 => {
            Op::Binary(Binary::And, value, cursor.value(Op::Const((1 << (8 * access.size())) - 1), Ty::I32))
        }
        _ if cursor.values[value] == access.ty() => return value,
        _ => Op::Unary(Unary::Reinterpret, value),
    };
    cursor.value(op, access.ty())
}
