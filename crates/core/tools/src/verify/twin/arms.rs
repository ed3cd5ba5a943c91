//! Matching the arms that are shown with those that the twin takes.

use stackmark_map::twin::ChoiceId;
use stackmark_map::{Arm, Mark, Position};

use super::Follower;
use crate::verify::Check;

pub(super) struct ShownArm {
    choice: ChoiceId,
    arm: Arm,
    position: Position,
}

impl Follower<'_> {
    pub(super) fn note_arm(&mut self, mark: &Mark) {
        let Some(arm) = mark.arm else { return };
        let decision = &self.map[arm.decision];
        let is_same =
            |&choice: &ChoiceId| (self.probes[choice].kind, self.probes[choice].arms) == (decision.kind, decision.arms);
        match self.index.choice(arm.decision).filter(is_same) {
            Some(choice) if self.index.is_counted(choice, arm.index) => {
                self.shown_arms.push(ShownArm { choice, arm, position: mark.position })
            }
            Some(_) => self.not_compared.arms += 1,
            None => self.report(Check::Branches, format!("line {} has no such decision", decision.span.start.line)),
        }
    }

    /// Between two statements, the order of arms tells a user nothing.
    pub(super) fn compare_arms(&mut self) {
        for ShownArm { choice, arm, position } in std::mem::take(&mut self.shown_arms) {
            let mut index = arm.index;
            if arm.may_be_swapped
                && let Some(&(_, taken)) = self.true_arms.iter().find(|taken| taken.0 == choice)
                && *self.swapped.entry(choice).or_insert(taken != index)
            {
                index ^= 1;
            }
            self.compared.arms += 1;
            self.found.checked += 1;
            let same_arm = self.true_arms.iter().position(|&taken| taken == (choice, index));
            let other_arm = || self.true_arms.iter().position(|taken| taken.0 == choice);
            let taken = same_arm.or_else(other_arm).map(|at| self.true_arms.remove(at).1);
            if same_arm.is_none() {
                let truth = taken.map_or("none".to_owned(), |taken| format!("arm {taken}"));
                let line = self.probes[choice].span.start.line;
                let what = format!(
                    "the decision on line {line} is shown to take arm {}, and the twin takes {truth}",
                    arm.index
                );
                self.found.report(self.map, Check::Branches, Some(position), what);
            }
        }
        for (choice, arm) in std::mem::take(&mut self.true_arms) {
            let line = self.probes[choice].span.start.line;
            self.report(
                Check::Branches,
                format!("the twin has taken arm {arm} of the decision on line {line}, and that is not shown"),
            );
        }
    }
}
