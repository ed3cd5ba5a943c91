//! Stack values as users type them on a command line.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use num_bigint::BigInt;
use stackmark_tvm_asm::{BocError, looks_like_boc, read_boc};
use tycho_types::cell::{Cell, CellBuilder};
use tycho_types::models::{StdAddr, StdAddrFormat};
use tycho_types::util::BigIntExt;

use crate::Entry;

const MAX_NESTING: usize = 256;
pub(crate) const MAX_TUPLE: usize = 255;
const MAX_FILE: u64 = 256 << 20;
const NANOTON_DIGITS: usize = 9;

/// Why a text is not a stack value.
#[derive(Debug, thiserror::Error)]
pub enum ArgumentError {
    /// It has none of the known forms.
    #[error(
        "`{0}` is not a value: expected an integer, true, false, null, an address, x{{..}}, \"text\", \
         a BoC (hex, base64 or @file) or a tuple [a, b]"
    )]
    Unknown(String),
    /// An integer does not fit TVM's.
    #[error("`{0}` does not fit in a 257-bit integer")]
    IntegerTooLarge(String),
    /// An amount is not a whole number of nanotons.
    #[error("`{0}` is not an amount: expected digits with at most nine after the point, as in 0.05ton")]
    Amount(String),
    /// An address is malformed, or its checksum is wrong.
    #[error("`{text}` is not an address: {reason}")]
    Address {
        /// What was typed.
        text: String,
        /// What is wrong with it.
        reason: String,
    },
    /// A bit string has a digit of another base.
    #[error("`{0}` is not a bit string: expected x{{hex digits}} or b{{binary digits}}")]
    BitString(String),
    /// The bits or references make no cell.
    #[error("not a valid cell ({0}); a cell holds at most 1023 bits and 4 references")]
    Cell(#[from] tycho_types::error::Error),
    /// A bag of cells is cut, or is something else.
    #[error("{what}: {reason}")]
    Boc {
        /// The file or text.
        what: String,
        /// What is wrong with it.
        reason: BocError,
    },
    /// A file cannot be read.
    #[error("cannot read {}: {reason}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        reason: io::Error,
    },
    /// A bracket, quote or comma is missing, or text follows the value.
    #[error("expected {expected} at {}", if rest.is_empty() { "the end".into() } else { format!("`{rest}`") })]
    Syntax {
        /// What should have come.
        expected: &'static str,
        /// The text from there on.
        rest: String,
    },
    /// A part of the text is no value of the type that its place calls for.
    #[error("{problem}, at {}", if rest.is_empty() { "the end".into() } else { format!("`{rest}`") })]
    Typed {
        /// What is wrong.
        problem: String,
        /// The text from that part on.
        rest: String,
    },
    /// A tuple is too long or too deep.
    #[error("a tuple has at most {MAX_TUPLE} items, and values nest at most {MAX_NESTING} deep")]
    TooLarge,
}

fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if File::open(path)?.take(MAX_FILE + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE {
        return Err(io::Error::other(format!("it is larger than the limit of {} MiB", MAX_FILE >> 20)));
    }
    Ok(bytes)
}

/// Reads one stack value.
///
/// | text | value |
/// |---|---|
/// | `12`, `-0xff`, `0b101`, `1_000`, `0.05ton`, `NaN` | integer |
/// | `true`, `false`, `null` | -1, 0, null |
/// | `0:83df…`, `EQCD…` | slice with a standard address |
/// | `x{AB_}`, `b{101}`, `x{AB}(x{CD}, x{})` | slice, with its references in parentheses |
/// | `b5ee9c72…`, `te6c…`, `@file` | cell from a bag of cells |
/// | `"text"` | cell with a snake string |
/// | `cell:…`, `slice:…`, `builder:…` | any of the three rows above, as that kind |
/// | `[1, [2, null]]` | tuple |
pub fn parse_argument(text: &str) -> Result<Entry, ArgumentError> {
    parse_argument_in(Path::new(""), text)
}

/// As [`parse_argument`], where the path after an `@` starts at `folder`.
pub fn parse_argument_in(folder: &Path, text: &str) -> Result<Entry, ArgumentError> {
    whole(folder, text, Reader::value)
}

/// Reads a cell in any form of [`parse_argument`]; a slice or an address gives the cell that holds it.
pub fn parse_cell(text: &str) -> Result<Cell, ArgumentError> {
    parse_cell_in(Path::new(""), text)
}

/// As [`parse_cell`], where the path after an `@` starts at `folder`.
pub fn parse_cell_in(folder: &Path, text: &str) -> Result<Cell, ArgumentError> {
    whole(folder, text, |reader| {
        reader.kind();
        reader.cell()
    })
}

