//! The previous blocks of a saved transaction.

use num_bigint::{BigInt, Sign};
use serde_json::Value;
use stackmark_tvm_asm::{parse_hash, read_boc};
use tycho_types::cell::{Cell, CellBuilder, CellFamily};

use crate::Entry;

/// The tuple of `PREVBLOCKSINFOTUPLE`, serialized. It is given as that already, as nested arrays of its integers, or as
/// the sandbox's `PrevBlocksInfo`.
pub(super) fn serialized(given: &Value) -> Result<Cell, String> {
    let tuple = match given {
        Value::String(boc) => return read_boc(boc.as_bytes()).map_err(|error| error.to_string()),
        Value::Object(_) => {
            let mut parts = vec![blocks(field(given, "lastMcBlocks")?)?, block(field(given, "prevKeyBlock")?)?];
            parts.extend(given.get("lastMcBlocks100").map(blocks).transpose()?);
            Entry::tuple(parts)
        }
        _ => nested(given)?,
    };
    let mut cell = CellBuilder::new();
    let stored = tuple.0.store_as_stack_value(&mut cell, Cell::empty_context());
    stored.and_then(|()| cell.build()).map_err(|error| error.to_string())
}

fn field<'a>(object: &'a Value, key: &str) -> Result<&'a Value, String> {
    object.get(key).ok_or_else(|| format!("`{key}` is missing"))
}

fn tuple(items: &[Value], item: fn(&Value) -> Result<Entry, String>) -> Result<Entry, String> {
    if items.len() > 255 {
        return Err("a list has more than 255 items".to_owned());
    }
    Ok(Entry::tuple(items.iter().map(item).collect::<Result<Vec<_>, _>>()?))
}

fn nested(given: &Value) -> Result<Entry, String> {
    given.as_array().map_or_else(|| integer(given), |items| tuple(items, nested))
}

fn blocks(list: &Value) -> Result<Entry, String> {
    tuple(list.as_array().ok_or("blocks must be in a list")?, block)
}

fn block(id: &Value) -> Result<Entry, String> {
    let [workchain, shard, number] = ["workchain", "shard", "seqno"].map(|key| integer(field(id, key)?));
    let [root_hash, file_hash] = ["rootHash", "fileHash"].map(|key| hash(field(id, key)?));
    Ok(Entry::tuple([workchain?, shard?, number?, root_hash?, file_hash?]))
}

/// JavaScript writes large numbers as strings.
fn integer(given: &Value) -> Result<Entry, String> {
    let text = given.as_str().map_or_else(|| given.to_string(), str::to_owned);
    let value = text.parse::<BigInt>().ok().filter(|value| value.bits() <= 256);
    value.map(Entry::integer).ok_or_else(|| format!("{text:.80} is not an integer of at most 256 bits"))
}

/// Text, or a `Buffer` as `JSON.stringify` writes it.
fn hash(given: &Value) -> Result<Entry, String> {
    let bytes: [u8; 32] = match given.as_str() {
        Some(text) => parse_hash(text).map_err(|error| error.to_string())?.0,
        None => {
            serde_json::from_value(given["data"].clone()).map_err(|_| "a hash must be text, or a Buffer of 32 bytes")?
        }
    };
    Ok(Entry::integer(BigInt::from_bytes_be(Sign::Plus, &bytes)))
}
