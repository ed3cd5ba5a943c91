//! Signatures (ECMA-335 II.23.2), and the few element types that the runtime adds in precompiled images.

use crate::metadata::token::TYPE_DEF_OR_REF;
use crate::{BlobIndex, Error, Metadata, Reader, Result, Token, rows};

/// How deep types may nest. Compilers stay far below it; the limit keeps a corrupt blob from exhausting the stack.
const MAX_DEPTH: u32 = 128;
/// The runtime's own limit on an array's dimensions.
const MAX_RANK: u32 = 32;

/// The element types that are no [`Primitive`], as `CorElementType` has them.
#[expect(missing_docs, reason = "named as the variants of `Type` are")]
pub mod element {
    pub const POINTER: u8 = 0x0F;
    pub const BY_REF: u8 = 0x10;
    pub const VALUE_TYPE: u8 = 0x11;
    pub const CLASS: u8 = 0x12;
    pub const TYPE_PARAMETER: u8 = 0x13;
    pub const ARRAY: u8 = 0x14;
    pub const INSTANCE: u8 = 0x15;
    pub const FUNCTION_POINTER: u8 = 0x1B;
    pub const VECTOR: u8 = 0x1D;
    pub const METHOD_PARAMETER: u8 = 0x1E;
    pub const REQUIRED_MODIFIER: u8 = 0x1F;
    pub const OPTIONAL_MODIFIER: u8 = 0x20;
    pub const CANON: u8 = 0x3E;
    pub const IN_MODULE: u8 = 0x3F;
    pub const SENTINEL: u8 = 0x41;
    pub const PINNED: u8 = 0x45;
}

macro_rules! primitives {
    ($($name:ident = $code:literal $keyword:literal,)+) => {
        /// A type that has an element type of its own. Each is named as in the `System` namespace.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum Primitive {
            $(#[doc = concat!("`", $keyword, "`.")] $name = $code,)+
        }

        impl Primitive {
            /// The type with this element type.
            pub(crate) fn from_code(code: u8) -> Option<Self> {
                match code {
                    $($code => Some(Self::$name),)+
                    _ => None,
                }
            }

            /// The type with this name in the `System` namespace.
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $(stringify!($name) => Some(Self::$name),)+
                    _ => None,
                }
            }

            /// Its name in C#.
            pub fn keyword(self) -> &'static str {
                match self {
                    $(Self::$name => $keyword,)+
                }
            }
        }
    };
}

primitives! {
    Void = 0x01 "void", Boolean = 0x02 "bool", Char = 0x03 "char",
    SByte = 0x04 "sbyte", Byte = 0x05 "byte", Int16 = 0x06 "short", UInt16 = 0x07 "ushort",
    Int32 = 0x08 "int", UInt32 = 0x09 "uint", Int64 = 0x0A "long", UInt64 = 0x0B "ulong",
    Single = 0x0C "float", Double = 0x0D "double", String = 0x0E "string",
    TypedReference = 0x16 "System.TypedReference", IntPtr = 0x18 "nint", UIntPtr = 0x19 "nuint",
    Object = 0x1C "object",
}

/// A type as a signature spells it. Its tokens are those of the metadata that holds the signature.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// A built-in type.
    Primitive(Primitive),
    /// A reference type.
    Class(Token),
    /// A struct or an enum.
    ValueType(Token),
    /// A generic type with its arguments.
    Instance(Box<Type>, Vec<Type>),
    /// A type parameter of the enclosing type.
    TypeParameter(u32),
    /// A type parameter of the method.
    MethodParameter(u32),
    /// `T*`.
    Pointer(Box<Type>),
    /// `ref T`.
    ByRef(Box<Type>),
    /// `T[]`.
    Vector(Box<Type>),
    /// An array with a rank and bounds.
    Array(Box<Type>, Box<ArrayShape>),
    /// `delegate*`.
    FunctionPointer(Box<MethodSignature>),
    /// A type under a `modreq` or `modopt`.
    Modified {
        /// Whether it is a `modreq`.
        required: bool,
        /// The modifier's type.
        modifier: Token,
        /// The type that it modifies.
        inner: Box<Type>,
    },
    /// The local of a `fixed` statement.
    Pinned(Box<Type>),
    /// `__Canon`, which stands for every reference type in shared generic code. Only in precompiled images.
    Canon,
    /// A type whose own token is of another module, by the image's index for it. Only in precompiled images.
    InModule(u32, Box<Type>),
}

