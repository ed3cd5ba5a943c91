//! Reading the symbols of a module.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use anyhow::Result;
use stackmark_cil::{ConstantValue, IlOffset, Instruction, Metadata, Namer, Opcode, Pdb, Table, Token, rows};
use stackmark_map::{FileId, Location, SourceMap, Span};
use stackmark_r2r::{
    Assembly, BoundFlags, Detail, Files, Home, Image, Op, Place, Sources, VariableNumber, WasmFunction,
};

use super::{Compiled, Declared, Member, Method, MethodIndex, Symbols, Type, names};

// ECMA-335 II.23.1.5 and II.23.1.10: the flags of fields and methods.
const STATIC: u16 = 0x10;
const VIRTUAL: u16 = 0x40;

struct Reader<'r> {
    symbols: Symbols,
    sources: Sources<'r>,
    /// By the path of the assembly.
    methods: HashMap<PathBuf, HashMap<Token, MethodIndex>>,
}

impl Symbols {
    /// Reads the tables of the functions that `map` has marks in, and the PDBs of the module's assemblies, as far as the
    /// image finds those.
    pub fn read<'a>(files: &'a Files, image: &Image<'a>, map: &SourceMap) -> Result<Self> {
        let mut reader =
            Reader { symbols: Self::default(), sources: Sources::new(files, image.path()), methods: HashMap::new() };
        for module in image.compiled_modules()? {
            if let Some(assembly) = image.assembly(module)?
                && let Some(pdb) = image.pdb(assembly)?
            {
                reader.add_assembly(assembly, pdb)?;
            }
        }

        // A stripped module has no bounds and no records.
        if image.debug_table().is_err() {
            return Ok(reader.symbols);
        }
        let mut methods = BTreeSet::new();
        for marks in map.marks.chunk_by(|a, b| a.position.unit == b.position.unit) {
            if let Some(function) = image.runtime_function_of(WasmFunction(marks[0].position.unit.0))? {
                methods.insert(image.method_of(function)?);
            }
        }
        for method in methods {
            reader.add_compiled(image, method)?;
        }
        Ok(reader.symbols)
    }
}

impl Reader<'_> {
    fn add_assembly(&mut self, assembly: &Assembly<'_>, pdb: &Pdb<'_>) -> Result<()> {
        let (metadata, mut methods) = (&assembly.metadata, HashMap::new());
        for token in metadata.tokens(Table::MethodDef) {
            let (index, mut points) = (MethodIndex(self.symbols.methods.len()), Vec::new());
            for point in pdb.sequence_points(token)? {
                let Some(source) = point.source else { continue };
                let span = self.sources.span(pdb, source, &mut self.symbols.files)?;
                let span = self.in_first_copy(span);
                self.symbols.points.entry(span).or_default().push((index, point.offset));
                points.push((point.offset, span));
            }
            if !points.is_empty() {
                self.symbols.methods.push(method(assembly, pdb, token, points)?);
                methods.insert(token, index);
            }
        }

        for token in metadata.tokens(Table::TypeDef) {
            let (name, ty) = (
                metadata.type_name(token, &[])?,
                read_type(metadata, token, &|getter| self.lines_of(*methods.get(&getter)?))?,
            );
            if metadata.type_name_parts(token)?.1.starts_with('<') {
                self.symbols.hoisted.extend(ty.fields.into_iter().map(|field| field.name));
            } else {
                self.symbols.types.entry(names::plain(&name)).or_default().push(ty);
            }
        }
        self.methods.insert(assembly.path.clone(), methods);
        Ok(())
    }

    fn lines_of(&self, method: MethodIndex) -> Option<String> {
        let mut lines = String::new();
        for (_, span) in &self.symbols.methods[method.0].points {
            let text = self.symbols.files[span.file.index()].text.as_ref()?;
            lines.extend(
                text.split_inclusive('\n')
                    .take(span.end.line as usize)
                    .skip(span.start.line.saturating_sub(1) as usize),
            );
        }
        Some(lines)
    }

    /// Two assemblies may be compiled from one file.
    fn in_first_copy(&self, span: Span) -> Span {
        let files = &self.symbols.files;
        let own = &files[span.file.index()];
        let first = files[..span.file.index()].iter().position(|file| file.path == own.path && file.text == own.text);
        Span { file: first.map_or(span.file, FileId::from_index), ..span }
    }

    fn add_compiled(&mut self, image: &Image<'_>, method: stackmark_r2r::Method) -> Result<()> {
        let declaration = image.declaration(method)?;
        let index = declaration.and_then(|it| self.methods.get(&it.assembly.path)?.get(&it.token).copied());
        let debug = image.debug_info(method)?;
        for code in image.disassemble(method, Detail::Text)?.functions {
            let mut bounds = Vec::new();
            for bound in debug.bounds.iter().filter(|bound| code.range.contains(&bound.native)) {
                // A step has a bound even without code, and what follows is then a jump that is no one's.
                let ops = &code.ops[code.ops.partition_point(|op| op.native < bound.native)..];
                let has_code = bound.flags != BoundFlags::STACK_EMPTY || !only_jumps(ops);
                bounds.push((code.position_from(bound.native), bound.il.offset().filter(|_| has_code)));
            }
            let mut records = Vec::new();
            for record in &debug.variables {
                let location = match image.home(record.location)? {
                    Home::Whole(Place::Local(local)) => Location::Local(local.index),
                    Home::Whole(Place::Frame(offset)) => Location::Frame(offset),
                    _ => continue,
                };
                if let VariableNumber::Il(number) = record.variable {
                    let range = code.position_from(record.range.start)..code.position_from(record.range.end);
                    records.push((number, range, location));
                }
            }
            self.symbols.compiled.insert(code.unit, Compiled { method: index, bounds, records });
        }
        Ok(())
    }
}

