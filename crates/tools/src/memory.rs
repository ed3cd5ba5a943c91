//! The last value that each piece of each variable was seen with.
//!
//! The invariant: a value in here is the variable's value now. It is taken only where the map says that the piece is
//! in the machine, belongs to one activation, and goes as soon as a mark that may assign the piece is behind.

use std::collections::HashMap;

use stackmark_map::target::ActivationId;
use stackmark_map::{Assignment, SourceMap, VariableId};

pub(crate) struct Memory<Raw> {
    /// By the index of the piece.
    seen: HashMap<ActivationId, HashMap<VariableId, Vec<Option<Raw>>>>,
}

impl<Raw> Memory<Raw> {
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

    pub fn forget(&mut self, map: &SourceMap, activation: ActivationId, Assignment { variable, part }: Assignment) {
        let remembered = self.seen.get_mut(&activation).and_then(|variables| variables.get_mut(&variable));
        for (raw, piece) in remembered.into_iter().flatten().zip(&map[variable].pieces) {
            if part.is_none_or(|part| part.overlaps(piece.extent)) {
                *raw = None;
            }
        }
    }

    pub fn end(&mut self, activation: ActivationId) {
        self.seen.remove(&activation);
    }
}
