//! Nibble numbers: three value bits a nibble, the most significant group first, and the low nibble of a byte first.

use crate::{Error, Result};

const MORE: u8 = 8;

pub struct NibbleReader<'a> {
    bytes: &'a [u8],
    nibbles_read: usize,
    what: &'static str,
}

impl<'a> NibbleReader<'a> {
    pub fn new(bytes: &'a [u8], what: &'static str) -> Self {
        Self { bytes, nibbles_read: 0, what }
    }

    #[inline]
    pub fn unsigned(&mut self) -> Result<u32> {
        let mut value = 0_u32;
        loop {
            let Some(byte) = self.bytes.get(self.nibbles_read / 2) else { return Err(self.cut()) };
            let nibble = byte >> (self.nibbles_read % 2 * 4);
            self.nibbles_read += 1;
            if value.leading_zeros() < 3 {
                return Err(Error::malformed(self.what, "a number exceeds 32 bits"));
            }
            value = value << 3 | u32::from(nibble & 7);
            if nibble & MORE == 0 {
                return Ok(value);
            }
        }
    }

    /// The sign is the lowest bit and the magnitude is above it, which is not zigzag.
    pub fn signed(&mut self) -> Result<i32> {
        let value = self.unsigned()?;
        let magnitude = (value >> 1) as i32;
        Ok(if value & 1 == 0 { magnitude } else { -magnitude })
    }

    /// A count of items that take at least `bits` each, and so cannot exceed what is left.
    pub fn count(&mut self, bits: usize) -> Result<usize> {
        let count = self.unsigned()? as usize;
        if count > (self.bytes.len() * 2 - self.nibbles_read) * 4 / bits {
            return Err(self.cut());
        }
        Ok(count)
    }

    /// The bytes after the last one that was touched.
    pub fn rest(&self) -> &'a [u8] {
        &self.bytes[self.nibbles_read.div_ceil(2)..]
    }

    /// Fails if bytes are left: a part that is read with the wrong layout rarely ends where it should.
    pub fn finish(self) -> Result<()> {
        match self.rest() {
            [] => Ok(()),
            _ => Err(Error::malformed(self.what, "they end before their stated size")),
        }
    }

    fn cut(&self) -> Error {
        stackmark_cil::Error::UnexpectedEnd(self.what).into()
    }
}

#[derive(Default)]
pub struct NibbleWriter {
    bytes: Vec<u8>,
    half_full: bool,
}

impl NibbleWriter {
    pub fn unsigned(&mut self, value: u32) {
        for group in (0..=value.max(1).ilog2() / 3).rev() {
            let nibble = (value >> (3 * group)) as u8 & 7 | if group > 0 { MORE } else { 0 };
            match self.bytes.last_mut() {
                Some(byte) if self.half_full => *byte |= nibble << 4,
                _ => self.bytes.push(nibble),
            }
            self.half_full = !self.half_full;
        }
    }

    pub fn signed(&mut self, value: i32) -> Result<()> {
        let doubled = value.unsigned_abs().checked_mul(2).ok_or(Error::Unencodable("an offset of -2^31"))?;
        self.unsigned(doubled | u32::from(value < 0));
        Ok(())
    }

    pub fn finish(self) -> Vec<u8> {
        self.bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_numbers() {
        let local_1_f64: &[u8] = &[0x8A, 0x88, 0x88, 0x88, 0x88, 0x01];
        for (value, bytes) in
            [(0, &[0x00][..]), (8, &[0x09]), (63, &[0x7F]), (64, &[0x89, 0]), (0x8000_0001, local_1_f64)]
        {
            let mut writer = NibbleWriter::default();
            writer.unsigned(value);
            assert_eq!(writer.finish(), bytes);
            assert_eq!(NibbleReader::new(bytes, "test").unsigned(), Ok(value));
        }
        assert_eq!(NibbleReader::new(&[0x07], "test").signed(), Ok(-3));
        assert!(NibbleReader::new(&[0xFF; 8], "test").unsigned().is_err());
    }
}
