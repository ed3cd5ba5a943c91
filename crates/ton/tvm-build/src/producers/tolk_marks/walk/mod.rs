//! The walk over the assembled block tree that turns the compiler's events into marks, scopes and snapshots.
//!
//! The events are a stream only along one path through the code. So the walk carries a [`Path`], gives each nested
//! block a copy, and goes on after the block from its own. Every copy of a procedure is walked anew.

mod bindings;
mod branches;
mod code;
mod declarations;
mod displaced;
mod folded;
mod frames;
mod hidden;
mod jumps;
mod known;
mod loops;
mod merged;
mod message;
mod polarity;
mod statements;
mod unmarked;
mod writes;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use cranelift_entity::{EntityRef, PrimaryMap};
use stackmark_map::{DecisionId, Mark, MarkId, MarkKind, Position, ScopeId, Tables};
use stackmark_tvm_asm::{self as asm, Place};

use super::program::Program;
use super::slots::{CopyId, Slots};
use crate::index::index_type;
use crate::position::{position, top_is};
use crate::producers::Inconsistency;
use crate::producers::ranges::{Located, Snapshot, StackLocation};
use crate::producers::tolk_source::files::Bytes;
use crate::producers::tolk_source::outline::{Level, Outline, Referent};
use crate::syntax::tolk::Node;
use bindings::{Binding, Bindings};

index_type! {
    /// An entry of [`Walker::snapshots`].
    struct SnapshotId;
}
index_type! {
    /// An entry of the map's sites.
    struct SiteId;
}

type Walked = Result<(), Inconsistency>;

/// Adds marks, sites, scopes, variables and decisions to `tables`, and returns a snapshot for each mark and site.
pub(super) fn walk<'a>(
    program: &'a Program<'a>,
    procedures: &[asm::Procedure],
    tables: &mut Tables,
) -> Result<Vec<Snapshot>, Inconsistency> {
    let mut walker = Walker {
        program,
        tables,
        snapshots: PrimaryMap::new(),
        mark_snapshots: Vec::new(),
        copies: PrimaryMap::new(),
        decisions: HashMap::new(),
        unowned: Vec::new(),
        latest_store: None,
        after_stores: Vec::new(),
    };
    for procedure in procedures {
        let first_copy = walker.copies.next_key();
        walker.block(&procedure.body, &mut Path::default())?;
        if let Some(copy) = walker.copies.get(first_copy) {
            walker.tables[copy.function].method_id = procedure.method_id;
        }
    }
    walker.hide_merged_builders();
    walker.list_loops_with_break();
    walker.list_unplaced();
    Ok(walker.snapshots.into())
}

struct Walker<'a, 't> {
    program: &'a Program<'a>,
    tables: &'t mut Tables,
    snapshots: PrimaryMap<SnapshotId, Snapshot>,
    /// By mark.
    mark_snapshots: Vec<SnapshotId>,
    copies: PrimaryMap<CopyId, FunctionCopy<'a>>,
    /// Inlined copies of a construct share its decision.
    decisions: HashMap<Bytes, DecisionId>,
    /// Sites of stack shuffles, which have no source of their own. They prepare for what follows, and belong to it.
    unowned: Vec<SiteId>,
    /// The first snapshot after a store into a builder, if only shuffles have come since.
    latest_store: Option<SnapshotId>,
    after_stores: Vec<merged::AfterStore<'a>>,
}

/// One copy of a function in the code.
struct FunctionCopy<'a> {
    function: stackmark_map::FunctionId,
    outline: &'a Outline<'a>,
    scope: ScopeId,
    /// The call, if it is inlined.
    call: Option<&'a Node>,
    /// Whether the compiler has merged it into its caller.
    is_in_place: bool,
    /// The mark of its call.
    call_mark: Option<MarkId>,
    /// By the start of their nodes.
    block_scopes: HashMap<usize, ScopeId>,
    variables: HashMap<Referent<'a>, Rc<Binding>>,
    /// Whether it is compiled for one call or for one list of types, so that other copies may have other code.
    is_specialized: bool,
    /// The statements that have a mark in it.
    started: Vec<&'a Node>,
    /// The decisions that have a mark for an arm in it.
    decided: HashSet<Range<usize>>,
    /// The keywords of `if`s and loops that it has passed.
    keywords: HashSet<Range<usize>>,
    /// The source that has an instruction in it so far.
    executed: HashSet<Range<usize>>,
}

