//! A block being filled with instructions. It records where they go; `layout` decides.

use std::mem;
use std::rc::Rc;
use std::sync::Arc;

use tycho_types::cell::{CellBuilder, MAX_BIT_LEN, Size};

use crate::assembly::Construct;
use crate::code::{Code, Emitted, Entry, Extent, Held, Method, Reference, Spot};
use crate::error::ErrorKind;
use crate::layout::Room;
use crate::limits::{LimitError, MAX_CELL_DEPTH, MAX_ITEMS, deeper};
use crate::place::MarkId;

#[derive(Default)]
pub(crate) struct Writer {
    full: Vec<CellBuilder>,
    current: CellBuilder,
    /// Bits of the current cell that are kept for a dictionary label.
    reserved: u16,
    entries: Vec<Entry>,
    nested: Extent,
}

impl Writer {
    pub fn reserving(bits: u16) -> Self {
        Self { reserved: bits, entries: Vec::with_capacity(8), ..Self::default() }
    }

    pub fn is_untouched(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn room(&self) -> Room {
        Room::after(self.current.size() + Size { bits: self.reserved, refs: 0 })
    }

    pub fn spot(&self) -> Spot {
        Spot { cell: self.full.len() as u16, before: self.current.size() }
    }

    pub fn mark(&mut self, id: MarkId) {
        self.entries.push(Entry::Mark(id));
    }

    /// Starts the word that the following instructions and blocks belong to.
    pub fn begin(&mut self, word: &'static str, construct: Construct, line: u32) -> &mut Self {
        self.entries.push(Entry::Op(Emitted::new(word, construct, line)));
        self
    }

    fn op(&mut self) -> &mut Emitted {
        match self.entries.last_mut() {
            Some(Entry::Op(op)) => op,
            _ => unreachable!("a word is begun before it emits"),
        }
    }

    pub fn set_callee(&mut self, name: Option<Arc<str>>) {
        self.op().callee = name;
    }

    /// Goes on in a new cell, which becomes the last reference of this one.
    pub fn split(&mut self) -> Result<(), ErrorKind> {
        if self.current.spare_capacity_refs() == 0 {
            return Err(ErrorKind::CellOverflow);
        } else if self.full.len() >= MAX_CELL_DEPTH.into() {
            return Err(LimitError::CellDepth.into());
        }
        self.full.push(mem::take(&mut self.current));
        self.reserved = 0;
        Ok(())
    }

    fn check_bits(&self) -> Result<(), ErrorKind> {
        if self.current.size_bits() + self.reserved <= MAX_BIT_LEN { Ok(()) } else { Err(ErrorKind::CellOverflow) }
    }

    /// Notes that an instruction starts here.
    pub fn start_instruction(&mut self) -> Spot {
        let spot = self.spot();
        self.op().instructions.push(spot);
        spot
    }

    /// Adds to the current cell, whatever the layout rules say.
    pub fn append(&mut self, code: &CellBuilder) -> Result<(), ErrorKind> {
        self.current.store_builder(code)?;
        self.check_bits()
    }

    /// Like [`append`](Self::append), for at most 64 bits.
    pub fn append_bits(&mut self, value: u64, bits: u16) -> Result<(), ErrorKind> {
        self.current.store_uint(value, bits)?;
        self.check_bits()
    }

    /// Like [`append`](Self::append), for a reference.
    pub fn append_reference(&mut self, reference: Reference) -> Result<(), ErrorKind> {
        let spot = self.spot();
        self.current.store_reference(reference.cell()?)?;
        match reference {
            Reference::Code(code) => self.hold(Held::Referenced(spot, code)),
            Reference::Methods(methods) => self.hold(Held::Methods(spot, methods)),
            Reference::Data(_) => Ok(()),
        }
    }

    /// Like [`append`](Self::append), for a block that becomes part of this one.
    pub fn append_block(&mut self, code: Rc<Code>) -> Result<(), ErrorKind> {
        let spot = self.spot();
        self.append(&code.head)?;
        self.hold(Held::Pasted(spot, code))
    }

    /// Like [`append`](Self::append), for the value that a procedure has in its dictionary.
    pub fn append_method(&mut self, method: Method) -> Result<(), ErrorKind> {
        let spot = self.spot();
        self.append(&method.routine.value()?)?;
        self.hold(Held::Method(spot, method.into()))
    }

    /// Records a block of the current word.
    pub fn hold(&mut self, held: Held) -> Result<(), ErrorKind> {
        match &held {
            Held::Inline(_, code) | Held::Referenced(_, code) | Held::Pasted(_, code) | Held::Elided(_, code) => {
                self.count(code)?;
            }
            Held::Method(_, method) => self.count(&method.routine.code)?,
            Held::Methods(_, all) => all.methods.iter().try_for_each(|method| self.count(&method.routine.code))?,
        }
        let all = &mut self.op().held;
        all.reserve_exact(1);
        all.push(held);
        Ok(())
    }

    fn count(&mut self, inner: &Code) -> Result<(), LimitError> {
        self.nested.nesting = self.nested.nesting.max(deeper(inner.extent.nesting)?);
        self.nested.items += inner.extent.items;
        if self.nested.items > MAX_ITEMS { Err(LimitError::Items) } else { Ok(()) }
    }

    /// Reverses the current word's blocks, for one that emitted them against their source order.
    pub fn swap_held(&mut self) {
        self.op().held.reverse();
    }

    pub fn finish(self) -> Result<Rc<Code>, ErrorKind> {
        let Self { full, current: mut head, entries, nested, .. } = self;
        let chain = full.iter().map(|cell| cell.size() + Size { bits: 0, refs: 1 }).chain([head.size()]).collect();
        for mut cell in full.into_iter().rev() {
            cell.store_reference(head.build()?)?;
            head = cell;
        }
        let extent = Extent { items: nested.items + entries.len(), ..nested };
        Ok(Rc::new(Code { head, chain, entries, extent }))
    }
}
