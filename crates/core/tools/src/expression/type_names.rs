//! From a type's name, as the user wrote it, to its declaration.
//!
//! A name is looked for as the compiler would: in the function's own type and its bases, in the types around that, and
//! in its namespaces from the inside out. The map does not have a file's `using` directives, so beyond those any
//! namespace will do, and a name that two of them have is an error.

use stackmark_map::{SourceMap, TypeDeclaration, TypeId};

use super::ExpressionError;
use super::evaluate::Scope;

/// Each type whose members a function of `owner` can name by themselves, nearest first.
pub(super) fn in_reach(map: &SourceMap, owner: Option<TypeId>) -> impl Iterator<Item = &TypeDeclaration> {
    around(map, owner).flat_map(|declared| map.heap.lineage(declared.ty))
}

/// A type and those that it is declared in. In a damaged map they may form a ring.
fn around(map: &SourceMap, ty: Option<TypeId>) -> impl Iterator<Item = &TypeDeclaration> {
    let heap = &map.heap;
    let innermost = ty.and_then(|ty| heap.declaration(ty));
    std::iter::successors(innermost, |it| heap.declaration(it.enclosing?)).take(heap.declarations.len())
}

/// The types that fit a name best. There is more than one if it is ambiguous.
pub(super) fn candidates<'m>(scope: Scope<'m>, written: &str) -> Vec<&'m TypeDeclaration> {
    let (map, owner) = (scope.map(), scope.names.owner());
    let Some(language) = scope.language().typed() else { return Vec::new() };
    let (owner, written) = written.strip_prefix("global::").map_or((owner, written), |rest| (None, rest));
    let written = language.built_in(written).unwrap_or(written);

    let reach: Vec<_> = in_reach(map, owner).collect();
    let mut qualifiers: Vec<&str> = reach.iter().map(|it| it.full_name.as_str()).collect();
    let outermost = around(map, owner).last().and_then(|it| it.full_name.split('<').next()).unwrap_or_default();
    qualifiers.extend(outermost.rmatch_indices('.').map(|(dot, _)| &outermost[..dot]).chain([""]));

    let mut ranked = Vec::new();
    for declared in &map.heap.declarations {
        let Some(Spelling { qualifier, omits_arguments }) = Spelling::of(written, &declared.full_name) else {
            continue;
        };
        let distance = qualifiers.iter().position(|&it| it == qualifier).unwrap_or(usize::MAX);
        let is_other_instance = omits_arguments && reach.iter().all(|it| it.ty != declared.ty);
        ranked.push(((distance, declared.library, omits_arguments, is_other_instance), declared));
    }
    let best = ranked.iter().map(|&(rank, _)| rank).min();
    ranked.into_iter().filter(|&(rank, _)| Some(rank) == best).map(|(_, declared)| declared).collect()
}

/// The one type of some candidates, if there is any.
pub(super) fn only<'m>(
    written: &str,
    candidates: &[&'m TypeDeclaration],
) -> Result<Option<&'m TypeDeclaration>, ExpressionError> {
    match candidates {
        [first, second, ..] => Err(ExpressionError::Ambiguous {
            name: written.to_owned(),
            first: first.full_name.clone(),
            second: second.full_name.clone(),
        }),
        _ => Ok(candidates.first().copied()),
    }
}

/// How a written name stands for a full one.
#[derive(Debug, PartialEq)]
struct Spelling<'n> {
    /// The namespaces and types before it that it leaves out.
    qualifier: &'n str,
    omits_arguments: bool,
}

impl<'n> Spelling<'n> {
    /// Compares from the right, since it is the start of a name that may be left out. That of a type argument too.
    fn of(mut written: &str, mut full: &'n str) -> Option<Self> {
        let mut omits_arguments = false;
        while let Some(last) = written.chars().next_back() {
            full = full.trim_end();
            if let Some(before) = full.strip_suffix(last) {
                (written, full) = (&written[..written.len() - last.len_utf8()], before);
            } else if full.ends_with('.') && matches!(last, '<' | ',') {
                full = back_to(full, &['<', ','])?;
            } else {
                full = back_to(full.strip_suffix('>')?, &['<'])?.strip_suffix('<')?;
                omits_arguments = true;
            }
        }
        let qualifier = if full.is_empty() { full } else { full.strip_suffix('.')? };
        Some(Self { qualifier, omits_arguments })
    }
}

/// A text up to the last of these characters that is in no closed pair of angle brackets.
fn back_to<'n>(text: &'n str, ends: &[char]) -> Option<&'n str> {
    let mut depth = 0;
    for (at, character) in text.char_indices().rev() {
        match character {
            _ if depth == 0 && ends.contains(&character) => return Some(&text[..=at]),
            '>' => depth += 1,
            '<' => depth -= 1,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::Spelling;

    #[test]
    fn a_name_may_leave_out_qualifiers_and_arguments() {
        let full = "Shop.Cache<System.Collections.Generic.List<int>, Shop.Order>.Line";
        let spelling = |written| Spelling::of(written, full).map(|it| (it.qualifier, it.omits_arguments));
        assert_eq!(spelling("Cache<List<int>,Order>.Line"), Some(("Shop", false)));
        assert_eq!(spelling("Shop.Cache.Line"), Some(("", true)));
        assert_eq!(spelling("Line"), Some((full.strip_suffix(".Line").unwrap(), false)));
        for other in
            ["ine", "Cache<List<long>,Order>.Line", "Cache<Order>.Line", "Cache<List<int>,der>.Line", "Shop.Line"]
        {
            assert_eq!(spelling(other), None, "{other}");
        }
    }
}
