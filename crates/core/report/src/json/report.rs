//! The result of `report`.

use schemars::JsonSchema;
use serde::Serialize;

/// What `report` gives.
#[derive(Serialize, JsonSchema)]
pub struct Report<'a> {
    /// The file that was written.
    pub file: &'a str,
    /// Its size.
    pub bytes: usize,
    /// How many executions it has, whether or not they ran any code.
    pub executions: usize,
    /// How many of them have their steps. Those of the test bench's own wallets never do.
    pub with_steps: usize,
    /// How many more would have them under a larger `--max-size`.
    pub without_room: usize,
}
