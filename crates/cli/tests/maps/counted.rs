//! The coverage of one call.

use stackmark_tools::Counts;
use stackmark_tools::coverage::Coverage;
use stackmark_tvm_run::{Contract, Entry, Run};

use crate::built::Built;

/// Without the standard library.
pub fn coverage(built: &Built, method_id: i32, arguments: &[i32]) -> Coverage {
    let (contract, arguments) = (Contract::new(built.code.clone()), arguments.to_vec());
    let invocation =
        move || Ok(contract.get_method(method_id, arguments.iter().copied().map(Entry::integer).collect())?);
    let call = Run::new(built.program.clone(), "call", invocation);
    Coverage::of(&Counts::collect(&call).unwrap(), |source| !source.file().library)
}
