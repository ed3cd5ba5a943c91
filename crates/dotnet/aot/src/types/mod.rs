//! The program's types and methods, with every type argument filled in.
//!
//! Nothing is shared between instances and nothing is loaded before it is asked for. Each type and method is interned,
//! so equal ids mean equal things, and what is worked out about one is kept beside it.
//!
//! This knows only what assemblies say. It does not know which types and methods a program uses.

mod assembly;
mod casting;
mod definition;
mod dispatch;
mod layout;
mod method;
mod naming;
mod resolve;
mod resources;
mod serialized;

use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Index;

pub use assembly::Assembly;
pub use definition::{Category, Definition};
use elsa::{FrozenMap, FrozenVec};
pub use layout::{CHARACTERS, ELEMENTS, FieldPlace, LENGTH, Layout, OBJECT_HEADER, Repr};
pub use method::{Field, MethodInfo, Signature};
pub use resolve::{Context, Member};
pub use resources::resource_entries;
use rustc_hash::{FxBuildHasher, FxHashMap};
use stackmark_cil::{Primitive, Token};
use stackmark_r2r::Files;

use crate::{Inputs, Result};

stackmark_codegen::ids! {
    /// A loaded assembly.
    AssemblyId "a",
    /// A type.
    TypeId "t",
    /// A method, with the type arguments of its owner and its own.
    MethodInstance "mi",
}

/// A row of an assembly's `TypeDef`, `MethodDef` or `Field` table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Def {
    pub assembly: AssemblyId,
    pub token: Token,
}

impl Def {
    /// Another row of the same assembly.
    pub fn sibling(self, token: Token) -> Self {
        Self { token, ..self }
    }
}

/// What a type is made of.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// A class, struct, enum or interface with its type arguments. A generic one without them is its definition.
    Named(Def, Vec<TypeId>),
    /// `T[]`.
    Vector(TypeId),
    /// An array with a rank and bounds.
    Array(TypeId, u32),
    Pointer(TypeId),
    ByRef(TypeId),
    /// A type parameter that is left open, to compare signatures.
    TypeParameter(u32),
    MethodParameter(u32),
}

/// A type, and what has been worked out about it.
pub struct TypeInfo {
    pub form: Form,
    pub category: Category,
    /// Whether its definition is the application's, whatever its arguments are.
    pub application: bool,
    /// How deep its arguments nest.
    pub depth: u32,
    /// How many types its name spells out.
    pub weight: u32,
    base: OnceCell<Option<TypeId>>,
    interfaces: OnceCell<Vec<TypeId>>,
    layout: OnceCell<Layout>,
}

impl TypeInfo {
    pub fn def(&self) -> Option<Def> {
        if let Form::Named(def, _) = self.form { Some(def) } else { None }
    }

    pub fn arguments(&self) -> &[TypeId] {
        if let Form::Named(_, arguments) = &self.form { arguments } else { &[] }
    }

    /// An array's element, or what a pointer points to.
    pub fn element(&self) -> Option<TypeId> {
        match self.form {
            Form::Vector(ty) | Form::Array(ty, _) | Form::Pointer(ty) | Form::ByRef(ty) => Some(ty),
            _ => None,
        }
    }

    pub fn is_value_type(&self) -> bool {
        matches!(self.category, Category::Primitive(_) | Category::Enum | Category::Struct | Category::Nullable)
    }

    pub fn is_reference(&self) -> bool {
        matches!(self.category, Category::Class | Category::Interface | Category::Array)
    }
}

/// A method's owner, definition and type arguments.
type MethodKey = (TypeId, Token, Vec<TypeId>);

