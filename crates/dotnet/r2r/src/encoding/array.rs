//! `NativeArray`: a sparse array of variable-length elements.
//!
//! Each block of 16 indices has a binary tree, four levels deep, whose nodes say which halves are present. The low
//! half follows its node, and the high half is at a distance from the node's start.

use stackmark_cil::Reader;

use super::number::{little_endian, read_unsigned, unsigned_length, write_in, write_unsigned};
use crate::Result;

const BLOCK: u32 = 16;
const HAS_LOW: u32 = 1;
const HAS_HIGH: u32 = 2;

#[derive(Clone, Copy, Debug)]
pub struct NativeArray<'a> {
    /// At the index of blocks.
    base: Reader<'a>,
    length: u32,
    index_width: usize,
}

impl<'a> NativeArray<'a> {
    pub fn parse(mut reader: Reader<'a>) -> Result<Self> {
        let header = read_unsigned(&mut reader)?;
        if header & 3 == 3 {
            return Err(reader.malformed("its index has no valid width").into());
        }
        let array = Self { base: reader, length: header >> 2, index_width: 1 << (header & 3) };
        reader.bytes(array.length.div_ceil(BLOCK) as usize * array.index_width)?;
        Ok(array)
    }

    fn tree(&self, block: u32) -> Result<Reader<'a>> {
        let start = self.base.position();
        let offset = self.base.at(start + block as usize * self.index_width).bytes(self.index_width)?;
        Ok(self.base.at(start.saturating_add(little_endian(offset) as usize)))
    }

    /// Visits every element in order, reading each node once.
    pub fn for_each(&self, mut visit: impl FnMut(u32, Reader<'a>) -> Result<()>) -> Result<()> {
        (0..self.length.div_ceil(BLOCK))
            .try_for_each(|block| self.walk(self.tree(block)?, block * BLOCK, BLOCK, &mut visit))
    }

    /// `reader` is at the subtree of the `size` indices from `first` on.
    fn walk(
        &self,
        mut reader: Reader<'a>,
        first: u32,
        size: u32,
        visit: &mut impl FnMut(u32, Reader<'a>) -> Result<()>,
    ) -> Result<()> {
        if size == 1 {
            return if first < self.length { visit(first, reader) } else { Ok(()) };
        }
        let node_start = reader.position();
        let node = read_unsigned(&mut reader)?;
        if node & HAS_LOW != 0 {
            self.walk(reader, first, size / 2, visit)?;
        }
        if node & HAS_HIGH != 0 {
            self.walk(reader.at(node_start + (node >> 2) as usize), first + size / 2, size / 2, visit)?;
        }
        match (node >> 2).checked_sub(first % BLOCK) {
            Some(only) if node & 3 == 0 && only < size => self.walk(reader, first + only, 1, visit),
            _ => Ok(()),
        }
    }

    /// A cursor at the element, over all of the array's bytes.
    pub fn get(&self, index: u32) -> Result<Option<Reader<'a>>> {
        if index >= self.length {
            return Ok(None);
        }
        let mut reader = self.tree(index / BLOCK)?;
        for bit in [8, 4, 2, 1] {
            let node_start = reader.position();
            let node = read_unsigned(&mut reader)?;
            match (index & bit != 0, node & 3) {
                (true, halves) if halves & HAS_HIGH != 0 => reader = reader.at(node_start + (node >> 2) as usize),
                (false, halves) if halves & HAS_LOW != 0 => {}
                // A node without halves stands for a subtree of one element, and names it.
                (_, 0) if node >> 2 == index % BLOCK => break,
                _ => return Ok(None),
            }
        }
        Ok(Some(reader))
    }
}

/// Writes an array. `element` appends the element at an index, and sees all that was written before it, so that it
/// can point back; `size_limit` is the most that it may append.
pub fn write(
    present: &[bool],
    size_limit: impl Fn(usize) -> usize,
    mut element: impl FnMut(usize, &mut Vec<u8>),
) -> Vec<u8> {
    let mut out = Vec::new();
    write_unsigned(&mut out, (present.len() as u32) << 2 | 2);
    let base = out.len();
    let blocks = present.len().div_ceil(BLOCK as usize);
    out.resize(base + 4 * blocks, 0);
    for block in 0..blocks {
        let offset = (out.len() - base) as u32;
        out[base + 4 * block..][..4].copy_from_slice(&offset.to_le_bytes());
        let indices = block * BLOCK as usize..present.len().min((block + 1) * BLOCK as usize);
        let indices: Vec<_> = indices.filter(|&index| present[index]).collect();
        write_tree(&mut out, &indices, 8, &size_limit, &mut element);
    }
    out
}

fn write_tree(
    out: &mut Vec<u8>,
    indices: &[usize],
    bit: usize,
    size_limit: &impl Fn(usize) -> usize,
    element: &mut impl FnMut(usize, &mut Vec<u8>),
) {
    match *indices {
        // It names an element that no block has.
        [] => write_unsigned(out, BLOCK << 2),
        [index] => {
            if bit > 0 {
                write_unsigned(out, (index as u32 % BLOCK) << 2);
            }
            element(index, out);
        }
        _ => {
            let (low, high) = indices.split_at(indices.partition_point(|index| index & bit == 0));
            // The node comes before the low half and holds its size, so room is made for the most that can be: each
            // element with a node of five bytes on every level.
            let limit: usize = 5 + low.iter().map(|&index| size_limit(index) + 20).sum::<usize>();
            let (start, length) = (out.len(), unsigned_length((limit as u32) << 2 | 3));
            out.resize(start + length, 0);
            let mut node = 0;
            if !low.is_empty() {
                node |= HAS_LOW;
                write_tree(out, low, bit / 2, size_limit, element);
            }
            if !high.is_empty() {
                node |= ((out.len() - start) as u32) << 2 | HAS_HIGH;
                write_tree(out, high, bit / 2, size_limit, element);
            }
            let mut bytes = Vec::new();
            write_in(&mut bytes, node, length);
            out[start..start + length].copy_from_slice(&bytes);
        }
    }
}
