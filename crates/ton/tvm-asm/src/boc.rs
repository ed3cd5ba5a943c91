//! Bags of cells, in the forms in which people hold them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use tycho_types::boc::{Boc, BocTag, de};
use tycho_types::cell::Cell;

/// Why some bytes are not a bag of cells with one root.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BocError {
    /// There are no bytes.
    #[error("not a BoC: it is empty")]
    Empty,
    /// It is some other kind of file.
    #[error("not a BoC: it starts with {0}, not b5ee9c72, and is no BoC in hex, base64 or JSON either")]
    Foreign(String),
    /// It is JSON without code.
    #[error("not a BoC: it is JSON with none of the keys {}", JSON_KEYS.join(", "))]
    NoCodeInJson,
    /// It starts like a BoC in this text encoding, but is not valid in it.
    #[error("the BoC's {0} text is cut short or damaged")]
    Encoding(&'static str),
    /// It ends before its header says that it does.
    #[error("the BoC is cut short: it ends after {0} bytes")]
    Cut(usize),
    /// It has several roots.
    #[error("the BoC has several roots, and code has one")]
    SeveralRoots,
    /// Its structure or checksum is wrong.
    #[error("the BoC is damaged: {0}")]
    Damaged(String),
}

/// Where Blueprint, Tolk and FunC put the code.
const JSON_KEYS: [&str; 3] = ["hex", "codeBoc64", "codeBoc"];

/// The generic tag, `b5ee9c72`, as each text encoding starts it.
const HEX_TAG: &[u8] = b"b5ee9c72";
const BASE64_TAG: &[u8] = b"te6cc";

fn as_text(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii()
}

fn has_tag(bytes: &[u8]) -> bool {
    bytes.first_chunk().copied().and_then(BocTag::from_bytes).is_some()
}

fn is_hex(text: &[u8]) -> bool {
    text.get(..HEX_TAG.len()).is_some_and(|start| start.eq_ignore_ascii_case(HEX_TAG))
}

/// Whether [`read_boc`] is the reader for these bytes, rather than the assembler.
pub fn looks_like_boc(bytes: &[u8]) -> bool {
    let text = as_text(bytes);
    let is_json = text.strip_prefix(b"{").is_some_and(|rest| rest.trim_ascii_start().starts_with(b"\""));
    has_tag(bytes) || is_hex(text) || text.starts_with(BASE64_TAG) || is_json
}

/// Reads the root of a BoC: binary, hex or base64 text, or a compiler's JSON such as Blueprint's `.compiled.json`.
pub fn read_boc(bytes: &[u8]) -> Result<Cell, BocError> {
    if has_tag(bytes) {
        return read_binary(bytes);
    }
    let text = as_text(bytes);
    if text.starts_with(b"{") {
        let json: serde_json::Value = serde_json::from_slice(text).map_err(|_| BocError::Encoding("JSON"))?;
        let code = JSON_KEYS.iter().find_map(|key| json.get(key)?.as_str()).ok_or(BocError::NoCodeInJson)?;
        return read_text(code.as_bytes());
    }
    read_text(text)
}

fn read_text(text: &[u8]) -> Result<Cell, BocError> {
    let digits = || text.iter().copied().filter(|&byte| !byte.is_ascii_whitespace() && byte != b'=');
    if is_hex(text) {
        read_binary(&hex::decode(digits().collect::<Vec<_>>()).map_err(|_| BocError::Encoding("hex"))?)
    } else if text.starts_with(BASE64_TAG) {
        read_binary(&STANDARD_NO_PAD.decode(digits().collect::<Vec<_>>()).map_err(|_| BocError::Encoding("base64"))?)
    } else if text.is_empty() {
        Err(BocError::Empty)
    } else {
        Err(BocError::Foreign(hex::encode(text.get(..4).unwrap_or(text))))
    }
}

fn read_binary(bytes: &[u8]) -> Result<Cell, BocError> {
    /// A header with the widest counts and offsets; the decoder calls a cut one invalid.
    const LONGEST_HEADER: usize = 26;
    Boc::decode(bytes).map_err(|error| match error {
        de::Error::UnexpectedEof => BocError::Cut(bytes.len()),
        de::Error::InvalidHeader if bytes.len() < LONGEST_HEADER => BocError::Cut(bytes.len()),
        de::Error::TooManyRootCells | de::Error::UnexpectedMultipleRoots => BocError::SeveralRoots,
        other => BocError::Damaged(other.to_string()),
    })
}
