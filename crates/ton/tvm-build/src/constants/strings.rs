//! What the compilers can make of a string: FunC by a suffix, and Tolk by a function.

use num_bigint::{BigInt, Sign};
use sha2::{Digest, Sha256};
use tycho_types::crc::crc_16;
use tycho_types::models::{StdAddr, StdAddrFormat};

use super::Entry;
use super::arithmetic::checked;

#[derive(Clone, Copy)]
pub(super) enum Conversion {
    /// A slice of its bytes.
    Bytes,
    /// A slice of the bits that it spells in hexadecimal.
    Hex,
    /// A slice with the standard address that it spells.
    Address,
    /// Its bytes as the digits of a number.
    Base256,
    Sha256,
    /// The first 32 bits of that hash.
    Sha256Prefix,
    Crc32,
    Crc16,
    /// The nanotons in a decimal amount of tons.
    Tons,
}

impl Conversion {
    pub fn apply(self, text: &str) -> Option<Entry> {
        let number = |bytes: &[u8]| checked(BigInt::from_bytes_be(Sign::Plus, bytes));
        Some(match self {
            Self::Bytes => Entry::Slice(bits(text.as_bytes())),
            Self::Hex => Entry::Slice(hex_bits(text)?),
            Self::Address => {
                let (address, _) = StdAddr::from_str_ext(text, StdAddrFormat::any()).ok()?;
                // `addr_std$10`, and a zero for no anycast.
                Entry::Slice(format!("100{}{}", bits(&address.workchain.to_be_bytes()), bits(&address.address.0)))
            }
            Self::Base256 => Entry::Integer(number(text.as_bytes())?),
            Self::Sha256 => Entry::Integer(number(&Sha256::digest(text))?),
            Self::Sha256Prefix => Entry::Integer(number(&Sha256::digest(text)[..4])?),
            Self::Crc32 => Entry::Integer(crc32fast::hash(text.as_bytes()).into()),
            Self::Crc16 => Entry::Integer(crc_16(text.as_bytes()).into()),
            Self::Tons => Entry::Integer(nanotons(text)?),
        })
    }
}

fn bits(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:08b}")).collect()
}

/// A final `_` says that the last 1 bit and the zeros after it only fill up the last digit.
fn hex_bits(text: &str) -> Option<String> {
    let digits = text.strip_suffix('_').unwrap_or(text);
    let mut bits = String::new();
    for digit in digits.chars() {
        bits += &format!("{:04b}", digit.to_digit(16)?);
    }
    if text.ends_with('_') {
        bits.truncate(bits.rfind('1')?);
    }
    Some(bits)
}

fn nanotons(amount: &str) -> Option<BigInt> {
    let (whole, fraction) = amount.split_once('.').unwrap_or((amount, ""));
    if fraction.len() > 9 {
        return None;
    }
    format!("{whole}{fraction:0<9}").parse().ok()
}