/// Whether some code does nothing but move values and go elsewhere.
fn only_jumps(ops: &[Op]) -> bool {
    const JUMPS: [&str; 8] = ["nop", "br", "end", "else", "block", "loop", "try_table", "unreachable"];
    let mut mnemonics = ops.iter().filter_map(|op| op.text.split(' ').next());
    mnemonics.find(|it| !it.starts_with("local.") && !it.ends_with(".const")).is_none_or(|first| JUMPS.contains(&first))
}

fn method(assembly: &Assembly<'_>, pdb: &Pdb<'_>, token: Token, points: Vec<(IlOffset, Span)>) -> Result<Method> {
    let (metadata, namer) = (&assembly.metadata, Namer::new(&assembly.metadata));
    let row = metadata.get::<rows::MethodDef>(token)?;
    let declared = pdb.kickoff_method(token)?.unwrap_or(token);
    let mut words = names::of_method(metadata.string(metadata.get::<rows::MethodDef>(declared)?.name)?);
    let (_, owner) = metadata.type_name_parts(metadata.owner(declared)?)?;
    words.extend(names::words(owner).filter(|_| !owner.starts_with('<')));

    let (signature, everywhere) = (metadata.method_signature(row.signature)?, IlOffset(0)..IlOffset(u32::MAX));
    let mut arguments = Vec::new();
    if signature.has_implicit_this() {
        arguments.push(("this".to_owned(), format!("ref {}", this_type(metadata, token)?)));
    }
    for (position, ty) in signature.parameters.iter().enumerate() {
        let name = metadata.parameter_name(token, position)?.map_or_else(|| format!("arg{position}"), str::to_owned);
        arguments.push((name, namer.name(ty)?));
    }
    let first_local = arguments.len() as u32;
    let declare = |(number, (name, ty))| Declared { name, ty, number, scope: everywhere.clone() };
    let (mut variables, mut constants): (Vec<_>, _) = ((0..).zip(arguments).map(declare).collect(), Vec::new());

    let (mut slots, mut branches) = (Vec::new(), Vec::new());
    if let Some(body) = assembly.container.body(row.rva)? {
        slots = metadata.local_types(body.locals)?;
        for instruction in body.instructions() {
            let Instruction { offset, opcode, operand, .. } = instruction?;
            let is_jump = matches!(opcode, Opcode::Br | Opcode::BrS | Opcode::Leave | Opcode::LeaveS);
            if !is_jump && !operand.targets().is_empty() {
                branches.push((offset, 1 + operand.targets().len() as u32));
            }
        }
    }
    for scope in pdb.local_scopes(token)? {
        for local in &scope.variables {
            let Some(ty) = slots.get(usize::from(local.slot)) else { continue };
            let (number, scope) = (first_local + u32::from(local.slot), scope.range.clone());
            variables.push(Declared { name: local.name.into(), ty: namer.name(ty)?, number, scope });
        }
        for constant in &scope.constants {
            let (ty, value) = constant.decode(metadata)?;
            let (name, ty, value) = (constant.name.into(), namer.name(&ty)?, bytes_of(value));
            constants.push(Member { name, ty, is_static: true, is_virtual: false, value, source: None });
        }
    }
    Ok(Method { words: words.into_iter().map(str::to_owned).collect(), points, branches, variables, constants })
}

/// A generic type is named with a parameter in it, which can be any type.
fn this_type(metadata: &Metadata<'_>, method: Token) -> Result<String> {
    let owner = metadata.owner(method)?;
    let parameters = vec!["!".to_owned(); metadata.owned(Table::GenericParam, owner).len()];
    Ok(metadata.type_name(owner, &parameters)?)
}

fn read_type(metadata: &Metadata<'_>, token: Token, lines_of: &dyn Fn(Token) -> Option<String>) -> Result<Type> {
    let namer = Namer::new(metadata);
    let plain_name = |ty: Token| -> Result<String> {
        let name =
            if ty.is(Table::TypeSpec) { namer.name(&metadata.type_spec(ty)?) } else { metadata.type_name(ty, &[]) };
        Ok(names::plain(&name?))
    };
    let base = metadata.get::<rows::TypeDef>(token)?.extends;
    let base = if base.is_nil() { None } else { Some(plain_name(base)?) };
    let mut ty = Type { base, interfaces: Vec::new(), fields: Vec::new(), properties: Vec::new() };
    for row in metadata.owned(Table::InterfaceImpl, token) {
        ty.interfaces.push(plain_name(metadata.get::<rows::InterfaceImpl>(row)?.interface)?);
    }
    for field in metadata.owned(Table::Field, token) {
        let row = metadata.get::<rows::Field>(field)?;
        ty.fields.push(Member {
            name: names::of_field(metadata.string(row.name)?).into(),
            ty: namer.name(&metadata.field_type(row.signature)?)?,
            is_static: row.flags & STATIC != 0,
            is_virtual: false,
            value: metadata.constant(field)?.and_then(bytes_of),
            source: None,
        });
    }
    for method in metadata.owned(Table::MethodDef, token) {
        let row = metadata.get::<rows::MethodDef>(method)?;
        let Some(name) = metadata.string(row.name)?.strip_prefix("get_") else { continue };
        ty.properties.push(Member {
            name: name.into(),
            ty: namer.name(&metadata.method_signature(row.signature)?.result)?,
            is_static: row.flags & STATIC != 0,
            is_virtual: row.flags & VIRTUAL != 0,
            value: None,
            source: lines_of(method),
        });
    }
    Ok(ty)
}

fn bytes_of(value: ConstantValue<'_>) -> Option<Vec<u8>> {
    if let ConstantValue::Scalar(_, bytes) = value { Some(bytes.to_vec()) } else { None }
}
