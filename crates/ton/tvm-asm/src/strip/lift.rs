//! Reads marked cells back into the words that Fift made them from.
//!
//! Each rule undoes one of `layout`. Where the cells rule a reading out (Fift would have embedded this slice, so the
//! source did say `PUSHREFSLICE`), there is no choice; where they do not, the reading that compilers emit comes first.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use tycho_types::cell::{CellSlice, HashBytes, Size};

use super::source::{Body, Choice, Procedure, Step};
use crate::decode::{Instruction, take};
use crate::dictionary::Dictionary;
use crate::encode::Head;
use crate::layout::{Conditional, Definition, Fused, LABEL_ROOM, Room, Rules};
use crate::limits::{LimitError, deeper, descend};
use crate::place::{MarkId, NodeId};
use crate::table::{Payload, Role};
use crate::tree::CodeTree;

type Result<T> = std::result::Result<T, LimitError>;

/// The root's block, and the number of choices in it.
pub(super) fn lift<'a>(tree: &'a CodeTree, root: CellSlice<'a>) -> Result<(Body<'a>, usize)> {
    let mut lifter = Lifter { tree, marks: 0, choices: 0, procedures: FxHashMap::default(), depth: 0 };
    let (body, _) = lifter.body(NodeId::ROOT, root, 0, None)?;
    Ok((body, lifter.choices))
}

/// An instruction of a continuation.
#[derive(Clone, Copy)]
struct Found<'a> {
    node: NodeId,
    instruction: Instruction<'a>,
    whole: CellSlice<'a>,
    after: CellSlice<'a>,
    /// The room in which Fift chose it, which is that of the previous cell if it starts one.
    room: Room,
}

impl Found<'_> {
    fn is(&self, mnemonic: &str) -> bool {
        self.instruction.mnemonic() == mnemonic
    }

    fn mark(&self) -> Option<MarkId> {
        self.instruction.arguments().first().filter(|_| self.is("DEBUGMARK")).map(|&id| MarkId(id as u32))
    }

    fn head(&self) -> Head {
        let bits = self.instruction.bits();
        Head { value: self.whole.get_uint(0, bits).expect("an instruction with references is short"), bits }
    }

    /// The `i` of `s0 s(i) XCHG`.
    fn exchanged_with_top(&self) -> Option<i64> {
        match (self.instruction.mnemonic(), self.instruction.arguments()) {
            ("SWAP", _) => Some(1),
            ("XCHG", &[0, index]) => Some(index),
            _ => None,
        }
    }
}

struct Lifter<'a> {
    tree: &'a CodeTree,
    marks: usize,
    choices: usize,
    /// A procedure was defined once, so all its uses share its choices.
    procedures: FxHashMap<&'a HashBytes, Procedure<'a>>,
    depth: u16,
}

/// Steps, and how many instructions they stand for.
type Match<'a> = Option<(Step<'a>, usize)>;

fn plain<'a>(found: &[Found<'a>]) -> Step<'a> {
    Step::Plain(found.last().map_or("", |last| last.instruction.mnemonic()), found.iter().map(|it| it.whole).collect())
}

fn apart<'a>(found: &[Found<'a>]) -> Rc<[Step<'a>]> {
    found.chunks(1).map(plain).collect()
}

impl<'a> Lifter<'a> {
    fn choice(&mut self) -> Choice {
        self.choices += 1;
        Choice(self.choices - 1)
    }

    /// A continuation's instructions through all its cells, and what is left after them.
    fn flatten(&self, mut node: NodeId, mut code: CellSlice<'a>, reserved: u16) -> (Vec<Found<'a>>, CellSlice<'a>) {
        let mut used = Size { bits: reserved, refs: 0 };
        let (mut all, mut room) = (Vec::new(), Room::after(used));
        loop {
            let start = code;
            if let Ok(instruction) = take(&mut code) {
                let whole = start.get_prefix(instruction.bits(), instruction.refs());
                all.push(Found { node, instruction, whole, after: code, room });
                used += whole.size();
                room = Room::after(used);
                continue;
            }
            match (code.is_data_empty(), self.tree.children_in(node, &code)) {
                (true, &[next]) if !self.tree.cell(next).is_exotic() => {
                    (node, code, used) = (next, self.tree.cell(next).as_slice_allow_exotic(), Size::ZERO);
                }
                _ => return (all, code),
            }
        }
    }

    /// The block, and whether it spans cells. `first` is the first mark of the procedure that it is in.
    fn body(
        &mut self,
        node: NodeId,
        code: CellSlice<'a>,
        reserved: u16,
        first: Option<MarkId>,
    ) -> Result<(Body<'a>, bool)> {
        let (found, tail) = self.flatten(node, code, reserved);
        let before = (self.marks, self.choices);
        let mut steps = self.steps(&found, first)?;
        if self.marks == before.0 {
            self.choices = before.1;
            return Ok((Body::Unmarked(code), false));
        }
        steps.extend((!tail.is_empty()).then_some(Step::Tail(tail)));
        Ok((Body::Marked(steps.into()), found.last().is_some_and(|last| last.node != node)))
    }

