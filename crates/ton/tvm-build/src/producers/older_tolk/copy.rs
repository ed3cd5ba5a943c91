//! The marked copy of a program's sources.
//!
//! It must compile to the official code but for its markers, which the optimizer cannot merge instructions across.
//! Besides those, each variable gets a name that no other has, and each line a number that no other file has: the
//! compiler names stack entries and quotes lines by nothing more.
//!
//! ```text
//! fun twice(x: int) {        @inline fun twice(stackmark_7_0: int) {
//!     return x * 2;              stackmark_1(); stackmark_2();
//! }                              return stackmark_7_0 * 2;
//!                            }
//! ```

use std::fmt::Write as _;
use std::ops::Range;

use cranelift_entity::EntityRef;
use stackmark_map::Span;

use super::steps::{Details, Opening, target};
use crate::producers::tolk_source::files::{File, Sources};
use crate::producers::tolk_source::outline::Outline;
use crate::syntax::fift::Word;
use crate::syntax::routine::{LocalId, RoutineId, StepId, Target};
use crate::syntax::tolk::{Function, Kind, Node, extent};

/// What every name that we add starts with.
const PREFIX: &str = "stackmark_";
/// A marker's Fift has its number between these. Only the text of the marked build is of use, and Fift may refuse an
/// instruction that the official build merges away. So the first marker ends Fift, with the files that the compiler
/// reads.
const MARKER: [&str; 2] = ["/* marker */ ", r#" B{} "boc" B>file B{} "hex" B>file bye"#];

/// What a marker stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Marker {
    /// Nothing. The compiler names the stack's entries after each call, so this goes before a marker that needs them.
    Lead,
    /// The start of a routine. It also leads its first step.
    Entry(RoutineId),
    Step {
        routine: RoutineId,
        step: StepId,
    },
}

pub(super) struct MarkedCopy {
    /// By file.
    pub texts: Vec<String>,
    /// By number.
    markers: Vec<Marker>,
    /// Where each line of the copy starts in the sources.
    lines: Vec<Span>,
}

impl MarkedCopy {
    pub fn marker(&self, word: &Word) -> Option<Marker> {
        let number = word.code.strip_prefix(MARKER[0])?.strip_suffix(MARKER[1])?;
        self.markers.get(number.parse::<usize>().ok()?).copied()
    }

    /// Where the line that is quoted for a word starts in the sources.
    pub fn origin(&self, word: &Word) -> Option<Span> {
        self.lines.get(word.quote?.checked_sub(1)? as usize).copied()
    }
}

/// The routine and the local that have this name in the copy.
pub(super) fn variable(name: &str) -> Option<(RoutineId, LocalId)> {
    let (routine, local) = name.strip_prefix(PREFIX)?.split_once('_')?;
    Some((RoutineId::from_u32(routine.parse().ok()?), LocalId::from_u32(local.parse().ok()?)))
}

/// The order of the edits at one offset.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Close,
    Open,
    Replace,
}

struct Edit {
    range: Range<usize>,
    phase: Phase,
    text: String,
}

pub(super) struct Writer<'a> {
    sources: &'a Sources<'a>,
    /// By file.
    edits: Vec<Vec<Edit>>,
    markers: Vec<Marker>,
}

impl<'a> Writer<'a> {
    pub fn new(sources: &'a Sources<'a>) -> Self {
        Self { sources, edits: sources.files.iter().map(|_| Vec::new()).collect(), markers: vec![Marker::Lead] }
    }

    fn insert(&mut self, file: &File, at: usize, phase: Phase, text: impl Into<String>) {
        self.edits[file.id.index()].push(Edit { range: at..at, phase, text: text.into() });
    }

    fn replace(&mut self, file: &File, range: Range<usize>, text: String) {
        self.edits[file.id.index()].push(Edit { range, phase: Phase::Replace, text });
    }

    fn call(&mut self, marker: Marker) -> String {
        if marker == Marker::Lead {
            return format!("{PREFIX}0()");
        }
        self.markers.push(marker);
        format!("{PREFIX}{}()", self.markers.len() - 1)
    }

    /// Markers make a function impure, and may make it too long to be inlined unasked.
    pub fn annotate(&mut self, file: &File, function: &Function, is_inlined: bool) {
        let named = |name| function.annotations.iter().find(|it| it.name(file.text()) == Some(name));
        if let Some(pure) = named("pure") {
            self.replace(file, pure.range.clone(), String::new());
        }
        if is_inlined && ["inline", "inline_ref", "noinline"].into_iter().all(|name| named(name).is_none()) {
            self.insert(file, function.node.range.start, Phase::Open, "@inline ");
        }
    }

