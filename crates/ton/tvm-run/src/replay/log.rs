//! The log that TON's own TVM writes.

use std::str::FromStr;

use stackmark_tvm_asm::parse_hash;
use tycho_types::cell::HashBytes;

/// What a log says of one step. Which parts it has depends on the log's verbosity.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LoggedStep<'a> {
    /// The byte at which its first line starts.
    pub start: usize,
    /// The stack before the step, in brackets.
    pub stack: Option<&'a str>,
    /// The cell's hash and the bit offset of the instruction. An implicit step has none.
    pub address: Option<(HashBytes, u16)>,
    /// The instruction, as TVM spells it. An invalid opcode has none.
    pub instruction: Option<&'a str>,
    /// The gas left after the step. Absent if TVM raised an exception, or ran out of gas, within it.
    pub gas_remaining: Option<i64>,
    /// The limit that the step set.
    pub new_gas_limit: Option<i64>,
    /// The exception that TVM itself raised in the step.
    pub raised: Option<i32>,
    /// The exit code, if an exception or a lack of gas ended the run here.
    pub exit_code: Option<i32>,
}

/// A log as the VM wrote it, from one that went through a test runner, a chat or a browser.
pub fn unpaste_log(pasted: &str) -> String {
    let mut log = String::with_capacity(pasted.len());
    for letter in pasted.chars() {
        match letter {
            '\n' | '\u{85}' | '\u{2028}' | '\u{2029}' => log.push('\n'),
            // Soft hyphens, marks of no width and marks of direction.
            '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}' => {}
            // Typography's hyphens, dashes and minus sign.
            '\u{2010}'..='\u{2015}' | '\u{2212}' => log.push('-'),
            _ if !letter.is_whitespace() => log.push(letter),
            _ if !log.ends_with(' ') => log.push(' '),
            _ => {}
        }
    }
    // Test runners print a log as a quoted string.
    log.replace("\\n' +\n", "\n").replace("\\n", "\n")
}

/// Reads the steps of a log, ignoring whatever else is in the text.
///
/// Lines may be indented or prefixed, as test runners print them.
pub fn parse_log(log: &str) -> Vec<LoggedStep<'_>> {
    let mut steps: Vec<LoggedStep> = Vec::new();
    let mut jumping = false;
    for line in log.lines().filter(|line| !line.contains("#DEBUG#")) {
        let new = LoggedStep { start: line.as_ptr().addr() - log.as_ptr().addr(), ..LoggedStep::default() };
        let after = |key| line.split_once(key).map(|(_, rest)| rest.trim());
        let started = steps.last().is_none_or(|step| step.instruction.is_some() || step.raised.is_some());
        if let Some(stack) = after("stack: [").and(after("stack:")) {
            steps.push(LoggedStep { stack: Some(stack), ..new });
        } else if let Some(address) = after("code cell hash:").and_then(parse_address) {
            // An implicit jump is followed by its target's address, which the next step then gives again.
            let is_target = std::mem::take(&mut jumping);
            match steps.last_mut() {
                Some(step) if !started => step.address = Some(address),
                Some(_) if is_target => {}
                _ => steps.push(LoggedStep { address: Some(address), ..new }),
            }
        } else if let Some(instruction) = after("execute ") {
            match steps.last_mut() {
                Some(step) if !started => step.instruction = Some(instruction),
                _ => steps.push(LoggedStep { instruction: Some(instruction), ..new }),
            }
            jumping = instruction == "implicit JMPREF";
        } else if let Some(step) = steps.last_mut() {
            let ended = after("terminating vm with exit code").and_then(number);
            step.exit_code = step.exit_code.or(ended).or(after("out-of-gas exception").map(|_| crate::OUT_OF_GAS));
            step.gas_remaining = after("gas remaining:").and_then(number).or(step.gas_remaining);
            step.new_gas_limit = after("changing gas limit to").and_then(number).or(step.new_gas_limit);
            step.raised = after("handling exception code").and_then(number).or(step.raised);
        }
    }
    steps
}

fn parse_address(text: &str) -> Option<(HashBytes, u16)> {
    let (hash, offset) = text.split_once(" offset:")?;
    Some((parse_hash(hash.trim()).ok()?, number(offset.trim())?))
}

/// The number that `text` starts with.
fn number<T: FromStr>(text: &str) -> Option<T> {
    text.split(|c: char| !c.is_ascii_digit() && c != '-').next()?.parse().ok()
}
