//! A value that has a type and nothing in it, which two instructions once left on the stack by mistake.

use std::fmt;
use std::rc::Rc;

use tycho_types::cell::{CellBuilder, CellContext};
use tycho_types::error::Error;
use tycho_vm::{RcStackValue, SafeRc, StackValue, StackValueType};

/// It is not null to `ISNULL`, and it is of the wrong type to every instruction that looks inside.
#[derive(Debug)]
struct Hollow(StackValueType);

pub(crate) fn hollow(kind: StackValueType) -> RcStackValue {
    SafeRc::new_dyn_value(Hollow(kind))
}

impl StackValue for Hollow {
    fn rc_into_dyn(self: Rc<Self>) -> Rc<dyn StackValue> {
        self
    }

    fn raw_ty(&self) -> u8 {
        self.0 as u8
    }

    fn store_as_stack_value(&self, _: &mut CellBuilder, _: &dyn CellContext) -> Result<(), Error> {
        Err(Error::InvalidData)
    }

    fn fmt_dump(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("(null)")
    }
}
