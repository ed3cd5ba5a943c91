//! What the PDB and the IL say of a method's source: its steps, its blocks, its locals and its constants.

use std::ops::Range;

use rustc_hash::FxHashMap;
use stackmark_cil::{
    ConstantValue, IlOffset, Instruction, Metadata, Opcode, Pdb, Table, Token, Type, Usage, Variable, rows,
};
use stackmark_map::{Counted, LineColumn, Lines, MarkKind, Span, StatementId, StatementKind, Tables};
use stackmark_r2r::Sources;

use super::decisions::{self, Ways};
use super::{attributes, elided, listing, reads};
use crate::Result;
use crate::state_machines::StartTest;
use crate::types::{Assembly, AssemblyId, Def, Universe};

/// The local that holds the variables that a lambda captures.
const CLOSURE_PREFIX: &str = "CS$<>8__";

/// The custom debug information that gives the start and the length of each hoisted local's scope.
const HOISTED_SCOPES: [u8; 16] = 0x6DA9A61E_F8C7_4874_BE62_68BC5630DF71_u128.to_be_bytes();

/// How far before its body a method's name is looked for.
const MAX_HEADER: usize = 4096;

/// A sequence point with source.
pub struct Step {
    /// Its own IL, up to the next point, which may be a hidden one.
    pub il: Range<IlOffset>,
    pub span: Span,
    /// What it is as a mark. An opening brace is none, and a closing one is no statement.
    pub kind: Option<MarkKind>,
    /// What its first word makes it.
    pub construct: StatementKind,
    /// Absent unless it is a statement that counts in coverage.
    pub statement: Option<StatementId>,
    /// Its source, which is empty if the file was not found.
    pub text: String,
    /// If it never runs, the step that the code after it is part of.
    ///
    /// Roslyn jumps over such a step at each end of a switch expression, to give the hidden code after it a line.
    pub host: Option<usize>,
}

impl Step {
    /// Whether it asks for the next item of a `foreach`. That has the word `in` for its source.
    pub fn is_foreach_test(&self) -> bool {
        self.text == "in"
    }

    /// Whether it is a `when` clause.
    pub fn is_guard(&self) -> bool {
        self.text
            .strip_prefix("when")
            .is_some_and(|rest| rest.starts_with(|it: char| it.is_whitespace() || it == '(' || it == '!'))
    }
}

/// What tells a new call of a state machine from one that is resumed.
#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    FirstStep,
    /// A branch, and the way out of it that resumes nothing.
    Way(IlOffset, u32),
}

pub struct Local<'a> {
    pub slot: u16,
    pub name: &'a str,
    pub visible_from: Option<LineColumn>,
    pub tuple_names: Vec<&'a str>,
}

#[derive(Clone)]
pub struct Constant<'a> {
    pub name: &'a str,
    /// As the method's signatures spell it, so it may hold type parameters.
    pub ty: Type,
    pub value: ConstantValue<'a>,
}

/// A lexical scope that declares something.
pub struct Block<'a> {
    pub il: Range<IlOffset>,
    pub span: Option<Span>,
    pub locals: Vec<Local<'a>>,
    pub constants: Vec<Constant<'a>>,
    /// In a state machine, the numbers of the locals here that are fields, from 1.
    pub hoisted: Vec<u32>,
}

pub struct Outline<'a> {
    /// Its name in its declaration, or else the empty span where it starts.
    pub name: Span,
    /// The method that the source declares. For the body of an iterator or an `async` method, that is another.
    pub declared: Token,
    /// Whether it is declared within another method.
    pub is_nested: bool,
    /// Whether steps pass over it.
    pub is_hidden: bool,
    pub counted: Counted,
    /// If it resumes, what it passes first and once in each call.
    pub start: Option<Start>,
    pub code: Vec<Instruction>,
    /// Where the sequence points without source are, in order.
    pub hidden_points: Vec<IlOffset>,
    /// By IL offset. There is at least one.
    pub steps: Vec<Step>,
    /// The whole method, and then each block before those inside it.
    pub blocks: Vec<Block<'a>>,
    /// What each way out of an IL branch is in the source.
    pub arms: Ways,
    /// What is read before it is written, from the start of a step or from a way out of a branch up to the next
    /// branch. Locals are numbered after the arguments.
    pub reads: FxHashMap<reads::Start, Vec<u32>>,
    /// Whether its first instruction can run again without a new call.
    pub loops_to_start: bool,
}

