//! The instructions at which a machine can stand.

use rustc_hash::FxHashMap;
use stackmark_map::{Position, UnitId};
use wasmparser::Operator;

use crate::error::Result;
use crate::{Module, control};

/// What a machine takes as one step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stride {
    /// An instruction of the user's methods. The class library runs at full speed within the step that calls it, and
    /// has no frames. That step ends early if the library calls back, throws or runs for long.
    #[default]
    UserCode,
    /// Any instruction.
    Everything,
}

pub(super) struct Stop {
    pub address: u32,
    pub position: Position,
    pub flow: Flow,
    /// Whether it is its function's first instruction, on which no branch can land.
    pub is_entry: bool,
    pub has_mark: bool,
    /// Whether the engine's count at its breakpoint includes it, as it does for one that leaves the function.
    pub is_counted_early: bool,
    /// False for a hook in a function that is not stepped through.
    pub is_followed: bool,
    pub hook: Option<Hook>,
}

/// What can run after an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    /// The next stop.
    Next,
    /// Some instruction of the same function.
    Jump,
    /// That, or the caller.
    JumpOrLeave,
    Call,
    /// The caller, or a handler.
    Leave,
}

/// The start of a method of the run-time library whose first argument is an exception.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Hook {
    Throw,
    Unhandled,
}

pub(super) struct Stops {
    pub stride: Stride,
    /// By address.
    pub all: Vec<Stop>,
    indices: FxHashMap<u32, usize>,
}

impl Stops {
    pub fn new(module: &Module, stride: Stride) -> Result<Self> {
        let mut all = Vec::new();
        for (unit, function) in module.units() {
            let (is_followed, hook) = (stride == Stride::Everything || function.has_marks, hook(module, unit));
            if !is_followed && hook.is_none() {
                continue;
            }
            let instructions = control::instructions(&module.body(function))?;
            let count = if is_followed { instructions.len() } else { 1 };
            for (index, it) in instructions.iter().enumerate().take(count).filter(|(_, it)| it.is_reachable) {
                let (position, is_entry) = (Position::at(unit, it.address - function.body.start), index == 0);
                let flow = match &it.operator {
                    _ if !is_followed => Flow::Call,
                    operator if leaves(operator) => Flow::Leave,
                    _ if index + 1 == instructions.len() => Flow::Leave,
                    Operator::TryTable { .. } => Flow::Next,
                    Operator::If { .. } | Operator::Else => Flow::Jump,
                    operator if control::is_call(operator) => Flow::Call,
                    operator => match control::labels(operator)?.into_iter().max() {
                        Some(label) if label >= it.depth => Flow::JumpOrLeave,
                        Some(_) => Flow::Jump,
                        None => Flow::Next,
                    },
                };
                let has_mark = function.has_marks && module.map().marks_at(position).len() > 0;
                let hook = hook.filter(|_| is_entry);
                let (address, is_counted_early) = (it.address, leaves(&it.operator));
                all.push(Stop { address, position, flow, is_entry, has_mark, is_counted_early, is_followed, hook });
            }
        }
        let indices = all.iter().enumerate().map(|(index, stop)| (stop.address, index)).collect();
        Ok(Self { stride, all, indices })
    }

    pub fn at(&self, address: u32) -> Option<usize> {
        self.indices.get(&address).copied()
    }
}

fn leaves(operator: &Operator<'_>) -> bool {
    matches!(operator, Operator::Return | Operator::Throw { .. } | Operator::ThrowRef | Operator::Unreachable)
}

fn hook(module: &Module, unit: UnitId) -> Option<Hook> {
    let name = module.name(unit).filter(|_| module.function(unit).is_some_and(|function| function.root == unit))?;
    match name.strip_prefix("Stackmark.Exceptions.")?.split('(').next()? {
        "Throw" | "Rethrow" => Some(Hook::Throw),
        "Unhandled" => Some(Hook::Unhandled),
        _ => None,
    }
}
