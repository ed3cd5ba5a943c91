//! Code prepared so that a running machine can tell where it is.
//!
//! Every occurrence of a cell gets a copy of its own in memory, and the copy's address names its unit. Copies keep
//! their hashes, and gas goes by hash, so the run is the same as on the shared cells.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use stackmark_map::{Location, Position, ScopeId, SourceMap, Target, Type, TypeKind, UnitId};
use stackmark_tvm_asm::{CodeTree, LimitError, Listing, NodeId, Place, RowKind};
use tycho_types::cell::{Cell, CellBuilder, DynCell};
use tycho_vm::OwnedCellSlice;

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
#[derive(Debug)]
pub struct Program {
    /// Over the copies.
    pub(super) tree: CodeTree,
    pub(super) listing: Listing,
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
}

pub(super) fn position_of(place: Place) -> Position {
    Position { unit: UnitId(place.node.0), offset: place.offset.0.into(), end: place.end }
}

fn address_of(cell: &DynCell) -> usize {
    std::ptr::from_ref(cell).addr()
}

impl Program {
    /// Code without a map: it has positions, but no frames.
    pub fn new(code: &Cell) -> Result<Self, ProgramError> {
        let tree = CodeTree::new(&unshared(&CodeTree::new(code)?)?)?;
        let listing = Listing::of(&tree)?;
        let unit_at = tree.nodes().map(|node| (address_of(tree.cell(node).as_ref()), UnitId(node.0))).collect();
        let units = continuation_ends(&listing, tree.len());
        Ok(Self { tree, listing, map: None, unit_at, units, heights: FxHashMap::default(), reach: 0 })
    }

    /// Code with its map, which is refused unless it has the code's hash.
    pub fn with_map(code: &Cell, map: Arc<SourceMap>) -> Result<Self, ProgramError> {
        check_identity(code, &map)?;
        if let Some(ty) = map.types.iter().find(|ty| !has_room(&map, ty)) {
            return Err(ProgramError::Layout(ty.name.clone()));
        }
        let mut program = Self::new(code)?;
        for site in &map.sites {
            program.heights.extend(site.stack_height.map(|height| (site.position, height)));
            let owner = site.scope.and_then(|scope| map.scope_chain(scope).last());
            if let Some(unit) = program.units.get_mut(site.position.unit.0 as usize)
                && unit.owners.last().is_none_or(|&(_, previous)| previous != owner)
            {
                unit.owners.push((site.position, owner));
            }
        }
        for entry in map.entries() {
            if let Some(unit) = program.units.get_mut(entry.position.unit.0 as usize) {
                unit.entries.push((entry.position, entry.scope));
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
        self.tree.root()
    }

    /// The map.
    pub fn map(&self) -> Option<&Arc<SourceMap>> {
        self.map.as_ref()
    }

    /// Where `code` starts, given the position of the step before.
    ///
    /// Inline continuations within one another can end at one offset. The outer end is reached only straight from its
    /// last instruction, a `PUSHCONT`; whatever else arrives there is in the innermost.
    #[inline(always)]
    pub(super) fn locate(&self, code: &mut OwnedCellSlice, previous: Option<Position>) -> Option<Position> {
        let unit = match self.unit_at.get(&address_of(code.cell().as_ref())) {
            Some(&unit) => unit,
            // The whole program, reached through a library or `MYCODE`: go on in the copies.
            None if code.cell().repr_hash() == self.code().repr_hash() => {
                *code = OwnedCellSlice::from((code.range(), self.code().clone()));
                UnitId(NodeId::ROOT.0)
            }
            None => return None,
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

/// An equal cell under which no cell occurs twice in memory, or is shared with anything else.
fn unshared(tree: &CodeTree) -> Result<Cell, ProgramError> {
    let mut copies = vec![Cell::default(); tree.len()];
    for node in tree.nodes().rev() {
        let mut copy = CellBuilder::new();
        copy.set_exotic(tree.cell(node).is_exotic());
        copy.store_cell_data(tree.cell(node))?;
        for child in tree.children(node) {
            copy.store_reference(copies[child.0 as usize].clone())?;
        }
        copies[node.0 as usize] = copy.build()?;
    }
    Ok(copies.swap_remove(NodeId::ROOT.0 as usize))
}

fn continuation_ends(listing: &Listing, units: usize) -> Vec<Unit> {
    let mut units = vec![Unit::default(); units];
    // The latest instruction of each continuation that is open.
    let mut latest: Vec<Option<&stackmark_tvm_asm::Row>> = Vec::new();
    for row in &listing.rows {
        let (position, depth) = (position_of(row.place), usize::from(row.depth));
        latest.resize(depth + 1, None);
        let before = std::mem::replace(&mut latest[depth], (row.kind == RowKind::Instruction).then_some(row));
        if position.end > 0 {
            let unit = &mut units[position.unit.0 as usize];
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
