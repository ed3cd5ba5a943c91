//! Changes to types: their names and layouts, the classes of the heap, their members, and the program's interface.

use stackmark_map::TypeKind::{self, *};
use stackmark_map::{
    Class, EnumMember, Field, MemberKind, Prefix, Property, Tables, TupleNames, TypeId, TypeMember, Variant, View,
    ViewKind,
};

use super::dice::part;
use super::{Dice, Kind, kinds};

pub const KINDS: &[Kind] = kinds! { |tables, dice|
    "Tables.types" "two change places" => {
        let first = dice.type_id()?;
        let mut second = first;
        dice.retype(&mut second)?;
        tables.types.swap(first.index(), second.index())
    };
    "Type.name" "another" => {
        let other = dice.type_id()?;
        dice.ty(tables).map(|ty| dice.rename(&mut ty.name, [&dice.map[other].name]))?
    };
    "Type.size" "another" => dice.ty(tables).and_then(|ty| dice.nudge(&mut ty.size))?;
    "Type.kind" "that of another type" => {
        let own = dice.type_id()?;
        let mut other = own;
        dice.retype(&mut other)?;
        tables[own].kind = dice.map[other].kind.clone()
    };
    "Type.bits" "another width" => {
        let bits = dice.in_type(tables, part!(Integer { bits: Some(bits), .. } | Bits { bits } => bits))?;
        dice.nudge(bits)?
    };
    "Type.bytes" "another bound" => *dice.in_type(tables, part!(VarInteger { bytes, .. } => bytes))? ^= 16 | 32;
    "Type.signed" "flipped" => {
        *dice.in_type(tables, part!(Integer { signed, .. } | VarInteger { signed, .. } => signed))? ^= true
    };
    "Type.any" "flipped" => *dice.in_type(tables, part!(Address { any } => any))? ^= true;
    "Type.custom_serializer" "flipped" => {
        *dice.in_type(tables, part!(
            Enum { custom_serializer: it, .. } | Struct { custom_serializer: it, .. } | Alias { custom_serializer: it, .. } => it
        ))? ^= true
    };
    "Type.content" "another" => retype(tables, dice, part!(Cell { content: Some(ty) } => ty))?;
    "Type.underlying" "another" => retype(tables, dice, part!(Enum { underlying, .. } => underlying))?;
    "Type.element" "another" => {
        retype(tables, dice, part!(Array { element } | Grid { element, .. } | List { element } => element))?
    };
    "Type.key" "another" => retype(tables, dice, part!(Map { key, .. } => key))?;
    "Type.value" "another" => retype(tables, dice, part!(Map { value, .. } => value))?;
    "Type.inner" "another" => retype(tables, dice, part!(Nullable { inner } => inner))?;
    "Type.target" "another" => {
        retype(tables, dice, part!(Alias { target, .. } | Pointer { target } | Indirect { target, .. } => target))?
    };
    "Type.items" "another" => {
        let item = dice.in_type(tables, part!(Tuple { items } => items)).and_then(|items| dice.pick(items))?;
        dice.retype(item)?
    };
    "Type.rank" "another" => dice.in_type(tables, part!(Grid { rank, .. } => rank)).and_then(|it| dice.nudge(it))?;
    "Type.offset" "another" => dice.in_type(tables, part!(Indirect { offset, .. } => offset)).and_then(|it| dice.nudge(it))?;

    "Type.fields" "one fewer" => fields(tables, dice).and_then(|fields| dice.remove_one(fields))?;
    "Field.name" "another" => field(tables, dice)?.name.push('x');
    "Field.name" "two swapped" => {
        let [first, second] = fields(tables, dice).and_then(|fields| dice.two(fields))?;
        std::mem::swap(&mut first.name, &mut second.name)
    };
    "Field.type" "another" => field(tables, dice).and_then(|field| dice.retype(&mut field.ty))?;
    "Field.offset" "another" => field(tables, dice).and_then(|field| dice.nudge(&mut field.offset))?;
    "Field.offset" "two swapped" => {
        let [first, second] = fields(tables, dice).and_then(|fields| dice.two(fields))?;
        std::mem::swap(&mut first.offset, &mut second.offset)
    };
    "Type.prefix" "none" => *dice.in_type(tables, part!(Struct { prefix: prefix @ Some(_), .. } => prefix))? = None;
    "Prefix.value" "another" => prefix(tables, dice)?.value ^= 1;
    "Prefix.bits" "another" => prefix(tables, dice).and_then(|prefix| dice.nudge(&mut prefix.bits))?;

    "Type.members" "one fewer" => members(tables, dice).and_then(|members| dice.remove_one(members))?;
    "EnumMember.name" "two swapped" => {
        let [first, second] = members(tables, dice).and_then(|members| dice.two(members))?;
        std::mem::swap(&mut first.name, &mut second.name)
    };
    "EnumMember.value" "another" => {
        let member = members(tables, dice).and_then(|members| dice.pick(members))?;
        dice.nudge_decimal(&mut member.value)?
    };

    "Type.tag_offset" "another" => {
        dice.in_type(tables, part!(Union { tag_offset, .. } => tag_offset)).and_then(|it| dice.nudge(it))?
    };
    "Type.variants" "one fewer" => variants(tables, dice).and_then(|variants| dice.remove_one(variants))?;
    "Variant.type" "another" => variant(tables, dice).and_then(|variant| dice.retype(&mut variant.ty))?;
    "Variant.tag" "two swapped" => {
        let [first, second] = variants(tables, dice).and_then(|variants| dice.two(variants))?;
        std::mem::swap(&mut first.tag, &mut second.tag)
    };
    "Variant.offset" "another" => variant(tables, dice).and_then(|variant| dice.nudge(&mut variant.offset))?;
    "Variant.prefix" "another" => variant(tables, dice)?.prefix.get_or_insert(Prefix { value: 0, bits: 1 }).value ^= 1;

    "Tables.interface" "none" => tables.interface = Default::default();
    "Interface.storage" "another" => one_of(&mut tables.interface.storage, dice)?;
    "Interface.incoming" "another" => one_of(&mut tables.interface.incoming, dice)?;
    "Interface.incoming_external" "another" => one_of(&mut tables.interface.incoming_external, dice)?;
    "Interface.outgoing" "another" => one_of(&mut tables.interface.outgoing, dice)?;
    "Interface.outgoing_external" "another" => one_of(&mut tables.interface.outgoing_external, dice)?;

    "Tables.heap" "none" => tables.heap = Default::default();
    "Heap.collections" "a nearby address" => dice.nudge(tables.heap.collections.as_mut()?)?;
    "Heap.classes" "one fewer" => {
        let address = class(tables, dice)?.address;
        tables.heap.classes.retain(|class| class.address != address)
    };
    "Class.address" "a nearby one" => class(tables, dice).and_then(|class| dice.nudge(&mut class.address))?;
    "Class.type" "another" => class(tables, dice).and_then(|class| dice.retype(&mut class.ty))?;
    "Heap.views" "one fewer" => {
        let ty = view(tables, dice)?.ty;
        tables.heap.views.retain(|view| view.ty != ty)
    };
    "View.type" "another" => {
        view(tables, dice).and_then(|view| dice.retype(&mut view.ty))?;
        tables.heap.views.sort_by_key(|view| view.ty)
    };
    "View.kind" "another" => {
        use ViewKind::*;
        view(tables, dice)?.kind = dice.pick([List, Stack, Queue, Set, Span, Nullable, Captured, Wrapper, Duration])?
    };
    "Heap.tuple_names" "one fewer" => dice.remove_one(&mut tables.heap.tuple_names)?;
    "TupleNames.alias" "another" => tuple_names(tables, dice).and_then(|names| dice.retype(&mut names.alias))?;
    "TupleNames.tuple" "another" => tuple_names(tables, dice).and_then(|names| dice.retype(&mut names.tuple))?;
    "TupleNames.names" "in another order" => tuple_names(tables, dice)?.names.rotate_left(1);

    "Heap.declarations" "one fewer" => {
        let ty = dice.declaration(tables)?.ty;
        tables.heap.declarations.retain(|declaration| declaration.ty != ty)
    };
    "TypeDeclaration.type" "two swapped" => {
        let ids = [dice.declaration(tables)?.ty, dice.declaration(tables)?.ty];
        for declaration in tables.heap.declarations.iter_mut().filter(|it| ids.contains(&it.ty)) {
            declaration.ty = TypeId(ids[0].0 + ids[1].0 - declaration.ty.0);
        }
        tables.heap.declarations.sort_by_key(|declaration| declaration.ty)
    };
    "TypeDeclaration.full_name" "another" => dice.declaration(tables)?.full_name.push('x');
    "TypeDeclaration.library" "flipped" => dice.declaration(tables)?.library = true;
    "TypeDeclaration.base" "another" => dice.declaration(tables)?.base.as_mut().and_then(|base| dice.retype(base))?;
    "TypeDeclaration.enclosing" "another" => dice.declaration(tables)?.enclosing = dice.type_id();
    "TypeDeclaration.supertypes" "one fewer" => dice.declaration(tables).and_then(|it| dice.remove_one(&mut it.supertypes))?;
    "TypeDeclaration.members" "one fewer" => dice.declaration(tables).and_then(|it| dice.remove_one(&mut it.members))?;
    "TypeMember.name" "two swapped" => {
        let [first, second] = dice.declaration(tables).and_then(|it| dice.two(&mut it.members))?;
        std::mem::swap(&mut first.name, &mut second.name)
    };
    "TypeMember.virtual" "flipped" => dice.pick(own_members(tables))?.is_virtual ^= true;
    "TypeMember.kind" "that of another member" => {
        let other = dice.pick(own_members(tables))?.kind.clone();
        dice.pick(own_members(tables))?.kind = other
    };
    "TypeMember.index" "another" => {
        let indices = member_kinds(tables).filter_map(part!(MemberKind::Field { index } | MemberKind::Constant { index } => index));
        dice.pick(indices).and_then(|index| dice.nudge(index))?
    };
    "TypeMember.variable" "another" => {
        let variable = dice.pick(member_kinds(tables).filter_map(part!(MemberKind::Static { variable } => variable)))?;
        *variable = dice.neighbour_of(*variable)?
    };
    "TypeMember.type" "another" => {
        dice.pick(member_kinds(tables).filter_map(part!(MemberKind::Unused { ty } => ty))).and_then(|ty| dice.retype(ty))?
    };
    "Property.type" "another" => property(tables, dice).and_then(|property| dice.retype(&mut property.ty))?;
    "Property.static" "flipped" => property(tables, dice)?.is_static ^= true;
    "Property.expression" "another" => property(tables, dice)?.expression.as_mut()?.push_str(" + 1");
    "Property.getter" "none" => property(tables, dice)?.getter = None;
    "Getter.unit" "a nearby one" => property(tables, dice)?.getter.as_mut().and_then(|it| dice.nudge(&mut it.unit.0))?;
    "Getter.stores_result" "flipped" => property(tables, dice)?.getter.as_mut()?.stores_result ^= true;
};

