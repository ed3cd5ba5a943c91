//! Tolk's types as the source spells them, and the names that the compiler gives to their stack entries.
//!
//! A union or a generic type is left unresolved: its layout depends on choices that only the compiler knows.

use std::collections::HashMap;

use stackmark_map::{Field, TypeId, TypeKind};

use crate::producers::tolk_source::files::Sources;
use crate::syntax::routine::{Layout, Types};
use crate::syntax::tolk::spelling::{outside_brackets, primitive};
use crate::syntax::tolk::{Function, Kind, Node};

/// How many types within types are followed. It also ends a cycle.
const DEPTH: u32 = 16;

pub(super) struct Layouts<'a> {
    /// Structs, aliases and enums, each with its file's text.
    declared: HashMap<&'a str, (&'a Node, &'a str)>,
    /// By receiver and name.
    functions: HashMap<(Option<&'a str>, &'a str), (Function<'a>, &'a str)>,
    resolved: HashMap<&'a str, Option<Resolved>>,
}

#[derive(Clone)]
struct Resolved {
    ty: TypeId,
    /// Each entry's suffix, and whether null is no value of it.
    entries: Vec<(String, bool)>,
}

impl<'a> Layouts<'a> {
    pub fn of(sources: &'a Sources) -> Self {
        let (mut declared, mut functions) = (HashMap::new(), HashMap::new());
        for file in &sources.files {
            let text = file.text();
            let types =
                file.tree.children.iter().filter(|it| matches!(it.kind, Kind::Struct | Kind::TypeAlias | Kind::Enum));
            declared.extend(types.filter_map(|node| Some((node.name(text)?, (node, text)))));
            let key =
                |function: &Function<'a>| Some((function.receiver.map(|it| it.text(text)), function.name.name(text)?));
            functions.extend(file.tree.functions().filter_map(|function| Some((key(&function)?, (function, text)))));
        }
        // A handler's parameter is no struct on the stack.
        declared.retain(|name, _| !name.starts_with("InMessage"));
        Self { declared, functions, resolved: HashMap::new() }
    }

    /// The layout of a variable. If it `may_be_lazy`, a null may only hold the place of a field that is not loaded.
    pub fn layout(&mut self, spelling: Option<&'a str>, may_be_lazy: bool, types: &mut Types) -> Layout {
        match spelling.and_then(|spelling| self.resolve(spelling, DEPTH, types)) {
            Some(Resolved { ty, entries }) => {
                let trusted =
                    |(suffix, is_never_null): (String, bool)| (is_never_null || !may_be_lazy).then_some(suffix);
                Layout::Typed { ty, suffixes: entries.into_iter().map(trusted).collect() }
            }
            None if may_be_lazy => Layout::Typed { ty: types.raw(spelling.unwrap_or("unknown")), suffixes: Vec::new() },
            None => Layout::Observed { whole: types.raw(spelling.unwrap_or("unknown")), part: types.raw("unknown") },
        }
    }

    /// A global of several entries is kept as one tuple, which is shown raw unless its type is resolved.
    pub fn global(&mut self, spelling: &'a str, types: &mut Types) -> TypeId {
        self.resolve(spelling, DEPTH, types).map_or_else(|| types.raw(spelling), |resolved| resolved.ty)
    }