    pub fn mark(&mut self, outline: &Outline, routine: RoutineId, details: &Details) {
        let (file, body) = (outline.file, &outline.body.range);
        if details.openings.is_empty() {
            let entry = self.call(Marker::Entry(routine));
            self.insert(file, body.end - 1, Phase::Open, format!("\n{entry};"));
        }
        for (step, opening) in &details.openings {
            if *opening == Opening::Unmarked {
                continue;
            }
            let lead = self.call(if step == StepId::FIRST { Marker::Entry(routine) } else { Marker::Lead });
            let marker = self.call(Marker::Step { routine, step });
            match opening {
                // The last statement of a block needs no semicolon.
                Opening::Before(at) if file.text()[*at..].starts_with('}') => {
                    self.insert(file, *at, Phase::Open, format!("\n;{lead}; {marker};\n"));
                }
                Opening::Before(at) => self.insert(file, *at, Phase::Open, format!("\n{lead}; {marker};\n")),
                Opening::Unbraced(range) => {
                    self.insert(file, range.start, Phase::Open, format!("{{\n{lead}; {marker};\n"));
                    self.insert(file, range.end, Phase::Close, "; }");
                }
                Opening::Value(range) => {
                    self.insert(file, range.start, Phase::Open, format!("(\n{lead}, {marker},\n"));
                    self.insert(file, range.end, Phase::Close, ").2");
                }
                Opening::Unmarked => {}
            }
        }
        self.insert(file, body.end, Phase::Close, "\n");

        let parameters = outline.parameters().iter().filter_map(|it| it.child(0));
        let locals = outline.locals.values().map(|it| it.node.child(0).unwrap_or(it.node));
        for (local, name) in parameters.chain(locals).enumerate() {
            self.rename(file, name, routine, LocalId::new(local));
        }
        self.rename_uses(outline, routine, outline.body, None);
    }

    fn rename(&mut self, file: &File, name: &Node, routine: RoutineId, local: LocalId) {
        if !matches!(name.name(file.text()), Some("self" | "_")) {
            // Backticks may be all that parts it from a keyword.
            self.replace(file, extent(name, file.text()), format!(" {PREFIX}{}_{} ", routine.index(), local.index()));
        }
    }

    /// The condition of a `do` loop sees the variables of its body, as if it were `seen_from` there.
    fn rename_uses(&mut self, outline: &Outline, routine: RoutineId, node: &Node, seen_from: Option<usize>) {
        let (file, text) = (outline.file, outline.file.text());
        match (node.kind, node.children.as_slice()) {
            (Kind::Lambda, _) => {}
            // This assertion of the compiler's is about the next statement, which would be a marker.
            (Kind::Call, [callee, _]) if callee.name(text) == Some("__expect_lazy") => {
                self.replace(file, node.range.clone(), String::new());
            }
            (Kind::DoWhile, [body, condition]) => {
                self.rename_uses(outline, routine, body, None);
                self.rename_uses(outline, routine, condition, Some(body.range.end - 1));
            }
            (Kind::Field, [shorthand]) => {
                self.insert(file, node.range.start, Phase::Open, format!("{}: ", &text[extent(shorthand, text)]));
                self.rename_uses(outline, routine, shorthand, seen_from);
            }
            (Kind::Reference, [name, ..]) => {
                let referent = name.name(text).map(|it| outline.resolve(it, seen_from.unwrap_or(name.range.start)));
                if let Some(Target::Local(local)) = referent.map(|referent| target(outline, referent)) {
                    self.rename(file, name, routine, local);
                }
            }
            (_, children) => children.iter().for_each(|child| self.rename_uses(outline, routine, child, seen_from)),
        }
    }

    pub fn finish(mut self) -> MarkedCopy {
        // Every file sees the first, which is the standard library's.
        if let Some(library) = self.sources.files.first() {
            let mut declarations = String::from("\n");
            for number in 0..self.markers.len() {
                let [before, after] = MARKER;
                let _ = write!(declarations, r#"fun {PREFIX}{number}(): void asm """{before}{number}{after}""";"#);
            }
            self.insert(library, library.text().len(), Phase::Open, declarations);
        }

        let (mut texts, mut lines) = (Vec::new(), Vec::new());
        for (file, mut edits) in self.sources.files.iter().zip(self.edits) {
            let (source, place) = (file.text(), |at: usize| file.span(&(at..at)));
            edits.sort_by_key(|edit| (edit.range.start, edit.phase));
            edits.push(Edit { range: source.len()..source.len(), phase: Phase::Close, text: String::new() });
            let (mut text, mut copied) = ("\n".repeat(lines.len()), 0);
            lines.push(place(0));
            for edit in edits {
                let kept = &source[copied..edit.range.start];
                lines.extend(kept.match_indices('\n').map(|(at, _)| place(copied + at + 1)));
                lines.extend(edit.text.matches('\n').map(|_| place(edit.range.start)));
                text.extend([kept, &edit.text]);
                copied = edit.range.end;
            }
            texts.push(text);
        }
        MarkedCopy { texts, markers: self.markers, lines }
    }
}
