//! The twin of FunC sources.

use std::collections::HashMap;
use std::fmt::Write as _;
use std::ops::Range;

use stackmark_map::twin::{self, Choice, Declared, DeclaredId, Demand, Probe, ProbeKind, Probes, Role};
use stackmark_map::{DecisionKind, FileId, LineColumn, SourceMap, Span, StatementKind};
use stackmark_tvm_asm::limits::descend;
use stackmark_tvm_asm::signal::{Signal, fift_of_instruction};

use super::copy::Copy;
use super::{FIRST_METHOD_ID, TwinError, Written, imported_file, name_of, own_files, prelude_name};
use crate::compiler::Language;
use crate::producers::Error;
use crate::syntax::Problem;
use crate::syntax::func::{BUILT_IN, Body, Class, Cursor, Declarations, File, Header, Token};
use crate::syntax::routine::{Layout, LocalId, Routine, StepId, Target, Types, holds};

/// The most variables that one call hands over.
const GROUP: usize = 8;

pub(super) fn write(map: &SourceMap, demand: Demand) -> Result<Option<Written>, TwinError> {
    if demand == Demand::NotLazy {
        return Ok(None);
    }
    let files: Vec<File> = own_files(map)?.into_iter().map(|(id, text)| File::new(id, text)).collect();
    let built_in = File::new(FileId(0), BUILT_IN);
    let unreadable = |file: &File, offset: usize, problem: Problem| Error::Syntax {
        file: map[file.id].path.clone(),
        line: file.lines.place(file.text, offset).line,
        problem,
    };
    let mut declarations = Declarations::default();
    for file in std::iter::once(&built_in).chain(&files) {
        let mut cursor = Cursor::new(file);
        declarations.read(&mut cursor).map_err(|problem| unreadable(file, cursor.token().range.start, problem))?;
    }

    let mut headers: Vec<Header> = declarations.bodies.values().cloned().collect();
    headers.sort_by_key(|header| (header.body.file.id, header.start));
    let mut routines = Vec::new();
    for header in headers {
        let read = Body::read(header.clone(), &mut declarations, &mut Types::default());
        let function = read.map_err(|(offset, problem)| unreadable(header.body.file, offset, problem))?;
        routines.push((header, function.routine));
    }

    let mut probes = Probes { files: files.iter().map(|file| file.id).collect(), ..Probes::default() };
    let globals = declare_globals(&declarations, &mut probes);
    let mut texts = Vec::new();
    for file in &files {
        let mut copy = Copy::of(file.text);
        let mut own = routines.iter().filter(|(header, _)| header.body.file.id == file.id).peekable();
        for pair in file.tokens_in(0..file.text.len()).windows(2) {
            if let Some((header, routine)) = own.next_if(|(header, _)| header.start == pair[0].range.start) {
                Writer::function(header, routine, demand, &globals, &mut probes, &mut copy);
            } else if (pair[0].class, pair[0].text) == (Class::Fixed, "#include") {
                let included = imported_file(map, file.id, pair[1].text.trim_matches('"'), None)?;
                copy.replace(pair[1].range.clone(), &format!("\"{}\"", name_of(included, Language::Func)));
            }
        }
        texts.push((file.id, copy.finish()));
    }

    // The targets are a map's first files, and the compiler passes over each later one, since it has been included.
    let mut targets = vec![prelude_name(Language::Func)];
    targets.extend(files.iter().map(|file| name_of(file.id, Language::Func)));
    let mut declaring_methods = Vec::new();
    if demand == Demand::Everything {
        let last = FileId::from_index(map.files.len());
        texts.push((last, declaring_method(&declarations, &built_in, &mut probes)));
        targets.push(name_of(last, Language::Func));
        declaring_methods.push(FIRST_METHOD_ID);
    }
    Ok(Some(Written { files: texts, prelude: prelude(), targets, probes, declaring_methods }))
}

