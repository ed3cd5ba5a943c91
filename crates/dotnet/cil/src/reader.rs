//! A checked cursor over little-endian bytes.

use crate::{Error, Result};

/// A cursor that knows which structure it reads, so that its errors can name it.
#[derive(Clone, Copy, Debug)]
pub struct Reader<'a> {
    bytes: &'a [u8],
    position: usize,
    what: &'static str,
}

impl<'a> Reader<'a> {
    /// A cursor at the start of `bytes`, which hold the structure named `what`.
    pub fn new(bytes: &'a [u8], what: &'static str) -> Self {
        Self { bytes, position: 0, what }
    }

    /// A cursor over the same bytes at another position. Reading past their end is an error, going there is not.
    pub fn at(self, position: usize) -> Self {
        Self { position, ..self }
    }

    /// The offset of the next byte.
    pub fn position(&self) -> usize {
        self.position
    }

    /// The bytes not yet read.
    pub fn rest(&self) -> &'a [u8] {
        self.bytes.get(self.position..).unwrap_or_default()
    }

    /// Whether every byte has been read.
    pub fn is_empty(&self) -> bool {
        self.position >= self.bytes.len()
    }

    /// The error for a value that this structure may not hold.
    pub fn malformed(&self, why: &'static str) -> Error {
        Error::Malformed { what: self.what, why }
    }

    /// The next `count` bytes.
    #[inline]
    pub fn bytes(&mut self, count: usize) -> Result<&'a [u8]> {
        let Some(bytes) = self.rest().get(..count) else { return Err(Error::UnexpectedEnd(self.what)) };
        self.position += count;
        Ok(bytes)
    }

    /// The next `N` bytes.
    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let Some(bytes) = self.rest().first_chunk() else { return Err(Error::UnexpectedEnd(self.what)) };
        self.position += N;
        Ok(*bytes)
    }

    /// The next byte, without moving past it.
    #[inline]
    pub fn peek(&self) -> Result<u8> {
        match self.bytes.get(self.position) {
            Some(&byte) => Ok(byte),
            None => Err(Error::UnexpectedEnd(self.what)),
        }
    }

    /// The next byte.
    #[inline]
    pub fn u8(&mut self) -> Result<u8> {
        let byte = self.peek()?;
        self.position += 1;
        Ok(byte)
    }

    /// The next two bytes.
    #[inline]
    pub fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_le_bytes)
    }

    /// The next four bytes.
    #[inline]
    pub fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    /// The next eight bytes.
    pub fn u64(&mut self) -> Result<u64> {
        self.array().map(u64::from_le_bytes)
    }

    /// UTF-8 text up to a zero byte, which is read too.
    pub fn c_string(&mut self) -> Result<&'a str> {
        let text = std::ffi::CStr::from_bytes_until_nul(self.rest()).map_err(|_| Error::UnexpectedEnd(self.what))?;
        self.position += text.count_bytes() + 1;
        text.to_str().map_err(|_| self.malformed("a name is not UTF-8"))
    }

    /// A compressed unsigned integer (ECMA-335 II.23.2).
    #[inline]
    pub fn compressed(&mut self) -> Result<u32> {
        match self.peek()? {
            0..0x80 => self.u8().map(u32::from),
            0x80..0xC0 => Ok(u32::from(u16::from_be_bytes(self.array()?) & 0x3FFF)),
            0xC0..0xE0 => Ok(u32::from_be_bytes(self.array()?) & 0x1FFF_FFFF),
            _ => Err(self.malformed("a compressed integer has no valid length")),
        }
    }

    /// A compressed signed integer, whose sign is rotated into the lowest bit.
    pub(crate) fn compressed_signed(&mut self) -> Result<i32> {
        let start = self.position;
        let rotated = self.compressed()? as i32;
        let magnitude_bits = match self.position - start {
            1 => 6,
            2 => 13,
            _ => 28,
        };
        Ok((rotated >> 1) - ((rotated & 1) << magnitude_bits))
    }

    /// A compressed count of items that take a byte or more each, and so cannot exceed what is left.
    pub fn count(&mut self) -> Result<usize> {
        let count = self.compressed()? as usize;
        if count > self.rest().len() {
            return Err(Error::UnexpectedEnd(self.what));
        }
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compressed_integers_match_the_standards_examples() {
        let unsigned: [(&[u8], u32); 5] = [
            (&[0x7F], 0x7F),
            (&[0x80, 0x80], 0x80),
            (&[0xAE, 0x57], 0x2E57),
            (&[0xC0, 0x00, 0x40, 0x00], 0x4000),
            (&[0xDF, 0xFF, 0xFF, 0xFF], 0x1FFF_FFFF),
        ];
        for (bytes, value) in unsigned {
            assert_eq!(Reader::new(bytes, "test").compressed(), Ok(value));
        }
        let signed: [(&[u8], i32); 6] = [
            (&[0x06], 3),
            (&[0x7B], -3),
            (&[0x80, 0x80], 64),
            (&[0x01], -64),
            (&[0x80, 0x01], -8192),
            (&[0xC0, 0x00, 0x00, 0x01], -268_435_456),
        ];
        for (bytes, value) in signed {
            assert_eq!(Reader::new(bytes, "test").compressed_signed(), Ok(value));
        }
    }

    #[test]
    fn a_count_larger_than_the_data_is_refused() {
        assert_eq!(Reader::new(&[3, 0, 0], "list").count(), Err(Error::UnexpectedEnd("list")));
    }
}
