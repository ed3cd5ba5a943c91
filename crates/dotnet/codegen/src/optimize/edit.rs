//! What every pass needs to read and rewrite instructions.

use crate::ir::{Block, BlockId, Body, Instruction, List, Method, Op, Origin, Ty, Value};

impl Op {
    /// Whether it is only for the debugger, and writes no code.
    pub(super) fn is_note(&self) -> bool {
        self.is_step() || matches!(self, Self::Bind { .. } | Self::Keep(_) | Self::Read(_))
    }

    /// Visits its operands and the value that it binds.
    pub(super) fn mentions(&self, mut visit: impl FnMut(&Value)) {
        match self {
            Self::Bind { value: Some(value), .. } => visit(value),
            _ => self.operands(visit),
        }
    }

    /// As [`Op::mentions`], to change them.
    pub(super) fn mentions_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        match self {
            Self::Bind { value: Some(value), .. } => visit(value),
            _ => self.operands_mut(visit),
        }
    }
}

impl Block {
    /// Whether an exception can start in it.
    pub(super) fn may_call(&self) -> bool {
        self.instructions.iter().any(|instruction| instruction.op.may_call())
    }

    /// Changes every value that it defines or mentions.
    pub(super) fn map_values(&mut self, mut map: impl FnMut(Value) -> Value) {
        let mut change = |value: &mut Value| *value = map(*value);
        self.parameters.iter_mut().for_each(&mut change);
        for instruction in &mut self.instructions {
            instruction.op.mentions_mut(&mut change);
            instruction.result.iter_mut().for_each(&mut change);
        }
        self.exit.operands_mut(change);
    }
}

impl Body {
    /// Takes an instruction out, and moves what follows it to a new block that has its result as a parameter. The old
    /// block is left without an exit.
    pub(super) fn split_at(&mut self, id: BlockId, at: usize) -> (Instruction, BlockId) {
        let block = &mut self.blocks[id];
        let instructions = block.instructions.split_off(at + 1);
        let taken = block.instructions.remove(at);
        let rest = Block {
            parameters: taken.result.into_iter().collect(),
            instructions,
            exit: std::mem::take(&mut block.exit),
            exit_origin: std::mem::replace(&mut block.exit_origin, taken.origin),
            landing: block.landing,
            clause: block.clause,
        };
        (taken, self.blocks.add(rest))
    }
}

/// Whether a call with these arguments and this result has the signature of `method`.
pub(super) fn fits(method: &Method, types: &List<Value, Ty>, arguments: &[Value], result: Option<Value>) -> bool {
    let given = |value: &Value| types[*value].untraced();
    arguments.iter().map(given).eq(method.parameters.iter().copied().map(Ty::untraced))
        && result.as_ref().map(given) == method.result.map(Ty::untraced)
}

/// Takes from the edges of `blocks` the arguments for each parameter that does not stay. The parameters are still there.
pub(super) fn retain_arguments(body: &mut Body, blocks: &[BlockId], stays: impl Fn(&Value) -> bool) {
    for &id in blocks {
        let mut exit = std::mem::take(&mut body.blocks[id].exit);
        for edge in exit.edges_mut() {
            let mut parameters = body.blocks[edge.to].parameters.iter();
            edge.arguments.retain(|_| parameters.next().is_some_and(&stays));
        }
        body.blocks[id].exit = exit;
    }
}

/// Whether a value of type `new` can take over the uses of one of type `old`, without hiding it from the collector.
pub(super) fn can_replace(old: Ty, new: Ty) -> bool {
    old == new || (new.is_traced() && (old.is_traced() || old == Ty::I32))
}

/// Which values now go by other names.
pub(super) struct Renames(List<Value, Value>);

impl Renames {
    pub fn new(values: &List<Value, Ty>) -> Self {
        Self(values.ids().collect())
    }

    pub fn set(&mut self, old: Value, new: Value) {
        self.0[old] = new;
    }

    pub fn get(&self, mut value: Value) -> Value {
        while let Some(&next) = self.0.get(value.0 as usize).filter(|&&next| next != value) {
            value = next;
        }
        value
    }
}

/// Appends instructions to a list.
pub(super) struct Cursor<'a> {
    pub values: &'a mut List<Value, Ty>,
    pub out: &'a mut Vec<Instruction>,
    pub origin: Origin,
}

impl Cursor<'_> {
    pub fn value(&mut self, op: Op, ty: Ty) -> Value {
        let result = self.values.add(ty);
        self.out.push(Instruction { result: Some(result), op, origin: self.origin });
        result
    }

    pub fn effect(&mut self, op: Op) {
        self.out.push(Instruction { result: None, op, origin: self.origin });
    }
}
