//! Acton's default configuration, which is in no file but its executable, as base64.

use std::fs;
use std::path::Path;

use stackmark_tvm_run::Config;
use tycho_types::boc::Boc;
use tycho_types::cell::Cell;

/// How every BoC starts in base64.
const START: &[u8] = b"te6cc";
/// A network's configuration lists its validators, which no other BoC in the executable comes near.
const LEAST_LENGTH: usize = 20_000;

/// The configuration in the executable at `acton`. A script that starts Acton has none.
pub(super) fn default_config(acton: &Path) -> Option<Cell> {
    let bytes = fs::read(acton).ok()?;
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/".contains(byte);
    for text in bytes.split(|byte| !is_base64(byte)).filter(|text| text.len() >= LEAST_LENGTH) {
        // Strings have nothing between them there, so the BoC may start and end within a longer text.
        for start in (0..text.len() - LEAST_LENGTH).filter(|&start| text[start..].starts_with(START)) {
            let mut padded = text[start..].to_vec();
            padded.resize(padded.len().next_multiple_of(4), b'A');
            if let Ok(root) = Boc::decode_base64(padded)
                && Config::new(root.clone()).gas_prices(false).is_ok()
            {
                return Some(root);
            }
        }
    }
    None
}
