//! The map of code that has no source. Its file is the listing, with a statement on each line, and its functions are the
//! methods.

use std::fmt::Write;

use stackmark_map::{
    FileId, Function, FunctionId, Generated, LineColumn, Mark, MarkId, MarkKind, Position, Producer, Scope, ScopeId,
    ScopeKind, Site, SourceFile, Span, Statement, StatementId, StatementKind, Tables, Target, UnitId,
};
use stackmark_tvm_asm::{Row, method_name};

use crate::target::part::Part;

/// Deeper rows are not indented further, which keeps the text linear in the size of the code.
const DEEPEST_INDENT: u16 = 24;
const FILE: FileId = FileId(0);

/// The tables of a part as if it were a program of its own, with units from 0.
pub(super) fn listed(part: &Part) -> Tables {
    let hash = part.tree.root().repr_hash().to_string();
    let name = match part.range.offset_bits() {
        0 => format!("{hash:.8}"),
        offset => format!("{hash:.8}+{offset}"),
    };
    let tables = Tables::new(Target::Tvm, hash, Producer::new("", "", ""));
    let mut writer = Writer { part, tables, text: String::new(), lines: 0 };
    let mut methods = part.listing.methods.iter().filter(|method| method.is_by_method_id).peekable();
    // The functions that are open, each with the row at which it ends.
    let mut open: Vec<(ScopeId, usize)> = Vec::new();
    for (index, row) in part.listing.rows.iter().enumerate() {
        while open.pop_if(|(_, end)| *end <= index).is_some() {}
        let starting = match methods.next_if(|method| method.rows.start == index) {
            Some(method) => Some((method_name(method.id), method.rows.end)),
            None if index == 0 => Some((format!("code {name}"), usize::MAX)),
            None => None,
        };
        let is_entry = starting.is_some();
        if let Some((name, end)) = starting {
            open.push((writer.function(name), end));
        }
        if let Some(&(scope, _)) = open.last() {
            writer.row(row, scope, is_entry);
        }
    }
    let Writer { mut tables, text, .. } = writer;
    let file = SourceFile::new(format!("code-{name}.lst"), text);
    tables.files.push(SourceFile { generated: Some(Generated::Listing), ..file });
    tables
}

struct Writer<'a> {
    part: &'a Part,
    tables: Tables,
    text: String,
    lines: u32,
}

impl Writer<'_> {
    /// Writes a line, and gives the span of what follows its `lead`.
    fn line(&mut self, lead: &str, text: &str) -> Span {
        // Writing to a string cannot fail.
        let _ = writeln!(self.text, "{lead}{text}");
        self.lines += 1;
        let start = lead.len() as u32 + 1;
        let end = start + text.chars().count() as u32;
        Span::new(FILE, LineColumn::new(self.lines, start), LineColumn::new(self.lines, end))
    }

    fn function(&mut self, name: String) -> ScopeId {
        let span = Some(self.line("// ", &name));
        let function = FunctionId::push(&mut self.tables.functions, Function::new(name, span));
        ScopeId::push(&mut self.tables.scopes, Scope { kind: ScopeKind::Function { function }, span })
    }

    fn row(&mut self, row: &Row, scope: ScopeId, is_entry: bool) {
        let (cell, offset) = (self.part.tree.cell(row.place.node), row.place.offset.0);
        let [a, b, c, d, ..] = cell.repr_hash().0;
        let indent = 2 * usize::from(row.depth.min(DEEPEST_INDENT));
        let lead = format!("{:08X}:{offset:<4} {:indent$}", u32::from_be_bytes([a, b, c, d]), "");
        let span = self.line(&lead, &row.text);
        if let Some(function) = &mut self.tables[scope].span {
            function.end = span.end;
        }

        let position = Position { unit: UnitId(row.place.node.0), offset: offset.into(), end: row.place.end };
        let Tables { statements, marks, sites, .. } = &mut self.tables;
        if is_entry {
            marks.push(Mark::new(position, MarkKind::Entry, span, scope));
        }
        let statement = Statement { kind: StatementKind::Expression, span, condition: None };
        let statement = Some(StatementId::push(statements, statement));
        let owner = MarkId::push(marks, Mark { statement, ..Mark::new(position, MarkKind::Statement, span, scope) });
        sites.push(Site { position, scope: Some(scope), owner: Some(owner), stack_height: None });
    }
}
