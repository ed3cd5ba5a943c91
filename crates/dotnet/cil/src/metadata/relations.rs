//! How rows belong to one another: through a list column in the owner, or a sorted owner column in the row.

use std::ops::Range;

use super::{Metadata, Table, Token, rows};
use crate::{Error, Result};

/// Consecutive rows of one table.
#[derive(Clone, Debug)]
pub struct Tokens {
    table: Table,
    rows: Range<u32>,
}

impl Tokens {
    pub(super) fn new(table: Table, rows: Range<u32>) -> Self {
        Self { table, rows }
    }
}

impl Iterator for Tokens {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        self.rows.next().map(|row| Token::new(self.table, row))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.rows.size_hint()
    }
}

impl ExactSizeIterator for Tokens {}

/// The column by which the standard requires a table to be sorted.
fn sort_column(table: Table) -> Option<usize> {
    use Table::*;
    match table {
        InterfaceImpl | CustomAttribute | FieldMarshal | MethodImpl | NestedClass | GenericParamConstraint => Some(0),
        LocalScope | StateMachineMethod | CustomDebugInformation => Some(0),
        Constant | DeclSecurity | FieldLayout | ImplMap | FieldRva => Some(1),
        ClassLayout | MethodSemantics | GenericParam => Some(2),
        _ => None,
    }
}

/// The table and column whose values start the runs of a table's rows.
fn list_column(table: Table) -> Option<(Table, usize)> {
    use Table::*;
    match table {
        Field => Some((TypeDef, 4)),
        MethodDef => Some((TypeDef, 5)),
        Param => Some((MethodDef, 5)),
        Event => Some((EventMap, 1)),
        Property => Some((PropertyMap, 1)),
        LocalVariable => Some((LocalScope, 2)),
        LocalConstant => Some((LocalScope, 3)),
        _ => None,
    }
}

impl<'a> Metadata<'a> {
    /// The first row whose column is not `below`, or one past the last.
    fn partition(&self, table: Table, column: usize, below: impl Fn(u32) -> bool) -> u32 {
        let (mut low, mut high) = (1, self.row_count(table) + 1);
        while low < high {
            let middle = low.midpoint(high);
            if below(self.cell(table, middle, column)) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        low
    }

    /// The rows of `table` that belong to `owner`: a type's `Field`s, a method's `Param`s or `GenericParam`s, the
    /// `CustomAttribute`s of anything, and so on. There are none where the two tables are unrelated.
    pub fn owned(&self, table: Table, owner: Token) -> Tokens {
        let end = self.row_count(table) + 1;
        let rows = if let Some((owners, column)) = list_column(table) {
            let start = |row| match (1..=self.row_count(owners)).contains(&row) {
                true => self.cell(owners, row, column).clamp(1, end),
                false => end,
            };
            (owner.is(owners) && !owner.is_nil()).then(|| start(owner.row())..start(owner.row() + 1))
        } else {
            sort_column(table).and_then(|column| {
                let key = table.columns()[column].encode(owner)?;
                Some(
                    self.partition(table, column, |cell| cell < key)..self.partition(table, column, |cell| cell <= key),
                )
            })
        };
        Tokens::new(table, rows.unwrap_or_default())
    }

    /// The row whose list holds `member`: the type of a field or method, the method of a parameter.
    pub fn owner(&self, member: Token) -> Result<Token> {
        let found = member.table().and_then(list_column).and_then(|(owners, column)| {
            let row = self.partition(owners, column, |first| first <= member.row()) - 1;
            (row > 0).then(|| Token::new(owners, row))
        });
        found.ok_or(Error::BadToken(member))
    }

    /// The `TypeDef` or `TypeRef` in which another is nested.
    pub fn enclosing_type(&self, nested: Token) -> Result<Option<Token>> {
        if nested.is(Table::TypeRef) {
            let scope = self.get::<rows::TypeRef>(nested)?.scope;
            return Ok(scope.is(Table::TypeRef).then_some(scope));
        }
        let row = self.owned(Table::NestedClass, nested).next();
        row.map(|row| Ok(self.get::<rows::NestedClass>(row)?.enclosing)).transpose()
    }

    /// The assembly's simple name; `None` for a module that is no assembly.
    pub fn assembly_name(&self) -> Result<Option<&'a str>> {
        let row = self.tokens(Table::Assembly).next();
        row.map(|row| self.string(self.get::<rows::Assembly>(row)?.name)).transpose()
    }

    /// The id that the compiler gave this build of the module.
    pub fn mvid(&self) -> Result<[u8; 16]> {
        self.guid(self.get::<rows::Module>(Token::new(Table::Module, 1))?.mvid)
    }

    /// The name of a method's parameter, counted from 0 without `this`.
    pub fn parameter_name(&self, method: Token, index: usize) -> Result<Option<&'a str>> {
        for row in self.owned(Table::Param, method) {
            let parameter = self.get::<rows::Param>(row)?;
            if usize::from(parameter.sequence) == index + 1 {
                let name = self.string(parameter.name)?;
                return Ok(if name.is_empty() { None } else { Some(name) });
            }
        }
        Ok(None)
    }
}
