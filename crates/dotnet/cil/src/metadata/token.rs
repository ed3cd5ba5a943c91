//! Tokens, and the coded indices that hold them in tables.

use std::fmt;

use super::Table;

/// A table in the top byte, and a 1-based row below it. Row 0 is nil.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Token(pub u32);

impl Token {
    /// The largest row that a token can name.
    pub(crate) const MAX_ROW: u32 = 0x00FF_FFFF;

    /// The token of a row. A row too large for a token becomes the largest one, and never a row of another table.
    pub const fn new(table: Table, row: u32) -> Self {
        Self((table as u32) << 24 | if row > Self::MAX_ROW { Self::MAX_ROW } else { row })
    }

    /// The table; `None` for a user string's token, or a corrupt one.
    pub fn table(self) -> Option<Table> {
        Table::from_number((self.0 >> 24) as u8)
    }

    /// Whether the token is of this table.
    pub fn is(self, table: Table) -> bool {
        self.0 >> 24 == table as u32
    }

    /// The row, or a user string's offset in its heap.
    pub fn row(self) -> u32 {
        self.0 & Self::MAX_ROW
    }

    /// Whether the token names no row.
    pub fn is_nil(self) -> bool {
        self.row() == 0
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "0x{:08X}", self.0)
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The tables that a coded index chooses among by its low bits (ECMA-335 II.24.2.6). `None` is an unused tag.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Coded(pub &'static [Option<Table>]);

impl Coded {
    pub fn tag_bits(self) -> u32 {
        self.0.len().next_power_of_two().trailing_zeros()
    }

    pub fn decode(self, value: u32) -> Option<Token> {
        let table = (*self.0.get((value & ((1 << self.tag_bits()) - 1)) as usize)?)?;
        Some(Token::new(table, value >> self.tag_bits()))
    }

    pub fn encode(self, token: Token) -> Option<u32> {
        let tag = self.0.iter().position(|table| table.is_some_and(|table| token.is(table)))?;
        Some(token.row() << self.tag_bits() | tag as u32)
    }
}

macro_rules! coded {
    ($($name:ident: [$($table:tt)+];)+) => {
        $(pub(crate) const $name: Coded = Coded(&[$(coded!(@tag $table)),+]);)+
    };
    (@tag _) => { None };
    (@tag $table:ident) => { Some(Table::$table) };
}

coded! {
    TYPE_DEF_OR_REF: [TypeDef TypeRef TypeSpec];
    HAS_CONSTANT: [Field Param Property];
    HAS_CUSTOM_ATTRIBUTE: [MethodDef Field TypeRef TypeDef Param InterfaceImpl MemberRef Module DeclSecurity Property
        Event StandAloneSig ModuleRef TypeSpec Assembly AssemblyRef File ExportedType ManifestResource GenericParam
        GenericParamConstraint MethodSpec];
    HAS_FIELD_MARSHAL: [Field Param];
    HAS_DECL_SECURITY: [TypeDef MethodDef Assembly];
    MEMBER_REF_PARENT: [TypeDef TypeRef ModuleRef MethodDef TypeSpec];
    HAS_SEMANTICS: [Event Property];
    METHOD_DEF_OR_REF: [MethodDef MemberRef];
    MEMBER_FORWARDED: [Field MethodDef];
    IMPLEMENTATION: [File AssemblyRef ExportedType];
    CUSTOM_ATTRIBUTE_TYPE: [_ _ MethodDef MemberRef _];
    RESOLUTION_SCOPE: [Module ModuleRef AssemblyRef TypeRef];
    TYPE_OR_METHOD_DEF: [TypeDef MethodDef];
    HAS_CUSTOM_DEBUG_INFORMATION: [MethodDef Field TypeRef TypeDef Param InterfaceImpl MemberRef Module DeclSecurity
        Property Event StandAloneSig ModuleRef TypeSpec Assembly AssemblyRef File ExportedType ManifestResource
        GenericParam GenericParamConstraint MethodSpec Document LocalScope LocalVariable LocalConstant ImportScope];
}