/// Every assembly, type and method that has been asked for.
pub struct Universe<'a> {
    pub files: &'a Files,
    pub inputs: &'a Inputs,
    assemblies: FrozenVec<Box<Assembly<'a>>>,
    definitions: FrozenMap<Def, Box<Definition<'a>>, FxBuildHasher>,
    types: FrozenVec<Box<TypeInfo>>,
    type_ids: RefCell<FxHashMap<Form, TypeId>>,
    primitives: [OnceCell<TypeId>; 32],
    methods: FrozenVec<Box<MethodInfo<'a>>>,
    method_ids: RefCell<FxHashMap<MethodKey, MethodInstance>>,
    /// What each `TypeRef` and `MemberRef` names.
    references: RefCell<FxHashMap<Def, Def>>,
    /// How many questions about types are open, one inside another.
    nesting: Cell<u32>,
}

impl Index<TypeId> for Universe<'_> {
    type Output = TypeInfo;

    fn index(&self, id: TypeId) -> &TypeInfo {
        &self.types[id.0 as usize]
    }
}

impl<'a> Index<MethodInstance> for Universe<'a> {
    type Output = MethodInfo<'a>;

    fn index(&self, id: MethodInstance) -> &MethodInfo<'a> {
        &self.methods[id.0 as usize]
    }
}

impl<'a> Index<AssemblyId> for Universe<'a> {
    type Output = Assembly<'a>;

    fn index(&self, id: AssemblyId) -> &Assembly<'a> {
        &self.assemblies[id.0 as usize]
    }
}

/// No real hierarchy or struct is this deep, so one that is must contain itself.
const MAX_NESTING: u32 = 400;

/// The content of a cell, which `make` supplies the first time.
fn cached<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    let value = make()?;
    Ok(cell.get_or_init(|| value))
}

impl Universe<'_> {
    /// The type of this form.
    pub fn intern(&self, form: Form) -> Result<TypeId> {
        if let Some(&id) = self.type_ids.borrow().get(&form) {
            return Ok(id);
        }
        let (category, parts) = match &form {
            Form::Named(def, arguments) => (self.definition(*def)?.category, &arguments[..]),
            Form::Vector(ty) | Form::Array(ty, _) => (Category::Array, std::slice::from_ref(ty)),
            Form::Pointer(ty) => (Category::Pointer, std::slice::from_ref(ty)),
            Form::ByRef(ty) => (Category::ByRef, std::slice::from_ref(ty)),
            Form::TypeParameter(_) | Form::MethodParameter(_) => (Category::Class, &[][..]),
        };
        let depth = parts.iter().map(|&part| self[part].depth + 1).max().unwrap_or(0);
        let weight = parts.iter().fold(1u32, |sum, &part| sum.saturating_add(self[part].weight));
        let application = matches!(form, Form::Named(def, _) if self[def.assembly].application);
        let id = TypeId(self.types.len() as u32);
        self.type_ids.borrow_mut().insert(form.clone(), id);
        self.types.push(Box::new(TypeInfo {
            form,
            category,
            application,
            depth,
            weight,
            base: OnceCell::new(),
            interfaces: OnceCell::new(),
            layout: OnceCell::new(),
        }));
        Ok(id)
    }

    /// A built-in type.
    pub fn primitive(&self, primitive: Primitive) -> Result<TypeId> {
        cached(&self.primitives[primitive as usize], || self.core(&format!("System.{primitive:?}"), &[])).copied()
    }

    /// A type of CoreLib, by its full name.
    pub fn core(&self, name: &str, arguments: &[TypeId]) -> Result<TypeId> {
        self.named(AssemblyId::CORE, name, arguments)
    }

    /// A type that is not nested, by its full name.
    pub fn named(&self, assembly: AssemblyId, name: &str, arguments: &[TypeId]) -> Result<TypeId> {
        let (namespace, name) = name.rsplit_once('.').unwrap_or(("", name));
        self.intern(Form::Named(self.find_type(assembly, namespace, name)?, arguments.to_vec()))
    }

    /// Answers a question about `ty` that may lead back to itself in malformed metadata.
    fn nested<T>(&self, ty: TypeId, answer: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.nesting.get() == MAX_NESTING {
            return Err(crate::Error::Invalid(format!("{} contains or extends itself", self.definition_name(ty))));
        }
        self.nesting.set(self.nesting.get() + 1);
        let result = answer();
        self.nesting.set(self.nesting.get() - 1);
        result
    }
}
