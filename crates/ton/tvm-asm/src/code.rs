//! A block that is laid out in cells, but not yet placed in a tree.
//!
//! Fift builds every block in a fresh cell before it knows where the block will go, so a block's layout does not depend
//! on its use. Positions here are relative to the block; `placement` makes them absolute at each use.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use tycho_types::cell::{Cell, CellBuilder, Size};

use crate::assembly::{Construct, Guard};
use crate::dictionary::{self, Keys};
use crate::error::ErrorKind;
use crate::place::MarkId;

/// A position in a block: which cell of its chain, and how many bits and references come before.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spot {
    pub cell: u16,
    pub before: Size,
}

impl Spot {
    pub fn after(self, bits: u16, refs: u8) -> Self {
        Self { before: self.before + Size { bits, refs }, ..self }
    }
}

#[derive(Debug)]
pub(crate) struct Code {
    /// The first cell, with the rest of the chain as its last reference.
    pub head: CellBuilder,
    /// The size of each cell of the chain.
    pub chain: SmallVec<[Size; 2]>,
    pub entries: Vec<Entry>,
    pub extent: Extent,
}

/// How large a block is when every procedure in it is counted at each use.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Extent {
    pub items: usize,
    pub nesting: u16,
}

#[derive(Clone, Debug)]
pub(crate) enum Entry {
    Mark(MarkId),
    Op(Emitted),
}

/// What one word put into a block.
#[derive(Clone, Debug)]
pub(crate) struct Emitted {
    pub word: &'static str,
    pub construct: Construct,
    pub line: u32,
    pub instructions: SmallVec<[Spot; 2]>,
    pub held: Vec<Held>,
    pub callee: Option<Arc<str>>,
}

impl Emitted {
    pub fn new(word: &'static str, construct: Construct, line: u32) -> Self {
        Self { word, construct, line, instructions: SmallVec::new(), held: Vec::new(), callee: None }
    }
}

/// A block inside another, and where its bits or its reference are.
#[derive(Clone, Debug)]
pub(crate) enum Held {
    Inline(Spot, Rc<Code>),
    Referenced(Spot, Rc<Code>),
    Pasted(Spot, Rc<Code>),
    Elided(Guard, Rc<Code>),
    Methods(Spot, Rc<Methods>),
    /// A procedure that was taken out of its dictionary, as the bits and references of its value there.
    Method(Spot, Rc<Method>),
}

impl Code {
    /// Bits and references that were not assembled from words.
    pub fn verbatim(head: CellBuilder) -> Rc<Self> {
        let mut op = Emitted::new("s,", Construct::Other, 0);
        op.instructions.extend((head.size_bits() > 0).then_some(Spot { cell: 0, before: Size::ZERO }));
        let extent = Extent { items: 1, nesting: 0 };
        Rc::new(Self { chain: smallvec![head.size()], head, entries: vec![Entry::Op(op)], extent })
    }

    pub fn size(&self) -> Size {
        self.head.size()
    }

    pub fn is_empty(&self) -> bool {
        self.size() == Size::ZERO
    }

    pub fn is_split(&self) -> bool {
        self.chain.len() > 1
    }

    pub fn cell(&self) -> Result<Cell, ErrorKind> {
        Ok(self.head.clone().build()?)
    }

    /// What the first reference of its first cell is.
    pub fn first_reference(&self) -> Option<Reference> {
        let is_first = |spot: &Spot| spot.cell == 0 && spot.before.refs == 0;
        for entry in &self.entries {
            let Entry::Op(op) = entry else { continue };
            for held in &op.held {
                match held {
                    Held::Referenced(spot, code) if is_first(spot) => return Some(Reference::Code(code.clone())),
                    Held::Methods(spot, methods) if is_first(spot) => return Some(Reference::Methods(methods.clone())),
                    _ => {}
                }
            }
        }
        self.head.references().first().cloned().map(Reference::Data)
    }

    /// The same block without its first cell, which must hold nothing but the link to the second.
    pub fn rest(&self) -> Result<Rc<Self>, ErrorKind> {
        let mut head = CellBuilder::new();
        head.store_slice(self.head.as_full_slice().get_reference_as_slice(0)?)?;
        let mut entries = self.entries.clone();
        for entry in &mut entries {
            let Entry::Op(Emitted { instructions, held, .. }) = entry else { continue };
            let held = held.iter_mut().filter_map(|held| match held {
                Held::Inline(spot, _) | Held::Referenced(spot, _) | Held::Pasted(spot, _) => Some(spot),
                Held::Methods(spot, _) | Held::Method(spot, _) => Some(spot),
                Held::Elided(..) => None,
            });
            instructions.iter_mut().chain(held).for_each(|spot| spot.cell = spot.cell.saturating_sub(1));
        }
        Ok(Rc::new(Self { head, chain: self.chain[1..].into(), entries, extent: self.extent }))
    }
}

/// The operand of an instruction that takes a reference.
#[derive(Clone, Debug)]
pub(crate) enum Reference {
    Code(Rc<Code>),
    Methods(Rc<Methods>),
    Data(Cell),
}

impl Reference {
    pub fn cell(&self) -> Result<Cell, ErrorKind> {
        match self {
            Self::Code(code) => code.cell(),
            Self::Methods(methods) => methods.cell(),
            Self::Data(cell) => Ok(cell.clone()),
        }
    }
}

/// A procedure's code, as a dictionary holds it.
#[derive(Clone, Debug)]
pub(crate) struct Routine {
    pub code: Rc<Code>,
    /// Whether the value is only a reference to the code.
    pub is_behind_ref: bool,
}

impl Routine {
    /// Its value in a dictionary.
    pub fn value(&self) -> Result<CellBuilder, ErrorKind> {
        if !self.is_behind_ref {
            return Ok(self.code.head.clone());
        }
        let mut builder = CellBuilder::new();
        builder.store_reference(self.code.cell()?)?;
        Ok(builder)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Method {
    pub id: i64,
    pub name: Option<Arc<str>>,
    pub routine: Routine,
}

/// A dictionary of code: at least one method, with ids in the range of the keys, in the order of definition.
#[derive(Clone, Debug)]
pub(crate) struct Methods {
    pub keys: Keys,
    pub methods: Vec<Method>,
}

impl Methods {
    /// The methods that no later one with the same id replaces.
    pub fn live(&self) -> impl Iterator<Item = &Method> {
        let latest: FxHashMap<_, _> = self.methods.iter().map(|method| (method.id, method)).collect();
        self.methods.iter().filter(move |&method| std::ptr::eq(latest[&method.id], method))
    }

    fn cell(&self) -> Result<Cell, ErrorKind> {
        let mut values = Vec::with_capacity(self.methods.len());
        for Method { id, routine, .. } in self.live() {
            let value = routine.value()?;
            values.extend(self.keys.raw(*id).map(|key| (key, value)));
        }
        let mut entries: Vec<_> = values.iter().map(|(key, value)| (*key, value)).collect();
        entries.sort_unstable_by_key(|&(key, _)| key);
        Ok(dictionary::build(&entries, self.keys.bits)?)
    }
}
