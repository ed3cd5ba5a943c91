//! From the tokens and signatures of one assembly to types and members.

use stackmark_cil::{MethodSignature, Primitive, Table, Token, Type, rows};

use super::{AssemblyId, Def, Field, Form, MethodInstance, Signature, TypeId, Universe};
use crate::{Error, Result};

/// Where a token stands. A type parameter that has no argument here stays open.
#[derive(Clone, Copy, Debug)]
pub struct Context<'c> {
    pub assembly: AssemblyId,
    pub type_arguments: &'c [TypeId],
    pub method_arguments: &'c [TypeId],
}

impl Context<'_> {
    /// A context that leaves every type parameter open.
    pub fn open(assembly: AssemblyId) -> Self {
        Self { assembly, type_arguments: &[], method_arguments: &[] }
    }
}

/// What a token of a call names.
#[derive(Clone, Copy, Debug)]
pub enum Member<'a> {
    Method(MethodInstance),
    /// `Get`, `Set`, `Address` or `.ctor` of an array type, with the number of its parameters. These have no rows.
    OfArray(TypeId, &'a str, usize),
}

impl<'a> Universe<'a> {
    /// The type of a `TypeDef`, `TypeRef` or `TypeSpec`.
    pub fn type_of(&self, context: Context<'_>, token: Token) -> Result<TypeId> {
        if token.is(Table::TypeSpec) {
            return self.instantiate(context, &self[context.assembly].metadata.type_spec(token)?);
        }
        self.intern(Form::Named(self.type_def(Def { assembly: context.assembly, token })?, Vec::new()))
    }

    /// The type that a signature spells. A function pointer is a native integer, and modifiers are dropped.
    pub fn instantiate(&self, context: Context<'_>, ty: &Type) -> Result<TypeId> {
        let inner = |ty| self.instantiate(context, ty);
        let argument = |arguments: &[TypeId], index: u32, open: fn(u32) -> Form| {
            arguments.get(index as usize).map_or_else(|| self.intern(open(index)), |&ty| Ok(ty))
        };
        let def = |token| self.type_def(Def { assembly: context.assembly, token });
        self.intern(match ty {
            Type::Primitive(primitive) => return self.primitive(*primitive),
            Type::FunctionPointer(_) => return self.primitive(Primitive::IntPtr),
            Type::TypeParameter(index) => return argument(context.type_arguments, *index, Form::TypeParameter),
            Type::MethodParameter(index) => return argument(context.method_arguments, *index, Form::MethodParameter),
            Type::Modified { inner: ty, .. } | Type::Pinned(ty) => return inner(ty),
            Type::Class(token) | Type::ValueType(token) => Form::Named(def(*token)?, Vec::new()),
            Type::Instance(generic, arguments) => match **generic {
                Type::Class(token) | Type::ValueType(token) => {
                    let def = def(token)?;
                    if self.definition(def)?.variance.len() != arguments.len() {
                        return Err(Error::Invalid("a type has the wrong number of type arguments".into()));
                    }
                    Form::Named(def, arguments.iter().map(inner).collect::<Result<_>>()?)
                }
                _ => return Err(Error::Invalid("type arguments are given to a type that has no name".into())),
            },
            Type::Pointer(ty) => Form::Pointer(inner(ty)?),
            Type::ByRef(ty) => Form::ByRef(inner(ty)?),
            Type::Vector(ty) => Form::Vector(inner(ty)?),
            Type::Array(ty, shape) => Form::Array(inner(ty)?, shape.rank),
            Type::Canon | Type::InModule(..) => return Err(Error::Invalid("a signature has a runtime's type".into())),
        })
    }

    /// A signature's types, without `this`.
    pub fn instantiate_signature(&self, context: Context<'_>, signature: &MethodSignature) -> Result<Signature> {
        let parameters = signature.parameters.iter().map(|ty| self.instantiate(context, ty));
        Ok(Signature {
            this: None,
            parameters: parameters.collect::<Result<_>>()?,
            result: self.instantiate(context, &signature.result)?,
        })
    }

