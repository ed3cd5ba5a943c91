//! Continuations that remember the frame they lead back to.
//!
//! TVM has no call stack: returns, `RETALT`, the ends of loops and exceptions all just enter some continuation. So a
//! return continuation or a handler is wrapped when it is made, and the wrapper reports when it is entered, by
//! whatever route and however often it was copied or changed on the way. In all else it is the continuation inside.

use std::cell::Cell;
use std::fmt;
use std::rc::Rc;

use num_bigint::BigInt;
use num_traits::ToPrimitive;
use tycho_types::cell::{CellBuilder, CellContext, Store};
use tycho_types::error::Error;
use tycho_vm::{Cont, ControlData, RcCont, SafeRc, StackValue, VmResult, VmState};

/// The state of the call stack to go back to.
#[derive(Clone, Copy, Debug)]
pub(super) struct Resumption {
    pub(super) depth: usize,
    /// Whether the innermost frame was then running code on another's behalf.
    pub(super) away: bool,
}

/// Wraps continuations, and hears when one is entered.
#[derive(Clone, Debug, Default)]
pub(super) struct Resumptions(Rc<Cell<Option<Resumption>>>);

impl Resumptions {
    pub(super) fn wrap(&self, register: &mut Option<RcCont>, to: Resumption) {
        if let Some(inner) = register.take() {
            *register = Some(SafeRc::from(Resume { inner, to, depth: to.depth.into(), listener: self.clone() }));
        }
    }

    /// The last wrapped continuation that was entered since the previous call.
    #[inline]
    pub(super) fn take(&self) -> Option<Resumption> {
        self.0.take()
    }

    /// The depth that a continuation leads back to, if it is wrapped.
    pub(super) fn depth_of(register: &Option<RcCont>) -> Option<usize> {
        Cont::as_stack_value(register.as_deref()?).as_int()?.to_usize()
    }
}

#[derive(Clone, Debug)]
struct Resume {
    inner: RcCont,
    to: Resumption,
    /// `dyn Cont` cannot be downcast. Its `as_stack_value`, which only serialization uses, shows this instead.
    depth: BigInt,
    listener: Resumptions,
}

impl Store for Resume {
    fn store_into(&self, builder: &mut CellBuilder, context: &dyn CellContext) -> Result<(), Error> {
        self.inner.store_into(builder, context)
    }
}

impl Cont for Resume {
    fn rc_into_dyn(self: Rc<Self>) -> Rc<dyn StackValue> {
        self
    }

    fn as_stack_value(&self) -> &dyn StackValue {
        &self.depth
    }

    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Cont::fmt(&*self.inner, f)
    }

    fn jump(self: Rc<Self>, vm: &mut VmState<'_>, exit_code: &mut i32) -> VmResult<Option<RcCont>> {
        let Self { inner, to, listener, .. } = Rc::unwrap_or_clone(self);
        listener.0.set(Some(to));
        SafeRc::into_inner(inner).jump(vm, exit_code)
    }

    fn get_control_data(&self) -> Option<&ControlData> {
        self.inner.get_control_data()
    }

    fn get_control_data_mut(&mut self) -> Option<&mut ControlData> {
        SafeRc::make_mut(&mut self.inner).get_control_data_mut()
    }
}
