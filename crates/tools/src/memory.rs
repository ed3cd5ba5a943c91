//! The last value that each piece of each variable was seen with.
//!
//! The invariant: a value in here is the variable's value now. It is taken only where the map says that the piece is
//! in the machine or is a copy of a known one, belongs to one activation, and goes as soon as a mark that may assign the piece is behind.

use std::collections::HashMap;

use stackmark_map::target::ActivationId;
use stackmark_map::{Assignment, Extent, Piece, SourceMap, VariableId};

pub(crate) struct Memory<Raw> {
    /// By the index of the piece.
    seen: HashMap<ActivationId, HashMap<VariableId, Vec<Option<Raw>>>>,
}

impl<Raw: Clone> Memory<Raw> {
    pub fn new() -> Self {
        Self { seen: HashMap::new() }
    }

    pub fn remember(&mut self, activation: ActivationId, variable: VariableId, piece: usize, raw: Raw) {
        let pieces = self.seen.entry(activation).or_default().entry(variable).or_default();
        if pieces.len() <= piece {
            pieces.resize_with(piece + 1, || None);
        }
        pieces[piece] = Some(raw);
    }

    pub fn recall(&self, activation: ActivationId, variable: VariableId, piece: usize) -> Option<&Raw> {
        self.seen.get(&activation)?.get(&variable)?.get(piece)?.as_ref()
    }

    /// Carries out a mark's assignments, all at once.
    pub fn assign(&mut self, map: &SourceMap, activation: ActivationId, assignments: &[Assignment]) {
        let copies: Vec<_> =
            assignments.iter().flat_map(|&assignment| self.copies(map, activation, assignment)).collect();
        for &Assignment { variable, part, .. } in assignments {
            let remembered = self.seen.get_mut(&activation).and_then(|variables| variables.get_mut(&variable));
            for (raw, piece) in remembered.into_iter().flatten().zip(&map[variable].pieces) {
                if part.is_none_or(|part| part.overlaps(piece.extent)) {
                    *raw = None;
                }
            }
        }
        for (variable, piece, raw) in copies {
            self.remember(activation, variable, piece, raw);
        }
    }

    /// The pieces that an assignment gives known values.
    fn copies(
        &self,
        map: &SourceMap,
        activation: ActivationId,
        assignment: Assignment,
    ) -> Vec<(VariableId, usize, Raw)> {
        let Assignment { variable, part, copy_of: Some(original) } = assignment else { return Vec::new() };
        let copy = |(index, piece): (usize, &Piece)| {
            let within = piece.extent.offset.checked_sub(part.map_or(0, |part| part.offset))?;
            let wanted = Extent { offset: original.offset.checked_add(within)?, ..piece.extent };
            let from = map[original.variable].pieces.iter().position(|piece| piece.extent == wanted)?;
            let raw = self.recall(activation, original.variable, from)?;
            part.is_none_or(|part| part.overlaps(piece.extent)).then(|| (variable, index, raw.clone()))
        };
        map[variable].pieces.iter().enumerate().filter_map(copy).collect()
    }

    pub fn end(&mut self, activation: ActivationId) {
        self.seen.remove(&activation);
    }
}
