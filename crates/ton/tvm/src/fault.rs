//! The ways in which an instruction does not finish.

use tycho_types::error::Error;
use tycho_vm::{RcStackValue, VmError};

/// The exceptions that TVM raises by itself, with their numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Raised {
    StackUnderflow = 2,
    StackOverflow = 3,
    IntegerOverflow = 4,
    RangeCheck = 5,
    InvalidOpcode = 6,
    TypeCheck = 7,
    CellOverflow = 8,
    CellUnderflow = 9,
    Dictionary = 10,
    Unknown = 11,
}

#[derive(Debug)]
pub(crate) enum Fault {
    /// TVM raised an exception. Dispatching it counts as a step of its own.
    Raised(Raised),
    /// The code threw one.
    Thrown { code: u16, argument: RcStackValue },
    /// No handler can catch this.
    OutOfGas,
}

/// `Ok(0)` goes on; any other number is the complement of an exit code, as in `tycho-vm`.
pub(crate) type Flow = Result<i32, Fault>;

impl From<Raised> for Fault {
    fn from(raised: Raised) -> Self {
        Self::Raised(raised)
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Raised(match error {
            Error::Cancelled => return Self::OutOfGas,
            Error::CellOverflow | Error::DepthOverflow | Error::InvalidCell => Raised::CellOverflow,
            Error::IntOverflow => Raised::IntegerOverflow,
            // TON has one number for all data that cannot be read.
            _ => Raised::CellUnderflow,
        })
    }
}

impl From<Box<VmError>> for Fault {
    fn from(error: Box<VmError>) -> Self {
        Self::Raised(match *error {
            VmError::OutOfGas => return Self::OutOfGas,
            VmError::CellError(error) => return error.into(),
            VmError::StackUnderflow(_) => Raised::StackUnderflow,
            VmError::TooManyArguments(_) => Raised::StackOverflow,
            VmError::IntegerOverflow => Raised::IntegerOverflow,
            VmError::IntegerOutOfRange { .. } | VmError::ControlRegisterOutOfRange(_) => Raised::RangeCheck,
            VmError::InvalidOpcode => Raised::InvalidOpcode,
            VmError::InvalidType { .. } | VmError::ControlRegisterRedefined => Raised::TypeCheck,
            VmError::DictError => Raised::Dictionary,
            VmError::Unknown(_) => Raised::Unknown,
        })
    }
}
