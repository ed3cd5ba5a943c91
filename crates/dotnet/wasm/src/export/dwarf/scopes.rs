//! Subprograms, inlined calls, blocks and their variables.
//!
//! Each wasm function is a subprogram, since each has its own local for the frame. So a funclet repeats the scopes and
//! variables of its method, as far as they reach into it.

use std::collections::BTreeMap;
use std::ops::Range;

use gimli::write::{Address, AttributeValue, Expression, UnitEntryId};
use rustc_hash::FxHashMap;
use stackmark_map::{FunctionId, Location, ScopeId, ScopeKind, Span, TypeKind, Variable};

use super::Writer;
use crate::export::ExportError;
use crate::export::code::PARENT_FRAME;
use crate::export::rows::Unit;

/// Some code of a scope, and what the scope's own function is doing there.
type Stretch = (Range<u32>, Option<Span>);

impl Writer<'_> {
    pub(super) fn subprogram(&mut self, unit: &Unit<'_>) -> Result<(), ExportError> {
        let map = self.map;
        let method_of = |scope| map.scope_chain(scope).last();
        let Some(method) = unit.rows.iter().find_map(|row| method_of(row.scope?)) else { return Ok(()) };

        // A scope comes after its parent, so this order writes each entry after the one that holds it.
        let mut scopes: BTreeMap<ScopeId, Vec<Stretch>> = BTreeMap::new();
        let ends = unit.rows.iter().skip(1).map(|row| row.offset).chain([unit.function.range.len() as u32]);
        for (row, end) in unit.rows.iter().zip(ends) {
            let innermost = row.scope.filter(|&scope| method_of(scope) == Some(method)).unwrap_or(method);
            let mut span = row.span;
            for scope in map.scope_chain(innermost) {
                scopes.entry(scope).or_default().push((row.offset..end, span));
                if let ScopeKind::Inlined { call_site, .. } = map[scope].kind {
                    span = Some(call_site);
                }
            }
        }

        let mut entries = FxHashMap::default();
        for (scope, stretches) in scopes {
            let entry = match map[scope].kind {
                ScopeKind::Function { function } => {
                    let is_root = self.roots.insert(scope);
                    let mut frame = Expression::new();
                    frame.op_wasm_local(if is_root { unit.function.frame_local()? } else { PARENT_FRAME });
                    frame.op(gimli::DW_OP_stack_value);
                    let entry = self.declare(function);
                    self.set(entry, gimli::DW_AT_frame_base, AttributeValue::Exprloc(frame));
                    entry
                }
                ScopeKind::Inlined { function, parent, call_site } => {
                    self.inlined(entries[&parent], function, call_site)
                }
                ScopeKind::Block { parent } => self.add(entries[&parent], gimli::DW_TAG_lexical_block, ""),
            };
            let code = joined(stretches.iter().map(|(code, _)| code));
            let addresses = code.iter().map(|code| self.address(unit, code.start)..self.address(unit, code.end));
            self.cover(entry, &Vec::from_iter(addresses));
            entries.insert(scope, entry);
            for &variable in map.variables_of(Some(scope)) {
                let variable = &map[variable];
                let entry = self.variable(entry, &variable.name, variable);
                // Before a local is first assigned, its place holds zeros or what the loop's last turn left there.
                let is_assigned = |span: &Option<Span>| {
                    variable.visible_from.is_none_or(|from| span.is_some_and(|it| from <= it.start))
                };
                let assigned = joined(stretches.iter().filter(|(_, span)| is_assigned(span)).map(|(code, _)| code));
                if let Some(list) = self.location_list(variable, unit, &assigned) {
                    let list = self.dwarf.unit.locations.add(list);
                    self.set(entry, gimli::DW_AT_location, AttributeValue::LocationListRef(list));
                }
            }
        }
        Ok(())
    }

    fn declare(&mut self, function: FunctionId) -> UnitEntryId {
        let function = &self.map[function];
        // A debugger finds a function by either name, and shows the full one.
        let entry = self.add(self.dwarf.unit.root(), gimli::DW_TAG_subprogram, split_name(&function.name).1);
        self.set_text(entry, gimli::DW_AT_linkage_name, &function.name);
        self.set_place(entry, function.span, [gimli::DW_AT_decl_file, gimli::DW_AT_decl_line]);
        if let Some(returns) = function.returns {
            self.set_type(entry, returns);
        }
        entry
    }

    fn inlined(&mut self, parent: UnitEntryId, function: FunctionId, call_site: Span) -> UnitEntryId {
        let origin = self.abstract_functions.get(&function).copied().unwrap_or_else(|| {
            let origin = self.declare(function);
            self.set(origin, gimli::DW_AT_inline, AttributeValue::Inline(gimli::DW_INL_inlined));
            self.abstract_functions.insert(function, origin);
            origin
        });
        let entry = self.add(parent, gimli::DW_TAG_inlined_subroutine, "");
        self.set(entry, gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(origin));
        if self.set_place(entry, Some(call_site), [gimli::DW_AT_call_file, gimli::DW_AT_call_line]) {
            self.set_number(entry, gimli::DW_AT_call_column, call_site.start.column);
        }
        entry
    }

    fn variable(&mut self, parent: UnitEntryId, name: &str, variable: &Variable) -> UnitEntryId {
        let tag = if variable.parameter { gimli::DW_TAG_formal_parameter } else { gimli::DW_TAG_variable };
        let entry = self.add(parent, tag, name);
        self.set_place(entry, variable.span, [gimli::DW_AT_decl_file, gimli::DW_AT_decl_line]);
        let mut ty = variable.ty;
        for (target, _) in self.indirections(ty) {
            ty = target;
        }
        self.set_type(entry, ty);
        entry
    }

    /// Static fields, each in namespaces that spell its class: `Shop.Order.count` is `Shop::Order::count`.
    pub(super) fn statics(&mut self) {
        let map = self.map;
        let mut namespaces = FxHashMap::default();
        for variable in map.variables_of(None).iter().map(|&variable| &map[variable]) {
            let Some(Location::Memory(address)) = variable.home else { continue };
            if matches!(map[variable.ty].kind, TypeKind::Indirect { .. }) {
                continue;
            }
            let (path, name) = split_name(&variable.name);
            let parent = path.into_iter().fold(self.dwarf.unit.root(), |parent, name| {
                *namespaces.entry((parent, name)).or_insert_with(|| self.add(parent, gimli::DW_TAG_namespace, name))
            });
            let entry = self.variable(parent, name, variable);
            let mut location = Expression::new();
            location.op_addr(Address::Constant(address.into()));
            self.set(entry, gimli::DW_AT_location, AttributeValue::Exprloc(location));
        }
    }

    /// Says whether the place is in a source that can be shown.
    fn set_place(&mut self, entry: UnitEntryId, span: Option<Span>, [file, line]: [gimli::DwAt; 2]) -> bool {
        let Some(span) = span.filter(|span| !self.map[span.file].library) else { return false };
        self.set(entry, file, AttributeValue::FileIndex(Some(self.files[span.file.index()])));
        self.set_number(entry, line, span.start.line);
        true
    }
}

/// The namespaces and classes in a full name, and its last part.
fn split_name(name: &str) -> (Vec<&str>, &str) {
    let mut depth = 0;
    let mut path = Vec::from_iter(name.split(|character| {
        depth += i32::from(character == '<') - i32::from(character == '>');
        character == '.' && depth == 0
    }));
    let last = path.pop().unwrap_or_default();
    (path, last)
}

/// Ascending ranges, with those that touch made one.
fn joined<'r>(ranges: impl Iterator<Item = &'r Range<u32>>) -> Vec<Range<u32>> {
    let mut ranges: Vec<_> = ranges.cloned().collect();
    ranges.dedup_by(|next, last| {
        let touches = next.start == last.end;
        last.end = if touches { next.end } else { last.end };
        touches
    });
    ranges
}
