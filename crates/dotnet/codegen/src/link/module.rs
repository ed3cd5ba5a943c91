//! The sections of the module.

use std::borrow::Cow;

use stackmark_r2r::Descriptor;
use wasm_encoder::{
    CodeSection, ConstExpr, DataSection, ElementSection, Elements, EntityType, ExportKind, ExportSection, Function,
    FunctionSection, GlobalSection, GlobalType, ImportSection, MemArg, MemorySection, MemoryType, Module, NameMap,
    NameSection, RefType, TableSection, TableType, TagKind, TagSection, TagType, TypeSection, ValType,
};

use super::memory::Memory;
use super::reach::Contents;
use crate::emit::{Emitted, SMALL_FRAME, TABLE_BASE, TRANSITION};
use crate::ir::{FuncletKind, MEMORY_LIMIT, Program, STACK_TOP};

const PAGE_SIZE: u32 = 1 << 16;
const WASI: &str = "wasi_snapshot_preview1";

/// `_start` comes after every root and funclet, and is not in the table.
pub fn write(program: &Program, contents: &Contents<'_>, emitted: &[Emitted], memory: Memory, strip: bool) -> Vec<u8> {
    let (imported, defined) = contents.function_types.split_at(contents.imports.len());
    let start = contents.function_types.len() as u32;
    let mut types = TypeSection::new();
    contents.types.iter().for_each(|ty| types.ty().function(ty.parameters.iter().copied(), ty.result));
    let mut imports = ImportSection::new();
    for (&method, &ty) in contents.imports.iter().zip(imported) {
        imports.import(WASI, program.methods[method].import.as_deref().unwrap_or_default(), EntityType::Function(ty));
    }
    let mut functions = FunctionSection::new();
    defined.iter().chain([&0]).for_each(|&ty| _ = functions.function(ty));
    let mut code = CodeSection::new();
    emitted.iter().flat_map(|method| &method.functions).for_each(|(body, _)| _ = code.raw(body));
    code.function(&start_function(contents.indices.function_index(program.runtime.start)));
    let mut data = DataSection::new();
    for (address, bytes) in memory.segments {
        data.active(0, &ConstExpr::i32_const(address as i32), bytes);
    }

    let slots = u64::from(TABLE_BASE) + defined.len() as u64;
    let table = TableType {
        element_type: RefType::FUNCREF,
        table64: false,
        minimum: slots,
        maximum: Some(slots),
        shared: false,
    };
    let pages = MemoryType {
        minimum: memory.end.div_ceil(PAGE_SIZE).into(),
        maximum: Some((MEMORY_LIMIT / PAGE_SIZE).into()),
        memory64: false,
        shared: false,
        page_size_log2: None,
    };
    let address = GlobalType { val_type: ValType::I32, mutable: false, shared: false };
    let elements = Elements::Functions(Cow::Owned((imported.len() as u32..start).collect()));
    let mut exports = ExportSection::new();
    exports.export("memory", ExportKind::Memory, 0).export("_start", ExportKind::Func, start);
    exports.export(Descriptor::EXPORT, ExportKind::Global, 0);

    let mut module = Module::new();
    module
        .section(&types)
        .section(&imports)
        .section(&functions)
        .section(TableSection::new().table(table))
        .section(MemorySection::new().memory(pages))
        .section(TagSection::new().tag(TagType { kind: TagKind::Exception, func_type_idx: 0 }))
        .section(GlobalSection::new().global(address, &ConstExpr::i32_const(memory.descriptor as i32)))
        .section(&exports)
        .section(ElementSection::new().active(None, &ConstExpr::i32_const(TABLE_BASE as i32), elements))
        .section(&code)
        .section(&data);
    if !strip {
        module.section(&names(program, contents));
    }
    module.finish()
}

/// Calls the library's start below a transition frame, whose second word stays 0.
fn start_function(start: u32) -> Function {
    let frame = (STACK_TOP - SMALL_FRAME) as i32;
    let mut function = Function::new([]);
    let mut code = function.instructions();
    code.i32_const(frame).i32_const(TRANSITION as i32).i32_store(MemArg { offset: 0, align: 2, memory_index: 0 });
    code.i32_const(frame).i32_const(0).call(start).end();
    function
}

fn names(program: &Program, contents: &Contents<'_>) -> NameSection {
    let mut names = NameMap::new();
    for (id, body, funclets) in &contents.methods {
        let (root, name) = (contents.indices.function_index(*id), &program.methods[*id].name);
        names.append(root, name);
        for (number, &funclet) in (1..).zip(funclets) {
            let kind = match body.funclets[funclet].kind {
                FuncletKind::Catch => "catch",
                FuncletKind::Filter => "filter",
                FuncletKind::Finally => "finally",
            };
            names.append(root + number, &format!("{name} [{kind} {number}]"));
        }
    }
    names.append(contents.function_types.len() as u32, "_start");
    let mut section = NameSection::new();
    section.functions(&names);
    section
}
