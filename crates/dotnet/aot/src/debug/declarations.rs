//! What the source declares about each of the map's types: its full name, its supertypes and its members.
//!
//! The application's types list all of their fields and properties. The class library's list only the public properties
//! that can be read, and those that override one.

use rustc_hash::{FxHashMap, FxHashSet};
use stackmark_cil::{Opcode, Operand, Table, Token, rows};
use stackmark_codegen::Linked;
use stackmark_map::{
    self as map, Getter, MarkKind, MemberKind, Property, TypeDeclaration, TypeMember, UnitId, VariableId,
};

use super::outline::Outline;
use super::{Builder, attributes, tuples};
use crate::types::{Category, Def, Field, Form, MethodInstance, Repr, TypeId};
use crate::{Result, names};

/// The flag of a static field.
const STATIC: u16 = 0x10;
/// Each number implements some thirty interfaces of this namespace, which nobody tests for.
const GENERIC_MATH: &str = "System.Numerics.I";

/// Where the members of types are.
struct Places {
    statics: FxHashMap<Field, VariableId>,
    /// The methods that have code of their own.
    units: FxHashMap<MethodInstance, UnitId>,
    /// The classes that objects can have, and their bases.
    classes: FxHashSet<TypeId>,
}

impl Builder<'_, '_, '_> {
    /// Declares every type so far, and those that their declarations mention.
    pub(super) fn add_declarations(&mut self, statics: FxHashMap<Field, VariableId>, linked: &Linked) -> Result<()> {
        let (analysis, universe) = (self.analysis, self.analysis.universe);
        let roots = linked
            .methods
            .iter()
            .filter_map(|it| Some((analysis.source(it.method)?, UnitId(it.functions.first()?.index))));
        let classes = analysis.classes().filter_map(|(class, _)| universe.lineage(class).ok()).flatten().collect();
        let places = Places { statics, units: roots.collect(), classes };

        let mut declared = Vec::new();
        for next in 0.. {
            self.types.fill(&mut self.tables)?;
            let Some(&(ty, id)) = self.types.known().get(next) else { break };
            // The program may run without an assembly that a declaration needs.
            if self.has_declaration(ty)
                && let Ok(declaration) = self.declaration(ty, id, &places)
            {
                declared.push(ty);
                self.tables.heap.declarations.push(declaration);
            }
        }
        self.add_variance(&declared);
        Ok(())
    }

    fn has_declaration(&self, ty: TypeId) -> bool {
        let universe = self.analysis.universe;
        let has_name = matches!(universe[ty].form, Form::Named(..) | Form::Vector(_) | Form::Array(..));
        has_name && !self.types.is_remote(ty) && !names::holds_variables(universe, ty)
    }

    fn declaration(&mut self, ty: TypeId, id: map::TypeId, places: &Places) -> Result<TypeDeclaration> {
        let universe = self.analysis.universe;
        let (def, base) = (universe[ty].def(), universe.base(ty)?);
        let is_own = def.is_some_and(|def| universe[def.assembly].application && !universe[def.assembly].package);
        let has_values = places.classes.contains(&ty) || universe[ty].is_value_type() || is_own;

        // A class has the interfaces of its base through that.
        let inherited = base.map(|base| universe.interfaces(base)).transpose()?.unwrap_or_default();
        let mut supertypes = Vec::new();
        for &interface in if has_values { universe.interfaces(ty)? } else { &[] } {
            if !inherited.contains(&interface) && !universe.definition_name(interface).starts_with(GENERIC_MATH) {
                supertypes.push(self.types.id(interface, &mut self.tables)?);
            }
        }
        let mut members = Vec::new();
        if let Some(def) = def.filter(|_| universe[ty].category != Category::Enum) {
            self.add_fields_of(ty, def, places, &mut members)?;
            for token in universe[def.assembly].metadata.owned(Table::MethodDef, def.token).filter(|_| has_values) {
                // A property whose type is in a missing assembly is left out.
                if let Ok(Some(property)) = self.property(ty, def.sibling(token), places, &members) {
                    members.retain(|field| field.name != property.name);
                    members.push(property);
                }
            }
        }
        let enclosing = if is_own { names::enclosing_type(universe, ty)? } else { None };
        let mut id_of = |ty: Option<TypeId>| ty.map(|ty| self.types.id(ty, &mut self.tables)).transpose();
        let (base, enclosing, full_name) = (id_of(base)?, id_of(enclosing)?, names::in_full(universe, ty));
        Ok(TypeDeclaration { ty: id, full_name, library: !is_own, base, enclosing, supertypes, members })
    }

    fn add_fields_of(&mut self, owner: TypeId, def: Def, places: &Places, members: &mut Vec<TypeMember>) -> Result<()> {
        let universe = self.analysis.universe;
        let metadata = &universe[def.assembly].metadata;
        for token in metadata.owned(Table::Field, def.token) {
            let (field, row) = (Field { owner, token }, metadata.get::<rows::Field>(token)?);
            let name = names::of_field(metadata.string(row.name)?);
            let kind = match (self.member_constants.get(&def.sibling(token)), places.statics.get(&field)) {
                (Some(&index), _) => MemberKind::Constant { index },
                (_, Some(&variable)) => MemberKind::Static { variable },
                _ if !universe[owner].application || name.contains('<') => continue,
                _ if row.flags & STATIC == 0 => match self.index_of(field)? {
                    Some(index) => MemberKind::Field { index },
                    None => continue,
                },
                _ => match self.types.of_field(field, &mut self.tables) {
                    Ok(ty) => MemberKind::Unused { ty },
                    Err(_) => continue,
                },
            };
            // A primary constructor's parameter may have the name of a field, which then hides it.
            if members.iter().all(|earlier| earlier.name != name) || !metadata.string(row.name)?.ends_with(">P") {
                members.retain(|earlier| earlier.name != name);
                members.push(TypeMember { name: name.into(), is_virtual: false, kind });
            }
        }
        Ok(())
    }

    /// Where a field is among those that the map lists for its type. An inline array lists its items instead.
    fn index_of(&self, field: Field) -> Result<Option<u32>> {
        let (universe, mut inherited) = (self.analysis.universe, 0);
        if universe.inline_array_length(field.owner)?.is_some() {
            return Ok(None);
        }
        for base in universe.lineage(field.owner)?.skip(1).filter(|_| !universe[field.owner].is_value_type()) {
            inherited += universe.layout(base)?.fields.len();
        }
        let own = universe.layout(field.owner)?.fields.iter().position(|place| place.token == field.token);
        Ok(own.map(|own| (inherited + own) as u32))
    }

    /// Absent unless the method is the getter of a property to list. `fields` are those of its type.
    fn property(
        &mut self,
        owner: TypeId,
        def: Def,
        places: &Places,
        fields: &[TypeMember],
    ) -> Result<Option<TypeMember>> {
        let universe = self.analysis.universe;
        let assembly = &universe[def.assembly];
        let row = assembly.metadata.get::<rows::MethodDef>(def.token)?;
        let Some(name) = assembly.metadata.string(row.name)?.strip_prefix("get_") else { return Ok(None) };
        let method = universe.method(owner, def.token, &[])?;
        let info = &universe[method];
        let is_reachable = info.application || info.is_public() && !info.is_static();
        if !is_reachable || !universe.signature(method)?.parameters.is_empty() {
            return Ok(None);
        }

        let unit = places.units.get(&method).copied();
        let is_override = info.is_virtual() && !info.is_new_slot();
        let kind = if info.application && attributes::is_synthesized(assembly, def.token)? {
            let Some(field) = fields.iter().find(|field| field.name == name) else { return Ok(None) };
            field.kind.clone()
        } else if let Some(index) = self.field_returned_by(method)? {
            MemberKind::Field { index }
        } else if info.application || unit.is_some() || is_override {
            let result = universe.signature(method)?.result;
            let list =
                assembly.accessed_by(def.token)?.map(|property| tuples::of_row(assembly, property)).transpose()?;
            let stores_result = universe.passing(result)? == Repr::Struct;
            MemberKind::Property(Property {
                ty: self.types.named(result, &list.unwrap_or_default(), &mut self.tables)?,
                is_static: info.is_static(),
                expression: self.outlines.get(&def).and_then(|outline| self.expression(method, outline)),
                getter: unit.map(|unit| Getter { unit, stores_result }),
            })
        } else {
            return Ok(None);
        };
        Ok(Some(TypeMember { name: name.into(), is_virtual: info.is_virtual(), kind }))
    }

    /// The index of the field, if a getter only returns one of its own type's.
    fn field_returned_by(&self, getter: MethodInstance) -> Result<Option<u32>> {
        let (universe, owner) = (self.analysis.universe, self.analysis.universe[getter].owner);
        let Some(body) = universe.body(getter)?.filter(|_| !universe[getter].is_static()) else { return Ok(None) };
        let code: Vec<_> = body.instructions().take(4).collect::<Result<_, _>>()?;
        let [this, load, end] = &code[..] else { return Ok(None) };
        let (Opcode::Ldarg0, Opcode::Ldfld, &Operand::Token(token), Opcode::Ret) =
            (this.opcode, load.opcode, &load.operand, end.opcode)
        else {
            return Ok(None);
        };
        let field = universe.field_of(universe.context(getter), token)?;
        let (held, result) = (universe.field_info(field)?.ty, universe.signature(getter)?.result);
        // IL needs no instruction to turn an `int` into an enum or a `uint`.
        let is_same_value = held == result || universe[held].is_reference();
        if field.owner == owner && is_same_value { self.index_of(field) } else { Ok(None) }
    }

    /// A getter's source, if that is one expression and means what a debugger takes it to mean.
    fn expression(&self, getter: MethodInstance, outline: &Outline<'_>) -> Option<String> {
        let universe = self.analysis.universe;
        let mut statements = outline.steps.iter().filter(|step| step.kind == Some(MarkKind::Statement));
        let only = statements.next().filter(|_| statements.next().is_none())?;
        let is_users_operator = |token: Token| {
            let called = universe.method_of(universe.context(getter), token);
            called.is_ok_and(|called| universe[called].application && universe[called].name.starts_with("op_"))
        };
        for instruction in &outline.code {
            let calls_operator = matches!((instruction.opcode, &instruction.operand), (Opcode::Call, &Operand::Token(token)) if is_users_operator(token));
            if calls_operator || instruction.opcode.name().contains(".ovf") {
                return None;
            }
        }
        let source = match only.text.strip_suffix(';') {
            Some(statement) => statement.strip_prefix("return")?,
            None => &only.text,
        };
        Some(source.trim().to_owned()).filter(|source| !source.is_empty())
    }

    /// Adds the supertypes that a type does not list: a `List<string>` is also an `IEnumerable<object>`.
    fn add_variance(&mut self, declared: &[TypeId]) {
        let universe = self.analysis.universe;
        // Arrays have no definition, and so form one family.
        let mut families: FxHashMap<Option<Def>, Vec<(TypeId, map::TypeId)>> = FxHashMap::default();
        for (&ty, declaration) in declared.iter().zip(&self.tables.heap.declarations) {
            if universe[ty].depth > 0 {
                families.entry(universe[ty].def()).or_default().push((ty, declaration.ty));
            }
        }
        let classes: FxHashSet<_> = self.analysis.classes().map(|(class, _)| class).collect();
        for (&ty, declaration) in
            declared.iter().zip(&mut self.tables.heap.declarations).filter(|(ty, _)| classes.contains(ty))
        {
            let listed = universe.interfaces(ty).unwrap_or_default();
            let may_vary =
                |ty: &&TypeId| universe.definition_of(**ty).is_none_or(|it| it.variance.iter().any(|&way| way != 0));
            let varying =
                listed.iter().chain([&ty]).filter(|it| may_vary(it) || universe[ty].category == Category::Array);
            for &(other, id) in varying.filter_map(|&it| families.get(&universe[it].def())).flatten() {
                let is_new = other != ty && !listed.contains(&other) && !declaration.supertypes.contains(&id);
                if is_new && universe.is_assignable(ty, other).unwrap_or(false) {
                    declaration.supertypes.push(id);
                }
            }
        }
    }
}
