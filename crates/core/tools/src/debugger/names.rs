//! What names mean at the present moment.
//!
//! The nearest meaning wins: a frame's variables and constants, the members of its function's type, the fields of its
//! `this`, the program's globals and constants, and then the target's groups. One that is named `Type.member` also goes
//! by `member`, unless another does.

use stackmark_map::target::{Key, TargetError, Value, Values};
use stackmark_map::{NamedConstant, ScopeKind, SourceMap, TypeId, VariableId};

use super::timeline::Timeline;
use crate::StackFrame;
use crate::expression::{Environment, Meaning, constant};

pub(super) struct Names<'a> {
    timeline: &'a Timeline,
    frame: Option<StackFrame>,
}

/// Something that the whole program can name.
#[derive(Clone, Copy)]
enum Global<'m> {
    Variable(VariableId),
    Constant(&'m NamedConstant),
}

impl<'a> Names<'a> {
    pub fn at(timeline: &'a Timeline, frame: Option<&StackFrame>) -> Self {
        Self { timeline, frame: frame.copied() }
    }

    fn field_of_this(&self, name: &str) -> Result<Option<Meaning>, TargetError> {
        let Some(Meaning::Variable(Value { children: Some(fields), .. })) = self.local("this")? else {
            return Ok(None);
        };
        Ok(self.values().child(&fields.node, &Key::Name(name.to_owned())).map(Meaning::Variable))
    }

    fn global_named(&self, name: &str) -> Result<Option<Meaning>, TargetError> {
        let map = self.map();
        let variables = map.variables_of(None).iter().map(|&id| (map[id].name.as_str(), Global::Variable(id)));
        let constants = map.constants.iter().filter(|constant| constant.scope.is_none());
        let all = variables.chain(constants.map(|constant| (constant.name.as_str(), Global::Constant(constant))));

        let mut candidates: Vec<_> = all.clone().filter(|(own, _)| *own == name).collect();
        if candidates.is_empty() {
            candidates.extend(all.filter(|(own, _)| own.rsplit('.').next() == Some(name)));
        }
        if candidates.iter().any(|(own, _)| self.is_member_of_own_type(own)) {
            candidates.retain(|(own, _)| self.is_member_of_own_type(own));
        }
        let found = match candidates[..] {
            [] => return Ok(None),
            [(_, global)] => global,
            [(first, _), (second, _), ..] if first == second => {
                return Err(format!("the program has more than one `{first}`").into());
            }
            [(first, _), (second, _), ..] => return Err(format!("it could be `{first}` or `{second}`").into()),
        };
        match found {
            Global::Variable(id) => Ok(Some(Meaning::Variable(self.global(id)?))),
            Global::Constant(named) => constant(self, named).map(Some),
        }
    }

    /// Whether `Type.member` is a member of the type whose method the frame is in.
    fn is_member_of_own_type(&self, member: &str) -> bool {
        let Some(frame) = &self.frame else { return false };
        let function = &self.map()[frame.source.function].name;
        member.rsplit_once('.').zip(function.rsplit_once('.')).is_some_and(|((ty, _), (own, _))| ty == own)
    }
}

impl Environment for Names<'_> {
    fn map(&self) -> &SourceMap {
        self.timeline.map()
    }

    fn values(&self) -> &dyn Values {
        self.timeline.cursor().machine()
    }

    fn local(&self, name: &str) -> Result<Option<Meaning>, TargetError> {
        let (map, Some(frame)) = (self.map(), &self.frame) else { return Ok(None) };
        if let Some(id) = map.visible_variables(&frame.source).into_iter().find(|&id| map[id].name == name) {
            return Ok(Some(Meaning::Variable(self.timeline.cursor().local(map, frame, id)?)));
        }
        for scope in map.scope_chain(frame.source.scope) {
            let is_it = |it: &&NamedConstant| it.scope == Some(scope) && it.name == name;
            if let Some(named) = map.constants.iter().find(is_it) {
                return constant(self, named).map(Some);
            }
            // Beyond its function's own scope lies the caller that it is inlined into.
            if !matches!(map[scope].kind, ScopeKind::Block { .. }) {
                break;
            }
        }
        Ok(None)
    }

    fn owner(&self) -> Option<TypeId> {
        self.map()[self.frame?.source.function].owner
    }

    fn global(&self, id: VariableId) -> Result<Value, TargetError> {
        self.timeline.cursor().global(self.map(), id)
    }

    fn remote(&self, name: &str) -> Result<Option<Meaning>, TargetError> {
        for look_up in [Self::field_of_this, Self::global_named] {
            if let Some(meaning) = look_up(self, name)? {
                return Ok(Some(meaning));
            }
        }
        Ok(self.values().group(name).map(Meaning::Variable))
    }
}
