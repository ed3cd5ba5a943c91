//! A map of Tolk 1.4, held against the marks and the types that the compiler writes for its sources.
//!
//! A twin has probes at statements, and so says nothing of the steps within one. But each such step stems from a mark of
//! the compiler's, which has a source and a place in the code. This compiles the map's texts as they are, and looks each
//! step up among those marks. It shares their reader with the producer, and nothing of its walk.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;
use stackmark_map::target::Finding;
use stackmark_map::{Mark, MarkKind, Position, Precision, ScopeId, SourceMap, Span, StatementKind, Type, TypeId};
use stackmark_tvm_asm::{Block, Item};

use super::{TwinError, main_of, texts_of, tolk};
use crate::build::assemble_as;
use crate::compiler::{Language, Options, Texts, compile_texts};
use crate::position::position;
use crate::producers::tolk_source::files::{RawRange, Sources};
use crate::producers::{self, tolk_marks};

/// What the compiler says of one program.
pub struct TolkSymbols {
    /// In the order of the Fift text.
    events: Vec<Told>,
    /// The events that a mark at a position may stem from, as indices, in order.
    at: HashMap<Position, Vec<usize>>,
    types: Vec<Type>,
    /// The types that variables of each name are declared with.
    declared: HashMap<String, HashSet<TypeId>>,
    /// Each function's name, with the type of its result.
    results: HashMap<String, TypeId>,
    abi: Value,
}

/// One of the compiler's marks.
struct Told {
    position: Position,
    about: About,
}

enum About {
    Source(Span),
    /// A call that is inlined, which has a step and an entry.
    Call(Option<Span>),
    Entry,
    Exit(Option<Span>),
    /// A local is declared with this name.
    Local(String),
}

/// The fields of any mark that matter here.
#[derive(Deserialize)]
struct Event {
    kind: String,
    range: Option<RawRange>,
    var_name: Option<String>,
    ty_idx: Option<TypeId>,
    #[serde(default)]
    is_inlined: bool,
}

#[derive(Deserialize)]
struct SymbolTypes {
    functions: Vec<Function>,
}

#[derive(Deserialize)]
struct Function {
    name: String,
    return_ty_idx: TypeId,
}

impl TolkSymbols {
    /// Whether a map is made from marks that the compiler would write again. A note says that it is not quite.
    pub fn are_behind(map: &SourceMap) -> bool {
        let is_marked = map.producer.language == "tolk" && Language::Tolk.writes_marks(&map.producer.compiler_version);
        is_marked && map.precision == Precision::Expression && map.notes.is_empty()
    }

    /// Compiles the texts that `map` holds, with the compiler that [`build_twin`](super::build_twin) would choose. Gives
    /// nothing if that makes other code, as it does when the real build had other options.
    pub fn read(map: &SourceMap, near: &Path, options: &Options) -> Result<Option<Self>, TwinError> {
        let texts = texts_of(map);
        let sources = Sources::parse(&texts)?;
        let (files, targets) = tolk::as_they_are(map, &sources)?;
        let (version, title) = (map.producer.compiler_version.clone(), format!("the marks of {}", main_of(map)));
        let output = compile_texts(
            &Texts { language: Language::Tolk, version, title, files, targets, with_marks: true },
            near,
            options,
        )?;

        let code = output.code().filter(|code| code.repr_hash().to_string() == map.code_hash);
        let assembly = code.and_then(|code| assemble_as(&output.fift_code, &code).ok());
        let (Some(assembly), Some(events), Some(types), Some(abi)) =
            (assembly, output.debug_marks_json, output.symbol_types_json, output.abi_json)
        else {
            return Ok(None);
        };

        let events: Vec<Event> = serde_json::from_str(events.get()).map_err(producers::Error::from)?;
        let SymbolTypes { functions } = serde_json::from_str(types.get()).map_err(producers::Error::from)?;
        let mut symbols = Self {
            events: Vec::new(),
            at: HashMap::new(),
            declared: HashMap::new(),
            types: tolk_marks::types_in(types.get())?,
            results: functions.into_iter().map(|function| (function.name, function.return_ty_idx)).collect(),
            abi: serde_json::from_str(abi.get()).map_err(producers::Error::from)?,
        };
        for event in events.iter().filter(|event| event.kind == "var") {
            symbols.declared.entry(event.var_name.clone().unwrap_or_default()).or_default().extend(event.ty_idx);
        }
        for procedure in &assembly.procedures {
            symbols.add_block(&procedure.body, &events, &sources);
        }
        Ok(Some(symbols))
    }

