//! All that is decided about a method before any of its code is written.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;
use wasm_encoder::ValType;

use super::colors::{Class, Colors};
use super::frame::{Frame, SMALL_FRAME, SPILL_SIZE};
use super::liveness::Liveness;
use super::lower::Lowered;
use super::reducible::{Dispatch, reshape};
use super::roots::{Preparations, Roots, is_site};
use super::stack::Stacking;
use super::{Indices, Signature, wasm_type};
use crate::flow::Dominators;
use crate::ir::{BlockId, Body, ClauseId, FuncletId, List, Method, MethodId, Op, Program, Ty, Value};

#[derive(Default)]
pub struct FunctionPlan {
    pub funclet: Option<FuncletId>,
    pub index: u32,
    pub table_index: u32,
    pub frame_size: u32,
    pub parameters: u32,
    /// The type of each local, parameters first.
    pub locals: Vec<ValType>,
    /// Whether it allocates stack. Its first declared local is then the frame pointer.
    pub allocates: bool,
    pub set_up_in_prolog: bool,
    /// Where its spill slots are in the root's frame.
    pub spills: Range<u32>,
    /// The region of its code outside all clauses.
    pub body_region: u32,
    pub region_count: u32,
    /// The blocks that start by writing their region into the header.
    pub regions: FxHashMap<BlockId, u32>,
}

pub struct Plan<'a> {
    pub program: &'a Program,
    pub indices: &'a Indices,
    pub method: &'a Method,
    pub lowered: Lowered,
    pub dominators: Dominators,
    pub dispatch: Dispatch,
    pub frame: Frame,
    /// The spill slots of all its functions.
    pub spills: Range<u32>,
    pub spill_slots: List<Value, Option<u32>>,
    pub preparations: BTreeMap<(BlockId, usize), Preparations>,
    pub stacking: Stacking,
    pub locals: List<Value, Option<u32>>,
    /// The root, then the funclets.
    pub functions: Vec<FunctionPlan>,
    /// The innermost clause of each region.
    pub clauses: Vec<Option<ClauseId>>,
    /// Whether any of it is the user's code, whose every instruction keeps its origin.
    pub detailed: bool,
}

impl<'a> Plan<'a> {
    pub fn new(program: &'a Program, indices: &'a Indices, id: MethodId, body: &Body, funclets: &[FuncletId]) -> Self {
        let method = &program.methods[id];
        let mut frame = Frame::new(program, body);
        let mut lowered = Lowered::new(program, indices, body, &frame);
        let mut dominators = Dominators::new(&lowered.flow);
        let liveness = Liveness::new(&lowered);
        let mut roots = Roots::new(program, &lowered, &liveness, &dominators);

        let mut functions = Vec::new();
        let (mut clauses, mut calls) = (Vec::new(), false);
        for (row, funclet) in (0..).zip(std::iter::once(None).chain(funclets.iter().copied().map(Some))) {
            let region = lowered.flow.region(funclet);
            let mut instructions = region.iter().flat_map(|&block| &lowered.body.blocks[block].instructions);
            let allocates = instructions.any(|instruction| matches!(instruction.op, Op::StackAllocate(_)));
            let set_up_in_prolog = allocates || !funclets.is_empty() || !body.clauses.is_empty();
            calls |= roots.plan(region, set_up_in_prolog) || set_up_in_prolog;
            let (index, table_index) = (indices.function_index(id) + row, indices.table_index(id) + row);
            let mut function =
                FunctionPlan { funclet, index, table_index, allocates, set_up_in_prolog, ..Default::default() };
            function.number_regions(program, &lowered, &mut clauses);
            functions.push(function);
        }
        let Roots { spilled, points: preparations, .. } = roots;
        let stacking = Stacking::new(program, &lowered, &liveness, &spilled);

        let (mut locals, mut spill_slots) = (Colors::new(&lowered), Colors::new(&lowered));
        for function in &mut functions {
            function.assign_locals(method, &lowered, &liveness, &stacking, &mut locals);
            let class = |value| Class { kind: lowered.body.values[value] == Ty::ByRef, named: false };
            let (region, mut slots) = (lowered.flow.region(function.funclet), Vec::new());
            if spilled.contains(&true) {
                spill_slots.color(&lowered, &liveness, region, &mut slots, |it| spilled[it].then(|| class(it)));
            }
            let start = frame.add_spills(slots.iter().flatten().map(|slot| slot.kind));
            function.spills = start..start + SPILL_SIZE * slots.len() as u32;
            function.frame_size = SMALL_FRAME;
        }
        functions[0].frame_size = frame.size(calls);
        let spills = functions[0].spills.start..functions[functions.len() - 1].spills.end;

        let dispatch = reshape(&mut lowered, &mut dominators);
        let inlined = body.instances.iter().map(|instance| &program.methods[instance.method]);
        Self {
            program,
            indices,
            method,
            lowered,
            dominators,
            dispatch,
            frame,
            spills,
            spill_slots: spill_slots.of,
            preparations,
            stacking,
            locals: locals.of,
            functions,
            clauses,
            detailed: inlined.chain([method]).any(|method| method.application),
        }
    }

