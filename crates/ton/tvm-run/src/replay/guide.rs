//! A replay that follows the official emulator's log where it would go another way by itself.
//!
//! After each step the engine has the log's stack, gas and exception, and is at the log's address; if that cannot be
//! had, the guide gives up. The engine still supplies what no log has: continuations and control registers.

use stackmark_tvm_asm::parse_hash;
use tycho_types::boc::Boc;
use tycho_types::cell::{Cell, HashBytes};
use tycho_vm::{GasConsumer, GasParams, SafeRc, Stack};

use super::context::same;
use super::{LoggedStep, Replay, parse_log};
use crate::{Engine, Entry, GasLimits, Invocation, OUT_OF_GAS, Outcome, Step};

/// Tuples nest no deeper than this in a log that is followed.
const MAX_NESTING: usize = 256;

/// The steps of an official run.
pub(crate) struct Guide {
    steps: Vec<Guidance>,
    exit_code: i32,
    gas_limit: u64,
    /// Whether the engine has the log's values by itself, at every step.
    pub confirms: bool,
}

struct Guidance {
    /// Before the step. Absent if its line is cut, as it is whenever `try` has c7, and so the configuration, there.
    stack: Option<String>,
    address: Option<(HashBytes, u16)>,
    raised: Option<i32>,
    /// Consumed by the end of the step, if the log tells.
    gas: Option<u64>,
}

/// A step that was taken.
pub(crate) struct Taken {
    pub step: Step,
    /// Consumed so far.
    pub gas: u64,
    /// Whether the engine had to be put right, so that the step would not go the same way again.
    pub corrected: bool,
}

impl Guide {
    /// A guide from the fullest kind of log, if following it ends as the official run did. Otherwise, why not.
    pub fn new(log: &str, replay: &Replay, invocation: &Invocation) -> Result<Self, String> {
        Ok(Self::followed(log, replay, invocation)?.0)
    }

    /// As [`Self::new`], with the outcome that following it gives.
    pub fn followed(log: &str, replay: &Replay, invocation: &Invocation) -> Result<(Self, Outcome), String> {
        let verdict = replay.verdict.ok_or("there is no official outcome")?;
        let logged = parse_log(log);
        let counted = logged.iter().map(|step| 1 + u64::from(step.raised.is_some())).sum::<u64>();
        if !log.starts_with("stack:") || verdict.steps.is_some_and(|steps| counted + 1 < steps) {
            return Err("the official log is cut: the emulator keeps only its last 32 MiB".into());
        }
        let mut gas_limit = replay.gas_limit;
        let mut base = gas_limit.saturating_add(invocation.gas.credit);
        let guidance = |step: &LoggedStep| {
            if let Some(limit) = step.new_gas_limit {
                (base, gas_limit) = (limit.max(0) as u64, limit.max(0) as u64);
            }
            let gas = step.gas_remaining.and_then(|remaining| base.checked_add_signed(remaining.checked_neg()?));
            let stack = step.stack.filter(|stack| stack.ends_with(" ]")).map(str::to_owned);
            Guidance { stack, address: step.address, raised: step.raised, gas }
        };
        let mut steps: Vec<_> = logged.iter().map(guidance).collect();
        if let Some(last) = steps.last_mut() {
            last.gas = last.gas.or(verdict.gas);
        }
        let mut guide = Self { steps, exit_code: verdict.exit_code, gas_limit, confirms: false };
        let outcome = guide.follow(invocation)?;
        match replay.difference(&outcome) {
            None => Ok((guide, outcome)),
            Some(difference) => Err(format!("even with the official log: {difference}")),
        }
    }

    fn follow(&mut self, invocation: &Invocation) -> Result<Outcome, String> {
        let mut engine = self.engine(invocation, invocation.root().clone());
        let lost = |index| format!("the official log cannot be followed past step {index}");
        let mut gas = 0;
        self.confirms = same(&Entry::tuple(engine.stack()).0, &Entry::tuple(Engine::new(invocation).stack()).0);
        for index in 0..self.steps.len() {
            let taken = self.step(index, gas, &mut engine).ok_or_else(|| lost(index))?;
            // The last step always counts as corrected.
            self.confirms &= !taken.corrected || index + 1 == self.steps.len();
            gas = taken.gas;
        }
        let raised = self.steps.iter().filter(|step| step.raised.is_some()).count();
        let steps = (self.steps.len() + raised + usize::from(self.exit_code == OUT_OF_GAS)) as u64;
        Ok(Outcome { gas, steps, ..engine.outcome().ok_or_else(|| lost(self.steps.len()))? })
    }

