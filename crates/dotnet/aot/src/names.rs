//! Names as the source has them, from those that Roslyn makes up.

use stackmark_cil::{Primitive, with_arguments};

use crate::types::{Category, Form, MethodInstance, TypeId, Universe};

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
        (Some(_), [_, _, ..]) if simple == "ValueTuple" => format!("({})", arguments.join(", ")),
        _ if simple.starts_with("<>f__AnonymousType") => "anonymous".into(),
        _ => with_arguments(simple.into(), &arguments),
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

/// `Type.Method.Local` for a local function, `Type.Method.lambda` for a lambda, and the method's own name for the body
/// of an iterator or an `async` method. Absent for a method that has the name which the source gave it.
fn of_generated_method(universe: &Universe<'_>, method: MethodInstance) -> Option<String> {
    let info = &universe[method];
    let mut owners: Vec<_> = universe.definition_name(info.owner).split('+').collect();
    let generated = if info.name == "MoveNext" { owners.last().copied()? } else { info.name };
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