/// Reads a raw (`0:hex`) or friendly (base64) address.
pub fn parse_address(text: &str) -> Result<StdAddr, ArgumentError> {
    StdAddr::from_str_ext(text.trim(), StdAddrFormat::any())
        .map(|(address, _)| address)
        .map_err(|reason| ArgumentError::Address { text: shortened(text), reason: reason.to_string() })
}

/// Reads an amount of nanotons: an integer, or a decimal number of coins such as `0.05ton`.
pub fn parse_coins(text: &str) -> Result<u128, ArgumentError> {
    integer(text.trim())?
        .filter(|amount| amount.bits() <= 120)
        .and_then(|amount| amount.try_into().ok())
        .ok_or_else(|| ArgumentError::Amount(shortened(text)))
}

fn whole<'a, T>(
    folder: &'a Path,
    text: &'a str,
    read: impl FnOnce(&mut Reader<'a>) -> Result<T, ArgumentError>,
) -> Result<T, ArgumentError> {
    let mut reader = Reader { folder, rest: text.trim(), nesting: 0 };
    let value = read(&mut reader)?;
    if reader.rest.is_empty() { Ok(value) } else { Err(reader.expected("the end")) }
}

pub(crate) fn shortened(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text.to_owned(),
    }
}

#[derive(Clone, Copy)]
enum Kind {
    Cell,
    Slice,
    Builder,
}

struct Reader<'a> {
    folder: &'a Path,
    rest: &'a str,
    nesting: usize,
}

impl<'a> Reader<'a> {
    fn expected(&self, expected: &'static str) -> ArgumentError {
        ArgumentError::Syntax { expected, rest: shortened(self.rest) }
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    /// The text up to the next delimiter. Outside brackets there is none, so that any path can follow `@`.
    fn peek_word(&self) -> &'a str {
        let end = self.rest.find([',', ']', ')']).filter(|_| self.nesting > 0);
        self.rest[..end.unwrap_or(self.rest.len())].trim_end()
    }

    fn kind(&mut self) -> Option<Kind> {
        [("cell:", Kind::Cell), ("slice:", Kind::Slice), ("builder:", Kind::Builder)]
            .into_iter()
            .find_map(|(prefix, kind)| self.eat(prefix).then_some(kind))
    }

