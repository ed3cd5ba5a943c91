//! Which instruction of the official build is which of the marked build, within one block.
//!
//! Shuffles and constants are merged freely, so only the other instructions, the *anchors*, are paired. Some have no
//! partner, where the official build has merged those of two statements. One that decides anything must have one.

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::copy::MarkedCopy;
use crate::lower::lines::shuffle::{Stack, pushes_constant};
use crate::lower::script::{Block, Word};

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
pub(super) fn is_hollow(copy: &MarkedCopy, block: &Block) -> bool {
    block.words.iter().all(|word| !is_anchor(copy, word))
}

/// The indices of the words that are paired, in order, unless the builds take other decisions.
pub(super) fn pair(copy: &MarkedCopy, marked: &[Word], official: &[Word]) -> Option<Vec<(usize, usize)>> {
    let ours = anchors(copy, marked, |word| Some(copy.origin(word)?.start.line));
    let theirs = anchors(copy, official, |word| word.quote);
    let mut pairs = Vec::new();
    // Lines tell equal instructions apart, but a merged one may have either line.
    for (ours, theirs) in pair_by(&ours, &theirs, |it| (it.shape, it.line), &mut pairs) {
        for (ours, theirs) in pair_by(ours, theirs, |it| (it.shape, None), &mut pairs) {
            let is_plain = |anchor: &Anchor| matches!(anchor.shape, Shape::Plain(_));
            let is_spare = |anchor: &Anchor| match anchor.shape {
                Shape::Conditional { jumps: false } => marked[anchor.index].blocks.iter().all(|it| is_hollow(copy, it)),
                _ => is_plain(anchor),
            };
            if !theirs.iter().all(is_plain) || !ours.iter().all(is_spare) {
                return None;
            }
            // A shuffle has been merged into each of these, as `SWAP STU` is into `STUR`.
            if ours.len() == theirs.len() && ours.iter().all(is_plain) {
                pairs.extend(ours.iter().zip(theirs).map(|(a, b)| (a.index, b.index)));
            }
        }
    }
    pairs.sort_unstable();
    Some(pairs)
}

fn anchors<'a>(copy: &MarkedCopy, words: &[Word<'a>], line: impl Fn(&Word) -> Option<u32>) -> Vec<Anchor<'a>> {
    let anchor = |(index, word): (usize, &Word<'a>)| {
        let shape = if word.first_if_nonzero().is_some() {
            Shape::Conditional { jumps: word.code.contains("JMP") }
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
    ours: &'l [Anchor<'a>],
    theirs: &'l [Anchor<'a>],
    key: fn(&Anchor<'a>) -> (Shape<'a>, Option<u32>),
    pairs: &mut Vec<(usize, usize)>,
) -> Vec<(&'l [Anchor<'a>], &'l [Anchor<'a>])> {
    let keys = |anchors: &[Anchor<'a>]| anchors.iter().map(key).collect::<Vec<_>>();
    let mut left = Vec::new();
    for operation in capture_diff_slices(Algorithm::Myers, &keys(ours), &keys(theirs)) {
        let (tag, old, new) = operation.as_tag_tuple();
        match tag {
            DiffTag::Equal => pairs.extend(ours[old].iter().zip(&theirs[new]).map(|(a, b)| (a.index, b.index))),
            _ => left.push((&ours[old], &theirs[new])),
        }
    }
    left
}