impl Outline<'_> {
    /// The index of the last step that starts at or before an offset.
    pub fn step_before(&self, il: IlOffset) -> Option<usize> {
        self.steps.partition_point(|step| step.il.start <= il).checked_sub(1)
    }

    /// The index of the step that the code at an offset is part of.
    pub fn step_around(&self, il: IlOffset) -> Option<usize> {
        self.step_before(il).map(|index| self.steps[index].host.unwrap_or(index))
    }

    /// The index of the first instruction at or after an offset.
    pub fn instruction_at(&self, il: IlOffset) -> usize {
        self.code.partition_point(|instruction| instruction.offset < il)
    }

    /// Whether a sequence point is at an offset, with or without source.
    pub fn has_point_at(&self, il: IlOffset) -> bool {
        self.hidden_points.binary_search(&il).is_ok() || self.steps.binary_search_by_key(&il, |it| it.il.start).is_ok()
    }

    /// The stretches of source that it consists of. Those of a constructor are far apart.
    pub fn body(&self) -> impl Iterator<Item = Span> {
        let braces = self.steps.iter().filter(|step| step.text == "{" || step.text == "}");
        self.steps.iter().map(|step| step.span).chain(braces.map(|step| step.span).reduce(joined))
    }

    /// The index of the innermost block around an offset.
    pub fn block_at(&self, il: IlOffset) -> usize {
        self.blocks.iter().rposition(|block| block.il.contains(&il)).unwrap_or(0)
    }
}

/// Reads every method of the application that has source, whether or not it can run.
pub fn read_all<'a>(universe: &Universe<'a>, tables: &mut Tables) -> Result<FxHashMap<Def, Outline<'a>>> {
    let sources = Sources::new(universe.files, &universe[AssemblyId::MAIN].path);
    let mut reader = Reader { tables, sources, lines: Vec::new() };
    let mut outlines = Vec::new();
    for (id, assembly) in universe.assemblies() {
        let Some(pdb) = &assembly.pdb else { continue };
        for token in assembly.metadata.tokens(Table::MethodDef) {
            let outline = reader.method(assembly, pdb, token).map_err(|error| error.within(assembly.path.display()))?;
            outlines.extend(outline.map(|outline| (Def { assembly: id, token }, outline)));
        }
    }
    listing::list(universe, &mut outlines, tables)?;
    share_constants(&mut outlines);
    Ok(outlines.into_iter().collect())
}

