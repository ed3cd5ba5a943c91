//! Names as the source has them, from those that Roslyn makes up.

use stackmark_cil::{Primitive, Table, Token, rows, with_arguments};

use crate::Result;
use crate::types::{Category, Def, Form, MethodInstance, TypeId, Universe};

/// The start of the name of a method that is a `finally` of an iterator.
pub const FINALLY: &str = "<>m__Finally";

/// Without namespace or enclosing type: `Dictionary<string, int[]>`.
pub fn of_type(universe: &Universe<'_>, ty: TypeId) -> String {
    let name = |ty: &TypeId| of_type(universe, *ty);
    let ranked = |element, rank: u32| {
        // C# puts the outermost array's brackets first.
        let element = name(element);
        let (base, inner) = element.split_at(element.trim_end_matches(['[', ']', ',']).len());
        format!("{base}[{}]{inner}", ",".repeat(rank.saturating_sub(1) as usize))
    };
    let arguments: Vec<_> = match &universe[ty].form {
        Form::Named(_, arguments) => arguments.iter().map(name).collect(),
        Form::Vector(element) => return ranked(element, 1),
        Form::Array(element, rank) => return ranked(element, *rank),
        Form::Pointer(target) => return name(target) + "*",
        Form::ByRef(target) => return format!("ref {}", name(target)),
        Form::TypeParameter(_) | Form::MethodParameter(_) => return universe.type_name(ty),
    };
    let full = universe.definition_name(ty);
    let simple = full.rsplit_once('+').or(full.rsplit_once('.')).map_or(full, |(_, simple)| simple);
    let simple = simple.split('`').next().unwrap_or(simple);
    match (full.strip_prefix("System."), &arguments[..]) {
        (Some(core), []) if let Some(primitive) = Primitive::from_name(core) => primitive.keyword().into(),
        (Some("Decimal"), []) => "decimal".into(),
        (_, [inner]) if universe[ty].category == Category::Nullable => format!("{inner}?"),
        (Some(_), [_, _, ..]) if simple == "ValueTuple" => {
            format!("({})", tuple_items(universe, ty).iter().map(name).collect::<Vec<_>>().join(", "))
        }
        _ if simple.starts_with("<>f__AnonymousType") => "anonymous".into(),
        _ => with_arguments(simple.trim_start_matches("<>z__").into(), &arguments),
    }
}

/// With its namespace and enclosing types, and so its arguments: `Shop.Cart<Shop.Item>.Line`.
pub fn in_full(universe: &Universe<'_>, ty: TypeId) -> String {
    universe.type_name(ty).replace("System.Decimal", "decimal")
}

/// The types of a tuple's items, and none for any other type. Those from the eighth on are in a tuple of their own.
pub fn tuple_items(universe: &Universe<'_>, ty: TypeId) -> Vec<TypeId> {
    match universe[ty].arguments() {
        _ if !universe.definition_name(ty).starts_with("System.ValueTuple`") => Vec::new(),
        [first @ .., rest] if first.len() == 7 => [first, &tuple_items(universe, *rest)].concat(),
        items => items.to_vec(),
    }
}

/// The field behind a property, a primary constructor's parameter or an anonymous type's member goes by that name.
pub fn of_field(name: &str) -> &str {
    let inner = |suffix| name.strip_prefix('<')?.strip_suffix(suffix);
    inner(">k__BackingField").or(inner(">i__Field")).or(inner(">P")).unwrap_or(name)
}

/// Whether the source has no name for a type, because Roslyn made it or a type around it.
pub fn is_generated_type(universe: &Universe<'_>, ty: TypeId) -> bool {
    universe.definition_name(ty).contains('<')
}

/// Whether Roslyn made the type to hold a method's variables: it is a closure or a state machine.
pub fn holds_variables(universe: &Universe<'_>, ty: TypeId) -> bool {
    let nested = universe.definition_name(ty).rsplit_once('+');
    nested.is_some_and(|(_, name)| name.starts_with("<>c") || name.starts_with('<') && name.contains(">d"))
}

