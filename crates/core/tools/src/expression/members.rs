//! The members of values and of declared types: fields, statics, constants and properties.
//!
//! A property that is one expression is evaluated from its source, as if the user had written that in its type. This
//! needs no code, of which an optimized program often has none. Any other property is run aside by the machine.

use stackmark_map::target::{Aggregate, Key, Kind, State, TargetError, Value, Values};
use stackmark_map::{MemberKind, Property, SourceMap, TypeDeclaration, TypeId, TypeKind, TypeMember, VariableId};

use super::evaluate::{Environment, Known, Meaning, Scope, child_of, constant, enum_member, unreadable};
use super::{Expression, ExpressionError, type_names, type_tests};

/// How many properties may be computed one within another. It bounds the use of the stack.
const MOST_NESTED: u32 = 8;

const NO_CODE: &str = "the program has no code of its own for it";

/// A member with the type that declares it.
#[derive(Clone, Copy)]
struct Found<'m> {
    owner: TypeId,
    member: &'m TypeMember,
}

impl Found<'_> {
    fn needs_value(self) -> bool {
        matches!(self.member.kind, MemberKind::Field { .. } | MemberKind::Property(Property { is_static: false, .. }))
    }
}

/// The members of this name that these types declare.
fn named<'m>(types: impl Iterator<Item = &'m TypeDeclaration>, name: &str) -> impl Iterator<Item = Found<'m>> {
    types.filter_map(move |declared| {
        let member = declared.members.iter().find(|member| member.name == name)?;
        Some(Found { owner: declared.ty, member })
    })
}

/// What a name by itself means in the function's type.
pub(super) fn in_scope(scope: Scope, name: &str) -> Result<Option<Meaning>, ExpressionError> {
    let Some(found) = named(type_names::in_reach(scope.map(), scope.names.owner()), name).next() else {
        return Ok(None);
    };
    if !found.needs_value() {
        return read(scope, found, None).map(Some);
    }
    let this = scope.names.local("this").map_err(unreadable("this"))?.map(Meaning::into_value);
    let owners = scope.names.owner().into_iter().flat_map(|owner| scope.map().heap.lineage(owner));
    let is_inherited = owners.into_iter().any(|declared| declared.ty == found.owner);
    match this.filter(|_| is_inherited) {
        // It still hides whatever else has the name.
        None => Err(ExpressionError::NoVariable(name.to_owned())),
        Some(this @ Value { kind: None, .. }) => {
            Err(ExpressionError::Unknown { text: "this".into(), state: this.state })
        }
        Some(this) if found.member.is_virtual => of_value(scope, &this, name),
        Some(this) => read(scope, found, Some(&this)).map(Some),
    }
}

/// `Type.name`. Absent if there is no such type.
pub(super) fn of_type(scope: Scope, written: &str, name: &str) -> Result<Option<Meaning>, ExpressionError> {
    let (map, mut candidates) = (scope.map(), type_names::candidates(scope, written));
    let member_of = |declared: &TypeDeclaration| named(map.heap.lineage(declared.ty), name).next();
    // A constant is the same in all instances of a generic type.
    candidates.dedup_by_key(|declared| match member_of(declared) {
        Some(Found { member: &TypeMember { kind: MemberKind::Constant { index }, .. }, .. }) => (Some(index), None),
        _ => (None, Some(declared.ty)),
    });
    let Some(declared) = type_names::only(written, &candidates)? else { return Ok(None) };
    if let TypeKind::Enum { members, .. } = &map[declared.ty].kind {
        return Ok(Some(Meaning::Constant(enum_member(scope, declared.ty, members, name)?)));
    }
    match member_of(declared).filter(|found| !found.needs_value()) {
        Some(found) => read(scope, found, None).map(Some),
        None => Err(ExpressionError::NoVariable(format!("{written}.{name}"))),
    }
}

/// `value.name`.
pub(super) fn of_value(scope: Scope, value: &Value, name: &str) -> Result<Option<Meaning>, ExpressionError> {
    let child = || child_of(scope, value, Key::Name(name.to_owned())).map(Meaning::Variable);
    let Some(language) = scope.language().typed() else { return Ok(child()) };
    let computed = |kind| Known::computed(scope, kind, false, value.state).into_meaning();
    if let Some(inner) = value.ty.strip_suffix('?') {
        match (name, &value.kind) {
            ("HasValue", Some(kind)) => return Ok(Some(computed(Kind::Boolean(*kind != Kind::Null)))),
            ("Value", Some(Kind::Null)) if !scope.is_for_type => return Ok(None),
            ("Value", _) => return Ok(Some(Meaning::Variable(Value { ty: inner.into(), ..value.clone() }))),
            _ => {}
        }
    }
    // A collection knows its count without running anything, and a record's field may have a getter of the same name.
    let is_record = matches!(value.kind, Some(Kind::Aggregate(Aggregate::Record { .. })));
    if !is_record && let Some(child) = child() {
        return Ok(Some(child));
    }
    if let Some(kind) = value.kind.as_ref().and_then(|kind| language.member(kind, name)) {
        return Ok(Some(computed(kind)));
    }
    match declared_member(scope, value, name) {
        Some(found) => read(scope, found, Some(value)).map(Some),
        None => Ok(child()),
    }
}

