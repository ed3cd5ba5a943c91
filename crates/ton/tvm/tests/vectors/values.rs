//! Cells and stack values as the vectors write them.

use num_bigint::BigInt;
use serde_json::Value;
use stackmark_tvm::{Entry, Libraries};
use tycho_types::boc::Boc;
use tycho_types::cell::{Cell, HashBytes};

pub fn cell(value: &Value) -> Cell {
    Boc::decode_base64(value.as_str().unwrap()).unwrap()
}

/// A number that is written either as one or as a string.
pub fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_else(|| value.as_str().unwrap().parse().unwrap())
}

pub fn seed(value: &Value) -> HashBytes {
    format!("{:0>64}", value.as_str().unwrap()).parse().unwrap()
}

pub fn entry(value: &Value) -> Entry {
    match value {
        Value::Null => Entry::null(),
        Value::String(text) if text == "NaN" => Entry::nan(),
        Value::String(text) => Entry::integer(text.parse::<BigInt>().unwrap()),
        Value::Array(items) => Entry::tuple(items.iter().map(entry)),
        _ if value["cell"].is_string() => Entry::cell(cell(&value["cell"])),
        _ if value["slice"].is_string() => Entry::slice(cell(&value["slice"])),
        _ if value["builder"].is_string() => Entry::builder_of(&cell(&value["builder"])).unwrap(),
        _ => tycho_vm::SafeRc::new_dyn_value(tycho_vm::ExcQuitCont).into(),
    }
}

pub fn libraries_in(dictionary: Option<Cell>) -> Libraries {
    let mut libraries = Libraries::default();
    if let Some(dictionary) = dictionary {
        libraries.insert_dictionary(&dictionary).unwrap();
    }
    libraries
}
