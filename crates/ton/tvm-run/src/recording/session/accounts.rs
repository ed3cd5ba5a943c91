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
    /// What users call an account, by the rule of titles. `near` is an entry of the tests that name it.
    pub(super) fn name_at(&self, near: &Selected, address: &str) -> Option<String> {
        let address = parse(address)?;
        let source = self.code_at(near, address).and_then(|hash| self.source_name(&hash));
        match self.recordings[near.recording].account_name(self.summary(near).test, address) {
            Some(AccountName { name, is_class: false }) => Some(name.clone()),
            class => source.or(class.map(|class| class.name.clone())),
        }
    }

    /// The map of an account's code, in the recording of `near`.
    pub(super) fn map_at(&self, near: &Selected, address: &str) -> Option<&Arc<SourceMap>> {
        self.shown_map(&self.code_at(near, parse(address)?)?)
    }

    /// The hash of the code that ran at an address, in the recording of `near`, if that was always the same.
    pub(super) fn code_at(&self, near: &Selected, address: (i8, [u8; 32])) -> Option<[u8; 32]> {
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