/// Gives each lambda and local function the constants of the blocks that it is in, after its own and innermost first.
fn share_constants(outlines: &mut [(Def, Outline<'_>)]) {
    let blocks = outlines.iter().flat_map(|(_, outline)| &outline.blocks).filter(|block| !block.constants.is_empty());
    let mut declared: Vec<_> = blocks.filter_map(|block| Some((block.span?, block.constants.clone()))).collect();
    declared.sort_by_key(|(span, _)| (std::cmp::Reverse(span.start), span.end));
    for (_, outline) in outlines.iter_mut().filter(|(_, outline)| outline.is_nested) {
        let Block { span: Some(own), constants, .. } = &mut outline.blocks[0] else { continue };
        for (_, outer) in declared.iter().filter(|(span, _)| span.contains(*own) && span != own) {
            // Type parameters have other numbers in a closure.
            let is_closed = |ty: &Type| matches!(ty, Type::Primitive(_) | Type::ValueType(_) | Type::Class(_));
            constants.extend(outer.iter().filter(|constant| is_closed(&constant.ty)).cloned());
        }
    }
}

struct Reader<'r> {
    tables: &'r mut Tables,
    sources: Sources<'r>,
    /// For each file so far.
    lines: Vec<Lines>,
}

impl Reader<'_> {
    fn method<'a>(&mut self, assembly: &Assembly<'a>, pdb: &Pdb<'a>, token: Token) -> Result<Option<Outline<'a>>> {
        let metadata = &assembly.metadata;
        let points = pdb.sequence_points(token)?;
        let mut steps = Vec::new();
        for (index, point) in points.iter().enumerate() {
            if let Some(source) = point.source {
                let end = points.get(index + 1).map_or(IlOffset(u32::MAX), |next| next.offset);
                let span = self.sources.span(pdb, source, &mut self.tables.files)?;
                steps.push(self.step(point.offset..end, span));
            }
        }
        let row = metadata.get::<rows::MethodDef>(token)?;
        let (false, Some(body)) = (steps.is_empty(), assembly.container.body(row.rva)?) else { return Ok(None) };
        let kickoff = pdb.kickoff_method(token)?;
        let declared = metadata.get::<rows::MethodDef>(kickoff.unwrap_or(token))?;
        let declared_name = metadata.string(declared.name)?;
        let code: Vec<_> = body.instructions().collect::<Result<_, _>>()?;
        let hidden_points: Vec<_> = points.iter().filter(|it| it.source.is_none()).map(|it| it.offset).collect();
        if assembly.optimized {
            let state = kickoff.and(code.get(2)).and_then(Instruction::variable).map(|(local, _)| local);
            self.add_elided(&mut steps, &hidden_points, &code, state);
        }
        let first = &steps[0];
        let is_implicit = match declared_name {
            ".cctor" => metadata.get::<rows::TypeDef>(metadata.owner(token)?)?.flags & BEFORE_FIELD_INIT != 0,
            ".ctor" => is_implicit_constructor(&steps, &code),
            // It is a `finally` block of an iterator.
            name => name.starts_with("<>m__Finally"),
        };
        let name = if declared_name.starts_with('.') && !is_implicit {
            // A constructor starts with the initializers of fields, which it shares with the others.
            let own = steps.iter().find(|step| step.text == "{").or(steps.last()).unwrap_or(first);
            let (_, class) = metadata.type_name_parts(metadata.owner(token)?)?;
            self.name(class.split('`').next().unwrap_or(class), own.span)
        } else {
            self.name(declared_name, first.span)
        };
        let has_braces = steps.iter().min_by_key(|step| step.span).is_some_and(|step| step.kind.is_none());
        if let Some(last) = steps.iter_mut().max_by_key(|step| step.span)
            && last.kind == Some(MarkKind::Expression)
            && (has_braces || declared.flags & SPECIAL_NAME != 0)
        {
            last.kind = Some(MarkKind::Exit);
        }

        find_hosts(&mut steps, &code);
        let signature = metadata.method_signature(row.signature)?;
        let arguments = signature.parameters.len() + usize::from(signature.has_implicit_this());
        let reads = steps.iter().flat_map(|step| reads::of_step(&code, &step.il, arguments)).collect();
        let loops_to_start = code.iter().any(|instruction| instruction.operand.targets().contains(&IlOffset(0)));
        let start_test = StartTest::of(assembly, &code)?;
        let mut outline = Outline {
            name,
            declared: kickoff.unwrap_or(token),
            is_nested: declared_name.starts_with('<') && !declared_name.ends_with('$'),
            is_hidden: attributes::is_hidden(assembly, token)?,
            counted: if is_implicit { Counted::Body } else { Counted::Whole },
            start: kickoff.and_then(|_| start_of_call(&steps, &code, start_test)),
            code,
            hidden_points,
            steps,
            blocks: Vec::new(),
            arms: Ways::default(),
            reads,
            loops_to_start,
        };
        if outline.start == Some(Start::FirstStep) {
            outline.steps[0].kind.get_or_insert(MarkKind::Expression);
        }
        outline.blocks = blocks(&outline, metadata, pdb, token, &outline.code)?;
        Ok(Some(outline))
    }

    /// Adds a step without code of its own for each `switch` statement that has [none](elided).
    fn add_elided(
        &mut self,
        steps: &mut Vec<Step>,
        hidden: &[IlOffset],
        code: &[Instruction],
        state: Option<Variable>,
    ) {
        for index in (0..steps.len()).rev() {
            let (end, next) = (steps[index].il.start, steps[index].span);
            let start = steps[..index].last().map_or(IlOffset(0), |previous| previous.il.end);
            let points = &hidden[hidden.partition_point(|&it| it < start)..hidden.partition_point(|&it| it < end)];
            let Some(tests) = elided::tests_among(points, end, code, state) else { continue };

            let earlier = steps.iter().map(|step| step.span).filter(|it| it.file == next.file && it.start < next.start);
            let gap_start = earlier.map(|span| span.end).max().unwrap_or(LineColumn::new(1, 1));
            let gap = self.locate(Span::new(next.file, gap_start.min(next.start), next.start));
            let Some((offset, header)) =
                gap.and_then(|(text, gap)| Some((gap.start, elided::header_in(text.get(gap)?)?)))
            else {
                continue;
            };
            let text = self.tables[next.file].text.as_deref().unwrap_or_default();
            let [first, last] =
                [header.start, header.end].map(|at| self.lines[next.file.index()].place(text, offset + at));
            steps.insert(index, self.step(tests..tests, Span::new(next.file, first, last)));
        }
    }

    /// The text of a file and the bytes of a span in it.
    fn locate(&mut self, span: Span) -> Option<(&str, Range<usize>)> {
        let unread = self.tables.files[self.lines.len()..].iter();
        self.lines.extend(unread.map(|file| Lines::new(file.text.as_deref().unwrap_or_default())));
        let (text, lines) = (self.tables[span.file].text.as_deref()?, &self.lines[span.file.index()]);
        Some((text, lines.offset(text, span.start)?..lines.offset(text, span.end)?))
    }

    fn step(&mut self, il: Range<IlOffset>, span: Span) -> Step {
        let text = self.locate(span).and_then(|(text, range)| text.get(range)).unwrap_or_default();
        let construct = match text.split(|it| !is_in_word(it)).next().unwrap_or_default() {
            "if" => StatementKind::Conditional,
            "switch" => StatementKind::Match,
            "while" | "foreach" | "in" => StatementKind::Loop,
            "await" if text.split_whitespace().eq(["await", "foreach"]) => StatementKind::Loop,
            "throw" => StatementKind::Throw,
            "return" => StatementKind::Return,
            _ => StatementKind::Expression,
        };
        let kind = match text {
            "{" => None,
            "}" => Some(MarkKind::Expression),
            _ => Some(MarkKind::Statement),
        };
        Step { il, span, kind, construct, statement: None, text: text.to_owned(), host: None }
    }

    /// A PDB does not say where a method is declared. That is where its name last stands before a list of parameters.
    fn name(&mut self, name: &str, first: Span) -> Span {
        // A local function is called `<Outer>g__Name|0_1`.
        let name = name.rsplit_once(">g__").and_then(|(_, rest)| rest.split_once('|')).map_or(name, |(name, _)| name);
        let found = self.locate(first).and_then(|(text, range)| {
            let before = text.get(text.floor_char_boundary(range.start.saturating_sub(MAX_HEADER))..range.start)?;
            let header = before.rsplit([';', '{', '}']).next()?;
            let (at, _) = header.rmatch_indices(name).find(|&(at, _)| {
                header[..at].ends_with(char::is_whitespace) && header[at + name.len()..].starts_with(['(', '<'])
            })?;
            Some(range.start - header.len() + at)
        });
        let text = self.tables[first.file].text.as_deref().unwrap_or_default();
        let place = |offset| self.lines[first.file.index()].place(text, offset);
        let (start, end) = found.map_or((first.start, first.start), |at| (place(at), place(at + name.len())));
        Span::new(first.file, start, end)
    }
}

