//! Whether what was read fits a type's layout.

use stackmark_map::target::{Part, State, Values};
use stackmark_map::{Constant, Extent, Location, SourceMap, TypeId, TypeKind};

/// A scalar that some part covers, but not with a value of its type.
pub(super) struct TypeMismatch {
    pub path: String,
    pub ty: TypeId,
    /// Whether a correct map could show this: a cast or inline assembly can put null or any integer where a type has none.
    pub is_programs_doing: bool,
}

/// The mismatches in a value of type `ty` at `offset`. A union has those of its variant, if its tag is among `parts`.
pub(super) fn type_mismatches(
    map: &SourceMap,
    values: &dyn Values,
    parts: &[Part],
    (path, ty, offset): (String, TypeId, u32),
    found: &mut Vec<TypeMismatch>,
) {
    let whole = Extent { offset, size: map[ty].size };
    let within = parts.iter().filter(|part| part.extent.overlaps(whole) && part.extent.offset >= offset);
    let rebase =
        |part: &Part| Part { extent: Extent { offset: part.extent.offset - offset, ..part.extent }, ..part.clone() };
    let own: Vec<_> = within.map(rebase).collect();
    let null = values.read(0, &Location::Constant(Constant::Null), 1).unwrap_or(None);
    let is_null = |part: &Part| null.as_ref().is_some_and(|null| values.is_same(null, &part.raw));
    match &map.unaliased(ty).kind {
        _ if whole.size == 0 => {}
        TypeKind::Struct { fields, .. } | TypeKind::Tensor { fields } => {
            for field in fields {
                let inner = (format!("{path}.{}", field.name), field.ty, offset.saturating_add(field.offset));
                type_mismatches(map, values, parts, inner, found);
            }
        }
        TypeKind::Union { tag_offset, variants } => {
            let tag =
                own.iter().find(|part| part.extent.offset == *tag_offset).map(|part| values.as_integer(&part.raw));
            match tag.map(|tag| variants.iter().find(|variant| Some(variant.tag) == tag)) {
                Some(Some(variant)) if map.unaliased(variant.ty).kind == TypeKind::Null => {}
                Some(Some(variant)) => {
                    type_mismatches(
                        map,
                        values,
                        parts,
                        (path, variant.ty, offset.saturating_add(variant.offset)),
                        found,
                    );
                }
                Some(None) => found.push(TypeMismatch { path, ty, is_programs_doing: own.iter().all(is_null) }),
                None => {}
            }
        }
        _ if own.is_empty() || values.decode(ty, &own, State::OptimizedOut).state.is_known() => {}
        kind => {
            let is_numbered = matches!(kind, TypeKind::Enum { .. } | TypeKind::Bool);
            let is_other_number = |part: &Part| is_numbered && values.is_nonzero(&part.raw).is_some();
            found.push(TypeMismatch {
                path,
                ty,
                is_programs_doing: own.iter().all(|it| is_null(it) || is_other_number(it)),
            });
        }
    }
}
