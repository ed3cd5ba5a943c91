//! Bodies as text, for tests and for reading what a pass did.

use std::fmt;

use super::Body;

impl fmt::Display for Body {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.slots.entries().try_for_each(|(id, slot)| writeln!(f, "{id:?} {slot:?}"))?;
        self.funclets.entries().try_for_each(|(id, funclet)| writeln!(f, "{id:?} {funclet:?}"))?;
        self.clauses.entries().try_for_each(|(id, clause)| writeln!(f, "{id:?} {clause:?}"))?;
        for (id, block) in self.blocks.entries() {
            write!(f, "{id:?} {:?}", block.parameters)?;
            block.landing.iter().try_for_each(|landing| write!(f, " landing {landing:?}"))?;
            block.clause.iter().try_for_each(|clause| write!(f, " clause {clause:?}"))?;
            for instruction in &block.instructions {
                write!(f, "\n    ")?;
                instruction.result.iter().try_for_each(|&value| write!(f, "{value:?}: {:?} = ", self.values[value]))?;
                write!(f, "{:?}", instruction.op)?;
                instruction
                    .origin
                    .il
                    .iter()
                    .try_for_each(|il| write!(f, "  ; {:?} {il}", instruction.origin.instance))?;
            }
            writeln!(f, "\n    {:?}", block.exit)?;
        }
        Ok(())
    }
}