fn prelude() -> String {
    let signal = fift_of_instruction();
    let (value, now, since) = (Signal::Value.fift(), Signal::Now.fift(), Signal::Since.fift());
    // A continuation is called with exactly its arguments, however many entries they take.
    let mut text = format!(
        r#"
() stackmark_at(int probe) impure asm "{signal}";
int stackmark_choose(int first, int test) impure asm "TUCK 0 EQINT SUB {signal}";
int stackmark_then(() done, int value) asm "NOP";
forall F -> F stackmark_taker() asm "<{{ {value} 0 PUSHINT }}> PUSHCONT";
() stackmark_keep(int result) impure asm "DROP";
int stackmark_now() impure asm "{now}";
() stackmark_since(int moment) impure asm "{since}";
"#
    );
    for count in 1..=GROUP {
        let list = |item: fn(usize) -> String| (0..count).map(item).collect::<Vec<_>>().join(", ");
        let (types, parameters) = (list(|at| format!("T{at}")), list(|at| format!("T{at} v{at}")));
        let fift = Signal::Entries(count).fift();
        let _ = writeln!(text, r#"forall {types} -> () stackmark_take{count}({parameters}) impure asm "{fift}";"#);
    }
    text
}

fn declare_globals<'a>(declarations: &Declarations<'a>, probes: &mut Probes) -> HashMap<&'a str, DeclaredId> {
    let mut globals: Vec<_> = declarations.globals.iter().map(|(&name, &(span, _))| (span, name)).collect();
    globals.sort();
    let declare = |(span, name): (Span, &'a str)| {
        (name, probes.declare(Declared { name: name.into(), span, role: Role::Global }))
    };
    globals.into_iter().map(declare).collect()
}

fn declaring_method(declarations: &Declarations, built_in: &File, probes: &mut Probes) -> String {
    let own = declarations.constants.iter().filter(|(_, constant)| !std::ptr::eq(constant.value.file, built_in));
    let mut constants: Vec<_> =
        own.map(|(&name, it)| (it.value.file.span(it.value.token().range.clone()), name)).collect();
    constants.sort();
    let mut text = format!("() stackmark_declarations() impure method_id({FIRST_METHOD_ID}) {{\n");
    for (span, name) in constants {
        let handed = vec![probes.declare(Declared { name: name.into(), span, role: Role::Constant })];
        let kind = ProbeKind::Declarations;
        let probe = probes.add_probe(Probe { kind, span, routine: None, step: None, handed, withheld: Vec::new() });
        let _ = writeln!(text, "stackmark_take1(`{name}`); stackmark_at({});", probe.0);
    }
    text + "}\n"
}

/// Writes one function.
struct Writer<'a, 'w> {
    file: &'a File<'a>,
    routine: &'a Routine,
    id: twin::RoutineId,
    demand: Demand,
    globals: &'w HashMap<&'a str, DeclaredId>,
    locals: HashMap<LocalId, DeclaredId>,
    probes: &'w mut Probes,
    copy: &'w mut Copy<'a>,
}

impl<'a, 'w> Writer<'a, 'w> {
    fn function(
        header: &Header<'a>,
        routine: &'a Routine,
        demand: Demand,
        globals: &'w HashMap<&'a str, DeclaredId>,
        probes: &'w mut Probes,
        copy: &'w mut Copy<'a>,
    ) {
        let (file, brace) = (header.body.file, header.body.token().range.clone());
        let is_impure = file.tokens_in(header.name.range.end..brace.start).iter().any(|token| token.text == "impure");
        let id = probes.add_routine(twin::Routine {
            name: Some(routine.name.clone()),
            name_span: routine.name_span,
            span: routine.span,
            is_droppable: !is_impure,
            is_loader: false,
            tells_exits: true,
            entry: Some(twin::ProbeId(probes.probes.len())),
        });
        let mut locals = HashMap::new();
        for (local, declared) in &routine.locals {
            let role = if declared.is_parameter { Role::Parameter } else { Role::Local };
            locals.insert(local, probes.declare(Declared { name: declared.name.clone(), span: declared.span, role }));
        }

        let mut writer = Self { file, routine, id, demand, globals, locals, probes, copy };
        let entry = writer.probe(ProbeKind::Entry, routine.name_span, None, file.span(brace.clone()).start);
        writer.insert_statements(brace.end, &entry);
        writer.block(&routine.body, None);
        let end = routine.closing_brace();
        let exit = writer.probe(ProbeKind::Exit, end, None, end.start);
        writer.insert_statements(writer.bytes(end).start, &exit);
    }

