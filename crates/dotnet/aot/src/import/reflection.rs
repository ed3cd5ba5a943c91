//! Custom attributes as code that makes them, and assemblies as objects.

use stackmark_cil::{Primitive, Reader, Type, rows};
use stackmark_codegen::ir::Ty;

use super::{Importer, Item};
use crate::reach::Datum;
use crate::types::{AssemblyId, Category, Context, Def, Form, MethodInstance, TypeId};
use crate::{Error, Result};

// The tags of an attribute's value, from ECMA-335 II.23.3.
const VECTOR: u8 = 0x1D;
const TYPE: u8 = 0x50;
const BOXED: u8 = 0x51;
const FIELD: u8 = 0x53;
const ENUM: u8 = 0x55;
const NULL_STRING: u8 = 0xFF;

/// Only an array of objects nests, and a person writes that a few levels deep.
const MAX_NESTING: u32 = 64;

/// The value of a custom attribute, and the assembly that its type names are relative to.
struct Blob<'b> {
    reader: Reader<'b>,
    assembly: AssemblyId,
    nesting: u32,
}

impl<'b> Blob<'b> {
    fn string(&mut self) -> Result<Option<&'b str>> {
        if self.reader.peek()? == NULL_STRING {
            return Ok(self.reader.u8().map(|_| None)?);
        }
        let length = self.reader.count()?;
        str::from_utf8(self.reader.bytes(length)?)
            .map(Some)
            .map_err(|_| Error::invalid("an attribute's text is not UTF-8"))
    }

    fn name(&mut self) -> Result<&'b str> {
        self.string()?.ok_or_else(|| Error::invalid("a name in an attribute is null"))
    }
}

impl Importer<'_, '_, '_> {
    /// An assembly as an object.
    pub(super) fn assembly(&mut self, assembly: AssemblyId) -> Result<Item> {
        let name = self.datum(Ty::I32, Datum::AssemblyName(assembly));
        self.helper_value("Assemblies.Named", &[], vec![name.into()])
    }

    /// Makes the attribute of a `CustomAttribute` row.
    pub(super) fn make_attribute(&mut self, constructor: MethodInstance, row: Def) -> Result<Item> {
        let (universe, metadata) = (self.universe, &self.universe[row.assembly].metadata);
        let value = metadata.blob(metadata.get::<rows::CustomAttribute>(row.token)?.value)?;
        let mut blob = Blob { reader: Reader::new(value, "attribute").at(2), assembly: row.assembly, nesting: 0 };
        let parameters = universe.signature(constructor)?.parameters.iter();
        let arguments = parameters.map(|&ty| self.argument(&mut blob, ty)).collect::<Result<_>>()?;
        let attribute = self.construct(constructor, arguments)?;

        let class = universe[constructor].owner;
        for _ in 0..blob.reader.u16()? {
            let (kind, ty, name) = (blob.reader.u8()?, self.tagged_type(&mut blob)?, blob.name()?);
            let value = self.argument(&mut blob, ty)?;
            if kind == FIELD {
                let (place, object) =
                    (universe.place(universe.field_named(class, name)?)?, self.scalar(attribute.clone())?);
                self.store(object, place.offset, place.ty, value)?;
            } else {
                self.call_virtual(self.setter(class, name)?, vec![attribute.clone(), value])?;
            }
        }
        Ok(attribute)
    }

    fn setter(&self, class: TypeId, property: &str) -> Result<MethodInstance> {
        let name = format!("set_{property}");
        for owner in self.universe.lineage(class)? {
            if let Some(setter) = self.universe.find_method(owner, &name, &[], |it| it.parameters.len() == 1)? {
                return Ok(setter);
            }
        }
        Err(Error::Missing(format!("{} has no property {property}", self.universe.type_name(class))))
    }

    fn tagged_type(&self, blob: &mut Blob<'_>) -> Result<TypeId> {
        let universe = self.universe;
        let is_vector = blob.reader.peek()? == VECTOR;
        blob.reader.bytes(is_vector.into())?;
        let ty = match blob.reader.peek()? {
            TYPE | BOXED | ENUM => match blob.reader.u8()? {
                TYPE => universe.core("System.Type", &[])?,
                BOXED => universe.primitive(Primitive::Object)?,
                _ => self.named_type(blob.assembly, blob.name()?)?,
            },
            _ => universe.instantiate(Context::open(blob.assembly), &Type::read(&mut blob.reader)?)?,
        };
        if is_vector { universe.intern(Form::Vector(ty)) } else { Ok(ty) }
    }

    fn named_type(&self, assembly: AssemblyId, name: &str) -> Result<TypeId> {
        self.universe.type_named(assembly, name).map_err(|error| match error {
            Error::Missing(_) | Error::MissingAssembly { .. } => {
                Error::Unsupported("attributes that name a missing type".into())
            }
            other => other,
        })
    }

    fn argument(&mut self, blob: &mut Blob<'_>, ty: TypeId) -> Result<Item> {
        let universe = self.universe;
        if let Category::Primitive(primitive) = universe[universe.underlying(ty)?].category {
            return self.number(&mut blob.reader, primitive);
        }
        if let Form::Vector(element) = universe[ty].form {
            return self.array_argument(blob, element);
        }
        match universe.definition_name(ty) {
            "System.String" => Ok(blob.string()?.map_or(Item::NULL, Item::text)),
            "System.Type" => match blob.string()? {
                Some(name) => self.named_type(blob.assembly, name).map(Item::Type),
                None => Ok(Item::NULL),
            },
            "System.Object" if blob.nesting < MAX_NESTING => {
                let actual = self.tagged_type(blob)?;
                blob.nesting += 1;
                let value = self.argument(blob, actual)?;
                blob.nesting -= 1;
                self.boxed(value, actual)
            }
            _ => Err(Error::invalid("an attribute has an argument of no possible type")),
        }
    }

    fn array_argument(&mut self, blob: &mut Blob<'_>, element: TypeId) -> Result<Item> {
        let length = blob.reader.u32()?;
        if length == u32::MAX {
            return Ok(Item::NULL);
        }
        self.push(Item::int(length));
        let array = self.new_vector(element)?;
        for index in 0..length {
            let value = self.argument(blob, element)?;
            self.stack.extend([array.clone(), Item::int(index), value]);
            self.store_element(element)?;
        }
        Ok(array)
    }

    fn number(&mut self, reader: &mut Reader<'_>, primitive: Primitive) -> Result<Item> {
        Ok(match primitive {
            Primitive::Boolean | Primitive::Byte => Item::int(reader.u8()?),
            Primitive::SByte => Item::int(reader.u8()?.cast_signed()),
            Primitive::Char | Primitive::UInt16 => Item::int(reader.u16()?),
            Primitive::Int16 => Item::int(reader.u16()?.cast_signed()),
            Primitive::Int32 | Primitive::UInt32 => Item::int(reader.u32()?.cast_signed()),
            Primitive::Int64 | Primitive::UInt64 => Item::Integer(Ty::I64, reader.u64()?.cast_signed()),
            Primitive::Single => self.float(Ty::F32, f32::from_bits(reader.u32()?).into()).into(),
            Primitive::Double => self.float(Ty::F64, f64::from_bits(reader.u64()?)).into(),
            _ => return Err(Error::invalid("an attribute has an argument of no possible type")),
        })
    }
}