    /// The type of an expression, where some declaration spells it out.
    pub fn spelling_of(&self, value: &'a Node, text: &'a str) -> Option<&'a str> {
        let (mut value, mut text) = (value, text);
        for _ in 0..DEPTH {
            let callee = match value.kind {
                Kind::Integer => return Some("int"),
                Kind::Bool(_) => return Some("bool"),
                Kind::Object => return Some(value.child(0)?.text(text)),
                Kind::As => return Some(value.child(1)?.text(text)),
                Kind::Lazy => {
                    value = value.child(0)?;
                    continue;
                }
                Kind::Call => value.child(0)?,
                _ => return None,
            };
            let receiver = callee.child(0).filter(|_| callee.kind == Kind::Member).map(|it| it.text(text));
            let name = value.callee_name()?.name(text)?;
            if receiver.is_some_and(|it| self.declared.contains_key(it)) && ["fromCell", "fromSlice"].contains(&name) {
                return receiver;
            }
            let &(function, its_text) = self.functions.get(&(receiver, name))?;
            match (function.node.child(3), function.body.children.as_slice()) {
                (Some(returns), _) => return Some(returns.text(its_text)),
                (None, [only]) if only.kind == Kind::Return => (value, text) = (only.child(0)?, its_text),
                _ => return None,
            }
        }
        None
    }

    fn resolve(&mut self, spelling: &'a str, depth: u32, types: &mut Types) -> Option<Resolved> {
        let spelling = spelling.trim();
        if let Some(known) = self.resolved.get(spelling) {
            return known.clone();
        }
        let resolved = self.resolve_anew(spelling, depth.checked_sub(1)?, types);
        self.resolved.insert(spelling, resolved.clone());
        resolved
    }

    fn resolve_anew(&mut self, spelling: &'a str, depth: u32, types: &mut Types) -> Option<Resolved> {
        if outside_brackets(spelling, b'|').len() > 1 || spelling.contains("->") {
            return None;
        } else if let Some(kind) = primitive(spelling) {
            let is_never_null = kind != TypeKind::Opaque;
            return Some(Resolved { ty: types.add(spelling, 1, kind), entries: vec![(String::new(), is_never_null)] });
        } else if let Some(inner) = spelling.strip_suffix('?') {
            let inner = types.add(inner, 1, primitive(inner)?);
            let ty = types.add(spelling, 1, TypeKind::Nullable { inner });
            return Some(Resolved { ty, entries: vec![(String::new(), false)] });
        } else if let Some(items) = spelling.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
            let items: Vec<_> = (0..).map(|index: u32| index.to_string()).zip(outside_brackets(items, b',')).collect();
            let (fields, entries) = self.fields(&items, depth, types).filter(|_| items.len() > 1)?;
            return Some(Resolved {
                ty: types.add(spelling, entries.len() as u32, TypeKind::Tensor { fields }),
                entries,
            });
        }

        let &(node, text) = self.declared.get(spelling)?;
        match node.kind {
            Kind::Enum => Some(Resolved { ty: types.raw(spelling), entries: vec![(String::new(), false)] }),
            Kind::TypeAlias => {
                let Resolved { ty: target, entries } = self.resolve(node.child(1)?.text(text), depth, types)?;
                let kind = TypeKind::Alias { target, custom_serializer: false };
                Some(Resolved { ty: types.add(spelling, entries.len() as u32, kind), entries })
            }
            _ => {
                let field = |field: &'a Node| Some((field.name(text)?.to_owned(), field.child(1)?.text(text)));
                let declared = node.children.iter().filter(|it| it.kind == Kind::StructField);
                let declared = declared.map(field).collect::<Option<Vec<_>>>()?;
                let (fields, mut entries) = self.fields(&declared, depth, types)?;
                if let [only] = &fields[..] {
                    // The compiler leaves out the name of a struct's only field.
                    entries.iter_mut().for_each(|(suffix, _)| suffix.replace_range(..=only.name.len(), ""));
                }
                let kind = TypeKind::Struct { fields, prefix: None, custom_serializer: false };
                Some(Resolved { ty: types.add(spelling, entries.len() as u32, kind), entries })
            }
        }
    }

    #[expect(clippy::type_complexity, reason = "the two lists are built side by side")]
    fn fields(
        &mut self,
        declared: &[(String, &'a str)],
        depth: u32,
        types: &mut Types,
    ) -> Option<(Vec<Field>, Vec<(String, bool)>)> {
        let (mut fields, mut entries) = (Vec::new(), Vec::new());
        for (name, spelling) in declared {
            let inner = self.resolve(spelling, depth, types)?;
            fields.push(Field { name: name.clone(), ty: inner.ty, offset: entries.len() as u32 });
            entries.extend(
                inner.entries.into_iter().map(|(suffix, is_never_null)| (format!(".{name}{suffix}"), is_never_null)),
            );
        }
        Some((fields, entries))
    }
}
