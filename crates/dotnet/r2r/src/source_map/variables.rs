//! A method's scopes, parameters and locals, with their types and where the variable records put them.

use std::collections::BTreeMap;

use stackmark_cil::Primitive;
use stackmark_map::{
    Extent, FunctionId, Location, LocationRange, Parameter, Piece, Point, Scope, ScopeId, ScopeKind, Type, TypeId,
    TypeKind, Variable,
};

use super::{Builder, Scopes};
use crate::{Declaration, Disassembly, Home, Place, Result, Shape, VariableNumber, VariableRecord, VariableType};

impl Builder<'_, '_> {
    pub(super) fn declare(
        &mut self,
        declaration: &Declaration<'_, '_>,
        function: FunctionId,
        scopes: &mut Scopes,
        disassembly: &Disassembly,
        records: &[VariableRecord],
    ) -> Result<()> {
        let variables = declaration.variables()?;
        let first_local = variables.iter().filter(|variable| variable.parameter).count();
        // Without a PDB every local is shown by its number. With one, those that it does not name are temporaries.
        let shown = if declaration.pdb()?.is_some() { first_local } else { variables.len() };
        let mut named: Vec<_> =
            (0..shown).map(|number| (number, variables[number].label(), scopes.function())).collect();
        for block in declaration.scopes()? {
            let kind = ScopeKind::Block { parent: scopes.innermost(&block.range) };
            let scope = ScopeId::push(&mut self.tables.scopes, Scope { kind, span: None });
            scopes.0.push((block.range, scope));
            let locals = block.variables.iter().filter(|local| !local.hidden);
            named.extend(locals.map(|local| (first_local + usize::from(local.slot), local.name.to_owned(), scope)));
        }

        self.tables[function].returns = Some(self.type_id(&declaration.result_type()?));
        for (number, name, scope) in named {
            let Some(variable) = variables.get(number) else { continue };
            let ty = self.type_id(&variable.ty);
            if variable.parameter {
                self.tables[function].parameters.push(Parameter { name: name.clone(), ty });
            }
            let own = records.iter().filter(|record| record.variable == VariableNumber::Il(number as u32));
            let pieces = self.pieces(own, self.tables[ty].size, disassembly)?;
            self.tables.variables.push(Variable {
                parameter: variable.parameter,
                pieces,
                ..Variable::new(name, ty, Some(scope))
            });
        }
        Ok(())
    }

    /// A struct's size is the runtime's to decide, and is given as 0.
    fn type_id(&mut self, ty: &VariableType) -> TypeId {
        use Primitive::*;
        if let Some(&id) = self.types.get(ty) {
            return id;
        }
        let size = ty.shape.size(self.image.layout().architecture.pointer_size()).unwrap_or(0);
        let integer = |signed| TypeKind::Integer { bits: Some(8 * size), signed };
        let kind = match &ty.shape {
            Shape::Primitive(Void) => TypeKind::Void,
            Shape::Primitive(Boolean) => TypeKind::Bool,
            Shape::Primitive(Char) => TypeKind::Char,
            Shape::Primitive(SByte | Int16 | Int32 | Int64 | IntPtr) => integer(true),
            Shape::Primitive(Byte | UInt16 | UInt32 | UInt64 | UIntPtr) => integer(false),
            Shape::Primitive(Single | Double) => TypeKind::Float,
            Shape::Primitive(String) => TypeKind::String,
            Shape::Primitive(Object) | Shape::Object => TypeKind::Object { fields: Vec::new() },
            Shape::Primitive(TypedReference) | Shape::Value => TypeKind::Opaque,
            Shape::Array(element) => TypeKind::Array { element: self.type_id(element) },
            Shape::ByRef(target) | Shape::Pointer(target) => TypeKind::Pointer { target: self.type_id(target) },
        };
        let id = TypeId::push(&mut self.tables.types, Type { name: ty.name.clone(), size, kind });
        self.types.insert(ty.clone(), id);
        id
    }

    fn pieces<'r>(
        &self,
        records: impl Iterator<Item = &'r VariableRecord>,
        size: u32,
        disassembly: &Disassembly,
    ) -> Result<Vec<Piece>> {
        let word = self.image.layout().architecture.pointer_size();
        let whole = Extent { offset: 0, size };
        let mut ranges: BTreeMap<Extent, Vec<LocationRange>> = BTreeMap::new();
        for record in records {
            let parts = match self.image.home(record.location)? {
                Home::Whole(place) => vec![(whole, location(place))],
                Home::Behind(place) => vec![(whole, Location::Indirect { address: location(place).into(), offset: 0 })],
                Home::Split(low, high) => {
                    // The halves of a 128-bit integer are two i64 locals, whatever a pointer is.
                    let size = if matches!(low, Place::Local(_)) { 8 } else { word };
                    vec![(Extent { offset: 0, size }, location(low)), (Extent { offset: size, size }, location(high))]
                }
            };
            // A range runs on through funclets, and each of those is a unit of its own on wasm.
            for code in &disassembly.functions {
                let [start, end] =
                    [record.range.start, record.range.end].map(|edge| Point::first(code.position_from(edge)));
                for (extent, location) in parts.iter().filter(|_| start < end) {
                    ranges.entry(*extent).or_default().push(LocationRange { start, end, location: location.clone() });
                }
            }
        }
        Ok(ranges.into_iter().map(|(extent, ranges)| Piece { extent, ranges: disjoint(ranges) }).collect())
    }
}

fn location(place: Place) -> Location {
    match place {
        Place::Local(local) => Location::Local(local.index),
        Place::Frame(offset) => Location::Frame(offset),
        Place::Register(name) => Location::Register(name),
        Place::Stack(base, offset) => Location::Indirect { address: Location::Register(base).into(), offset },
    }
}

/// Where ranges overlap the variable is in both places, so the later one can wait for the earlier one to end.
fn disjoint(mut ranges: Vec<LocationRange>) -> Vec<LocationRange> {
    ranges.sort_by_key(|range| range.start);
    let mut covered = None;
    ranges.retain_mut(|range| {
        range.start = range.start.max(covered.unwrap_or(range.start));
        covered = covered.max(Some(range.end));
        range.start < range.end
    });
    ranges
}
