//! Picking what to change, and a plausible wrong value for it.

use std::collections::HashSet;
use std::sync::Arc;

use stackmark_map::{
    Constant, Extent, FileId, FunctionId, Location, LocationRange, Point, Position, ScopeId, SourceMap, Span, Tables,
    Type, TypeDeclaration, TypeId, TypeKind, Variable, VariableId,
};

/// How many entries away a neighbour may be.
const NEAR: usize = 3;

/// A true map, with what is worth changing in it. Most of a map of C# is about library code that never runs.
pub struct Material {
    pub map: Arc<SourceMap>,
    /// The instructions, in order.
    positions: Vec<Position>,
    /// The types that the tools show in the runs, and those of the program's interface.
    types: Vec<TypeId>,
    /// The scopes that have marks, and those around them.
    scopes: Vec<ScopeId>,
}

impl Material {
    pub fn new(map: Arc<SourceMap>, mut positions: Vec<Position>, shown_types: &HashSet<String>) -> Self {
        positions.sort();
        let all = (0..map.types.len()).map(TypeId::from_index);
        let mut types: Vec<_> = all.filter(|&ty| shown_types.contains(&map[ty].name)).collect();
        let embedded: Vec<_> = types.iter().flat_map(|&ty| map[ty].kind.embedded()).collect();
        types.extend(embedded.iter().chain(&map.interface.storage).chain(&map.interface.incoming));
        types.sort();
        types.dedup();
        let mut scopes: Vec<_> = map.marks.iter().flat_map(|mark| map.scope_chain(mark.scope)).collect();
        scopes.sort();
        scopes.dedup();
        Self { map, positions, types, scopes }
    }
}

pub struct Dice<'a> {
    /// The true map.
    pub map: &'a SourceMap,
    material: &'a Material,
    random: fastrand::Rng,
}

impl<'a> Dice<'a> {
    pub fn new(material: &'a Material, seed: u64) -> Self {
        Self { map: &material.map, material, random: fastrand::Rng::with_seed(seed) }
    }

    pub fn pick<T>(&mut self, all: impl IntoIterator<Item = T>) -> Option<T> {
        self.random.choice(Vec::from_iter(all))
    }

    pub fn other<T: PartialEq>(&mut self, own: T, all: impl IntoIterator<Item = T>) -> Option<T> {
        self.pick(all.into_iter().filter(|it| *it != own))
    }

    /// An entry of a sorted list that is close to `own`.
    pub fn near<T: Ord + Copy>(&mut self, own: T, sorted: &[T]) -> Option<T> {
        let index = sorted.partition_point(|&it| it < own);
        self.other(own, sorted[index.saturating_sub(NEAR)..sorted.len().min(index + NEAR + 1)].iter().copied())
    }

    pub fn remove_one<T>(&mut self, list: &mut Vec<T>) -> Option<T> {
        Some(list.remove(self.pick(0..list.len())?))
    }

