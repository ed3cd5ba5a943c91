//! A method's bounds and variable records: as much of its debug information as ReadyToRun can say.
//!
//! The format has no inlining, so inlined code counts as its outermost call. It has no constants, and no parts of a
//! variable but two halves. Offsets count from the root's size prefix and run on through the funclets, exactly as the file has them.

use std::ops::Range;

use stackmark_cil::IlOffset;
use stackmark_r2r::contract::{Local, ValueType, frame_slot};
use stackmark_r2r::{Bound, BoundFlags, DebugInfo, IlPlace, NativeOffset, VarLoc, VariableNumber, VariableRecord};

use crate::emit::{Function, LinkedMethod, Place, PlacedMark, Stretch};
use crate::ir::{Access, BlockId, Body, InstanceId, Op, Origin, Program, Start, Ty, Variable, VariableId};

struct Records<'a> {
    program: &'a Program,
    body: &'a Body,
    method: &'a LinkedMethod,
    /// The native offset of each function's body.
    origins: Vec<u32>,
    end: u32,
    bounds: Vec<Bound>,
}

pub fn debug_info(program: &Program, body: &Body, method: &LinkedMethod) -> DebugInfo {
    let mut records = Records { program, body, method, origins: Vec::new(), end: 0, bounds: Vec::new() };
    method.functions.iter().for_each(|function| records.add_bounds(function));
    let mut variables = Vec::new();
    for (id, variable) in body.variables.entries().filter(|(_, variable)| variable.instance == InstanceId(0)) {
        let scope = variable.scope.as_ref().map(|scope| records.code_of(scope));
        for (range, location) in records.homes(id, variable) {
            for within in scope.as_deref().unwrap_or(std::slice::from_ref(&range)) {
                let range = NativeOffset(range.start.max(within.start))..NativeOffset(range.end.min(within.end));
                let variable = VariableNumber::Il(variable.number);
                match variables.last_mut() {
                    _ if range.is_empty() => {}
                    Some(VariableRecord { variable: same, range: last, location: there })
                        if (*same, last.end, *there) == (variable, range.start, location) =>
                    {
                        last.end = range.end;
                    }
                    _ => variables.push(VariableRecord { variable, range, location }),
                }
            }
        }
    }
    DebugInfo { bounds: records.bounds, variables }
}