    fn bytes(&self, span: Span) -> Range<usize> {
        let offset = |place| self.file.lines.offset(self.file.text, place).unwrap_or_default();
        offset(span.start)..offset(span.end)
    }

    fn insert_statements(&mut self, at: usize, calls: &[String]) {
        self.copy.insert(at, &format!(" {}; ", calls.join("; ")));
    }

    /// The calls that hand over the variables which are in scope `at` a place, and then pass a new probe.
    fn probe(&mut self, kind: ProbeKind, span: Span, step: Option<twin::StepId>, at: LineColumn) -> Vec<String> {
        let mut visible: Vec<LocalId> = Vec::new();
        for (id, local) in &self.routine.locals {
            if local.name != "_" && local.visible_from <= at && holds(local.scope, at) {
                visible.retain(|&earlier| self.routine.locals[earlier].name != local.name);
                visible.push(id);
            }
        }
        let withheld = if self.demand == Demand::Nothing { std::mem::take(&mut visible) } else { Vec::new() };
        let (single, other): (Vec<LocalId>, Vec<LocalId>) = visible.iter().partition(|&&local| {
            matches!(&self.routine.locals[local].layout, Layout::Typed { suffixes, .. } if suffixes.len() == 1)
        });

        let spell = |&local: &LocalId| &self.file.text[self.bytes(self.routine.locals[local].span)];
        let mut calls = Vec::new();
        for group in single.chunks(GROUP) {
            calls.push(format!(
                "stackmark_take{}({})",
                group.len(),
                group.iter().map(spell).collect::<Vec<_>>().join(", ")
            ));
        }
        calls.extend(other.iter().map(|local| format!("stackmark_keep(stackmark_taker()({}, -1))", spell(local))));
        let handed = single.iter().chain(&other).map(|local| self.locals[local]).collect();
        let withheld = withheld.iter().map(|local| self.locals[local]).collect();
        let probe = self.probes.add_probe(Probe { kind, span, routine: Some(self.id), step, handed, withheld });
        calls.push(format!("stackmark_at({})", probe.0));
        calls
    }

    /// A probe that takes no variable, by its number.
    fn bare_probe(&mut self, kind: ProbeKind, step: twin::StepId) -> usize {
        let (span, routine, step) = (self.probes[step].span, Some(self.id), Some(step));
        self.probes.add_probe(Probe { kind, span, routine, step, handed: Vec::new(), withheld: Vec::new() }).0
    }

    /// Adds a decision of two arms. Gives the number of the probe of `first`, which that of the other follows.
    fn choice(&mut self, kind: DecisionKind, step: twin::StepId, first: u32) -> usize {
        let choice = self.probes.add_choice(Choice { kind, span: self.probes[step].span, arms: 2, is_probed: true });
        [first, 1 - first].map(|arm| self.bare_probe(ProbeKind::Arm(choice, arm), step))[0]
    }

    /// Makes a test pass the probe `first` if it is not zero and the next if it is, after the calls of `before`.
    fn observe(&mut self, test: Range<usize>, first: usize, before: &[String]) {
        let calls: String = before.iter().map(|call| format!("stackmark_then({call}, ")).collect();
        self.copy.insert(test.start, &format!(" stackmark_choose({first}, {calls}"));
        self.copy.insert(test.end, &format!("){} ", ")".repeat(before.len())));
    }

    fn block(&mut self, steps: &[StepId], parent: Option<twin::StepId>) {
        for &step in steps {
            descend(|| self.step(step, parent));
        }
    }

