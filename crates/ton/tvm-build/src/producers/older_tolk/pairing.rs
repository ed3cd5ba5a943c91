//! Which instruction of the official build is which of the marked build, within one block.
//!
//! Shuffles and constants are merged freely, so only the other instructions, the *anchors*, are paired. Some have no
//! partner, where the official build has merged those of two statements. One that decides anything must have one.

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::copy::MarkedCopy;
use crate::producers::guided::shuffle::{Stack, pushes_constant};
use crate::producers::guided::{Aligned, require};
use crate::syntax::fift::{Block, Word};

/// A word of each build, by its index in its block.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Pair {
    pub marked: usize,
    pub official: usize,
}

/// What two anchors must have in common. A negation may be merged into a test, which turns it round.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Shape<'a> {
    Conditional { jumps: bool },
    Assertion,
    Blocks(&'a str),
    Plain(&'a str),
}

#[derive(Clone, Copy)]
struct Anchor<'a> {
    /// Among the words of its block.
    index: usize,
    shape: Shape<'a>,
    /// The number of its line in the sources.
    line: Option<u32>,
}

pub(super) fn is_anchor(copy: &MarkedCopy, word: &Word) -> bool {
    copy.marker(word).is_none() && !pushes_constant(word.code) && !Stack::default().run(word.code)
}

/// Whether a block has no anchor. The official build leaves one out if its statements give the compiler nothing to do.
pub(super) fn has_no_anchor(copy: &MarkedCopy, block: &Block) -> bool {
    block.words.iter().all(|word| !is_anchor(copy, word))
}

/// The anchors that are paired, in order, unless the builds take other decisions.
pub(super) fn pair(copy: &MarkedCopy, marked_words: &[Word], official_words: &[Word]) -> Aligned<Vec<Pair>> {
    let marked = anchors(copy, marked_words, |word| Some(copy.origin(word)?.start.line));
    let official = anchors(copy, official_words, |word| word.quote);
    let is_plain = |anchor: &Anchor| matches!(anchor.shape, Shape::Plain(_));
    // Only its markers keep an `if` with nothing to do in the marked build.
    let may_be_unpaired = |anchor: &Anchor| match anchor.shape {
        Shape::Conditional { jumps: false } => {
            marked_words[anchor.index].blocks.iter().all(|it| has_no_anchor(copy, it))
        }
        _ => is_plain(anchor),
    };

    let mut pairs = Vec::new();
    // Lines tell equal instructions apart, but a merged one may have either line. So what is left is paired without
    // them.
    for (marked, official) in pair_by(&marked, &official, |it| (it.shape, it.line), &mut pairs) {
        for (marked, official) in pair_by(marked, official, |it| (it.shape, None), &mut pairs) {
            require(official.iter().all(is_plain) && marked.iter().all(may_be_unpaired))?;
            // A shuffle has been merged into each of these, as `SWAP STU` is into `STUR`.
            if marked.len() == official.len() && marked.iter().all(is_plain) {
                pairs.extend(in_order(marked, official));
            }
        }
    }
    pairs.sort_unstable();
    Ok(pairs)
}

fn in_order(marked: &[Anchor], official: &[Anchor]) -> impl Iterator<Item = Pair> {
    marked.iter().zip(official).map(|(marked, official)| Pair { marked: marked.index, official: official.index })
}

fn anchors<'a>(copy: &MarkedCopy, words: &[Word<'a>], line: impl Fn(&Word) -> Option<u32>) -> Vec<Anchor<'a>> {
    let anchor = |(index, word): (usize, &Word<'a>)| {
        let shape = if word.first_if_nonzero().is_some() {
            Shape::Conditional { jumps: word.jumps() }
        } else if word.passes_if_nonzero().is_some() {
            Shape::Assertion
        } else if word.blocks.is_empty() {
            Shape::Plain(word.code)
        } else {
            Shape::Blocks(word.code)
        };
        Anchor { index, shape, line: line(word) }
    };
    words.iter().enumerate().filter(|(_, word)| is_anchor(copy, word)).map(anchor).collect()
}

/// Pairs the longest common subsequence, and returns the stretches that are left.
fn pair_by<'l, 'a>(
    marked: &'l [Anchor<'a>],
    official: &'l [Anchor<'a>],
    key: fn(&Anchor<'a>) -> (Shape<'a>, Option<u32>),
    pairs: &mut Vec<Pair>,
) -> Vec<(&'l [Anchor<'a>], &'l [Anchor<'a>])> {
    let keys = |anchors: &[Anchor<'a>]| anchors.iter().map(key).collect::<Vec<_>>();
    let mut left = Vec::new();
    for operation in capture_diff_slices(Algorithm::Myers, &keys(marked), &keys(official)) {
        let (tag, old, new) = operation.as_tag_tuple();
        match tag {
            DiffTag::Equal => pairs.extend(in_order(&marked[old], &official[new])),
            _ => left.push((&marked[old], &official[new])),
        }
    }
    left
}
