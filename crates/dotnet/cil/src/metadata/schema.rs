//! What a column can hold, and the macro that turns a table's columns into its row type.

use super::token::Coded;
use super::{Table, Token};
use crate::{Error, Result, Rva};

/// An offset into the `#Strings` heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StringIndex(pub u32);

/// An offset into the `#Blob` heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlobIndex(pub u32);

/// A 1-based index into the `#GUID` heap; 0 is nil.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GuidIndex(pub u32);

/// The most columns that a table has.
pub(crate) const MAX_COLUMNS: usize = 9;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Column {
    U16,
    U32,
    Address,
    Text,
    Blob,
    Guid,
    Row(Table),
    Coded(Coded),
}

impl Column {
    /// The value that this column stores for `token`, if it can point there.
    pub fn encode(self, token: Token) -> Option<u32> {
        match self {
            Self::Row(table) => token.is(table).then(|| token.row()),
            Self::Coded(coded) => coded.encode(token),
            _ => None,
        }
    }
}

/// A row type of [`crate::rows`].
pub trait Row: Sized {
    /// The table that holds such rows.
    const TABLE: Table;

    /// Builds the row from the raw values of its columns.
    fn from_cells(cells: [u32; MAX_COLUMNS]) -> Result<Self>;
}

pub(crate) trait Cell: Sized {
    fn decode(column: Column, raw: u32) -> Result<Self>;
}

macro_rules! plain_cells {
    ($($type:ty = $make:expr;)+) => {$(
        impl Cell for $type {
            fn decode(_: Column, raw: u32) -> Result<Self> {
                Ok($make(raw))
            }
        }
    )+};
}

plain_cells! {
    u16 = |raw| raw as u16;
    u32 = std::convert::identity;
    Rva = Rva;
    StringIndex = StringIndex;
    BlobIndex = BlobIndex;
    GuidIndex = GuidIndex;
}

impl Cell for Token {
    fn decode(column: Column, raw: u32) -> Result<Self> {
        let token = match column {
            Column::Row(table) => Some(Token::new(table, raw)),
            Column::Coded(coded) => coded.decode(raw),
            _ => None,
        };
        token.ok_or(Error::Malformed { what: "metadata", why: "a coded index has an unused tag" })
    }
}

macro_rules! tables {
    ($($(#[$doc:meta])+ $name:ident = $number:literal { $($field:ident: $kind:ident $(($target:ident))?),+ $(,)? })+) => {
        /// A metadata table, by its number.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        pub enum Table {
            $($(#[$doc])+ $name = $number,)+
        }

        impl Table {
            /// Every table, in the order in which they are stored.
            pub const ALL: &[Self] = &[$(Self::$name),+];

            /// The table with this number.
            pub(crate) fn from_number(number: u8) -> Option<Self> {
                match number {
                    $($number => Some(Self::$name),)+
                    _ => None,
                }
            }

            pub(crate) fn columns(self) -> &'static [Column] {
                match self {
                    $(Self::$name => &[$(tables!(@column $kind $($target)?)),+],)+
                }
            }
        }

        $(
            $(#[$doc])+
            #[derive(Clone, Copy, Debug, PartialEq, Eq)]
            pub struct $name {
                $(
                    #[doc = concat!("The `", stringify!($field), "` column", $(", into `", stringify!($target), "`",)? ".")]
                    pub $field: tables!(@type $kind),
                )+
            }

            impl Row for $name {
                const TABLE: Table = Table::$name;

                fn from_cells(cells: [u32; MAX_COLUMNS]) -> Result<Self> {
                    let [$($field,)+ ..] = cells;
                    Ok(Self { $($field: Cell::decode(tables!(@column $kind $($target)?), $field)?,)+ })
                }
            }
        )+
    };
    (@column Row $table:ident) => { Column::Row(Table::$table) };
    (@column Coded $coded:ident) => { Column::Coded(token::$coded) };
    (@column $kind:ident) => { Column::$kind };
    (@type U16) => { u16 };
    (@type U32) => { u32 };
    (@type Address) => { Rva };
    (@type Text) => { StringIndex };
    (@type Blob) => { BlobIndex };
    (@type Guid) => { GuidIndex };
    (@type Row) => { Token };
    (@type Coded) => { Token };
}

pub(crate) use tables;