impl Records<'_> {
    fn add_bounds(&mut self, function: &Function) {
        let prefix_size = function.size.ilog2() / 7 + 1;
        let origin = self.end + prefix_size;
        self.bounds.push(Bound { native: NativeOffset(self.end), il: IlPlace::Prolog, flags: BoundFlags::STACK_EMPTY });
        let marks = function.marks.iter().filter(|mark| mark.stack_empty && mark.origin.instance == InstanceId(0));
        let mut marks = marks.peekable();
        for &(offset, stretch) in &function.stretches {
            // Statements without code have bounds too, so that a breakpoint can be set on them.
            while let Some(mark) = marks.next_if(|mark| mark.offset <= offset) {
                let (native, il) = (NativeOffset(origin + mark.offset), self.place(mark.origin));
                self.bounds.push(Bound { native, il, flags: BoundFlags::STACK_EMPTY });
            }
            let il = match stretch {
                Stretch::Prolog => IlPlace::Prolog,
                Stretch::Source(origin) => self.place(origin),
                Stretch::Epilog => IlPlace::Epilog,
            };
            if self.bounds.last().is_none_or(|last| last.il != il) {
                self.bounds.push(Bound { native: NativeOffset(origin + offset), il, flags: BoundFlags::default() });
            }
        }
        self.origins.push(origin);
        self.end = origin + function.size;
    }

    fn place(&self, mut origin: Origin) -> IlPlace {
        while let Some(call) = self.body.instances.get(origin.instance.0 as usize).and_then(|instance| instance.call) {
            origin = call;
        }
        origin.il.map_or(IlPlace::Unmapped, IlPlace::At)
    }

    /// The code of a lexical scope. What has no IL offset goes with the code before it, but a prolog is in no scope.
    fn code_of(&self, scope: &Range<IlOffset>) -> Vec<Range<u32>> {
        let mut ranges: Vec<Range<u32>> = Vec::new();
        let mut inside = false;
        for bound in &self.bounds {
            let now = bound.il.offset().map_or(inside && bound.il != IlPlace::Prolog, |il| scope.contains(&il));
            match ranges.last_mut() {
                Some(last) if inside && !now => last.end = bound.native.0,
                _ if now && !inside => ranges.push(bound.native.0..self.end),
                _ => {}
            }
            inside = now;
        }
        ranges
    }

    /// Whether a variable is the parameter in a local, as it is passed. A narrow integer is cut into another first.
    fn comes_in(&self, id: VariableId, local: u32) -> bool {
        let entry = &self.body.blocks[BlockId(0)];
        let first = entry.instructions.iter().find_map(|instruction| match instruction.op {
            Op::Bind { variable, value, .. } if variable == id => value,
            _ => None,
        });
        let passed = local.checked_sub(1).and_then(|index| entry.parameters.get(index as usize));
        self.body.variables[id].parameter && first.is_some() && first.as_ref() == passed
    }

    fn homes(&self, id: VariableId, variable: &Variable) -> Vec<(Range<u32>, VarLoc)> {
        let shape = &self.program.shapes[variable.shape];
        let scalar = if let (&[(0, access)], true) = (&shape.fields[..], shape.complete) { Some(access) } else { None };
        let in_local = |index, access: Access| {
            let ty = match access.ty() {
                Ty::I32 | Ty::Ref | Ty::ByRef => ValueType::I32,
                Ty::I64 => ValueType::I64,
                Ty::F32 => ValueType::F32,
                Ty::F64 => ValueType::F64,
            };
            let register = Local { index, ty: Some(ty) }.encode().ok()?;
            Some(if variable.by_address { VarLoc::RegByRef(register) } else { VarLoc::Reg(register) })
        };
        let prolog_end = self.origins[0] + self.method.functions[0].prolog.end;

        let mut homes = Vec::new();
        if let Some((slot, offset)) = variable.slot.and_then(|slot| Some((slot, self.method.slots[slot]?))) {
            if let (Start::Parameter(parameter), Some(access)) = (self.body.slots[slot].start, scalar) {
                homes.extend(in_local(1 + parameter, access).map(|local| (0..prolog_end, local)));
            }
            let kind = match scalar {
                _ if variable.by_address => VarLoc::StkByRef,
                Some(Access::I64 | Access::F64) => VarLoc::Stk2,
                _ => VarLoc::Stk,
            };
            homes.push((prolog_end..self.end, kind(frame_slot(offset as i32))));
        }
        for (function, origin) in self.method.functions.iter().zip(&self.origins) {
            for part in function.ranges.iter().filter(|part| part.variable == id && scalar.is_some()) {
                let mut range = origin + part.range.start.offset..origin + part.range.end.offset;
                let location = match part.place {
                    Place::Local(index) => in_local(index, part.access),
                    Place::Constant(0) if part.access == Access::Ref => {
                        function.null_local.and_then(|index| in_local(index, part.access))
                    }
                    Place::FrameAddress(offset) if variable.by_address => Some(VarLoc::Stk(frame_slot(offset as i32))),
                    _ => None,
                };
                // A parameter that is in its own local before any statement has run has been there from the start.
                let is_first = |mark: &PlacedMark| mark.block == BlockId(0) && part.range.start.marks == 0;
                let arrived = range.start == prolog_end || function.marks.first().is_some_and(is_first);
                if arrived && matches!(part.place, Place::Local(local) if self.comes_in(id, local)) {
                    range.start = 0;
                }
                homes.extend(location.map(|location| (range, location)));
            }
            if shape.complete && shape.fields[..] == [(0, Access::I64), (8, Access::I64)] && !variable.by_address {
                homes.extend(in_two_locals(function, *origin, id));
            }
        }
        homes
    }
}

/// Where a value of 128 bits, such as a `Vector128` or an `Int128`, has each of its halves in a local.
fn in_two_locals(function: &Function, origin: u32, id: VariableId) -> Vec<(Range<u32>, VarLoc)> {
    let half = |offset| {
        let parts =
            function.ranges.iter().filter(move |it| (it.variable, it.offset, it.access) == (id, offset, Access::I64));
        parts.filter_map(|part| {
            let Place::Local(index) = part.place else { return None };
            let register = Local { index, ty: Some(ValueType::I64) }.encode().ok()?;
            Some((part.range.start.offset..part.range.end.offset, register))
        })
    };
    let mut homes = Vec::new();
    for (low_range, low) in half(0) {
        for (high_range, high) in half(8) {
            let both = origin + low_range.start.max(high_range.start)..origin + low_range.end.min(high_range.end);
            homes.extend((!both.is_empty()).then_some((both, VarLoc::RegReg(low, high))));
        }
    }
    homes
}
