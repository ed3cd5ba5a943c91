//! Fift's literals, read and written.

use num_bigint::BigInt;
use tycho_types::cell::{CellBuilder, CellSlice};

use crate::table::{Kind, Number};

/// The width of Fift's and TVM's integers.
pub(crate) const INTEGER_BITS: u64 = 257;

/// The fewest bits that hold `value` in two's complement.
pub(crate) fn signed_bits(value: &BigInt) -> u64 {
    1 + if *value < BigInt::ZERO { (!value).bits() } else { value.bits() }
}

/// The bits of a slice, padded with zeros to whole bytes.
pub(crate) fn bytes<'a>(slice: &CellSlice<'_>, buffer: &'a mut [u8; 128]) -> &'a [u8] {
    slice.get_raw(0, buffer, slice.size_bits()).expect("a slice has its own bits")
}

/// Appends `5`, `s1`, `s(-1)`, `16 s()` or `c4`.
pub(crate) fn write_number(text: &mut String, number: Number) {
    // Most operands are one digit, and copying so short a string costs more than pushing it.
    if let Some(digit) = u32::try_from(number.value).ok().and_then(|value| char::from_digit(value, 10)) {
        match number.kind {
            Kind::Integer => {}
            Kind::Stack => text.push('s'),
            Kind::Control => text.push('c'),
        }
        return text.push(digit);
    }
    let (before, after) = match (number.kind, number.value) {
        (Kind::Integer, _) => ("", ""),
        (Kind::Control, _) => ("c", ""),
        (Kind::Stack, ..0) => ("s(", ")"),
        (Kind::Stack, 0..16) => ("s", ""),
        (Kind::Stack, _) => ("", " s()"),
    };
    text.push_str(before);
    text.push_str(itoa::Buffer::new().format(number.value));
    text.push_str(after);
}

/// Appends `x{...}`, with a completion tag where the bits do not fill the last digit.
pub(crate) fn write_bits(text: &mut String, slice: &CellSlice<'_>) {
    let mut buffer = [0; 128];
    let bytes = bytes(slice, &mut buffer);
    let bits = usize::from(slice.size_bits());
    let (whole, rest) = (bits / 4, bits % 4);
    let mut digits = [0; 256];
    const LETTERS: &[u8; 16] = b"0123456789ABCDEF";
    for (pair, byte) in digits.as_chunks_mut().0.iter_mut().zip(bytes) {
        *pair = [byte >> 4, byte & 15].map(|digit| LETTERS[usize::from(digit)]);
    }
    text.push_str("x{");
    text.push_str(str::from_utf8(&digits[..whole]).expect("digits are ASCII"));
    if rest > 0 {
        let (digit, tag) = (bytes[whole / 2] >> (4 - whole % 2 * 4) & 15, 8 >> rest);
        text.extend([char::from(LETTERS[usize::from(digit & !(tag - 1) | tag)]), '_']);
    }
    text.push('}');
}

/// The bytes of a slice, if a string literal can spell them.
pub(crate) fn as_string(slice: &CellSlice<'_>) -> Option<String> {
    let mut buffer = [0; 128];
    let string = std::str::from_utf8(bytes(slice, &mut buffer)).ok()?;
    (!string.contains(|letter: char| letter == '"' || letter.is_control())).then(|| string.to_owned())
}

/// Reads what stands between the braces of `x{...}` (4 bits a digit) or `b{...}` (1 bit).
pub(crate) fn read_bits(digits: &str, digit_bits: u16) -> Option<CellBuilder> {
    let digits = digits.trim_ascii();
    let (digits, tagged) = digits.strip_suffix('_').filter(|_| digit_bits == 4).map_or((digits, false), |d| (d, true));
    let digits = if tagged { digits.trim_end_matches(['0', ' ', '\t']) } else { digits };
    let mut builder = CellBuilder::new();
    for (index, letter) in digits.char_indices().filter(|&(_, letter)| letter != ' ' && letter != '\t') {
        let digit = letter.to_digit(1 << digit_bits)? as u8;
        let tag_bits = if tagged && index + 1 == digits.len() { digit.trailing_zeros() as u16 + 1 } else { 0 };
        builder.store_small_uint(digit >> tag_bits, digit_bits - tag_bits).ok()?;
    }
    Some(builder)
}

/// Splits a decimal, `0x` or `0b` integer into whether it is negative, its digits and their radix.
pub(crate) fn split_integer(word: &str) -> Option<(bool, &str, u32)> {
    let (negative, word) = word.strip_prefix('-').map_or((false, word), |rest| (true, rest));
    let (digits, radix) = match word.as_bytes() {
        [b'0', b'x', ..] => (&word[2..], 16),
        [b'0', b'b', ..] => (&word[2..], 2),
        _ => (word, 10),
    };
    let valid = !digits.is_empty() && digits.bytes().all(|digit| char::from(digit).is_digit(radix));
    valid.then_some((negative, digits, radix))
}