    fn list<T>(
        &mut self,
        (close, expected): (&str, &'static str),
        item: impl Fn(&mut Self) -> Result<T, ArgumentError>,
    ) -> Result<Vec<T>, ArgumentError> {
        self.nesting += 1;
        let mut items = Vec::new();
        while !self.eat(close) {
            if self.nesting > MAX_NESTING || items.len() == MAX_TUPLE {
                return Err(ArgumentError::TooLarge);
            }
            if self.rest.is_empty() || !(items.is_empty() || self.eat(",")) {
                return Err(self.expected(expected));
            }
            items.push(item(self)?);
        }
        self.nesting -= 1;
        Ok(items)
    }

    fn value(&mut self) -> Result<Entry, ArgumentError> {
        if self.eat("[") {
            return self.list(("]", "`,` or `]`"), Self::value).map(Entry::tuple);
        }
        let word = self.peek_word();
        let scalar = match word {
            "null" => Some(Entry::null()),
            "true" | "false" => Some(Entry::boolean(word == "true")),
            "NaN" => Some(Entry::nan()),
            _ => integer(word)?.map(Entry::integer),
        };
        if let Some(scalar) = scalar {
            self.eat(word);
            return Ok(scalar);
        }
        let is_slice = word.starts_with("x{") || word.starts_with("b{") || looks_like_address(word);
        let kind = self.kind().unwrap_or(if is_slice { Kind::Slice } else { Kind::Cell });
        let cell = self.cell()?;
        Ok(match kind {
            Kind::Cell => Entry::cell(cell),
            Kind::Slice => Entry::slice(cell),
            Kind::Builder => Entry::builder_of(&cell)?,
        })
    }

    fn cell(&mut self) -> Result<Cell, ArgumentError> {
        let exotic = self.eat("exotic:");
        if exotic || self.rest.starts_with("x{") || self.rest.starts_with("b{") {
            return self.literal(exotic);
        }
        if let Some(quoted) = self.rest.strip_prefix('"') {
            let end = if self.nesting == 0 { quoted.rfind('"') } else { quoted.find('"') };
            let end = end.ok_or(ArgumentError::Syntax { expected: "a closing `\"`", rest: String::new() })?;
            self.rest = quoted[end + 1..].trim_start();
            return snake(&quoted.as_bytes()[..end]);
        }
        let word = self.peek_word();
        self.eat(word);
        if let Some(path) = word.strip_prefix('@') {
            let bytes = read_file(&self.folder.join(path))
                .map_err(|reason| ArgumentError::File { path: path.into(), reason })?;
            return read_boc(&bytes).map_err(|reason| ArgumentError::Boc { what: path.to_owned(), reason });
        }
        let boc = if looks_like_boc(word.as_bytes()) {
            read_boc(word.as_bytes())
        } else if looks_like_address(word) {
            return Ok(CellBuilder::build_from(parse_address(word)?)?);
        } else {
            return Err(ArgumentError::Unknown(shortened(word)));
        };
        boc.map_err(|reason| ArgumentError::Boc { what: format!("`{}`", shortened(word)), reason })
    }

    fn literal(&mut self, exotic: bool) -> Result<Cell, ArgumentError> {
        let end = self.rest.find('}').map_or(self.rest.len(), |brace| brace + 1);
        let text = &self.rest[..end];
        let mut builder = CellBuilder::new();
        for bit in bit_string(text).ok_or_else(|| ArgumentError::BitString(shortened(text)))? {
            builder.store_bit(bit)?;
        }
        self.eat(text);
        if self.eat("(") {
            for reference in self.list((")", "`,` or `)`"), Self::cell)? {
                builder.store_reference(reference)?;
            }
        }
        builder.set_exotic(exotic);
        Ok(builder.build()?)
    }
}

fn looks_like_address(word: &str) -> bool {
    let is_raw = word.split_once(':').is_some_and(|(workchain, _)| workchain.parse::<i64>().is_ok());
    // The first letter encodes the bounceable and test-only flags.
    let is_friendly = word.len() == 48 && word.starts_with(['E', 'U', 'k', '0']);
    is_raw || is_friendly
}

/// Fift's `x{..}` or `b{..}`. A final `_` removes the trailing zeros and the one before them.
fn bit_string(text: &str) -> Option<Vec<bool>> {
    let (base, digits) = text.strip_suffix('}')?.split_once('{')?;
    let width = match base {
        "x" => 4,
        "b" => 1,
        _ => return None,
    };
    let completed = digits.strip_suffix('_');
    let mut bits = Vec::new();
    for digit in completed.unwrap_or(digits).chars() {
        let digit = digit.to_digit(1 << width)?;
        bits.extend((0..width).rev().map(|bit| digit >> bit & 1 == 1));
    }
    if completed.is_some() {
        bits.truncate(bits.iter().rposition(|&bit| bit).unwrap_or(0));
    }
    Some(bits)
}

/// `None` if the word is not meant as a number.
fn integer(word: &str) -> Result<Option<BigInt>, ArgumentError> {
    let unsigned = word.strip_prefix(['-', '+']).unwrap_or(word);
    if !unsigned.starts_with(|first: char| first.is_ascii_digit()) {
        return Ok(None);
    }
    let digits = |digits: &str, radix| {
        let is_number = digits.chars().all(|digit| digit == '_' || digit.is_digit(radix));
        is_number.then(|| BigInt::parse_bytes(digits.as_bytes(), radix)).flatten()
    };
    let magnitude = if let Some(hex) = unsigned.strip_prefix("0x").or(unsigned.strip_prefix("0X")) {
        digits(hex, 16)
    } else if let Some(binary) = unsigned.strip_prefix("0b") {
        digits(binary, 2)
    } else if let Some(coins) = unsigned.strip_suffix("ton").filter(|_| !looks_like_address(word)) {
        let (whole, fraction) = coins.split_once('.').unwrap_or((coins, ""));
        let nanotons = digits(&format!("{whole}{fraction:0<NANOTON_DIGITS$}"), 10);
        let is_whole = fraction.len() <= NANOTON_DIGITS && !fraction.contains('_');
        Some(nanotons.filter(|_| is_whole).ok_or_else(|| ArgumentError::Amount(shortened(word)))?)
    } else {
        digits(unsigned, 10)
    };
    match magnitude.map(|magnitude| if word.starts_with('-') { -magnitude } else { magnitude }) {
        Some(value) if value.bits() > 257 || value.bitsize(true) > 257 => {
            Err(ArgumentError::IntegerTooLarge(shortened(word)))
        }
        value => Ok(value),
    }
}

/// Bytes in a chain of cells, as Tolk keeps a `string`.
pub(crate) fn snake(bytes: &[u8]) -> Result<Cell, ArgumentError> {
    let mut tail = None;
    for chunk in bytes.chunks(127).rev() {
        let mut builder = CellBuilder::from_raw_data(chunk, chunk.len() as u16 * 8)?;
        if let Some(next) = tail {
            builder.store_reference(next)?;
        }
        tail = Some(builder.build()?);
    }
    Ok(tail.unwrap_or_default())
}
