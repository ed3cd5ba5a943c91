//! What a debugger needs to follow an `async` method or an iterator from one run of its state machine to the next.
//!
//! Roslyn puts the body in `MoveNext`, which stores a number in the state before each `await` and `yield`. Each
//! `finally` of an iterator becomes a method of its own, because `Dispose` runs it too.

use rustc_hash::FxHashMap;
use stackmark_cil::{IlOffset, Instruction, Opcode, Operand, Table, rows};
use stackmark_map::{Resumable, Variable, VariableId, Wait};

use super::Builder;
use super::copies::SourceCopy;
use super::outline::Outline;
use crate::state_machines::{BUILDER, STATE, member_name};
use crate::types::{Def, MethodInstance, TypeId, Universe};
use crate::{Result, names};

/// An `async` iterator numbers its `yield`s down from here, and its `await`s up from 0.
const FIRST_ASYNC_YIELD: i32 = -4;

/// Lets each `finally` of an iterator see the hoisted locals that are in scope around its `try`.
pub(super) fn share_hoisted(universe: &Universe<'_>, outlines: &mut FxHashMap<Def, Outline<'_>>) -> Result<()> {
    let defs: Vec<_> = outlines.keys().copied().collect();
    for def in defs {
        let metadata = &universe[def.assembly].metadata;
        if !member_name(metadata, def.token)?.starts_with(names::FINALLY) {
            continue;
        }
        let Some((body, outline)) = move_next(universe, def)?.and_then(|body| Some((body, outlines.get(&body)?)))
        else {
            continue;
        };
        // `MoveNext` calls it just past the `try`, unless that never ends. Its last line is then the nearest place.
        let (name, mut place) = (member_name(metadata, def.token)?, None);
        for instruction in instructions(universe, body)? {
            if let (Opcode::Call, Operand::Token(callee)) = (instruction.opcode, &instruction.operand)
                && member_name(metadata, *callee)? == name
            {
                place = Some(instruction.offset);
            }
        }
        let start = outlines[&def].steps[0].span;
        let earlier = outline.steps.iter().filter(|step| step.span < start);
        let Some(place) = place.or(earlier.max_by_key(|step| step.span).map(|step| step.il.start)) else { continue };
        let around = outline.blocks.iter().filter(|block| block.il.contains(&place));
        let hoisted: Vec<_> = around.flat_map(|block| block.hoisted.iter().copied()).collect();
        if let Some(own) = outlines.get_mut(&def) {
            own.blocks[0].hoisted.extend(hoisted);
        }
    }
    Ok(())
}

impl Builder<'_, '_, '_> {
    /// If a method is part of a state machine, the variable for its `this`, which has that type. `declared` are the
    /// variables of its source, by the numbers of their arguments and locals.
    pub(super) fn resumable(
        &mut self,
        method: MethodInstance,
        this: TypeId,
        copy: &SourceCopy<'_, '_>,
        declared: &[(u32, VariableId)],
    ) -> Result<Option<VariableId>> {
        let universe = self.analysis.universe;
        let owner = universe[method].owner;
        if !names::holds_variables(universe, owner) || universe.field_named(owner, STATE).is_err() {
            return Ok(None);
        }
        let Some(body) = move_next(universe, universe[method].def)? else { return Ok(None) };
        let Some(outline) = self.outlines.get(&body) else { return Ok(None) };

        let is_async = universe.field_named(owner, BUILDER).is_ok();
        let mut waits = Vec::new();
        for (offset, number) in stored_states(universe, body)? {
            let yields = if is_async { number <= FIRST_ASYNC_YIELD } else { number > 0 };
            if (yields || is_async && number >= 0)
                && let Some(step) = outline.step_before(offset)
            {
                waits.push(Wait { number, span: outline.steps[step].span, yields });
            }
        }
        let kept = declared.iter().filter(|(number, _)| *number == 0).map(|&(_, id)| id).collect();
        let ty = self.types.id(this, &mut self.tables)?;
        let resumable = Some(Resumable { kept, waits }.into());
        let variable = Variable { resumable, ..Variable::new("<state>", ty, Some(copy.scopes[0])) };
        Ok(Some(VariableId::push(&mut self.tables.variables, variable)))
    }
}

/// The method of that name beside another.
fn move_next(universe: &Universe<'_>, sibling: Def) -> Result<Option<Def>> {
    let metadata = &universe[sibling.assembly].metadata;
    for method in metadata.owned(Table::MethodDef, metadata.owner(sibling.token)?) {
        if member_name(metadata, method)? == "MoveNext" {
            return Ok(Some(sibling.sibling(method)));
        }
    }
    Ok(None)
}

/// Each constant that a method stores in its state, and where.
fn stored_states(universe: &Universe<'_>, method: Def) -> Result<Vec<(IlOffset, i32)>> {
    let (mut states, mut constant) = (Vec::new(), None);
    for instruction in instructions(universe, method)? {
        match (instruction.opcode, &instruction.operand) {
            (Opcode::Stfld, Operand::Token(field)) => {
                if member_name(&universe[method.assembly].metadata, *field)? == STATE {
                    states.extend(constant.map(|number| (instruction.offset, number)));
                }
                constant = None;
            }
            // An `async` method keeps a copy of its state in a local.
            (Opcode::Dup | Opcode::Stloc0, _) => {}
            _ => constant = small_constant(&instruction),
        }
    }
    Ok(states)
}

fn small_constant(instruction: &Instruction) -> Option<i32> {
    use Opcode::*;
    if let (LdcI4 | LdcI4S, Operand::Integer(value)) = (instruction.opcode, &instruction.operand) {
        return i32::try_from(*value).ok();
    }
    let short = [LdcI4M1, LdcI40, LdcI41, LdcI42, LdcI43, LdcI44, LdcI45, LdcI46, LdcI47, LdcI48];
    short.iter().position(|&opcode| opcode == instruction.opcode).map(|index| index as i32 - 1)
}

fn instructions(universe: &Universe<'_>, method: Def) -> Result<Vec<Instruction>> {
    let assembly = &universe[method.assembly];
    let Some(body) = assembly.container.body(assembly.metadata.get::<rows::MethodDef>(method.token)?.rva)? else {
        return Ok(Vec::new());
    };
    Ok(body.instructions().collect::<Result<_, _>>()?)
}
