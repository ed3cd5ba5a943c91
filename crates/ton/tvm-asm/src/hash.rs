//! Hashes of cells, as text.

use tycho_types::cell::HashBytes;

/// The text is no hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a hash is 64 hex digits, or 32 bytes in base64")]
pub struct HashError;

/// Reads a hash in hex, perhaps after `0x`, or in base64.
///
/// Use this instead of `str::parse`. That cuts any two bytes off a text of 66, and panics if it splits a character.
pub fn parse_hash(text: &str) -> Result<HashBytes, HashError> {
    if text.len() == 66 && !matches!(text.as_bytes(), [b'0', b'x' | b'X', ..]) {
        return Err(HashError);
    }
    text.parse().map_err(|_| HashError)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_0x_may_stand_before_the_digits() {
        let digits = "fF".repeat(32);
        for text in [digits.clone(), format!("0x{digits}"), format!("{}8=", "/".repeat(42))] {
            assert_eq!(parse_hash(&text), Ok(HashBytes([0xFF; 32])), "{text}");
        }
        for text in [format!("ff{digits}"), format!("fé{}", &digits[1..]), "語".repeat(22), String::new()] {
            assert_eq!(parse_hash(&text), Err(HashError), "{text}");
        }
    }
}
