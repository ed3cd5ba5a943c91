//! What a call calls, in terms that hold for the IL and for the import cell alike.

use std::collections::HashSet;

use stackmark_cil::{Instruction, Metadata, Namer, Opcode, Operand, Rva, Table, Token, Type, rows};

use crate::{Assembly, Fixup, Helper, Image, Result};

/// How many bodies are read to learn what inlining one call could bring in.
const MOST_INLINEES: usize = 64;
/// The most IL that the JIT inlines without being told to, even with a profile.
const LARGEST_INLINEE: usize = 1024;

const NO_INLINING: u16 = 0x08;
const AGGRESSIVE_INLINING: u16 = 0x100;
const VIRTUAL: u16 = 0x40;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    /// By name and not by token, since one method has several tokens in several modules. All instances of a generic
    /// method are one callee.
    Method {
        owner: String,
        name: String,
        parameters: Vec<String>,
    },
    Throw,
    Rethrow,
    /// The helper that finds a type's static fields.
    Statics,
}

impl Callee {
    pub fn of_cell(image: &Image<'_>, cell: Rva) -> Result<Option<Self>> {
        Ok(match image.fixup(cell)? {
            Some(Fixup::Method { context, method, .. }) => match image.assembly(method.module.unwrap_or(context))? {
                Some(assembly) => Some(Self::of_token(&assembly.metadata, method.token)?),
                None => None,
            },
            Some(Fixup::Helper(Helper::THROW)) => Some(Self::Throw),
            Some(Fixup::Helper(Helper::RETHROW)) => Some(Self::Rethrow),
            Some(Fixup::Helper(helper)) if helper.finds_statics() => Some(Self::Statics),
            _ => None,
        })
    }

    pub fn of_instruction(metadata: &Metadata<'_>, instruction: &Instruction) -> Result<Option<Self>> {
        Ok(match instruction.opcode {
            Opcode::Throw => Some(Self::Throw),
            Opcode::Rethrow => Some(Self::Rethrow),
            Opcode::Ldsfld | Opcode::Ldsflda | Opcode::Stsfld => Some(Self::Statics),
            _ => called_token(metadata, instruction)?.map(|token| Self::of_token(metadata, token)).transpose()?,
        })
    }

    fn of_token(metadata: &Metadata<'_>, token: Token) -> Result<Self> {
        let (owner, name, signature) = match token.is(Table::MemberRef) {
            true => metadata.get::<rows::MemberRef>(token).map(|row| (row.class, row.name, row.signature))?,
            false => metadata
                .get::<rows::MethodDef>(token)
                .and_then(|row| Ok((metadata.owner(token)?, row.name, row.signature)))?,
        };
        let owner = match generic_definition(metadata, owner)? {
            owner if owner.is(Table::TypeDef) || owner.is(Table::TypeRef) => metadata.type_name(owner, &[])?,
            // The methods of arrays, and vararg calls.
            _ => String::new(),
        };
        let parameters = Namer::new(metadata).names(&metadata.method_signature(signature)?.parameters)?;
        Ok(Self::Method { owner, name: metadata.string(name)?.into(), parameters })
    }

    /// Whether a call of this could be compiled to one of `other`, by resolving a virtual call.
    pub fn may_resolve_to(&self, other: &Self) -> bool {
        let (Self::Method { name, owner, .. }, Self::Method { name: other, owner: implementer, .. }) = (self, other)
        else {
            return false;
        };
        // An explicit implementation has the interface before the name.
        owner != implementer && !name.starts_with('.') && other.rsplit('.').next() == Some(name)
    }
}

/// The `MethodDef` or `MemberRef` that an instruction calls.
fn called_token(metadata: &Metadata<'_>, instruction: &Instruction) -> Result<Option<Token>> {
    let (Opcode::Call | Opcode::Callvirt | Opcode::Newobj | Opcode::Jmp, &Operand::Token(token)) =
        (instruction.opcode, &instruction.operand)
    else {
        return Ok(None);
    };
    Ok(Some(if token.is(Table::MethodSpec) { metadata.get::<rows::MethodSpec>(token)?.method } else { token }))
}

fn generic_definition(metadata: &Metadata<'_>, owner: Token) -> Result<Token> {
    if owner.is(Table::TypeSpec)
        && let Type::Instance(generic, _) = metadata.type_spec(owner)?
        && let Type::Class(definition) | Type::ValueType(definition) = *generic
    {
        return Ok(definition);
    }
    Ok(owner)
}

/// The calls that an IL call may have brought into its method, had it been inlined.
#[derive(Default)]
pub struct Inlined {
    pub callees: HashSet<Callee>,
    /// Whether there may be others, in bodies that were not read.
    pub unknown: bool,
}

impl Inlined {
    /// `compiled` says whether the method's code really calls a callee. One whose body cannot be read is then taken
    /// not to be inlined.
    pub fn of(assembly: &Assembly<'_>, call: &Instruction, compiled: &dyn Fn(&Callee) -> bool) -> Result<Self> {
        let metadata = &assembly.metadata;
        let mut inlined = Self::default();
        let mut seen = HashSet::new();
        let mut pending = vec![call.clone()];
        while let Some(call) = pending.pop() {
            let Some(token) = called_token(metadata, &call)?.filter(|&token| seen.insert(token)) else { continue };
            let callee = Callee::of_token(metadata, token)?;
            let method = definition(metadata, token, &callee)?;
            let Some(method) = method.filter(|method| method.flags & VIRTUAL == 0 && seen.len() <= MOST_INLINEES)
            else {
                inlined.unknown |= !compiled(&callee);
                continue;
            };
            let Some(body) = assembly.container.body(method.rva)? else { continue };
            let small = body.code.len() <= LARGEST_INLINEE || method.impl_flags & AGGRESSIVE_INLINING != 0;
            if small && method.impl_flags & NO_INLINING == 0 {
                for instruction in body.instructions() {
                    let instruction = instruction?;
                    if let Some(callee) = Callee::of_instruction(metadata, &instruction)? {
                        inlined.callees.insert(callee);
                        pending.push(instruction);
                    }
                }
            }
        }
        Ok(inlined)
    }
}

/// The row of a called method, if this module defines it.
fn definition(metadata: &Metadata<'_>, token: Token, callee: &Callee) -> Result<Option<rows::MethodDef>> {
    if token.is(Table::MethodDef) {
        return Ok(Some(metadata.get(token)?));
    }
    let reference = metadata.get::<rows::MemberRef>(token)?;
    let name = metadata.string(reference.name)?;
    for candidate in metadata.owned(Table::MethodDef, generic_definition(metadata, reference.class)?) {
        let row = metadata.get::<rows::MethodDef>(candidate)?;
        if metadata.string(row.name)? == name && Callee::of_token(metadata, candidate)? == *callee {
            return Ok(Some(row));
        }
    }
    Ok(None)
}
