//! `NativeHashtable`: buckets of entries, each the low byte of a hash and the distance to its value.

use stackmark_cil::Reader;

use super::number::{little_endian, read_signed, write_in};
use crate::Result;

/// The position of every value. Buckets lie end to end, so one pass from the first to the last finds them all.
pub fn values(mut reader: Reader<'_>) -> Result<Vec<usize>> {
    let header = reader.u8()?;
    if header & 3 == 3 || header >> 2 > 24 {
        return Err(reader.malformed("its hash table has an impossible shape").into());
    }
    let (base, buckets, width) = (reader.position(), 1_usize << (header >> 2), 1 << (header & 3));
    let edge = |bucket| reader.at(base + bucket * width).bytes(width).map(|bytes| base + little_endian(bytes) as usize);
    let (start, end) = (edge(0)?, edge(buckets)?);

    let mut entries = reader.at(start);
    let mut values = Vec::new();
    while entries.position() < end {
        let _hash = entries.u8()?;
        let value = entries.position().checked_add_signed(read_signed(&mut entries)? as isize);
        values.push(value.ok_or(reader.malformed("a value lies before its hash table"))?);
    }
    Ok(values)
}

/// Writes a table of values under their hashes.
pub fn write(entries: &[(u32, Vec<u8>)]) -> Vec<u8> {
    const DISTANCE_LENGTH: usize = 4;
    const ENTRY_LENGTH: usize = 1 + DISTANCE_LENGTH;
    let buckets = (entries.len() / 4).next_power_of_two();
    let bucket_of = |hash: u32| (hash >> 8) as usize % buckets;
    let mut sorted: Vec<_> = entries.iter().collect();
    sorted.sort_by_key(|&&(hash, _)| (bucket_of(hash), hash as u8));

    let mut out = vec![(buckets.ilog2() as u8) << 2 | 2];
    for bucket in 0..=buckets {
        let before = sorted.partition_point(|&&(hash, _)| bucket_of(hash) < bucket);
        out.extend(((4 * (buckets + 1) + ENTRY_LENGTH * before) as u32).to_le_bytes());
    }
    let mut value_position = out.len() + ENTRY_LENGTH * sorted.len();
    for (hash, value) in &sorted {
        out.push(*hash as u8);
        let distance = (value_position - out.len()) as u32;
        write_in(&mut out, distance, DISTANCE_LENGTH);
        value_position += value.len();
    }
    out.extend(sorted.iter().flat_map(|(_, value)| value));
    out
}