fn retype(tables: &mut Tables, dice: &mut Dice<'_>, select: fn(&mut TypeKind) -> Option<&mut TypeId>) -> Option<()> {
    let ty = dice.in_type(tables, select)?;
    dice.retype(ty)
}

fn one_of(types: &mut [TypeId], dice: &mut Dice<'_>) -> Option<()> {
    let ty = dice.pick(types)?;
    dice.retype(ty)
}

fn fields<'t>(tables: &'t mut Tables, dice: &mut Dice<'_>) -> Option<&'t mut Vec<Field>> {
    dice.in_type(tables, part!(Struct { fields, .. } | Tensor { fields } | Object { fields } => fields))
}

fn field<'t>(tables: &'t mut Tables, dice: &mut Dice<'_>) -> Option<&'t mut Field> {
    fields(tables, dice).and_then(|fields| dice.pick(fields))
}

fn prefix<'t>(tables: &'t mut Tables, dice: &mut Dice<'_>) -> Option<&'t mut Prefix> {
    dice.in_type(tables, part!(Struct { prefix: Some(prefix), .. } => prefix))
}

fn members<'t>(tables: &'t mut Tables, dice: &mut Dice<'_>) -> Option<&'t mut Vec<EnumMember>> {
    dice.in_type(tables, part!(Enum { members, .. } => members))
}

