//! Memory as the program starts: static data, the clause tables, the data descriptor, and the Webcil payload.

use stackmark_r2r::{Descriptor, Payload};

use super::Error;
use super::reach::Contents;
use crate::emit::{Emitted, TABLE_BASE};
use crate::ir::{Body, ClauseId, List, MEMORY_LIMIT, Program, STACK_TOP, Takes};

/// A new segment costs about as many bytes as this many zeros.
const MAX_GAP: usize = 10;

/// Engines refuse a module with more than 100,000 segments.
const MAX_SEGMENTS: usize = 20_000;

pub struct Memory {
    /// Each with its address. Readers look for the payload and the descriptor in the first two.
    pub segments: Vec<(u32, Vec<u8>)>,
    pub descriptor: u32,
    pub end: u32,
}

/// Bytes that will be at an address.
struct Area {
    start: u32,
    bytes: Vec<u8>,
}

impl Area {
    fn end(&self) -> u32 {
        self.start + self.bytes.len() as u32
    }

    fn add(&mut self, words: impl IntoIterator<Item = u32>) -> u32 {
        let address = self.end();
        self.bytes.extend(words.into_iter().flat_map(u32::to_le_bytes));
        address
    }

    fn write(&mut self, address: u32, word: u32) {
        let at = (address - self.start) as usize;
        self.bytes.resize(self.bytes.len().max(at + 4), 0);
        self.bytes[at..at + 4].copy_from_slice(&word.to_le_bytes());
    }

    /// Memory starts as zeros, so long runs of those are left out.
    fn segments(&self) -> Vec<(u32, Vec<u8>)> {
        let max_gap = MAX_GAP.max(self.bytes.len() / MAX_SEGMENTS / 16);
        let mut runs: Vec<std::ops::Range<usize>> = Vec::new();
        for index in (0..self.bytes.len()).filter(|&index| self.bytes[index] != 0) {
            let full = runs.len() == MAX_SEGMENTS;
            match runs.last_mut() {
                Some(run) if full || index - run.end <= max_gap => run.end = index + 1,
                _ => runs.push(index..index + 1),
            }
        }
        runs.into_iter().map(|run| (self.start + run.start as u32, self.bytes[run].to_vec())).collect()
    }
}

impl Memory {
    pub fn new(
        program: &Program,
        contents: &Contents<'_>,
        emitted: &[Emitted],
        payload: Payload,
    ) -> Result<Self, Error> {
        let size = program.data.len() + program.zeros as usize;
        if size + payload.bytes.len() > (MEMORY_LIMIT / 2) as usize {
            return Err(Error::TooMuchData(size));
        }
        let mut data = Area { start: STACK_TOP, bytes: program.data.clone() };
        let weak = program.weak_relocations.iter().filter(|&&(_, method)| contents.indices.functions[method].is_some());
        for &(address, method) in program.relocations.iter().chain(weak) {
            data.write(address, contents.indices.table_index(method));
        }

        let mut tables = Area { start: (STACK_TOP + size as u32).next_multiple_of(8), bytes: Vec::new() };
        let mut rows = Vec::new();
        for (&(_, body, _), method) in contents.methods.iter().zip(emitted) {
            let table = clause_table(program, contents, body, method, &mut tables);
            rows.extend(method.functions.iter().map(|_| table));
        }
        let rows = tables.add(rows);

        let json = Descriptor::BUILT_IN.to_json();
        let descriptor = tables.end();
        let header = Descriptor::header(json.len() as u32, descriptor + Descriptor::HEADER_SIZE);
        let described = Area { start: descriptor, bytes: header.chain(json.bytes()).collect() };

        let address = described.end().next_multiple_of(16);
        let end = (address + payload.bytes.len() as u32).next_multiple_of(16);
        let image = address + payload.origin;
        let directory = [image, image + payload.runtime_functions.0, TABLE_BASE, rows, end];
        for (word, address) in directory.into_iter().zip((program.symbols[program.runtime.directory]..).step_by(4)) {
            data.write(address, word);
        }
        let known = [(address, payload.bytes), (descriptor, described.bytes)];
        let segments = known.into_iter().chain(data.segments()).chain(tables.segments()).collect();
        Ok(Self { segments, descriptor, end })
    }
}

/// The address of the table from a method's regions to their clauses, or 0 if none has any.
fn clause_table(program: &Program, contents: &Contents<'_>, body: &Body, method: &Emitted, area: &mut Area) -> u32 {
    const CLAUSE_SIZE: u32 = 16;
    if method.clauses.iter().all(Option::is_none) {
        return 0;
    }
    let first = area.end();
    let addresses: List<ClauseId, u32> = body.clauses.ids().map(|clause| first + CLAUSE_SIZE * clause.0).collect();
    let address = |clause: Option<ClauseId>| clause.map_or(0, |clause| addresses[clause]);
    for clause in body.clauses.iter() {
        let (class, filter) = match clause.takes {
            Takes::Class(class) => (program.symbols[class], 0),
            Takes::Filter(filter) => {
                let row = method.record.functions.iter().position(|function| function.funclet == Some(filter));
                (0, row.map_or(0, |row| contents.indices.table_index(method.record.method) + row as u32))
            }
        };
        area.add([address(clause.next), class, filter, method.record.slots[clause.slot].unwrap_or_default()]);
    }
    area.add(method.clauses.iter().map(|&clause| address(clause)))
}
