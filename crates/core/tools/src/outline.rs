//! As much of a value as suits one line, read out of its machine.
//!
//! A [`Value`] is lazy, and is good only until its machine moves. An outline is typed like a value, but stands alone.

use stackmark_map::target::{Aggregate, Key, Kind, OutlineLimits, State, Value, Values};

/// About how many characters a float, a character or a missing value takes.
const SMALL_WIDTH: usize = 4;
/// The same for a date with its time.
const TIME_WIDTH: usize = 27;
/// What stands between two children, or between a label and its child.
const SEPARATOR_WIDTH: usize = 2;
/// How many children are asked for at once. Most lines are full after a few.
const PAGE: usize = 8;

/// A value with the first of its children, and of theirs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Outline {
    /// The declared type's name.
    pub ty: String,
    /// How far it is known.
    pub state: State,
    /// What it is. Absent unless the state is known. A long string is cut short.
    pub kind: Option<Kind>,
    /// How many children it has in all. Absent if it can have none.
    pub count: Option<usize>,
    /// The first of them.
    pub children: Vec<(Label, Outline)>,
}

/// A child's [`Key`], read out of its machine.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Label {
    /// A field's name, or an item's index.
    Name(String),
    /// The key of an entry.
    Value(Box<Outline>),
    /// What a wrapper holds.
    Content,
}

impl Outline {
    /// Reads a value within the limits of its language.
    pub fn of(values: &dyn Values, value: &Value) -> Self {
        Self::taking(values, value.clone())
    }

    /// As [`Self::of`], without a copy.
    pub(crate) fn taking(values: &dyn Values, value: Value) -> Self {
        let limits = values.language().outline_limits();
        Reader { values, limits, room: limits.width }.read(value, 0)
    }

    /// Reads a value that is wanted in full, and not as a line among others. Only a huge one is cut.
    pub fn whole(values: &dyn Values, value: Value) -> Self {
        const LONGEST: usize = 1 << 16;
        let limits = OutlineLimits { width: LONGEST, depth: 256, string: LONGEST, nested_string: LONGEST };
        Reader { values, limits, room: limits.width }.read(value, 0)
    }

    /// Whether both are the same as far as they were read, whichever of their known parts are live.
    pub fn is_like(&self, other: &Self) -> bool {
        let mut children = self.children.iter().zip(&other.children);
        (&self.kind, self.count, self.children.len()) == (&other.kind, other.count, other.children.len())
            && children.all(|(own, others)| own.0.is_like(&others.0) && own.1.is_like(&others.1))
    }

    /// Whether some part of it that was read has this state.
    pub fn has_part(&self, state: State) -> bool {
        self.children.iter().any(|(_, child)| child.state == state || child.has_part(state))
    }
}

impl Label {
    /// Reads a key.
    pub fn of(values: &dyn Values, key: Key) -> Self {
        match key {
            Key::Name(name) => Self::Name(name),
            Key::Value(value) => Self::Value(Outline::taking(values, *value).into()),
            Key::Content => Self::Content,
        }
    }

    /// Whether both name the same child, whichever of them is live.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Value(own), Self::Value(others)) => own.is_like(others),
            _ => self == other,
        }
    }
}

/// Reads depth first, until the line would be full. Each child takes some room, so a cycle of objects ends too.
struct Reader<'a> {
    values: &'a dyn Values,
    limits: OutlineLimits,
    /// How many characters are left.
    room: usize,
}

impl Reader<'_> {
    fn read(&mut self, value: Value, depth: u32) -> Outline {
        let Value { ty, state, mut kind, children } = value;
        if let Some(Kind::String(text)) = &mut kind {
            let nested = self.limits.nested_string.min(self.room.max(SMALL_WIDTH));
            text.truncate(if depth == 0 { self.limits.string } else { nested });
        }
        self.take(kind.as_ref().map_or(state.name().len(), width));

        let count = children.as_ref().map(|children| children.count);
        let mut outline = Outline { ty, state, kind, count, children: Vec::new() };
        let Some(children) = children else { return outline };
        let has_names = match &outline.kind {
            _ if depth >= self.limits.depth => return outline,
            Some(Kind::Aggregate(Aggregate::Wrapper { .. })) => {
                if self.room > 0
                    && let Some(content) = self.values.child(&children.node, &Key::Content)
                {
                    outline.children.push((Label::Content, self.read(content, depth + 1)));
                }
                return outline;
            }
            Some(Kind::Aggregate(Aggregate::Record { .. })) => true,
            Some(Kind::Aggregate(_) | Kind::Pointer(_)) => false,
            // The children of anything else only tell more of the same.
            _ => return outline,
        };

        // Each child takes a character and a separator at least.
        outline.children.reserve(children.count.min(self.room.div_ceil(1 + SEPARATOR_WIDTH)));
        for start in (0..children.count).step_by(PAGE) {
            if self.room == 0 {
                break;
            }
            for (key, child) in self.values.children(&children.node, start..start + PAGE) {
                if self.room == 0 {
                    break;
                }
                let label = self.label(key, has_names, depth + 1);
                outline.children.push((label, self.read(child, depth + 1)));
                self.take(SEPARATOR_WIDTH);
            }
            if outline.children.len() < start + PAGE {
                break;
            }
        }
        outline
    }

    fn label(&mut self, key: Key, has_names: bool, depth: u32) -> Label {
        match key {
            Key::Name(name) => {
                self.take(if has_names { name.len() + SEPARATOR_WIDTH } else { 0 });
                Label::Name(name)
            }
            Key::Value(value) => {
                self.take(SEPARATOR_WIDTH);
                Label::Value(self.read(*value, depth).into())
            }
            Key::Content => Label::Content,
        }
    }

    fn take(&mut self, width: usize) {
        self.room = self.room.saturating_sub(width);
    }
}

/// About how many characters a value takes without its children.
fn width(kind: &Kind) -> usize {
    // Ten bits make three digits.
    let digits = |bits: u64| (bits * 3 / 10 + 1) as usize;
    match kind {
        Kind::Null | Kind::Boolean(_) | Kind::Float(_) | Kind::Character(_) => SMALL_WIDTH,
        Kind::Integer(integer) => digits(integer.value.bits()),
        Kind::Decimal(decimal) => digits(decimal.coefficient.bits()) + 1,
        Kind::String(text) => text.length() + 2,
        Kind::Enum(value) => value.members.iter().map(|member| value.name.len() + 1 + member.len()).sum(),
        Kind::Address(text) | Kind::Opaque { notation: text, .. } => text.len(),
        Kind::Time(_) => TIME_WIDTH,
        Kind::Pointer(_) | Kind::Unreadable { .. } => 2 * SMALL_WIDTH,
        Kind::Aggregate(Aggregate::Tuple | Aggregate::List | Aggregate::Map) => 1,
        Kind::Aggregate(Aggregate::Wrapper { name }) => name.len() + 1,
        Kind::Aggregate(Aggregate::Record { name }) => name.len() + 3,
        Kind::Aggregate(Aggregate::Collection { name } | Aggregate::Array { name, .. }) => name.len() + 6,
    }
}
