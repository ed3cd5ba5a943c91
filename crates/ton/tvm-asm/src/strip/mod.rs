//! Takes real `DEBUGMARK` instructions out of cells.
//!
//! Marks take room, so they change more than offsets: cells split sooner, bodies move into references and procedures
//! stop being pasted. The cells are therefore read back into words, which are laid out anew without the marks.

mod lift;
mod source;

use std::collections::VecDeque;

use rustc_hash::FxHashSet;
use tycho_types::cell::{Cell, HashBytes};

use self::source::{Body, Choice, Reading};
use crate::assembly::Assembly;
use crate::error::ErrorKind;
use crate::place::NodeId;
use crate::placement::{place, place_cell};
use crate::tree::CodeTree;

/// The search for other readings stops when it has laid out about this many cells.
const SEARCH_CELLS: usize = 1 << 19;

/// Code without its `DEBUGMARK` instructions.
#[derive(Clone, Debug)]
pub struct Stripped {
    /// The clean code and the marks' places. Code that had no marks is unchanged, and has no blocks.
    pub assembly: Assembly,
    /// Whether no hash was expected, and another source with the same marked code may give other clean code.
    pub is_ambiguous: bool,
}

/// Why marks cannot be stripped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StripError {
    /// The code is past a limit, or does not fit in cells the way Fift lays them out.
    #[error(transparent)]
    Layout(#[from] ErrorKind),
    /// No reading that was tried has the expected hash.
    #[error(
        "the clean code has the hash {likeliest}, not {expected}{}",
        match (.others, .is_exhaustive) {
            (0, true) => String::new(),
            (others, true) => format!(", and no other reading of the marked code has it ({others} tried)"),
            (others, false) => format!("; gave up after {others} other readings of the marked code"),
        }
    )]
    Unexpected {
        /// The hash that was asked for.
        expected: HashBytes,
        /// The hash of the likeliest reading.
        likeliest: HashBytes,
        /// How many other hashes were found.
        others: usize,
        /// Whether the search ended by itself, rather than at its limit.
        is_exhaustive: bool,
    },
}

/// Gives the code that the source of `root` assembles to without marks, and where the marks land in it.
///
/// Some marked code has several possible sources. The one with the `expected` hash is taken, else the likeliest.
pub fn strip_marks(root: &Cell, expected: Option<&HashBytes>) -> Result<Stripped, StripError> {
    let tree = CodeTree::new(root).map_err(ErrorKind::from)?;
    let lifted = tree.code(NodeId::ROOT).map(|code| lift::lift(&tree, code)).transpose();
    let Some((body @ Body::Marked(_), choices)) = lifted.map_err(ErrorKind::from)? else {
        return match expected.filter(|&expected| expected != root.repr_hash()) {
            Some(&expected) => {
                Err(StripError::Unexpected { expected, likeliest: *root.repr_hash(), others: 0, is_exhaustive: true })
            }
            None => Ok(Stripped { assembly: place_cell(root.clone())?, is_ambiguous: false }),
        };
    };
    let assembly = place(&*Reading::default().lay_out(&body)?)?;
    let likeliest = *assembly.root.repr_hash();
    let mut search = Search::new(&body, choices, likeliest, SEARCH_CELLS / tree.len());
    match expected {
        None => Ok(Stripped { is_ambiguous: search.next().is_some() || search.gave_up(), assembly }),
        Some(&expected) if expected == likeliest => Ok(Stripped { assembly, is_ambiguous: false }),
        Some(&expected) => match search.find(|(_, hash)| *hash == expected) {
            Some((reading, _)) => Ok(Stripped { assembly: place(&*reading.lay_out(&body)?)?, is_ambiguous: false }),
            None => {
                let (others, is_exhaustive) = (search.hashes.len() - 1, !search.gave_up());
                Err(StripError::Unexpected { expected, likeliest, others, is_exhaustive })
            }
        },
    }
}

/// The readings that give new hashes, those with the fewest unlikely choices first.
///
/// Most choices change nothing unless a cell boundary falls on them, so only a reading with a new hash is varied further.
struct Search<'a> {
    body: &'a Body<'a>,
    choices: usize,
    /// Readings to vary, each with the next choice to try.
    queue: VecDeque<(Reading, usize)>,
    tried: FxHashSet<Reading>,
    hashes: FxHashSet<HashBytes>,
    attempts: usize,
}

impl<'a> Search<'a> {
    fn new(body: &'a Body<'a>, choices: usize, likeliest: HashBytes, attempts: usize) -> Self {
        let (queue, hashes) = ([(Reading::default(), 0)].into(), FxHashSet::from_iter([likeliest]));
        Self { body, choices, queue, tried: FxHashSet::default(), hashes, attempts }
    }

    fn gave_up(&self) -> bool {
        !self.queue.is_empty()
    }
}

impl Iterator for Search<'_> {
    type Item = (Reading, HashBytes);

    fn next(&mut self) -> Option<Self::Item> {
        while self.tried.len() < self.attempts {
            let (base, next) = self.queue.front_mut()?;
            if *next == self.choices {
                self.queue.pop_front();
                continue;
            }
            *next += 1;
            let Some(reading) = base.with(Choice(*next - 1)).filter(|it| self.tried.insert(it.clone())) else {
                continue;
            };
            // A reading that Fift could not lay out was not the source.
            let Ok(root) = reading.lay_out(self.body).and_then(|code| code.cell()) else { continue };
            if self.hashes.insert(*root.repr_hash()) {
                self.queue.push_back((reading.clone(), 0));
                return Some((reading, *root.repr_hash()));
            }
        }
        None
    }
}
