//! Vectors, and arrays with a rank.

use stackmark_codegen::ir::{Access, Binary, Compare, Fault, Op, Shape, Start, Ty, Value};

use super::arithmetic::Sign;
use super::{Importer, Item};
use crate::reach::{Datum, Need};
use crate::types::{ELEMENTS, Form, LENGTH, TypeId};
use crate::{Error, Result};

impl Importer<'_, '_, '_> {
    pub(super) fn new_vector(&mut self, element: TypeId) -> Result<Item> {
        let (length, ty) = (self.pop()?, self.universe.intern(Form::Vector(element))?);
        let size = Item::int(self.universe.size_of(element)?);
        self.allocate_with("Heap.NewVector", ty, vec![length, size]).map(|array| Item::Value(array, Some(ty)))
    }

    pub(super) fn length(&mut self) -> Result<Item> {
        let array = self.pop_address()?;
        let length = self.read_fixed(array, LENGTH);
        // IL calls it a native integer, which a 32-bit one becomes wherever that is needed.
        Ok(length.into())
    }

    /// Pops an array and an index. Gives the array, its declared element type, and the element's address less
    /// [`ELEMENTS`].
    fn element(&mut self, ty: TypeId) -> Result<(Value, TypeId, Value)> {
        let (index, array) = (self.pop()?, self.pop()?);
        let declared = self.declared_type(&array)?.and_then(|array| self.universe[array].element());
        let declared =
            declared.filter(|&declared| self.universe[declared].is_reference() && self.universe[ty].is_reference());
        let (array, index) = (self.address(array)?, self.scalar(index)?);
        let length = self.read_fixed(array, LENGTH);
        let length = if self.ty(index) == Ty::I64 { self.widen(length, Sign::Unsigned) } else { length };
        let index32 = self.coerce(index, Ty::I32)?;
        let is_within = self.compare(Compare::LtU, index, length);
        self.check(Fault::Bounds, is_within);
        Ok((array, declared.unwrap_or(ty), self.scaled(array, index32, ty)?))
    }

    pub(super) fn scaled(&mut self, base: Value, index: Value, ty: TypeId) -> Result<Value> {
        let bytes = match self.universe.size_of(ty)? {
            1 => index,
            size if size.is_power_of_two() => self.binary_with(Binary::Shl, index, size.ilog2().into()),
            size => self.binary_with(Binary::Mul, index, size.into()),
        };
        Ok(self.advance(base, bytes))
    }

    pub(super) fn load_element(&mut self, ty: TypeId) -> Result<Item> {
        let (_, ty, address) = self.element(ty)?;
        self.load(address, ELEMENTS, ty)
    }

    pub(super) fn store_element(&mut self, ty: TypeId) -> Result<()> {
        let item = self.pop()?;
        let (array, ty, address) = self.element(ty)?;
        self.store_in(array, (address, ELEMENTS), ty, item)
    }

    pub(super) fn element_reference(&mut self, ty: TypeId, is_read_only: bool) -> Result<Item> {
        let (array, _, address) = self.element(ty)?;
        if !is_read_only {
            self.check_element_type(array, ty)?;
        }
        Ok(self.offset(address, ELEMENTS).into())
    }

    /// Whether an array declared with this element type may really have a narrower one.
    fn is_covariant(&self, element: TypeId) -> bool {
        self.universe[element].is_reference() && !self.universe.is_exact(element)
    }

    fn check_element_type(&mut self, array: Value, ty: TypeId) -> Result<()> {
        if self.is_covariant(ty) {
            let class = self.datum(Ty::I32, Datum::Class(ty));
            self.helper("Casts.CheckElementType", &[], vec![array.into(), class.into()])?;
        }
        Ok(())
    }

    fn store_in(&mut self, array: Value, (address, offset): (Value, u32), ty: TypeId, mut item: Item) -> Result<()> {
        self.settle()?;
        if self.is_covariant(ty) && item != Item::NULL {
            item = self.scalar(item)?.into();
            self.helper("Casts.CheckStore", &[], vec![array.into(), item.clone()])?;
        }
        self.store(address, offset, ty, item)
    }

    /// `new T[a, b]`, with a lower bound before each length if there are twice as many arguments.
    pub(super) fn new_array(&mut self, ty: TypeId, count: usize) -> Result<Item> {
        if let (&Form::Vector(element), 1) = (&self.universe[ty].form, count) {
            return self.new_vector(element);
        }
        let shape = Shape { size: 4 * count.max(1) as u32, align: 4, fields: Vec::new(), complete: false };
        let shape = self.analysis.shapes.id(shape);
        let slot = self.slot(shape, Start::Undefined);
        let numbers = self.slot_address(slot);
        for index in (0..count as u32).rev() {
            let number = self.pop_as(Ty::I32)?;
            self.write(Access::I32, numbers, 4 * index, number);
        }
        let array = self.allocate_with("Heap.NewArray", ty, vec![numbers.into(), Item::int(count as u32)])?;
        Ok(Item::Value(array, Some(ty)))
    }

    /// `Get`, `Set` or `Address` of an array with a rank.
    pub(super) fn call_on_array(&mut self, ty: TypeId, name: &str, is_read_only: bool) -> Result<()> {
        let Form::Array(element, rank) = self.universe[ty].form else {
            return Err(Error::invalid("a vector is indexed through a method"));
        };
        let item = (name == "Set").then(|| self.pop()).transpose()?;
        let (indices, array) = (self.pop_many(rank as usize)?, self.pop_address()?);
        let mut flat = self.integer(Ty::I32, 0);
        for (dimension, index) in (0..).zip(indices) {
            let length = self.read_fixed(array, ELEMENTS + 4 * dimension);
            let (least, index) =
                (self.read_fixed(array, ELEMENTS + 4 * (rank + dimension)), self.scalar_as(index, Ty::I32)?);
            let index = self.binary(Binary::Sub, index, least);
            let is_within = self.compare(Compare::LtU, index, length);
            self.check(Fault::Bounds, is_within);
            let rows = self.binary(Binary::Mul, flat, length);
            flat = self.binary(Binary::Add, rows, index);
        }
        let (address, offset) = (self.scaled(array, flat, element)?, ELEMENTS + 8 * rank);
        let result = match (item, name) {
            (Some(item), _) => return self.store_in(array, (address, offset), element, item),
            (None, "Get") => self.load(address, offset, element)?,
            (None, _) => {
                if !is_read_only {
                    self.check_element_type(array, element)?;
                }
                self.offset(address, offset).into()
            }
        };
        self.push(result);
        Ok(())
    }

    /// Asks for the boxes that `Array.Copy` makes if it goes from values to references.
    pub(super) fn prepare_copy(&mut self, from: &Item, to: &Item) -> Result<()> {
        let universe = self.universe;
        let [from, to] = [self.declared_type(from)?, self.declared_type(to)?].map(|ty| universe[ty?].element());
        match from {
            _ if to.is_some_and(|to| universe[to].is_value_type()) => {}
            Some(from) if universe[from].is_value_type() => {
                _ = self.analysis.allocate(universe.nullable_of(from).unwrap_or(from))?
            }
            Some(_) => {}
            // One overload calls another, for a caller that has been seen.
            None if universe[self.source].name == "Copy"
                && universe.definition_name(universe[self.source].owner) == "System.Array" => {}
            None => _ = self.analysis.virtuals.needs.insert(Need::ElementBoxes),
        }
        Ok(())
    }

    /// `stackalloc`. It is cleared as the method's locals are.
    pub(super) fn stack_allocate(&mut self) -> Result<Item> {
        let size = self.pop()?;
        let size = self.helper_value("Faults.CheckStack", &[], vec![size]).and_then(|size| self.scalar(size))?;
        let address = self.emit(Ty::I32, Op::StackAllocate(size));
        if self.universe.body(self.source)?.is_some_and(|il| il.init_locals) {
            let zero = self.integer(Ty::I32, 0);
            self.effect(Op::FillBytes(address, zero, size));
        }
        // No bytes are at null.
        let address = self.emit(Ty::I32, Op::Select(size, address, size));
        Ok(self.widen(address, Sign::Unsigned).into())
    }
}
