//! What a debugger shows at each source step, and what `run` shows at the end.
//!
//! A mutant may pass over steps, which is to know less. So its steps must be some of the true ones, in their order.

use std::collections::HashSet;

use stackmark_map::target::{ExecutionId, Group, Session, TargetError};
use stackmark_map::{MarkId, MarkKind};
use stackmark_tools::{RunReport, SourcePlace, Stepper};

use super::Effect;
use super::values::Shown;
use crate::runs::Runs;

/// Of each run.
pub struct Steps(Vec<(Vec<Step>, End)>);

struct Step {
    /// How many steps of the machine lie behind.
    time: u64,
    kind: MarkKind,
    /// Whether the debugger stops here only if it is asked to go into libraries.
    is_passed_over: bool,
    /// Innermost first.
    frames: Vec<Frame>,
    globals: Vec<Shown>,
}

struct Frame {
    place: SourcePlace,
    variables: Vec<Shown>,
}

#[derive(Default)]
struct End {
    /// The storage and the message as the run found them, and what it returned.
    groups: Vec<Shown>,
    /// If it failed, where.
    frames: Vec<Frame>,
    failed_condition: Option<String>,
    exit_name: Option<String>,
}

impl Steps {
    pub fn of(runs: &Runs) -> Result<Self, TargetError> {
        let mut all = Vec::new();
        for execution in runs.ids() {
            let mut steps = Vec::new();
            let end = walk(runs, execution, |step| {
                steps.push(step);
                true
            })?;
            all.push((steps, end));
        }
        Ok(Self(all))
    }

    pub fn shown_types(&self) -> HashSet<String> {
        let mut names = HashSet::new();
        for (steps, end) in &self.0 {
            let locals = steps.iter().flat_map(|step| &step.frames).flat_map(|frame| &frame.variables);
            for shown in locals.chain(steps.iter().flat_map(|step| &step.globals)).chain(&end.groups) {
                shown.add_types(&mut names);
            }
        }
        names
    }

    pub fn judge(&self, mutant: &Runs) -> Result<Effect, TargetError> {
        let mut effect = Effect::Unseen;
        for (execution, (steps, end)) in mutant.ids().zip(&self.0) {
            let mut ahead = &steps[..];
            let ended = walk(mutant, execution, |step| {
                effect.add(find(&mut ahead, &step));
                !effect.is_untrue()
            });
            match ended {
                _ if effect.is_untrue() => break,
                Ok(shown) => effect.add(end.judge(&shown)),
                Err(_) => effect.add(Effect::Less),
            }
            effect.add(Effect::less_if(!ahead.is_empty()));
        }
        Ok(effect)
    }
}

/// Takes the first of the true steps that `shown` may be. Only those that have been reached by then can be passed over.
fn find(ahead: &mut &[Step], shown: &Step) -> Effect {
    let mut first_objection = None;
    for (index, truth) in ahead.iter().enumerate().take_while(|(index, it)| *index == 0 || it.time <= shown.time) {
        let mut effect = truth.judge(shown);
        if let Effect::Untrue(what) = effect {
            first_objection.get_or_insert(what);
        } else {
            effect.add(Effect::less_if(index > 0));
            *ahead = &ahead[index + 1..];
            return effect;
        }
    }
    let line = shown.frames.first().and_then(|frame| frame.place.line).unwrap_or(0);
    Effect::Untrue(format!("at line {line}: {}", first_objection.unwrap_or_else(|| "the run is over".into())))
}

/// Goes on for as long as `visit` says so.
fn walk(runs: &Runs, execution: ExecutionId, mut visit: impl FnMut(Step) -> bool) -> Result<End, TargetError> {
    let mut stepper = Stepper::new(&runs.map, runs.start(execution)?);
    let mut end = End { groups: groups(&stepper, [Group::STORAGE, Group::MESSAGE]), ..End::default() };
    while let Some(mark) = stepper.next_mark()? {
        if !visit(Step::at(&stepper, mark)?) {
            return Ok(end);
        }
    }
    end.groups.extend(groups(&stepper, [Group::RESULT]));

    if let Some(failure) = stepper.machine().outcome().and_then(|outcome| outcome.failure.as_ref()) {
        let mut again = Stepper::new(&runs.map, runs.start(execution)?);
        while again.next_mark_until(failure.step)?.is_some() {}
        let report = RunReport::of_machine(&runs.map, runs.start(execution)?)?;
        (end.frames, end.failed_condition, end.exit_name) =
            (frames(&again)?, report.backtrace.failed_condition, report.exit_name);
    }
    Ok(end)
}

