//! From counts by position to costs by line, function and call path.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use stackmark_map::target::CostKind;
use stackmark_map::{FunctionId, MarkId, Position, Precision, SourceFrame, Span};

use super::arms::arm_costs;
use super::messages::message_costs;
use super::{CallCost, FrameKind, FunctionCost, LineCost, OverheadCost, Profile, ProfileOptions};
use crate::counts::Spot;
use crate::spelling::on_one_line;
use crate::{Counts, ProgramCounts, SourceId};

/// The program's code that is in no function, such as the look-up of the method to call.
const DISPATCH: &str = "dispatch";
/// Code that the program took from elsewhere and ran.
const FOREIGN_CODE: &str = "code outside the program";
const NO_LINE: &str = "code without a line";
const NO_MAP: &str = "code without a map";
const SEVERAL_SOURCES: &str = "code of several sources";

type Line = (SourceId, u32);

/// What takes a cost in a file: a line, or in a map without lines a whole function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part<'c> {
    Line(u32),
    Function(&'c str),
}

/// Tells functions apart across programs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Declaration<'c> {
    name: &'c str,
    line: Option<Line>,
}

#[derive(Clone, Copy, Default)]
struct Sums {
    own: u64,
    overhead: u64,
    total: u64,
}

/// The call paths, the empty one first. It is flat, since a path can be longer than a thread's stack is deep.
struct Tree<'c>(Vec<Node<'c>>);

#[derive(Default)]
struct Node<'c> {
    own: u64,
    total: u64,
    /// Indices into the tree.
    children: BTreeMap<(FrameKind, Declaration<'c>), usize>,
}

struct Books<'c> {
    counts: &'c Counts,
    options: ProfileOptions,
    /// Each with the function that it is in; of several, as for a generic one, the first by name.
    lines: BTreeMap<(SourceId, Part<'c>), (&'c str, Sums)>,
    functions: BTreeMap<Declaration<'c>, Sums>,
    entries: BTreeMap<Declaration<'c>, u64>,
    overhead: BTreeMap<&'static str, u64>,
    tree: Tree<'c>,
}

impl Profile {
    /// The profile of the counted run.
    pub fn of(counts: &Counts, options: ProfileOptions) -> Self {
        let names: Vec<_> = counts.programs.iter().map(ProgramCounts::name).collect();
        let mut books = Books {
            counts,
            options,
            lines: BTreeMap::new(),
            functions: BTreeMap::new(),
            entries: BTreeMap::new(),
            overhead: BTreeMap::new(),
            tree: Tree(vec![Node::default()]),
        };
        for (program, name) in counts.programs.iter().zip(&names) {
            books.add_program(program, name);
        }
        if counts.unmapped.1 > 0 {
            books.add_overhead(Vec::new(), NO_MAP, counts.unmapped.1);
        }
        books.close()
    }
}

impl ProgramCounts {
    fn line_of(&self, span: Span) -> Line {
        (self.sources[span.file.index()], span.start.line)
    }

    /// Whether another source of the same code may have another place for what this mark owns.
    fn is_disputed(&self, mark: Option<MarkId>) -> bool {
        self.same_code.is_ambiguous() && mark.is_none_or(|mark| self.map[mark].approximate)
    }

    fn declaration(&self, function: FunctionId) -> Declaration<'_> {
        Declaration { name: &self.map[function].name, line: self.map[function].span.map(|span| self.line_of(span)) }
    }
}

