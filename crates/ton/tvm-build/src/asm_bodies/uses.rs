//! Where a program's Fift has the `asm` body of each function.
//!
//! The compilers paste a body as it is written, but put marks between its lines, and their optimizers may merge a line
//! such as `SWAP` with its neighbours. So a body is recognized by its *telling* lines, which are those that do not
//! assemble by themselves. A use reaches from the first of them to the last.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

use stackmark_tvm_asm::assemble;

use super::AsmFunction;
use crate::compiler::{Compiled, Language};
use crate::syntax::func;
use crate::syntax::tolk::{self, Kind};

/// The words of a line, up to its comment.
type Words<'a> = Vec<&'a str>;

/// Each function's name, with the indices of the lines of each use.
pub(super) fn by_function(compiled: &Compiled) -> Vec<(&str, Vec<Range<usize>>)> {
    let mut classifier = LineClassifier::default();
    let mut bodies: Vec<(&str, Vec<Words>)> = Vec::new();
    for AsmFunction { name, strings } in asm_functions(compiled) {
        let lines = strings.into_iter().flat_map(|string| string.split(['\n', '\r']));
        let telling: Vec<Words> = lines.filter_map(|line| classifier.telling(line)).collect();
        if !telling.is_empty() {
            bodies.push((name, telling));
        }
    }
    // One body may start with all of another.
    bodies.sort_by_key(|(_, telling)| Reverse(telling.len()));

    let numbered = compiled.fift.split('\n').enumerate();
    let (indices, telling): (Vec<usize>, Vec<Words>) =
        numbered.filter_map(|(index, line)| Some((index, classifier.telling(line)?))).unzip();
    let mut uses: Vec<_> = bodies.iter().map(|&(name, _)| (name, Vec::new())).collect();
    let mut next = 0;
    while next < telling.len() {
        let Some(found) = bodies.iter().position(|(_, body)| telling[next..].starts_with(body)) else {
            next += 1;
            continue;
        };
        let last = next + bodies[found].1.len() - 1;
        uses[found].1.push(indices[next]..indices[last] + 1);
        next = last + 1;
    }
    uses
}

/// Remembers which lines assemble by themselves.
#[derive(Default)]
struct LineClassifier<'a>(HashMap<Words<'a>, bool>);

impl<'a> LineClassifier<'a> {
    fn telling(&mut self, line: &'a str) -> Option<Words<'a>> {
        let words: Words = line.split_whitespace().take_while(|word| !word.starts_with("//")).collect();
        let assembles = || assemble(&format!("<{{ {line}\n}}>c")).is_ok();
        let is_plain = *self.0.entry(words.clone()).or_insert_with(assembles);
        (!is_plain).then_some(words)
    }
}

fn asm_functions(compiled: &Compiled) -> Vec<AsmFunction<'_>> {
    let read = match compiled.language {
        Language::Func => func::asm_functions,
        Language::Tolk => tolk_asm_functions,
    };
    compiled.sources.iter().flat_map(|source| read(&source.text)).collect()
}

/// A file that we cannot parse is reported when its map is made.
fn tolk_asm_functions(text: &str) -> Vec<AsmFunction<'_>> {
    let Ok(tree) = tolk::parse(text) else { return Vec::new() };
    let functions = tree.functions().filter(|function| function.body.kind == Kind::Asm);
    let read = |function: tolk::Function| {
        let start = function.receiver.unwrap_or(function.name).range.start;
        let strings = function.body.children.iter().map(|string| AsmFunction::unquoted(string.text(text)));
        AsmFunction { name: &text[start..function.name.range.end], strings: strings.collect() }
    };
    functions.map(read).collect()
}