/// The dimensions of an array.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ArrayShape {
    /// How many there are.
    pub rank: u32,
    /// The sizes of the first few.
    pub sizes: Vec<u32>,
    /// The lower bounds of the first few.
    pub lower_bounds: Vec<i32>,
}

/// The signature of a method, a property or a function pointer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MethodSignature {
    /// The calling convention in the low four bits, and flags above.
    pub header: u8,
    /// How many type parameters the method has.
    pub generic_count: u32,
    /// The return type.
    pub result: Type,
    /// The parameters, without an implicit `this`.
    pub parameters: Vec<Type>,
    /// How many of them come before the variable part of a `vararg` call.
    pub required_count: usize,
}

impl MethodSignature {
    const GENERIC: u8 = 0x10;

    /// Whether there is a `this` that `parameters` does not list.
    pub fn has_implicit_this(&self) -> bool {
        self.header & 0x60 == 0x20
    }

    fn read(reader: &mut Reader<'_>, depth: u32) -> Result<Self> {
        let header = reader.u8()?;
        let generic_count = if header & Self::GENERIC != 0 { reader.compressed()? } else { 0 };
        let count = reader.count()?;
        let result = Type::read_nested(reader, depth)?;
        let mut parameters = Vec::new();
        let mut required_count = count;
        for index in 0..count {
            if reader.peek()? == element::SENTINEL {
                reader.u8()?;
                required_count = index;
            }
            parameters.push(Type::read_nested(reader, depth)?);
        }
        Ok(Self { header, generic_count, result, parameters, required_count })
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.push(self.header);
        if self.header & Self::GENERIC != 0 {
            write_compressed(out, self.generic_count);
        }
        write_compressed(out, self.parameters.len() as u32);
        self.result.write(out);
        for (index, parameter) in self.parameters.iter().enumerate() {
            if index == self.required_count {
                out.push(element::SENTINEL);
            }
            parameter.write(out);
        }
    }
}

