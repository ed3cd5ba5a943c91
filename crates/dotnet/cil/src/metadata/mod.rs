//! ECMA-335 metadata: its heaps and tables (II.24).
//!
//! Parsing works out where each table starts and how wide its columns are, and checks that all of them fit in the
//! stream. A row is decoded only when it is asked for.

mod relations;
pub mod rows;
mod schema;
pub(crate) mod token;

pub use relations::Tokens;
pub use rows::Table;
pub use schema::{BlobIndex, GuidIndex, Row, StringIndex};
use schema::{Column, MAX_COLUMNS};
pub use token::Token;

use crate::{Error, Reader, Result};

const TABLE_SLOTS: usize = 64;

#[derive(Clone, Copy, Debug, Default)]
struct Layout<'a> {
    bytes: &'a [u8],
    rows: u32,
    /// Where each column starts in a row, and after the last one where the row ends.
    offsets: [u8; MAX_COLUMNS + 1],
    row_size: u8,
}

/// The metadata of an assembly or of a portable PDB.
#[derive(Clone, Debug)]
pub struct Metadata<'a> {
    strings: &'a [u8],
    user_strings: &'a [u8],
    blobs: &'a [u8],
    guids: &'a [u8],
    pdb_stream: Option<&'a [u8]>,
    tables: Box<[Layout<'a>; TABLE_SLOTS]>,
}

impl<'a> Metadata<'a> {
    /// The first bytes of a metadata root.
    pub const MAGIC: [u8; 4] = *b"BSJB";

    /// Parses the metadata root at the start of `bytes`.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let mut root = Reader::new(bytes, "metadata");
        if root.array()? != Self::MAGIC {
            return Err(root.malformed("its signature is not BSJB"));
        }
        root = root.at(12);
        let version_length = root.u32()? as usize;
        root.bytes(version_length)?;
        let _flags = root.u16()?;

