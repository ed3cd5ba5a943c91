//! Which of its surroundings a run's instructions read. An input that is not known matters only if it is read.

use num_traits::ToPrimitive;

use crate::{Engine, Entry, Invocation, Outcome, StepKind};

/// What one run has read.
#[derive(Clone, Default)]
pub(crate) struct Reads {
    /// The numbers that `RAND` drew from the block's seed, in order.
    pub draws: Vec<Draw>,
    /// Whether it read the seed itself, or drew from a range too large to count.
    pub whole_seed: bool,
    /// Whether it read prices, limits or the global id.
    pub prices: bool,
    /// The parameters of the configuration that it asked for by number.
    pub parameters: Vec<i32>,
    /// Whether it took the configuration's dictionary.
    pub whole_config: bool,
    pub previous_blocks: bool,
}

/// A random number, and how many it could have been.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Draw {
    pub number: i32,
    pub choices: u32,
}

impl Reads {
    pub fn of(invocation: &Invocation) -> (Self, Outcome) {
        let (mut reads, mut engine, mut has_own_seed) = (Self::default(), Engine::new(invocation), false);
        loop {
            let operand = top_number(&engine);
            let Some(step) = engine.step() else { break };
            let StepKind::Instruction(opcode) = step.kind else { continue };
            match opcode >> 8 {
                // SETRAND
                0xf814 => has_own_seed = true,
                0xf810 | 0xf811 | 0xf826 if has_own_seed => {}
                // RAND
                0xf811 => match (operand, top_number(&engine)) {
                    (Some(range), Some(number)) => {
                        reads.draws.push(Draw { number, choices: range.unsigned_abs().max(1) });
                    }
                    _ => reads.whole_seed = true,
                },
                // RANDU256, RANDSEED
                0xf810 | 0xf826 => reads.whole_seed = true,
                // CONFIGROOT, CONFIGDICT
                0xf829 | 0xf830 => reads.whole_config = true,
                // CONFIGPARAM, CONFIGOPTPARAM
                0xf832 | 0xf833 => reads.parameters.extend(operand),
                // UNPACKEDCONFIGTUPLE, GLOBALID to the fees, SENDMSG
                0xf82e | 0xf835..=0xf83c | 0xfb08 => reads.prices = true,
                // PREVBLOCKSINFOTUPLE, PREVMCBLOCKS and its like
                0xf82d | 0xf834 => reads.previous_blocks = true,
                _ => {}
            }
        }
        (reads, engine.finish())
    }

    /// Whether it depends on the block's seed.
    pub fn seed(&self) -> bool {
        self.whole_seed || !self.draws.is_empty()
    }

    /// Whether it depends on the configuration.
    pub fn config(&self) -> bool {
        self.prices || self.whole_config || !self.parameters.is_empty()
    }
}

fn top_number(engine: &Engine) -> Option<i32> {
    Entry::from(engine.vm.stack.items.last()?.clone()).as_integer()?.to_i32()
}
