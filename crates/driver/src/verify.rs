//! Checking that debug information is true. Whatever a backend has to check goes into one verdict.

use std::collections::HashSet;
use std::sync::Arc;

use stackmark_backend::{InputKind, Inspected, Subject, VerifyRequest};
use stackmark_map::SourceMap;
use stackmark_map::target::{ExecutionId, Fidelity, Session, TargetError};
use stackmark_map::twin::Twins;
use stackmark_tools::verify::{Comparison, Observations, TwinCounts, Verdict};
use stackmark_tools::{Completeness, fidelity};

use crate::{Driver, Error};

/// What verifying came to.
#[derive(Default)]
pub struct Verified {
    /// What was checked, and what was wrong.
    pub verdict: Verdict,
    /// The maps that were checked.
    pub maps: Vec<Arc<SourceMap>>,
    /// What was left out of the run.
    pub completeness: Completeness,
}

impl Driver {
    /// Checks a program's map, those of a recording, or the debug tables of images.
    pub fn verify(&self, request: &VerifyRequest) -> Result<Verified, Error> {
        let classified = self.classify(&request.run.input)?;
        // Further files may be further images.
        if classified.input.kind == InputKind::Source {
            classified.check_selection(&request.run)?;
        }
        let mut verified = Verified::default();
        let mut subject = classified.backend.subject(&classified.input, request)?;
        while let Subject::WithSymbols { checks, subject: rest } = subject {
            checks.into_iter().for_each(|(map, check)| verified.verdict.add_symbols(&map, check));
            subject = *rest;
        }
        match subject {
            Subject::WithSymbols { .. } => unreachable!("the loop above has unwrapped it"),
            Subject::AtRest(program) => verified.check_at_rest(program),
            Subject::Tables { counts, problems, mapped } => {
                verified.verdict.add_tables(counts, problems);
                mapped.into_iter().for_each(|program| verified.check_at_rest(program));
            }
            Subject::Executions(session) => {
                classified.check_selection(&request.run)?;
                self.check_executions(&*session, None, request.statically, &mut verified)?;
            }
            Subject::Twinned { session, twins } => {
                classified.check_selection(&request.run)?;
                self.check_executions(&*session, Some(&*twins), request.statically, &mut verified)?;
            }
            Subject::Builds { optimized, plain } => verified.compare(&*optimized, &*plain)?,
        }
        Ok(verified)
    }

    fn check_executions(
        &self,
        session: &dyn Session,
        twins: Option<&dyn Twins>,
        statically: bool,
        verified: &mut Verified,
    ) -> Result<(), Error> {
        let (verdict, executions) = (&mut verified.verdict, session.executions());
        let (mut checked, mut warned, mut diverged) = (HashSet::new(), HashSet::new(), 0);
        verdict.executions = executions.len() as u64;
        for (id, execution) in (0..).map(ExecutionId).zip(executions) {
            self.context.progress("verifying", id.0 + 1, executions.len());
            let Some(map) = session.map(id).filter(|map| !map.marks.is_empty()) else {
                verdict.unmapped += 1;
                continue;
            };
            if checked.insert(map.code_hash.clone()) {
                verdict.check_map(&map, &*session.code(id)?);
                if statically {
                    verdict.count_locations(&map);
                }
            }
            if statically {
                continue;
            }
            let number = execution.number;
            if let Fidelity::Diverged(how) = fidelity(session, id)? {
                self.context.warn(format_args!("execution {number} is not checked, since its replay diverges: {how}"));
                diverged += 1;
                continue;
            }
            verdict.check_run(&map, session.start(id)?)?;
            let Some(twins) = twins else { continue };
            let name = map.main_file().map_or(&map.code_hash, |file| &map[file].path).escape_debug();
            let warning =
                match verdict.check_with_twin(&map, &|| session.start(id), &|demand| twins.start(id, demand))? {
                    Comparison::Whole | Comparison::WithoutValues(None) => continue,
                    Comparison::WithoutValues(Some(why)) => {
                        format!("the values of {name} are not compared with a twin's: {why}")
                    }
                    Comparison::NoTwin(why) => format!("{name} is not compared with a twin: {why}"),
                    Comparison::Unmatched => {
                        format!("execution {number} is not compared, since no twin of {name} ends as it does")
                    }
                };
            if warned.insert(warning.clone()) {
                self.context.warn(warning);
            }
        }
        if checked.is_empty() {
            return Err(Error::Refused("there is nothing to verify: no code that ran has a map".into()));
        }
        (verified.maps, verified.completeness) = (session.maps(), Completeness::of(session, diverged));
        Ok(())
    }
}

impl Verified {
    /// Why the verdict does not stand for all of the run, in words. Verifying succeeds only if there is no such reason.
    pub fn gaps(&self) -> Vec<String> {
        let parts = self.completeness.gap().into_iter().chain(self.verdict.twin.and_then(TwinCounts::gap));
        let mut gaps: Vec<_> = parts.map(|gap| format!("only a part of the run is checked: {gap}")).collect();
        if self.verdict.twin.is_some_and(|twin| twin.compared == Observations::default()) {
            gaps.push("nothing was compared with a twin; `--static` checks the map alone".into());
        }
        gaps
    }

    fn check_at_rest(&mut self, Inspected { map, code, .. }: Inspected) {
        self.verdict.check_map(&map, &*code);
        self.verdict.count_locations(&map);
        self.maps.push(map);
    }

    fn compare(&mut self, optimized: &dyn Session, plain: &dyn Session) -> Result<(), TargetError> {
        let only = ExecutionId(0);
        let (map, plain_map) = optimized.map(only).zip(plain.map(only)).ok_or("a build to compare has no map")?;
        self.verdict.check_map(&map, &*optimized.code(only)?);
        self.verdict.check_against((&map, optimized.start(only)?), (&plain_map, plain.start(only)?))?;
        self.maps.push(map);
        Ok(())
    }
}
