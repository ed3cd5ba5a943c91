//! What TVM's own exit codes mean.

use crate::OUT_OF_GAS;

/// The meaning of a failing exit code that TVM gives by itself. A contract may also throw these numbers.
pub fn exit_code_meaning(code: i32) -> Option<&'static str> {
    Some(match code {
        2 => "stack underflow",
        3 => "stack overflow",
        4 => "integer overflow, or division by zero",
        5 => "integer out of its expected range",
        6 => "invalid opcode",
        7 => "type check failed: a value of the wrong type, such as null",
        8 => "cell overflow: more than 1023 bits or 4 references, or too deep",
        9 => "cell underflow: read past the end of a slice, or data left in it",
        10 => "malformed dictionary",
        11 => "no method with this id, or an unknown error",
        12 => "fatal error",
        OUT_OF_GAS => "out of gas",
        14 => "virtualization error",
        _ => return None,
    })
}
