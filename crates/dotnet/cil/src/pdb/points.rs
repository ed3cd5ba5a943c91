//! Sequence points. Each is stored as its difference from the one before.

use super::Pdb;
use crate::{IlOffset, Reader, Result, Table, Token, rows};

/// A stretch of source. Lines and columns are 1-based, columns count UTF-16 units, and the end is exclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SourceRange {
    /// The `Document` row.
    pub document: Token,
    /// The first line.
    pub line: u32,
    /// The column on the first line.
    pub column: u32,
    /// The last line.
    pub end_line: u32,
    /// The column after the end.
    pub end_column: u32,
}

/// The source of the IL from an offset up to the next point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SequencePoint {
    /// Where that IL starts.
    pub offset: IlOffset,
    /// `None` for a hidden point: code that the compiler made up.
    pub source: Option<SourceRange>,
}

impl Pdb<'_> {
    /// A method's sequence points, by ascending offset.
    pub fn sequence_points(&self, method: Token) -> Result<Vec<SequencePoint>> {
        let mut points: Vec<SequencePoint> = Vec::new();
        if self.metadata.row_count(Table::MethodDebugInformation) == 0 {
            return Ok(points);
        }
        let token = Token::new(Table::MethodDebugInformation, method.row());
        let row = self.metadata.get::<rows::MethodDebugInformation>(token)?;
        let mut reader = Reader::new(self.metadata.blob(row.sequence_points)?, "sequence points");
        if reader.is_empty() {
            return Ok(points);
        }
        let _locals = reader.compressed()?;
        let mut document = match row.document.is_nil() {
            true => Token::new(Table::Document, reader.compressed()?),
            false => row.document,
        };

        let mut previous = None;
        while !reader.is_empty() {
            let offset = match (points.last(), reader.compressed()?) {
                (None, offset) => offset,
                (Some(_), 0) => {
                    document = Token::new(Table::Document, reader.compressed()?);
                    continue;
                }
                (Some(last), delta) => add(&reader, last.offset.0, delta as i32)?,
            };
            let source = read_range(&mut reader, document, previous)?;
            previous = source.or(previous);
            points.push(SequencePoint { offset: IlOffset(offset), source });
        }
        Ok(points)
    }
}

fn read_range(reader: &mut Reader<'_>, document: Token, previous: Option<SourceRange>) -> Result<Option<SourceRange>> {
    let lines = reader.compressed()? as i32;
    let columns = if lines == 0 { reader.compressed()? as i32 } else { reader.compressed_signed()? };
    if (lines, columns) == (0, 0) {
        return Ok(None);
    }
    let (line, column) = match previous {
        None => (reader.compressed()?, reader.compressed()?),
        Some(previous) => {
            let (down, right) = (reader.compressed_signed()?, reader.compressed_signed()?);
            (add(reader, previous.line, down)?, add(reader, previous.column, right)?)
        }
    };
    let (end_line, end_column) = (add(reader, line, lines)?, add(reader, column, columns)?);
    Ok(Some(SourceRange { document, line, column, end_line, end_column }))
}

fn add(reader: &Reader<'_>, base: u32, delta: i32) -> Result<u32> {
    base.checked_add_signed(delta).ok_or(reader.malformed("a position is out of range"))
}
