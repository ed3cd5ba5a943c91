//! The debugger's two ways to run a module against the shipped module on wasmtime, and against each other.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use stackmark_map::target::{Detail, Machine, Raw, Skipper, Stops, Values};
use stackmark_map::{Location, MarkId, Piece, Point, Position, SourceMap, VariableId};
use stackmark_testbed::{Trial, trial};
use stackmark_wasm::{
    Compiling, Debuggee, Guest, GuestEvent, Invocation, Module, Pacing, WasmMachine, WasmSession, Watcher,
};

use crate::{OPTIMIZED, travels};

pub fn trials() -> Vec<Trial> {
    vec![
        trial("replaying::the_interpreter_equals_the_shipped_module", interpreter_equals_shipped),
        trial("replaying::the_copy_equals_the_interpreter", || copy_equals_interpreter(&OPTIMIZED, &[])),
        trial("replaying::the_copy_equals_it_through_collections", || {
            copy_equals_interpreter(&travels::OPTIMIZED, &["churn", "45"]);
        }),
        trial("replaying::the_copy_traps_where_the_interpreter_does", || {
            copy_equals_interpreter(&OPTIMIZED, &["wild"]);
            ends_alike(&travels::OPTIMIZED, &["deep"]);
        }),
    ]
}

/// An instruction of the user's that is about to run: the time, the position, and each local that holds a variable.
type Sight = (u64, Position, Vec<(u32, u32, u64)>);

struct Recorder {
    module: Arc<Module>,
    time: u64,
    sights: Vec<Sight>,
}

impl Watcher for Recorder {
    fn pauses(&mut self, event: GuestEvent, guest: &mut Guest<'_>) -> bool {
        if event == GuestEvent::Breakpoint {
            let (map, position) = (self.module.map(), self.module.position(guest.address(0).unwrap()).unwrap());
            if map.site(position).is_some_and(|site| site.owner.is_some()) {
                let mut locals = Vec::new();
                for (_, _, piece) in pieces_at(map, position) {
                    if let Some(&Location::Local(index)) = piece.location_at(Point::last(position)) {
                        let above = 64 - 8 * piece.extent.size.min(8);
                        locals.push((
                            index,
                            piece.extent.size.min(8),
                            guest.local(0, index).unwrap() << above >> above,
                        ));
                    }
                }
                self.sights.push((self.time, position, locals));
            }
            self.time += 1;
        }
        false
    }
}

/// The pieces of the variables that the source can name at a position.
fn pieces_at(map: &SourceMap, position: Position) -> Vec<(VariableId, usize, &Piece)> {
    let variables = map.source_frames(position).into_iter().flat_map(|frame| map.visible_variables(&frame));
    variables.flat_map(|id| map[id].pieces.iter().enumerate().map(move |(index, piece)| (id, index, piece))).collect()
}

fn invocation(arguments: &[&str]) -> Invocation {
    Invocation::new(["app"].iter().chain(arguments).map(|&it| it.into()).collect(), std::io::empty())
}

fn machine(module: &Arc<Module>, invocation: &Invocation, compiling: Compiling, slice: u32) -> WasmMachine {
    let pacing = Pacing { compiling, slice, ..Pacing::default() };
    WasmSession::new(module.clone(), invocation.clone()).with_pacing(pacing).machine().unwrap()
}

fn digest(memory: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    memory.hash(&mut hasher);
    hasher.finish()
}

fn interpreter_equals_shipped() {
    let (module, invocation) = (&*OPTIMIZED, invocation(&[]));
    let recorder = Recorder { module: module.clone(), time: 0, sights: Vec::new() };
    let mut shipped = Debuggee::new(&module.debuggable().unwrap(), &invocation, recorder).unwrap();
    shipped.inspect(|guest| guest.single_step(true)).unwrap();
    shipped.resume().unwrap();
    assert!(shipped.watcher().sights.len() > 5000);

    let mut machine = machine(module, &invocation, Compiling::Never, 1 << 20);
    for (time, position, locals) in &shipped.watcher().sights {
        machine.go_to(*time).unwrap();
        assert_eq!(machine.position(), Some(*position), "after {time} instructions");
        for &(index, size, bits) in locals {
            let raw = machine.read(machine.frames().len() - 1, &Location::Local(index), size).unwrap().unwrap();
            assert_eq!(machine.as_integer(&raw), Some(bits as i64), "local {index} at {position:?}");
        }
    }
    machine.go_to(u64::MAX).unwrap();
    assert_eq!(machine.steps(), shipped.watcher().time);
    assert_eq!(digest(machine.memory()), shipped.inspect(|guest| digest(guest.memory())));
}