/// A member that is not virtual is that of the value's declared type, even if its class hides it with another.
fn declared_member<'m>(scope: Scope<'m>, value: &Value, name: &str) -> Option<Found<'m>> {
    let map = scope.map();
    let is_declared_type = |declared: &TypeDeclaration| map[declared.ty].name == value.ty;
    let class = match scope.values().objects()?.type_of(value) {
        Some(class) => class,
        None if scope.is_for_type => map.heap.declarations.iter().find(|it| is_declared_type(it))?.ty,
        None => return None,
    };
    let as_declared = named(map.heap.lineage(class).skip_while(|it| !is_declared_type(it)), name).next();
    as_declared.filter(|found| !found.member.is_virtual).or_else(|| named(map.heap.lineage(class), name).next())
}

fn read(scope: Scope, Found { owner, member }: Found, this: Option<&Value>) -> Result<Meaning, ExpressionError> {
    let (map, name) = (scope.map(), &member.name);
    let missing = |ty: TypeId| Value::missing(&map[ty].name, State::OptimizedOut);
    let value = match member.kind {
        MemberKind::Constant { index } => {
            return constant(scope.names, &map.constants[index as usize]).map_err(unreadable(name));
        }
        MemberKind::Static { variable } => scope.names.global(variable).map_err(unreadable(name))?,
        MemberKind::Unused { ty } => missing(ty),
        MemberKind::Property(Property { ty, .. }) if scope.is_for_type => missing(ty),
        MemberKind::Property(ref property) => {
            let this = this.filter(|_| !property.is_static);
            compute(scope, name, property, &Getter { outer: scope.names, owner, this })?
        }
        MemberKind::Field { index } => {
            let present =
                scope.values().objects().zip(this).and_then(|(objects, this)| objects.field(this, index as usize));
            let declared = || match &map[owner].kind {
                TypeKind::Struct { fields, .. } | TypeKind::Object { fields } => {
                    Some(missing(fields.get(index as usize)?.ty))
                }
                _ => None,
            };
            present.or_else(declared).ok_or_else(|| ExpressionError::NoVariable(name.clone()))?
        }
    };
    Ok(Meaning::Variable(value))
}

fn compute(scope: Scope, name: &str, property: &Property, getter: &Getter) -> Result<Value, ExpressionError> {
    let evaluated = property.expression.as_ref().map(|source| evaluate(scope, source, property.ty, getter));
    let reason = match (evaluated, scope.values().objects().zip(property.getter)) {
        (Some(Ok(value)), _) => return Ok(value),
        (Some(Err(unknown @ ExpressionError::Unknown { .. })), _) => return Err(unknown),
        (_, Some((objects, code))) => match objects.run_getter(getter.this, code, property.ty) {
            Ok(value) => return Ok(value),
            Err(error) => error.to_string(),
        },
        (Some(Err(inner @ ExpressionError::Property { .. })), None) => return Err(inner),
        // Its source is more than a debugger's expression can be, which is no fault of the source.
        (None | Some(Err(ExpressionError::Syntax { .. } | ExpressionError::Call(_))), None) => NO_CODE.into(),
        (Some(Err(error)), None) => format!("{NO_CODE}, and in its source: {error}"),
    };
    Err(ExpressionError::Property { name: name.to_owned(), reason })
}

fn evaluate(scope: Scope, source: &str, ty: TypeId, getter: &Getter) -> Result<Value, ExpressionError> {
    let left = scope.properties_left.get().checked_sub(1).filter(|_| scope.depth < MOST_NESTED);
    scope.properties_left.set(left.ok_or(ExpressionError::TooLarge)?);
    let scope = Scope { names: getter, depth: scope.depth + 1, ..scope };
    let value = Expression::parse(source, scope.language())?.value(scope)?;
    type_tests::convert(scope, value, &type_tests::Target::declared(scope.map(), ty))
}

/// What names mean in the source of a property.
struct Getter<'a> {
    outer: &'a dyn Environment,
    owner: TypeId,
    this: Option<&'a Value>,
}

impl Environment for Getter<'_> {
    fn map(&self) -> &SourceMap {
        self.outer.map()
    }

    fn values(&self) -> &dyn Values {
        self.outer.values()
    }

    fn local(&self, name: &str) -> Result<Option<Meaning>, TargetError> {
        let ty = || self.map()[self.owner].name.clone();
        Ok(self.this.filter(|_| name == "this").map(|this| Meaning::Variable(Value { ty: ty(), ..this.clone() })))
    }

    fn owner(&self) -> Option<TypeId> {
        Some(self.owner)
    }

    fn global(&self, id: VariableId) -> Result<Value, TargetError> {
        self.outer.global(id)
    }

    /// What helps a user who leaves out a type's name could only mislead here.
    fn remote(&self, _: &str) -> Result<Option<Meaning>, TargetError> {
        Ok(None)
    }
}
