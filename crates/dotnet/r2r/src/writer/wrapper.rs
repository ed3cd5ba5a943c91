//! A wasm module around a payload and its functions, in the shape that crossgen2 gives it.

use wasm_encoder::{
    CodeSection, ConstExpr, DataSection, ElementSection, Elements, EntityType, ExportKind, ExportSection, Function,
    FunctionSection, GlobalSection, GlobalType, ImportSection, MemoryType, Module, RefType, TableType, TypeSection,
    ValType,
};

/// A root or a funclet.
#[derive(Clone, Debug)]
pub struct WrappedFunction {
    /// Its parameters, the hidden ones included.
    pub parameters: Vec<ValType>,
    /// Its results.
    pub results: Vec<ValType>,
    /// Its locals and instructions. Function N has type N.
    pub body: Function,
}

/// Wrapper version 1: the payload is passive, and globals 0 to 2 are the stack pointer, the image base and the table
/// base. Each function is exported as `functionN`; the loader's entry points are left out.
pub fn wrap(payload: &[u8], functions: &[WrappedFunction]) -> Vec<u8> {
    let global = |mutable| GlobalType { val_type: ValType::I32, mutable, shared: false };
    let table = TableType { element_type: RefType::FUNCREF, table64: false, minimum: 1, maximum: None, shared: false };
    let memory = MemoryType { minimum: 1, maximum: None, memory64: false, shared: false, page_size_log2: None };
    let mut imports = ImportSection::new();
    for (name, mutable) in [("stackPointer", true), ("imageBase", false), ("tableBase", false)] {
        imports.import("webcil", name, EntityType::Global(global(mutable)));
    }
    let version_global = imports.len();
    imports.import("webcil", "table", table).import("webcil", "memory", memory);

    let (mut types, mut signatures, mut code) = (TypeSection::new(), FunctionSection::new(), CodeSection::new());
    let mut exports = ExportSection::new();
    exports.export("webcilVersion", ExportKind::Global, version_global);
    for (index, function) in (0..).zip(functions) {
        exports.export(&format!("function{index}"), ExportKind::Func, index);
        types.ty().function(function.parameters.clone(), function.results.clone());
        signatures.function(index);
        code.function(&function.body);
    }
    let sizes = super::words([payload.len() as u32, functions.len() as u32]);

    let mut module = Module::new();
    module
        .section(&types)
        .section(&imports)
        .section(&signatures)
        .section(GlobalSection::new().global(global(false), &ConstExpr::i32_const(1)))
        .section(&exports)
        .section(ElementSection::new().passive(Elements::Functions((0..functions.len() as u32).collect())))
        .section(&code)
        .section(DataSection::new().passive(sizes).passive(payload.iter().copied()));
    module.finish()
}
