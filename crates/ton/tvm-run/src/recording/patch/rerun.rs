//! Going through a recording's executions in order, with the patched run kept beside them.
//!
//! A first message, a tick, a tock or a get method happens as it was recorded, on the account as the patched run has left
//! it. Any other recorded execution happens only if the patched run sends a message like its own.

use rustc_hash::{FxHashMap, FxHashSet};
use tycho_types::cell::{Cell, HashBytes};

use super::account::{Twins, last_times};
use super::chain::{Chain, Expected, Likeness, NewMessage, Route};
use super::ending::Ending;
use super::worlds::{Known, Worlds};
use super::{Address, Patch, PatchedEntry, PatchedRun, Source};
use crate::recording::{Cause, Kind, Recording, RecordingError, Summary};
use crate::replay::{Call, Case, GetCall, Message, Official, Replay, Trigger};

/// The most transactions that a chain may gain. Two contracts can answer each other until their money runs out.
const MAX_ADDED: usize = 1000;

const INEXACT: &str =
    "the recorded execution does not replay exactly, so not every difference need come from the patch";
const OVERWRITTEN: &str =
    "its account was changed from outside the recorded messages, which undoes what the patch had done to it before";
const MISSED: &str = "its account lacks an earlier message of the patched run, which could not be delivered";

type Result<T> = std::result::Result<T, RecordingError>;

/// The recording as it would be with a patch. Adds to `reached` each replaced code that an execution could run.
pub(in crate::recording) fn rerun(
    recording: &Recording,
    patch: &Patch,
    reached: &mut FxHashSet<HashBytes>,
) -> Result<Recording> {
    let mut rerun = Rerun::new(recording, patch, reached);
    for index in 0..recording.summaries.len() {
        let case = recording.case(index)?;
        match &case.call {
            Call::Get(call) => rerun.get_method(index, &case, call)?,
            Call::Transaction { account, .. } => rerun.transaction(index, &case, account)?,
        }
    }
    let Rerun { summaries, origins, entries, .. } = rerun;
    Ok(recording.patched(
        summaries,
        &origins,
        PatchedRun { recorded: recording.clone(), patch: patch.clone(), entries },
    ))
}

struct Rerun<'a> {
    recording: &'a Recording,
    patch: &'a Patch,
    reached: &'a mut FxHashSet<HashBytes>,
    /// For each recorded execution, the one that starts its chain.
    starts: Vec<usize>,
    /// For each, those that its messages started.
    receivers: Vec<Vec<usize>>,
    /// The recorded transactions of each chain, and of each account.
    in_chain: FxHashMap<usize, Vec<usize>>,
    of_account: FxHashMap<Address, Vec<usize>>,
    /// By test file.
    worlds: FxHashMap<Option<&'a str>, Worlds>,
    /// By the execution that starts it.
    chains: FxHashMap<usize, Chain>,

    // The patched run so far.
    summaries: Vec<Summary>,
    /// The recorded execution whose test each belongs to.
    origins: Vec<usize>,
    entries: Vec<PatchedEntry>,
}

/// A recorded execution, run again with the inputs that the patched run gives it.
struct Repeated {
    recorded: Ending,
    /// Absent if it ends as the recorded one did.
    patched: Option<Ending>,
}

impl<'a> Rerun<'a> {
    fn new(recording: &'a Recording, patch: &'a Patch, reached: &'a mut FxHashSet<HashBytes>) -> Self {
        let (mut starts, mut receivers) = (Vec::new(), vec![Vec::new(); recording.summaries.len()]);
        let (mut in_chain, mut of_account): (FxHashMap<_, Vec<_>>, FxHashMap<_, Vec<_>>) = Default::default();
        for (index, summary) in recording.summaries.iter().enumerate() {
            let sender = summary.cause.map(|cause| cause.execution as usize);
            starts.push(sender.map_or(index, |sender| starts[sender]));
            if let Some(sender) = sender {
                receivers[sender].push(index);
            }
            if !matches!(summary.kind, Kind::Get(_)) {
                in_chain.entry(starts[index]).or_default().push(index);
                of_account.entry(summary.address).or_default().push(index);
            }
        }
        let (worlds, chains, summaries, origins, entries) = Default::default();
        Self {
            recording,
            patch,
            reached,
            starts,
            receivers,
            in_chain,
            of_account,
            worlds,
            chains,
            summaries,
            origins,
            entries,
        }
    }

