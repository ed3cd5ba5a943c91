//! Entry points: which runtime function is the root of which method.

use stackmark_cil::{Reader, Table, Token, Type, write_compressed};

use crate::encoding::array::{self, NativeArray};
use crate::encoding::hashtable;
use crate::encoding::number::{read_unsigned, write_unsigned};
use crate::{Error, FunctionIndex, Result};

pub(crate) const INSTANCES: &str = "InstanceMethodEntryPoints section";

const INSTANTIATION: u32 = 0x04;
const SLOT: u32 = 0x08;
const MEMBER_REF: u32 = 0x10;
const CONSTRAINED: u32 = 0x20;
const OWNER: u32 = 0x40;
const MODULE: u32 = 0x80;

/// An image's number for an assembly: its own `AssemblyRef` rows, then its manifest, then the manifest's rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ModuleIndex(pub u32);

impl ModuleIndex {
    /// The image's own assembly.
    pub const OWN: Self = Self(0);
}

/// The entry point that leads to a root.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EntryPoint {
    pub module: ModuleIndex,
    pub token: Token,
    /// For an instance, the position of its signature in its section.
    pub signature: Option<u32>,
}

/// A method as an image names it, with the type arguments that make it one instance.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MethodReference {
    /// The `MethodDef` or `MemberRef`.
    pub token: Token,
    /// The module of the tokens, if not that of the context.
    pub module: Option<ModuleIndex>,
    /// The type that it is a method of, where the token does not say enough.
    pub owner: Option<Type>,
    /// The method's own type arguments.
    pub arguments: Vec<Type>,
    /// The type of a `constrained.` call.
    pub constraint: Option<Type>,
    /// The flags that carry no data: [`MethodReference::UNBOXING`] and the two after it.
    pub variant: u32,
}

impl MethodReference {
    /// The entry that takes a boxed `this`.
    pub const UNBOXING: u32 = 0x01;
    /// The entry that supplies the generic context.
    pub const INSTANTIATING: u32 = 0x02;
    /// The runtime-async form of the method.
    pub const ASYNC: u32 = 0x100;
    const VARIANTS: u32 = Self::UNBOXING | Self::INSTANTIATING | Self::ASYNC;

    /// The method of a token alone.
    pub fn new(token: Token) -> Self {
        Self { token, ..Self::default() }
    }

    /// Reads a method signature.
    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let flags = reader.compressed()?;
        if flags & SLOT != 0 {
            return Err(Error::Unsupported("naming a method by its slot"));
        }
        if flags & !(Self::VARIANTS | INSTANTIATION | MEMBER_REF | CONSTRAINED | OWNER | MODULE) != 0 {
            return Err(reader.malformed("a method signature has unknown flags").into());
        }
        let has = |flag| flags & flag != 0;
        Ok(Self {
            module: has(MODULE).then(|| reader.compressed().map(ModuleIndex)).transpose()?,
            owner: has(OWNER).then(|| Type::read(reader)).transpose()?,
            token: method_token(flags, reader.compressed()?),
            arguments: if has(INSTANTIATION) { Type::read_list(reader)? } else { Vec::new() },
            constraint: has(CONSTRAINED).then(|| Type::read(reader)).transpose()?,
            variant: flags & Self::VARIANTS,
        })
    }

    /// Moves past a method signature, and gives the method's module and token. Naming one method means passing every
    /// other one, so this must not allocate.
    fn skip(reader: &mut Reader<'_>) -> Result<(ModuleIndex, Token)> {
        let flags = reader.compressed()?;
        let has = |flag| flags & flag != 0;
        let mut module = has(MODULE).then(|| reader.compressed()).transpose()?;
        if has(OWNER) {
            // An instance is named by its definition, which is wherever its owner is.
            module = module.or(Type::module_at(*reader)?);
            Type::skip(reader)?;
        }
        let token = method_token(flags, reader.compressed()?);
        let arguments = if has(INSTANTIATION) { reader.count()? } else { 0 };
        (0..arguments + usize::from(has(CONSTRAINED))).try_for_each(|_| Type::skip(reader))?;
        Ok((module.map_or(ModuleIndex::OWN, ModuleIndex), token))
    }

    /// Appends the bytes that [`MethodReference::read`] reads.
    pub fn write(&self, out: &mut Vec<u8>) {
        let flags = [
            (MODULE, self.module.is_some()),
            (OWNER, self.owner.is_some()),
            (MEMBER_REF, self.token.is(Table::MemberRef)),
            (INSTANTIATION, !self.arguments.is_empty()),
            (CONSTRAINED, self.constraint.is_some()),
        ];
        write_compressed(out, flags.iter().filter(|(_, set)| *set).fold(self.variant, |all, (flag, _)| all | flag));
        self.module.iter().for_each(|module| write_compressed(out, module.0));
        self.owner.iter().for_each(|owner| owner.write(out));
        write_compressed(out, self.token.row());
        if !self.arguments.is_empty() {
            Type::write_list(&self.arguments, out);
        }
        self.constraint.iter().for_each(|constraint| constraint.write(out));
    }
}