    /// An engine for `root`, with the log's first stack. Only the log says when its gas runs out.
    pub fn engine(&self, invocation: &Invocation, root: Cell) -> Engine {
        const AMPLE: u64 = 1 << 60;
        let gas = GasLimits { limit: AMPLE, max: AMPLE, ..invocation.gas };
        let mut engine = Engine::with_root(&Invocation { gas, ..invocation.clone() }, root);
        if let Some(stack) = self.steps.first().and_then(|first| first.stack.as_ref()) {
            adopt_stack(stack, &mut engine);
        }
        engine
    }

    /// Takes the step that has `index` steps and `gas` behind it.
    pub fn step(&self, index: usize, gas: u64, engine: &mut Engine) -> Option<Taken> {
        let (this, next) = (self.steps.get(index)?, self.steps.get(index + 1));
        let vm = &engine.vm;
        let (before, steps, meter) = ((vm.code.clone(), vm.stack.clone(), vm.cr.clone()), vm.steps, engine.gas());
        let committed = vm.committed_state.as_ref().map(|state| (state.c4.clone(), state.c5.clone()));
        let mut step = engine.step()?;
        let starved = next.is_none() && self.exit_code == OUT_OF_GAS;
        // An exception that TVM raises counts as a step of its own; one that the code throws does not.
        let raised = step.exception.filter(|_| engine.vm.steps == steps + 2);

        let mut corrected = raised != this.raised || starved;
        if corrected {
            let vm = &mut engine.vm;
            ((vm.code, vm.stack, vm.cr), engine.exit_code, step.exception) = (before, None, this.raised);
            vm.committed_state = committed.map(|(c4, c5)| tycho_vm::CommittedState { c4, c5 });
            if let Some(code) = this.raised {
                let flow = vm.throw_exception_with_arg(code, Stack::make_zero()).ok()?;
                engine.exit_code = (flow != 0).then_some(!flow);
            } else if let Some(next) = next {
                let range = vm.code.range_mut();
                let length = next.address.map_or(Some(range.size_bits()), |to| to.1.checked_sub(range.offset_bits()));
                range.skip_first(length?, 0).ok()?;
            }
        }
        let gas = this.gas.unwrap_or(gas + engine.gas().saturating_sub(meter)).max(gas);
        if let Some(next) = next {
            let adopted = next.stack.as_ref().map_or(Some(false), |stack| adopt_stack(stack, engine))?;
            // The stack may then have been wrong for some steps already.
            if adopted && this.stack.is_none() {
                return None;
            }
            corrected |= adopted;
            let code = &engine.vm.code;
            let address = (*code.cell().repr_hash(), code.range().offset_bits());
            // Only newer emulators log the address of an implicit step.
            let is_there = next.address.map_or(code.range().is_data_empty(), |logged| logged == address);
            return (engine.exit_code.is_none() && is_there).then_some(Taken { step, gas, corrected });
        }
        if starved {
            engine.exit_code = Some(OUT_OF_GAS);
            engine.vm.stack = SafeRc::new(Stack::with_items(vec![Entry::integer(gas).into()]));
        }
        let (limit, credit) = (self.gas_limit, engine.vm.gas.credit());
        let parameters = GasParams { max: limit, limit, credit, price: 1 };
        engine.vm.gas = GasConsumer::with_libraries(parameters, engine.vm.gas.libraries());
        engine.exit_code.map(|_| Taken { step, gas, corrected: true })
    }
}

/// Makes the engine's stack the one that `text` shows, and tells whether it was another.
fn adopt_stack(text: &str, engine: &mut Engine) -> Option<bool> {
    let mut reader = StackReader { rest: text.strip_prefix('[')?, changed: false };
    let stack = reader.items(']', &engine.stack(), 0)?;
    if reader.changed {
        engine.vm.stack = SafeRc::new(stack.into_iter().map(Into::into).collect());
    }
    Some(reader.changed)
}

/// Reads a logged stack beside the engine's own, which supplies what the log only hints at.
struct StackReader<'a> {
    rest: &'a str,
    changed: bool,
}