/// The source frames at a spot, outermost first, and the row that takes its instructions if no line does.
pub(super) fn frames_at(
    program: &ProgramCounts,
    calls: &[Position],
    spot: Spot,
) -> (Vec<SourceFrame>, Option<&'static str>) {
    let map = &*program.map;
    let is_disputed = |position: Position| program.is_disputed(map.site(position).and_then(|site| site.owner));
    let outermost_first = |position: Position| {
        let frames = if is_disputed(position) { Vec::new() } else { map.source_frames(position) };
        frames.into_iter().rev()
    };
    let owner = |position: Position| map.scope_chain(map.site(position)?.scope?).last();
    let mut frames: Vec<_> = calls.iter().copied().flat_map(outermost_first).collect();
    let running = spot.position.filter(|&position| owner(position).is_some());
    if let Some(frame) = spot.frame.filter(|&frame| running.is_none_or(|running| owner(running) != owner(frame))) {
        frames.extend(outermost_first(frame));
    }
    frames.extend(running.into_iter().flat_map(outermost_first));
    let row = match (spot.position, running) {
        (None, _) => Some(FOREIGN_CODE),
        (_, None) => Some(DISPATCH),
        (_, Some(running)) if is_disputed(running) => Some(SEVERAL_SOURCES),
        // A function without any source is charged to the line that called it.
        _ => match frames.iter().rfind(|frame| map[frame.function].span.is_some() || frame.span.is_some()) {
            Some(frame) => frame.span.is_none().then_some(NO_LINE),
            None => Some(NO_LINE),
        },
    };
    (frames, row)
}

impl<'c> Books<'c> {
    fn add_program(&mut self, program: &'c ProgramCounts, name: &'c str) {
        let map = &*program.map;
        for (id, (mark, &passes)) in map.marks.iter().zip(&program.passes).enumerate() {
            if map.begins_call(mark) && !program.is_disputed(Some(MarkId::from_index(id))) {
                *self.entries.entry(program.declaration(map.function_around(mark.scope).1)).or_default() += passes;
            }
        }
        for (calls, spots) in &program.paths {
            for (&spot, spent) in spots {
                let (frames, row) = frames_at(program, calls, spot);
                for &(kind, amount) in &spent.costs {
                    let row = if let CostKind::Overhead(name) = kind { Some(name) } else { row };
                    self.book((program, name), &frames, row, amount);
                }
            }
        }
    }

    /// Books `amount` on an overhead row that arose in the innermost frame, or else on that frame itself.
    fn book(
        &mut self,
        (program, program_name): (&'c ProgramCounts, &'c str),
        frames: &[SourceFrame],
        row: Option<&'static str>,
        amount: u64,
    ) {
        let map = &*program.map;
        let innermost = |sums: &mut Sums| *if row.is_some() { &mut sums.overhead } else { &mut sums.own } += amount;
        let in_library = |span: Option<Span>| span.is_some_and(|span| map[span.file].library);

        // With no line of the user's to take it, the library's own line keeps the cost.
        let all_lines =
            self.options.library || frames.iter().all(|frame| frame.span.is_none() || in_library(frame.span));
        let mut seen = BTreeSet::new();
        for frame in frames.iter().rev().filter(|frame| all_lines || !in_library(frame.span)) {
            let Some((source, line)) = frame.span.map(|span| program.line_of(span)) else { continue };
            let name = map[frame.function].name.as_str();
            let line =
                (source, if map.precision == Precision::Function { Part::Function(name) } else { Part::Line(line) });
            let (function, sums) = self.lines.entry(line).or_insert((name, Sums::default()));
            *function = name.min(function);
            if seen.is_empty() {
                innermost(sums);
            }
            sums.total += if seen.insert(line) { amount } else { 0 };
        }

        let mut seen = BTreeSet::new();
        for declaration in frames.iter().rev().map(|frame| program.declaration(frame.function)) {
            let sums = self.functions.entry(declaration).or_default();
            if seen.is_empty() {
                innermost(sums);
            }
            sums.total += if seen.insert(declaration) { amount } else { 0 };
        }

        let mut path = vec![(FrameKind::Program, Declaration { name: program_name, line: None })];
        path.extend(frames.iter().map(|frame| {
            let kind = match frame.inlined {
                _ if map[frame.function].span.is_none_or(|span| map[span.file].library) => FrameKind::Library,
                true => FrameKind::Inlined,
                false => FrameKind::Function,
            };
            (kind, program.declaration(frame.function))
        }));
        path.dedup();
        match row {
            Some(row) => self.add_overhead(path, row, amount),
            None => self.tree.add(&path, amount),
        }
    }

