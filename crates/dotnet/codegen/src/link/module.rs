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
/// Where the stack pointer of a call of the host is in [the directory](crate::ir::Runtime::directory).
const HOST_FRAME: u32 = 20;

/// The host's ways in come after every root and funclet, and are not in the table: `_start`, and then each export.
pub fn write(program: &Program, contents: &Contents<'_>, emitted: &[Emitted], memory: Memory, strip: bool) -> Vec<u8> {
    let (imported, defined) = contents.function_types.split_at(contents.imports.len());
    let start = contents.function_types.len() as u32;
    let mut types = TypeSection::new();
    contents.types.iter().for_each(|ty| types.ty().function(ty.parameters.iter().copied(), ty.result));
    let mut imports = ImportSection::new();
    for (&method, &ty) in contents.imports.iter().zip(imported) {
        if let Some(import) = &program.methods[method].import {
            imports.import(&import.module, &import.name, EntityType::Function(ty));
        }
    }
    let mut functions = FunctionSection::new();
    defined.iter().chain([&0]).chain(&contents.export_types).for_each(|&ty| _ = functions.function(ty));
    let mut code = CodeSection::new();
    emitted.iter().flat_map(|method| &method.functions).for_each(|(body, _)| _ = code.raw(body));
    code.function(&start_function(contents.indices.function_index(program.runtime.start)));
    for &(_, method) in &program.exports {
        let (callee, parameters) = (contents.indices.function_index(method), program.methods[method].parameters.len());
        code.function(&export_function(callee, parameters as u32, program.symbols[program.runtime.directory]));
    }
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
    exports.export("memory", ExportKind::Memory, 0).export(start_name(program), ExportKind::Func, start);
    exports.export(Descriptor::EXPORT, ExportKind::Global, 0);
    for (index, (name, _)) in (start + 1..).zip(&program.exports) {
        exports.export(name, ExportKind::Func, index);
    }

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

/// WASI's name for the start of a *command*, or of a *reactor*.
fn start_name(program: &Program) -> &'static str {
    if program.is_library { "_initialize" } else { "_start" }
}

/// Calls a method below a transition frame: at the top of the stack, or below the frame that has called the host.
fn export_function(callee: u32, parameters: u32, directory: u32) -> Function {
    let (outer, frame) = (parameters, parameters + 1);
    let word = |offset: u32| MemArg { offset: offset.into(), align: 2, memory_index: 0 };
    let mut function = Function::new([(2, ValType::I32)]);
    let mut code = function.instructions();
    code.i32_const(directory as i32).i32_load(word(HOST_FRAME)).local_tee(outer);
    code.i32_const(STACK_TOP as i32).local_get(outer).select();
    code.i32_const(SMALL_FRAME as i32).i32_sub().local_tee(frame);
    code.i32_const(TRANSITION as i32).i32_store(word(0));
    code.local_get(frame).local_get(outer).i32_const(0).i32_ne().i32_store(word(4));
    code.local_get(frame);
    for parameter in 0..parameters {
        code.local_get(parameter);
    }
    code.i32_const(0).call(callee).end();
    function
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
    names.append(contents.function_types.len() as u32, start_name(program));
    for (index, (name, _)) in (contents.function_types.len() as u32 + 1..).zip(&program.exports) {
        names.append(index, name);
    }
    let mut section = NameSection::new();
    section.functions(&names);
    section
}
