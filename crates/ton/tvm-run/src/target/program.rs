//! Code prepared so that a running machine can tell where it is.
//!
//! Every occurrence of a cell gets a copy of its own in memory, and the copy's address names its unit. Copies keep
//! their hashes, and gas goes by hash, so the run is the same as on the shared cells. Code that comes from a library
//! or from data is [linked](super::linking) in as further parts, and the machine is led into their copies too.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use stackmark_map::{Location, MapError, Position, ScopeId, SourceMap, Target, Type, TypeKind, UnitId};
use stackmark_tvm_asm::{LimitError, NodeId, Row, RowKind};
use tycho_types::cell::{Cell, CellSliceRange, DynCell, HashBytes};
use tycho_vm::OwnedCellSlice;

use super::part::Part;

/// The most stack entries that a value may take.
const MAX_SIZE: u64 = 1 << 16;

/// Why code cannot be run under a map.
#[derive(Debug, thiserror::Error)]
pub enum ProgramError {
    /// The code is too large once its cells are unshared.
    #[error(transparent)]
    Limit(#[from] LimitError),
    /// A cell cannot be built again from its contents.
    #[error("the code has a malformed cell: {0}")]
    Cell(#[from] tycho_types::error::Error),
    /// The map is for another kind of machine.
    #[error("the map is for {0:?} code, not for TVM")]
    OtherTarget(Target),
    /// The map was made for other code.
    #[error("the map is for other code: it has hash {map}, and the code has {code}")]
    OtherCode {
        /// The hash in the map.
        map: String,
        /// The code's hash.
        code: String,
    },
    /// The map has a type that no value on the stack can have.
    #[error("the map's type `{0}` is smaller than its fields, or takes more than {MAX_SIZE} stack entries")]
    Layout(String),
    /// The maps of the code's parts do not make one map.
    #[error(transparent)]
    Map(#[from] MapError),
    /// An invocation runs other code than the program's.
    #[error("the invocation runs code with hash {invocation}, and the program has {program}")]
    OtherInvocation {
        /// The hash of the code that would run.
        invocation: String,
        /// The program's hash.
        program: String,
    },
}

/// TVM code with its listing and, if it has one, its map.
#[derive(Clone, Debug)]
pub struct Program {
    /// The first is its own code.
    pub(super) parts: Vec<Arc<Part>>,
    /// Each of the others, by the code that it starts as.
    part_starting: FxHashMap<(HashBytes, CellSliceRange), Arc<Part>>,
    map: Option<Arc<SourceMap>>,
    unit_at: FxHashMap<usize, UnitId>,
    units: Vec<Unit>,
    /// The map's stack heights. Every read of a variable needs one, and a search took longer than the read.
    heights: FxHashMap<Position, u32>,
    /// How far from the top of the stack the map ever looks.
    pub(super) reach: u32,
}

/// What stepping needs of one unit, each list sorted.
#[derive(Clone, Debug, Default)]
struct Unit {
    /// Where continuations end, with the `end` of the innermost one.
    ends: Vec<(u32, u8)>,
    /// Each `PUSHCONT` that is the last instruction of a continuation, with that continuation's `end`.
    last_pushes: Vec<(u32, u8)>,
    /// Where the function that owns the code changes.
    owners: Vec<(Position, Option<ScopeId>)>,
    entries: Vec<(Position, ScopeId)>,
    /// Whether another part starts in what is data here.
    holds_part: bool,
}

fn address_of(cell: &DynCell) -> usize {
    std::ptr::from_ref(cell).addr()
}

impl Program {
    /// Code without a map: it has positions, but no frames.
    pub fn new(code: &Cell) -> Result<Self, ProgramError> {
        let mut program = Self {
            parts: Vec::new(),
            part_starting: FxHashMap::default(),
            map: None,
            unit_at: FxHashMap::default(),
            units: Vec::new(),
            heights: FxHashMap::default(),
            reach: 0,
        };
        program.add(Part::new(code, CellSliceRange::full(code.as_ref()), UnitId(0))?);
        Ok(program)
    }

    /// Code with its map, which is refused unless it has the code's hash.
    pub fn with_map(code: &Cell, map: Arc<SourceMap>) -> Result<Self, ProgramError> {
        Self::new(code)?.under(map)
    }

    /// Gives a map to a program that has none. If it has several parts, that is a [linked](Self::linked_map) one.
    pub fn under(self, map: Arc<SourceMap>) -> Result<Self, ProgramError> {
        let mut program = self;
        check_identity(program.code(), &map)?;
        if let Some(ty) = map.types.iter().find(|ty| !has_room(&map, ty)) {
            return Err(ProgramError::Layout(ty.name.clone()));
        }
        // Without source there is no telling whose continuation runs where. So all listed code counts as one function's,
        // and a frame follows the machine through it.
        let is_listed = |scope: ScopeId| map[scope].span.is_some_and(|span| map[span.file].is_listing());
        let first_listed = (0..map.scopes.len()).map(ScopeId::from_index).find(|&scope| is_listed(scope));
        let function = |scope| first_listed.filter(|_| is_listed(scope)).unwrap_or(scope);
        for site in &map.sites {
            program.heights.extend(site.stack_height.map(|height| (site.position, height)));
            let owner = site.scope.and_then(|scope| map.scope_chain(scope).last()).map(function);
            if let Some(unit) = program.units.get_mut(site.position.unit.0 as usize)
                && unit.owners.last().is_none_or(|&(_, previous)| previous != owner)
            {
                unit.owners.push((site.position, owner));
            }
        }
        for entry in map.entries() {
            if let Some(unit) = program.units.get_mut(entry.position.unit.0 as usize) {
                unit.entries.push((entry.position, function(entry.scope)));
            }
        }
        let ranges = map.variables.iter().flat_map(|variable| &variable.pieces).flat_map(|piece| &piece.ranges);
        let guards = map.marks.iter().filter_map(|mark| Some(&mark.guard.as_ref()?.location));
        let depths = ranges.map(|range| &range.location).chain(guards).filter_map(|location| match location {
            Location::StackTop(depth) => Some(depth.saturating_add(1)),
            _ => None,
        });
        program.reach = depths.max().unwrap_or(0);
        program.map = Some(map);
        Ok(program)
    }

    /// The root cell.
    pub fn code(&self) -> &Cell {
        self.parts[0].tree.root()
    }

    /// The map.
    pub fn map(&self) -> Option<&Arc<SourceMap>> {
        self.map.as_ref()
    }

    /// The rows of all parts, in reading order.
    pub(super) fn rows(&self) -> impl Iterator<Item = (Position, &Row)> {
        self.parts.iter().flat_map(|part| part.rows())
    }

    pub(super) fn cell(&self, unit: UnitId) -> Option<&Cell> {
        let after = self.parts.partition_point(|part| part.first_unit <= unit);
        self.parts[after - 1].cell(unit)
    }

    /// How many units its own code has. Those of other parts come after them.
    pub fn own_units(&self) -> usize {
        self.parts.get(1).map_or(self.unit_count(), |part| part.first_unit.0 as usize)
    }

    pub(super) fn unit_count(&self) -> usize {
        self.units.len()
    }

    /// Makes `code` a part, unless one starts as it already. From now on [`Self::locate`] leads into that part.
    pub(super) fn link(&mut self, code: &OwnedCellSlice) -> Result<Arc<Part>, ProgramError> {
        let start = (*code.cell().repr_hash(), code.range());
        let part = match self.part_starting.get(&start) {
            Some(part) => part.clone(),
            None => self.add(Part::new(code.cell(), code.range(), UnitId(self.units.len() as u32))?),
        };
        self.part_starting.insert(start, part.clone());
        if let Some(holder) = self.unit_at.get(&address_of(code.cell().as_ref())) {
            self.units[holder.0 as usize].holds_part = true;
        }
        Ok(part)
    }

    fn add(&mut self, part: Part) -> Arc<Part> {
        for node in part.tree.nodes() {
            self.unit_at.insert(address_of(part.tree.cell(node).as_ref()), part.unit(node));
        }
        self.units.extend(continuation_ends(&part));
        let part = Arc::new(part);
        self.parts.push(part.clone());
        part
    }

    /// The unit of code that is in none of the copies, or in the data of the unit `holder`. If it is a part, or the
    /// whole program as `MYCODE` gives it, it goes on in the copies.
    #[cold]
    fn enter(&self, code: &mut OwnedCellSlice, holder: Option<UnitId>) -> Option<UnitId> {
        let hash = *code.cell().repr_hash();
        let part = match self.part_starting.get(&(hash, code.range())) {
            Some(part) => part,
            None if holder.is_none() && hash == *self.code().repr_hash() => &self.parts[0],
            None => return holder,
        };
        *code = OwnedCellSlice::from((code.range(), part.tree.root().clone()));
        Some(part.unit(NodeId::ROOT))
    }

    /// Where `code` starts, given the position of the step before.
    ///
    /// Inline continuations within one another can end at one offset. The outer end is reached only straight from its
    /// last instruction, a `PUSHCONT`; whatever else arrives there is in the innermost.
    #[inline(always)]
    pub(super) fn locate(&self, code: &mut OwnedCellSlice, previous: Option<Position>) -> Option<Position> {
        let unit = match self.unit_at.get(&address_of(code.cell().as_ref())) {
            Some(&unit) if !self.units[unit.0 as usize].holds_part => unit,
            holder => self.enter(code, holder.copied())?,
        };
        let offset = u32::from(code.range().offset_bits());
        if !code.range().is_data_empty() {
            return Some(Position::at(unit, offset));
        }
        let Unit { ends, last_pushes, .. } = &self.units[unit.0 as usize];
        let find = |ends: &[(u32, u8)], offset| Some(ends[ends.binary_search_by_key(&offset, |end| end.0).ok()?].1);
        let straight = previous
            .filter(|previous| previous.unit == unit && previous.end == 0)
            .and_then(|previous| find(last_pushes, previous.offset));
        Some(Position { unit, offset, end: straight.or_else(|| find(ends, offset)).unwrap_or(1) })
    }

    /// The copy of a function that the code at `position` belongs to.
    #[inline]
    pub(super) fn owner(&self, position: Position) -> Option<ScopeId> {
        let owners = &self.units[position.unit.0 as usize].owners;
        owners[..owners.partition_point(|&(start, _)| start <= position)].last()?.1
    }

    /// How many entries the frame has at `position`, if the map says.
    #[inline]
    pub(super) fn stack_height(&self, position: Position) -> Option<u32> {
        self.heights.get(&position).copied()
    }

    /// The copy of a function that starts at `position`.
    #[inline]
    pub(super) fn entry(&self, position: Position) -> Option<ScopeId> {
        let entries = &self.units[position.unit.0 as usize].entries;
        entries.iter().find_map(|&(entry, scope)| (entry == position).then_some(scope))
    }
}

pub(super) fn check_identity(code: &Cell, map: &SourceMap) -> Result<(), ProgramError> {
    let hash = code.repr_hash().to_string();
    if map.target != Target::Tvm {
        Err(ProgramError::OtherTarget(map.target.clone()))
    } else if map.code_hash != hash {
        Err(ProgramError::OtherCode { map: map.code_hash.clone(), code: hash })
    } else {
        Ok(())
    }
}

/// This bounds the work on a value: fields that overlapped could double it at each level.
fn has_room(map: &SourceMap, ty: &Type) -> bool {
    let needed = match &ty.kind {
        TypeKind::Struct { fields, .. } | TypeKind::Tensor { fields } => {
            fields.iter().map(|field| u64::from(map[field.ty].size.max(map.unaliased(field.ty).size))).sum()
        }
        _ => 0,
    };
    (needed..=MAX_SIZE).contains(&ty.size.into())
}

fn continuation_ends(part: &Part) -> Vec<Unit> {
    let mut units = vec![Unit::default(); part.tree.len()];
    // The latest instruction of each continuation that is open.
    let mut latest: Vec<Option<&Row>> = Vec::new();
    for (position, row) in part.rows() {
        let depth = usize::from(row.depth);
        latest.resize(depth + 1, None);
        let before = std::mem::replace(&mut latest[depth], (row.kind == RowKind::Instruction).then_some(row));
        if position.end > 0 {
            let unit = &mut units[row.place.node.0 as usize];
            unit.ends.push((position.offset, position.end));
            let pushes_body = before.filter(|before| before.mnemonic == "PUSHCONT");
            unit.last_pushes.extend(pushes_body.map(|before| (before.place.offset.0.into(), position.end)));
        }
    }
    for unit in &mut units {
        unit.ends.sort_by_key(|&(offset, end)| (offset, std::cmp::Reverse(end)));
        unit.ends.dedup_by_key(|&mut (offset, _)| offset);
        unit.last_pushes.sort_unstable();
    }
    units
}