        let tables = Box::new([Layout::default(); TABLE_SLOTS]);
        let mut metadata = Self { strings: &[], user_strings: &[], blobs: &[], guids: &[], pdb_stream: None, tables };
        let mut table_stream = None;
        for _ in 0..root.u16()? {
            let (offset, size) = (root.u32()?, root.u32()?);
            let stream = root.at(offset as usize).bytes(size as usize)?;
            match root.c_string()? {
                "#~" | "#-" => table_stream = Some(stream),
                "#Strings" => metadata.strings = stream,
                "#US" => metadata.user_strings = stream,
                "#Blob" => metadata.blobs = stream,
                "#GUID" => metadata.guids = stream,
                "#Pdb" => metadata.pdb_stream = Some(stream),
                _ => {}
            }
            root = root.at(root.position().next_multiple_of(4));
        }
        metadata.lay_out(table_stream.ok_or(root.malformed("it has no table stream"))?)?;
        Ok(metadata)
    }

    fn lay_out(&mut self, stream: &'a [u8]) -> Result<()> {
        let mut reader = Reader::new(stream, "metadata tables").at(6);
        let heap_sizes = reader.u8()?;
        let present = reader.at(8).u64()?;
        reader = reader.at(24);
        let own = read_row_counts(&mut reader, present)?;
        // A PDB points into the assembly's tables, whose sizes decide the width of those columns.
        let external = match self.pdb_stream {
            Some(stream) => {
                let mut reader = Reader::new(stream, "PDB header").at(24);
                let present = reader.u64()?;
                read_row_counts(&mut reader, present)?
            }
            None => [0; TABLE_SLOTS],
        };
        if let Some(unknown) = (0..).zip(own).find(|&(table, rows)| rows > 0 && Table::from_number(table).is_none()) {
            return Err(Error::UnknownTable(unknown.0));
        }

        let rows = |table: Table| own[table as usize].max(external[table as usize]);
        let is_wide = |column| match column {
            Column::U16 => false,
            Column::U32 | Column::Address => true,
            Column::Text => heap_sizes & 1 != 0,
            Column::Guid => heap_sizes & 2 != 0,
            Column::Blob => heap_sizes & 4 != 0,
            Column::Row(table) => rows(table) >= 1 << 16,
            Column::Coded(coded) => coded.0.iter().flatten().any(|&table| rows(table) >= 1 << (16 - coded.tag_bits())),
        };
        for &table in Table::ALL {
            let layout = &mut self.tables[table as usize];
            for (index, &column) in table.columns().iter().enumerate() {
                layout.row_size += if is_wide(column) { 4 } else { 2 };
                layout.offsets[index + 1] = layout.row_size;
            }
            layout.rows = own[table as usize];
            layout.bytes = reader.bytes(layout.rows as usize * usize::from(layout.row_size))?;
        }
        Ok(())
    }

    pub(crate) fn pdb_stream(&self) -> Option<&'a [u8]> {
        self.pdb_stream
    }

    /// How many rows a table has.
    pub fn row_count(&self, table: Table) -> u32 {
        self.tables[table as usize].rows
    }

    /// The token of every row of a table.
    pub fn tokens(&self, table: Table) -> Tokens {
        Tokens::new(table, 1..self.row_count(table) + 1)
    }

    /// The bytes of each row of a table, as parts of the file.
    pub fn raw_rows(&self, table: Table) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let layout = &self.tables[table as usize];
        layout.bytes.chunks_exact(usize::from(layout.row_size).max(1))
    }

    /// The row that `token` names, which must be of `R`'s table.
    pub fn get<R: Row>(&self, token: Token) -> Result<R> {
        if !token.is(R::TABLE) || token.is_nil() || token.row() > self.row_count(R::TABLE) {
            return Err(Error::BadToken(token));
        }
        let mut cells = [0; MAX_COLUMNS];
        for (column, cell) in cells.iter_mut().enumerate().take(R::TABLE.columns().len()) {
            *cell = self.cell(R::TABLE, token.row(), column);
        }
        R::from_cells(cells)
    }

    /// The raw value of a column. The caller has checked that the table has this row.
    #[inline]
    fn cell(&self, table: Table, row: u32, column: usize) -> u32 {
        let layout = &self.tables[table as usize];
        let start = (row as usize - 1) * usize::from(layout.row_size);
        let (from, to) = (usize::from(layout.offsets[column]), usize::from(layout.offsets[column + 1]));
        match layout.bytes[start + from..start + to] {
            [a, b] => u16::from_le_bytes([a, b]).into(),
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]),
            _ => unreachable!("a column has two bytes or four"),
        }
    }

    /// A name.
    pub fn string(&self, index: StringIndex) -> Result<&'a str> {
        match index.0 {
            0 => Ok(""),
            offset => Reader::new(self.strings, "#Strings heap").at(offset as usize).c_string(),
        }
    }

    /// A signature or another blob.
    pub fn blob(&self, index: BlobIndex) -> Result<&'a [u8]> {
        length_prefixed(Reader::new(self.blobs, "#Blob heap"), index.0)
    }

    /// A GUID in its stored byte order; zeros for the nil index.
    pub(crate) fn guid(&self, index: GuidIndex) -> Result<[u8; 16]> {
        match index.0.checked_sub(1) {
            None => Ok([0; 16]),
            Some(index) => Reader::new(self.guids, "#GUID heap").at((index as usize).saturating_mul(16)).array(),
        }
    }

    /// The UTF-16 code units of an `ldstr` operand. They need not be valid UTF-16.
    pub fn user_string(&self, token: Token) -> Result<impl Iterator<Item = u16> + use<'a>> {
        if token.0 >> 24 != 0x70 {
            return Err(Error::BadToken(token));
        }
        let bytes = length_prefixed(Reader::new(self.user_strings, "#US heap"), token.row())?;
        Ok(bytes.as_chunks().0.iter().map(|&unit| u16::from_le_bytes(unit)))
    }
}

fn length_prefixed<'a>(heap: Reader<'a>, offset: u32) -> Result<&'a [u8]> {
    if offset == 0 {
        return Ok(&[]);
    }
    let mut reader = heap.at(offset as usize);
    let length = reader.count()?;
    reader.bytes(length)
}

fn read_row_counts(reader: &mut Reader<'_>, present: u64) -> Result<[u32; TABLE_SLOTS]> {
    let mut counts = [0; TABLE_SLOTS];
    for (_, count) in counts.iter_mut().enumerate().filter(|(table, _)| present >> table & 1 != 0) {
        *count = reader.u32()?;
        if *count >= Token::MAX_ROW {
            return Err(reader.malformed("a table has more rows than tokens can name"));
        }
    }
    Ok(counts)
}
