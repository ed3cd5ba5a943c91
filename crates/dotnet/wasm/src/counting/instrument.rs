//! Writing the copy that counts.

use wasm_encoder::reencode::{self, Reencode, utils};
use wasm_encoder::{
    BlockType, CodeSection, EntityType, ExportKind, ExportSection, Function, ImportSection, InstructionSink, MemArg,
    MemorySection, MemoryType, TypeSection, ValType,
};
use wasmparser::{CustomSectionReader, FunctionBody, Operator, Parser};

use super::contexts::{LINK_CONTEXT, LINK_FUNCTION};
use super::regions::{Probe, Regions};
use crate::error::{Error, Result};
use crate::{Module, control};

pub(super) const HOST: &str = "stackmark";
/// Takes a function's number, and gives its link for the call that is being made.
pub(super) const NEW_CONTEXT: &str = "context";
pub(super) const COUNTERS: &str = "stackmark:counters";
const COUNTERS_INDEX: u32 = 1;

type Written = Result<(), reencode::Error<Error>>;

struct Instrumenter<'m> {
    module: &'m Module,
    /// How many parameters each type has.
    parameters: Vec<u32>,
    /// The type of each defined function.
    signatures: Vec<u32>,
    /// The index of the new import, which moves every defined function up by one.
    new_context: u32,
    functions: Vec<Regions>,
}

/// The copy, and the regions of each defined function.
pub(super) fn instrument(module: &Module) -> Result<(Vec<u8>, Vec<Regions>)> {
    let new_context = module.units().next().map_or(0, |(unit, _)| unit.0);
    let mut instrumenter =
        Instrumenter { module, parameters: Vec::new(), signatures: Vec::new(), new_context, functions: Vec::new() };
    let mut copy = wasm_encoder::Module::new();
    match instrumenter.parse_core_module(&mut copy, Parser::new(0), module.wasm()) {
        Ok(()) => Ok((copy.finish(), instrumenter.functions)),
        Err(reencode::Error::UserError(error)) => Err(error),
        Err(reencode::Error::ParseError(error)) => Err(error.into()),
        Err(_) => Err(Error::Foreign("it has a section of an unknown kind")),
    }
}

impl Reencode for Instrumenter<'_> {
    type Error = Error;

    fn function_index(&mut self, index: u32) -> Result<u32, reencode::Error<Error>> {
        Ok(index.saturating_add((index >= self.new_context).into()))
    }

    fn parse_type_section(&mut self, types: &mut TypeSection, section: wasmparser::TypeSectionReader<'_>) -> Written {
        for ty in section.clone().into_iter_err_on_gc_types() {
            self.parameters.push(ty?.params().len() as u32);
        }
        utils::parse_type_section(self, types, section)?;
        types.ty().function([ValType::I32], [ValType::I32]);
        Ok(())
    }

    fn parse_import_section(
        &mut self,
        imports: &mut ImportSection,
        section: wasmparser::ImportSectionReader<'_>,
    ) -> Written {
        utils::parse_import_section(self, imports, section)?;
        imports.import(HOST, NEW_CONTEXT, EntityType::Function(self.parameters.len() as u32));
        Ok(())
    }

    fn parse_function_section(
        &mut self,
        functions: &mut wasm_encoder::FunctionSection,
        section: wasmparser::FunctionSectionReader<'_>,
    ) -> Written {
        self.signatures = section.clone().into_iter().collect::<Result<_, _>>()?;
        utils::parse_function_section(self, functions, section)
    }

    fn parse_memory_section(
        &mut self,
        memories: &mut MemorySection,
        section: wasmparser::MemorySectionReader<'_>,
    ) -> Written {
        utils::parse_memory_section(self, memories, section)?;
        memories.memory(MemoryType {
            minimum: 16,
            maximum: None,
            memory64: false,
            shared: false,
            page_size_log2: None,
        });
        Ok(())
    }

    fn parse_export_section(
        &mut self,
        exports: &mut ExportSection,
        section: wasmparser::ExportSectionReader<'_>,
    ) -> Written {
        utils::parse_export_section(self, exports, section)?;
        exports.export(COUNTERS, ExportKind::Memory, COUNTERS_INDEX);
        Ok(())
    }

    fn parse_custom_section(&mut self, _: &mut wasm_encoder::Module, _: CustomSectionReader<'_>) -> Written {
        Ok(())
    }

    fn parse_function_body(&mut self, code: &mut CodeSection, body: FunctionBody<'_>) -> Written {
        let index = self.functions.len();
        let unit = stackmark_map::UnitId(self.new_context + index as u32);
        let instructions = control::instructions(&body).map_err(reencode::Error::UserError)?;
        let (regions, probes) = Regions::plan(self.module, unit, &instructions).map_err(reencode::Error::UserError)?;

        let parameters = self.signatures.get(index).and_then(|&ty| self.parameters.get(ty as usize));
        let (mut locals, mut context) = (Vec::new(), parameters.copied().unwrap_or(0));
        for declared in body.get_locals_reader()? {
            let (count, ty) = declared?;
            context = context.saturating_add(count);
            locals.push((count, self.val_type(ty)?));
        }
        locals.push((1, ValType::I32));
        let mut function = Function::new(locals);
        self.enter(&mut function.instructions(), context, index as u32 + 1);

        for (instruction, probe) in instructions.into_iter().zip(probes) {
            let mut code = function.instructions();
            match (probe, &instruction.operator) {
                (Probe::Taken(counter), Operator::BrIf { relative_depth }) => {
                    count(code.if_(BlockType::Empty), context, counter).br(relative_depth + 1).end();
                    continue;
                }
                (Probe::Call { site, .. }, _) => {
                    code.i32_const(0)
                        .local_get(context)
                        .i32_const(regions.slot(site) as i32)
                        .i32_add()
                        .i32_store(at(0, 2));
                }
                _ => {}
            }
            function.instruction(&self.instruction(instruction.operator)?);
            if let Probe::After(counter) | Probe::Call { counter, .. } = probe {
                count(&mut function.instructions(), context, counter);
            }
        }
        code.function(&function);
        self.functions.push(regions);
        Ok(())
    }
}

impl Instrumenter<'_> {
    /// Finds the context of the function with this number, and counts its entry.
    fn enter(&self, code: &mut InstructionSink<'_>, context: u32, number: u32) {
        // The local `context` first holds the call's slot, then each link in turn, and at last the context.
        code.block(BlockType::Empty);
        code.i32_const(0).i32_load(at(0, 2)).local_set(context);
        code.loop_(BlockType::Empty);
        // Go to the next link, and leave the block if it is this function's.
        code.local_get(context).i32_load(at(0, 2)).local_tee(context);
        code.i32_load(at(LINK_FUNCTION, 2)).i32_const(number as i32).i32_eq().br_if(1);
        code.local_get(context).br_if(0);
        code.end();
        // The list has ended, so the host adds a link.
        code.i32_const(number as i32).call(self.new_context).local_set(context);
        code.end();
        code.local_get(context).i32_load(at(LINK_CONTEXT, 2)).local_set(context);
        count(code, context, 0);
    }
}

fn count<'s, 'a>(code: &'s mut InstructionSink<'a>, context: u32, counter: u32) -> &'s mut InstructionSink<'a> {
    code.local_get(context)
        .local_get(context)
        .i64_load(at(8 * counter, 3))
        .i64_const(1)
        .i64_add()
        .i64_store(at(8 * counter, 3))
}

fn at(offset: u32, align: u32) -> MemArg {
    MemArg { offset: offset.into(), align, memory_index: COUNTERS_INDEX }
}