/// A method's name in the source, whether or not Roslyn made the method.
pub fn of_method(universe: &Universe<'_>, method: MethodInstance) -> String {
    of_generated_method(universe, method).unwrap_or_else(|| universe.method_name(method))
}

/// The name of all instances of a method, with its type parameters: `Box<T>.Get`.
pub fn of_definition(universe: &Universe<'_>, method: Def) -> Result<String> {
    let metadata = &universe[method.assembly].metadata;
    let parameters = |owner: Token| -> Result<Vec<String>> {
        let name = |row| Ok(metadata.string(metadata.get::<rows::GenericParam>(row)?.name)?.to_owned());
        metadata.owned(Table::GenericParam, owner).map(name).collect()
    };
    let owner = metadata.owner(method.token)?;
    let open = universe.method(universe.intern(Form::Named(method.sibling(owner), Vec::new()))?, method.token, &[])?;
    let (of_owner, own) = (parameters(owner)?, parameters(method.token)?);
    Ok(match of_generated_method(universe, open) {
        Some(name) => with_arguments(name, &[of_owner, own].concat()),
        None => with_arguments(format!("{}.{}", metadata.type_name(owner, &of_owner)?, universe[open].name), &own),
    })
}

/// The type that the source declares a method in: for a lambda, that around its closure.
pub fn source_type(universe: &Universe<'_>, mut ty: TypeId) -> Result<Option<TypeId>> {
    while is_generated_type(universe, ty) {
        let Some(outer) = enclosing_type(universe, ty)? else { return Ok(None) };
        ty = outer;
    }
    Ok(Some(ty))
}

/// A nested type starts its arguments with those of the type around it.
pub fn enclosing_type(universe: &Universe<'_>, ty: TypeId) -> Result<Option<TypeId>> {
    let Some(def) = universe[ty].def() else { return Ok(None) };
    let Some(outer) = universe[def.assembly].metadata.enclosing_type(def.token)? else { return Ok(None) };
    let outer = def.sibling(outer);
    let arguments = universe[ty].arguments().get(..universe.definition(outer)?.variance.len()).unwrap_or_default();
    universe.intern(Form::Named(outer, arguments.to_vec())).map(Some)
}

/// `Type.Method.Local` for a local function, `Type.Method.lambda` for a lambda, and the method's own name for the body
/// of an iterator or an `async` method. Absent for a method that has the name which the source gave it.
fn of_generated_method(universe: &Universe<'_>, method: MethodInstance) -> Option<String> {
    let info = &universe[method];
    let mut owners: Vec<_> = universe.definition_name(info.owner).split('+').collect();
    let is_body = info.name == "MoveNext" || info.name.starts_with(FINALLY);
    let generated = if is_body { owners.last().copied()? } else { info.name };
    let path = source_path(generated).filter(|_| generated.starts_with('<'))?;
    owners.retain(|owner| !owner.starts_with('<'));
    let owners: Vec<_> = owners.iter().filter_map(|owner| owner.split('`').next()).collect();
    let arguments = universe[info.owner].arguments().iter().chain(&info.arguments);
    let arguments: Vec<_> = arguments.map(|&ty| universe.type_name(ty)).collect();
    Some(with_arguments(format!("{}.{path}", owners.join(".")), &arguments))
}

/// A made-up name is `<Outer>`, a letter for its kind, and more. `Outer` may be made up too.
fn source_path(name: &str) -> Option<String> {
    let Some(rest) = name.strip_prefix('<') else { return Some(name.into()) };
    let (outer, kind) = rest.rsplit_once('>')?;
    let outer = source_path(outer)?;
    match kind.chars().next()? {
        '$' | 'd' => Some(outer),
        'b' => Some(outer + ".lambda"),
        'g' => Some(format!("{outer}.{}", kind.strip_prefix("g__")?.split('|').next()?)),
        _ => None,
    }
}