impl Type {
    /// Reads one type.
    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        Self::read_nested(reader, 0)
    }

    /// Reads a count and that many types.
    pub fn read_list(reader: &mut Reader<'_>) -> Result<Vec<Self>> {
        list(reader, Self::read)
    }

    /// Moves past one type, several times faster than reading it.
    pub fn skip(reader: &mut Reader<'_>) -> Result<()> {
        Self::skip_nested(reader, 0)
    }

    /// The module that a ReadyToRun signature names for the type at the cursor, or for its generic definition.
    pub fn module_at(mut reader: Reader<'_>) -> Result<Option<u32>> {
        loop {
            match reader.u8()? {
                element::INSTANCE => {}
                element::IN_MODULE => return reader.compressed().map(Some),
                _ => return Ok(None),
            }
        }
    }

    /// Knows the common forms only, and leaves the others and all errors to `read_nested`.
    fn skip_nested(reader: &mut Reader<'_>, depth: u32) -> Result<()> {
        let start = reader.position();
        match reader.u8()? {
            element::CLASS | element::VALUE_TYPE => reader.compressed().map(drop),
            element::INSTANCE if depth < MAX_DEPTH => {
                Self::skip_nested(reader, depth + 1)?;
                (0..reader.count()?).try_for_each(|_| Self::skip_nested(reader, depth + 1))
            }
            code if code == element::CANON || Primitive::from_code(code).is_some() => Ok(()),
            _ => {
                *reader = reader.at(start);
                Self::read_nested(reader, depth).map(drop)
            }
        }
    }

    fn read_nested(reader: &mut Reader<'_>, depth: u32) -> Result<Self> {
        if depth > MAX_DEPTH {
            return Err(reader.malformed("its types nest too deeply"));
        }
        let inner = |reader: &mut Reader<'_>| Self::read_nested(reader, depth + 1);
        Ok(match reader.u8()? {
            element::CLASS => Self::Class(type_token(reader)?),
            element::VALUE_TYPE => Self::ValueType(type_token(reader)?),
            element::INSTANCE => Self::Instance(inner(reader)?.into(), list(reader, inner)?),
            element::TYPE_PARAMETER => Self::TypeParameter(reader.compressed()?),
            element::METHOD_PARAMETER => Self::MethodParameter(reader.compressed()?),
            element::POINTER => Self::Pointer(inner(reader)?.into()),
            element::BY_REF => Self::ByRef(inner(reader)?.into()),
            element::VECTOR => Self::Vector(inner(reader)?.into()),
            element::ARRAY => {
                let (element, rank) = (inner(reader)?, reader.compressed()?);
                if !(1..=MAX_RANK).contains(&rank) {
                    return Err(reader.malformed("an array has an impossible rank"));
                }
                let sizes = list(reader, Reader::compressed)?;
                let lower_bounds = list(reader, Reader::compressed_signed)?;
                Self::Array(element.into(), ArrayShape { rank, sizes, lower_bounds }.into())
            }
            element::FUNCTION_POINTER => Self::FunctionPointer(MethodSignature::read(reader, depth + 1)?.into()),
            code @ (element::REQUIRED_MODIFIER | element::OPTIONAL_MODIFIER) => Self::Modified {
                required: code == element::REQUIRED_MODIFIER,
                modifier: type_token(reader)?,
                inner: inner(reader)?.into(),
            },
            element::PINNED => Self::Pinned(inner(reader)?.into()),
            element::CANON => Self::Canon,
            element::IN_MODULE => Self::InModule(reader.compressed()?, inner(reader)?.into()),
            code => Self::Primitive(Primitive::from_code(code).ok_or(Error::UnknownElementType(code))?),
        })
    }

    /// Appends the bytes that [`Type::read`] reads. A token that is not a type's is written as nil.
    pub fn write(&self, out: &mut Vec<u8>) {
        let token = |token| Some(TYPE_DEF_OR_REF.encode(token).unwrap_or(0));
        let (code, number, inner) = match self {
            Self::Primitive(primitive) => (*primitive as u8, None, None),
            Self::Class(class) => (element::CLASS, token(*class), None),
            Self::ValueType(class) => (element::VALUE_TYPE, token(*class), None),
            Self::Instance(generic, _) => (element::INSTANCE, None, Some(generic)),
            Self::TypeParameter(index) => (element::TYPE_PARAMETER, Some(*index), None),
            Self::MethodParameter(index) => (element::METHOD_PARAMETER, Some(*index), None),
            Self::Pointer(inner) => (element::POINTER, None, Some(inner)),
            Self::ByRef(inner) => (element::BY_REF, None, Some(inner)),
            Self::Vector(inner) => (element::VECTOR, None, Some(inner)),
            Self::Array(inner, _) => (element::ARRAY, None, Some(inner)),
            Self::FunctionPointer(_) => (element::FUNCTION_POINTER, None, None),
            Self::Modified { required, modifier, inner } => {
                let code = if *required { element::REQUIRED_MODIFIER } else { element::OPTIONAL_MODIFIER };
                (code, token(*modifier), Some(inner))
            }
            Self::Pinned(inner) => (element::PINNED, None, Some(inner)),
            Self::Canon => (element::CANON, None, None),
            Self::InModule(module, inner) => (element::IN_MODULE, Some(*module), Some(inner)),
        };
        out.push(code);
        if let Some(number) = number {
            write_compressed(out, number);
        }
        if let Some(inner) = inner {
            inner.write(out);
        }
        match self {
            Self::Instance(_, arguments) => Self::write_list(arguments, out),
            Self::FunctionPointer(signature) => signature.write(out),
            Self::Array(_, shape) => {
                write_compressed(out, shape.rank);
                write_compressed(out, shape.sizes.len() as u32);
                shape.sizes.iter().for_each(|&size| write_compressed(out, size));
                write_compressed(out, shape.lower_bounds.len() as u32);
                shape.lower_bounds.iter().for_each(|&bound| write_compressed_signed(out, bound));
            }
            _ => {}
        }
    }

    /// Appends the bytes that [`Type::read_list`] reads.
    pub fn write_list(types: &[Self], out: &mut Vec<u8>) {
        write_compressed(out, types.len() as u32);
        types.iter().for_each(|ty| ty.write(out));
    }
}

