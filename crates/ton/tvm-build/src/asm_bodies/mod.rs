//! `asm` bodies that only the official Fift can assemble.
//!
//! A body may hold any Fift program, and our assembler knows the part of Fift that contracts are seen to use. For any
//! other body the official Fift assembles the whole text once more, and tells what each use of the body added to its
//! block. Those bits then stand in for the body's lines. The result must still have the official hash, like any other.

mod probes;
mod uses;

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use stackmark_tvm_asm::assemble;

use crate::compiler::{Compiled, Error};
pub(crate) use probes::PROBES;

/// A function whose `asm` body our assembler does not take.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct OfficialBody {
    function: String,
    /// What our assembler said of it.
    problem: String,
    uses: Vec<Use>,
}

/// One place where the compiler pasted a body.
#[derive(Clone, Debug, Deserialize, Serialize)]
struct Use {
    /// Indices into the lines of the program's Fift.
    lines: Range<usize>,
    /// One line of Fift that appends what the official Fift appended there.
    bits: String,
}

/// A function with an `asm` body, as a source declares it.
pub(crate) struct AsmFunction<'a> {
    pub name: &'a str,
    /// The string literals of its body, without their quotes.
    pub strings: Vec<&'a str>,
}

impl AsmFunction<'_> {
    /// What is between the single or triple quotes of a literal.
    pub fn unquoted(literal: &str) -> &str {
        let within = |quotes| literal.strip_prefix(quotes)?.strip_suffix(quotes);
        within("\"\"\"").or_else(|| within("\"")).unwrap_or(literal)
    }
}

impl OfficialBody {
    pub(crate) fn note(&self) -> String {
        let Self { function, problem, .. } = self;
        format!(
            "the `asm` body of `{function}` was assembled by the official Fift, as ours does not take it: {problem}"
        )
    }
}

/// Finds the bodies that keep us from assembling `compiled`, and gets their bits. There are none if something else
/// does.
///
/// `run_fift` runs a script in the official Fift, and gives the message that it aborts with.
pub(crate) fn assemble_officially(
    compiled: &Compiled,
    run_fift: impl FnOnce(&str) -> Result<String, Error>,
) -> Result<Vec<OfficialBody>, Error> {
    let Some(mut bodies) = unassembled(compiled).filter(|bodies| !bodies.is_empty()) else { return Ok(Vec::new()) };
    let uses = bodies.iter().flat_map(|body| &body.uses);
    let script = probes::script(&compiled.fift, uses.map(|it| &it.lines));
    let mut reported = probes::read(&run_fift(&script)?).unwrap_or_default();
    for Use { lines, bits } in bodies.iter_mut().flat_map(|body| &mut body.uses) {
        let Some(appended) = reported.remove(&lines.start) else { return Ok(Vec::new()) };
        *bits = appended;
    }
    Ok(bodies)
}

/// Leaves out the body at each error, until the rest assembles. Their uses have no bits yet.
fn unassembled(compiled: &Compiled) -> Option<Vec<OfficialBody>> {
    let mut candidates = uses::by_function(compiled);
    let mut bodies = Vec::new();
    while let Err(error) = assemble(&with_bits(&compiled.fift, &bodies)) {
        let line = error.line as usize - 1;
        let failing = candidates.iter().position(|(_, uses)| uses.iter().any(|lines| lines.contains(&line)))?;
        let (function, uses) = candidates.swap_remove(failing);
        bodies.push(OfficialBody {
            function: function.to_owned(),
            problem: error.kind.to_string(),
            uses: uses.into_iter().map(|lines| Use { lines, bits: String::new() }).collect(),
        });
    }
    Some(bodies)
}

/// `fift` with the bits of `bodies` in place of their text. Every line keeps its number, and every mark its line.
pub(crate) fn with_bits<'a>(fift: &'a str, bodies: &[OfficialBody]) -> Cow<'a, str> {
    /// Appends nothing, but is a word of code, so that what a mark says of the stack does not hold past it.
    const NO_BITS: &str = "x{} s,";
    if bodies.is_empty() {
        return fift.into();
    }
    let mut text: Vec<&str> = fift.split('\n').collect();
    for Use { lines, bits } in bodies.iter().flat_map(|body| &body.uses) {
        let code = text.get_mut(lines.clone()).unwrap_or_default().iter_mut().filter(|line| !is_mark(line));
        for (index, line) in code.enumerate() {
            *line = if index == 0 { bits } else { NO_BITS };
        }
    }
    text.join("\n").into()
}

/// Tolk writes each mark on a line of its own.
fn is_mark(line: &str) -> bool {
    line.split_whitespace().nth(1).is_some_and(|word| word.starts_with("MARK_"))
}
