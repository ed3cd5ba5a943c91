//! Which fields of lazy variables the program has used, going by the text of the statements that ran.
//!
//! A map says the same of a field that is not loaded and of one that it has lost. A field that a statement names is
//! loaded by then, so if it has no value afterwards, that is the map's miss.

use rustc_hash::FxHashMap;
use stackmark_map::target::ActivationId;
use stackmark_map::{Mark, SourceMap, StatementKind, TypeId, TypeKind, VariableId};

#[derive(Default)]
pub(super) struct UsedFields<'a> {
    by_variable: FxHashMap<(ActivationId, VariableId), Vec<&'a str>>,
}

impl<'a> UsedFields<'a> {
    pub fn of(&self, activation: ActivationId, variable: VariableId) -> &[&'a str] {
        self.by_variable.get(&(activation, variable)).map_or(&[], Vec::as_slice)
    }

    /// Notes the fields of a lazy `variable` that the statement at `mark` names.
    pub fn note(&mut self, map: &'a SourceMap, mark: &Mark, activation: ActivationId, variable: VariableId) {
        let Some(text) = own_text(map, mark) else { return };
        let used = self.by_variable.entry((activation, variable)).or_default();
        for path in text.split(|c: char| !c.is_alphanumeric() && !"_$.".contains(c)) {
            let mut names = path.split('.');
            if names.next() == Some(&map[variable].name)
                && let Some(field) = names.next()
                && has_field(map, map[variable].ty, field)
                && !used.contains(&field)
            {
                used.push(field);
            }
        }
    }

    /// The variable is declared anew, as in a loop.
    pub fn forget(&mut self, activation: ActivationId, variable: VariableId) {
        self.by_variable.remove(&(activation, variable));
    }
}

/// A statement's text up to its first block or arm, which may not run.
fn own_text<'a>(map: &'a SourceMap, mark: &Mark) -> Option<&'a str> {
    use StatementKind::{Conditional, Loop, Match, Try};
    let has_blocks = matches!(map[mark.statement?].kind, Conditional | Loop | Match | Try);
    map.span_text(mark.span)?.split(if has_blocks { "{" } else { "=>" }).next()
}

fn has_field(map: &SourceMap, ty: TypeId, name: &str) -> bool {
    match &map.unaliased(ty).kind {
        TypeKind::Struct { fields, .. } => fields.iter().any(|field| field.name == name),
        TypeKind::Union { variants, .. } => variants.iter().any(|variant| has_field(map, variant.ty, name)),
        _ => false,
    }
}