/// The flag of constructors and accessors. A constructor's first step need not be its brace.
const SPECIAL_NAME: u16 = 0x800;

/// The flag of a type whose static constructor is not the source's.
const BEFORE_FIELD_INIT: u32 = 0x10_0000;

/// Finds the steps that never run.
fn find_hosts(steps: &mut [Step], code: &[Instruction]) {
    for index in 0..steps.len() {
        let at = code.partition_point(|instruction| instruction.offset < steps[index].il.start);
        if at.checked_sub(2).is_some_and(|jump| decisions::skips_step(&code[jump..])) {
            let span = steps[index].span;
            let host = steps[..index].iter().rposition(|step| step.host.is_none() && step.span.contains(span));
            (steps[index].kind, steps[index].host) = (None, host.or(Some(index)));
        }
    }
}

/// A constructor that the source does not have calls its base's in the step of the last initializer.
fn is_implicit_constructor(steps: &[Step], code: &[Instruction]) -> bool {
    let last = code.iter().filter(|instruction| steps.last().is_some_and(|step| step.il.contains(&instruction.offset)));
    let opcodes: Vec<_> = last.map(|instruction| instruction.opcode).filter(|&opcode| opcode != Opcode::Nop).collect();
    opcodes.ends_with(&[Opcode::Stfld, Opcode::Ldarg0, Opcode::Call, Opcode::Ret])
}

