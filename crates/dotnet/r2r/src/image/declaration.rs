//! What the metadata and the PDB say of a compiled method: its name, its IL, and its parameters and locals.

use stackmark_cil::{Body, LocalScope, Metadata, Namer, Pdb, Primitive, Table, Token, Type, rows, with_arguments};

use super::{Assembly, Image, Method};
use crate::{MethodReference, ModuleIndex, Result};

/// A type with the method's type arguments put in.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct VariableType {
    /// As C# spells it.
    pub name: String,
    /// What a value of it is to the machine.
    pub shape: Shape,
}

/// What a value is to the machine.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// A built-in type, `string` and `object` among them.
    Primitive(Primitive),
    /// A reference to an instance of a class.
    Object,
    /// A reference to an array of one dimension.
    Array(Box<VariableType>),
    /// A managed reference, which the collector follows.
    ByRef(Box<VariableType>),
    /// An unmanaged pointer.
    Pointer(Box<VariableType>),
    /// A struct or an enum, whose layout is the runtime's to decide.
    Value,
}

impl Shape {
    /// Whether the collector must know where such a value is.
    pub fn is_reference(&self) -> bool {
        matches!(
            self,
            Self::Object | Self::Array(_) | Self::ByRef(_) | Self::Primitive(Primitive::String | Primitive::Object)
        )
    }

    /// Its size in bytes, where that is known.
    pub fn size(&self, pointer_size: u32) -> Option<u32> {
        use Primitive::*;
        match self {
            Self::Value => None,
            Self::Primitive(Void) => Some(0),
            Self::Primitive(Boolean | SByte | Byte) => Some(1),
            Self::Primitive(Char | Int16 | UInt16) => Some(2),
            Self::Primitive(Int32 | UInt32 | Single) => Some(4),
            Self::Primitive(Int64 | UInt64 | Double) => Some(8),
            Self::Primitive(TypedReference) => Some(2 * pointer_size),
            _ => Some(pointer_size),
        }
    }
}

/// A parameter or an IL local.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// Its name in the source; for a local, in the first scope that names it.
    pub name: Option<String>,
    /// Its type.
    pub ty: VariableType,
    /// Whether it is an argument. `this` is the first.
    pub parameter: bool,
    /// Its index among the arguments, or among the locals.
    pub index: u32,
}

impl Variable {
    /// Its name, or else one like `arg0` or `local2`.
    pub fn label(&self) -> String {
        let kind = if self.parameter { "arg" } else { "local" };
        self.name.clone().unwrap_or_else(|| format!("{kind}{}", self.index))
    }
}

/// The definition behind a compiled method.
pub struct Declaration<'i, 'a> {
    image: &'i Image<'a>,
    /// The assembly that defines it.
    pub assembly: &'i Assembly<'a>,
    /// Its `MethodDef` there.
    pub token: Token,
    row: rows::MethodDef,
    owner: Token,
    variant: u32,
    type_arguments: Arguments,
    method_arguments: Arguments,
}

#[derive(Default)]
struct Arguments {
    names: Vec<String>,
    shapes: Vec<Shape>,
}

impl<'a> Image<'a> {
    /// A method's definition; `None` for a stub, or if the assembly that defines it is not beside the image.
    pub fn declaration(&self, method: Method) -> Result<Option<Declaration<'_, 'a>>> {
        let Some((module, reference)) = self.entry_point(method)? else { return Ok(None) };
        let Some(assembly) = self.assembly(module)?.filter(|_| reference.token.is(Table::MethodDef)) else {
            return Ok(None);
        };
        let mut declaration = Declaration {
            image: self,
            assembly,
            token: reference.token,
            row: assembly.metadata.get(reference.token)?,
            owner: assembly.metadata.owner(reference.token)?,
            variant: reference.variant,
            type_arguments: Arguments::default(),
            method_arguments: Arguments::default(),
        };
        let (of_type, of_method) = (reference.owner.as_ref().map_or(&[][..], type_arguments), &reference.arguments);
        if !of_type.is_empty() || !of_method.is_empty() {
            // Type arguments are read in the signature's own module, whichever module the owner is of.
            let context = self.assembly(reference.module.unwrap_or_default());
            let context = &context.ok().flatten().unwrap_or(assembly).metadata;
            let arguments = |types: &[Type]| {
                let types = types.iter().map(|ty| declaration.resolve(context, ty).map(|ty| (ty.name, ty.shape)));
                types.collect::<Result<_>>().map(|(names, shapes)| Arguments { names, shapes })
            };
            (declaration.type_arguments, declaration.method_arguments) = (arguments(of_type)?, arguments(of_method)?);
        }
        Ok(Some(declaration))
    }

