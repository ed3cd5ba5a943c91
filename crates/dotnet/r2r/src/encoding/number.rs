//! The runtime's "native format" numbers: the trailing one bits of the first byte count the bytes that follow.

use stackmark_cil::Reader;

use crate::Result;

/// The value, and how many bits of it were stored.
#[inline]
fn read(reader: &mut Reader<'_>) -> Result<(u32, u32)> {
    let length = reader.peek()?.trailing_ones() + 1;
    match length {
        1..=4 => Ok((little_endian(reader.bytes(length as usize)?) >> length, 7 * length)),
        5 => Ok((little_endian(&reader.array::<5>()?[1..]), 32)),
        _ => Err(reader.malformed("a number has no valid length").into()),
    }
}

#[inline]
pub fn read_unsigned(reader: &mut Reader<'_>) -> Result<u32> {
    Ok(read(reader)?.0)
}

pub fn read_signed(reader: &mut Reader<'_>) -> Result<i32> {
    let (value, width) = read(reader)?;
    Ok((value << (32 - width)) as i32 >> (32 - width))
}

/// Up to four bytes as one number.
#[inline]
pub fn little_endian(bytes: &[u8]) -> u32 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte))
}

/// How many bytes `write_unsigned` takes.
pub fn unsigned_length(value: u32) -> usize {
    super::bits::width_of(value).div_ceil(7).max(1) as usize
}

pub fn write_unsigned(out: &mut Vec<u8>, value: u32) {
    write_in(out, value, unsigned_length(value));
}

/// Writes `value` in `length` bytes, from 1 to 5. Room to spare lets offsets be laid out before they are known.
pub fn write_in(out: &mut Vec<u8>, value: u32, length: usize) {
    if length == 5 {
        out.push(0x0F);
        out.extend(value.to_le_bytes());
    } else {
        out.extend(&(value << length | ((1 << (length - 1)) - 1)).to_le_bytes()[..length]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_length_reads_back() {
        for (value, length) in [(0, 1), (127, 1), (128, 2), (1 << 14, 3), ((1 << 28) - 1, 4), (1 << 28, 5), (!0, 5)] {
            let mut bytes = Vec::new();
            write_unsigned(&mut bytes, value);
            assert_eq!((read_unsigned(&mut Reader::new(&bytes, "test")), bytes.len()), (Ok(value), length));
        }
        assert_eq!(read_signed(&mut Reader::new(&[0xFE], "test")), Ok(-1));
    }
}