    pub fn function(&self, funclet: FuncletId) -> &FunctionPlan {
        self.functions.iter().find(|it| it.funclet == Some(funclet)).expect("a funclet that is called is linked")
    }
}

impl FunctionPlan {
    /// A root's region 0 is its prolog. Then come the code outside all clauses, and that of each innermost clause.
    fn number_regions(&mut self, program: &Program, lowered: &Lowered, clauses: &mut Vec<Option<ClauseId>>) {
        let first = clauses.len();
        clauses.extend(self.funclet.is_none().then_some(None));
        let body_region = clauses.len();
        clauses.push(None);

        // What the header is sure to say when each block ends.
        let mut written: FxHashMap<BlockId, Option<usize>> = FxHashMap::default();
        for &id in lowered.flow.region(self.funclet).iter().filter(|_| !lowered.body.clauses.is_empty()) {
            let block = &lowered.body.blocks[id];
            let arriving = lowered.flow.predecessors(id).iter().map(|from| written.get(from).copied().flatten());
            let mut current = arriving.reduce(|a, b| a.filter(|_| a == b)).unwrap_or(Some(body_region));
            if block.instructions.iter().any(|instruction| is_site(program, &instruction.op)) {
                let region =
                    (body_region..clauses.len()).find(|&it| clauses[it] == block.clause).unwrap_or_else(|| {
                        clauses.push(block.clause);
                        clauses.len() - 1
                    });
                self.regions.extend((current.replace(region) != Some(region)).then_some((id, region as u32)));
            }
            written.insert(id, current);
        }
        (self.body_region, self.region_count) = (body_region as u32, (clauses.len() - first) as u32);
    }

    fn assign_locals(
        &mut self,
        method: &Method,
        lowered: &Lowered,
        liveness: &Liveness,
        stacking: &Stacking,
        colors: &mut Colors,
    ) {
        let (body, region) = (&lowered.body, lowered.flow.region(self.funclet));
        let class = |value| Class { kind: wasm_type(body.values[value]), named: lowered.named[value] };
        let (signature, hidden) = match self.funclet {
            Some(funclet) => (Signature::of_funclet(body.funclets[funclet].kind), 2),
            None => (Signature::of_method(method), 1),
        };
        self.parameters = signature.parameters.len() as u32;
        self.locals = signature.parameters;
        self.locals.extend(self.allocates.then_some(ValType::I32));
        let fixed = self.locals.len();
        let mut places = vec![None; fixed];
        for (local, &parameter) in (hidden..).zip(&body.blocks[region[0]].parameters) {
            places[local] = Some(class(parameter));
            colors.assign(parameter, local as u32);
        }
        let needs_local = |it| !stacking.stacked[it] && (lowered.uses[it] > 0 || lowered.named[it]);
        colors.color(lowered, liveness, region, &mut places, |value| needs_local(value).then(|| class(value)));
        self.locals.extend(places[fixed..].iter().flatten().map(|place| place.kind));
    }
}