    fn add_overhead(&mut self, mut path: Vec<(FrameKind, Declaration<'c>)>, name: &'static str, amount: u64) {
        *self.overhead.entry(name).or_default() += amount;
        path.push((FrameKind::Overhead, Declaration { name, line: None }));
        self.tree.add(&path, amount);
    }

    fn close(self) -> Profile {
        let Self { counts, lines, functions, entries, overhead, tree, .. } = self;
        let lines = lines.into_iter().map(|((source, part), (function, Sums { own, overhead, total }))| {
            let file = &counts.sources[source.0];
            let (line, text) = match part {
                Part::Line(line) => (Some(line), file.line(line).unwrap_or_default()),
                Part::Function(_) => (None, ""),
            };
            let text = on_one_line(text);
            LineCost {
                source,
                file: file.name.clone(),
                line,
                cost: own,
                overhead,
                total,
                function: function.into(),
                text,
            }
        });
        let functions = functions.into_iter().map(|(declaration, Sums { own, overhead, total })| {
            let (name, file, line) = declaration.describe(counts);
            let library = declaration.line.is_none_or(|(source, _)| counts.sources[source.0].file().library);
            let calls = entries.get(&declaration).copied();
            FunctionCost { name, file, line, library, calls, own, overhead, total }
        });
        let mut profile = Profile {
            unit: counts.unit.to_owned(),
            total: counts.cost,
            executions: counts.executions,
            steps: counts.steps,
            messages: message_costs(counts),
            currency: counts.currency,
            arms: arm_costs(counts),
            lines: lines.collect(),
            overhead: overhead.into_iter().map(|(name, cost)| OverheadCost { name: name.to_owned(), cost }).collect(),
            functions: functions.collect(),
            calls: tree.list(counts),
            completeness: counts.completeness(),
        };
        profile.lines.sort_by_key(|line| Reverse((line.cost, line.total)));
        profile.overhead.sort_by_key(|row| Reverse(row.cost));
        profile.functions.sort_by_key(|function| Reverse((function.own, function.total)));
        profile
    }
}

impl Declaration<'_> {
    fn describe(self, counts: &Counts) -> (String, Option<String>, Option<u32>) {
        let (file, line) = self.line.map(|(source, line)| (counts.sources[source.0].name.clone(), line)).unzip();
        (self.name.to_owned(), file, line)
    }
}

impl<'c> Tree<'c> {
    fn add(&mut self, path: &[(FrameKind, Declaration<'c>)], amount: u64) {
        let mut node = 0;
        for &frame in path {
            let new = self.0.len();
            node = *self.0[node].children.entry(frame).or_insert(new);
            self.0.extend((node == new).then(Node::default));
            self.0[node].total += amount;
        }
        self.0[node].own += amount;
    }

    /// In preorder, dearest sibling first.
    fn list(&self, counts: &Counts) -> Vec<CallCost> {
        let children = |node: &Node<'c>, depth: usize| {
            let mut all: Vec<_> = node.children.iter().map(|(&frame, &child)| (depth, frame, &self.0[child])).collect();
            all.sort_by_key(|(_, _, child)| Reverse(child.total));
            all.into_iter().rev()
        };
        let (mut calls, mut pending) = (Vec::new(), Vec::from_iter(children(&self.0[0], 0)));
        while let Some((depth, (kind, declaration), node)) = pending.pop() {
            let (name, file, line) = declaration.describe(counts);
            calls.push(CallCost { depth, kind, name, file, line, own: node.own, total: node.total });
            pending.extend(children(node, depth + 1));
        }
        calls
    }
}
