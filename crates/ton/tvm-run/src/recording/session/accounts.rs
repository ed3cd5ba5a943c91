//! What is known of an account from its address alone.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use stackmark_map::SourceMap;
use tycho_types::models::StdAddr;

use super::{ReplaySession, Selected};
use crate::recording::AccountName;

/// For each recording and address, the hash of the code that ran there, unless several did.
pub(super) type CodeAtAddresses = FxHashMap<(usize, (i8, [u8; 32])), Option<[u8; 32]>>;

impl ReplaySession {
    /// What users call the account at an address. `near` is an entry of the tests that name it.
    pub(super) fn name_at(&self, near: &Selected, address: &str) -> Option<String> {
        let address = parse(address)?;
        self.best_name(near, address, self.code_at(near, address))
    }

    /// The name that the tests of `near` gave an account, or else that of the source of its `code`, or else the class
    /// of its wrapper.
    pub(super) fn best_name(&self, near: &Selected, address: (i8, [u8; 32]), code: Option<[u8; 32]>) -> Option<String> {
        match self.recordings[near.recording].account_name(self.summary(near).test, address) {
            Some(AccountName { name, is_class: false }) => Some(name.clone()),
            class => code.and_then(|hash| self.source_name(&hash)).or(class.map(|class| class.name.clone())),
        }
    }

    /// The hash of the code that an entry ran, or else of what its account ran at other times: a transaction that
    /// cannot pay for gas runs no code, in an account that has some.
    pub(super) fn code_of_account(&self, entry: &Selected) -> Option<[u8; 32]> {
        let summary = self.summary(entry);
        summary.code.ok().or_else(|| self.code_at(entry, summary.address))
    }

    /// The map of an account's code, in the recording of `near`.
    pub(super) fn map_at(&self, near: &Selected, address: &str) -> Option<&Arc<SourceMap>> {
        self.shown_map(&self.code_at(near, parse(address)?)?)
    }

    /// The hash of the code that ran at an address, in the recording of `near`, if that was always the same.
    fn code_at(&self, near: &Selected, address: (i8, [u8; 32])) -> Option<[u8; 32]> {
        *self.code_at_addresses.get_or_init(|| self.list_code_at_addresses()).get(&(near.recording, address))?
    }

    fn list_code_at_addresses(&self) -> CodeAtAddresses {
        let mut all = CodeAtAddresses::default();
        for (index, recording) in self.recordings.iter().enumerate() {
            for summary in &recording.summaries {
                let Ok(hash) = summary.code else { continue };
                all.entry((index, summary.address)).or_insert(Some(hash)).take_if(|known| *known != hash);
            }
        }
        all
    }
}

fn parse(address: &str) -> Option<(i8, [u8; 32])> {
    let address: StdAddr = address.parse().ok()?;
    Some((address.workchain, address.address.0))
}