fn groups<const N: usize>(stepper: &Stepper<'_>, wanted: [Group; N]) -> Vec<Shown> {
    let machine = stepper.machine();
    wanted.iter().filter_map(|group| Some(Shown::named(machine, group.name, machine.group(group.name)?))).collect()
}

fn frames(stepper: &Stepper<'_>) -> Result<Vec<Frame>, TargetError> {
    let mut frames = Vec::new();
    for frame in stepper.frames() {
        let place = SourcePlace::of(stepper.map(), &frame.source, frame.approximate);
        frames.push(Frame { place, variables: Shown::all(stepper.machine(), stepper.variables(&frame)?) });
    }
    Ok(frames)
}

impl Step {
    fn at(stepper: &Stepper<'_>, mark: MarkId) -> Result<Self, TargetError> {
        let (map, machine) = (stepper.map(), stepper.machine());
        Ok(Self {
            time: machine.steps(),
            kind: map[mark].kind,
            is_passed_over: map.is_passed_over(&map[mark]),
            frames: frames(stepper)?,
            globals: Shown::all(machine, stepper.globals()?),
        })
    }

    fn judge(&self, shown: &Self) -> Effect {
        // Whatever runs is an expression too.
        let mut effect = match shown.kind {
            kind if kind == self.kind => Effect::Unseen,
            MarkKind::Expression => Effect::Less,
            kind => return Effect::Untrue(format!("the step is of the kind {kind:?}, not {:?}", self.kind)),
        };
        effect.add(Effect::of_claim("", (!self.is_passed_over).then_some(()), (!shown.is_passed_over).then_some(())));
        effect.add(judge_frames(&self.frames, &shown.frames));
        effect.add(Shown::judge_all(&self.globals, &shown.globals));
        effect
    }
}

/// To leave out a caller is to know less.
fn judge_frames(truths: &[Frame], shown: &[Frame]) -> Effect {
    let mut effect = Effect::less_if(shown.len() < truths.len());
    let mut ahead = truths.iter();
    for frame in shown {
        let spare = truths.len().saturating_sub(shown.len());
        let mut candidates = ahead.by_ref().take(1 + spare);
        effect.add(match candidates.find(|truth| truth.place.function == frame.place.function) {
            Some(truth) => truth.judge(frame),
            None => Effect::Untrue(format!("there is a frame of `{}`", frame.place.function)),
        });
    }
    effect
}

impl Frame {
    fn judge(&self, shown: &Self) -> Effect {
        // An editor highlights the source from its start to its end.
        let source = |place: &SourcePlace| place.span.map(|span| (place.file.clone(), span.start, span.end));
        let (truth, place) = (&self.place, &shown.place);
        let mut effect = Effect::of_claim("the place", source(truth), source(place));
        effect.add(Effect::of_claim("`inlined`", Some(truth.inlined), Some(place.inlined)));
        effect.add(Effect::of_claim("", truth.exact.then_some(()), place.exact.then_some(())));
        if place.span.is_some() {
            effect.add(Shown::judge_all(&self.variables, &shown.variables));
        } else {
            // Without a line, a frame lists all of its scope, and claims nothing of those that have no value.
            let known: Vec<_> = shown.variables.iter().filter(|variable| variable.is_known()).cloned().collect();
            effect.add(Shown::judge_all(&self.variables, &known));
        }
        effect
    }
}

impl End {
    fn judge(&self, shown: &Self) -> Effect {
        let mut effect = Shown::judge_all(&self.groups, &shown.groups);
        effect.add(judge_frames(&self.frames, &shown.frames));
        effect.add(Effect::of_claim("the condition", self.failed_condition.as_ref(), shown.failed_condition.as_ref()));
        effect.add(Effect::of_claim("the exit code's name", self.exit_name.as_ref(), shown.exit_name.as_ref()));
        effect
    }
}
