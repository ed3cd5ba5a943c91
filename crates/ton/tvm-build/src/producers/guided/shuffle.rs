//! Symbolic execution of the instructions that only move stack entries or push constants.
//!
//! These are all that a peephole optimizer merges and reorders across statements. Between two other instructions, the
//! values on the stack are a fixed set, so a value that is named at one point can be found at any other.

use stackmark_map::Constant;

use crate::producers::ranges::StackLocation;

/// What a stack entry holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Value<'a> {
    /// What lay so deep when the run of shuffles started.
    Initial(usize),
    /// An integer, in decimal.
    Integer(&'a str),
    /// The result of the run's n-th instruction that pushes something else.
    Pushed(usize),
}

/// The top of the stack, as deep as the run has reached.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stack<'a> {
    /// Bottom first.
    entries: Vec<Value<'a>>,
    /// How many of the initial entries have been reached.
    reached: usize,
    pub pushed: usize,
}

/// A stretch of shuffles and constants in one build, between two other instructions.
pub(crate) struct Run<'a> {
    /// The stack before each word, and after the last.
    pub stacks: Vec<Stack<'a>>,
    /// The code of each [`Value::Pushed`].
    pub pushed: Vec<&'a str>,
}

impl<'a> Run<'a> {
    /// A run of no words.
    pub fn new() -> Self {
        Self { stacks: vec![Stack::default()], pushed: Vec::new() }
    }

    /// How many words it has.
    pub fn len(&self) -> usize {
        self.stacks.len() - 1
    }

    pub fn last_stack(&self) -> &Stack<'a> {
        &self.stacks[self.len()]
    }

    /// Whether `value` is in an entry of the stack before the word `at`.
    pub fn holds(&self, at: usize, value: Value) -> bool {
        matches!(self.stacks[at].find(value), Some(StackLocation::Depth(_)))
    }

    /// Whether both runs make the same of the same stack.
    pub fn has_same_effect(&self, other: &Self) -> bool {
        self.pushed == other.pushed && self.last_stack().equals(other.last_stack())
    }
}

/// No instruction that a compiler writes names a deeper entry.
const DEEPEST: isize = 255;

