//! Tolk's `const` and `enum` declarations, in every version.
//!
//! A value is kept as the stack would have it: a type of the map, and an entry for each place in that type's layout.

mod expressions;
mod literals;
mod types;

use std::collections::HashMap;

use stackmark_map::{NamedConstant, Type, TypeId};
use stackmark_tvm_asm::limits::descend;

use super::{Entry, named};
use crate::syntax::tolk::{Kind, Node};
use literals::Strings;

/// A node, and the text of its file.
type Syntax<'a> = (&'a Node, &'a str);

#[derive(Clone)]
struct Value {
    ty: TypeId,
    /// As many as the type has. One that is not known is `None`.
    entries: Vec<Option<Entry>>,
}

struct Evaluator<'a> {
    /// Constants and types, by name.
    declared: HashMap<&'a str, Syntax<'a>>,
    types: &'a mut Vec<Type>,
    strings: Strings,
    /// The constants that have been asked for. One that is being evaluated is `None`, so even a cycle would end.
    values: HashMap<&'a str, Option<Value>>,
    /// Likewise the types, by their spelling.
    resolved: HashMap<&'a str, Option<TypeId>>,
}

/// The constants among a program's top-level `declarations`, in order. Adds their types and every enum to `types`.
pub(crate) fn evaluate<'a>(
    declarations: impl Iterator<Item = Syntax<'a>>,
    version: &str,
    types: &'a mut Vec<Type>,
) -> Vec<NamedConstant> {
    let mut declared = Vec::new();
    for (node, text) in declarations {
        if matches!(node.kind, Kind::Constant | Kind::Enum | Kind::Struct | Kind::TypeAlias)
            && let Some(name) = node.name(text)
        {
            declared.push((name, (node, text)));
        }
    }
    let mut evaluator = Evaluator {
        declared: declared.iter().copied().collect(),
        types,
        strings: Strings::of(version),
        values: HashMap::new(),
        resolved: HashMap::new(),
    };

    let mut constants = Vec::new();
    for (name, (node, text)) in declared {
        match node.kind {
            // An expression can name `Color.Red` even if no variable is a `Color`.
            Kind::Enum => _ = evaluator.resolve(name),
            Kind::Constant => constants.push(match evaluator.constant(name) {
                Some(Value { ty, entries }) => named(name, ty, entries),
                None => {
                    let spelling = node.child(1).map_or("unknown", |ty| ty.text(text));
                    named(name, evaluator.resolve_or_opaque(spelling), [])
                }
            }),
            _ => {}
        }
    }
    constants
}

impl<'a> Evaluator<'a> {
    fn constant(&mut self, name: &'a str) -> Option<Value> {
        if let Some(known) = self.values.get(name) {
            return known.clone();
        }
        self.values.insert(name, None);
        let &(declaration, text) = self.declared.get(name).filter(|(node, _)| node.kind == Kind::Constant)?;
        let initializer = (declaration.child(2)?, text);
        let value = match declaration.child(1) {
            Some(ty) => {
                let ty = self.resolve(ty.text(text))?;
                self.value_as(initializer, ty)
            }
            None => self.value(initializer, None)?,
        };
        self.values.insert(name, Some(value.clone()));
        Some(value)
    }

    /// The value of an expression. `expected` is the type that a literal without one takes.
    fn value(&mut self, expression: Syntax<'a>, expected: Option<TypeId>) -> Option<Value> {
        descend(|| self.expression(expression, expected))
    }

    /// The value of an expression where a `ty` is wanted, with as much of it as is known.
    fn value_as(&mut self, expression: Syntax<'a>, ty: TypeId) -> Value {
        let value = self.value(expression, Some(ty));
        let entries = value.and_then(|value| self.convert(&value, ty));
        Value { ty, entries: entries.unwrap_or_else(|| self.unknown(ty)) }
    }

    fn unknown(&self, ty: TypeId) -> Vec<Option<Entry>> {
        vec![None; self.types[ty.index()].size as usize]
    }
}
