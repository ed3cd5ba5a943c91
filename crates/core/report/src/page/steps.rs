//! The steps of some executions as the page takes them.
//!
//! From one step to the next little changes, and one execution is much like another. So each text, value, list of
//! variables and frame is in a table once, and a step is only a few indices.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::hash::Hash;
use std::rc::{Rc, Weak};

use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};
use stackmark_map::target::{Machine, TargetError};
use stackmark_map::{FileId, MarkKind, Span, VariableId};
use stackmark_tools::steps::{CallId, LastSteps, Step, StepFrame, StepKind, StepOptions, StepVariable};
use stackmark_tools::{Outline, ProgramCounts, ShownValue, StackTop};

use crate::stops::exception_text;
use crate::value::{known_text, label_text};

/// An index into one of the tables.
type Index = usize;

#[derive(Default, Serialize)]
pub(super) struct StepTables {
    texts: Table<String>,
    values: Table<ValueRow>,
    /// Variables, each by its id and its value.
    lists: Table<Vec<(VariableId, Index)>>,
    frames: Table<FrameRow>,
    /// By the number of the execution.
    executions: BTreeMap<usize, Steps>,
    /// The rows of the values that steps share, by address. While a value is here, no other can get its address.
    #[serde(skip)]
    shared: FxHashMap<*const ShownValue, (Weak<ShownValue>, Index)>,
}

/// The texts of its name, its type, its state and its value, and then its fields. As in `trace --json`.
#[derive(PartialEq, Eq, Hash, Serialize)]
struct ValueRow(Index, Index, Index, Option<Index>, Vec<Index>);

#[derive(PartialEq, Eq, Hash, Serialize)]
struct FrameRow {
    name: Index,
    /// Its file is an index into the page's files.
    span: Option<Span>,
    inlined: bool,
    exact: bool,
    /// Absent for a function that has no steps.
    variables: Option<Index>,
}

#[derive(Default, Serialize)]
struct Steps {
    is_cut: bool,
    /// Why they end before the execution does.
    error: Option<String>,
    callers: Vec<Option<CallId>>,
    steps: Vec<StepRow>,
}

#[derive(Serialize)]
struct StepRow {
    kind: &'static str,
    behind: u64,
    cost: u64,
    frames: Vec<(CallId, Index)>,
    globals: Index,
    #[serde(skip_serializing_if = "Option::is_none")]
    more_frames: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    exception: Option<String>,
    /// The values on top of the stack, top first, and its depth.
    #[serde(skip_serializing_if = "Option::is_none")]
    stack: Option<(Vec<Index>, usize)>,
}

impl StepTables {
    /// Adds the last steps of the execution with this number. If they cannot all be read, it keeps the reason.
    pub fn add(&mut self, number: usize, program: &ProgramCounts, machine: Box<dyn Machine>, options: StepOptions) {
        let mut steps = Steps::default();
        if let Err(error) = self.read(&mut steps, program, machine, options) {
            steps.error = Some(error.to_string());
        }
        self.executions.insert(number, steps);
        self.shared.clear();
    }

    fn read(
        &mut self,
        kept: &mut Steps,
        program: &ProgramCounts,
        machine: Box<dyn Machine>,
        options: StepOptions,
    ) -> Result<(), TargetError> {
        let mut steps = LastSteps::new(&program.map, machine, options)?;
        kept.is_cut = steps.is_cut();
        let read = steps.try_for_each(|step| {
            kept.steps.push(self.step(program, &step?));
            Ok(())
        });
        kept.callers = steps.callers().to_vec();
        read
    }

    fn step(&mut self, program: &ProgramCounts, step: &Step) -> StepRow {
        let (kind, exception) = match &step.kind {
            StepKind::Mark(MarkKind::Entry) => ("entry", None),
            StepKind::Mark(MarkKind::Exit) => ("exit", None),
            StepKind::Mark(_) => ("statement", None),
            StepKind::Throw(exception) => ("throw", Some(exception_text(exception))),
            StepKind::Failure(exception) => ("failure", Some(exception_text(exception))),
        };
        StepRow {
            kind,
            behind: step.behind,
            cost: step.cost,
            frames: step.frames.iter().map(|frame| (frame.call, self.frame(program, frame))).collect(),
            globals: self.list(&step.globals),
            more_frames: (step.more_frames > 0).then_some(step.more_frames),
            exception,
            stack: step.stack.as_ref().map(|stack| (self.stack(stack), stack.depth)),
        }
    }

    fn frame(&mut self, program: &ProgramCounts, frame: &StepFrame) -> Index {
        let on_page = |span: Span| Span { file: FileId::from_index(program.sources[span.file.index()].0), ..span };
        let row = FrameRow {
            name: self.texts.index_of(frame.place.function.as_str()),
            span: frame.place.span.map(on_page),
            inlined: frame.place.inlined,
            exact: frame.place.exact,
            variables: (!frame.is_passed_over).then(|| self.list(&frame.variables)),
        };
        self.frames.add(row)
    }

    fn list(&mut self, variables: &[StepVariable]) -> Index {
        let list = variables.iter().map(|(id, shown)| (*id, self.shared_variable(shown))).collect();
        self.lists.add(list)
    }

    fn stack(&mut self, stack: &StackTop) -> Vec<Index> {
        // An entry is named by its place, which the script knows. Without a name it keeps its row while it moves.
        stack.entries.iter().rev().map(|entry| self.value(String::new(), entry, Vec::new())).collect()
    }

    fn shared_variable(&mut self, shown: &Rc<ShownValue>) -> Index {
        if let Some(&(_, row)) = self.shared.get(&Rc::as_ptr(shown)) {
            return row;
        }
        let row = self.variable(shown);
        if Rc::strong_count(shown) > 1 {
            self.shared.insert(Rc::as_ptr(shown), (Rc::downgrade(shown), row));
        }
        row
    }

    fn variable(&mut self, shown: &ShownValue) -> Index {
        let fields = shown.fields.iter().map(|field| self.variable(field)).collect();
        self.value(label_text(&shown.label), &shown.value, fields)
    }

    fn value(&mut self, name: String, value: &Outline, fields: Vec<Index>) -> Index {
        let texts = &mut self.texts;
        let (name, ty, state) =
            (texts.add(name), texts.index_of(value.ty.as_str()), texts.index_of(value.state.name()));
        let text = known_text(value).map(|text| texts.add(text));
        self.values.add(ValueRow(name, ty, state, text, fields))
    }
}

/// Distinct rows, which are written as a list in the order in which they came.
struct Table<Row>(FxHashMap<Row, Index>);

impl<Row> Default for Table<Row> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<Row: Eq + Hash> Table<Row> {
    fn add(&mut self, row: Row) -> Index {
        let next = self.0.len();
        *self.0.entry(row).or_insert(next)
    }

    /// As [`Self::add`], with a copy only of a row that is new.
    fn index_of<Borrowed>(&mut self, row: &Borrowed) -> Index
    where
        Row: Borrow<Borrowed>,
        Borrowed: Eq + Hash + ToOwned<Owned = Row> + ?Sized,
    {
        self.0.get(row).copied().unwrap_or_else(|| self.add(row.to_owned()))
    }
}

impl<Row: Serialize> Serialize for Table<Row> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut rows: Vec<_> = self.0.iter().collect();
        rows.sort_unstable_by_key(|&(_, index)| index);
        serializer.collect_seq(rows.into_iter().map(|(row, _)| row))
    }
}
