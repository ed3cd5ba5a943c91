//! Variables and local constants against the PDB's scopes, and their locations against the ReadyToRun records.

use std::collections::HashSet;

use stackmark_cil::IlOffset;
use stackmark_map::{Location, Mark, MarkKind, Point, Position, TypeKind, Variable, VariableId, ViewKind};

use super::{Checker, Declared, Method, names};

impl Method {
    fn declared<'m>(&'m self, name: &'m str, il: IlOffset) -> impl Iterator<Item = &'m Declared> {
        self.variables.iter().filter(move |declared| declared.name == name && declared.scope.contains(&il))
    }
}

impl<'a> Checker<'a> {
    pub(super) fn check_variables(&mut self) {
        let (map, mut seen) = (self.map, HashSet::new());
        for mark in map.marks.iter().filter(|mark| mark.kind == MarkKind::Statement) {
            let frame = map.source_frames_in(mark.scope, Some(mark.span))[0];
            let points = self.points_at(mark.span).unwrap_or_default();
            let places: Vec<_> = points.iter().map(|&(method, il)| (self.method(method), il)).collect();
            for id in map.visible_variables(&frame) {
                if !places.is_empty() && seen.insert((id, mark.span)) {
                    self.check_declaration(mark, &map[id], &places);
                }
                if !frame.inlined && !self.is_hoisted(&map[id]) {
                    self.check_location(mark, id, &places);
                }
            }
        }

        for constant in map.constants.iter().filter(|_| self.result.unchecked_files.is_empty()).collect::<Vec<_>>() {
            let Some(scope) = constant.scope.and_then(|scope| map[scope].span) else { continue };
            // A lambda sees the constants of the methods around it.
            let file = self.documents[scope.file.index()];
            let methods =
                self.symbols.methods.iter().filter(|it| it.points.iter().any(|point| Some(point.1.file) == file));
            let fits = methods
                .flat_map(|it| &it.constants)
                .any(|it| it.name == constant.name && it.is_constant(map, constant));
            self.require(fits, None, || format!("the PDB has no such constant as `{}`", constant.name));
        }
    }

    /// `places` are the methods that have the mark's step, each with its offset there.
    fn check_declaration(&mut self, mark: &Mark, variable: &Variable, places: &[(&Method, IlOffset)]) {
        let (name, ty) = (&variable.name, &self.map[variable.ty].name);
        let mut declared = places.iter().flat_map(|&(method, il)| method.declared(name, il));
        let is_field = self.is_hoisted(variable) && (name == "this" || self.symbols.hoisted.contains(name));
        let fits = is_field || declared.any(|declared| names::is_same_type(ty, &declared.ty));
        self.require(fits, Some(mark.position), || format!("the PDB has no `{name}` of the type `{ty}` in scope"));
    }

    /// Whether it may be a field of a closure or a state machine.
    fn is_hoisted(&self, variable: &Variable) -> bool {
        matches!(self.map[variable.ty].kind, TypeKind::Indirect { .. })
            || self.map.heap.view_of(variable.ty) == Some(ViewKind::Captured)
    }

    /// The tables have only the method's own variables, and only those that are in one piece.
    fn check_location(&mut self, mark: &Mark, id: VariableId, places: &[(&Method, IlOffset)]) {
        let (map, position) = (self.map, mark.position);
        let Some(compiled) = self.symbols.compiled.get(&position.unit) else { return };
        let (copy, function) = map.function_around(mark.scope);
        // One that is inlined into a method without source stands in for that.
        let root = map.site(Position::at(position.unit, 0)).and_then(|site| site.scope);
        if root.and_then(|scope| map.scope_chain(scope).last()) != Some(copy) {
            return;
        }
        let [piece] = &map[id].pieces[..] else { return };
        let Some(location @ (Location::Local(_) | Location::Frame(_))) = piece.location_at(Point::last(position))
        else {
            return;
        };

        // An argument's number is known without the PDB.
        let name = &map[id].name;
        let own = self.own_method(position.unit);
        let own_places = places.iter().filter(|(method, _)| own.is_some_and(|own| std::ptr::eq(own, *method)));
        let number = match map[function].parameters.iter().position(|parameter| parameter.name == *name) {
            Some(index) if map[id].parameter && own.is_none() => Some(index as u32),
            _ => own_places.flat_map(|&(method, il)| method.declared(name, il)).last().map(|declared| declared.number),
        };
        let records = compiled.records.iter().filter(|(it, range, _)| Some(*it) == number && range.contains(&position));
        let homes: Vec<_> = records.map(|(_, _, home)| home).collect();
        if !homes.is_empty() {
            let message = || format!("the ReadyToRun tables have `{name}` in another place");
            self.require(homes.contains(&location), Some(position), message);
        }
    }
}