    fn test_file(&self, index: usize) -> Option<&'a str> {
        let recording = self.recording;
        recording.summaries[index].test.map(|test| recording.tests[test as usize].file.as_str())
    }

    /// The worlds of a recorded execution's test file.
    fn worlds(&mut self, index: usize) -> &mut Worlds {
        self.worlds.entry(self.test_file(index)).or_default()
    }

    /// The account that a recorded transaction found.
    fn account_before(&self, index: usize) -> Result<Option<Cell>> {
        Ok(match self.recording.case(index)?.call {
            Call::Transaction { account, .. } => Some(account),
            Call::Get(_) => None,
        })
    }

    fn get_method(&mut self, index: usize, case: &Case, call: &GetCall) -> Result<()> {
        let call = match self.worlds(index).of_call(call) {
            Some(twins) => twins.patched_call(call),
            None => Some(call.clone()),
        };
        if let Some(call) = call {
            self.repeat(index, case, Call::Get(call), None, Vec::new())?;
        }
        Ok(())
    }

    fn transaction(&mut self, index: usize, case: &Case, found: &Cell) -> Result<()> {
        let (start, address) = (self.starts[index], self.recording.summaries[index].address);
        let mut chain = match self.chains.remove(&start) {
            Some(chain) => chain,
            None => self.start_chain(index, case)?,
        };
        while let Some(message) = chain.take_ahead_of(index) {
            self.deliver(index, &mut chain, message)?;
        }

        let (before, gap) = match self.worlds(index).get(chain.world, address) {
            Some(Known::Both(twins)) => {
                twins.caught_up(found).map_or((found.clone(), Some(OVERWRITTEN)), |it| (it, None))
            }
            Some(Known::MissedMessage) => (found.clone(), Some(MISSED)),
            None => (found.clone(), None),
        };
        let expected = chain.take_expected(index);
        let after = if expected.is_some() || start == index {
            let (cause, message) = expected.map_or((None, None), |it| (Some(it.cause), it.message));
            let call = with_inputs(&case.call, before.clone(), message);
            let repeated = self.repeat(index, case, call, cause, Vec::from_iter(gap.map(str::to_owned)))?;
            self.send_on(index, &mut chain, &repeated)?;
            let recorded = account_after(case, &repeated.recorded).unwrap_or_else(|| found.clone());
            let patched = match &repeated.patched {
                Some(ending) => ending.receipt().map_or(before, |receipt| receipt.account.clone()),
                None => recorded.clone(),
            };
            Twins { recorded, patched }
        } else {
            let recorded = account_after(case, &Ending::of(Replay::new(case)?)).unwrap_or_else(|| found.clone());
            Twins { recorded, patched: before }
        };
        self.worlds(index).set(chain.world, address, Known::Both(after));

        while let Some(message) = chain.take_due() {
            self.deliver(index, &mut chain, message)?;
        }
        if let Some(time) = logical_time(case) {
            self.worlds(index).reach(chain.world, time);
        }
        if self.in_chain[&start].last() != Some(&index) {
            self.chains.insert(start, chain);
        }
        Ok(())
    }

    fn start_chain(&mut self, start: usize, case: &Case) -> Result<Chain> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        for &index in &self.in_chain[&start] {
            let address = self.recording.summaries[index].address;
            if seen.insert(address) {
                found.extend(self.account_before(index)?.map(|account| (address, account)));
            }
        }
        Ok(Chain::new(self.worlds(start).enter(logical_time(case), &found)))
    }

    /// Adds the counterpart of a recorded execution, which now gets `call`.
    fn repeat(
        &mut self,
        index: usize,
        case: &Case,
        call: Call,
        cause: Option<Cause>,
        mut gaps: Vec<String>,
    ) -> Result<Repeated> {
        let recorded = Ending::of(self.recording.replay(index)?);
        let reaching: Vec<HashBytes> = self.patch.reaching(&recorded.replay).copied().collect();
        let mut summary = self.recording.summaries[index].clone();
        let mut is_as_recorded = call == case.call;
        if is_as_recorded && !(reaching.is_empty() && self.patch.libraries.is_empty()) {
            let patched = Ending::of(self.patch.replay(case)?);
            // The official outcome also holds for other code, but only if we get that outcome with both.
            is_as_recorded = patched.is_like(&recorded) && (patched.code() == recorded.code() || recorded.is_exact());
            summary.code = patched.code().map_or(summary.code, |hash| Ok(hash.0));
        }
        self.reached.extend(reaching);
        if is_as_recorded {
            self.push(index, Summary { cause, ..summary }, PatchedEntry { source: Source::Recorded(index), gaps });
            return Ok(Repeated { recorded, patched: None });
        }

        let case = Case { call, official: Official::Unknown, ..case.clone() };
        let patched = Ending::of(self.patch.replay(&case)?);
        gaps.extend((!recorded.is_exact()).then(|| INEXACT.to_owned()));
        gaps.extend(patched.lack(Some(&recorded)));
        let summary = Summary { test: summary.test, cause, ..Summary::of(&case, &patched.replay) };
        self.push(index, summary, PatchedEntry { source: Source::Changed(index, case), gaps });
        Ok(Repeated { recorded, patched: Some(patched) })
    }

    fn push(&mut self, origin: usize, summary: Summary, entry: PatchedEntry) {
        self.summaries.push(summary);
        self.origins.push(origin);
        self.entries.push(entry);
    }

    /// Puts under way the messages of the latest entry, which is the counterpart of the recorded one at `index`.
    fn send_on(&mut self, index: usize, chain: &mut Chain, repeated: &Repeated) -> Result<()> {
        let (summaries, execution) = (&self.recording.summaries, self.entries.len() as u32 - 1);
        let route = |receiver: usize| Route { from: summaries[index].address, to: summaries[receiver].address };
        let Some(patched) = &repeated.patched else {
            for &counterpart in &self.receivers[index] {
                let cause = Cause { execution, action: summaries[counterpart].cause.and_then(|cause| cause.action) };
                chain.expect(Expected { counterpart, route: route(counterpart), cause, message: None });
            }
            return Ok(());
        };

        // The sandbox writes a message anew to deliver it, so the one that arrived is known by its logical time.
        let mut receivers = FxHashMap::default();
        for &receiver in &self.receivers[index] {
            if let Call::Transaction { trigger: Trigger::Message(message), .. } = self.recording.case(receiver)?.call {
                receivers.extend(time_of(&message).map(|time| (time, receiver)));
            }
        }
        let mut recorded: Vec<_> =
            repeated.recorded.sent().into_iter().map(|sent| (Likeness::of(&sent), sent)).collect();
        for new in self.messages_of(patched) {
            let likeness = Likeness::of(&new.message);
            let Some(place) = recorded.iter().position(|(own, _)| *own == likeness) else {
                chain.add(new);
                continue;
            };
            let (_, sent) = recorded.remove(place);
            // What the recorded run sent and never delivered is not delivered now either.
            if let Some(&counterpart) = time_of(&sent).and_then(|time| receivers.get(&time)) {
                let message = (new.message != sent).then_some(new.message);
                chain.expect(Expected { counterpart, route: new.route, cause: new.cause, message });
            }
        }
        Ok(())
    }

    /// What the latest entry, which has this ending, sends to accounts.
    fn messages_of(&self, ending: &Ending) -> Vec<NewMessage> {
        let latest = self.entries.len() - 1;
        let (Some(receipt), Source::Changed(_, case) | Source::New(case)) =
            (ending.receipt(), &self.entries[latest].source)
        else {
            return Vec::new();
        };
        let mut messages = Vec::new();
        for (action, sent) in receipt.sent() {
            let Some(likeness) = Likeness::of(&sent.message) else { continue };
            messages.push(NewMessage {
                route: Route { from: self.summaries[latest].address, to: likeness.destination },
                cause: Cause { execution: latest as u32, action: action.map(|action| action as u32) },
                message: sent.message.clone(),
                surroundings: case.clone(),
            });
        }
        messages
    }

    /// Adds the transaction of a message that the recording lacks. `index` is how far the recorded run has got.
    fn deliver(&mut self, index: usize, chain: &mut Chain, new: NewMessage) -> Result<()> {
        let NewMessage { route: Route { to, .. }, cause, message, surroundings } = new;
        let sender = cause.execution as usize;
        let twins = match self.worlds(index).get(chain.world, to).cloned() {
            Some(Known::Both(twins)) => Some(twins),
            Some(Known::MissedMessage) => None,
            None => self.account_from_later(index, to, &surroundings)?.as_ref().map(Twins::alike),
        };
        let address = format!("{}:{}", to.0, HashBytes(to.1));
        let Some(twins) = twins else {
            let gap =
                format!("it sends a message to {address}, an account that the recording lacks: the chain stops there");
            self.entries[sender].gaps.push(gap);
            self.worlds(index).set(chain.world, to, Known::MissedMessage);
            return Ok(());
        };
        if chain.added == MAX_ADDED {
            let gap = format!("the chain stops at its message to {address}, after {MAX_ADDED} new transactions");
            self.entries[sender].gaps.push(gap);
            return Ok(());
        }
        chain.added += 1;

        let call = with_inputs(&surroundings.call, twins.patched.clone(), Some(message));
        let case = Case { call, now: surroundings.now.max(last_times(&twins.patched).0), ..surroundings };
        let ending = Ending::of(self.patch.replay(&case)?);
        let summary =
            Summary { test: self.summaries[sender].test, cause: Some(cause), ..Summary::of(&case, &ending.replay) };
        let entry = PatchedEntry { source: Source::New(case), gaps: Vec::from_iter(ending.lack(None)) };
        self.push(self.origins[sender], summary, entry);
        self.messages_of(&ending).into_iter().for_each(|message| chain.add(message));
        let patched = ending.receipt().map_or(twins.patched, |receipt| receipt.account.clone());
        self.worlds(index).set(chain.world, to, Known::Both(Twins { recorded: twins.recorded, patched }));
        Ok(())
    }

    /// An account that no transaction has touched so far, as the first one of the same blockchain will find it.
    fn account_from_later(&self, index: usize, address: Address, now: &Case) -> Result<Option<Cell>> {
        let Recording { summaries, tests, .. } = self.recording;
        let test = summaries[index].test;
        // What a hook makes serves all the tests after it.
        let is_hook = test.is_some_and(|test| tests[test as usize].name.is_none());
        let is_near =
            |later: usize| summaries[later].test == test || is_hook && self.test_file(later) == self.test_file(index);
        let mut all = self.of_account.get(&address).into_iter().flatten().copied();
        let Some(later) = all.find(|&later| later >= index && is_near(later)) else { return Ok(None) };
        let Some(account) = self.account_before(later)? else { return Ok(None) };
        let is_from_before = logical_time(now).is_some_and(|time| last_times(&account).1 <= time);
        Ok((is_from_before || self.starts[later] == self.starts[index]).then_some(account))
    }
}

/// The same transaction on another account, and with another message if there is one.
fn with_inputs(call: &Call, account: Cell, message: Option<Cell>) -> Call {
    let mut call = call.clone();
    if let Call::Transaction { account: own, trigger, .. } = &mut call {
        *own = account;
        if let Some(message) = message {
            *trigger = Trigger::Message(message);
        }
    }
    call
}

/// The account that a recorded transaction left.
fn account_after(case: &Case, ending: &Ending) -> Option<Cell> {
    match &case.official {
        Official::Transaction { account: Some(account), .. } => Some(account.clone()),
        Official::Rejected { .. } => None,
        _ => ending.receipt().map(|receipt| receipt.account.clone()),
    }
}

/// The logical time that a transaction was asked to have, unless that was left to its account.
fn logical_time(case: &Case) -> Option<u64> {
    match case.call {
        Call::Transaction { logical_time: time @ 1.., .. } => Some(time),
        _ => None,
    }
}

/// The logical time at which an internal message was sent.
fn time_of(message: &Cell) -> Option<u64> {
    Some(Message::parse(message).ok()?.internal()?.created_lt)
}