    /// Whether two signatures, each in its own context, are the same.
    pub(super) fn same_signature(
        &self,
        (one_context, one): (Context<'_>, &MethodSignature),
        (other_context, other): (Context<'_>, &MethodSignature),
    ) -> Result<bool> {
        let outline = |it: &MethodSignature| (it.header, it.generic_count, it.parameters.len());
        if outline(one) != outline(other) {
            return Ok(false);
        }
        for (one, other) in one.parameters.iter().zip(&other.parameters).chain([(&one.result, &other.result)]) {
            if self.instantiate(one_context, one)? != self.instantiate(other_context, other)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The method of a `MethodDef`, `MemberRef` or `MethodSpec`.
    pub fn member(&self, context: Context<'_>, token: Token) -> Result<Member<'a>> {
        let metadata = &self[context.assembly].metadata;
        let (token, arguments) = match token.is(Table::MethodSpec) {
            true => {
                let row = metadata.get::<rows::MethodSpec>(token)?;
                let arguments = metadata.instantiation(row.instantiation)?;
                (row.method, arguments.iter().map(|ty| self.instantiate(context, ty)).collect::<Result<_>>()?)
            }
            false => (token, Vec::new()),
        };
        if token.is(Table::MethodDef) {
            let owner = self.own_type(context, token)?;
            return self.method(owner, token, &arguments).map(Member::Method);
        }

        let row = metadata.get::<rows::MemberRef>(token)?;
        if row.class.is(Table::MethodDef) {
            return Err(Error::Unsupported("`__arglist`".into()));
        }
        let (owner, name) = (self.type_of(context, row.class)?, metadata.string(row.name)?);
        let reference = Def { assembly: context.assembly, token };
        if let Some(def) = self.references.borrow().get(&reference) {
            return self.method(owner, def.token, &arguments).map(Member::Method);
        }
        let wanted = metadata.method_signature(row.signature)?;
        if self[owner].def().is_none() {
            return Ok(Member::OfArray(owner, name, wanted.parameters.len()));
        }
        for class in self.lineage(owner)? {
            let Some(def) = self[class].def() else { continue };
            let theirs = &self[def.assembly].metadata;
            for &candidate in self.methods_named(def, name)? {
                let signature = theirs.method_signature(theirs.get::<rows::MethodDef>(candidate)?.signature)?;
                let open = Context::open;
                if self.same_signature((open(context.assembly), &wanted), (open(def.assembly), &signature))? {
                    if class == owner {
                        self.references.borrow_mut().insert(reference, def.sibling(candidate));
                    }
                    return self.method(class, candidate, &arguments).map(Member::Method);
                }
            }
        }
        Err(Error::Missing(format!("{} has no such method {name}", self.type_name(owner))))
    }

    /// As [`Universe::member`], where an array's method makes no sense.
    pub fn method_of(&self, context: Context<'_>, token: Token) -> Result<MethodInstance> {
        match self.member(context, token)? {
            Member::Method(method) => Ok(method),
            Member::OfArray(..) => Err(Error::Invalid("an array's own method is used as a value".into())),
        }
    }

    /// The type that declares a `MethodDef` or `Field`. Only a generic type's own rows name its members so.
    fn own_type(&self, context: Context<'_>, member: Token) -> Result<TypeId> {
        let def = Def { assembly: context.assembly, token: self[context.assembly].metadata.owner(member)? };
        let arguments = context.type_arguments.get(..self.definition(def)?.variance.len()).unwrap_or_default();
        self.intern(Form::Named(def, arguments.to_vec()))
    }

    /// The field of a `Field` or `MemberRef`.
    pub fn field_of(&self, context: Context<'_>, token: Token) -> Result<Field> {
        if token.is(Table::Field) {
            return Ok(Field { owner: self.own_type(context, token)?, token });
        }
        let metadata = &self[context.assembly].metadata;
        let row = metadata.get::<rows::MemberRef>(token)?;
        let owner = self.type_of(context, row.class)?;
        let reference = Def { assembly: context.assembly, token };
        if let Some(def) = self.references.borrow().get(&reference) {
            return Ok(Field { owner, token: def.token });
        }
        let field = self.field_named(owner, metadata.string(row.name)?)?;
        if let Some(def) = self[owner].def().filter(|_| field.owner == owner) {
            self.references.borrow_mut().insert(reference, def.sibling(field.token));
        }
        Ok(field)
    }

    /// A field of a type or of its bases.
    pub fn field_named(&self, ty: TypeId, name: &str) -> Result<Field> {
        for owner in self.lineage(ty)? {
            let Some(def) = self[owner].def() else { continue };
            let metadata = &self[def.assembly].metadata;
            for token in metadata.owned(Table::Field, def.token) {
                if metadata.string(metadata.get::<rows::Field>(token)?.name)? == name {
                    return Ok(Field { owner, token });
                }
            }
        }
        Err(Error::Missing(format!("{} has no field {name}", self.type_name(ty))))
    }
}
