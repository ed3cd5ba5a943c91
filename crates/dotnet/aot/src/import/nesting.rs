//! The rules of ECMA-335 I.12.4.2 on how exception clauses nest and how control crosses them. The rest of the compiler
//! relies on each block being in one funclet.

use std::ops::Range;

use stackmark_cil::{Clause, IlOffset, Instruction, Opcode};

use crate::{Error, Result};

/// A clause's `try`, its handler, and its filter, which is empty if it has none.
fn parts(clause: &Clause) -> [Range<IlOffset>; 3] {
    [clause.protected.clone(), clause.handler.clone(), clause.filter()]
}

fn are_apart(one: &Range<IlOffset>, other: &Range<IlOffset>) -> bool {
    one.is_empty() || other.is_empty() || one.end <= other.start || other.end <= one.start
}

/// Each clause lies apart from a later one, shares its `try`, or is inside one part of it.
pub fn check_clauses(clauses: &[Clause]) -> Result<()> {
    for (index, clause) in clauses.iter().enumerate() {
        let own = parts(clause);
        let [protected, handler, filter] = &own;
        let is_whole = !protected.is_empty() && !handler.is_empty() && filter.start <= filter.end;
        let is_sound = is_whole && filter.start > IlOffset(0) && are_apart(protected, &(filter.start..handler.end));
        let fits = |later: &Clause| {
            let theirs = parts(later);
            let shared = usize::from(later.protected == *protected);
            own[shared..].iter().all(|part| theirs.iter().all(|other| are_apart(part, other)))
                || theirs.iter().any(|outer| own.iter().all(|part| outer.start <= part.start && part.end <= outer.end))
        };
        if !is_sound || !clauses[index + 1..].iter().all(fits) {
            return Err(Error::Invalid(format!("the exception clause at {} does not nest", protected.start)));
        }
    }
    Ok(())
}

/// Only `leave` gets out of a part of a clause, and only an exception gets into a handler or a filter.
pub fn check_exits(clauses: &[Clause], instruction: &Instruction, next: IlOffset) -> Result<()> {
    use Opcode::*;
    let is_leave = matches!(instruction.opcode, Leave | LeaveS);
    let ends =
        is_leave || matches!(instruction.opcode, Br | BrS | Ret | Throw | Rethrow | Endfinally | Endfilter | Jmp);
    for to in instruction.operand.targets().iter().chain((!ends).then_some(&next)) {
        for (index, part) in clauses.iter().flat_map(|clause| parts(clause).into_iter().enumerate()) {
            let is_allowed = match (part.contains(&instruction.offset), part.contains(to)) {
                (true, false) => is_leave && index < 2,
                (false, true) => index == 0 && (is_leave || *to == part.start),
                _ => true,
            };
            if !is_allowed {
                return Err(Error::invalid("control crosses the edge of a `try`, a handler or a filter"));
            }
        }
    }
    Ok(())
}