fn method_token(flags: u32, row: u32) -> Token {
    Token::new(if flags & MEMBER_REF != 0 { Table::MemberRef } else { Table::MethodDef }, row)
}

/// The lowest bit says whether fixups follow, and takes the next bit with it if they do.
fn read_root(reader: &mut Reader<'_>) -> Result<FunctionIndex> {
    let value = read_unsigned(reader)?;
    Ok(FunctionIndex(value >> (1 + (value & 1))))
}

fn write_root(out: &mut Vec<u8>, root: FunctionIndex) {
    write_unsigned(out, root.0 << 1);
}

/// Each `MethodDef` that has code, with its root.
pub(crate) fn read_definitions(
    section: &[u8],
    mut found: impl FnMut(Token, FunctionIndex) -> Result<()>,
) -> Result<()> {
    let array = NativeArray::parse(Reader::new(section, "MethodDefEntryPoints section"))?;
    array.for_each(|index, mut element| found(Token::new(Table::MethodDef, index + 1), read_root(&mut element)?))
}

pub(crate) fn write_definitions(methods: &[(Token, FunctionIndex)]) -> Result<Vec<u8>> {
    let mut roots = vec![None; methods.iter().map(|(token, _)| token.row()).max().unwrap_or(0) as usize];
    for &(token, root) in methods {
        let index = token.row().checked_sub(1).filter(|_| token.is(Table::MethodDef));
        roots[index.ok_or(Error::Unencodable("an entry point that is no MethodDef"))? as usize] = Some(root);
    }
    let present: Vec<_> = roots.iter().map(Option::is_some).collect();
    Ok(array::write(
        &present,
        |_| 5,
        |index, out| {
            if let Some(root) = roots[index] {
                write_root(out, root);
            }
        },
    ))
}

/// Each instance that has code, with its root.
pub(crate) fn read_instances(
    section: &[u8],
    mut found: impl FnMut(EntryPoint, FunctionIndex) -> Result<()>,
) -> Result<()> {
    let table = Reader::new(section, INSTANCES);
    // Entries do not share bytes, so a table that reads more than it holds is looping over them.
    let mut unread = section.len();
    for position in hashtable::values(table)? {
        let mut entry = table.at(position);
        let (module, token) = MethodReference::skip(&mut entry)?;
        unread = unread.checked_sub(entry.position() - position).ok_or(table.malformed("its entries overlap"))?;
        found(EntryPoint { module, token, signature: Some(position as u32) }, read_root(&mut entry)?)?;
    }
    Ok(())
}

pub(crate) fn instance_at(section: &[u8], position: usize) -> Result<MethodReference> {
    MethodReference::read(&mut Reader::new(section, INSTANCES).at(position))
}

/// Entries are spread by their root, and not by the runtime's hash of the method: they can be listed, not probed.
pub(crate) fn write_instances(methods: &[(MethodReference, FunctionIndex)]) -> Vec<u8> {
    let entry = |&(ref method, root): &(MethodReference, FunctionIndex)| {
        let mut value = Vec::new();
        method.write(&mut value);
        write_root(&mut value, root);
        (root.0 << 8, value)
    };
    hashtable::write(&methods.iter().map(entry).collect::<Vec<_>>())
}
