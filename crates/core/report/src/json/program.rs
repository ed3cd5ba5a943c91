//! Results about a program at rest.

use schemars::JsonSchema;
use serde::Serialize;
use stackmark_map::Precision;
use stackmark_tools::Located;

/// What `build` gives.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Build {
    /// The program was built.
    Built {
        /// The file with its code.
        artifact: String,
        /// The file with its map.
        map: String,
        /// The ES module that loads a C# library.
        #[serde(skip_serializing_if = "Option::is_none")]
        loader: Option<String>,
        /// That module's TypeScript declarations.
        #[serde(skip_serializing_if = "Option::is_none")]
        types: Option<String>,
        /// The hash of its code.
        hash: String,
        /// How finely the map places the code in the source.
        precision: Precision,
    },
    /// It is not the code that `--expect` names, so nothing was written.
    Unexpected(Mismatch),
}

/// How built code differs from the expected one.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Mismatch {
    /// The hash of what the sources give.
    pub hash: String,
    /// The expected hash.
    pub expected: String,
    /// The first procedure that differs, if the expected code itself was given.
    pub difference: Option<String>,
}

/// What `export` gives.
#[derive(Serialize, JsonSchema)]
pub struct Export {
    /// The file that was written.
    pub file: String,
    /// Its format.
    pub format: String,
    /// The hash of that file if it is a module, and otherwise of the code that it describes.
    pub hash: String,
}

/// What `lookup` gives.
#[derive(Serialize, JsonSchema)]
pub struct Lookup<'a> {
    /// Each position that the place stands for.
    pub matches: &'a [Located],
}
