//! What names mean at the present moment: a frame's variables, the fields of its `this`, globals, and the target's
//! groups. A global that is named `Type.field` also goes by `field`, unless another does too.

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
        let local = |name: &str| {
            let frame = self.frame?;
            let id = map.visible_variables(&frame.source).into_iter().find(|&id| map[id].name == name)?;
            Some(cursor.local(map, &frame, id))
        };
        let field = || self.values().child(&local("this")?.children?.1, name);
        let global = || {
            let globals = map.variables_of(None).iter().copied();
            let mut members = globals.clone().filter(|&id| map[id].name.rsplit('.').next() == Some(name));
            let only = members.next().filter(|_| members.next().is_none());
            Some(cursor.global(map, globals.clone().find(|&id| map[id].name == name).or(only)?))
        };
        local(name).or_else(field).or_else(global).or_else(|| self.values().group(name))
    }
}
