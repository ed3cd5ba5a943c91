//! Running past the armed marks whose [sieves](Sieve) have no hit.
//!
//! A stop takes microseconds, and a breakpoint with a condition may be reached millions of times. So a function that
//! has stopped for sieves often enough is compiled again with them in it, and the copy [makes a
//! detour](super::copy::write_detour) through that version. The interpreter knows nothing of sieves, and always stops.

use rustc_hash::FxHashMap;
use stackmark_map::target::{Sieve, Stops};
use stackmark_map::{MarkId, SourceMap, UnitId};

use super::copy::{self, Probes, Variant};
use super::{Compiling, Replay};
use crate::error::Result;

/// A function is compiled again after this many stops, and one more for every two of its ops. By then the stops have
/// taken a fair part of the time that compiling will.
const LEAST_STOPS: usize = 300;
/// A longer function would hold up a pause while it is compiled.
const MOST_OPS: usize = 30_000;
/// The engine frees no instance before the run is dropped.
const MOST_COMPILED: usize = 2000;

#[derive(Default)]
pub(crate) struct Sifting {
    pub allowances: Vec<u32>,
    /// What is armed in each function that has a sieve, and no detour for that yet.
    wanted: FxHashMap<UnitId, Probes>,
    /// How often each function has stopped since it was last compiled.
    stops: FxHashMap<UnitId, usize>,
    /// What each function's latest detour was made for.
    compiled: FxHashMap<UnitId, Probes>,
    count: usize,
    /// The functions whose detours fit what is armed.
    fitting: Vec<UnitId>,
    /// Whether the copy takes those.
    is_open: bool,
}

impl Replay {
    /// Call when other marks or sieves are armed.
    pub(super) fn arm_sieves(&mut self, stops: &Stops) {
        self.open_detours(false);
        let sifting = &mut self.sifting;
        sifting.wanted = probes_by_function(self.program.module.map(), &stops.marks, &stops.sieves);
        let fitting = sifting.wanted.extract_if(|unit, probes| sifting.compiled.get(unit) == Some(probes));
        sifting.fitting = fitting.map(|(unit, _)| unit).collect();
    }

    /// Sets whether the copy takes the detours that fit. Tells whether it has any to take.
    #[inline]
    pub(super) fn open_detours(&mut self, is_open: bool) -> bool {
        if self.sifting.is_open != is_open {
            self.sifting.is_open = is_open;
            self.native.set_detours(&self.sifting.fitting, is_open);
        }
        is_open && !self.sifting.fitting.is_empty()
    }

    /// Call when a run has stopped for what is armed. It may give the innermost function a detour.
    #[inline]
    pub(super) fn note_stop(&mut self) -> Result<()> {
        let Some(unit) = self.state.stack.calls.last().map(|call| call.unit) else { return Ok(()) };
        let sifting = &mut self.sifting;
        let Some(probes) = sifting.wanted.get(&unit) else { return Ok(()) };
        let (code, stops) = (self.program.running(unit), sifting.stops.entry(unit).or_default());
        *stops += 1;
        let is_due = self.pace.compiling() == Compiling::AtOnce || *stops >= LEAST_STOPS + code.ops.len() / 2;
        if !is_due || !self.native.has(Variant::Plain) || code.ops.len() > MOST_OPS || sifting.count >= MOST_COMPILED {
            return Ok(());
        }
        let wasm = copy::write_detour(&self.program, code, probes)?;
        self.native.add_detour(unit, &wasmtime::Module::new(&self.program.engine, wasm)?)?;

        self.open_detours(false);
        let sifting = &mut self.sifting;
        sifting.compiled.extend(sifting.wanted.remove_entry(&unit));
        sifting.stops.remove(&unit);
        sifting.fitting.push(unit);
        sifting.count += 1;
        Ok(())
    }
}

/// How many allowances some sieves name.
pub(super) fn count_allowances(sieves: &[Sieve]) -> usize {
    sieves.iter().map(|sieve| sieve.allowance + 1).max().unwrap_or(0)
}

fn probes_by_function(map: &SourceMap, marks: &[MarkId], sieves: &[Sieve]) -> FxHashMap<UnitId, Probes> {
    let mut all = FxHashMap::<UnitId, Probes>::default();
    if count_allowances(sieves) > copy::MOST_ALLOWANCES {
        return all;
    }
    for sieve in sieves {
        all.entry(map[sieve.mark].position.unit).or_default().sieves.push(sieve.clone());
    }
    for &mark in marks {
        if let Some(probes) = all.get_mut(&map[mark].position.unit) {
            probes.marks.push(mark);
        }
    }
    all
}
