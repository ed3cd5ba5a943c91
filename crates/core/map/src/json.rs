//! The versioned JSON form.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{MapError, SourceMap, Tables};

/// The version of the JSON form that this build writes.
pub const FORMAT_VERSION: u64 = 1;

const FORMAT: &str = "stackmark-map";

/// A Stackmark source map.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "Stackmark source map")]
struct Document<'a> {
    /// What the file is.
    #[schemars(extend("const" = FORMAT))]
    format: &'a str,
    /// The version of the format.
    #[schemars(extend("const" = FORMAT_VERSION))]
    version: u64,
    #[serde(flatten)]
    tables: &'a Tables,
}

/// Read on its own first, so that a newer map is refused for its version and not for its shape.
#[derive(Deserialize)]
struct Header<'a> {
    #[serde(borrow)]
    format: Option<Cow<'a, str>>,
    version: Option<serde_json::Value>,
}

impl SourceMap {
    /// Reads a map.
    pub fn from_json(json: &str) -> Result<Self, MapError> {
        let json = json.strip_prefix('\u{feff}').unwrap_or(json);
        let header: Header = serde_json::from_str(json).map_err(MapError::Json)?;
        match (header.format.as_deref(), header.version.and_then(|version| version.as_u64())) {
            (Some(FORMAT), Some(FORMAT_VERSION)) => Self::new(serde_json::from_str(json).map_err(MapError::Json)?),
            (Some(FORMAT), Some(version)) => Err(MapError::Version(version)),
            _ => Err(MapError::Foreign),
        }
    }

    /// Writes the map. Equal maps give equal text.
    pub fn to_json(&self) -> String {
        let document = Document { format: FORMAT, version: FORMAT_VERSION, tables: self };
        serde_json::to_string(&document).expect("the model has only string keys")
    }
}

/// The JSON Schema of the form that [`SourceMap::to_json`] writes.
pub fn json_schema() -> String {
    serde_json::to_string_pretty(&schemars::schema_for!(Document)).expect("a schema is JSON") + "\n"
}
