//! What the PDB and the IL say of a method's source: its steps, its blocks, its locals and its constants.

use std::ops::Range;

use rustc_hash::FxHashMap;
use stackmark_cil::{ConstantValue, IlOffset, Instruction, Metadata, Pdb, Table, Token, Type, Usage, Variable, rows};
use stackmark_map::{Arm, LineColumn, Lines, MarkKind, Span, Statement, StatementId, StatementKind, Tables};
use stackmark_r2r::Sources;

use super::{decisions, reads};
use crate::Result;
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
    pub statement: Option<StatementId>,
}

pub struct Local<'a> {
    pub slot: u16,
    pub name: &'a str,
    pub visible_from: Option<LineColumn>,
}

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
    /// By IL offset. There is at least one.
    pub steps: Vec<Step>,
    /// The whole method, and then each block before those inside it.
    pub blocks: Vec<Block<'a>>,
    /// What each way out of an IL branch is in the source.
    pub arms: FxHashMap<(IlOffset, u32), Arm>,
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

    /// The index of the innermost block around an offset.
    pub fn block_at(&self, il: IlOffset) -> usize {
        self.blocks.iter().rposition(|block| block.il.contains(&il)).unwrap_or(0)
    }
}

/// Reads every method of the application that has source, whether or not it can run.
pub fn read_all<'a>(universe: &Universe<'a>, tables: &mut Tables) -> Result<FxHashMap<Def, Outline<'a>>> {
    let sources = Sources::new(universe.files, &universe[AssemblyId::MAIN].path);
    let mut reader = Reader { tables, sources, lines: Vec::new(), statements: FxHashMap::default() };
    let mut outlines = FxHashMap::default();
    for (id, assembly) in universe.assemblies() {
        let Some(pdb) = &assembly.pdb else { continue };
        for token in assembly.metadata.tokens(Table::MethodDef) {
            let outline = reader.method(assembly, pdb, token).map_err(|error| error.within(assembly.path.display()))?;
            outlines.extend(outline.map(|outline| (Def { assembly: id, token }, outline)));
        }
    }
    Ok(outlines)
}

struct Reader<'r> {
    tables: &'r mut Tables,
    sources: Sources<'r>,
    /// For each file so far.
    lines: Vec<Lines>,
    /// A field's initializer is in every constructor.
    statements: FxHashMap<Span, StatementId>,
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
        let (Some(first), Some(body)) =
            (steps.first(), assembly.container.body(metadata.get::<rows::MethodDef>(token)?.rva)?)
        else {
            return Ok(None);
        };
        let declared = metadata.get::<rows::MethodDef>(pdb.kickoff_method(token)?.unwrap_or(token))?;
        let name = self.name(metadata.string(declared.name)?, first.span);
        let has_braces = steps.iter().min_by_key(|step| step.span).is_some_and(|step| step.kind.is_none());
        if let Some(last) = steps.iter_mut().max_by_key(|step| step.span)
            && last.kind == Some(MarkKind::Expression)
            && (has_braces || declared.flags & SPECIAL_NAME != 0)
        {
            last.kind = Some(MarkKind::Exit);
        }

        let code: Vec<_> = body.instructions().collect::<Result<_, _>>()?;
        let signature = metadata.method_signature(metadata.get::<rows::MethodDef>(token)?.signature)?;
        let arguments = signature.parameters.len() + usize::from(signature.has_implicit_this());
        let reads = steps.iter().flat_map(|step| reads::of_step(&code, &step.il, arguments)).collect();
        let loops_to_start = code.iter().any(|instruction| instruction.operand.targets().contains(&IlOffset(0)));
        let mut outline =
            Outline { name, steps, blocks: Vec::new(), arms: FxHashMap::default(), reads, loops_to_start };
        outline.arms = decisions::find(&outline, &code, self.tables);
        outline.blocks = blocks(&outline, metadata, pdb, token, &code)?;
        Ok(Some(outline))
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
        let kind = match text.split(|it| !is_in_word(it)).next().unwrap_or_default() {
            _ if text == "{" => return Step { il, span, kind: None, statement: None },
            _ if text == "}" => return Step { il, span, kind: Some(MarkKind::Expression), statement: None },
            "if" => StatementKind::Conditional,
            "switch" => StatementKind::Match,
            "while" | "foreach" | "in" => StatementKind::Loop,
            "throw" => StatementKind::Throw,
            "return" => StatementKind::Return,
            _ => StatementKind::Expression,
        };
        let statement = || StatementId::push(&mut self.tables.statements, Statement { kind, span, condition: None });
        let statement = Some(*self.statements.entry(span).or_insert_with(statement));
        Step { il, span, kind: Some(MarkKind::Statement), statement }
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
            Local { slot: local.slot, name: local.name, visible_from }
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