impl StackReader<'_> {
    fn take(&mut self, token: char) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn items(&mut self, end: char, own: &[Entry], nesting: usize) -> Option<Vec<Entry>> {
        let mut items = Vec::new();
        while !self.take(end) {
            items.push(self.entry(own.get(items.len()), nesting + 1)?);
        }
        self.changed |= items.len() != own.len();
        Some(items)
    }

    fn entry(&mut self, own: Option<&Entry>, nesting: usize) -> Option<Entry> {
        if nesting > MAX_NESTING {
            return None;
        }
        let logged = if self.take('[') {
            // TVM writes every list in parentheses, but Acton's traces have brackets for both.
            match own.and_then(list_items) {
                Some(items) => list_of(self.items(']', &items, nesting)?),
                None => {
                    let own = own.and_then(Entry::items);
                    self.changed |= own.is_none();
                    return self.items(']', &own.unwrap_or_default(), nesting).map(Entry::tuple);
                }
            }
        } else if self.take('(') {
            let pairs = std::iter::successors(own.and_then(Entry::items), |pair| pair.get(1)?.items());
            list_of(self.items(')', &pairs.filter_map(|pair| pair.first().cloned()).collect::<Vec<_>>(), nesting)?)
        } else {
            self.atom(own)?
        };
        match own.filter(|own| same(&own.0, &logged.0)) {
            Some(own) => Some(own.clone()),
            None => {
                self.changed = true;
                Some(logged)
            }
        }
    }

    fn atom(&mut self, own: Option<&Entry>) -> Option<Entry> {
        let mut depth = 0_usize;
        let text = self.rest.trim_start();
        let length = text.find(|c| {
            depth = (depth + usize::from(c == '{')).saturating_sub(usize::from(c == '}'));
            depth == 0 && matches!(c, ' ' | ']' | ')')
        })?;
        let (atom, rest) = text.split_at(length);
        self.rest = rest;
        let Some((kind, inside)) = atom.strip_suffix('}').and_then(|atom| atom.split_once('{')) else {
            return if atom == "NaN" {
                Some(Entry::nan())
            } else {
                atom.parse::<num_bigint::BigInt>().ok().map(Entry::integer)
            };
        };
        let has_hash = |cell: &Cell| parse_hash(inside) == Ok(*cell.repr_hash());
        match (kind, Boc::decode_hex(inside)) {
            ("C", Ok(cell)) => Some(Entry::cell(cell)),
            ("CS", Ok(cell)) => Some(Entry::slice(cell)),
            ("BC", Ok(cell)) => Entry::builder_of(&cell).ok(),
            // In the tail of a list, the log abbreviates.
            ("C", Err(_)) => own.filter(|own| own.as_cell().is_some_and(has_hash)).cloned(),
            ("CS", Err(_)) if inside.starts_with("Cell{") => own.filter(|own| has_bits(own, inside)).cloned(),
            ("Cont", _) => own.filter(|own| own.0.as_cont().is_some()).cloned(),
            _ => own.cloned(),
        }
    }
}

fn list_of(items: Vec<Entry>) -> Entry {
    items.into_iter().rfold(Entry::null(), |tail, head| Entry::tuple([head, tail]))
}

/// The items of a chain of pairs that ends in null.
fn list_items(list: &Entry) -> Option<Vec<Entry>> {
    let (mut items, mut rest) = (Vec::new(), list.clone());
    loop {
        let [head, tail] = <[Entry; 2]>::try_from(rest.items()?).ok()?;
        items.push(head);
        if same(&tail.0, &Entry::null().0) {
            return Some(items);
        }
        rest = tail;
    }
}

/// Whether a slice has the bits of one that is logged as `Cell{0008c0ffee00} bits: 8..24; refs: 0..0`.
fn has_bits(own: &Entry, logged: &str) -> bool {
    /// Two bytes describe the cell before its data.
    const DESCRIPTOR_DIGITS: usize = 4;
    let compare = || {
        let (digits, ranges) = logged.strip_prefix("Cell{")?.split_once('}')?;
        let (from, to) = ranges.split_once("bits:")?.1.split_once(';')?.0.trim().split_once("..")?;
        let (from, to, own) = (from.parse::<u16>().ok()?, to.parse::<u16>().ok()?, own.as_slice()?);
        let logged_bit = |bit: u16| {
            let digit = char::from(*digits.as_bytes().get(DESCRIPTOR_DIGITS + usize::from(bit / 4))?).to_digit(16)?;
            Some(digit & (8 >> (bit % 4)) != 0)
        };
        let has_length = to.checked_sub(from) == Some(own.size_bits());
        Some(has_length && (from..to).all(|bit| logged_bit(bit) == own.get_bit(bit - from).ok()))
    };
    compare() == Some(true)
}
