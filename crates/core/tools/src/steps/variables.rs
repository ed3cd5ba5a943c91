//! Reading variables out step after step, when most of them are as they were.
//!
//! On a machine without objects in memory, a value is nothing but its parts. So a variable whose parts are those of a
//! recent step is not decoded again, which would take nearly all of a step's time.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use stackmark_map::target::{Machine, Part, TargetError, Value};
use stackmark_map::{SourceMap, VariableId};

use crate::cursor::Cursor;
use crate::{NamedValue, ShownValue, StackFrame};

/// How many readings of one variable are kept. It goes back and forth between being live and being last seen.
const KEPT: usize = 4;

/// A variable and its value. Steps at which it has the same may share that.
pub type StepVariable = (VariableId, Rc<ShownValue>);

#[derive(Default)]
pub(super) struct VariableReader {
    /// The latest first.
    recent: FxHashMap<VariableId, Vec<Reading>>,
}

struct Reading {
    parts: Vec<Part>,
    shown: Rc<ShownValue>,
}

impl VariableReader {
    pub fn locals(
        &mut self,
        map: &SourceMap,
        cursor: &Cursor<'_>,
        frame: &StackFrame,
    ) -> Result<Vec<StepVariable>, TargetError> {
        let machine = cursor.machine();
        let has_memory = machine.objects().is_some() || machine.skipper().is_some();
        let mut variables = Vec::new();
        for id in map.visible_variables(&frame.source) {
            let parts = cursor.parts(map, frame, id)?;
            let recent = self.recent.entry(id).or_default();
            if let Some(reading) = recent.iter().find(|reading| are_same(machine, &reading.parts, &parts)) {
                variables.push((id, reading.shown.clone()));
                continue;
            }
            let shown = read_out(map, machine, id, cursor.decode(map, id, &parts));
            if !has_memory {
                recent.insert(0, Reading { parts, shown: shown.clone() });
                recent.truncate(KEPT);
            }
            variables.push((id, shown));
        }
        Ok(variables)
    }
}

pub(super) fn globals(map: &SourceMap, cursor: &Cursor<'_>) -> Result<Vec<StepVariable>, TargetError> {
    let mut variables = Vec::new();
    for &id in map.variables_of(None) {
        variables.push((id, read_out(map, cursor.machine(), id, cursor.global(map, id)?)));
    }
    Ok(variables)
}

fn read_out(map: &SourceMap, machine: &dyn Machine, id: VariableId, value: Value) -> Rc<ShownValue> {
    ShownValue::all(machine, vec![NamedValue { name: &map[id].name, value }]).remove(0).into()
}

fn are_same(machine: &dyn Machine, earlier: &[Part], now: &[Part]) -> bool {
    let is_same =
        |(a, b): (&Part, &Part)| (a.extent, a.state) == (b.extent, b.state) && machine.is_same(&a.raw, &b.raw);
    earlier.len() == now.len() && earlier.iter().zip(now).all(is_same)
}
