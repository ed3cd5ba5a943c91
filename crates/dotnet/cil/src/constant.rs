//! The values of constants: of `const` fields (ECMA-335 II.22.9), and of local ones in a portable PDB.

use crate::signature::type_token;
use crate::{Metadata, Primitive, Reader, Result, Table, Token, Type, element, rows};

/// The value of a local string constant that is null.
const NULL_STRING: [u8; 1] = [0xFF];
/// The size of a `decimal` in a PDB: its sign and scale, and three words.
const DECIMAL_SIZE: usize = 13;

/// The value of a constant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ConstantValue<'a> {
    /// A `bool`, a `char`, an integer or a float, with its little-endian bytes. An enum has its underlying type.
    Scalar(Primitive, &'a [u8]),
    /// A string's UTF-16 units, which need not be valid text.
    String(Vec<u16>),
    /// A `decimal`.
    Decimal(Decimal),
    /// A null reference.
    Null,
    /// A value of a struct that C# has no constants of, such as Visual Basic's `Date`.
    Other,
}

/// A `decimal`, whose value is `magnitude` divided by 10 to the power of `scale`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decimal {
    /// Its sign, which a zero has too.
    pub is_negative: bool,
    /// How many of its digits come after the point.
    pub scale: u8,
    /// Its digits, as an integer of 96 bits.
    pub magnitude: u128,
}

/// A constant that a method declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalConstant<'a> {
    /// The name in the source.
    pub name: &'a str,
    pub(crate) signature: &'a [u8],
}

impl Decimal {
    /// Reads the arguments of a `DecimalConstantAttribute`, past the prolog. Metadata has no constants of this type,
    /// so a `const decimal` field is a static one with that attribute.
    pub fn from_attribute(arguments: &[u8]) -> Result<Self> {
        let mut reader = Reader::new(arguments, "decimal constant");
        let (scale, sign) = (reader.u8()?, reader.u8()?);
        let (high, middle, low) = (reader.u32()?, reader.u32()?, reader.u32()?);
        let magnitude = u128::from(high) << 64 | u128::from(middle) << 32 | u128::from(low);
        Ok(Self { is_negative: sign != 0, scale, magnitude })
    }

    fn from_pdb(reader: &mut Reader<'_>) -> Result<Self> {
        let sign_and_scale = reader.u8()?;
        let (low, high) = (reader.u64()?, reader.u32()?);
        let magnitude = u128::from(high) << 64 | u128::from(low);
        Ok(Self { is_negative: sign_and_scale & 0x80 != 0, scale: sign_and_scale & 0x7F, magnitude })
    }
}

impl<'a> LocalConstant<'a> {
    /// Its type and its value. `assembly` is the metadata that the PDB belongs to, whose tokens the type has.
    pub fn decode(&self, assembly: &Metadata<'_>) -> Result<(Type, ConstantValue<'a>)> {
        let mut reader = Reader::new(self.signature, "local constant");
        let mut code = reader.u8()?;
        while matches!(code, element::REQUIRED_MODIFIER | element::OPTIONAL_MODIFIER) {
            type_token(&mut reader)?;
            code = reader.u8()?;
        }
        if matches!(code, element::CLASS | element::VALUE_TYPE) {
            let token = type_token(&mut reader)?;
            let value = if code == element::CLASS && reader.is_empty() {
                ConstantValue::Null
            } else if reader.rest().len() == DECIMAL_SIZE && assembly.type_name_parts(token)? == ("System", "Decimal") {
                ConstantValue::Decimal(Decimal::from_pdb(&mut reader)?)
            } else {
                ConstantValue::Other
            };
            return Ok((named_type(assembly, code, token)?, value));
        }
        match Primitive::from_code(code) {
            Some(Primitive::Object) => Ok((Type::Primitive(Primitive::Object), ConstantValue::Null)),
            Some(Primitive::String) => {
                let value = if reader.rest() == NULL_STRING { ConstantValue::Null } else { string(&reader)? };
                Ok((Type::Primitive(Primitive::String), value))
            }
            Some(primitive) => {
                let value = scalar(primitive, &mut reader)?;
                // An enum's type follows its value.
                let ty = match reader.is_empty() {
                    true => Type::Primitive(primitive),
                    false => named_type(assembly, element::VALUE_TYPE, type_token(&mut reader)?)?,
                };
                Ok((ty, value))
            }
            None => Err(reader.malformed("no constant can have its type")),
        }
    }
}

impl<'a> Metadata<'a> {
    /// The value of a `Field`, a `Param` or a `Property`, if it has one in the `Constant` table.
    pub fn constant(&self, owner: Token) -> Result<Option<ConstantValue<'a>>> {
        let Some(token) = self.owned(Table::Constant, owner).next() else { return Ok(None) };
        let row = self.get::<rows::Constant>(token)?;
        let mut reader = Reader::new(self.blob(row.value)?, "constant");
        let code = row.element_type as u8;
        Ok(Some(match Primitive::from_code(code) {
            Some(Primitive::String) => string(&reader)?,
            Some(primitive) => scalar(primitive, &mut reader)?,
            None if code == element::CLASS => ConstantValue::Null,
            None => return Err(reader.malformed("no constant can have its type")),
        }))
    }
}

/// Unlike other signatures, a local constant's names an array or a generic instance by a `TypeSpec`.
fn named_type(assembly: &Metadata<'_>, code: u8, token: Token) -> Result<Type> {
    if token.is(Table::TypeSpec) {
        return assembly.type_spec(token);
    }
    Ok(if code == element::CLASS { Type::Class(token) } else { Type::ValueType(token) })
}

fn scalar<'a>(primitive: Primitive, reader: &mut Reader<'a>) -> Result<ConstantValue<'a>> {
    use Primitive::*;
    let size = match primitive {
        Boolean | SByte | Byte => 1,
        Char | Int16 | UInt16 => 2,
        Int32 | UInt32 | Single => 4,
        Int64 | UInt64 | Double => 8,
        _ => return Err(reader.malformed("no constant can have its type")),
    };
    Ok(ConstantValue::Scalar(primitive, reader.bytes(size)?))
}

/// A string takes all the rest of its blob.
fn string<'a>(reader: &Reader<'_>) -> Result<ConstantValue<'a>> {
    let (units, []) = reader.rest().as_chunks() else { return Err(reader.malformed("it ends in half a character")) };
    Ok(ConstantValue::String(units.iter().copied().map(u16::from_le_bytes).collect()))
}
