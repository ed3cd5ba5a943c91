//! The shapes of IL by which Roslyn's own branches are told from the source's. An `at` is the index of a branch.

use stackmark_cil::{Instruction, Metadata, Opcode, Operand, Usage, Variable};

use crate::debug::outline::Outline;
use crate::state_machines::{STATE, member_name};

pub(super) struct Idioms<'i> {
    pub outline: &'i Outline<'i>,
    metadata: &'i Metadata<'i>,
    /// In the body of an iterator or an `async` method, the local that tells where to resume.
    state: Option<Variable>,
}

/// Whether some code starts by jumping over a step, which therefore never runs.
pub fn skips_step(code: &[Instruction]) -> bool {
    let [one, jump, skipped, after, ..] = code else { return false };
    (one.opcode, skipped.opcode) == (Opcode::LdcI41, Opcode::Nop)
        && matches!(jump.opcode, Opcode::Brtrue | Opcode::BrtrueS)
        && jump.operand == Operand::Target(after.offset)
}

impl<'i> Idioms<'i> {
    pub fn new(outline: &'i Outline<'i>, metadata: &'i Metadata<'i>) -> Self {
        let mut idioms = Self { outline, metadata, state: None };
        if let [_, load, store, ..] = &outline.code[..]
            && idioms.member(load) == STATE
        {
            idioms.state = store.variable().map(|(local, _)| local);
        }
        idioms
    }

    /// The name of the field or the method that an instruction refers to, or else an empty text.
    pub fn member(&self, instruction: &Instruction) -> &'i str {
        let Operand::Token(token) = instruction.operand else { return "" };
        member_name(self.metadata, token).unwrap_or_default()
    }

    /// Whether a branch is Roslyn's, even in a step whose `source` has branches of its own.
    pub fn is_plumbing(&self, at: usize, source: &str) -> bool {
        self.is_scaffolding(at)
            || self.tests_cache(at)
            || self.tests_for_struct(at)
            || self.guards_to_string(at) && !source.contains("?.ToString")
            || self.lifts_operator(at) && !source.contains("?.") && !source.contains("HasValue")
    }

    /// Whether a branch serves to skip a step, to suspend or to resume.
    pub fn is_scaffolding(&self, at: usize) -> bool {
        self.end_of_detour(at).is_some() || self.resumes(at)
    }

    /// If a branch jumps over a step that never runs, or over the code that suspends and resumes: where both ways meet.
    pub fn end_of_detour(&self, at: usize) -> Option<usize> {
        let Operand::Target(to) = self.outline.code[at].operand else { return None };
        let skips = at.checked_sub(1).is_some_and(|one| skips_step(&self.outline.code[one..]));
        (skips || self.awaits(at)).then(|| self.outline.instruction_at(to))
    }

    /// Whether a branch asks if an awaited task is done.
    pub fn awaits(&self, at: usize) -> bool {
        let Some(previous) = self.outline.code[..at].last() else { return false };
        self.state.is_some() && self.member(previous) == "get_IsCompleted" && self.hidden_start(at).is_some()
    }

    /// Each `try` block with an `await` in it tests the state again.
    fn resumes(&self, at: usize) -> bool {
        let is_constant = |it: &&Instruction| it.opcode == Opcode::Sub || it.opcode.name().starts_with("ldc.i4");
        let tested = self.outline.code[..at].iter().rev().find(|it| !is_constant(it)).and_then(Instruction::variable);
        self.state.is_some_and(|state| tested == Some((state, Usage::Load)))
    }

    /// Unoptimized IL stores a condition, and tests it in a hidden step.
    pub fn tests_stored_condition(&self, at: usize) -> bool {
        let [.., store, load] = &self.outline.code[..at] else { return false };
        let Some((written @ Variable::Local(_), Usage::Store)) = store.variable() else { return false };
        load.variable() == Some((written, Usage::Load)) && self.hidden_start(at) == Some(at - 1)
    }

    /// Whether a branch is in hidden code that goes on with a statement, after an `await` or a switch expression.
    pub fn continues_step(&self, at: usize) -> bool {
        let Some(start) = self.hidden_start(at) else { return false };
        let follows_switch = start.checked_sub(3).is_some_and(|one| skips_step(&self.outline.code[one..]));
        follows_switch || (start..at).any(|earlier| self.awaits(earlier)) && !self.has_left_step(at)
    }

    /// Whether a block ends between the latest step and an instruction. The `await` of an `await using` comes after one.
    fn has_left_step(&self, at: usize) -> bool {
        let outline = self.outline;
        let Some(step) = outline.step_before(outline.code[at].offset) else { return true };
        let mut next = outline.instruction_at(outline.steps[step].il.start);
        while next < at {
            if matches!(outline.code[next].opcode, Opcode::Leave | Opcode::LeaveS | Opcode::Endfinally) {
                return true;
            }
            next = self.end_of_detour(next).unwrap_or(0).max(next + 1);
        }
        false
    }

    /// The first instruction of the hidden step that one is in.
    pub fn hidden_start(&self, at: usize) -> Option<usize> {
        let (outline, offset) = (self.outline, self.outline.code[at].offset);
        let start = *outline.hidden_points[..outline.hidden_points.partition_point(|&point| point <= offset)].last()?;
        let is_latest = outline.step_before(offset).is_none_or(|step| outline.steps[step].il.start < start);
        is_latest.then(|| outline.instruction_at(start))
    }

    /// Whether a branch asks if a delegate or a constant array has been made yet.
    fn tests_cache(&self, at: usize) -> bool {
        let code = &self.outline.code;
        let [.., load, copy] = &code[..at] else { return false };
        // The name of a delegate's field is made up, and that of an array's is the hash of its items.
        let is_cache =
            |name: &str| name.starts_with("<>9__") || name.starts_with('<') && name.contains(">__") || name.len() > 64;
        copy.opcode == Opcode::Dup && is_cache(self.member(load))
    }

    /// `default(T) == null`, before a call on a `T`.
    fn tests_for_struct(&self, at: usize) -> bool {
        matches!(&self.outline.code[..at], [.., clear, _, boxes] if (clear.opcode, boxes.opcode) == (Opcode::Initobj, Opcode::Box))
    }

    /// `"text" + item` takes null for an empty text.
    fn guards_to_string(&self, at: usize) -> bool {
        let code = &self.outline.code;
        let Operand::Target(to) = code[at].operand else { return false };
        let (skipped, call) = (self.outline.instruction_at(to), code[self.outline.instruction_at(to)..].iter().take(3));
        let gives_null =
            matches!(&code[..skipped], [.., null, _] if null.opcode == Opcode::Ldnull) && skipped <= at + 4;
        gives_null && call.into_iter().any(|it| it.opcode == Opcode::Callvirt && self.member(it) == "ToString")
    }

    /// An operator on a `T?` gives null if an operand is.
    fn lifts_operator(&self, at: usize) -> bool {
        let code = &self.outline.code;
        let tests_value = code[..at].iter().rev().take(2).any(|it| self.member(it) == "get_HasValue");
        tests_value && code.get(at + 2).is_some_and(|it| it.opcode == Opcode::Initobj)
    }
}
