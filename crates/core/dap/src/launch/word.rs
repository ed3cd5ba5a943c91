//! JSON scalars as the command line would have them.

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// The largest integer that a JavaScript client passes on unchanged.
const MAX_EXACT: u64 = (1 << 53) - 1;

pub(super) fn of<E: Error>(value: Value) -> Result<String, E> {
    match value {
        Value::String(text) => Ok(text),
        Value::Null | Value::Bool(_) => Ok(value.to_string()),
        _ if value.as_i64().is_some_and(|number| number.unsigned_abs() <= MAX_EXACT) => Ok(value.to_string()),
        _ => Err(E::custom(format!("write {value} as a string: only small integers, booleans and null can go bare"))),
    }
}

pub(super) fn list<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    Vec::deserialize(deserializer)?.into_iter().map(of).collect()
}

pub(super) fn optional<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Option::deserialize(deserializer)?.map(of).transpose()
}
