//! What the assembler gives: the cells, and the source's block tree with a place for everything in it.

use std::sync::Arc;

use smallvec::SmallVec;
use tycho_types::cell::Cell;

use crate::place::{MarkId, Place};
use crate::tree::CodeTree;

/// Assembled code.
#[derive(Clone, Debug)]
pub struct Assembly {
    /// The code cell.
    pub root: Cell,
    /// The tree that the places are in.
    pub tree: CodeTree,
    /// The procedures in the method dictionary, in the order of their definitions, and those that the text moved out of
    /// it. Code that is not a `PROGRAM{` has its top-level block first, without a name or an id.
    pub procedures: Vec<Procedure>,
}

/// A root of the block tree.
#[derive(Clone, Debug)]
pub struct Procedure {
    /// Its name as declared, such as `onInternalMessage()`.
    pub name: Option<Arc<str>>,
    /// Its key in the method dictionary.
    pub method_id: Option<i64>,
    /// Its code.
    pub body: Block,
}

/// One occurrence of a block of the source.
#[derive(Clone, Debug)]
pub struct Block {
    /// Its marks and words, in source order.
    pub items: Vec<Item>,
    /// Where its implicit `RET` happens; `None` if it has no continuation of its own.
    pub end: Option<Place>,
    /// What became of it.
    pub linkage: Linkage,
}

/// How a [`Block`] is held by the code around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// It is the root cell or a value of the method dictionary.
    Root,
    /// It is embedded in a `PUSHCONT`.
    Inline,
    /// It is in a cell of its own, as the body of a `PROCREF` is at each `CALLREF`.
    Referenced,
    /// Its instructions are part of the enclosing continuation, as the body of a `PROCINLINE` usually is.
    Pasted,
    /// It is an empty arm of a conditional, taken when the guard holds, and has no code at all.
    Elided(Guard),
}

/// An element of a [`Block`].
#[derive(Clone, Debug)]
pub enum Item {
    /// `<id> MARK_*` or `<id> DEBUGMARK`.
    Mark(Mark),
    /// A word that emitted code or owns blocks.
    Op(Op),
}

/// One occurrence of a mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mark {
    /// Its number.
    pub id: MarkId,
    /// The next instruction of its continuation, else the continuation's end. In an elided block, the first
    /// instruction of the conditional, where the condition is still `s0`.
    pub place: Place,
    /// In an elided block, the condition on which the block would have run.
    pub guard: Option<Guard>,
}

/// A condition on `s0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Guard {
    /// It is zero.
    Zero,
    /// It is not zero.
    NonZero,
}

/// One occurrence of a word.
#[derive(Clone, Debug)]
pub struct Op {
    /// The word as written: `THROWIFNOT`, `INLINECALLDICT`, `IFJMP:<{`.
    pub word: &'static str,
    /// What the word does with its blocks.
    pub construct: Construct,
    /// Its 1-based line in the Fift text; 0 in code that came from a BoC.
    pub line: u32,
    /// The instructions that it emitted itself, in execution order. A paste emits none.
    pub places: SmallVec<[Place; 2]>,
    /// Its blocks in source order, even where the assembler swapped or elided them.
    pub blocks: Vec<Block>,
    /// The procedure that it calls, jumps to, prepares or inlines.
    pub callee: Option<Arc<str>>,
}

/// The control structure that an [`Op`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Construct {
    /// One block, run if the condition is not zero.
    If,
    /// One block, run if the condition is zero.
    IfNot,
    /// One block, jumped to if the condition is not zero.
    IfJmp,
    /// One block, jumped to if the condition is zero.
    IfNotJmp,
    /// Two blocks; the first runs if the condition is not zero.
    IfElse,
    /// Two blocks; the first runs if the condition is zero.
    IfNotElse,
    /// The condition, then the body, unless the rest of the continuation is the body.
    While,
    /// The body, which ends with the condition.
    Until,
    /// The body.
    Repeat,
    /// The body.
    Again,
    /// The body, then the handler.
    Try,
    /// One block, pushed as a continuation.
    Cont,
    /// `INLINECALLDICT` or `INLINE` with the body as its block, [`Linkage::Pasted`] or, if it is called by `CALLREF`,
    /// [`Linkage::Referenced`]. An `INLINECALLDICT` that became a `CALLDICT` has no block and is `Other`.
    InlineCall,
    /// Anything else. It has blocks if it takes code as an operand, as `<{ ... }>c CALLREF` does.
    Other,
}

impl Assembly {
    /// Every occurrence of every mark, sorted by place, and within a place in execution order.
    pub fn marks(&self) -> Vec<Mark> {
        let mut marks = Vec::new();
        let mut open: Vec<_> = self.procedures.iter().map(|procedure| procedure.body.items.iter()).collect();
        while let Some(items) = open.last_mut() {
            match items.next() {
                Some(Item::Mark(mark)) => marks.push(*mark),
                Some(Item::Op(op)) => open.extend(op.blocks.iter().rev().map(|block| block.items.iter())),
                None => drop(open.pop()),
            }
        }
        marks.sort_by_key(|mark| (mark.place, mark.guard));
        marks
    }
}
