//! What a program can find out about itself: custom attributes, the methods of delegates, the types around nested ones,
//! and stack traces.
//!
//! Each is kept only if reachable code reads its table. An attribute is kept only if the program also names its class,
//! or a base or an interface of that, since a constructor that nothing asks for could bring in any amount of code.

use std::mem::take;

use rustc_hash::FxHashMap;
use stackmark_cil::{Primitive, Reader, Table, Token, rows};
use stackmark_codegen::ir::{MethodId, SelectorId};

use super::{Analysis, Datum, Need, Routine};
use crate::types::{AssemblyId, Category, Context, Def, Form, MethodInstance, TypeId};
use crate::{Error, Result};

/// What has attributes.
#[derive(Clone, Copy, Debug)]
pub enum Owner {
    Type(TypeId),
    Assembly(AssemblyId),
}

/// A custom attribute of an owner, or of one of its members if it is an enum.
#[derive(Clone, Copy, Debug)]
pub struct Attribute {
    pub owner: Owner,
    /// The member's `Field`.
    pub member: Option<Def>,
    /// The `CustomAttribute`.
    pub row: Def,
    pub constructor: MethodInstance,
}

/// What the attributes of one class do when a type derives from their owner.
pub struct Usage {
    pub is_inherited: bool,
    pub allows_multiple: bool,
}

/// The entries of those tables so far.
#[derive(Default)]
pub struct Reflected {
    /// The attributes of all that is described, in the order of their rows, each with the routine that makes it if it
    /// is kept.
    pub attributes: Vec<(Attribute, Option<MethodId>)>,
    /// How many of the data and of the assemblies have had their attributes listed.
    listed: (usize, usize),
    /// The routines that delegates are made of, and the virtual methods.
    pub delegates: Vec<MethodId>,
    pub virtual_delegates: Vec<SelectorId>,
    /// The routine that notes the frames which an exception passes, if the program prints them.
    pub recorder: Option<MethodId>,
}

impl Analysis<'_, '_> {
    /// Asks for what the tables must hold of the types so far.
    pub(super) fn complete_reflection(&mut self) -> Result<()> {
        if self.virtuals.needs.contains(&Need::DelegateMethods) {
            for id in self.reflected.delegates.clone() {
                if let Some(method) = self.called_by(id) {
                    self.describe(self.universe[method].owner);
                }
            }
        }
        if self.data.find(&Datum::DeclaringTypes).is_some() {
            for (_, outer) in self.nested_types()? {
                self.describe(outer);
            }
        }
        if self.data.find(&Datum::Attributes).is_some() {
            self.list_attributes()?;
            self.keep_attributes()?;
        }
        Ok(())
    }

    /// Each described type that is nested, with its `DeclaringType`. That of `List<int>.Enumerator` is `List<>`.
    pub fn nested_types(&self) -> Result<Vec<(TypeId, TypeId)>> {
        let (universe, mut nested) = (self.universe, Vec::new());
        for datum in self.data.keys.iter() {
            if let &Datum::Class(ty) = datum
                && let Some(def) = universe[ty].def()
                && let Some(outer) = universe[def.assembly].metadata.enclosing_type(def.token)?
            {
                nested.push((ty, universe.intern(Form::Named(def.sibling(outer), Vec::new()))?));
            }
        }
        Ok(nested)
    }

    /// The method that a delegate of this routine calls.
    pub fn called_by(&self, id: MethodId) -> Option<MethodInstance> {
        match self.routines.keys[id] {
            Routine::Method(method) | Routine::Unboxing(method) | Routine::StaticTarget { method, .. } => Some(method),
            _ => None,
        }
    }

    pub fn keep_stack_traces(&mut self) -> Result<()> {
        self.reflected.recorder = Some(self.helper("Thrown.Record")?);
        Ok(())
    }

