//! What can be proven wrong in a map of TVM code from the map's own texts and from the shape of the code.

mod func_types;
mod owners;
mod text;

use stackmark_map::target::Finding;
use stackmark_map::{Counted, Precision, SourceMap};

use super::Program;

pub(super) fn check(program: &Program, map: &SourceMap) -> Vec<Finding> {
    // These rules are those of our own maps of Tolk 1.4 and of FunC. A note tells of a map that was made in another way.
    let is_known_form = map.producer.language == "func" || map.precision == Precision::Expression;
    if !is_known_form || !map.notes.is_empty() || map.statements.is_empty() || map.is_listing() {
        return Vec::new();
    }
    let mut findings = text::check(map);
    findings.extend(owners::check(program, map));
    if map.producer.language == "func" {
        findings.extend(func_types::check(map).into_iter().map(|message| Finding { position: None, message }));
    }
    // These would take source out of coverage or count it under another name, and only C# has a use for them.
    for function in &map.functions {
        if function.counted != Counted::Whole || function.generic_name.is_some() || function.start.is_some() {
            findings.push(Finding {
                position: None,
                message: format!("`{}` is counted as no function on TVM is", function.name),
            });
        }
    }
    findings
}
