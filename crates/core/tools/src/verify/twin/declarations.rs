//! The map's constants and globals, against what the compiler makes of their declarations.

use stackmark_map::target::{Kind, Part, State};
use stackmark_map::twin::{Declared, Handed, Role};
use stackmark_map::{Constant, Extent, Location, NamedConstant, TypeKind};

use super::Follower;
use super::types::Likeness;
use crate::verify::Check;

/// A map of several programs puts the program's name before one that they do not agree on.
fn own_name(name: &str) -> [&str; 2] {
    [name, name.split_once("::").map_or(name, |(_, own)| own)]
}

impl Follower<'_> {
    pub(super) fn check_declarations(&mut self) {
        let (map, probes) = (self.map, self.probes.clone());
        for passage in self.twin.declarations() {
            for (declared, value) in probes[passage.probe].handed.iter().map(|&id| &probes[id]).zip(&passage.values) {
                if declared.role == Role::Global {
                    self.check_type_of_global(declared, value);
                } else if let Some(constant) = map.constants.iter().find(|it| it.name == declared.name) {
                    self.check_constant(constant, value);
                }
            }
        }
        for variable in map.variables_of(None).iter().map(|&id| &map[id]) {
            let Some(span) = variable.span.filter(|span| probes.files.contains(&span.file)) else { continue };
            let is_it = |it: &Declared| {
                (it.role, it.span.file, it.span.start) == (Role::Global, span.file, span.start)
                    && own_name(&variable.name).contains(&&*it.name)
            };
            if !probes.declared.iter().any(is_it) {
                let what = format!("line {} declares no global `{}`", span.start.line, variable.name);
                self.found.report(map, Check::Comparison, None, what);
            }
        }
    }

    fn check_type_of_global(&mut self, declared: &Declared, value: &Handed) {
        let map = self.map;
        let variable = map.variables_of(None).iter().map(|&id| &map[id]).find(|it| it.name == declared.name);
        let Some((variable, truth)) = variable.zip(value.ty) else { return };
        self.found.checked += 1;
        // A map may have no layout for the type of a global that is never assigned.
        if map[variable.ty].kind != TypeKind::Opaque
            && self.types.likeness(map, &self.probes, variable.ty, truth) == Likeness::Different
        {
            let what = format!(
                "`{}` is shown with the type `{}`, and the compiler's is another",
                variable.name, map[variable.ty].name
            );
            self.found.report(map, Check::Type, None, what);
        }
    }

    fn check_constant(&mut self, constant: &NamedConstant, value: &Handed) {
        let machine = self.cursor.machine();
        // A constant's type may be made from its declaration, and then has no opcode. So only its name is the compiler's.
        let truth = value.ty.map(|ty| &self.probes.types[ty.index()].name).filter(|_| !constant.parts.is_empty());
        if let Some(truth) = truth.filter(|&truth| !is_same_name(truth, &self.map[constant.ty].name)) {
            let what = format!(
                "the constant `{}` is shown with the type `{}`, and the compiler's is `{truth}`",
                constant.name, self.map[constant.ty].name
            );
            self.found.report(self.map, Check::Type, None, what);
        }
        let mut is_wrong = false;
        for part in &constant.parts {
            self.found.checked += 1;
            let truth = value.units.get(part.extent.offset as usize);
            let is_true = match (&part.value, truth) {
                (_, None) => false,
                // No location holds a text.
                (Constant::Text(text), Some(truth)) => {
                    let truth = Part { extent: Extent { offset: 0, size: 1 }, raw: truth.clone(), state: State::Live };
                    match machine.decode(constant.ty, &[truth], State::OptimizedOut).kind {
                        Some(Kind::String(truth)) => truth.to_string_lossy() == *text,
                        _ => constant.parts.len() > 1 || self.map[constant.ty].size > 1,
                    }
                }
                (shown, Some(truth)) => {
                    let shown = machine.read(0, &Location::Constant(shown.clone()), 1).ok().flatten();
                    shown.is_some_and(|shown| self.twin.are_equal(&shown, truth))
                }
            };
            is_wrong |= !is_true;
        }
        if is_wrong {
            self.found.report(
                self.map,
                Check::Comparison,
                None,
                format!("the constant `{}` has a wrong value", constant.name),
            );
        }
    }
}

/// Whether two names are of one type. A declaration may say `bytes16` where the compiler says `bits128`.
fn is_same_name(a: &str, b: &str) -> bool {
    let in_bits = |name: &str| -> Vec<String> {
        let spell = |word: &str| match word.strip_prefix("bytes").and_then(|count| count.parse::<u16>().ok()) {
            Some(bytes) => format!("bits{}", 8 * u32::from(bytes)),
            None => word.to_owned(),
        };
        let letters: Vec<char> = name.chars().collect();
        let words = letters.chunk_by(|a, b| a.is_alphanumeric() && b.is_alphanumeric());
        words.map(|word| spell(&String::from_iter(word))).collect()
    };
    in_bits(a) == in_bits(b)
}
