//! Appends instructions to the current block.

use stackmark_codegen::ir::{
    Access, Binary, Block, BlockId, Compare, Exit, Fault, Instruction, Op, ShapeId, Slot, SlotId, Start, Ty, Unary,
    Value,
};

use super::Importer;
use crate::reach::Datum;
use crate::types::TypeId;
use crate::{Error, Result};

impl Importer<'_, '_, '_> {
    pub(super) fn ty(&self, value: Value) -> Ty {
        self.body.values[value]
    }

    pub(super) fn emit(&mut self, ty: Ty, op: Op) -> Value {
        let value = self.body.values.add(ty);
        self.body.blocks[self.block].instructions.push(Instruction { result: Some(value), op, origin: self.origin });
        value
    }

    pub(super) fn effect(&mut self, op: Op) {
        self.body.blocks[self.block].instructions.push(Instruction { result: None, op, origin: self.origin });
    }

    pub(super) fn end(&mut self, exit: Exit) {
        let block = &mut self.body.blocks[self.block];
        (block.exit, block.exit_origin) = (exit, self.origin);
    }

    /// A block in the same `try` as the current one.
    pub(super) fn sibling(&mut self) -> BlockId {
        let Block { landing, clause, .. } = self.body.blocks[self.block];
        self.body.blocks.add(Block { landing, clause, exit_origin: self.origin, ..Block::default() })
    }

    pub(super) fn integer(&mut self, ty: Ty, value: i64) -> Value {
        self.emit(ty, Op::Const(if ty == Ty::I64 { value as u64 } else { u64::from(value as u32) }))
    }

    pub(super) fn float(&mut self, ty: Ty, value: f64) -> Value {
        self.emit(ty, Op::Const(if ty == Ty::F32 { (value as f32).to_bits().into() } else { value.to_bits() }))
    }

    pub(super) fn datum(&mut self, ty: Ty, datum: Datum) -> Value {
        let symbol = self.analysis.data.id(datum);
        self.emit(ty, Op::Symbol(symbol))
    }

    pub(super) fn binary(&mut self, op: Binary, left: Value, right: Value) -> Value {
        self.emit(self.ty(left), Op::Binary(op, left, right))
    }

    pub(super) fn compare(&mut self, op: Compare, left: Value, right: Value) -> Value {
        self.emit(Ty::I32, Op::Compare(op, left, right))
    }

    pub(super) fn binary_with(&mut self, op: Binary, left: Value, right: i64) -> Value {
        let right = self.integer(self.ty(left), right);
        self.binary(op, left, right)
    }

    pub(super) fn compare_with(&mut self, op: Compare, left: Value, right: i64) -> Value {
        let right = self.integer(self.ty(left), right);
        self.compare(op, left, right)
    }

    pub(super) fn check(&mut self, fault: Fault, holds: Value) {
        self.effect(Op::Check(fault, holds));
    }

    /// A value as another type of the evaluation stack, by IL's implicit conversions.
    pub(super) fn coerce(&mut self, value: Value, to: Ty) -> Result<Value> {
        match self.ty(value) {
            from if from.untraced() == to.untraced() => Ok(value),
            from if from.is_float() != to.is_float() => Err(Error::invalid("a float and an integer are mixed")),
            from if from.is_traced() => Ok(self.emit(to, Op::Unary(Unary::ConvertUnsigned, value))),
            _ => Ok(self.emit(to, Op::Unary(Unary::Convert, value))),
        }
    }

    /// An address so many bytes further. It keeps alive what `base` does.
    pub(super) fn advance(&mut self, base: Value, bytes: Value) -> Value {
        let ty = if self.ty(base).is_traced() { Ty::ByRef } else { Ty::I32 };
        self.emit(ty, Op::Binary(Binary::Add, base, bytes))
    }

    pub(super) fn offset(&mut self, base: Value, offset: u32) -> Value {
        if offset == 0 && self.ty(base) != Ty::Ref {
            return base;
        }
        let bytes = self.integer(Ty::I32, offset.into());
        self.advance(base, bytes)
    }

    pub(super) fn read(&mut self, access: Access, address: Value, offset: u32) -> Value {
        self.emit(access.ty(), Op::Load { access, address, offset, fixed: false })
    }

    /// Reads a word that never changes.
    pub(super) fn read_fixed(&mut self, address: Value, offset: u32) -> Value {
        self.emit(Ty::I32, Op::Load { access: Access::I32, address, offset, fixed: true })
    }

    pub(super) fn write(&mut self, access: Access, address: Value, offset: u32, value: Value) {
        self.effect(Op::Store { access, address, offset, value });
    }

    pub(super) fn slot(&mut self, shape: ShapeId, start: Start) -> SlotId {
        self.body.slots.add(Slot { shape, start, kept: false })
    }

    pub(super) fn slot_address(&mut self, slot: SlotId) -> Value {
        self.emit(Ty::I32, Op::SlotAddress(slot))
    }

    /// The address of fresh room for a value.
    pub(super) fn temporary(&mut self, ty: TypeId) -> Result<Value> {
        let shape = self.analysis.shape(ty)?;
        let slot = self.slot(shape, Start::Undefined);
        Ok(self.slot_address(slot))
    }
}
