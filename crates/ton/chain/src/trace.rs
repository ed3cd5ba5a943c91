//! From a hash to the transactions of its chain of messages, which toncenter calls a trace.

use stackmark_tvm_run::recording::PastTransaction;
use tycho_types::cell::{Cell, HashBytes};
use tycho_types::dict::Dict;

use crate::links::{Linked, stands_alone};
use crate::rebuild::Rebuilder;
use crate::replies::Listed;
use crate::toncenter::Toncenter;
use crate::{Error, Gap, Rebuilt, Service, Settings};

/// How much to fetch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// All that led to the transaction, and all that followed from the same first message.
    Chain,
    /// The transaction alone.
    Alone,
}

/// Transactions that have each come out with their official hash.
#[derive(Clone, Debug)]
pub struct Chain {
    /// The node that they came from.
    pub host: String,
    /// In order of logical time, so that a sender is before its receivers.
    pub transactions: Vec<Rebuilt>,
    /// The index of the one that the hash names.
    pub named: usize,
    /// What the server left out of a chain that it calls whole.
    pub gaps: Vec<Gap>,
}

/// Fetches from the first of `nodes` that knows `hash`, which is that of a transaction or of a message.
pub fn fetch(nodes: &[Service], hash: &HashBytes, extent: Extent, settings: &Settings) -> Result<Chain, Error> {
    for node in nodes {
        let mut toncenter = Toncenter::new(node, settings);
        if let Some(named) = locate(&mut toncenter, hash, settings)? {
            return fetch_around(named, hash, extent, Rebuilder::new(toncenter, settings), settings);
        }
    }
    let hosts: Vec<String> = nodes.iter().map(Service::host).collect();
    Err(Error::Unknown { hash: *hash, hosts: hosts.join(" or ") })
}

/// The transaction that has this hash, or else received a message that has it, or else sent one.
fn locate(toncenter: &mut Toncenter, hash: &HashBytes, settings: &Settings) -> Result<Option<Listed>, Error> {
    let mut found = Vec::from_iter(toncenter.transaction(hash)?);
    for direction in ["in", "out"] {
        if found.is_empty() {
            found = toncenter.by_message(hash, direction)?;
        }
    }
    match found.as_slice() {
        [] if toncenter.is_pending(hash) => return Err(Error::PendingMessage(*hash)),
        [first, ..] if first.emulated => return Err(Error::PendingMessage(*hash)),
        // An external message can be sent again, if the contract takes it again.
        [first, other, ..] => settings
            .note(format!("Several transactions have this message. Taking {}; another is {}", first.hash, other.hash)),
        _ => {}
    }
    Ok(found.into_iter().next())
}

fn fetch_around(
    named: Listed,
    hash: &HashBytes,
    extent: Extent,
    mut rebuilder: Rebuilder,
    settings: &Settings,
) -> Result<Chain, Error> {
    let official = rebuilder.official(&named)?;
    if !official.is_named_by(hash) {
        let problem = format!("for {hash} it gave transaction {}, which has nothing with that hash", named.hash);
        return Err(rebuilder.toncenter.wrong(problem));
    }
    let mut listed = match extent {
        Extent::Chain if !stands_alone(&official) => others_in_trace(&mut rebuilder.toncenter, &named.hash)?,
        Extent::Chain | Extent::Alone => Vec::new(),
    };
    let named_index = listed.len();
    listed.push(named);

    let mut officials = Vec::new();
    for one in &listed {
        settings.progress("fetching", officials.len(), listed.len());
        officials.push(rebuilder.official(one)?);
    }
    settings.progress("fetching", listed.len(), listed.len());

    let linked = Linked::from(named_index, &officials);
    let Linked { members, mut gaps } =
        linked.map_err(|message| rebuilder.toncenter.wrong(format!("it lists message {message} twice")))?;
    if extent == Extent::Alone {
        gaps.clear();
    }
    let mut order = Vec::from_iter(members);
    order.sort_by_key(|&index| (officials[index].lt, officials[index].hash()));

    let mut transactions = Vec::new();
    for &index in &order {
        settings.progress("rebuilding", transactions.len(), order.len());
        transactions.push(rebuilder.rebuild(&listed[index], &officials[index])?);
    }
    share_libraries(&mut transactions);
    settings.progress("rebuilding", order.len(), order.len());

    let named = order.iter().position(|&index| index == named_index).expect("the links start at it");
    Ok(Chain { host: rebuilder.toncenter.host(), transactions, named, gaps })
}

/// Gives each transaction the libraries that any of them found, which edited code may need when the chain runs again.
fn share_libraries(transactions: &mut [Rebuilt]) {
    let mut all = Dict::<HashBytes, Cell>::new();
    for Rebuilt { past, .. } in &*transactions {
        for (hash, library) in Dict::<HashBytes, Cell>::from_raw(past.libraries.clone()).iter().flatten() {
            // One that does not fit here stays with its own transaction, by the test below.
            _ = all.set(hash, library);
        }
    }
    for Rebuilt { past, .. } in transactions.iter_mut().filter(|it| it.past.libraries != *all.root()) {
        let shared = PastTransaction { libraries: all.root().clone(), ..past.clone() };
        // It may have failed for want of a library that was published later in the chain.
        if shared.attempt().is_ok_and(|attempt| attempt.account_after.is_ok()) {
            *past = shared;
        }
    }
}

/// What the index lists in the same trace as the transaction with this hash.
fn others_in_trace(toncenter: &mut Toncenter, hash: &HashBytes) -> Result<Vec<Listed>, Error> {
    let trace = toncenter.trace(hash)?;
    let unlisted =
        |said: &str| Error::Unlisted { host: toncenter.host(), hash: *hash, said: toncenter.service().quote(said) };
    let Some(trace) = trace else { return Err(unlisted("it has no trace for it yet")) };
    let state = trace.trace_info.and_then(|info| info.trace_state);
    let mut listed: Vec<Listed> = trace.transactions.unwrap_or_default().into_values().collect();
    if state.as_deref() == Some("pending") || listed.iter().any(|one| one.emulated) {
        return Err(Error::PendingChain(*hash));
    }
    if trace.is_incomplete {
        return Err(trace
            .warning
            .filter(|said| !said.is_empty())
            .map_or(Error::PendingChain(*hash), |said| unlisted(&said)));
    }
    listed.retain(|one| one.hash != *hash);
    Ok(listed)
}
