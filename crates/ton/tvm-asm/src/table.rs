//! The instruction table, read from `instructions.txt`, whose first lines explain its notation.
//!
//! The text is ours and is read by every test, so a mistake in it is a panic rather than an error.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// What a numeric operand stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Integer,
    Stack,
    Control,
}

/// A numeric operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Number {
    pub kind: Kind,
    pub value: i64,
}

impl Number {
    pub const fn integer(value: i64) -> Self {
        Self { kind: Kind::Integer, value }
    }

    pub const fn stack(value: i64) -> Self {
        Self { kind: Kind::Stack, value }
    }

    pub const fn control(value: i64) -> Self {
        Self { kind: Kind::Control, value }
    }
}

/// The bits that hold a numeric operand: `operand / scale - bias`, modulo the field's size.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Field {
    pub kind: Kind,
    pub bits: u16,
    bias: i64,
    pub scale: i64,
    /// The range of `operand / scale`.
    pub min: i64,
    pub max: i64,
}

impl Field {
    fn mask(&self) -> i64 {
        (1 << self.bits) - 1
    }

    fn holds(&self, unscaled: i64) -> bool {
        // TVM has no c6.
        (self.min..=self.max).contains(&unscaled) && !(self.kind == Kind::Control && unscaled == 6)
    }

    pub fn read(&self, raw: u64) -> Option<i64> {
        let unscaled = self.min + ((raw as i64 + self.bias - self.min) & self.mask());
        self.holds(unscaled).then_some(unscaled * self.scale)
    }

    pub fn write(&self, number: Number) -> Option<u64> {
        let unscaled = if self.scale == 1 { number.value } else { number.value / self.scale };
        (number.kind == self.kind && unscaled * self.scale == number.value && self.holds(unscaled))
            .then(|| ((unscaled - self.bias) & self.mask()) as u64)
    }
}

/// What a referenced cell is to the instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Data,
    Code,
    Dictionary,
}

/// The header of bits and references embedded in an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Counts {
    pub ref_bits: u16,
    pub min_refs: u8,
    pub length_bits: u16,
    /// The bits that follow besides the counted bytes.
    pub extra_bits: u16,
}

/// What follows the numeric operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Payload {
    None,
    Refs(Role, u8),
    Slice(Counts),
    Body(Counts),
    Long,
    Text,
}

impl Payload {
    pub fn counts(self) -> Option<Counts> {
        let bytes = |length_bits, extra_bits| Counts { ref_bits: 0, min_refs: 0, length_bits, extra_bits };
        match self {
            Self::None | Self::Refs(..) => None,
            Self::Slice(counts) | Self::Body(counts) => Some(counts),
            Self::Long => Some(bytes(5, 19)),
            Self::Text => Some(bytes(4, 8)),
        }
    }
}

/// One encoding of an instruction.
#[derive(Debug)]
pub(crate) struct Form {
    pub mnemonic: &'static str,
    pub opcode: u32,
    pub opcode_bits: u16,
    pub fields: &'static [Field],
    pub payload: Payload,
    /// Whether an earlier form has the same mnemonic, so that the assembler may prefer it.
    pub is_fallback: bool,
}

/// Operands that a word supplies itself; `None` is one that its user gives.
pub(crate) type Preset = SmallVec<[Option<Number>; 3]>;

/// What a name in the table stands for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Entry {
    pub forms: SmallVec<[&'static Form; 2]>,
    pub preset: Preset,
}

const BUCKET_BITS: u16 = 12;

/// The most bits that an opcode has.
pub(crate) const OPCODE_BITS: u16 = 24;

/// A form, with its opcode at hand for a quick test.
#[derive(Clone, Copy)]
struct Candidate {
    opcode: u32,
    unused_bits: u16,
    form: &'static Form,
}

pub(crate) struct Table {
    pub names: FxHashMap<&'static str, Entry>,
    /// The forms that can start with each prefix of `BUCKET_BITS`, in the order that the decoder tries them.
    buckets: Vec<SmallVec<[Candidate; 1]>>,
}

pub(crate) static TABLE: LazyLock<Table> = LazyLock::new(|| Table::read(include_str!("instructions.txt")));

/// The encodings of a mnemonic that this crate's own code names, shortest first.
pub(crate) fn forms(mnemonic: &str) -> &'static [&'static Form] {
    &TABLE.names[mnemonic].forms
}

/// The first of [`forms`].
pub(crate) fn form(mnemonic: &str) -> &'static Form {
    forms(mnemonic)[0]
}

