//! Which earlier transaction left the storage that an execution starts with.

use stackmark_map::target::{ExecutionId, StorageSource, TargetError};
use stackmark_tvm::transaction::Change;
use tycho_types::cell::Cell;
use tycho_types::models::ShardAccount;

use super::{ReplaySession, Selected};
use crate::recording::Kind;
use crate::replay::Call;

impl ReplaySession {
    pub(super) fn find_storage_source(&self, execution: ExecutionId) -> Result<StorageSource, TargetError> {
        let mut later = self.selected(execution)?;
        if self.summary(later).deploys {
            return Ok(StorageSource::Message);
        }
        let storage = self.machine(execution)?.register(4).and_then(|storage| storage.as_cell().cloned());
        while let Some(earlier) = self.previous_transaction(later, storage.as_ref())? {
            let Some(data) = self.storage_of(earlier)? else { break };
            // A test can replace an account's storage between two transactions.
            if data.after != storage {
                break;
            }
            if data.before != data.after {
                return Ok(earlier.id.map_or(StorageSource::Outside, StorageSource::Execution));
            }
            later = earlier;
        }
        Ok(StorageSource::Outside)
    }

    fn storage_of(&self, transaction: &Selected) -> Result<Option<Change<Option<Cell>>>, TargetError> {
        Ok(self.receipt(transaction.number)?.map(|checked| checked.receipt.data))
    }

    /// The last transaction of an account before an entry that finds this `storage` there.
    ///
    /// Tests go back to snapshots, and use one address on many chains, so the latest one by time may be another's.
    fn previous_transaction(&self, later: &Selected, storage: Option<&Cell>) -> Result<Option<&Selected>, TargetError> {
        let recording = &self.recordings[later.recording];
        let is_of_account = |earlier: &&Selected| {
            let (own, other) = (self.summary(later), self.summary(earlier));
            earlier.recording == later.recording && other.address == own.address && !matches!(other.kind, Kind::Get(_))
        };
        let before = self.by_number[&later.number];
        let candidates = self.selected[..before].iter().rev().filter(is_of_account);

        // An account names its last transaction.
        if let Call::Transaction { account, .. } = recording.case(later.index)?.call {
            let wanted = account.parse::<ShardAccount>()?.last_trans_hash;
            for earlier in candidates {
                if self.transaction_of(earlier)?.is_some_and(|transaction| *transaction.repr_hash() == wanted) {
                    return Ok(Some(earlier));
                }
            }
            return Ok(None);
        }

        // A get method is given only the storage. Its own test and the hooks of its group come before other tests.
        let is_near = |earlier: &&Selected| {
            self.test(earlier).is_none_or(|test| test.name.is_none() || Some(test) == self.test(later))
        };
        for earlier in candidates.clone().filter(is_near).chain(candidates.filter(|earlier| !is_near(earlier))) {
            if self.storage_of(earlier)?.is_some_and(|data| data.after.as_ref() == storage) {
                return Ok(Some(earlier));
            }
        }
        Ok(None)
    }
}
