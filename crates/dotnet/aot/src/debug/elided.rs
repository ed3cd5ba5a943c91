//! The steps that optimized IL lacks.
//!
//! A `switch` statement on a plain variable computes nothing before its hidden tests, so Roslyn gives it no sequence
//! point. Its source is then found before the first step of its sections.

use std::ops::Range;

use stackmark_cil::{IlOffset, Instruction, Usage, Variable};

use super::decisions::count_ways;

const KEYWORD: &str = "switch";

/// Where the tests of such a statement would start: at the last of some hidden `points` that has a test before `end`.
/// Those of a state machine's `state` do not count.
pub fn tests_among(
    points: &[IlOffset],
    end: IlOffset,
    code: &[Instruction],
    state: Option<Variable>,
) -> Option<IlOffset> {
    let index_of = |offset: IlOffset| code.partition_point(|instruction| instruction.offset < offset);
    let mut end = index_of(end);
    for &point in points.iter().rev() {
        let own = &code[index_of(point)..end];
        let loaded = own.first().and_then(Instruction::variable);
        if loaded.is_some_and(|(variable, usage)| usage != Usage::Store && Some(variable) != state)
            && own.iter().any(|instruction| count_ways(instruction) > 1)
        {
            return Some(point);
        }
        end = index_of(point);
    }
    None
}

/// The bytes of `switch (…)` in the source between two steps, if the later step is in one of its sections.
pub fn header_in(gap: &str) -> Option<Range<usize>> {
    let has_subject = |&(at, _): &(usize, &str)| gap[at + KEYWORD.len()..].trim_start().starts_with('(');
    let (start, _) = gap.rmatch_indices(KEYWORD).find(has_subject)?;
    let (header, sections) = gap[start..].split_once('{')?;
    let end = start + header.rfind(')')? + 1;
    let mut depth = 1;
    for character in sections.chars() {
        depth += i32::from(character == '{') - i32::from(character == '}');
        if depth == 0 {
            return None;
        }
    }
    Some(start..end)
}