    pub fn two<'l, T>(&mut self, list: &'l mut [T]) -> Option<[&'l mut T; 2]> {
        let first = self.pick(0..list.len())?;
        let second = self.other(first, 0..list.len())?;
        list.get_disjoint_mut([first, second]).ok()
    }

    pub fn flip(&self, flag: &mut bool) {
        *flag = !*flag;
    }

    /// Adds or takes a little. It may be an index, or a count of bytes.
    pub fn nudge<T: Copy + Into<i64> + TryFrom<i64>>(&mut self, number: &mut T) -> Option<()> {
        let distance: i64 = self.pick([-8, -4, -2, -1, -1, 1, 1, 2, 4, 8])?;
        *number = T::try_from((*number).into() + distance).ok()?;
        Some(())
    }

    pub fn nudge_decimal(&mut self, decimal: &mut String) -> Option<()> {
        let number: num_bigint::BigInt = decimal.parse().ok()?;
        *decimal = (number + self.pick([-1_i32, 1, 97])?).to_string();
        Some(())
    }

    pub fn nudge_extent(&mut self, extent: &mut Extent) -> Option<()> {
        if self.random.bool() { self.nudge(&mut extent.offset) } else { self.nudge(&mut extent.size) }
    }

    /// Gives it one of the other names, or else one that the program does not have.
    pub fn rename<'n>(&mut self, name: &mut String, others: impl IntoIterator<Item = &'n String>) {
        match self.other(name.clone(), others.into_iter().cloned()) {
            Some(other) if self.random.u8(..4) > 0 => *name = other,
            _ => name.push('x'),
        }
    }

    /// Any of the four wrong spans below.
    pub fn displace(&mut self, span: &mut Span) -> Option<()> {
        *span = match self.random.u8(..6) {
            0 | 1 => self.on_other_line(*span),
            2 => self.with_other_column(*span),
            3 => self.in_other_file(*span),
            _ => self.neighbouring_span(*span),
        }?;
        Some(())
    }

    pub fn on_other_line(&mut self, mut span: Span) -> Option<Span> {
        let distance = self.pick([-3, -2, -1, -1, 1, 1, 2, 3])?;
        span.start.line = span.start.line.checked_add_signed(distance).filter(|&line| line > 0)?;
        span.end.line = span.end.line.checked_add_signed(distance)?;
        Some(span)
    }

    pub fn with_other_column(&mut self, mut span: Span) -> Option<Span> {
        let edge = if self.random.bool() { &mut span.start } else { &mut span.end };
        self.nudge(&mut edge.column)?;
        Some(span)
    }

    pub fn in_other_file(&mut self, span: Span) -> Option<Span> {
        Some(Span { file: self.other(span.file, (0..self.map.files.len()).map(FileId::from_index))?, ..span })
    }

    /// Real source, which another mark has.
    pub fn neighbouring_span(&mut self, span: Span) -> Option<Span> {
        let mut spans: Vec<_> = self.map.marks.iter().map(|mark| mark.span).collect();
        spans.sort();
        spans.dedup();
        self.near(span, &spans)
    }

    pub fn neighbouring_position(&mut self, position: Position) -> Option<Position> {
        self.near(position, &self.material.positions).filter(|other| other.unit == position.unit)
    }

    /// The point of a nearby mark of the same unit, on one side of `point`.
    pub fn point_beside(&mut self, point: Point, is_later: bool) -> Option<Point> {
        let marks = (0..self.map.marks.len()).map(stackmark_map::MarkId::from_index);
        let mut points: Vec<_> = marks.map(|mark| self.map.point_of(mark)).collect();
        points.retain(|it| it.position.unit == point.position.unit && if is_later { *it > point } else { *it < point });
        self.near(point, &points)
    }

    pub fn scope(&mut self) -> Option<ScopeId> {
        self.pick(self.material.scopes.iter().copied())
    }

    pub fn neighbouring_scope(&mut self, scope: ScopeId) -> Option<ScopeId> {
        self.near(scope, &self.material.scopes)
    }

    /// One that has source of the user's, whether or not it has code.
    pub fn function(&mut self) -> Option<FunctionId> {
        let (map, all) = (self.map, (0..self.map.functions.len()).map(FunctionId::from_index));
        self.pick(all.filter(|&id| map[id].span.is_some_and(|span| !map[span.file].library)))
    }

    /// Another variable of the same frame of the machine, or another global.
    pub fn neighbour_of(&mut self, variable: VariableId) -> Option<VariableId> {
        let map = self.map;
        let frame = |id: VariableId| map.scope_chain(map[id].scope?).last();
        self.other(variable, self.variables().filter(|&id| frame(id) == frame(variable)))
    }

    pub fn variable(&mut self, fits: impl Fn(&Variable) -> bool) -> Option<VariableId> {
        let map = self.map;
        self.pick(self.variables().filter(|&id| fits(&map[id])))
    }

    fn variables(&self) -> impl Iterator<Item = VariableId> + use<> {
        (0..self.map.variables.len()).map(VariableId::from_index)
    }

    pub fn range<'t>(
        &mut self,
        tables: &'t mut Tables,
        fits: impl Fn(&Location) -> bool,
    ) -> Option<&'t mut LocationRange> {
        let pieces = tables.variables.iter_mut().flat_map(|variable| &mut variable.pieces);
        self.pick(pieces.flat_map(|piece| &mut piece.ranges).filter(|range| fits(&range.location)))
    }

    /// Of all the locations of locals and globals, and the addresses within those, a part that `select` gives.
    pub fn in_location<'t, T>(
        &mut self,
        tables: &'t mut Tables,
        select: impl Fn(&'t mut Location) -> Option<T>,
    ) -> Option<T> {
        let mut all = Vec::new();
        for Variable { home, pieces, .. } in &mut tables.variables {
            let ranges = pieces.iter_mut().flat_map(|piece| &mut piece.ranges);
            all.extend(ranges.map(|range| &mut range.location).chain(home).filter_map(&select));
        }
        self.pick(all)
    }

    /// Moves it to a place of the same sort nearby.
    pub fn shift(&mut self, location: &mut Location) -> Option<()> {
        use Location::*;
        match location {
            Stack(index) | StackTop(index) | Global(index) | Local(index) | Memory(index) => self.nudge(index),
            Context(path) => self.nudge(path.last_mut()?),
            Frame(offset) | Indirect { offset, .. } => self.nudge(offset),
            Register(_) => None,
            Constant(constant) => self.alter(constant),
        }
    }

    pub fn alter(&mut self, constant: &mut Constant) -> Option<()> {
        match constant {
            Constant::Null => *constant = self.integer(),
            Constant::Integer(decimal) => self.nudge_decimal(decimal)?,
            Constant::Bytes(bytes) => *self.pick(bytes)? ^= 1 << self.random.u8(..8),
            Constant::Bits(bits) => bits.push('1'),
            Constant::Text(text) => text.push('x'),
        }
        Some(())
    }

    pub fn integer(&mut self) -> Constant {
        Constant::Integer(self.random.i32(-1..100).to_string())
    }

    /// Has it name another type, of the same size if there is one.
    pub fn retype(&mut self, ty: &mut TypeId) -> Option<()> {
        let (map, own, all) = (self.map, *ty, self.material.types.iter().copied());
        let alike = self.other(own, all.clone().filter(|&other| map[other].size == map[own].size));
        *ty = alike.or_else(|| self.other(own, all))?;
        Some(())
    }

    pub fn is_shown(&self, ty: TypeId) -> bool {
        self.material.types.binary_search(&ty).is_ok()
    }

    pub fn type_id(&mut self) -> Option<TypeId> {
        self.pick(self.material.types.iter().copied())
    }

    pub fn ty<'t>(&mut self, tables: &'t mut Tables) -> Option<&'t mut Type> {
        Some(&mut tables[self.type_id()?])
    }

    /// Of all the types that are shown, a part that `select` gives.
    pub fn in_type<'t, T>(
        &mut self,
        tables: &'t mut Tables,
        select: impl Fn(&'t mut TypeKind) -> Option<T>,
    ) -> Option<T> {
        let shown = (0..).map(TypeId).zip(&mut tables.types).filter(|(id, _)| self.is_shown(*id));
        let parts: Vec<_> = shown.filter_map(|(_, ty)| select(&mut ty.kind)).collect();
        self.pick(parts)
    }

    /// One of the user's.
    pub fn declaration<'t>(&mut self, tables: &'t mut Tables) -> Option<&'t mut TypeDeclaration> {
        self.pick(tables.heap.declarations.iter_mut().filter(|declaration| !declaration.library))
    }
}

/// A closure that gives some fields of a value that matches a pattern.
macro_rules! part {
    ($pattern:pat => $part:expr) => {
        |whole| match whole {
            $pattern => Some($part),
            _ => None,
        }
    };
}
pub(super) use part;
