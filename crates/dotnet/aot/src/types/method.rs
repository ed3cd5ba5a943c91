//! Methods and fields of particular instances of types.

use std::cell::OnceCell;

use stackmark_cil::{Body, MethodSignature, Table, Token, rows};

use super::{AssemblyId, Category, Context, Def, Form, MethodInstance, TypeId, Universe, cached};
use crate::{Error, Result};

const STATIC: u16 = 0x10;
const FINAL: u16 = 0x20;
const VIRTUAL: u16 = 0x40;
const NEW_SLOT: u16 = 0x100;
const ABSTRACT: u16 = 0x400;
const ACCESS: u16 = 7;
const PUBLIC: u16 = 6;

/// The types that a method takes and gives.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    /// For a struct's method, a reference to the struct.
    pub this: Option<TypeId>,
    pub parameters: Vec<TypeId>,
    pub result: TypeId,
}

impl Signature {
    /// The types of the IL arguments.
    pub fn arguments(&self) -> impl Iterator<Item = TypeId> {
        self.this.iter().chain(&self.parameters).copied()
    }
}

/// One instance of a method.
pub struct MethodInfo<'a> {
    pub owner: TypeId,
    pub def: Def,
    /// Its own type arguments.
    pub arguments: Vec<TypeId>,
    pub name: &'a str,
    pub row: rows::MethodDef,
    /// Whether it is the application's, and not the class library's.
    pub application: bool,
    signature: OnceCell<Signature>,
}

impl MethodInfo<'_> {
    pub fn is_static(&self) -> bool {
        self.row.flags & STATIC != 0
    }

    pub fn is_virtual(&self) -> bool {
        self.row.flags & VIRTUAL != 0
    }

    pub fn is_final(&self) -> bool {
        self.row.flags & FINAL != 0
    }

    pub fn is_abstract(&self) -> bool {
        self.row.flags & ABSTRACT != 0
    }

    pub fn is_new_slot(&self) -> bool {
        self.row.flags & NEW_SLOT != 0
    }

    pub fn is_public(&self) -> bool {
        self.row.flags & ACCESS == PUBLIC
    }
}

/// A field of one instance of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub owner: TypeId,
    pub token: Token,
}

/// What a field's row says.
#[derive(Clone, Copy, Debug)]
pub struct FieldInfo<'a> {
    pub name: &'a str,
    pub ty: TypeId,
}

impl<'a> Universe<'a> {
    fn def_of(&self, owner: TypeId) -> Result<Def> {
        self[owner].def().ok_or_else(|| Error::Invalid(format!("{} has no members", self.type_name(owner))))
    }

    /// The instance of a `MethodDef` of `owner`.
    pub fn method(&self, owner: TypeId, token: Token, arguments: &[TypeId]) -> Result<MethodInstance> {
        let key = (owner, token, arguments.to_vec());
        if let Some(&id) = self.method_ids.borrow().get(&key) {
            return Ok(id);
        }
        let def = self.def_of(owner)?.sibling(token);
        let metadata = &self[def.assembly].metadata;
        let row = metadata.get::<rows::MethodDef>(token)?;
        let (name, id) = (metadata.string(row.name)?, MethodInstance(self.methods.len() as u32));
        let (arguments, application) = (arguments.to_vec(), self[def.assembly].application);
        let info = MethodInfo { owner, def, arguments, name, row, application, signature: OnceCell::new() };
        self.methods.push(Box::new(info));
        self.method_ids.borrow_mut().insert(key, id);
        Ok(id)
    }

    /// The first method of this name that `owner` declares and whose signature `fits`.
    pub fn find_method(
        &self,
        owner: TypeId,
        name: &str,
        arguments: &[TypeId],
        fits: impl Fn(&Signature) -> bool,
    ) -> Result<Option<MethodInstance>> {
        let Some(def) = self[owner].def() else { return Ok(None) };
        for &token in self.methods_named(def, name)? {
            let method = self.method(owner, token, arguments)?;
            if fits(self.signature(method)?) {
                return Ok(Some(method));
            }
        }
        Ok(None)
    }

