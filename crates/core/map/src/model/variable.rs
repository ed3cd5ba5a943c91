//! Variables and where their values are.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{LineColumn, Point, Resumable, ScopeId, Span, TypeId, is_default};

/// A parameter, local or global.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Variable {
    /// Its name.
    pub name: String,
    /// Its declared type.
    #[serde(rename = "type")]
    pub ty: TypeId,
    /// The scope that declares it. Absent for a global.
    #[serde(default, skip_serializing_if = "is_default")]
    pub scope: Option<ScopeId>,
    /// Its name in its declaration.
    #[serde(default, skip_serializing_if = "is_default")]
    pub span: Option<Span>,
    /// Where in its scope's source it comes into being. Absent if it is there from the start.
    #[serde(default, skip_serializing_if = "is_default")]
    pub visible_from: Option<LineColumn>,
    /// Whether it is a parameter.
    #[serde(default, skip_serializing_if = "is_default")]
    pub parameter: bool,
    /// Whether its fields are loaded only when they are needed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lazy: bool,
    /// Where a global always is.
    #[serde(default, skip_serializing_if = "is_default")]
    pub home: Option<Location>,
    /// For a global that is initialized on first use, where 4 bytes are that stay zero until that starts.
    #[serde(default, skip_serializing_if = "is_default")]
    pub initialized: Option<Location>,
    /// The parts of it that the code keeps somewhere. A part that no piece covers is never available.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pieces: Vec<Piece>,
    /// If present, this is no variable of the source. It refers to the state of a call that can be suspended.
    #[serde(default, skip_serializing_if = "is_default")]
    pub resumable: Option<Box<Resumable>>,
}

impl Variable {
    /// A local that is nowhere yet.
    pub fn new(name: impl Into<String>, ty: TypeId, scope: Option<ScopeId>) -> Self {
        Self {
            name: name.into(),
            ty,
            scope,
            span: None,
            visible_from: None,
            parameter: false,
            lazy: false,
            home: None,
            initialized: None,
            pieces: Vec::new(),
            resumable: None,
        }
    }
}

/// A part of a value's layout, in the target's measure of size. In JSON: `[offset, size]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(from = "(u32, u32)", into = "(u32, u32)")]
pub struct Extent {
    /// From the start of the value.
    pub offset: u32,
    /// Its length.
    pub size: u32,
}

impl Extent {
    /// Whether the two share anything.
    pub fn overlaps(self, other: Extent) -> bool {
        self.offset < other.offset.saturating_add(other.size) && other.offset < self.offset.saturating_add(self.size)
    }
}

impl From<(u32, u32)> for Extent {
    fn from((offset, size): (u32, u32)) -> Self {
        Self { offset, size }
    }
}

impl From<Extent> for (u32, u32) {
    fn from(extent: Extent) -> Self {
        (extent.offset, extent.size)
    }
}

/// A part of a variable that moves as one. On a stack machine that is one entry.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Piece {
    /// Which part.
    pub extent: Extent,
    /// Where it is and when: in order and disjoint. Outside them it is not in the machine.
    pub ranges: Vec<LocationRange>,
}

impl Piece {
    /// Where the piece is at `point`.
    pub fn location_at(&self, point: Point) -> Option<&Location> {
        let range = self.ranges.get(self.ranges.partition_point(|range| range.end <= point))?;
        (range.start <= point).then_some(&range.location)
    }
}

/// A location, and the points at which it holds the current value.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct LocationRange {
    /// The first point.
    pub start: Point,
    /// Just past the last point.
    pub end: Point,
    /// The location.
    pub location: Location,
}

/// Where a value is. A machine has only some of these kinds of place.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Location {
    /// A stack entry, counted from the bottom of the frame's entries: see [`Site::stack_height`](super::Site).
    Stack(u32),
    /// A stack entry, counted from the top.
    StackTop(u32),
    /// One of the machine's globals, by its index. A value of several entries is kept there as one tuple.
    Global(u32),
    /// An item of the context that the machine gives a program, by its index in each tuple on the way there.
    Context(Vec<u32>),
    /// One of a function's numbered locals.
    Local(u32),
    /// A processor's register, by its usual name.
    Register(String),
    /// Memory at an offset from the logical frame.
    Frame(i32),
    /// Memory at an address.
    Memory(u32),
    /// Memory at an offset from the address that another location holds.
    Indirect {
        /// Where the address is.
        address: Box<Location>,
        /// What to add to it.
        offset: i32,
    },
    /// Nowhere, but known.
    Constant(Constant),
}

/// A value that is known without the machine.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Constant {
    /// Null.
    Null,
    /// An integer in decimal, as the machine would hold it, so `true` may be -1.
    Integer(String),
    /// The bytes that memory would hold.
    Bytes(Vec<u8>),
    /// A string of bits, each written as `0` or `1`.
    Bits(String),
    /// A whole value of a string type.
    Text(String),
}
