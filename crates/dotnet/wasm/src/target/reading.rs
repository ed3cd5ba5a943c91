//! A paused machine's locations and memory, as [`Values`].

use std::cell::{OnceCell, RefCell};
use std::ops::Range;

use rustc_hash::FxHashMap;
use stackmark_map::target::{Group, Key, Language, Node, Objects, Part, Raw, State, TargetError, Value, Values};
use stackmark_map::{Constant, Getter, Location, TypeId};

use super::machine::WasmMachine;
use super::walk::followed_frames;
use crate::language::CSharp;
use crate::values::{Bytes, Memory, Parent, Viewer};

/// How much memory is fetched from the guest at once.
const BLOCK: u32 = 512;
/// No value is larger. A damaged map may say otherwise.
const LARGEST_VALUE: u32 = 1 << 20;

const EXCEPTION: Group = Group { name: "$exception", title: "Exception" };

/// What has been asked of the guest since it last moved.
#[derive(Default)]
pub(super) struct Fetched {
    /// By address, divided by [`BLOCK`]. Absent outside of memory, whose size is a multiple of that.
    blocks: RefCell<FxHashMap<u32, Option<Box<[u8]>>>>,
    /// The engine's number for each call, innermost first.
    frames: OnceCell<Vec<usize>>,
    collections: OnceCell<Option<u32>>,
}

impl Fetched {
    pub fn forget(&mut self) {
        self.blocks.get_mut().clear();
        (self.frames, self.collections) = Default::default();
    }
}

impl Memory for WasmMachine {
    fn load(&self, mut address: u32, mut bytes: &mut [u8]) -> Option<()> {
        let mut blocks = self.fetched.blocks.borrow_mut();
        while !bytes.is_empty() {
            let (number, offset) = (address / BLOCK, (address % BLOCK) as usize);
            let start = (number * BLOCK) as usize;
            let fetch =
                || self.debuggee.inspect(move |guest| Some(guest.memory().get(start..)?.get(..BLOCK as usize)?.into()));
            let block = &blocks.entry(number).or_insert_with(fetch).as_ref()?[offset..];
            let (now, rest) = bytes.split_at_mut(block.len().min(bytes.len()));
            now.copy_from_slice(&block[..now.len()]);
            (address, bytes) = (address.checked_add(now.len() as u32)?, rest);
        }
        Some(())
    }
}

impl WasmMachine {
    pub(super) fn viewer(&self) -> Viewer<'_> {
        let module = &self.plan.module;
        Viewer { map: module.map(), memory: self, collections: self.collections(), statics_end: module.statics_end }
    }

    fn collections(&self) -> Option<u32> {
        *self.fetched.collections.get_or_init(|| self.word(self.plan.module.map().heap.collections?))
    }

    /// The index of the call that is running in a frame: its method's, or its innermost funclet's.
    fn call_in(&self, frame: usize) -> Option<usize> {
        let calls = &self.walk().calls;
        calls.partition_point(|call| call.frame <= frame).checked_sub(1).filter(|&call| calls[call].frame == frame)
    }

    fn local(&self, frame: usize, index: u32) -> Option<u64> {
        let depth = self.walk().calls.len() - 1 - self.call_in(frame)?;
        let find_all = || {
            let (module, stops) = (self.plan.module.clone(), self.plan.stops.clone());
            self.debuggee.inspect(move |guest| followed_frames(&module, &stops, guest))
        };
        let is_running = depth == 0 && self.walk().stop().is_some_and(|stop| stop.is_followed);
        let frame = if is_running { 0 } else { *self.fetched.frames.get_or_init(find_all).get(depth)? };
        self.debuggee.inspect(move |guest| guest.local(frame, index))
    }

    fn fill(&self, frame: usize, location: &Location, bytes: &mut [u8]) -> Option<()> {
        let mut copy = |from: &[u8]| bytes.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
        let address = match location {
            Location::Local(index) => return self.local(frame, *index).map(|bits| copy(&bits.to_le_bytes())),
            Location::Constant(Constant::Null) => return Some(()),
            Location::Constant(Constant::Bytes(constant)) => return Some(constant).map(|constant| copy(constant)),
            Location::Constant(Constant::Integer(decimal)) => {
                return decimal.parse::<i128>().ok().map(|integer| copy(&integer.to_le_bytes()));
            }
            Location::Memory(address) => *address,
            Location::Frame(offset) => {
                self.walk().calls[self.call_in(frame)?].logical_frame?.checked_add_signed(*offset)?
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
        node.get().map_or_else(Vec::new, |branch| self.viewer().children(branch, page))
    }

    fn child(&self, node: &Node, key: &Key) -> Option<Value> {
        self.viewer().child(node.get()?, key)
    }

    fn groups(&self) -> Vec<Group> {
        self.walk().now.raising.map(|_| EXCEPTION).into_iter().collect()
    }

    fn group(&self, name: &str) -> Option<Value> {
        self.viewer().object(self.walk().now.raising.filter(|_| name == EXCEPTION.name)?)
    }

    fn objects(&self) -> Option<&dyn Objects> {
        Some(self)
    }
}

impl Objects for WasmMachine {
    fn type_of(&self, value: &Value) -> Option<TypeId> {
        Parent::of(value).map(Parent::ty)
    }

    fn field(&self, value: &Value, index: usize) -> Option<Value> {
        self.viewer().field_at(Parent::of(value)?, index)
    }

    fn run_getter(&self, _: Option<&Value>, _: Getter, _: TypeId) -> Result<Value, TargetError> {
        Err("its source is more than one expression".into())
    }
}
