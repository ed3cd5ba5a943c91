//! Which of a map's functions, decisions and places are which of a twin's.

use rustc_hash::{FxHashMap, FxHashSet};
use stackmark_map::twin::{ChoiceId, Probes, RoutineId, StepId, TwinRun};
use stackmark_map::{DecisionId, DecisionKind, FileId, FunctionId, SourceMap, Span};

pub(super) struct Index {
    /// The lines whose runs the map does not claim to tell.
    unplaced: FxHashSet<(FileId, u32)>,
    /// The arms that it does claim to tell. It may leave out some of a `match`.
    counted: FxHashSet<(ChoiceId, u32)>,
    choices: FxHashMap<DecisionId, ChoiceId>,
    routines: FxHashMap<FunctionId, Option<RoutineId>>,
    steps: FxHashMap<(RoutineId, Span), Option<StepId>>,
}

impl Index {
    pub fn new(map: &SourceMap, probes: &Probes, twin: &dyn TwinRun) -> Self {
        let is_decision_alone = |span: &&Span| {
            map.decisions.iter().any(|it| it.span == **span) && map.statements.iter().all(|it| it.span != **span)
        };
        let (decisions, others): (Vec<&Span>, Vec<&Span>) = map.unplaced.iter().partition(is_decision_alone);
        let marks = || map.marks.iter().filter(|mark| twin.covers(mark.position));
        let doubtful = marks().filter(|mark| mark.approximate).map(|mark| &mark.span);
        let unplaced = others.into_iter().chain(doubtful).map(|span| (span.file, span.start.line)).collect();
        let (counted, choices, routines, steps) = Default::default();
        let mut index = Self { unplaced, counted, choices, routines, steps };

        let by_span: FxHashMap<Span, ChoiceId> =
            (0..).map(ChoiceId).zip(&probes.choices).map(|(id, it)| (it.span, id)).collect();
        for arm in marks().filter_map(|mark| mark.arm) {
            let span = map[arm.decision].span;
            let Some(&choice) = by_span.get(&span) else { continue };
            index.choices.insert(arm.decision, choice);
            if probes[choice].is_probed && !index.is_unplaced(span) && !decisions.contains(&&span) {
                let arms = if probes[choice].kind == DecisionKind::Match { [arm.index; 2] } else { [0, 1] };
                index.counted.extend(arms.map(|arm| (choice, arm)));
            }
        }
        index
    }

    pub fn has_unplaced(&self) -> bool {
        !self.unplaced.is_empty()
    }

    pub fn is_unplaced(&self, span: Span) -> bool {
        self.unplaced.contains(&(span.file, span.start.line))
    }

    pub fn choice(&self, decision: DecisionId) -> Option<ChoiceId> {
        self.choices.get(&decision).copied()
    }

    pub fn is_counted(&self, choice: ChoiceId, arm: u32) -> bool {
        self.counted.contains(&(choice, arm))
    }

    /// The innermost function of the twin that a function's name is in, if that has probes.
    pub fn routine(&mut self, map: &SourceMap, probes: &Probes, function: FunctionId) -> Option<RoutineId> {
        *self.routines.entry(function).or_insert_with(|| {
            let name = map[function].span?;
            let found = probes.routines.iter().rposition(|routine| routine.span.contains(name))?;
            Some(RoutineId(found)).filter(|&routine| probes[routine].entry.is_some())
        })
    }

    /// The innermost statement of `routine` that a span is in.
    pub fn step_around(&mut self, probes: &Probes, routine: RoutineId, span: Span) -> Option<StepId> {
        *self.steps.entry((routine, span)).or_insert_with(|| {
            probes.steps.iter().rposition(|step| step.routine == routine && step.span.contains(span)).map(StepId)
        })
    }
}
