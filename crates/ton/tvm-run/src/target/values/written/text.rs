//! A place in the text of a typed value.

use crate::ArgumentError;
use crate::argument::shortened;

/// The words that a colon ties to the data after them.
const PREFIXES: [&str; 5] = ["cell", "slice", "builder", "exotic", "external"];
const HASH_DIGITS: usize = 64;

/// Why the text is no value of a type.
pub(super) struct Refusal<'t> {
    pub problem: String,
    /// The text from the part that is wrong.
    pub rest: &'t str,
    /// How much was still unread when that was found. Of several readings, the one that got furthest was meant.
    pub unread: usize,
}

impl From<Refusal<'_>> for ArgumentError {
    fn from(Refusal { problem, rest, .. }: Refusal<'_>) -> Self {
        Self::Typed { problem, rest: shortened(rest) }
    }
}

pub(super) type Read<'t, T> = Result<T, Refusal<'t>>;

/// The text that is left, which never starts with a blank.
#[derive(Clone, Copy)]
pub(super) struct Text<'t>(pub &'t str);

impl<'t> Text<'t> {
    pub fn refuse(self, problem: impl ToString) -> Refusal<'t> {
        self.refuse_from(self, problem)
    }

    /// Refuses a value that began at `start` and has been read.
    pub fn refuse_from(self, start: Self, problem: impl ToString) -> Refusal<'t> {
        Refusal { problem: problem.to_string(), rest: start.0, unread: self.0.len() }
    }

    pub fn take(&mut self, length: usize) -> &'t str {
        let (taken, rest) = self.0.split_at(length);
        self.0 = rest.trim_start();
        taken
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let is_there = self.0.starts_with(token);
        if is_there {
            self.take(token.len());
        }
        is_there
    }

    /// As [`Self::eat`], unless that is only the start of a longer name.
    pub fn eat_name(&mut self, name: &str) -> bool {
        self.0.strip_prefix(name).is_some_and(|after| !after.starts_with(is_in_name)) && self.eat(name)
    }

    pub fn expect(&mut self, token: &str) -> Read<'t, ()> {
        if self.eat(token) { Ok(()) } else { Err(self.refuse(format_args!("expected `{token}`"))) }
    }

    /// Takes `as NAME`, if the value ends with that.
    pub fn eat_cast(&mut self, name: &str) -> bool {
        let mut after = *self;
        let is_there = after.eat_name("as") && after.eat(name) && after.is_at_end_of_value();
        if is_there {
            *self = after;
        }
        is_there
    }

    pub fn is_at_end_of_value(self) -> bool {
        self.0.is_empty() || self.0.starts_with([',', ':', ')', ']', '}'])
    }

    /// Takes the comma after an item of a list, which the last may lack.
    pub fn end_item(&mut self, closing: &str) -> Read<'t, ()> {
        match self.eat(",") || self.0.starts_with(closing) {
            true => Ok(()),
            false => Err(self.refuse(format_args!("expected `,` or `{closing}`"))),
        }
    }

    /// The name of the struct whose literal starts here, with any type arguments.
    pub fn struct_name(self) -> Option<&'t str> {
        let (name, _) = self.0.split_once('{')?;
        let head = name.split_once('<').map_or(name.trim_end(), |(head, _)| head);
        let is_name = head.chars().all(is_in_name) && head.starts_with(|first: char| !first.is_ascii_digit());
        // These two open strings of bits.
        (is_name && !matches!(name, "x" | "b")).then(|| name.trim_end())
    }

    /// Takes a value in the untyped notation, without reading it.
    pub fn raw(&mut self) -> &'t str {
        let (mut depth, mut is_quoted, mut is_path) = (0_usize, false, false);
        for (at, character) in self.0.char_indices() {
            let (before, after) = (&self.0[..at], &self.0[at + character.len_utf8()..]);
            match character {
                '"' => is_quoted = !is_quoted,
                _ if is_quoted => {}
                '@' => is_path = true,
                '(' | '[' | '{' => depth += 1,
                ')' | ']' | '}' if depth > 0 => depth -= 1,
                _ if depth > 0 => {}
                ':' if is_path || PREFIXES.iter().any(|word| before.ends_with(word)) => {}
                ':' if is_raw_address(before, after) => {}
                ',' | ':' | ')' | ']' | '}' => return self.take(at).trim_end(),
                _ if character.is_whitespace() && !is_path => return self.take(at),
                _ => {}
            }
        }
        self.take(self.0.len())
    }

    /// Takes a string with escapes, if one starts here, and gives what is between its quotes.
    pub fn quoted(&mut self) -> Option<&'t str> {
        let mut inside = self.0.strip_prefix('"')?.char_indices();
        while let Some((at, character)) = inside.next() {
            match character {
                '\\' => _ = inside.next(),
                '"' => return Some(&self.take(at + 2)[1..=at]),
                _ => {}
            }
        }
        None
    }
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

/// Whether the colon between these is that of an address, and not the one after a map's key.
fn is_raw_address(before: &str, after: &str) -> bool {
    let workchain = before.rsplit(':').next().unwrap_or(before);
    workchain.parse::<i8>().is_ok() && after.bytes().take_while(u8::is_ascii_hexdigit).count() == HASH_DIGITS
}