/// All that depends on the way by which the code was reached.
#[derive(Clone, Default)]
struct Path<'a> {
    /// Outermost first; all but the first are inlined.
    frames: Vec<Frame<'a>>,
    slots: Slots,
    /// Where the next mark goes.
    place: Option<Place>,
    /// In an empty arm of a conditional, which has no code: the condition on which it runs.
    guard: Option<asm::Guard>,
    /// The latest mark.
    owner: Option<MarkId>,
    /// The latest source that the compiler gave.
    origin: Option<Bytes>,
    /// Whether no stack mark has come since `origin`, so that the next instruction is still its doing.
    origin_is_fresh: bool,
    /// The source of the word whose block this is.
    within: Option<Bytes>,
    /// The call whose callee is about to be pasted here.
    pasting: Option<Bytes>,
}

#[derive(Clone)]
struct Frame<'a> {
    copy: CopyId,
    /// The statements and blocks that are open.
    levels: Vec<Level<'a>>,
    /// The mark that started the innermost statement.
    statement_mark: Option<MarkId>,
    bindings: Bindings,
    /// How many built-in functions are open. They have no source, so they are no frames.
    builtins: u32,
    /// How many calls are open that [cannot be followed](hidden).
    hidden_calls: u32,
    /// The source that is [in an arm](jumps) of a conditional that is behind, and so does not run from here.
    tail: Range<usize>,
}

impl<'a> Frame<'a> {
    fn statement(&self) -> Option<&'a Node> {
        self.levels.iter().rev().find_map(|level| match level {
            Level::Statement(statement) => Some(*statement),
            Level::Sequence(_) => None,
        })
    }
}

impl<'a> Path<'a> {
    fn frame(&self) -> Result<&Frame<'a>, Inconsistency> {
        self.frames.last().ok_or(Inconsistency("a mark is outside every function"))
    }

    fn frame_mut(&mut self) -> Result<&mut Frame<'a>, Inconsistency> {
        self.frames.last_mut().ok_or(Inconsistency("a mark is outside every function"))
    }
}

impl<'a> Walker<'a, '_> {
    fn outline(&self, path: &Path) -> Result<&'a Outline<'a>, Inconsistency> {
        Ok(self.copies[path.frame()?.copy].outline)
    }

    /// Adds a mark in the innermost frame, as part of its open statement.
    fn mark(&mut self, path: &mut Path<'a>, kind: MarkKind, source: Bytes) -> Result<MarkId, Inconsistency> {
        let position = position(path.place.ok_or(Inconsistency("a mark has no place"))?);
        let (outline, statement) = (self.outline(path)?, path.frame()?.statement());
        let scope = self.scope_around(path.frame()?.copy, source);
        let mark = Mark {
            statement: statement.and_then(|statement| outline.statement_id(statement)),
            guard: path.guard.map(|guard| top_is(guard == asm::Guard::NonZero)),
            ..Mark::new(position, kind, self.program.sources.span(source), scope)
        };
        let id = MarkId::push(&mut self.tables.marks, mark);
        self.mark_snapshots.push(self.snapshots.next_key());
        self.snapshot(path, position, true);
        self.unmarked_writes(path, id)?;

        for site in self.unowned.drain(..) {
            let site = &mut self.tables.sites[site.index()];
            site.owner = Some(id);
            site.scope = Some(scope);
        }
        path.owner = Some(id);
        Ok(id)
    }

    fn snapshot(&mut self, path: &Path, position: Position, at_mark: bool) {
        // The marks of an empty arm are passed before its conditional pops the condition.
        let condition = u32::from(path.guard.is_some());
        let mut pieces = Vec::new();
        for (slot, location) in path.slots.located(condition) {
            let owners = path.frames.iter().flat_map(|frame| frame.bindings.of_slot(slot));
            pieces.extend(owners.map(|(variable, offset)| Located { variable, offset, location: location.clone() }));
        }
        let height = path.slots.height().map(|height| height + condition);
        self.snapshots.push(Snapshot { position, at_mark, height, pieces });
    }

    /// Adds to a mark's snapshot those pieces of a variable that it lacks, if `slots` describes the same stack.
    fn add_to_snapshot(&mut self, mark: MarkId, slots: &Slots, binding: &Binding) {
        let condition = u32::from(self.tables[mark].guard.is_some());
        let snapshot = &mut self.snapshots[self.mark_snapshots[mark.index()]];
        let same_stack = snapshot.height == slots.height().map(|height| height + condition);
        for (slot, location) in slots.located(condition) {
            for (_, offset) in binding.slots.iter().zip(0..).filter(|(own, _)| **own == slot) {
                let is_new = !snapshot.has(binding.variable, offset);
                if is_new && (same_stack || matches!(location, StackLocation::Constant(_))) {
                    snapshot.pieces.push(Located { variable: binding.variable, offset, location: location.clone() });
                }
            }
        }
    }
}
