//! Reading locations, and the trees of values.

use std::collections::HashSet;

use stackmark_map::target::{Children, Key, Kind, Machine, Part, Raw, State, TargetError, Value};
use stackmark_map::{Location, SourceMap, Variable};

use super::transcript::{read, step, variables_at};
use super::{Checked, Transcript};

/// How many levels of a value's tree are checked, and how many children on each.
const LEVELS: u32 = 2;
const CHILDREN: usize = 12;

/// The contents of a location, with what it takes to read them again.
struct Reading<'m> {
    location: &'m Location,
    size: u32,
    raw: Raw,
}

pub(super) fn check(run: &Transcript<'_>) -> Checked {
    let (map, mut machine) = (&*run.map, run.start()?);
    let mut visited = HashSet::new();
    // For each frame, what it held when it last left its own code.
    let mut left: Vec<Vec<Reading<'_>>> = Vec::new();
    for (now, _, next) in run.steps() {
        left.resize_with(now.frames.len(), Vec::new);
        // Trees are slow to read, so each mark has one turn. Code without a map still has groups.
        if (now.steps == 0 || now.is_at_mark(map)) && visited.insert(now.position) {
            check_moment(map, &*machine, &left).map_err(|error| format!("after {} steps, {error}", now.steps))?;
        }
        if now.own_position().is_some() {
            let top = now.frames.len() - 1;
            let leaves = next.frames.get(top) == now.frames.last();
            left[top] = if leaves { private_readings(map, &*machine, top)? } else { Vec::new() };
        }
        step(&mut *machine)?;
    }
    Ok(())
}

/// What a frame holds where no callee can reach it.
fn private_readings<'m>(
    map: &'m SourceMap,
    machine: &dyn Machine,
    frame: usize,
) -> Result<Vec<Reading<'m>>, TargetError> {
    let mut readings = Vec::new();
    for variable in variables_at(map, machine.frames()[frame].position) {
        for (location, Part { extent, raw, .. }) in read(machine, frame, variable)? {
            if matches!(location, Location::Stack(_) | Location::StackTop(_) | Location::Local(_)) {
                readings.push(Reading { location, size: extent.size, raw });
            }
        }
    }
    Ok(readings)
}

fn check_moment(map: &SourceMap, machine: &dyn Machine, left: &[Vec<Reading<'_>>]) -> Checked {
    let top = machine.frames().len().saturating_sub(1);
    let foreign = Location::Register("no machine has this register".into());
    ensure!(machine.read(top, &foreign, 1).is_err(), "reading a location that the machine lacks is no error");

    for (index, frame) in machine.frames().iter().enumerate() {
        for variable in variables_at(map, frame.position) {
            check_variable(map, machine, index, variable)
                .map_err(|error| format!("in `{}`: {error}", variable.name))?;
        }
    }
    for (caller, readings) in left.iter().enumerate().take(top) {
        for Reading { location, size, raw } in readings {
            let has_changed = machine.read(caller, location, *size)?.is_some_and(|now| !machine.is_same(&now, raw));
            ensure!(!has_changed, "{location:?} of frame {caller} is not what it was when its call began");
        }
    }

    let mut names = HashSet::new();
    for group in machine.groups() {
        let name = group.name;
        ensure!(name.starts_with('$') && names.insert(name), "the group `{name}` lacks its `$`, or is listed twice");
        let value = machine.group(name).ok_or(format!("the group `{name}` has no value"))?;
        check_tree(machine, &value, LEVELS).map_err(|error| format!("in `{name}`: {error}"))?;
    }
    ensure!(machine.group("$no such group").is_none(), "a group that is not listed has a value");
    Ok(())
}

fn check_variable(map: &SourceMap, machine: &dyn Machine, frame: usize, variable: &Variable) -> Checked {
    let mut parts = Vec::new();
    for (location, part) in read(machine, frame, variable)? {
        let again = machine.read(frame, location, part.extent.size)?;
        ensure!(again.is_some_and(|again| machine.is_same(&again, &part.raw)), "two readings of {location:?} differ");
        if let Some(integer) = machine.as_integer(&part.raw) {
            ensure_eq!(machine.is_nonzero(&part.raw), Some(integer != 0), "whether {integer} is other than zero");
        }
        parts.push(part);
    }
    let live = machine.decode(variable.ty, &parts, State::OptimizedOut);
    ensure_eq!(live.ty, map[variable.ty].name, "the type's name");
    check_tree(machine, &live, LEVELS)?;

    // A value of no size is known without any part.
    if map[variable.ty].size > 0 {
        for missing in [State::NotLoaded, State::OptimizedOut] {
            let value = machine.decode(variable.ty, &[], missing);
            ensure_eq!((value.state, value.kind), (missing, None), "a value of no parts");
        }
        for part in &mut parts {
            part.state = State::LastSeen;
        }
        let seen = machine.decode(variable.ty, &parts, State::OptimizedOut);
        ensure!(seen.state != State::Live, "a value is live, though all of its parts are last-seen");
    }
    Ok(())
}

fn check_tree(machine: &dyn Machine, value: &Value, levels: u32) -> Checked {
    ensure_eq!(
        value.kind.is_some(),
        value.state.is_known(),
        "whether a value that is {} has a kind",
        value.state.name()
    );
    let Some(Children { count, node }) = &value.children else { return Ok(()) };
    if levels == 0 {
        return Ok(());
    }

    let wanted = CHILDREN.min(*count);
    let children = machine.children(node, 0..wanted);
    ensure_eq!(children.len(), wanted, "the length of a page of the first {wanted} children");
    ensure_eq!(machine.children(node, *count..count + 2).len(), 0, "the length of a page past the last child");
    for (index, (key, child)) in children.iter().enumerate() {
        let page = machine.children(node, index..index + 1);
        let alone: Vec<_> = page.iter().map(|(_, child)| summary(child)).collect();
        ensure_eq!(alone, [summary(child)], "the page of just child {index}");
        // No expression can spell a key that is made of others.
        if !matches!(key, Key::Value(key) if key.children.is_some()) {
            let by_key = machine.child(node, key);
            ensure_eq!(by_key.as_ref().map(summary), Some(summary(child)), "the child with the key {key:?}");
        }
        check_tree(machine, child, levels - 1)?;
    }
    Ok(())
}

/// All of a value but its children.
fn summary(value: &Value) -> (&str, State, Option<&Kind>, Option<usize>) {
    (&value.ty, value.state, value.kind.as_ref(), value.children.as_ref().map(|children| children.count))
}