/// The copy hands its calls back at marks that are armed at random, and wherever its fuel runs out.
fn copy_equals_interpreter(module: &Arc<Module>, arguments: &[&str]) {
    let (map, invocation, mut random) = (module.map(), invocation(arguments), fastrand::Rng::with_seed(7));
    for (slice, armed_one_in) in [(1 << 20, 40), (61, 6), (997, 1)] {
        let mut exact = machine(module, &invocation, Compiling::Never, 1 << 20);
        let mut fast = machine(module, &invocation, Compiling::AtOnce, slice);
        let marks = (0..map.marks.len()).filter(|_| random.u32(..armed_one_in) == 0).map(MarkId::from_index).collect();
        let stops = Stops { marks, ..Stops::default() };
        let is_armed = |machine: &WasmMachine| {
            machine.marks().any(|mark| stops.marks.binary_search(&MarkId::from_index(mark)).is_ok())
        };
        for machine in [&mut exact, &mut fast] {
            machine.arm(&stops).unwrap();
        }
        while exact.outcome().is_none() {
            for machine in [&mut exact, &mut fast] {
                machine.skip(u64::MAX, Detail::Nothing).unwrap();
                while !is_armed(machine) && machine.outcome().is_none() {
                    machine.skip(u64::MAX, Detail::Nothing).unwrap();
                }
            }
            assert_same_state(map, &exact, &fast);
        }
        assert!(exact.memory() == fast.memory());
        // A stretch that traps is interpreted after all.
        let has_trapped = exact.outcome().is_some_and(|outcome| outcome.failure.is_some());
        assert!(has_trapped || fast.interpreted() < exact.interpreted(), "the copy has not run");
    }
}

fn ends_alike(module: &Arc<Module>, arguments: &[&str]) {
    let invocation = invocation(arguments);
    let [exact, fast] = [Compiling::Never, Compiling::AtOnce].map(|compiling| {
        let mut machine = machine(module, &invocation, compiling, 1 << 20);
        machine.go_to(u64::MAX).unwrap();
        let failure = machine.outcome().unwrap().failure.clone().unwrap();
        machine.go_to(failure.step).unwrap();
        (failure, machine.frames().to_vec())
    });
    assert_eq!(exact.0.meaning.as_deref(), Some("stack overflow"));
    assert!(exact == fast);
}

fn assert_same_state(map: &SourceMap, exact: &WasmMachine, fast: &WasmMachine) {
    let time = exact.steps();
    assert_eq!((time, exact.frames(), exact.outcome()), (fast.steps(), fast.frames(), fast.outcome()));
    for (frame, position) in exact.frames().iter().map(|frame| frame.position).enumerate() {
        let point = Point::last(position);
        for (variable, index, piece) in pieces_at(map, position) {
            let value = |machine: &WasmMachine| -> Option<Raw> {
                match piece.location_at(point) {
                    Some(location) => machine.read(frame, location, piece.extent.size).unwrap(),
                    None => machine.recall(frame, point, variable, index),
                }
            };
            let is_same = match (value(exact), value(fast)) {
                (Some(one), Some(other)) => exact.is_same(&one, &other),
                (one, other) => one.is_none() && other.is_none(),
            };
            assert!(is_same, "`{}` at {position:?} after {time} instructions", map[variable].name);
        }
    }
    for mark in exact.marks().map(MarkId::from_index) {
        assert_eq!(exact.statement_before(mark), fast.statement_before(mark));
    }
}