/// Appends a compressed unsigned integer, of which the format keeps 29 bits.
pub fn write_compressed(out: &mut Vec<u8>, value: u32) {
    match value {
        0..0x80 => out.push(value as u8),
        0x80..0x4000 => out.extend((0x8000 | value as u16).to_be_bytes()),
        _ => out.extend((0xC000_0000 | value & 0x1FFF_FFFF).to_be_bytes()),
    }
}

fn write_compressed_signed(out: &mut Vec<u8>, value: i32) {
    let rotated = (value as u32).rotate_left(1);
    match value {
        -0x40..0x40 => out.push(rotated as u8 & 0x7F),
        -0x2000..0x2000 => out.extend((0x8000 | rotated as u16 & 0x3FFF).to_be_bytes()),
        _ => out.extend((0xC000_0000 | rotated & 0x1FFF_FFFF).to_be_bytes()),
    }
}

pub(crate) fn type_token(reader: &mut Reader<'_>) -> Result<Token> {
    TYPE_DEF_OR_REF.decode(reader.compressed()?).ok_or(reader.malformed("a type's token is of no type table"))
}

fn list<'a, T>(reader: &mut Reader<'a>, item: impl Fn(&mut Reader<'a>) -> Result<T>) -> Result<Vec<T>> {
    (0..reader.count()?).map(|_| item(reader)).collect()
}

impl<'a> Metadata<'a> {
    fn signature(&self, blob: BlobIndex) -> Result<Reader<'a>> {
        Ok(Reader::new(self.blob(blob)?, "signature"))
    }

    fn signature_of_kind(&self, blob: BlobIndex, kind: u8) -> Result<Reader<'a>> {
        let mut reader = self.signature(blob)?;
        if reader.u8()? != kind {
            return Err(reader.malformed("it is of another kind than its use needs"));
        }
        Ok(reader)
    }

    /// The signature of a `MethodDef`, a `Property`, a `calli`, or a `MemberRef` to a method.
    pub fn method_signature(&self, blob: BlobIndex) -> Result<MethodSignature> {
        MethodSignature::read(&mut self.signature(blob)?, 0)
    }

    /// Whether a `MemberRef`'s signature is that of a field.
    pub fn is_field_signature(&self, blob: BlobIndex) -> Result<bool> {
        Ok(self.signature(blob)?.peek()? == 0x06)
    }

    /// The type of a `Field`, or of a `MemberRef` to one.
    pub fn field_type(&self, blob: BlobIndex) -> Result<Type> {
        Type::read(&mut self.signature_of_kind(blob, 0x06)?)
    }

    /// The types of a body's locals, from its `StandAloneSig`; none for a nil token.
    pub fn local_types(&self, locals: Token) -> Result<Vec<Type>> {
        if locals.is_nil() {
            return Ok(Vec::new());
        }
        Type::read_list(&mut self.signature_of_kind(self.get::<rows::StandAloneSig>(locals)?.signature, 0x07)?)
    }

    /// The type that a `TypeSpec` constructs.
    pub fn type_spec(&self, token: Token) -> Result<Type> {
        Type::read(&mut self.signature(self.get::<rows::TypeSpec>(token)?.signature)?)
    }

    /// The type arguments of a `MethodSpec`.
    pub fn instantiation(&self, blob: BlobIndex) -> Result<Vec<Type>> {
        Type::read_list(&mut self.signature_of_kind(blob, 0x0A)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn endless_nesting_is_refused() {
        let error = Type::read(&mut Reader::new(&[element::VECTOR; 100_000], "signature")).unwrap_err();
        assert_eq!(error.to_string(), "corrupt signature: its types nest too deeply");
    }

    #[test]
    fn negative_lower_bounds_survive_writing() {
        let shape = ArrayShape { rank: 4, sizes: vec![3, 20_000], lower_bounds: vec![-1, -65, -9000, 64] };
        let array = Type::Array(Type::Primitive(Primitive::Int32).into(), shape.into());
        let mut bytes = Vec::new();
        array.write(&mut bytes);
        assert_eq!(Type::read(&mut Reader::new(&bytes, "signature")), Ok(array));
    }
}
