//! What the targets do with an input that opens: all that a command would.

use std::io::sink;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use stackmark_map::SourceMap;
use stackmark_map::target::{ExecutionId, Session, TargetError};
use stackmark_report::ReplayWriter;
use stackmark_tools::coverage::Coverage;
use stackmark_tools::debugger::Granularity::Line;
use stackmark_tools::debugger::{Debugger, Direction, Motion};
use stackmark_tools::profile::{Profile, ProfileOptions};
use stackmark_tools::verify::Verdict;
use stackmark_tools::{Counts, Replay, RunReport, Trace, TraceOptions};
use stackmark_tvm_run::{Contract, InternalMessage, Program, Run, parse_cell};

/// The map of the contract that [`relay`] runs.
pub const RELAY_MAP: &str = include_str!("../../crates/cli/tests/formats/relay.map.json");

/// A message to the contract of the format fixtures, under this map.
pub fn relay(map: SourceMap) -> Result<Run, TargetError> {
    let code = stackmark_tvm_asm::read_boc(include_bytes!("../../crates/cli/tests/formats/relay.boc"))?;
    let program = Arc::new(Program::with_map(&code, Arc::new(map))?);
    let contract = Contract { data: parse_cell("x{05}")?, ..Contract::new(code) };
    let message = InternalMessage { body: parse_cell("x{0000000700}")?, ..InternalMessage::default() };
    Ok(Run::new(program, "relay", move || Ok(contract.internal_message(&message)?)))
}

/// Lists, runs, traces, verifies and debugs a session. An error is a fine answer; a panic or a hang is a finding.
pub fn step_through(session: impl Session) -> Result<(), TargetError> {
    for id in (0..session.executions().len()).map(ExecutionId) {
        stackmark_tools::fidelity(&session, id)?;
        if let Some(messages) = session.messages() {
            messages.sending_step(id)?;
        }
        let (Some(map), code) = (session.map(id), session.code(id)?) else { continue };
        stackmark_report::write_listing(&mut sink(), &map, &code.instructions()?)?;
        stackmark_report::write_run(&mut sink(), &map, &RunReport::of(&session, id, None)?, session.cost_unit())?;
        let options = TraceOptions { expressions: true, library: true, fields: true };
        let mut writer = stackmark_report::TraceWriter::new(&map);
        for step in Trace::new(&map, session.start(id)?, options) {
            writer.write(&mut sink(), step?)?;
        }
        let mut verdict = Verdict::default();
        verdict.check_map(&map, &*code);
        verdict.check_run(&map, session.start(id)?)?;
    }
    let mut debugger = Debugger::new(session, None)?;
    for direction in [Direction::Forward, Direction::Backward] {
        for motion in [Motion::StepIn(Line), Motion::StepOver(Line), Motion::StepOut(Line), Motion::Continue] {
            debugger.go(motion, direction, &AtomicBool::new(false))?;
            debugger.frames().for_each(|frame| drop(debugger.variables(&frame)));
        }
    }
    Ok(())
}

/// Lists a recording's transactions, with their messages, storage, actions and money.
pub fn list(session: &dyn Session) -> Result<(), TargetError> {
    let Some(recorded) = session.recorded() else { return Ok(()) };
    let mut writer = ReplayWriter::new(1, session.cost_unit());
    for entry in recorded.entries() {
        writer.write(&mut sink(), &Replay::of(session, entry, 16)?, 0)?;
    }
    Ok(writer.finish(&mut sink(), &recorded.tests(), &recorded.unmapped_code())?)
}

/// Changes one number of some JSON, and gives the new size. Few changes of bytes leave valid JSON, so a target that
/// reads it does this three times in four.
pub fn change_number(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> Option<usize> {
    let mut random = fastrand::Rng::with_seed(seed.into());
    let starts: Vec<_> = (1..size).filter(|&at| data[at].is_ascii_digit() && b"[,:".contains(&data[at - 1])).collect();
    let start = random.choice(starts).filter(|_| random.u8(..4) > 0)?;
    let end = (start..size).find(|&at| !data[at].is_ascii_digit()).unwrap_or(size);
    let number = [random.u32(..4), random.u32(..64), random.u32(..1024), u32::MAX - random.u32(..2)][random.usize(..4)];
    let changed = [&data[..start], number.to_string().as_bytes(), &data[end..size]].concat();
    let size = changed.len().min(max_size);
    data[..size].copy_from_slice(&changed[..size]);
    Some(size)
}

/// Makes the reports of coverage and cost.
pub fn count(session: &dyn Session) -> Result<(), TargetError> {
    let counts = Counts::collect_on(session, NonZeroUsize::MIN)?;
    stackmark_report::write_lcov(&mut sink(), &Coverage::of(&counts, |_| true).files)?;
    stackmark_report::write_profile(
        &mut sink(),
        &Profile::of(&counts, ProfileOptions { library: false }),
        Default::default(),
    )?;
    Ok(())
}