    /// A method's full name. Without its definition, that is its name in the wasm module, or what else is known.
    pub fn method_name(&self, method: Method) -> Result<String> {
        if let Some(declaration) = self.declaration(method)? {
            return declaration.name();
        }
        let slot = self.functions.table_slot(method.root);
        if let Some(name) = self.wasm_module().ok().and_then(|module| module.name(module.function_in_slot(slot)?)) {
            return Ok(name.to_owned());
        }
        Ok(match self.entry_point(method)? {
            Some((module, reference)) => format!("[{}]{}", self.assembly_name(module)?, reference.token),
            None => format!("[stub {}]", method.root.0),
        })
    }
}

fn type_arguments(owner: &Type) -> &[Type] {
    match owner {
        Type::InModule(_, owner) => type_arguments(owner),
        Type::Instance(_, arguments) => arguments,
        _ => &[],
    }
}

impl<'i, 'a> Declaration<'i, 'a> {
    fn resolve(&self, context: &Metadata<'_>, ty: &Type) -> Result<VariableType> {
        let modules = |index| Some(&self.image.assembly(ModuleIndex(index)).ok()??.metadata);
        let namer = Namer {
            metadata: context,
            type_arguments: &self.type_arguments.names,
            method_arguments: &self.method_arguments.names,
            modules: &modules,
        };
        Ok(VariableType { name: namer.name(ty)?, shape: self.shape(context, ty)? })
    }

    fn shape(&self, context: &Metadata<'_>, ty: &Type) -> Result<Shape> {
        let inner = |ty| self.resolve(context, ty).map(Box::new);
        let argument = |of: &Arguments, index: u32| of.shapes.get(index as usize).cloned().unwrap_or(Shape::Value);
        Ok(match ty {
            Type::Primitive(primitive) => Shape::Primitive(*primitive),
            Type::Class(_) | Type::Canon | Type::Array(..) => Shape::Object,
            Type::ValueType(_) => Shape::Value,
            Type::TypeParameter(index) => argument(&self.type_arguments, *index),
            Type::MethodParameter(index) => argument(&self.method_arguments, *index),
            Type::Vector(element) => Shape::Array(inner(element)?),
            Type::ByRef(referent) => Shape::ByRef(inner(referent)?),
            Type::Pointer(pointee) => Shape::Pointer(inner(pointee)?),
            Type::FunctionPointer(_) => Shape::Primitive(Primitive::IntPtr),
            Type::Instance(ty, _) | Type::Modified { inner: ty, .. } | Type::Pinned(ty) => self.shape(context, ty)?,
            Type::InModule(_, ty) => match **ty {
                // Their inner types would have to be read in that other module.
                Type::Vector(_) => Shape::Object,
                Type::ByRef(_) | Type::Pointer(_) => Shape::Value,
                _ => self.shape(context, ty)?,
            },
        })
    }

    /// Such as `Shop.Cart<__Canon>.Add<int>`.
    pub fn name(&self) -> Result<String> {
        let metadata = &self.assembly.metadata;
        let owner = metadata.type_name(self.owner, &self.type_arguments.names)?;
        let name = with_arguments(format!("{owner}.{}", metadata.string(self.row.name)?), &self.method_arguments.names);
        let variants = [(MethodReference::UNBOXING, " [unboxing]"), (MethodReference::ASYNC, " [async]")];
        Ok(variants.iter().filter(|(flag, _)| self.variant & flag != 0).fold(name, |name, (_, suffix)| name + suffix))
    }

