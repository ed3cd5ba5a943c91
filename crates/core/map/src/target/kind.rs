//! What a known value is. Nothing here is display text: tools compute with these, and only front ends print them.

use num_bigint::BigInt;

use crate::EnumMember;

/// A known value, without its children.
///
/// Two kinds are equal if nothing tells them apart, so a NaN equals itself and `1.0m` differs from `1.00m`. What a
/// program's `==` gives is for its [`Language`](super::Language) to say.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// No value.
    Null,
    /// A truth value.
    Boolean(bool),
    /// An integer.
    Integer(Integer),
    /// A binary floating-point number.
    Float(Float),
    /// A decimal floating-point number.
    Decimal(Decimal),
    /// A UTF-16 code unit.
    Character(u16),
    /// Text.
    String(Text),
    /// An integer that has a name.
    Enum(Box<Enum>),
    /// A date, a time of day or a length of time.
    Time(Time),
    /// An account's address, in its one canonical spelling.
    Address(String),
    /// An address in memory. It may differ between two builds of a program.
    Pointer(u64),
    /// A value that consists of its children.
    Aggregate(Aggregate),
    /// Data that the language cannot compute with, such as a string of bits.
    Opaque {
        /// The data in the notation in which the target takes it as an argument.
        notation: String,
        /// Whether the notation tells all of it. Otherwise it equals nothing.
        is_whole: bool,
    },
    /// Memory that is not there, or is not what its type says. This is neither null nor a missing value.
    Unreadable {
        /// Where it is.
        address: u64,
    },
}

/// An integer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Integer {
    /// Its value.
    pub value: BigInt,
    /// The type at whose bounds arithmetic on it wraps around, if there is one.
    pub ty: Option<IntegerType>,
}

/// A type of integers with a fixed width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IntegerType {
    /// The width.
    pub bits: u32,
    /// Whether its values can be negative.
    pub signed: bool,
}

/// A number in one of IEEE 754's binary formats, as its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Float {
    /// 32 bits.
    Single(u32),
    /// 64 bits.
    Double(u64),
}

/// The number `coefficient / 10^scale`. Trailing zeros are part of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Decimal {
    /// The digits, with the sign.
    pub coefficient: BigInt,
    /// How many of them come after the point.
    pub scale: u32,
}

/// A date, a time of day or a length of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Time {
    /// In units of 100 ns. A date counts them from the start of the year 1, on its own clock.
    pub ticks: i64,
    /// What they measure.
    pub form: TimeForm,
}

/// What a [`Time`] measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TimeForm {
    /// A length of time.
    Duration,
    /// A date alone.
    Date,
    /// A time of day alone.
    TimeOfDay,
    /// A date with a time of day.
    DateTime(Zone),
}

/// Whose clock a date and time are read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Zone {
    /// The value does not say.
    Unspecified,
    /// UTC.
    Utc,
    /// The machine's own, which always runs on UTC.
    Local,
    /// One that is so many minutes ahead of UTC.
    Offset(i16),
}

impl Time {
    /// The ticks of a second.
    pub const SECOND: i64 = 10_000_000;
    /// The ticks of a minute.
    pub const MINUTE: i64 = 60 * Self::SECOND;
    /// The ticks of an hour.
    pub const HOUR: i64 = 60 * Self::MINUTE;
    /// The ticks of a day.
    pub const DAY: i64 = 24 * Self::HOUR;
    /// The Julian day number of the day on which the ticks of a date start.
    pub const FIRST_JULIAN_DAY: i32 = 1_721_426;

    /// The Julian day number of a date.
    pub fn julian_day(self) -> i32 {
        Self::FIRST_JULIAN_DAY + (self.ticks / Self::DAY) as i32
    }
}

/// A string, or its start.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Text {
    /// Its contents.
    pub units: TextUnits,
    /// Whether this is all of it.
    pub is_whole: bool,
}

