//! Bit streams, least significant bit first, and the chunked numbers of GC info.

use crate::{Error, Result};

pub struct BitReader<'a> {
    bytes: &'a [u8],
    position: usize,
    what: &'static str,
}

impl<'a> BitReader<'a> {
    pub fn new(bytes: &'a [u8], what: &'static str) -> Self {
        Self { bytes, position: 0, what }
    }

    pub fn remaining(&self) -> usize {
        self.bytes.len() * 8 - self.position
    }

    /// The next `width` bits, at most 32.
    #[inline]
    pub fn bits(&mut self, width: u32) -> Result<u32> {
        if width as usize > self.remaining() {
            return Err(stackmark_cil::Error::UnexpectedEnd(self.what).into());
        }
        let window = self.bytes[self.position / 8..(self.position + width as usize).div_ceil(8)].iter();
        let value = window.rev().fold(0, |value, &byte| value << 8 | u64::from(byte)) >> (self.position % 8);
        self.position += width as usize;
        Ok((value & ((1 << width) - 1)) as u32)
    }

    /// Chunks of `base` value bits and a continuation bit, the lowest first. Returns the value and its width.
    fn chunks(&mut self, base: u32) -> Result<(u64, u32)> {
        let mut value = 0;
        for shift in (0..32).step_by(base as usize) {
            value |= u64::from(self.bits(base)?) << shift;
            if self.bits(1)? == 0 {
                return Ok((value, shift + base));
            }
        }
        Err(self.too_large())
    }

    pub fn unsigned(&mut self, base: u32) -> Result<u32> {
        self.chunks(base)?.0.try_into().map_err(|_| self.too_large())
    }

    pub fn signed(&mut self, base: u32) -> Result<i32> {
        let (value, width) = self.chunks(base)?;
        ((value << (64 - width)) as i64 >> (64 - width)).try_into().map_err(|_| self.too_large())
    }

    fn too_large(&self) -> Error {
        Error::malformed(self.what, "a number exceeds 32 bits")
    }
}

#[derive(Default)]
pub struct BitWriter {
    bytes: Vec<u8>,
    position: usize,
}

impl BitWriter {
    /// Writes the low `width` bits of `value`.
    pub fn bits(&mut self, value: u32, width: u32) {
        let shifted = (u64::from(value) & ((1 << width) - 1)) << (self.position % 8);
        let first = self.position / 8;
        self.position += width as usize;
        self.bytes.resize(self.position.div_ceil(8), 0);
        self.bytes[first..].iter_mut().zip(shifted.to_le_bytes()).for_each(|(byte, bits)| *byte |= bits);
    }

    fn chunks(&mut self, value: i64, base: u32, width: u32) {
        let count = width.div_ceil(base).max(1);
        for chunk in 0..count {
            self.bits((value >> (chunk * base)) as u32, base);
            self.bits(u32::from(chunk + 1 < count), 1);
        }
    }

    pub fn unsigned(&mut self, value: u32, base: u32) {
        self.chunks(value.into(), base, width_of(value));
    }

    pub fn signed(&mut self, value: i32, base: u32) {
        self.chunks(value.into(), base, 1 + width_of((value ^ value >> 31) as u32));
    }

    pub fn finish(self) -> Vec<u8> {
        self.bytes
    }
}

/// How many bits `value` needs.
pub fn width_of(value: u32) -> u32 {
    u32::BITS - value.leading_zeros()
}
