//! The types that generated programs compute with. `prelude.cs` declares those that C# does not have.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Type {
    Integer(&'static str),
    Real(&'static str),
    Decimal,
    Bool,
    Cell,
    Pair,
    Nest,
    Node,
    /// At least four `int`s, as is a list.
    Array,
    List,
    /// Never empty.
    Text,
}

use Type::*;

pub(super) const INT: Type = Integer("int");
pub(super) const LONG: Type = Integer("long");
pub(super) const BYTE: Type = Integer("byte");
pub(super) const DOUBLE: Type = Real("double");

/// The commoner a type is in real code, the more often it is here.
#[rustfmt::skip]
pub(super) const NUMBERS: [Type; 17] = [
    INT, INT, INT, INT, INT, LONG, LONG, BYTE, Integer("sbyte"), Integer("short"), Integer("ushort"), Integer("char"),
    Integer("uint"), Integer("ulong"), Real("float"), DOUBLE, DOUBLE,
];
pub(super) const OTHERS: [Type; 15] =
    [Decimal, Decimal, Decimal, Bool, Bool, Cell, Pair, Pair, Nest, Node, Node, Array, Array, List, Text];

impl Type {
    pub fn name(self) -> &'static str {
        match self {
            Integer(name) | Real(name) => name,
            Decimal => "decimal",
            Bool => "bool",
            Cell => "Cell",
            Pair => "Pair",
            Nest => "Nest",
            Node => "Node",
            Array => "int[]",
            List => "List<int>",
            Text => "string",
        }
    }

    /// What can be assigned within a value. `#` stands for an index.
    pub fn parts(self) -> &'static [(&'static str, Type)] {
        match self {
            Cell => &[(".Value", INT)],
            Pair => &[(".X", INT), (".Y", LONG), (".Tag", BYTE), (".Weight", DOUBLE)],
            Nest => &[(".Inner", Pair), (".Inner.X", INT), (".Rank", Integer("short")), (".Owner", Node)],
            Node => &[(".Count", INT), (".Ratio", Real("float")), (".Place", Pair), (".Place.Y", LONG)],
            Array => &[("[#]", INT)],
            _ => &[],
        }
    }

    /// A statement that adds a value to the hash that the program prints.
    pub fn mixed(self, value: &str) -> String {
        match self {
            Integer(_) => format!("Sink.Mix((long){value});"),
            Real(_) => format!("Sink.Real({value});"),
            Decimal => format!("Sink.Money({value});"),
            Bool => format!("Sink.Mix({value} ? 3 : 5);"),
            Cell => format!("Sink.Mix({value}.Value);"),
            Pair => format!("Sink.Real({value}.Sum + {value}.Weight);"),
            Nest => format!("Sink.Mix({value}.Inner.Sum + {value}.Rank + {value}.Owner.Count);"),
            Node => format!("Sink.Mix({value}.Count + {value}.Place.Sum);"),
            Array | List => format!("Sink.Mix({value}[0] - 3L * {value}[3]);"),
            Text => format!("Sink.Mix({value}.Length + {value}[0]);"),
        }
    }
}