    fn steps(&mut self, mut found: &[Found<'a>], mut first: Option<MarkId>) -> Result<Vec<Step<'a>>> {
        self.depth = deeper(self.depth)?;
        let mut steps = Vec::new();
        while let Some(next) = found.first() {
            first = first.or(next.mark());
            let (step, length) = descend(|| self.step(next, found, first))?;
            steps.push(step);
            found = &found[length..];
        }
        self.depth -= 1;
        Ok(steps)
    }

    /// Reads the word that starts at `next`, the first of `found`.
    fn step(&mut self, next: &Found<'a>, found: &[Found<'a>], first: Option<MarkId>) -> Result<(Step<'a>, usize)> {
        if let Some(id) = next.mark() {
            self.marks += 1;
            return Ok(self.paste(id, found, first)?.unwrap_or((Step::Mark(id), 1)));
        }
        let matched = match next.instruction.form.payload {
            Payload::Body(_) => Some(self.pushed(next, found, first)?),
            Payload::Refs(Role::Code, _) => self.referenced(next, first)?.map(|step| (step, 1)),
            Payload::Refs(Role::Dictionary, _) => self.dictionary(next)?.map(|step| (step, 1)),
            Payload::Slice(_) | Payload::Refs(Role::Data, _) => self.slice(next, found),
            _ => self.compound(found),
        };
        Ok(matched.unwrap_or_else(|| (plain(&found[..1]), 1)))
    }

    /// A pasted procedure moves to the next cell whole. It shows by its marks: compilers number them in text order,
    /// and it was defined before the procedure that it is pasted in.
    fn paste(&mut self, id: MarkId, found: &[Found<'a>], first: Option<MarkId>) -> Result<Match<'a>> {
        let Some(first) = first.filter(|&first| id < first) else { return Ok(None) };
        let in_cell = found.iter().take_while(|it| it.node == found[0].node);
        let marks = in_cell.enumerate().skip(1).filter_map(|(index, it)| Some((index, it.mark()?)));
        let Some((last, _)) = marks.take_while(|&(_, mark)| mark < first && mark != id).last() else { return Ok(None) };
        // Its instructions were chosen in a cell of its own.
        let (mut own, mut used) = (found[..=last].to_vec(), Size { bits: LABEL_ROOM, refs: 0 });
        for it in &mut own {
            it.room = Room::after(used);
            used += it.whole.size();
        }
        let steps: Rc<[_]> = self.steps(&own, Some(id))?.into();
        let pasted = Procedure { body: Body::Marked(steps.clone()), definition: Definition::ProcInline, inline: None };
        Ok(Some((Step::Either(self.choice(), [Step::Inline(pasted)].into(), steps), last + 1)))
    }

    fn inline(&mut self, push: &Found<'a>, first: Option<MarkId>) -> Result<Body<'a>> {
        Ok(self.body(push.node, push.instruction.payload, 0, first)?.0)
    }

    /// The cells that an instruction refers to as code; `None` if one is exotic.
    fn cells(&self, owner: &Found<'a>) -> Option<Vec<(NodeId, CellSlice<'a>)>> {
        let children = self.tree.children_in(owner.node, &owner.instruction.payload);
        children.iter().map(|&child| Some((child, self.tree.code(child)?))).collect()
    }

    /// `PUSHCONT`, and the conditional that it may be the start of.
    fn pushed(&mut self, push: &Found<'a>, found: &[Found<'a>], first: Option<MarkId>) -> Result<(Step<'a>, usize)> {
        let body = self.inline(push, first)?;
        let Some(second) = found.get(1) else { return Ok((Step::Push(body), 1)) };
        if let Some(conditional) = Conditional::ALL.into_iter().find(|it| second.is(it.with_pushed)) {
            return Ok((Step::Conditional(conditional, body), 2));
        }
        Ok(match (second.instruction.mnemonic(), self.cells(second).as_deref()) {
            ("PUSHCONT", _) if found.get(2).is_some_and(|third| third.is("IFELSE")) => {
                (Step::IfElse(body, self.inline(second, first)?), 3)
            }
            ("IFREFELSE", Some(&[(node, code)])) => (Step::IfElse(self.body(node, code, 0, first)?.0, body), 2),
            ("IFELSEREF", Some(&[(node, code)])) => (Step::IfElse(body, self.body(node, code, 0, first)?.0), 2),
            _ => (Step::Push(body), 1),
        })
    }

    fn referenced(&mut self, owner: &Found<'a>, first: Option<MarkId>) -> Result<Option<Step<'a>>> {
        let Some(cells) = self.cells(owner) else { return Ok(None) };
        if let (true, &[(node, code)]) = (owner.is("CALLREF"), cells.as_slice()) {
            return Ok(self.behind_ref(node, code)?.map(Step::Inline));
        }
        let had_to_be_ref = cells.iter().all(|(_, code)| !owner.room.embeds_body(code.size()));
        let bodies = cells.into_iter().map(|(node, code)| Ok(self.body(node, code, 0, first)?.0));
        let bodies = bodies.collect::<Result<Vec<_>>>()?;
        let conditional = Conditional::ALL.into_iter().find(|it| owner.is(it.with_ref));
        Ok(Some(match (bodies.as_slice(), conditional) {
            ([body], Some(conditional)) if had_to_be_ref => Step::Conditional(conditional, body.clone()),
            ([body], _) if had_to_be_ref && owner.is("PUSHREFCONT") => Step::Push(body.clone()),
            ([then, otherwise], _) => Step::IfElse(then.clone(), otherwise.clone()),
            _ => Step::WithCode(owner.instruction.mnemonic(), owner.head(), bodies),
        }))
    }

    /// A marked procedure in a cell of its own: a `PROCREF`, or a `PROCINLINE` that spans cells.
    fn behind_ref(&mut self, node: NodeId, code: CellSlice<'a>) -> Result<Option<Procedure<'a>>> {
        let hash = self.tree.cell(node).repr_hash();
        if let Some(known) = self.procedures.get(hash) {
            self.marks += 1;
            return Ok(Some(known.clone()));
        }
        let (body @ Body::Marked(_), is_split) = self.body(node, code, LABEL_ROOM, None)? else { return Ok(None) };
        let procedure = Procedure { body, definition: Definition::ProcRef, inline: is_split.then(|| self.choice()) };
        self.procedures.insert(hash, procedure.clone());
        Ok(Some(procedure))
    }

    fn dictionary(&mut self, owner: &Found<'a>) -> Result<Option<Step<'a>>> {
        let Some(dictionary) = Dictionary::of_code(self.tree, owner.node, &owner.instruction, &owner.after) else {
            return Ok(None);
        };
        let (marks, mut procedures) = (self.marks, Vec::new());
        for leaf in dictionary.leaves {
            let only_ref = match self.tree.children_in(leaf.node, &leaf.code) {
                &[child] if leaf.code.is_data_empty() => self.tree.code(child).map(|code| (child, code)),
                _ => None,
            };
            let in_leaf = |body, inline| Procedure { body, definition: Definition::Proc, inline };
            let procedure = match only_ref {
                Some((node, code)) => self.behind_ref(node, code)?.unwrap_or(in_leaf(Body::Unmarked(leaf.code), None)),
                None => match self.body(leaf.node, leaf.code, LABEL_ROOM, None)? {
                    // Without its marks it may embed a body that is now a reference, and so come to span cells.
                    (body @ Body::Marked(_), false) if !leaf.code.is_refs_empty() => in_leaf(body, Some(self.choice())),
                    (body, _) => in_leaf(body, None),
                },
            };
            procedures.push((leaf.key, procedure));
        }
        Ok((self.marks > marks).then(|| Step::Dictionary(owner.head(), dictionary.keys, procedures)))
    }

    /// Data that Fift embeds or pushes by the room that is left.
    fn slice(&mut self, next: &Found<'a>, found: &[Found<'a>]) -> Match<'a> {
        if let Some(fused) = Fused::SLICES.into_iter().find(|fused| next.is(fused.mnemonic)) {
            return Some((Step::Slice(Some(fused), next.instruction.data()), 1));
        }
        let data = match next.instruction.mnemonic() {
            "PUSHSLICE" => next.instruction.data(),
            "PUSHREFSLICE" => {
                self.cells(next)?.pop().filter(|(_, data)| !next.room.embeds_slice(Rules::Current, data.size()))?.1
            }
            _ => return None,
        };
        let mut push = Step::Slice(None, data);
        if next.is("PUSHREFSLICE") {
            push = Step::Either(self.choice(), [push].into(), apart(&found[..1]));
        }
        let follows = |fused: &Fused| found.get(1).is_some_and(|second| second.is(fused.plain));
        let Some(fused) = Fused::SLICES
            .into_iter()
            .find(follows)
            .filter(|&it| !next.room.embeds_operand(Rules::Current, it, data.size()))
        else {
            return Some((push, 1));
        };
        let one_word = [Step::Slice(Some(fused), data)].into();
        Some((Step::Either(self.choice(), one_word, [push, plain(&found[1..2])].into()), 2))
    }

    /// Several instructions that one word may have emitted into one cell.
    fn compound(&mut self, found: &[Found<'a>]) -> Match<'a> {
        if let [first, second, third, ..] = found
            && let [Some(low), Some(high), Some(again)] = [first, second, third].map(Found::exchanged_with_top)
            && (low == again && low < high && high >= 16 && first.node == third.node)
        {
            return Some((Step::Either(self.choice(), [plain(&found[..3])].into(), apart(&found[..3])), 3));
        }
        let [push, operation, ..] = found else { return None };
        let is_wide = push.is("PUSHINT") && push.instruction.bits() > 16 && push.node == operation.node;
        (is_wide && Fused::INTEGERS.iter().any(|fused| operation.is(fused.plain)))
            .then(|| (Step::Either(self.choice(), apart(&found[..2]), [plain(&found[..2])].into()), 2))
    }
}
