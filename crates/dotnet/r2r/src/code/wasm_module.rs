//! The functions of the wasm module around an image.

use std::collections::HashMap;
use std::ops::Range;

use wasmparser::{
    BinaryReader, CompositeInnerType, ElementItems, ExternalKind, FunctionBody, KnownCustom, Name, Operator, Parser,
    Payload, TypeRef, ValType,
};

use super::Address;
use crate::{Descriptor, Error, Result};

/// A function's index in a wasm module, imports first, as engines print it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WasmFunction(pub u32);

/// A function that a module defines.
pub struct Definition<'m, 'a> {
    /// The types of its parameters.
    pub parameters: &'m [ValType],
    /// The address of the size that comes before the body.
    pub prefix: Address,
    /// Its locals and instructions.
    pub body: FunctionBody<'a>,
}

/// Where a module's functions are, and what they are called.
#[derive(Debug, Default)]
pub struct WasmModule<'a> {
    file: &'a [u8],
    /// The parameters of each type.
    types: Vec<Vec<ValType>>,
    imported_functions: u32,
    /// The type of each defined function.
    signatures: Vec<u32>,
    code_start: u32,
    /// Each size prefix starts where the body before it ends; the first one starts here.
    first_prefix: u32,
    bodies: Vec<Range<u32>>,
    table: Vec<Option<WasmFunction>>,
    names: HashMap<WasmFunction, &'a str>,
    has_name_section: bool,
    module_name: Option<&'a str>,
    /// The data descriptor that one of our own modules carries.
    pub(crate) descriptor: Option<Descriptor>,
    pub(super) image_base: Option<u32>,
    pub(super) table_base: Option<u32>,
}

impl<'a> WasmModule<'a> {
    /// Reads any module, with or without an image in it.
    pub fn parse(file: &'a [u8]) -> Result<Self> {
        if u32::try_from(file.len()).is_err() {
            return Err(Error::Unsupported("a wasm module of 4 GiB or more"));
        }
        let mut module = Self { file, ..Self::default() };
        for payload in Parser::new(0).parse_all(file) {
            module.read_section(payload?)?;
        }
        Ok(module)
    }