    /// The first method of this name, which the class library must have.
    pub fn method_named(&self, owner: TypeId, name: &str, arguments: &[TypeId]) -> Result<MethodInstance> {
        let found = self.find_method(owner, name, arguments, |_| true)?;
        found.ok_or_else(|| Error::Missing(format!("{} has no method {name}", self.type_name(owner))))
    }

    /// The application's entry point. A library has none.
    pub fn main(&self) -> Result<Option<MethodInstance>> {
        let assembly = &self[AssemblyId::MAIN];
        match Token(assembly.container.cli_header()?.entry_point) {
            token if token.is_nil() => Ok(None),
            token => self.method_of(Context::open(AssemblyId::MAIN), token).map(Some),
        }
    }

    /// An assembly's `<Module>`, whose static constructor is the module initializer.
    pub fn module_type(&self, assembly: AssemblyId) -> Result<TypeId> {
        self.intern(Form::Named(Def { assembly, token: Token::new(Table::TypeDef, 1) }, Vec::new()))
    }

    /// A type's static constructor.
    pub fn static_constructor(&self, ty: TypeId) -> Result<Option<MethodInstance>> {
        self.find_method(ty, ".cctor", &[], |_| true)
    }

    /// What the tokens of a method's body mean.
    pub fn context(&self, method: MethodInstance) -> Context<'_> {
        let info = &self[method];
        Context { method_arguments: &info.arguments, ..self.context_of(info.owner, info.def) }
    }

    pub(super) fn declared_signature(&self, method: MethodInstance) -> Result<MethodSignature> {
        Ok(self[self[method].def.assembly].metadata.method_signature(self[method].row.signature)?)
    }

    pub fn signature(&self, method: MethodInstance) -> Result<&Signature> {
        let info = &self[method];
        cached(&info.signature, || {
            let this = match self[info.owner].category {
                _ if info.is_static() => None,
                Category::Class | Category::Interface => Some(info.owner),
                _ => Some(self.intern(Form::ByRef(info.owner))?),
            };
            let declared = self.declared_signature(method)?;
            Ok(Signature { this, ..self.instantiate_signature(self.context(method), &declared)? })
        })
    }

    /// A method's IL, if it has any.
    pub fn body(&self, method: MethodInstance) -> Result<Option<Body<'a>>> {
        Ok(self[self[method].def.assembly].container.body(self[method].row.rva)?)
    }

    /// The types of a method's IL arguments and then its locals, as variable records number them.
    pub fn variable_types(&self, method: MethodInstance) -> Result<Vec<TypeId>> {
        let (context, locals) = (self.context(method), self.body(method)?.map(|body| body.locals));
        let locals = self[context.assembly].metadata.local_types(locals.unwrap_or_default())?;
        let locals = locals.iter().map(|ty| self.instantiate(context, ty));
        self.signature(method)?.arguments().map(Ok).chain(locals).collect()
    }

    pub fn field_info(&self, field: Field) -> Result<FieldInfo<'a>> {
        let def = self.def_of(field.owner)?;
        let metadata = &self[def.assembly].metadata;
        let row = metadata.get::<rows::Field>(field.token)?;
        Ok(FieldInfo {
            name: metadata.string(row.name)?,
            ty: self.instantiate(self.context_of(field.owner, def), &metadata.field_type(row.signature)?)?,
        })
    }

    /// The fields that a type itself declares and that every instance has.
    pub(super) fn instance_fields(&self, owner: TypeId, def: Def) -> Result<Vec<Field>> {
        let metadata = &self[def.assembly].metadata;
        let mut fields = Vec::new();
        for token in metadata.owned(Table::Field, def.token) {
            if metadata.get::<rows::Field>(token)?.flags & STATIC == 0 {
                fields.push(Field { owner, token });
            }
        }
        Ok(fields)
    }

    /// The bytes of a static field whose content is in the image.
    pub fn field_data(&self, field: Field) -> Result<Option<&'a [u8]>> {
        let assembly = &self[self.def_of(field.owner)?.assembly];
        let Some(row) = assembly.metadata.owned(Table::FieldRva, field.token).next() else { return Ok(None) };
        let mut reader = assembly.container.reader(assembly.metadata.get::<rows::FieldRva>(row)?.rva, "field data")?;
        Ok(Some(reader.bytes(self.size_of(self.field_info(field)?.ty)? as usize)?))
    }
}
