//! Checks the maps of a `RUN`, and reports the verdict.

use std::collections::HashSet;

use anyhow::{Result, anyhow, ensure};
use serde_json::json;
use stackmark_map::target::{ExecutionId, Fidelity, Session};
use stackmark_report::write_verdict;
use stackmark_tools::Completeness;
use stackmark_tools::verify::Verdict;

use crate::output::{Status, conclude, warn};
use crate::precision::Basis;
use crate::program::{Focus, Mapped, RunArgs};
use crate::progress::Progress;

pub fn run(run: &RunArgs, statically: bool, json: bool) -> Result<Status> {
    let (mut verdict, mut maps) = (Verdict::default(), Vec::new());
    let mut completeness = Completeness::default();
    match run.program().filter(|_| statically) {
        Some(program) => {
            let Mapped { map, code } = program.open(Focus::Everything)?;
            verdict.check_map(&map, &*code);
            verdict.count_locations(&map);
            maps.push(map);
        }
        #[cfg(feature = "dotnet")]
        None if let Some(program) = run.csharp() => check_csharp(run, program, &mut verdict)?,
        None => {
            let session = run.session()?;
            completeness = check_session(&session, statically, &mut verdict)?;
            maps = session.maps();
        }
    }

    let result = json!({
        "checked": verdict.checked,
        "wrong": verdict.wrong,
        "availability": verdict.variables.is_measured().then(|| verdict.variables.availability()),
        "findings": verdict.findings,
        "variables": verdict.variables,
        "needed": verdict.needed,
        "compared": verdict.compared,
        "functions": verdict.functions.iter().map(|(name, tally)| {
            json!({ "name": name, "availability": tally.availability(), "variables": tally })
        }).collect::<Vec<_>>(),
        "scalars": verdict.scalars,
        "withheld": verdict.withheld,
        "withheld_values": verdict.withheld_values,
        "skipped": verdict.skipped,
        "incomplete_recording": completeness.incomplete_recording,
        "diverged": completeness.diverged,
    });
    let printed = Basis::of(&maps).print(json, &result, |out| write_verdict(out, &verdict));
    let failure = completeness.gap().map(|gap| format!("only a part of the run is checked: {gap}"));
    conclude(printed, Status::success_if(verdict.wrong == 0), failure.as_slice())
}

/// Compares the program with its build at `-O0`. Without one, it can only be checked at rest.
#[cfg(feature = "dotnet")]
fn check_csharp(run: &RunArgs, program: &crate::program::ProgramArgs, verdict: &mut Verdict) -> Result<()> {
    use stackmark_wasm::{Listing, WasmSession};

    let (invocation, module) = (run.invocation(true)?, program.module()?);
    verdict.check_map(module.map(), &Listing::new(module.clone()));
    let Some(plain) = program.unoptimized()? else {
        warn("nothing is run: only a source at -O2 has a plain build to be compared with");
        verdict.count_locations(module.map());
        return Ok(());
    };
    let start = |module: &std::sync::Arc<stackmark_wasm::Module>| {
        WasmSession::new(module.clone(), invocation.clone())?.machine()
    };
    let (optimized, plain) = ((&**module.map(), start(&module)?), (&**plain.map(), start(&plain)?));
    verdict.check_against(optimized, plain).map_err(|error| anyhow!(error))
}

fn check_session(session: &impl Session, statically: bool, verdict: &mut Verdict) -> Result<Completeness> {
    let (mut checked, mut diverged) = (HashSet::new(), 0);
    let progress = Progress::new("verifying", session.executions().len());
    for (index, execution) in session.executions().iter().enumerate() {
        progress.advance();
        let id = ExecutionId(index);
        let Some(map) = session.map(id).filter(|map| !map.marks.is_empty()) else { continue };
        let mut check = || {
            if checked.insert(map.code_hash.clone()) {
                verdict.check_map(&map, &*session.code(id)?);
                if statically {
                    verdict.count_locations(&map);
                }
            }
            if statically {
                return Ok(());
            }
            if let Fidelity::Diverged(how) = session.fidelity(id)? {
                diverged += 1;
                let number = execution.number;
                progress.suspend(|| {
                    warn(format_args!("execution {number} is not checked, since its replay diverges: {how}"));
                });
                return Ok(());
            }
            verdict.check_run(&map, session.start(id)?)
        };
        check().map_err(|error| anyhow!(error))?;
    }
    ensure!(!checked.is_empty(), "there is nothing to verify: no code that ran has a map");
    Ok(Completeness { incomplete_recording: !session.is_complete(), diverged })
}