    fn read_section(&mut self, payload: Payload<'a>) -> Result<()> {
        match payload {
            Payload::TypeSection(groups) => {
                for group in groups {
                    self.types.extend(group?.types().map(|ty| match &ty.composite_type.inner {
                        CompositeInnerType::Func(function) => function.params().to_vec(),
                        _ => Vec::new(),
                    }));
                }
            }
            Payload::ImportSection(imports) => {
                let mut globals = 0..;
                for import in imports.into_imports() {
                    let import = import?;
                    match (import.ty, import.name) {
                        (TypeRef::Func(_) | TypeRef::FuncExact(_), _) => self.imported_functions += 1,
                        (TypeRef::Global(_), "imageBase" | "__memory_base") => self.image_base = globals.next(),
                        (TypeRef::Global(_), "tableBase" | "__table_base") => self.table_base = globals.next(),
                        (TypeRef::Global(_), _) => _ = globals.next(),
                        _ => {}
                    }
                }
            }
            Payload::FunctionSection(types) => self.signatures = types.into_iter().collect::<Result<_, _>>()?,
            Payload::ExportSection(exports) => {
                for export in exports {
                    let export = export?;
                    if export.kind == ExternalKind::Func {
                        self.names.insert(WasmFunction(export.index), export.name);
                    }
                }
            }
            Payload::ElementSection(segments) => {
                if let Some(segment) = segments.into_iter().next() {
                    self.table = table(segment?.items)?;
                }
            }
            Payload::CodeSectionStart { range, .. } => {
                let start = range.start;
                let mut count = BinaryReader::new(self.file.get(start..).unwrap_or_default(), 0);
                count.read_var_u32()?;
                self.code_start = start as u32;
                self.first_prefix = (start + count.current_position()) as u32;
            }
            Payload::CodeSectionEntry(body) => self.bodies.push(body.range().start as u32..body.range().end as u32),
            // It follows the payload. A later segment is the program's, and may look like anything.
            Payload::DataSection(segments) => {
                let second = segments.into_iter().nth(1).transpose()?;
                self.descriptor = second.and_then(|segment| Descriptor::from_segment(segment.data)).transpose()?;
            }
            // Engines ignore a damaged name section, and so does this.
            Payload::CustomSection(section) => {
                if let KnownCustom::Name(subsections) = section.as_known() {
                    for subsection in subsections.into_iter().map_while(Result::ok) {
                        match subsection {
                            Name::Module { name, .. } => self.module_name = Some(name),
                            Name::Function(names) => {
                                self.has_name_section = true;
                                let names = names.into_iter().map_while(Result::ok);
                                self.names.extend(names.map(|naming| (WasmFunction(naming.index), naming.name)));
                            }
                            _ => {}
                        }
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The function in a slot of the element segment.
    pub fn function_in_slot(&self, slot: usize) -> Option<WasmFunction> {
        self.table.get(slot).copied().flatten()
    }

    /// The function whose body holds an address.
    pub fn function_at(&self, address: Address) -> Option<WasmFunction> {
        let index = self.bodies.partition_point(|body| body.end <= address.0);
        let found = self.bodies.get(index)?.contains(&address.0);
        found.then(|| WasmFunction(self.imported_functions + index as u32))
    }

    /// A function's name in the `name` section, or else among the exports.
    pub fn name(&self, function: WasmFunction) -> Option<&'a str> {
        self.names.get(&function).copied()
    }

    /// The one function that has this name.
    pub fn function_named(&self, name: &str) -> Option<WasmFunction> {
        let mut named = self.names.iter().filter(|&(_, &own)| own == name).map(|(&function, _)| function);
        named.next().filter(|_| named.next().is_none())
    }

    /// Whether the `name` section names functions.
    pub fn has_name_section(&self) -> bool {
        self.has_name_section
    }

    /// The module's own name in the `name` section.
    pub fn module_name(&self) -> Option<&'a str> {
        self.module_name
    }

    /// How many functions it has, the imported ones included.
    pub fn function_count(&self) -> u32 {
        self.imported_functions + self.bodies.len() as u32
    }

    /// The size of its file.
    pub fn file_size(&self) -> usize {
        self.file.len()
    }

    /// Whether an engine's frame can be at an address: at an instruction, or before a function's first, where a stack
    /// overflows. Past an instruction that cannot be decoded, any address is taken.
    pub fn can_stop_at(&self, address: Address) -> bool {
        let Some(definition) = self.function_at(address).and_then(|function| self.definition(function)) else {
            return false;
        };
        let Ok(mut operators) = definition.body.get_operators_reader() else { return true };
        let (address, first) = (address.0 as usize, operators.original_position());
        while operators.original_position() < address {
            if operators.read().is_err() {
                return true;
            }
        }
        address <= first || operators.original_position() == address
    }

    /// Where the content of the code section starts.
    pub fn code_start(&self) -> Address {
        Address(self.code_start)
    }

    /// `None` for an import, or a function that is not there.
    pub fn definition(&self, function: WasmFunction) -> Option<Definition<'_, 'a>> {
        let index = function.0.checked_sub(self.imported_functions)? as usize;
        let body = self.bodies.get(index)?;
        let bytes = self.file.get(body.start as usize..body.end as usize)?;
        Some(Definition {
            parameters: self.types.get(*self.signatures.get(index)? as usize)?,
            prefix: Address(index.checked_sub(1).map_or(self.first_prefix, |previous| self.bodies[previous].end)),
            body: FunctionBody::new(BinaryReader::new(bytes, body.start as usize)),
        })
    }
}

fn table(items: ElementItems<'_>) -> Result<Vec<Option<WasmFunction>>> {
    match items {
        ElementItems::Functions(functions) => {
            functions.into_iter().map(|index| Ok(Some(WasmFunction(index?)))).collect()
        }
        ElementItems::Expressions(_, expressions) => (expressions.into_iter())
            .map(|expression| match expression?.get_operators_reader().read()? {
                Operator::RefFunc { function_index } => Ok(Some(WasmFunction(function_index))),
                _ => Ok(None),
            })
            .collect(),
    }
}
