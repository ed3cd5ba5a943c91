//! The user's types against the metadata: their bases, fields, constants and properties.

use stackmark_map::{
    Constant, Field, MemberKind, NamedConstant, Position, Property, SourceMap, TypeDeclaration, TypeId, TypeKind,
    TypeMember,
};

use super::{Checker, Member, Type, names};

impl Member {
    /// Only numbers are compared. Metadata keeps an `nint` in fewer bytes than a variable has.
    pub(super) fn is_constant(&self, map: &SourceMap, constant: &NamedConstant) -> bool {
        let has_value = |bytes: &Vec<u8>| {
            constant.parts.iter().all(|part| {
                let is_whole = part.extent.offset == 0 && part.extent.size == map[constant.ty].size;
                is_whole && matches!(&part.value, Constant::Bytes(own) if own.starts_with(bytes))
            })
        };
        let is_known = map[constant.ty].kind != TypeKind::Opaque;
        !is_known || self.has_type(map, constant.ty) && self.value.as_ref().is_none_or(has_value)
    }

    fn has_type(&self, map: &SourceMap, ty: TypeId) -> bool {
        names::is_same_type(&map[ty].name, &self.ty)
    }
}

impl Checker<'_> {
    pub(super) fn check_types(&mut self) {
        let map = self.map;
        let is_complete = self.result.unchecked_files.is_empty();
        // Without its declaration, an object would be said to have none of its bases and interfaces.
        for class in map.heap.classes.iter().filter(|class| map.heap.declaration(class.ty).is_none()) {
            let name = &map[class.ty].name;
            let is_users = self.symbols.types.keys().any(|full| full.rsplit('.').next() == Some(name));
            self.require(!is_users, None, || format!("the class `{name}` is not declared"));
        }
        for declaration in &map.heap.declarations {
            let name = &declaration.full_name;
            let Some(candidates) = self.symbols.types.get(&names::plain(name)) else {
                // An assembly without a PDB has no files in the map, and its types are the user's all the same.
                let is_named_so = names::is_same_type(&map[declaration.ty].name, name);
                self.require(is_named_so || declaration.library || !is_complete, None, || {
                    format!("`{}` is declared as `{name}`", map[declaration.ty].name)
                });
                continue;
            };
            if matches!(map[declaration.ty].kind, TypeKind::Array { .. } | TypeKind::Grid { .. }) {
                continue;
            }
            let objections: Vec<_> = candidates.iter().map(|ty| ty.objection(map, declaration)).collect();
            self.require(objections.contains(&None), None, || {
                format!("the metadata of `{name}` has {}", objections[0].clone().unwrap_or_default())
            });
        }
    }
}

impl Type {
    /// What it has that the declaration does not.
    fn objection(&self, map: &SourceMap, declaration: &TypeDeclaration) -> Option<String> {
        let plain_name = |ty: TypeId| map.heap.declaration(ty).map(|it| names::plain(&it.full_name));
        if !names::is_same_type(&map[declaration.ty].name, &declaration.full_name) {
            return Some("another name".into());
        }
        if let Some(base) = declaration.base.and_then(plain_name)
            && Some(base) != self.base
        {
            return Some("another base".into());
        }

        let fields = match &map[declaration.ty].kind {
            TypeKind::Struct { fields, .. } | TypeKind::Object { fields } => &fields[..],
            TypeKind::Enum { members, .. } => {
                let wrong = members.iter().find(|member| !self.has_enum_member(&member.name, &member.value));
                return wrong.map(|member| format!("no `{}` that is {}", member.name, member.value));
            }
            _ => &[],
        };
        // A class that has no objects lists no fields, and an inline array lists its items.
        if fields.first().is_some_and(|field| field.name != "0") {
            let is_listed = |own: &Member| fields.iter().any(|it| it.name == own.name && own.has_type(map, it.ty));
            if let Some(missing) = self.fields.iter().find(|own| !own.is_static && !is_listed(own)) {
                return Some(format!("a field `{}` of the type `{}`", missing.name, missing.ty));
            }
        }
        if let Some(wrong) = declaration.members.iter().find(|member| !self.has_member(map, member, fields)) {
            return Some(format!("no such member as `{}`", wrong.name));
        }

        // Only an interface that the map declares can be tested for.
        let lineage: Vec<_> = map.heap.lineage(declaration.ty).flat_map(|it| &it.supertypes).collect();
        let is_lost = |interface: &&String| {
            let is_declared = map.heap.declarations.iter().any(|it| !it.library && it.full_name == **interface);
            is_declared && !lineage.iter().any(|&&ty| plain_name(ty).as_ref() == Some(interface))
        };
        self.interfaces.iter().find(is_lost).map(|interface| format!("the interface `{interface}`"))
    }

    fn has_enum_member(&self, name: &str, value: &str) -> bool {
        let bytes = self.fields.iter().find(|field| field.name == name).and_then(|field| field.value.as_ref());
        bytes.zip(value.parse::<i128>().ok()).is_some_and(|(bytes, number)| number.to_le_bytes().starts_with(bytes))
    }

    fn has_member(&self, map: &SourceMap, member: &TypeMember, fields: &[Field]) -> bool {
        let name = member.name.as_str();
        let property = self.properties.iter().find(|it| it.name == name && it.is_virtual == member.is_virtual);
        let mut namesakes = self.fields.iter().filter(|field| field.name == name);
        let is_named_so = |full: &str| full.rsplit('.').next() == Some(name);
        match &member.kind {
            MemberKind::Field { index } => {
                let Some(field) = fields.get(*index as usize) else { return true };
                // A property may stand for the field that it returns.
                let returns_it = |it: &Member| {
                    it.source.as_ref().is_none_or(|lines| names::words(lines).any(|word| word == field.name))
                };
                field.name == name && namesakes.any(|it| !it.is_static) || property.is_some_and(returns_it)
            }
            MemberKind::Static { variable } => {
                let variable = &map[*variable];
                is_named_so(&variable.name) && namesakes.any(|it| it.is_static && it.has_type(map, variable.ty))
            }
            MemberKind::Unused { ty } => namesakes.any(|it| it.is_static && it.has_type(map, *ty)),
            MemberKind::Constant { index } => {
                let constant = &map.constants[*index as usize];
                is_named_so(&constant.name) && namesakes.any(|it| it.is_static && it.is_constant(map, constant))
            }
            MemberKind::Property(shown) => property.is_some_and(|own| is_property(map, own, shown)),
        }
    }
}

fn is_property(map: &SourceMap, own: &Member, Property { ty, is_static, expression, getter }: &Property) -> bool {
    let getter_name = format!("get_{}", own.name);
    let is_its_code = getter.is_none_or(|getter| {
        let function = map.source_frames(Position::at(getter.unit, 0)).pop().map(|frame| &map[frame.function]);
        function.is_some_and(|function| names::words(&function.name).any(|word| word == getter_name))
    });
    let is_in_source = expression.as_ref().zip(own.source.as_ref()).is_none_or(|(shown, lines)| lines.contains(shown));
    own.is_static == *is_static && own.has_type(map, *ty) && is_its_code && is_in_source
}
