//! Indices into the tables, one type each so that they cannot be mixed up.

use std::ops::{Index, IndexMut};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Decision, Function, Mark, Scope, SourceFile, Statement, Tables, Type, Variable};

macro_rules! ids {
    ($($id:ident $entry:ident $table:ident;)*) => {$(
        #[doc = concat!("An index into `", stringify!($table), "`.")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        #[serde(transparent)]
        pub struct $id(pub u32);

        impl $id {
            /// The id of the entry at `index`.
            pub fn from_index(index: usize) -> Self {
                Self(u32::try_from(index).expect("a table has fewer than 2^32 entries"))
            }

            /// Where the entry is in its table.
            pub fn index(self) -> usize {
                self.0 as usize
            }

            /// Appends an entry and returns its id.
            pub fn push(table: &mut Vec<$entry>, entry: $entry) -> Self {
                table.push(entry);
                Self::from_index(table.len() - 1)
            }
        }

        impl Index<$id> for Tables {
            type Output = $entry;

            fn index(&self, id: $id) -> &$entry {
                &self.$table[id.index()]
            }
        }

        impl IndexMut<$id> for Tables {
            fn index_mut(&mut self, id: $id) -> &mut $entry {
                &mut self.$table[id.index()]
            }
        }
    )*};
}

ids! {
    FileId SourceFile files;
    TypeId Type types;
    FunctionId Function functions;
    StatementId Statement statements;
    DecisionId Decision decisions;
    ScopeId Scope scopes;
    VariableId Variable variables;
    MarkId Mark marks;
}
