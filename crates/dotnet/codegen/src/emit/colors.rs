//! Gives values numbered places, locals or spill slots, so that two that are live at once never share one.
//!
//! In static single assignment, two values interfere only if one is live where the other is defined. So one walk in
//! reverse postorder, which takes a free place at each definition, is enough.

use super::liveness::{Liveness, take_at};
use super::lower::Lowered;
use crate::ir::{BlockId, List, Value};

/// What a value asks of its place.
#[derive(Clone, Copy, PartialEq)]
pub struct Class<K> {
    pub kind: K,
    /// Variables keep apart from temporaries, so that a dead one stays readable for longer.
    pub named: bool,
}

pub struct Colors {
    pub of: List<Value, Option<u32>>,
    /// Block parameters and their arguments, as sets that would like one place. A root points at itself.
    groups: List<Value, Value>,
    wishes: List<Value, Option<u32>>,
}

impl Colors {
    pub fn new(lowered: &Lowered) -> Self {
        let body = &lowered.body;
        let none = || vec![None; body.values.len()].into();
        let mut colors = Self { of: none(), groups: body.values.ids().collect(), wishes: none() };
        for edge in lowered.flow.order().iter().flat_map(|&block| body.blocks[block].exit.edges()) {
            for (&argument, &parameter) in edge.arguments.iter().zip(&body.blocks[edge.to].parameters) {
                if lowered.is_computed(argument) {
                    let (argument, parameter) = (colors.group(argument), colors.group(parameter));
                    colors.groups[argument] = parameter;
                }
            }
        }
        colors
    }

    fn group(&mut self, mut value: Value) -> Value {
        while self.groups[value] != value {
            self.groups[value] = self.groups[self.groups[value]];
            value = self.groups[value];
        }
        value
    }

    pub fn assign(&mut self, value: Value, color: u32) {
        let group = self.group(value);
        self.of[value] = Some(color);
        self.wishes[group].get_or_insert(color);
    }

    /// Colors those values of one function that have a class and no color yet. `places` starts with what exists
    /// already, `None` being a place that is not to be used, and grows.
    pub fn color<K: Copy + PartialEq>(
        &mut self,
        lowered: &Lowered,
        liveness: &Liveness,
        region: &[BlockId],
        places: &mut Vec<Option<Class<K>>>,
        class: impl Fn(Value) -> Option<Class<K>>,
    ) {
        let mut busy = vec![false; places.len()];
        for &id in region {
            let block = &lowered.body.blocks[id];
            let mut define = |colors: &mut Self, busy: &mut Vec<bool>, value: Value| {
                if let (Some(class), None) = (class(value), colors.of[value]) {
                    let group = colors.group(value);
                    let wish = colors.wishes[group].map(|wish| wish as usize);
                    let color = wish
                        .filter(|&wish| !busy[wish] && places[wish].is_some_and(|place| place.kind == class.kind))
                        .or_else(|| (0..places.len()).find(|&color| !busy[color] && places[color] == Some(class)))
                        .unwrap_or_else(|| {
                            places.push(Some(class));
                            busy.push(false);
                            places.len() - 1
                        });
                    colors.assign(value, color as u32);
                }
                colors.set(busy, value, true);
            };

            busy.fill(false);
            liveness.live_in[id].iter().for_each(|&value| self.set(&mut busy, value, true));
            block.parameters.iter().for_each(|&value| define(self, &mut busy, value));
            block.parameters.iter().for_each(|&value| self.set(&mut busy, value, lowered.uses[value] > 0));
            let mut deaths = &liveness.deaths[id][..];
            for (index, instruction) in block.instructions.iter().enumerate() {
                take_at(&mut deaths, index).iter().for_each(|&(_, value)| self.set(&mut busy, value, false));
                if let Some(result) = instruction.result {
                    define(self, &mut busy, result);
                    self.set(&mut busy, result, lowered.uses[result] > 0);
                }
            }
        }
    }

    fn set(&self, busy: &mut [bool], value: Value, taken: bool) {
        if let Some(color) = self.of[value] {
            busy[color as usize] = taken;
        }
    }
}