fn variants<'t>(tables: &'t mut Tables, dice: &mut Dice<'_>) -> Option<&'t mut Vec<Variant>> {
    dice.in_type(tables, part!(Union { variants, .. } => variants))
}

fn variant<'t>(tables: &'t mut Tables, dice: &mut Dice<'_>) -> Option<&'t mut Variant> {
    variants(tables, dice).and_then(|variants| dice.pick(variants))
}

fn class<'t>(tables: &'t mut Tables, dice: &mut Dice<'_>) -> Option<&'t mut Class> {
    let shown: Vec<_> = tables.heap.classes.iter_mut().filter(|class| dice.is_shown(class.ty)).collect();
    dice.pick(shown)
}

fn view<'t>(tables: &'t mut Tables, dice: &mut Dice<'_>) -> Option<&'t mut View> {
    let shown: Vec<_> = tables.heap.views.iter_mut().filter(|view| dice.is_shown(view.ty)).collect();
    dice.pick(shown)
}

fn tuple_names<'t>(tables: &'t mut Tables, dice: &mut Dice<'_>) -> Option<&'t mut TupleNames> {
    dice.pick(&mut tables.heap.tuple_names)
}

/// Those of the user's types.
fn own_members(tables: &mut Tables) -> impl Iterator<Item = &mut TypeMember> {
    tables.heap.declarations.iter_mut().filter(|it| !it.library).flat_map(|it| &mut it.members)
}

fn member_kinds(tables: &mut Tables) -> impl Iterator<Item = &mut MemberKind> {
    own_members(tables).map(|member| &mut member.kind)
}

fn property<'t>(tables: &'t mut Tables, dice: &mut Dice<'_>) -> Option<&'t mut Property> {
    dice.pick(member_kinds(tables).filter_map(part!(MemberKind::Property(property) => property)))
}