    /// Whether the code was compiled from the definition's IL, and is not a thunk that leads to it.
    pub fn is_compiled_from_il(&self) -> bool {
        self.row.rva.0 != 0 && self.variant & MethodReference::UNBOXING == 0
    }

    /// Whether it is one of CoreLib's `[Intrinsic]` methods, for which the compiler may use IL of its own.
    pub fn is_intrinsic(&self) -> Result<bool> {
        let metadata = &self.assembly.metadata;
        for attribute in metadata.owned(Table::CustomAttribute, self.token) {
            let constructor = metadata.get::<rows::CustomAttribute>(attribute)?.constructor;
            if constructor.is(Table::MethodDef)
                && metadata.type_name_parts(metadata.owner(constructor)?)?
                    == ("System.Runtime.CompilerServices", "IntrinsicAttribute")
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Its IL; `None` for a method whose body the compiler makes up, such as a P/Invoke.
    pub fn body(&self) -> Result<Option<Body<'a>>> {
        Ok(self.assembly.container.body(self.row.rva)?.filter(|_| self.is_compiled_from_il()))
    }

    /// The PDB of its assembly.
    pub fn pdb(&self) -> Result<Option<&'i Pdb<'a>>> {
        self.image.pdb(self.assembly)
    }

    /// Its lexical scopes, each before those inside it; none without a PDB.
    pub fn scopes(&self) -> Result<Vec<LocalScope<'a>>> {
        Ok(self.pdb()?.map(|pdb| pdb.local_scopes(self.token)).transpose()?.unwrap_or_default())
    }

    /// Its return type.
    pub fn result_type(&self) -> Result<VariableType> {
        let metadata = &self.assembly.metadata;
        self.resolve(metadata, &metadata.method_signature(self.row.signature)?.result)
    }

    /// Its arguments and then its locals, so that a variable record's number indexes them.
    pub fn variables(&self) -> Result<Vec<Variable>> {
        let metadata = &self.assembly.metadata;
        let signature = metadata.method_signature(self.row.signature)?;
        let mut variables = Vec::new();
        if signature.has_implicit_this() {
            variables.push(Variable { name: Some("this".into()), ty: self.this_type()?, parameter: true, index: 0 });
        }
        for (position, ty) in signature.parameters.iter().enumerate() {
            let name = metadata.parameter_name(self.token, position)?.map(str::to_owned);
            let index = variables.len() as u32;
            variables.push(Variable { name, ty: self.resolve(metadata, ty)?, parameter: true, index });
        }

        let first_local = variables.len();
        let locals = self.body()?.map(|body| metadata.local_types(body.locals)).transpose()?.unwrap_or_default();
        for (index, ty) in (0..).zip(&locals) {
            variables.push(Variable { name: None, ty: self.resolve(metadata, ty)?, parameter: false, index });
        }
        for local in self.scopes()?.iter().flat_map(|scope| &scope.variables).filter(|local| !local.hidden) {
            if let Some(variable) = variables.get_mut(first_local + usize::from(local.slot)) {
                variable.name.get_or_insert_with(|| local.name.to_owned());
            }
        }
        Ok(variables)
    }

    fn this_type(&self) -> Result<VariableType> {
        let metadata = &self.assembly.metadata;
        let name = metadata.type_name(self.owner, &self.type_arguments.names)?;
        let base = metadata.get::<rows::TypeDef>(self.owner)?.extends;
        let base = (!base.is_nil() && !base.is(Table::TypeSpec)).then(|| metadata.type_name_parts(base)).transpose()?;
        Ok(match base {
            Some(("System", "ValueType" | "Enum")) if name != "System.Enum" => VariableType {
                name: format!("ref {name}"),
                shape: Shape::ByRef(VariableType { name, shape: Shape::Value }.into()),
            },
            _ => VariableType { name, shape: Shape::Object },
        })
    }
}