/// The contents of a string, which need not be valid in its encoding.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TextUnits {
    /// Bytes, meant as UTF-8.
    Utf8(Vec<u8>),
    /// Code units, meant as UTF-16.
    Utf16(Vec<u16>),
}

/// A value of an enum.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Enum {
    /// The enum's name.
    pub name: String,
    /// The number that stands for the value.
    pub number: Integer,
    /// The member that it is, or the flags that make it up. Empty if it has no name.
    pub members: Vec<String>,
}

/// How a value's children make it up.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Aggregate {
    /// Named fields.
    Record {
        /// The type that it has at run time.
        name: String,
    },
    /// A fixed number of unnamed items.
    Tuple,
    /// Any number of items.
    List,
    /// Entries by key.
    Map,
    /// An object that holds items or entries.
    Collection {
        /// The type that it has at run time.
        name: String,
    },
    /// An array object.
    Array {
        /// The type that it has at run time.
        name: String,
        /// The length of each dimension.
        lengths: Vec<u32>,
    },
    /// A box around one value, which is its child [`Key::Content`](super::Key::Content).
    Wrapper {
        /// What the language calls such a box.
        name: &'static str,
    },
}

impl Kind {
    /// An integer without bounds.
    pub fn integer(value: impl Into<BigInt>) -> Self {
        Self::Integer(Integer { value: value.into(), ty: None })
    }
}

impl Float {
    /// Its value, which 64 bits always hold exactly.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Single(bits) => f32::from_bits(bits).into(),
            Self::Double(bits) => f64::from_bits(bits),
        }
    }
}

impl From<f32> for Kind {
    fn from(value: f32) -> Self {
        Self::Float(Float::Single(value.to_bits()))
    }
}

impl From<f64> for Kind {
    fn from(value: f64) -> Self {
        Self::Float(Float::Double(value.to_bits()))
    }
}

impl Text {
    /// How many units it has.
    pub fn length(&self) -> usize {
        match &self.units {
            TextUnits::Utf8(bytes) => bytes.len(),
            TextUnits::Utf16(units) => units.len(),
        }
    }

    /// Keeps about `length` units, and never half of a character.
    pub fn truncate(&mut self, length: usize) {
        let before = self.length();
        match &mut self.units {
            TextUnits::Utf8(bytes) => {
                let continuations = bytes.iter().skip(length).take(3).take_while(|&&byte| byte & 0xC0 == 0x80).count();
                bytes.truncate(length + continuations);
            }
            TextUnits::Utf16(units) => {
                let is_low_surrogate = units.get(length).is_some_and(|unit| (0xDC00..0xE000).contains(unit));
                units.truncate(length + usize::from(is_low_surrogate));
            }
        }
        self.is_whole &= self.length() == before;
    }

    /// Its contents, with U+FFFD for whatever is not valid.
    pub fn to_string_lossy(&self) -> String {
        match &self.units {
            TextUnits::Utf8(bytes) => String::from_utf8_lossy(bytes).into_owned(),
            TextUnits::Utf16(units) => String::from_utf16_lossy(units),
        }
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self { units: TextUnits::Utf8(text.into()), is_whole: true }
    }
}

impl Enum {
    /// Names a number: by the first member that has it, or else by members that are its single bits.
    pub fn new(name: &str, members: &[EnumMember], number: Integer) -> Self {
        let member_with = |value: &BigInt| {
            let decimal = value.to_string();
            members.iter().find(|member| member.value == decimal).map(|member| member.name.clone())
        };
        let names = match (member_with(&number.value), u64::try_from(&number.value)) {
            (Some(member), _) => vec![member],
            (None, Ok(bits)) => {
                let flags = (0..64).map(|bit| 1_u64 << bit).filter(|flag| bits & flag != 0);
                flags.map(|flag| member_with(&flag.into())).collect::<Option<_>>().unwrap_or_default()
            }
            (None, Err(_)) => Vec::new(),
        };
        Self { name: name.to_owned(), number, members: names }
    }
}