    fn add_block(&mut self, block: &Block, events: &[Event], sources: &Sources) {
        // When the compiler merges instructions, it moves the marks between them to after the result, and drops those of
        // the stack. So a mark may belong before any instruction since the last mark of the stack.
        let mut merged: Vec<Position> = Vec::new();
        for item in &block.items {
            let mark = match item {
                Item::Mark(mark) => mark,
                Item::Op(op) if op.blocks.is_empty() => {
                    merged.extend(op.places.first().copied().map(position));
                    continue;
                }
                Item::Op(op) => {
                    merged.clear();
                    op.blocks.iter().for_each(|inner| self.add_block(inner, events, sources));
                    continue;
                }
            };
            let Some(event) = events.get(mark.id.0 as usize) else { continue };
            let span = event.range.and_then(|range| sources.bytes(range)).map(|bytes| sources.span(bytes));
            let told = match (event.kind.as_str(), span, &event.var_name) {
                ("stack", ..) => {
                    merged.clear();
                    continue;
                }
                ("loc", Some(span), _) => vec![About::Source(span)],
                ("enter_fun", ..) if event.is_inlined => vec![About::Call(span), About::Entry],
                ("enter_fun", ..) => vec![About::Entry],
                ("leave_fun", ..) => vec![About::Exit(span)],
                ("var", _, Some(name)) => vec![About::Local(name.clone())],
                _ => continue,
            };
            for about in told {
                let own = position(mark.place);
                for &at in merged.iter().filter(|&&at| at != own).chain([&own]) {
                    self.at.entry(at).or_default().push(self.events.len());
                }
                self.events.push(Told { position: own, about });
            }
        }
    }

    /// How many things it has looked up, and what it contradicts, in a map of its program.
    pub fn check(&self, map: &SourceMap) -> (u64, Vec<Finding>) {
        let mut findings = self.check_steps(map);
        let mut report = |message| findings.push(Finding { position: None, message });
        for (shown, _) in map.types.iter().zip(&self.types).filter(|(shown, truth)| shown != truth) {
            report(format!("the type `{}` is not the compiler's", shown.name));
        }
        for function in map.functions.iter().filter(|function| function.returns.is_some()) {
            if self.results.get(&function.name).is_some_and(|&result| Some(result) != function.returns) {
                report(format!("`{}` returns another type", function.name));
            }
        }
        for variable in map.variables.iter().filter(|variable| variable.scope.is_some()) {
            if self.declared.get(&variable.name).is_some_and(|types| !types.contains(&variable.ty)) {
                report(format!("no `{}` is declared as `{}`", variable.name, map[variable.ty].name));
            }
        }
        for (shown, what) in self.strays_in_interface(map) {
            report(format!("`{}` is not among the types of {what} in the contract's ABI", map[shown].name));
        }
        ((map.marks.len() + self.types.len() + map.functions.len()) as u64, findings)
    }

    /// Each step takes an event of its own, and those of one position keep their order.
    fn check_steps(&self, map: &SourceMap) -> Vec<Finding> {
        let (mut findings, mut is_taken, mut started_loops) =
            (Vec::new(), vec![false; self.events.len()], HashSet::new());
        for marks in map.marks.chunk_by(|a, b| a.position == b.position) {
            let (at, mut latest) = (marks[0].position, 0);
            let candidates = self.at.get(&at).map_or(&[][..], Vec::as_slice);
            for mark in marks.iter().filter(|mark| !matches!(mark.kind, MarkKind::Statement | MarkKind::Branch)) {
                if is_added(map, mark, &mut started_loops) {
                    continue;
                }
                let is_free = |index: usize| !is_taken[index] && (self.events[index].position != at || index >= latest);
                match candidates.iter().find(|&&index| is_free(index) && self.events[index].about.explains(map, mark)) {
                    Some(&index) => {
                        is_taken[index] = true;
                        latest = if self.events[index].position == at { index } else { latest };
                    }
                    None => {
                        let (line, column) = (mark.span.start.line, mark.span.start.column);
                        let message =
                            format!("the compiler marks no step at {line}:{column} in this place of the code");
                        findings.push(Finding { position: Some(at), message });
                    }
                }
            }
        }
        findings
    }

