//! What the session's transactions did with money and storage.

use stackmark_map::target::{Amount, Currency, ExecutionId, TargetError, Transactions};
use tycho_types::models::Transaction;

use super::{ReplaySession, Selected};
use crate::replay::{Message, Official};

const TON: Currency = Currency { symbol: "TON", decimals: 9 };

impl Transactions for ReplaySession {
    fn fees(&self, execution: ExecutionId) -> Result<Option<Amount>, TargetError> {
        let &Selected { recording, index, .. } = self.selected(execution)?;
        let Official::Transaction { transaction, .. } = self.recordings[recording].case(index)?.official else {
            return Ok(None);
        };
        let transaction = transaction.parse::<Transaction>()?;
        // A message carries along the part of its forwarding fee that the transaction does not collect.
        let mut fees = transaction.total_fees.tokens.into_inner();
        for message in transaction.out_msgs.values() {
            if let Some(internal) = Message::parse(&message?)?.internal() {
                fees += internal.forward_fee.into_inner();
            }
        }
        Ok(Some(fees))
    }

    fn currency(&self) -> Currency {
        TON
    }
}
