//! Keeping something for each frame of a machine.

use stackmark_map::target::{ActivationId, Frame};

/// Drops the calls that have ended. What is left is one for each of the first `frames`.
#[inline]
pub(crate) fn drop_ended<T>(calls: &mut Vec<T>, frames: &[Frame], activation: impl Fn(&T) -> ActivationId) {
    while let Some(call) = calls.last()
        && frames.get(calls.len() - 1).is_none_or(|frame| frame.activation != activation(call))
    {
        calls.pop();
    }
}
