//! The members of a paused machine's values, and the getters that compute some of them.

use stackmark_map::target::{Objects, State, TargetError, Value};
use stackmark_map::{Getter, TypeId};

use super::machine::WasmMachine;
use crate::Aside;
use crate::values::{Memory, Parent, Receiver, Viewer};

/// No result is larger. A damaged map may say otherwise.
const LARGEST_RESULT: u32 = 1 << 16;

/// Memory as a call has left it.
struct After<'a>(&'a WasmMachine, &'a Aside);

impl Memory for After<'_> {
    fn load(&self, address: u32, bytes: &mut [u8]) -> Option<()> {
        self.0.load_after(self.1, address, bytes)
    }
}

impl WasmMachine {
    /// Looks at the machine's own memory, or at what a call has made of it.
    pub(super) fn view<T>(&self, after: Option<&Aside>, look: impl FnOnce(Viewer<'_>) -> T) -> T {
        match after {
            Some(aside) => look(Viewer { memory: &After(self, aside), ..self.viewer() }),
            None => look(self.viewer()),
        }
    }
}

impl Objects for WasmMachine {
    fn type_of(&self, value: &Value) -> Option<TypeId> {
        Parent::of(value).map(Parent::ty)
    }

    fn field(&self, value: &Value, index: usize) -> Option<Value> {
        let parent = Parent::of(value)?;
        self.view(parent.aside(), |viewer| viewer.field_at(parent, index))
    }

    fn run_getter(&self, this: Option<&Value>, getter: Getter, result: TypeId) -> Result<Value, TargetError> {
        let parent = this.map(|this| Parent::of(this).ok_or("it is not of an object or a struct")).transpose()?;
        let receiver = parent.map(|parent| self.viewer().receiver(parent).ok_or("a field of its struct is not known"));
        let receiver = receiver.transpose()?;

        // The scratch has room for the result, and then the receiver if that is nowhere else.
        let room = self.viewer().map[result].size.min(LARGEST_RESULT).next_multiple_of(8);
        let mut scratch = vec![0; room as usize];
        if let Some(Receiver::Copy(bytes)) = &receiver {
            scratch.extend(bytes);
        }
        let arguments = |scratch: u32| {
            let this =
                receiver.as_ref().map(|it| if let Receiver::At(address) = it { *address } else { scratch + room });
            this.into_iter().chain(getter.stores_result.then_some(scratch)).collect()
        };
        let aside = self.call_aside(getter.unit, &scratch, arguments, parent.and_then(Parent::aside))?;
        let (stored, state) =
            (getter.stores_result.then_some(aside.scratch), this.map_or(State::Live, |this| this.state));
        Ok(self.view(Some(&aside), |viewer| viewer.result(result, aside.clone(), stored, state)))
    }
}
