//! The calling convention, as wasm function types.

use wasm_encoder::ValType;

use crate::ir::{Body, Callee, FuncletKind, Instruction, Method, Op, Program, Ty};

pub fn wasm_type(ty: Ty) -> ValType {
    match ty {
        Ty::I32 | Ty::Ref | Ty::ByRef => ValType::I32,
        Ty::I64 => ValType::I64,
        Ty::F32 => ValType::F32,
        Ty::F64 => ValType::F64,
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    pub parameters: Vec<ValType>,
    pub result: Option<ValType>,
}

impl Signature {
    /// The stack pointer comes first, and the portable entry point last.
    fn managed(parameters: impl Iterator<Item = Ty>, result: Option<Ty>) -> Self {
        let parameters = [Ty::I32].into_iter().chain(parameters).chain([Ty::I32]);
        Self { parameters: parameters.map(wasm_type).collect(), result: result.map(wasm_type) }
    }

    pub fn of_method(method: &Method) -> Self {
        match method.import {
            Some(_) => Self::for_host(method),
            None => Self::managed(method.parameters.iter().copied(), method.result),
        }
    }

    /// That of an import or an export, which has only the method's own parameters.
    pub fn for_host(method: &Method) -> Self {
        Self {
            parameters: method.parameters.iter().copied().map(wasm_type).collect(),
            result: method.result.map(wasm_type),
        }
    }

    /// That of a `catch` or a filter.
    pub fn of_handler() -> Self {
        Self { parameters: vec![ValType::I32; 3], result: Some(ValType::I32) }
    }

    pub fn of_funclet(kind: FuncletKind) -> Self {
        match kind {
            FuncletKind::Finally => Self { parameters: vec![ValType::I32; 2], result: None },
            FuncletKind::Catch | FuncletKind::Filter => Self::of_handler(),
        }
    }

    /// That of a virtual or indirect call, or of a call of a filter.
    pub fn of_indirect_call(program: &Program, body: &Body, call: &Instruction) -> Self {
        let Op::Call(callee, arguments) = &call.op else { return Self::of_handler() };
        let target = if let Callee::Virtual(id) = *callee { program.selectors[id].targets.first() } else { None };
        let result = call.result.map(|result| body.values[result]).or_else(|| program.methods[target?.1].result);
        Self::managed(arguments.iter().map(|&argument| body.values[argument]), result)
    }
}
