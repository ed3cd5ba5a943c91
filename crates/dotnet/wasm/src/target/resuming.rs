//! Reading Roslyn's state machines, and the tasks that link them.
//!
//! An `async` method's state is a struct on its caller's stack until it is first suspended. It is then copied into a
//! *box*, which is also its task. Whoever awaits the task becomes its continuation. An iterator's state is an object.

use std::ops::Range;

use stackmark_map::target::{Progress, Raw, ResumableCall, Resumer};
use stackmark_map::{Field, Point, ScopeKind, SourceMap, TypeId, TypeKind, VariableId};

use super::WasmMachine;
use crate::values::Bytes;

const STATE: &str = "<>1__state";
const FINISHED: i32 = -2;
/// The field of a state machine in which a task is found, and the same for the consumer of an `async` iterator.
const BUILDER: &str = "<>t__builder";
const PROMISE: &str = "<>v__promiseOfValueOrEnd";
/// The fields through which the library's objects lead to a continuation.
const LINKS: [&str; 4] = ["m_continuationObject", "m_action", "_continuation", "_items"];
/// A delegate has no fields in the map. Its target is its first.
const DELEGATE_TARGET: u32 = 8;
const ARRAY_LENGTH: u32 = 8;
const ARRAY_ITEMS: u32 = 16;
/// How many objects may lie between a task and the call that awaits it, and how many items of a list are looked at.
const MOST_LINKS: u32 = 6;

impl WasmMachine {
    fn source_map(&self) -> &SourceMap {
        self.replay.program.module.map()
    }

    /// The type of the state machine that a variable refers to.
    fn machine_type(&self, state: VariableId) -> TypeId {
        let map = self.source_map();
        match map[map[state].ty].kind {
            TypeKind::Indirect { target, .. } => target,
            _ => map[state].ty,
        }
    }

    fn fields_of(&self, ty: TypeId) -> &[Field] {
        match &self.source_map()[ty].kind {
            TypeKind::Struct { fields, .. } | TypeKind::Object { fields } => fields,
            _ => &[],
        }
    }

    fn field_named(&self, ty: TypeId, name: &str) -> Option<&Field> {
        self.fields_of(ty).iter().find(|field| field.name == name)
    }

    /// The reference called `name` somewhere within the struct that is the field `outer` of a call's state.
    fn reference_within(&self, call: ResumableCall, outer: &str, name: &str) -> Option<u32> {
        let mut field = self.field_named(self.machine_type(call.state), outer)?;
        let mut address = call.address;
        while field.name != name {
            address = address.checked_add(field.offset)?;
            let is_struct = |ty: TypeId| matches!(self.source_map()[ty].kind, TypeKind::Struct { .. });
            let fields = if is_struct(field.ty) { self.fields_of(field.ty) } else { &[] };
            field = fields.iter().find(|it| it.name == name).or_else(|| fields.iter().find(|it| is_struct(it.ty)))?;
        }
        self.reference_at(address, field.offset)
    }

    fn reference_at(&self, address: u32, offset: u32) -> Option<u32> {
        self.replay.word(address.checked_add(offset)?).filter(|&target| target != 0)
    }

    fn class_at(&self, object: u32) -> Option<TypeId> {
        self.source_map().heap.class_at(self.replay.word(object)?)
    }

    /// The type and the address of the state machine in an object, if that is a box.
    fn boxed_in(&self, object: u32) -> Option<(TypeId, u32)> {
        let field = self.field_named(self.class_at(object)?, "StateMachine")?;
        if let TypeKind::Struct { .. } = self.source_map()[field.ty].kind {
            return Some((field.ty, object.checked_add(field.offset)?));
        }
        let address = self.reference_at(object, field.offset)?;
        Some((self.class_at(address)?, address))
    }