    fn step(&mut self, id: StepId, parent: Option<twin::StepId>) {
        let step = &self.routine.steps[id];
        let written = |target: &Target| match target {
            Target::Local(local) => self.locals.get(local).copied(),
            Target::Global(name) => self.globals.get(name.as_str()).copied(),
        };
        let writes = self.routine.own_writes(id).filter_map(|write| written(&write.target)).collect();
        let range = self.bytes(step.span);
        let tokens = self.file.tokens_in(range.clone());
        let keyword = tokens.first().map_or("", |token| token.text);
        let stops_at_test = keyword == "while";
        let own = self.probes.add_step(twin::Step {
            span: step.span,
            condition: step.condition,
            routine: self.id,
            parent,
            stops_at_test,
            writes,
        });
        let span = step.condition.filter(|_| stops_at_test).unwrap_or(step.span);
        let stop = self.probe(ProbeKind::Statement, span, Some(own), step.span.start);
        let test = step.condition.map_or(0..0, |condition| self.bytes(condition));

        match keyword {
            "if" | "ifnot" | "elseif" | "elseifnot" => {
                let first = self.choice(DecisionKind::Conditional, own, u32::from(keyword.ends_with("not")));
                self.observe(test, first, &stop);
            }
            "while" => {
                let first = self.choice(DecisionKind::Loop, own, 0);
                self.observe(test, first, &stop);
            }
            "until" => {
                let first = self.choice(DecisionKind::Loop, parent.unwrap_or(own), 1);
                self.observe(test, first, &stop);
            }
            _ => self.insert_statements(range.start, &stop),
        }
        match (keyword, step.blocks.as_slice()) {
            ("repeat", [body]) => {
                let first = self.choice(DecisionKind::Loop, own, 0);
                self.insert_statements(last_block_start(tokens), &[format!("stackmark_at({first})")]);
                self.block(body, Some(own));
                self.insert_statements(range.end, &[format!("stackmark_at({})", first + 1)]);
            }
            ("try", [body, handler]) => {
                let (moment, caught) = (format!("stackmark_try{}", own.0), self.bare_probe(ProbeKind::Catch, own));
                self.insert_statements(range.start, &[format!("int {moment} = stackmark_now()")]);
                self.block(body, Some(own));
                let calls = [format!("stackmark_since({moment})"), format!("stackmark_at({caught})")];
                self.insert_statements(last_block_start(tokens), &calls);
                self.block(handler, Some(own));
            }
            ("return", _) => {
                let result = format!("stackmark_result{}", own.0);
                self.copy.replace(tokens[0].range.clone(), &format!("var {result} = "));
                let exit = self.probe(ProbeKind::Exit, step.span, Some(own), step.span.start);
                self.copy.insert(range.end, &format!("; {}; return {result}", exit.join("; ")));
            }
            _ if step.kind == StatementKind::Assert => self.assertion(own, tokens),
            (_, blocks) => blocks.iter().for_each(|block| self.block(block, Some(own))),
        }
    }

    /// `throw_if` and its like, whose test is their last argument.
    fn assertion(&mut self, step: twin::StepId, tokens: &[Token]) {
        let (mut depth, mut last_comma) = (0, None);
        for token in tokens.iter().filter(|token| token.class == Class::Fixed) {
            match token.text {
                "(" | "[" => depth += 1,
                ")" | "]" => depth -= 1,
                "," if depth == 1 => last_comma = Some(token.range.end),
                _ => {}
            }
        }
        match (tokens, last_comma) {
            ([callee, .., closer], Some(start)) if callee.text.starts_with("throw_") && closer.text == ")" => {
                let first = self.choice(DecisionKind::Assert, step, u32::from(callee.text.ends_with("_if")));
                self.observe(start..closer.range.start, first, &[]);
            }
            _ => {
                let span = self.probes[step].span;
                self.probes.add_choice(Choice { kind: DecisionKind::Assert, span, arms: 2, is_probed: false });
            }
        }
    }
}

/// Just past the brace that opens the block which `tokens` end with.
fn last_block_start(tokens: &[Token]) -> usize {
    let mut depth = 0;
    let opens = |token: &&Token| {
        depth += i32::from(token.text == "}") - i32::from(token.text == "{");
        depth == 0
    };
    tokens.iter().rev().filter(|token| token.class == Class::Fixed).find(opens).map_or(0, |brace| brace.range.end)
}
