//! The types that each instruction and exit takes and gives.

use crate::ir::{Binary, Body, Callee, Compare, Exit, FuncletKind, Instruction, Op, Program, Ty, Unary, Value};

type Outcome = Result<(), &'static str>;

/// Whether the values can stand for those types, one for one.
pub(super) fn agree(body: &Body, values: &[Value], types: &[Ty]) -> bool {
    values.iter().map(|&value| body.values[value].untraced()).eq(types.iter().copied().map(Ty::untraced))
}

pub(super) fn instruction(program: &Program, body: &Body, instruction: &Instruction) -> Outcome {
    let ty = |value: Value| body.values[value].untraced();
    let words = |values: &[Value]| values.iter().all(|&value| ty(value) == Ty::I32);
    let result = instruction.result.map(ty);
    let (word, none) = (result == Some(Ty::I32), result.is_none());
    let fits = |method, arguments| {
        let method: &crate::ir::Method = &program.methods[method];
        agree(body, arguments, &method.parameters) && result == method.result.map(Ty::untraced)
    };
    let valid = match instruction.op {
        Op::Const(bits) => result.is_some_and(|ty| ty.is_wide() || bits >> 32 == 0),
        Op::SlotAddress(slot) => word && (slot.0 as usize) < body.slots.len(),
        Op::Symbol(_) | Op::MethodAddress(_) | Op::MemorySize | Op::StackPointer => word,
        Op::VirtualAddress(_, a) | Op::MemoryGrow(a) | Op::StackAllocate(a) | Op::Exact(a, _) => word && words(&[a]),
        Op::Unary(op, a) => result.is_some_and(|to| unary(op, ty(a), to)),
        Op::Binary(op, a, b) => result == Some(ty(a)) && ty(a) == ty(b) && binary(op, ty(a).is_float()),
        Op::Compare(op, a, b) => {
            let unsigned = matches!(op, Compare::LtU | Compare::LeU | Compare::GtU | Compare::GeU);
            word && ty(a) == ty(b) && !(unsigned && ty(a).is_float())
        }
        Op::Select(condition, a, b) => words(&[condition]) && result == Some(ty(a)) && ty(a) == ty(b),
        Op::Load { access, address, .. } => words(&[address]) && result == Some(access.ty().untraced()),
        Op::Store { access, address, value, .. } => none && words(&[address]) && ty(value) == access.ty().untraced(),
        Op::Copy { to, from, .. } => none && words(&[to, from]),
        Op::Zero(a, _) | Op::Check(_, a) => none && words(&[a]),
        Op::CopyBytes(a, b, c) | Op::FillBytes(a, b, c) => none && words(&[a, b, c]),
        Op::Call(Callee::Direct(method), ref arguments) => fits(method, arguments),
        Op::Call(Callee::Virtual(selector), ref arguments) => {
            program.selectors[selector].targets.first().is_none_or(|&(_, method)| fits(method, arguments))
        }
        Op::Call(Callee::Indirect(target), _) => words(&[target]),
        Op::CallFunclet(funclet, exception) => match body.funclets[funclet].kind {
            FuncletKind::Catch => word && exception.is_some_and(|exception| words(&[exception])),
            FuncletKind::Finally => none && exception.is_none(),
            FuncletKind::Filter => false,
        },
        Op::CallFilter(a, b, c) => word && words(&[a, b, c]),
        Op::Bind { access, value, .. } => none && value.is_none_or(|value| ty(value) == access.ty().untraced()),
        Op::Read(slot) => none && (slot.0 as usize) < body.slots.len(),
        Op::Initialize(..) | Op::Mark | Op::StackedMark | Op::Arm(_) | Op::Keep(_) => none,
    };
    valid.then_some(()).ok_or("the types do not fit")
}

fn unary(op: Unary, from: Ty, to: Ty) -> bool {
    match op {
        Unary::Reinterpret => from.is_wide() == to.is_wide(),
        Unary::Convert | Unary::ConvertUnsigned => true,
        Unary::Extend8 | Unary::Extend16 | Unary::Clz | Unary::Ctz | Unary::Popcnt => from == to && !to.is_float(),
        Unary::Neg => from == to,
        Unary::Abs | Unary::Sqrt | Unary::Ceil | Unary::Floor | Unary::Trunc | Unary::Nearest => {
            from == to && to.is_float()
        }
    }
}

fn binary(op: Binary, float: bool) -> bool {
    matches!(op, Binary::Add | Binary::Sub | Binary::Mul | Binary::Div)
        || float == matches!(op, Binary::Min | Binary::Max | Binary::Copysign)
}

pub(super) fn exit(body: &Body, exit: &Exit, result: Option<Ty>) -> Outcome {
    let ty = |value: Value| body.values[value].untraced();
    let valid = match *exit {
        Exit::Branch(value, _) | Exit::Switch(value, _) => ty(value) == Ty::I32 && !exit.edges().is_empty(),
        Exit::Return(value) => value.map(ty) == result.map(Ty::untraced),
        _ => true,
    };
    let supplied = exit
        .edges()
        .iter()
        .all(|edge| edge.arguments.iter().copied().map(ty).eq(body.blocks[edge.to].parameters.iter().copied().map(ty)));
    (valid && supplied).then_some(()).ok_or("the types do not fit")
}
