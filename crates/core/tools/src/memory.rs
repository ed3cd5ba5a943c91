//! The last value that each piece of each variable of one activation was seen with.
//!
//! The invariant: a value in here is the variable's value now. It is taken only where the map says that the piece is
//! in the machine or is a copy of a known one, and goes as soon as a mark that may assign the piece is behind.

use std::rc::Rc;

use smallvec::SmallVec;
use stackmark_map::target::Raw;
use stackmark_map::{Assignment, Extent, Piece, SourceMap, VariableId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PieceId {
    variable: VariableId,
    index: u32,
}

impl PieceId {
    pub fn new(variable: VariableId, index: usize) -> Self {
        Self { variable, index: index as u32 }
    }

    /// By variable, then by index. One number compares without a branch.
    #[inline]
    pub fn order(self) -> u64 {
        u64::from(self.variable.0) << 32 | u64::from(self.index)
    }
}

/// A clone shares its values until one of the two changes, so bookmarks of a deep stack are cheap.
#[derive(Clone)]
pub(crate) struct Memory {
    /// In order.
    seen: Rc<Vec<(PieceId, Option<Raw>)>>,
}

impl Memory {
    pub fn new() -> Self {
        Self { seen: Rc::default() }
    }

    /// Whether one is a clone of the other, and neither has changed since.
    pub fn is_shared_with(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.seen, &other.seen)
    }

    /// Keeps a value. `hint` is where the piece may be among those kept, and the result is the hint for the next piece:
    /// with the pieces in order, no search is needed.
    #[inline]
    pub fn remember(&mut self, piece: PieceId, raw: Raw, hint: usize) -> usize {
        let is_at_hint = self.seen.get(hint).is_some_and(|(seen, _)| *seen == piece);
        match if is_at_hint { Ok(hint) } else { self.find(piece) } {
            Ok(index) => {
                Rc::make_mut(&mut self.seen)[index].1 = Some(raw);
                index + 1
            }
            Err(index) => {
                Rc::make_mut(&mut self.seen).insert(index, (piece, Some(raw)));
                index + 1
            }
        }
    }

    pub fn recall(&self, piece: PieceId) -> Option<&Raw> {
        self.seen[self.find(piece).ok()?].1.as_ref()
    }

    /// Carries out a mark's assignments, all at once.
    pub fn assign(&mut self, map: &SourceMap, assignments: &[Assignment]) {
        if assignments.is_empty() {
            return;
        }
        let mut copies = SmallVec::new();
        for &assignment in assignments.iter().filter(|assignment| assignment.copy_of.is_some()) {
            self.add_copies(map, assignment, &mut copies);
        }
        for &Assignment { variable, part, .. } in assignments {
            let (Ok(first) | Err(first)) = self.find(PieceId::new(variable, 0));
            let rest = Rc::make_mut(&mut self.seen)[first..].iter_mut();
            for (piece, raw) in rest.take_while(|(piece, _)| piece.variable == variable) {
                if part.is_none_or(|part| part.overlaps(map[variable].pieces[piece.index as usize].extent)) {
                    *raw = None;
                }
            }
        }
        let mut hint = 0;
        for (piece, raw) in copies {
            hint = self.remember(piece, raw, hint);
        }
    }

    /// Adds the pieces that an assignment gives known values.
    fn add_copies(&self, map: &SourceMap, assignment: Assignment, copies: &mut SmallVec<[(PieceId, Raw); 4]>) {
        let Assignment { variable, part, copy_of: Some(original) } = assignment else { return };
        let copy = |(index, piece): (usize, &Piece)| {
            let within = piece.extent.offset.checked_sub(part.map_or(0, |part| part.offset))?;
            let wanted = Extent { offset: original.offset.checked_add(within)?, ..piece.extent };
            let from = map[original.variable].pieces.iter().position(|piece| piece.extent == wanted)?;
            let raw = self.recall(PieceId::new(original.variable, from))?;
            part.is_none_or(|part| part.overlaps(piece.extent)).then(|| (PieceId::new(variable, index), raw.clone()))
        };
        copies.extend(map[variable].pieces.iter().enumerate().filter_map(copy));
    }

    fn find(&self, piece: PieceId) -> Result<usize, usize> {
        self.seen.binary_search_by_key(&piece.order(), |(piece, _)| piece.order())
    }
}