    fn list_attributes(&mut self) -> Result<()> {
        let (universe, attribute) = (self.universe, self.universe.core("System.Attribute", &[])?);
        while let Some(datum) = self.data.keys.get(self.reflected.listed.0) {
            self.reflected.listed.0 += 1;
            let &Datum::Class(ty) = datum else { continue };
            let Some(def) = universe[ty].def() else { continue };
            self.list_attributes_of(Owner::Type(ty), def)?;
            if universe[ty].category == Category::Enum {
                for field in universe[def.assembly].metadata.owned(Table::Field, def.token) {
                    self.list_attributes_of(Owner::Type(ty), def.sibling(field))?;
                }
            }
            // A query gives an array of the class that it asks for.
            if !universe.is_generic_definition(ty) && universe.is_assignable(ty, attribute)? {
                self.allocate(universe.intern(Form::Vector(ty))?)?;
            }
        }
        for (assembly, _) in universe.assemblies().skip(self.reflected.listed.1) {
            self.reflected.listed.1 += 1;
            self.list_attributes_of(
                Owner::Assembly(assembly),
                Def { assembly, token: Token::new(Table::Assembly, 1) },
            )?;
        }
        Ok(())
    }

    fn list_attributes_of(&mut self, owner: Owner, def: Def) -> Result<()> {
        let metadata = &self.universe[def.assembly].metadata;
        for token in metadata.owned(Table::CustomAttribute, def.token) {
            let constructor = metadata.get::<rows::CustomAttribute>(token)?.constructor;
            let constructor = match self.universe.method_of(Context::open(def.assembly), constructor) {
                // A package that only annotates code is often not deployed, and then no code can name its classes.
                Err(Error::MissingAssembly { .. } | Error::Missing(_)) => continue,
                found => found?,
            };
            let member = def.token.is(Table::Field).then_some(def);
            self.reflected.attributes.push((Attribute { owner, member, row: def.sibling(token), constructor }, None));
        }
        Ok(())
    }

    fn keep_attributes(&mut self) -> Result<()> {
        let (mut attributes, mut asked_for) = (take(&mut self.reflected.attributes), FxHashMap::default());
        for (Attribute { row, constructor, .. }, routine) in attributes.iter_mut().filter(|it| it.1.is_none()) {
            let class = self.universe[*constructor].owner;
            let is_kept = match asked_for.get(&class) {
                Some(&known) => known,
                None => self.is_asked_for(class)?,
            };
            asked_for.insert(class, is_kept);
            if is_kept {
                self.describe(class);
                *routine = Some(self.routine(Routine::Attribute { constructor: *constructor, row: *row }));
            }
        }
        self.reflected.attributes = attributes;
        Ok(())
    }

    fn is_asked_for(&self, class: TypeId) -> Result<bool> {
        let universe = self.universe;
        let of_all = [universe.primitive(Primitive::Object)?, universe.core("System.Attribute", &[])?];
        let mut supertypes = universe.lineage(class)?.chain(universe.interfaces(class)?.iter().copied());
        let is_named = |ty| !of_all.contains(&ty) && self.data.find(&Datum::Class(ty)).is_some();
        Ok(self.virtuals.needs.contains(&Need::AllAttributes) || supertypes.any(is_named))
    }

    /// What a class's own `[AttributeUsage]` says. The runtime does not look at that of its base.
    pub fn usage(&self, class: TypeId) -> Result<Usage> {
        let mut usage = Usage { is_inherited: true, allows_multiple: false };
        let Some(value) = self.universe.attribute(class, "AttributeUsageAttribute")? else { return Ok(usage) };
        let mut reader = Reader::new(value, "attribute");
        let _targets = reader.u32()?;
        for _ in 0..reader.u16()? {
            let (_kind_and_type, length) = (reader.u16()?, reader.count()?);
            match (reader.bytes(length)?, reader.u8()? != 0) {
                (b"Inherited", is_set) => usage.is_inherited = is_set,
                (_, is_set) => usage.allows_multiple = is_set,
            }
        }
        Ok(usage)
    }
}
