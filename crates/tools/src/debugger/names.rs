//! What names mean at the present moment: a frame's variables, then globals, then the target's groups.

use stackmark_map::SourceMap;
use stackmark_map::target::{Machine, Value, Values};

use super::timeline::Timeline;
use crate::StackFrame;
use crate::expression::Environment;

pub(super) struct Names<'a, M: Values> {
    timeline: &'a Timeline<M>,
    frame: Option<StackFrame>,
}

impl<'a, M: Machine + Values> Names<'a, M> {
    pub fn at(timeline: &'a Timeline<M>, frame: Option<&StackFrame>) -> Self {
        Self { timeline, frame: frame.copied() }
    }
}

impl<M: Machine + Values> Environment for Names<'_, M> {
    type Values = M;

    fn map(&self) -> &SourceMap {
        self.timeline.map()
    }

    fn values(&self) -> &M {
        self.timeline.cursor().machine()
    }

    fn variable(&self, name: &str) -> Option<Value<M::Node>> {
        let (map, cursor) = (self.map(), self.timeline.cursor());
        let local = self.frame.and_then(|frame| {
            let id = map.visible_variables(&frame.source).into_iter().find(|&id| map[id].name == name)?;
            Some(cursor.local(map, &frame, id))
        });
        let global = || Some(cursor.global(map, *map.variables_of(None).iter().find(|&&id| map[id].name == name)?));
        local.or_else(global).or_else(|| self.values().group(name))
    }
}
