//! Seeded values at the edges of each type.

use fastrand::Rng;
use num_bigint::BigInt;
use stackmark_tvm_run::{Entry, parse_cell};
use tycho_types::cell::{Cell, CellBuilder, CellSliceRange};
use tycho_types::merkle::MerkleProof;
use tycho_vm::{OrdCont, OwnedCellSlice, SafeRc, Stack};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Integer,
    Cell,
    Slice,
    Builder,
    Continuation,
    Tuple,
    Null,
}

pub const KINDS: [Kind; 7] =
    [Kind::Integer, Kind::Cell, Kind::Slice, Kind::Builder, Kind::Continuation, Kind::Tuple, Kind::Null];

/// A cell from its literal.
pub fn cell(literal: &str) -> Cell {
    parse_cell(literal).unwrap()
}

/// The one library that is published.
pub fn library() -> Cell {
    cell("x{73}")
}

pub fn continuation(code: Cell, arguments: Option<u16>, bound: Vec<Entry>) -> Entry {
    let mut continuation = OrdCont::simple(OwnedCellSlice::new_allow_exotic(code), 0);
    continuation.data.nargs = arguments;
    continuation.data.stack =
        (!bound.is_empty()).then(|| SafeRc::new(Stack::from_iter(bound.into_iter().map(Into::into))));
    SafeRc::new_dyn_value(continuation).into()
}

pub struct Edges(pub Rng);

impl Edges {
    pub fn one_in(&mut self, count: u32) -> bool {
        self.0.u32(..count) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.0.usize(..choices.len())].clone()
    }

    pub fn bytes(&mut self, count: usize) -> Vec<u8> {
        (0..count).map(|_| self.0.u8(..)).collect()
    }

    pub fn any(&mut self) -> Entry {
        let kind = self.pick(&KINDS);
        self.of(kind)
    }

    pub fn of(&mut self, kind: Kind) -> Entry {
        match kind {
            Kind::Integer if self.one_in(25) => Entry::nan(),
            Kind::Integer => Entry::integer(self.integer()),
            Kind::Cell => Entry::cell(self.cell()),
            Kind::Slice => {
                let contents = self.contents();
                self.slice(&contents)
            }
            Kind::Builder => Entry::builder(self.contents()),
            Kind::Continuation => {
                let arguments = self.one_in(5).then(|| self.0.u16(..4));
                let bound = if self.one_in(5) { vec![Entry::integer(44); self.pick(&[1, 2, 40])] } else { Vec::new() };
                continuation(self.code(), arguments, bound)
            }
            Kind::Tuple => {
                let length = if self.one_in(8) { self.pick(&[15, 254, 255]) } else { self.0.usize(..5) };
                let pair = Entry::tuple([Entry::tuple([Entry::null(), Entry::integer(8)]), Entry::integer(9)]);
                Entry::tuple((0..length).map(|at| if self.one_in(3) { pair.clone() } else { Entry::integer(at) }))
            }
            Kind::Null => Entry::null(),
        }
    }

    pub fn integer(&mut self) -> BigInt {
        let value = match self.0.u8(..10) {
            0..=3 => self.0.i32(-1..=5).into(),
            4 | 5 => self
                .pick(&[-2, 7, 8, 12, 13, 15, 16, 31, 32, 51, 52, 64, 127, 128, 254, 255, 256, 257, 258, 1023, 1024])
                .into(),
            6..=8 => {
                let power = self.pick(&[7, 8, 16, 31, 32, 63, 64, 119, 120, 128, 247, 248, 255, 256, 256]);
                ((BigInt::from(1) << power) + self.0.i32(-1..=1)) * self.pick(&[1, 1, -1])
            }
            _ => {
                let length = self.0.usize(1..=32);
                BigInt::from_signed_bytes_be(&self.bytes(length))
            }
        };
        let limit: BigInt = BigInt::from(1) << 256;
        value.clamp(-&limit, limit - 1)
    }

    /// Short code with some effect on the stack or on control.
    pub fn code(&mut self) -> Cell {
        cell(self.pick(&[
            "x{}",
            "x{71}",
            "x{70}",
            "x{7F}",
            "x{30}",
            "x{A4}",
            "x{68}",
            "x{DB31}",
            "x{F22A}",
            "x{72}(x{73})",
        ]))
    }

    pub fn cell(&mut self) -> Cell {
        let ordinary = self.contents().build().unwrap();
        match self.0.u8(..20) {
            0 => CellBuilder::build_library(library().repr_hash()),
            1 => CellBuilder::build_library(&tycho_types::cell::HashBytes([9; 32])),
            2 => {
                let tree = cell("x{AB}(x{CD}(x{EF}))");
                let proof = MerkleProof::create_for_cell(tree.as_ref(), tree.repr_hash()).build().unwrap();
                CellBuilder::build_from(proof).unwrap()
            }
            _ => ordinary,
        }
    }

    pub fn contents(&mut self) -> CellBuilder {
        let mut contents = CellBuilder::new();
        if self.one_in(3) {
            // The tags of addresses, short and long labels, and lengths of amounts.
            let tag =
                self.pick(&["b{00}", "b{01000000011}", "b{100}", "b{101000010}", "b{110100000000}", "x{1}", "x{F}"]);
            contents.store_cell_data(cell(tag)).unwrap();
        }
        let bits = match self.0.u8(..4) {
            0 => self.0.u16(..1024),
            _ => self.pick(&[0, 0, 1, 2, 3, 8, 16, 32, 64, 256, 257, 264, 264, 512, 768, 1016, 1023]),
        };
        let bytes = match self.0.u8(..6) {
            0 => vec![0; 128],
            1 => vec![0xff; 128],
            _ => self.bytes(128),
        };
        let bits = bits.min(contents.spare_capacity_bits());
        contents.store_raw(&bytes, bits).unwrap();
        for _ in 0..self.pick(&[0, 0, 0, 1, 1, 2, 3, 4]) {
            let reference =
                if self.one_in(10) { CellBuilder::build_library(library().repr_hash()) } else { self.code() };
            contents.store_reference(reference).unwrap();
        }
        contents
    }

    /// A slice with these contents, often in the middle of a larger cell.
    pub fn slice(&mut self, contents: &CellBuilder) -> Entry {
        let mut margin = || self.0.u16(..12).min(contents.spare_capacity_bits() / 2);
        let (before, after) = (margin(), margin());
        let mut whole = CellBuilder::new();
        whole.store_raw(&self.bytes(2), before).unwrap();
        whole.store_builder(contents).unwrap();
        whole.store_raw(&self.bytes(2), after).unwrap();
        let whole = whole.build().unwrap();
        let mut range = CellSliceRange::full(&whole);
        range.skip_first(before, 0).and_then(|()| range.skip_last(after, 0)).unwrap();
        SafeRc::new_dyn_value(OwnedCellSlice::from((range, whole))).into()
    }

    pub fn slice_of_bytes(&mut self, bytes: &[u8]) -> Entry {
        self.slice(&CellBuilder::from_raw_data(bytes, 8 * bytes.len() as u16).unwrap())
    }

    /// Now and then replaces an operand with any value, or takes some away.
    pub fn spoil(&mut self, mut operands: Vec<Entry>) -> Vec<Entry> {
        if !operands.is_empty() && self.one_in(5) {
            let at = self.0.usize(..operands.len());
            operands[at] = if self.one_in(4) { Entry::nan() } else { self.any() };
        }
        if self.one_in(8) {
            operands.drain(..self.0.usize(..=operands.len()));
        }
        operands
    }
}