impl<'a> Stack<'a> {
    /// The entry so deep below the top.
    pub fn at(&self, depth: usize) -> Value<'a> {
        match depth.checked_sub(self.entries.len()) {
            Some(below) => Value::Initial(self.reached + below),
            None => self.entries[self.entries.len() - 1 - depth],
        }
    }

    pub fn find(&self, value: Value) -> Option<StackLocation> {
        let depth = match value {
            Value::Initial(depth) if depth >= self.reached => self.entries.len() + depth - self.reached,
            Value::Integer(digits) if !self.entries.contains(&value) => {
                return Some(StackLocation::Constant(Constant::Integer(digits.to_owned())));
            }
            _ => self.entries.iter().position(|&entry| entry == value).map(|index| self.entries.len() - 1 - index)?,
        };
        Some(StackLocation::Depth(depth as u32))
    }

    /// Whether two runs from one stack have left the same.
    pub fn equals(&self, other: &Self) -> bool {
        (0..=self.entries.len().max(other.entries.len())).all(|depth| self.at(depth) == other.at(depth))
    }

    /// An instruction has pushed a value of its own, and touched nothing else.
    pub fn push_unknown(&mut self) {
        self.entries.push(Value::Pushed(self.pushed));
        self.pushed += 1;
    }

    /// Runs a line of Fift if it is a shuffle or pushes an integer, and tells whether it was.
    pub fn run(&mut self, code: &'a str) -> bool {
        let (operands, mnemonic) = code.rsplit_once(' ').unwrap_or(("", code));
        let is_decimal = |text: &str| text.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit());
        match mnemonic {
            "PUSHINT" if !operands.is_empty() && is_decimal(operands) => self.entries.push(Value::Integer(operands)),
            "TRUE" if operands.is_empty() => self.entries.push(Value::Integer("-1")),
            "FALSE" if operands.is_empty() => self.entries.push(Value::Integer("0")),
            _ => return numbers(operands).and_then(|numbers| self.shuffle(mnemonic, &numbers)).is_some(),
        }
        true
    }

    /// The operands are as Fift writes them, which for the `PU…` instructions is before their pushes.
    fn shuffle(&mut self, mnemonic: &str, operands: &[isize]) -> Option<()> {
        match (mnemonic, operands) {
            ("NOP", []) => self,
            ("DUP", []) => self.push(0),
            ("OVER", []) => self.push(1),
            ("DROP", []) => self.remove(1, 0),
            ("NIP", []) => self.remove(1, 1),
            ("2DROP", []) => self.remove(2, 0),
            ("SWAP", []) => self.swap(0, 1),
            ("ROT", []) => self.rotate(1, 2),
            ("-ROT" | "ROTREV", []) => self.rotate(2, 1),
            ("2SWAP", []) => self.rotate(2, 2),
            ("2DUP", []) => self.push(1).push(1),
            ("2OVER", []) => self.push(3).push(3),
            ("TUCK", []) => self.swap(0, 1).push(1),
            ("PUSH", &[i]) => self.push(i),
            ("POP", &[i]) => self.swap(0, i).remove(1, 0),
            ("BLKDROP", &[count]) => self.remove(count, 0),
            ("ROLL", &[count]) => self.rotate(1, count),
            ("-ROLL" | "ROLLREV", &[count]) => self.rotate(count, 1),
            ("XCHG", &[i, j]) => self.swap(i, j),
            ("XCHG2", &[i, j]) => self.swap(1, i).swap(0, j),
            ("XCPU", &[i, j]) => self.swap(0, i).push(j),
            ("PUXC", &[i, j]) => self.push_and_swap(i, j),
            ("PUSH2", &[i, j]) => self.push(i).push(j + 1),
            ("BLKSWAP", &[lower, upper]) => self.rotate(lower, upper),
            ("BLKDROP2", &[count, above]) => self.remove(count, above),
            ("BLKPUSH", &[count, i]) => (0..count).fold(self, |stack, _| stack.push(i)),
            ("REVERSE", &[count, above]) => {
                (0..count / 2).fold(self, |stack, i| stack.swap(above + i, above + count - 1 - i))
            }
            ("XCHG3", &[i, j, k]) => self.swap(2, i).swap(1, j).swap(0, k),
            ("XC2PU", &[i, j, k]) => self.swap(1, i).swap(0, j).push(k),
            ("XCPUXC", &[i, j, k]) => self.swap(1, i).push_and_swap(j, k),
            ("XCPU2", &[i, j, k]) => self.swap(0, i).push(j).push(k + 1),
            ("PUXC2", &[i, j, k]) => self.push(i).swap(0, 2).swap(1, j + 1).swap(0, k + 1),
            ("PUXCPU", &[i, j, k]) => self.push_and_swap(i, j).push(k + 1),
            ("PU2XC", &[i, j, k]) => self.push(i).swap(0, 1).push_and_swap(j + 1, k + 1),
            ("PUSH3", &[i, j, k]) => self.push(i).push(j + 1).push(k + 2),
            _ => return None,
        };
        Some(())
    }

    /// The top `count` entries, bottom first.
    fn top(&mut self, count: usize) -> &mut [Value<'a>] {
        let missing = count.saturating_sub(self.entries.len());
        self.entries.splice(..0, (self.reached..self.reached + missing).rev().map(Value::Initial));
        self.reached += missing;
        let start = self.entries.len() - count;
        &mut self.entries[start..]
    }

    fn push(&mut self, depth: isize) -> &mut Self {
        let value = self.top(depth.unsigned_abs() + 1)[0];
        self.entries.push(value);
        self
    }

    fn swap(&mut self, i: isize, j: isize) -> &mut Self {
        let (i, j) = (i.unsigned_abs(), j.unsigned_abs());
        self.top(i.max(j) + 1).swap(0, i.abs_diff(j));
        self
    }

    fn push_and_swap(&mut self, i: isize, j: isize) -> &mut Self {
        self.push(i).swap(0, 1).swap(0, j + 1)
    }

    fn rotate(&mut self, lower: isize, upper: isize) -> &mut Self {
        self.top(lower.unsigned_abs() + upper.unsigned_abs()).rotate_left(lower.unsigned_abs());
        self
    }

    fn remove(&mut self, count: isize, above: isize) -> &mut Self {
        self.rotate(count, above);
        self.entries.truncate(self.entries.len() - count.unsigned_abs());
        self
    }
}

/// Operands such as `3`, `s3`, `s(-1)` and `20 s()`.
fn numbers(operands: &str) -> Option<Vec<isize>> {
    let number = |token: &str| token.trim_matches(['s', '(', ')']).parse().ok().filter(|n| (-2..=DEEPEST).contains(n));
    operands.split_whitespace().filter(|&token| token != "s()").map(number).collect()
}

/// Whether a line of Fift is one instruction that pushes a constant and cannot fail.
pub(crate) fn pushes_constant(code: &str) -> bool {
    let (operand, mnemonic) = code.rsplit_once(' ').unwrap_or(("", code));
    match mnemonic {
        "PUSHNULL" | "NIL" | "NEWC" | "NEWDICT" => operand.is_empty(),
        "PUSHINT" | "PUSHSLICE" | "PUSHPOW2" | "PUSHPOW2DEC" | "PUSHNEGPOW2" => !operand.contains(' '),
        "PUSHREF" => operand.starts_with("<b ") && operand.ends_with("b>"),
        _ => false,
    }
}