/// Optimized IL has no step for the opening brace, so a loop may come back to its first. A new call then shows only in
/// the tests of its state, which come before that loop. Absent if there are none there.
fn start_of_call(steps: &[Step], code: &[Instruction], added: Option<StartTest>) -> Option<Start> {
    let first = steps.first().filter(|step| step.host.is_none())?.il.start;
    let backwards = code.iter().flat_map(|it| it.operand.targets().iter().filter(move |&&to| to <= it.offset));
    let Some(&head) = backwards.min().filter(|&&head| head <= first) else { return Some(Start::FirstStep) };
    if let Some(test) = added {
        return Some(Start::Way(code[test.after].offset, 0));
    }

    let before = &code[..code.partition_point(|it| it.offset < head)];
    let leads_to_loop = |from: IlOffset| {
        let rest = &before[before.partition_point(|it| it.offset < from)..];
        // A loop that tests first starts with a jump to its end.
        let rest = match rest {
            [rest @ .., jump] if matches!(jump.opcode, Opcode::Br | Opcode::BrS) => rest,
            rest => rest,
        };
        from <= head && rest.iter().all(|it| it.operand.targets().is_empty() && it.opcode != Opcode::Ret)
    };
    // A call that is resumed may jump to the head too, if a `try` starts there. A new one gets there by the last way.
    for (branch, next) in before.iter().zip(&code[1..]).rev().filter(|(it, _)| decisions::count_ways(it) > 1) {
        let ways: Vec<_> = branch.operand.targets().iter().copied().chain([next.offset]).collect();
        if let Some(way) = ways.into_iter().rposition(leads_to_loop) {
            return Some(Start::Way(branch.offset, way as u32));
        }
    }
    None
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn blocks<'a>(
    outline: &Outline<'_>,
    metadata: &Metadata<'_>,
    pdb: &Pdb<'a>,
    token: Token,
    code: &[Instruction],
) -> Result<Vec<Block<'a>>> {
    // A local comes into being after the first step that writes it. Where a hidden step does, it is always there.
    let mut first_mentions: FxHashMap<u16, Option<LineColumn>> = FxHashMap::default();
    for instruction in code {
        if let Some((Variable::Local(slot), usage)) = instruction.variable() {
            let reads = usage == Usage::Load;
            let step = outline.step_before(instruction.offset).map(|index| &outline.steps[index]);
            let step = step.filter(|step| step.il.contains(&instruction.offset));
            if step.is_some() || !reads {
                let place = step.map(|step| if reads { step.span.start } else { step.span.end });
                first_mentions.entry(slot).and_modify(|first| *first = place.min(*first)).or_insert(place);
            }
        }
    }
    let span_of = |il: &Range<IlOffset>| {
        let [first, last] = [il.start, il.end].map(|edge| outline.steps.partition_point(|step| step.il.start < edge));
        outline.steps.get(first..last)?.iter().map(|step| step.span).reduce(joined)
    };

    let whole = IlOffset(0)..code.last().map_or(IlOffset(0), |last| IlOffset(last.offset.0 + 1));
    let span = span_of(&whole).map(|body| joined(body, outline.name));
    let mut blocks =
        vec![Block { span, il: whole.clone(), locals: Vec::new(), constants: Vec::new(), hoisted: Vec::new() }];
    for scope in pdb.local_scopes(token)? {
        let shown = scope.variables.iter().filter(|local| !local.hidden || local.name.starts_with(CLOSURE_PREFIX));
        let locals = shown.map(|local| {
            let visible_from = first_mentions.get(&local.slot).copied().flatten();
            Local { slot: local.slot, name: local.name, visible_from, tuple_names: local.tuple_names.clone() }
        });
        let locals: Vec<_> = locals.collect();
        let mut constants = Vec::new();
        for constant in &scope.constants {
            let (ty, value) = constant.decode(metadata)?;
            constants.push(Constant { name: constant.name, ty, value });
        }
        if scope.range.start == whole.start && scope.range.end >= whole.end {
            blocks[0].locals.extend(locals);
            blocks[0].constants.extend(constants);
        } else if !locals.is_empty() || !constants.is_empty() {
            blocks.push(Block { span: span_of(&scope.range), il: scope.range, locals, constants, hoisted: Vec::new() });
        }
    }
    let (scopes, _) = pdb.custom_information(token, HOISTED_SCOPES)?.unwrap_or_default().as_chunks::<8>();
    for (number, scope) in (1..).zip(scopes.iter().map(|&scope| u64::from_le_bytes(scope))) {
        let il = IlOffset(scope as u32)..IlOffset((scope as u32).saturating_add((scope >> 32) as u32));
        match blocks.iter_mut().find(|block| block.il == il) {
            Some(block) => block.hoisted.push(number),
            None if il.is_empty() => {}
            None => blocks.push(Block {
                span: span_of(&il),
                il,
                locals: Vec::new(),
                constants: Vec::new(),
                hoisted: vec![number],
            }),
        }
    }
    blocks[1..].sort_by_key(|block| (block.il.start, std::cmp::Reverse(block.il.end)));
    Ok(blocks)
}

fn joined(a: Span, b: Span) -> Span {
    if a.file == b.file { Span::new(a.file, a.start.min(b.start), a.end.max(b.end)) } else { a }
}