    /// The call of the user's that goes on when a continuation runs.
    fn continued_by(&self, object: u32, links_left: u32) -> Option<ResumableCall> {
        let map = self.source_map();
        if let Some((ty, address)) = self.boxed_in(object) {
            let has_own_frame =
                |id: VariableId| map[id].scope.is_some_and(|it| matches!(map[it].kind, ScopeKind::Function { .. }));
            let copies = map.resumables().iter().copied().filter(|&id| self.machine_type(id) == ty);
            if let Some(state) = copies.min_by_key(|&id| !has_own_frame(id)) {
                return Some(ResumableCall { state, address });
            }
        }
        let (class, links_left) = (self.class_at(object)?, links_left.checked_sub(1)?);
        let offsets: Vec<u32> = match &map[class].kind {
            TypeKind::Array { element } if matches!(map[*element].kind, TypeKind::Object { .. }) => {
                let length = self.replay.word(object.checked_add(ARRAY_LENGTH)?)?;
                (0..length.min(MOST_LINKS)).map(|index| ARRAY_ITEMS + 8 * index).collect()
            }
            TypeKind::Object { fields } if fields.is_empty() && map[class].name.starts_with("Action") => {
                vec![DELEGATE_TARGET]
            }
            _ => LINKS.iter().filter_map(|name| self.field_named(class, name)).map(|field| field.offset).collect(),
        };
        offsets.into_iter().find_map(|offset| self.continued_by(self.reference_at(object, offset)?, links_left))
    }
}

impl Resumer for WasmMachine {
    fn resumable_call(&self, frame: usize, point: Point, state: VariableId) -> Option<ResumableCall> {
        let (index, piece) = self.source_map()[state].pieces.iter().enumerate().next_back()?;
        let mut bytes = [0; 4];
        let address = match piece.location_at(point) {
            Some(location) => self.fill(frame, location, &mut bytes).map(|()| u32::from_le_bytes(bytes))?,
            // A call that runs is not collected, so this holds however long ago it was seen.
            None => self.replay.recall(frame, point, (state, index))?.bits as u32,
        };
        (address != 0).then_some(ResumableCall { state, address })
    }

    fn progress(&self, call: ResumableCall) -> Progress {
        let number = self.progress_word(call).and_then(|word| self.replay.word(word.start)).map(|word| word as i32);
        let mut waits = self.source_map()[call.state].resumable.iter().flat_map(|it| &it.waits);
        match waits.position(|wait| Some(wait.number) == number) {
            Some(index) => Progress::Waiting(index),
            None if number == Some(FINISHED) => Progress::Over,
            None => Progress::Running,
        }
    }

    fn progress_word(&self, call: ResumableCall) -> Option<Range<u32>> {
        let start = call.address.checked_add(self.field_named(self.machine_type(call.state), STATE)?.offset)?;
        Some(start..start.checked_add(4)?)
    }

    fn home(&self, call: ResumableCall) -> Option<(ResumableCall, u32)> {
        if let TypeKind::Object { .. } = self.source_map()[self.machine_type(call.state)].kind {
            return Some((call, call.address));
        }
        let task = self.reference_within(call, BUILDER, "m_task")?;
        let (_, address) = self.boxed_in(task)?;
        Some((ResumableCall { address, ..call }, task))
    }

    fn awaiter(&self, call: ResumableCall) -> Option<ResumableCall> {
        if let Some(consumer) = self.reference_within(call, PROMISE, "_continuationState") {
            return self.continued_by(consumer, MOST_LINKS);
        }
        let task = self.reference_within(call, BUILDER, "m_task")?;
        let continuation = self.field_named(self.class_at(task)?, LINKS[0])?;
        self.continued_by(self.reference_at(task, continuation.offset)?, MOST_LINKS)
    }

    fn state(&self, call: ResumableCall) -> Raw {
        let bytes = u64::from(call.address).to_le_bytes()[..].into();
        Raw::new(Bytes { bytes, collections: self.collections() })
    }
}