    /// The ABI numbers its types in a table of its own, so they are known by the names that they start with.
    fn strays_in_interface(&self, map: &SourceMap) -> Vec<(TypeId, &'static str)> {
        let (abi, interface) = (&self.abi, &map.interface);
        let bodies =
            |key: &str| abi[key].as_array().into_iter().flatten().map(|message| &message["body_ty_idx"]).collect();
        let storage = vec![&abi["storage"]["storage_ty_idx"], &abi["storage"]["storage_at_deployment_ty_idx"]];
        let lists: [(_, Vec<&Value>, _); 5] = [
            (&interface.storage, storage, "the storage"),
            (&interface.incoming, bodies("incoming_messages"), "incoming messages"),
            (&interface.incoming_external, bodies("incoming_external"), "incoming external messages"),
            (&interface.outgoing, bodies("outgoing_messages"), "outgoing messages"),
            (&interface.outgoing_external, bodies("emitted_events"), "events"),
        ];
        let mut strays = Vec::new();
        for (shown, indices, what) in lists {
            let types = indices.iter().filter_map(|index| abi["unique_types"].get(index.as_u64()? as usize));
            let names: Option<Vec<_>> =
                types.map(|ty| ty["struct_name"].as_str().or(ty["alias_name"].as_str())).collect();
            // Without a `contract` block, the map finds the storage by itself.
            let Some(names) = names.filter(|names| !names.is_empty()) else { continue };
            let is_listed =
                |ty: TypeId| names.iter().any(|&name| map[ty].name.split('<').next() == name.split('<').next());
            strays.extend(shown.iter().filter(|&&ty| !is_listed(ty)).map(|&ty| (ty, what)));
        }
        strays
    }
}

impl About {
    fn explains(&self, map: &SourceMap, mark: &Mark) -> bool {
        let is_statement = mark.statement.is_some_and(|statement| map[statement].span == mark.span);
        let is_outside = |span: Span| map[map.function_around(mark.scope).0].span.is_none_or(|own| !own.contains(span));
        match (self, mark.kind) {
            (Self::Source(span), MarkKind::Expression) => *span == mark.span,
            // The statement stands in for a call in a default value, which is written elsewhere.
            (Self::Call(span), MarkKind::Expression) => {
                *span == Some(mark.span) || is_statement && span.is_none_or(is_outside)
            }
            (Self::Local(name), MarkKind::Expression) => map.span_text(mark.span).is_some_and(|text| {
                let declared = text.split_once(':').map_or(text, |(name, _)| name);
                declared.trim_end().trim_matches('`') == name || text.trim_matches('`') == name || name.is_empty()
            }),
            (Self::Entry, MarkKind::Entry) => true,
            (Self::Exit(span), MarkKind::Exit) => span.is_none_or(|span| span == mark.span || is_outside(span)),
            _ => false,
        }
    }
}

/// Whether it is one of the steps that a map has and the compiler does not: the start of a `while`, that of a `catch`,
/// the exit of a `return` that has no code or no value of its own, and the arms of a decision that is unplaced.
fn is_added(map: &SourceMap, mark: &Mark, started_loops: &mut HashSet<(ScopeId, Span)>) -> bool {
    if mark.kind == MarkKind::Exit {
        let is_its_start = |other: &Mark| (other.kind, other.span) == (MarkKind::Statement, mark.span);
        let has_no_code = map.marks_at(mark.position).any(|other| is_its_start(&map[other]));
        return has_no_code || matches!(map.span_text(mark.span), Some("return" | "return self"));
    }
    let Some(statement) = mark.statement.map(|id| map[id]).filter(|_| mark.kind == MarkKind::Expression) else {
        return false;
    };
    let text = map.span_text(mark.span).unwrap_or_default();
    match statement.kind {
        StatementKind::Loop if mark.span == statement.span && text.starts_with("while") => {
            started_loops.insert((mark.scope, mark.span))
        }
        StatementKind::Try if text.ends_with('{') && (text == "{" || text.starts_with('(')) => true,
        _ => map.unplaced.iter().any(|span| (span.file, span.start) == (mark.span.file, mark.span.start)),
    }
}
