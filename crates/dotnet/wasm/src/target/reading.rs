//! A paused machine's locations and memory, as [`Values`].

use std::ops::Range;

use stackmark_map::target::{Group, Key, Language, Node, Objects, Part, Raw, State, TargetError, Value, Values};
use stackmark_map::{Constant, Location, TypeId};

use super::machine::WasmMachine;
use super::unwind::logical_frame;
use crate::language::CSharp;
use crate::values::{Bytes, Memory, Parent, Viewer};

/// No value is larger. A damaged map may say otherwise.
const LARGEST_VALUE: u32 = 1 << 20;

const EXCEPTION: Group = Group { name: "$exception", title: "Exception" };

impl Memory for WasmMachine {
    fn load(&self, address: u32, bytes: &mut [u8]) -> Option<()> {
        self.replay.note_read(address, bytes.len());
        self.load_unnoted(address, bytes)
    }
}

impl WasmMachine {
    pub(super) fn viewer(&self) -> Viewer<'_> {
        let module = &self.replay.program.module;
        Viewer { map: module.map(), memory: self, collections: self.collections(), statics_end: module.statics_end }
    }

    pub(super) fn collections(&self) -> Option<u32> {
        self.replay.word(self.replay.program.module.map().heap.collections?)
    }

    fn load_unnoted(&self, address: u32, bytes: &mut [u8]) -> Option<()> {
        bytes.copy_from_slice(self.replay.memory().get(address as usize..)?.get(..bytes.len())?);
        Some(())
    }

    pub(super) fn fill(&self, frame: usize, location: &Location, bytes: &mut [u8]) -> Option<()> {
        let mut copy = |from: &[u8]| bytes.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
        let address = match location {
            Location::Local(index) => return self.replay.local(frame, *index).map(|bits| copy(&bits.to_le_bytes())),
            Location::Constant(Constant::Null) => return Some(()),
            Location::Constant(Constant::Bytes(constant)) => return Some(constant).map(|constant| copy(constant)),
            Location::Constant(Constant::Integer(decimal)) => {
                return decimal.parse::<i128>().ok().map(|integer| copy(&integer.to_le_bytes()));
            }
            Location::Memory(address) => *address,
            Location::Frame(offset) => {
                let (unit, stack_pointer) = self.replay.stack_pointer(frame)?;
                let base = logical_frame(&self.replay.program.module, unit, stack_pointer, |at| self.replay.word(at))?;
                return self.load_unnoted(base.checked_add_signed(*offset)?, bytes);
            }
            Location::Indirect { address, offset } => {
                let mut pointer = [0; 4];
                self.fill(frame, address, &mut pointer)?;
                Some(u32::from_le_bytes(pointer)).filter(|&pointer| pointer != 0)?.checked_add_signed(*offset)?
            }
            _ => return None,
        };
        self.load(address, bytes)
    }
}

/// Whether it is a kind of location that this machine has.
fn is_wasm_location(location: &Location) -> bool {
    match location {
        Location::Local(_) | Location::Memory(_) | Location::Frame(_) => true,
        Location::Constant(constant) => matches!(constant, Constant::Null | Constant::Integer(_) | Constant::Bytes(_)),
        Location::Indirect { address, .. } => is_wasm_location(address),
        _ => false,
    }
}

impl Values for WasmMachine {
    fn language(&self) -> &dyn Language {
        &CSharp
    }

    fn read(&self, frame: usize, location: &Location, size: u32) -> Result<Option<Raw>, TargetError> {
        if size > LARGEST_VALUE || !is_wasm_location(location) {
            return Err(format!("WebAssembly has no {size} bytes at {location:?}").into());
        }
        let mut bytes = smallvec::smallvec![0; size as usize];
        let is_there = self.fill(frame, location, &mut bytes).is_some();
        Ok(is_there.then(|| Raw::new(Bytes { bytes, collections: self.collections() })))
    }

    fn is_nonzero(&self, raw: &Raw) -> Option<bool> {
        Some(raw.get::<Bytes>()?.bytes.iter().any(|&byte| byte != 0))
    }

    fn as_integer(&self, raw: &Raw) -> Option<i64> {
        let bytes = &raw.get::<Bytes>()?.bytes;
        (bytes.len() <= 8).then(|| bytes.iter().rev().fold(0, |value, &byte| value << 8 | i64::from(byte)))
    }

    fn is_same(&self, a: &Raw, b: &Raw) -> bool {
        a.get::<Bytes>().zip(b.get::<Bytes>()).is_some_and(|(a, b)| a.bytes == b.bytes)
    }

    fn decode(&self, ty: TypeId, parts: &[Part], missing: State) -> Value {
        self.viewer().decode(ty, parts, missing)
    }

    fn children(&self, node: &Node, page: Range<usize>) -> Vec<(Key, Value)> {
        let Some(parent) = node.get::<Parent>() else { return Vec::new() };
        self.view(parent.aside(), |viewer| viewer.children(parent, page))
    }

    fn child(&self, node: &Node, key: &Key) -> Option<Value> {
        let parent = node.get::<Parent>()?;
        self.view(parent.aside(), |viewer| viewer.child(parent, key))
    }

    fn groups(&self) -> Vec<Group> {
        self.replay.raising().map(|_| EXCEPTION).into_iter().collect()
    }

    fn group(&self, name: &str) -> Option<Value> {
        self.viewer().object(self.replay.raising().filter(|_| name == EXCEPTION.name)?)
    }

    fn objects(&self) -> Option<&dyn Objects> {
        Some(self)
    }
}