impl Table {
    /// The forms whose opcode is a prefix of these `OPCODE_BITS`.
    pub fn candidates(&self, bits: u32) -> impl Iterator<Item = &'static Form> {
        let bucket = &self.buckets[(bits >> (OPCODE_BITS - BUCKET_BITS)) as usize];
        bucket.iter().filter(move |it| bits >> it.unused_bits == it.opcode).map(|it| it.form)
    }

    fn read(text: &'static str) -> Self {
        let mut table = Self { names: FxHashMap::default(), buckets: vec![SmallVec::new(); 1 << BUCKET_BITS] };
        for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with(';')) {
            match line.split_once(" = ") {
                Some((names, meaning)) => table.read_aliases(names, meaning),
                None => table.read_forms(line),
            }
        }
        for bucket in &mut table.buckets {
            bucket.sort_by_key(|candidate| candidate.unused_bits);
        }
        table
    }

    fn read_aliases(&mut self, names: &'static str, meaning: &str) {
        let mut words = meaning.split(' ');
        let target = self.names[words.next_back().expect("an alias has a target")].forms.clone();
        let preset: Preset = words.map(|word| (word != "_").then(|| number(word))).collect();
        for name in names.split(' ') {
            let entry = self.names.entry(name).or_default();
            entry.forms.extend_from_slice(&target);
            entry.preset.clone_from(&preset);
        }
    }

    fn read_forms(&mut self, line: &str) {
        let (head, operands) = line.split_once(" : ").unwrap_or((line, ""));
        let (head, quiet) = head.strip_suffix(" +Q").map_or((head, false), |head| (head, true));
        let (opcode, names) = head.split_once(' ').expect("an opcode has names");
        let (digits, kept) = opcode.split_once('/').map_or((opcode, None), |(digits, bits)| (digits, Some(bits)));
        let written_bits = 4 * digits.len() as u16;
        let opcode_bits = kept.map_or(written_bits, parsed);
        let first = u32::from_str_radix(digits, 16).expect("an opcode is hexadecimal") >> (written_bits - opcode_bits);

        let (mut fields, mut payload) = (Vec::new(), Payload::None);
        for operand in operands.split_whitespace() {
            match read_payload(operand) {
                Some(found) => payload = found,
                None => fields.push(read_field(operand)),
            }
        }
        let fields = &*fields.leak();

        for (opcode, name) in (first..).zip(names.split(' ').flat_map(expand)).filter(|(_, name)| name != "-") {
            if quiet {
                self.add(format!("Q{name}"), 0xB7 << opcode_bits | opcode, opcode_bits + 8, fields, payload);
            }
            self.add(name, opcode, opcode_bits, fields, payload);
        }
    }

    fn add(&mut self, name: String, opcode: u32, opcode_bits: u16, fields: &'static [Field], payload: Payload) {
        let mnemonic = &*name.leak();
        let forms = &mut self.names.entry(mnemonic).or_default().forms;
        let is_fallback = !forms.is_empty();
        let form = &*Box::leak(Box::new(Form { mnemonic, opcode, opcode_bits, fields, payload, is_fallback }));
        forms.push(form);

        let bucket = |opcode: u32| (opcode << (OPCODE_BITS - opcode_bits) >> (OPCODE_BITS - BUCKET_BITS)) as usize;
        let range = bucket(opcode)..bucket(opcode + 1).max(bucket(opcode) + 1);
        let candidate = Candidate { opcode, unused_bits: OPCODE_BITS - opcode_bits, form };
        self.buckets[range].iter_mut().for_each(|bucket| bucket.push(candidate));
    }
}

fn parsed<T: std::str::FromStr>(digits: &str) -> T {
    digits.parse().unwrap_or_else(|_| panic!("`{digits}` in the instruction table is not a number"))
}

fn expand(pattern: &str) -> Vec<String> {
    let Some((before, rest)) = pattern.split_once('{') else { return vec![pattern.to_owned()] };
    let (options, after) = rest.split_once('}').expect("braces are closed");
    let endings = expand(after);
    options.split(',').flat_map(|option| endings.iter().map(move |ending| [before, option, ending].concat())).collect()
}

fn number(word: &str) -> Number {
    match word.split_at(1) {
        ("s", index) => Number::stack(parsed(index)),
        ("c", index) => Number::control(parsed(index)),
        _ => Number::integer(parsed(word)),
    }
}

fn read_field(text: &str) -> Field {
    if let Some(implied) = text.strip_prefix('=') {
        let Number { kind, value } = number(implied);
        return Field { kind, bits: 0, bias: value, scale: 1, min: value, max: value };
    }
    let (letter, text) = text.split_at(1);
    let (text, range) = text.trim_end_matches(']').split_once('[').map_or((text, None), |(a, b)| (a, Some(b)));
    let (text, scale) = text.split_once('*').map_or((text, 1), |(text, scale)| (text, parsed(scale)));
    let (bits, bias) = text.find(['+', '-']).map_or((text, 0), |sign| (&text[..sign], parsed(&text[sign..])));
    let bits: u16 = parsed(bits);
    let lowest = if letter == "i" { -(1 << (bits - 1)) } else { bias };
    let (min, max) = match range.and_then(|range| range.split_once("..")) {
        Some((min, max)) => (parsed(min), parsed(max)),
        None => (lowest, lowest + (1 << bits) - 1),
    };
    let kind = match letter {
        "s" => Kind::Stack,
        "c" => Kind::Control,
        _ => Kind::Integer,
    };
    Field { kind, bits, bias, scale, min, max }
}

fn read_payload(text: &str) -> Option<Payload> {
    if let Some((name, arguments)) = text.trim_end_matches(')').split_once('(') {
        let arguments: Vec<_> = arguments.split(',').collect();
        let (ref_bits, min_refs) = arguments[0].split_once('+').unwrap_or((arguments[0], "0"));
        let counts = Counts {
            ref_bits: parsed(ref_bits),
            min_refs: parsed(min_refs),
            length_bits: parsed(arguments[1]),
            extra_bits: arguments.get(2).copied().map_or(0, parsed),
        };
        return Some(if name == "slice" { Payload::Slice(counts) } else { Payload::Body(counts) });
    }
    let (name, count) = text.split_once('*').unwrap_or((text, "1"));
    Some(match name {
        "cell" => Payload::Refs(Role::Data, parsed(count)),
        "code" => Payload::Refs(Role::Code, parsed(count)),
        "dict" => Payload::Refs(Role::Dictionary, parsed(count)),
        "long" => Payload::Long,
        "text" => Payload::Text,
        _ => return None,
    })
}
