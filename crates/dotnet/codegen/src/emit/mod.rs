//! One method as wasm functions, with the record of where its source and variables went.
//!
//! `lower` leaves only what takes code. `roots` places the frame's header and the spills, `stack` finds the values that
//! need no local, and `colors` gives the others theirs. `reducible` and `control` turn the graph into blocks and loops.
//! Last, `ranges` follows each variable through the code as it was written.

mod code;
mod colors;
mod control;
mod frame;
mod function;
mod instruction;
mod liveness;
mod lower;
mod numeric;
mod plan;
mod ranges;
mod record;
mod reducible;
mod roots;
mod signature;
mod sparse;
mod stack;

pub(crate) use frame::SMALL_FRAME;
pub(crate) use instruction::TRANSITION;
pub use record::*;
use rustc_hash::FxHashMap;
pub(crate) use signature::{Signature, wasm_type};
use stackmark_r2r::{GcSlot, WasmUnwind};

use crate::ir::{Body, ClauseId, FuncletId, List, MethodId, Program};

/// The table index of runtime function 0. In a frame's header, 0 and 1 mean something else.
pub(crate) const TABLE_BASE: u32 = 2;

/// What the module calls things.
pub(crate) struct Indices {
    /// The function index of each method that is linked. Its funclets follow it.
    pub functions: List<MethodId, Option<u32>>,
    pub imports: u32,
    pub types: FxHashMap<Signature, u32>,
}

impl Indices {
    pub fn function_index(&self, method: MethodId) -> u32 {
        self.functions[method].expect("a method that is mentioned is linked")
    }

    pub fn table_index(&self, method: MethodId) -> u32 {
        self.function_index(method) - self.imports + TABLE_BASE
    }
}

/// A method's share of a module.
pub(crate) struct Emitted {
    pub record: LinkedMethod,
    /// The body and the unwind data of each function.
    pub functions: Vec<(Vec<u8>, WasmUnwind)>,
    pub gc_slots: Vec<GcSlot>,
    /// The innermost clause of each region.
    pub clauses: Vec<Option<ClauseId>>,
}

/// Writes the root of a method and these of its funclets.
pub(crate) fn emit(program: &Program, indices: &Indices, id: MethodId, body: &Body, funclets: &[FuncletId]) -> Emitted {
    let plan = plan::Plan::new(program, indices, id, body, funclets);
    let write = |function: &plan::FunctionPlan| {
        let (record, bytes) = function::write(&plan, function);
        (record, (bytes, WasmUnwind { frame_size: function.frame_size, regions: function.region_count }))
    };
    let (records, functions) = plan.functions.iter().map(write).unzip();
    let record = LinkedMethod { method: id, slots: plan.frame.slots, functions: records };
    Emitted { record, functions, gc_slots: plan.frame.gc_slots, clauses: plan.clauses }
}
