//! Whole transactions: the hashes of the transaction and of the account.

use serde_json::Value;
use stackmark_tvm::Entry;
use stackmark_tvm::transaction::{Block, Fate, Receipt, Refusal, Trigger};
use tycho_types::cell::Cell;
use tycho_types::models::Transaction;

use crate::Network;
use crate::values::{cell, entry, libraries_in, number, seed};

pub fn difference(network: &Network, case: &Value, result: &Value) -> Option<String> {
    let block = Block {
        config: network.config.clone(),
        libraries: libraries_in(case.get("libraries").map(cell)),
        previous_blocks: if case["prev_blocks"] == true { entry(&network.previous_blocks) } else { Entry::null() },
        now: number(&case["now"]) as u32,
        seed: seed(&case["seed"]),
        ignore_signatures: case["ignore_chksig"] == true,
    };
    let trigger = match case["tick_tock"].as_str() {
        None => Trigger::Message(cell(&case["message"])),
        Some("tick") => Trigger::Tick,
        Some(_) => Trigger::Tock,
    };
    let ours = block.execute(&cell(&case["account"]), &trigger, number(&case["lt"]));
    let error = result["error"].as_str().unwrap_or_default();
    let receipt = match ours {
        Ok(receipt) => receipt,
        Err(_) if error.starts_with("-669") => return None,
        Err(error) => return Some(error.to_string()),
    };
    let refused_with = result["refused"]["exit_code"].as_i64();
    match receipt.refusal {
        None if result["transaction"].is_string() => {
            check_receipt(&receipt);
            cells_differ(&receipt, &cell(&result["transaction"]), Some(&cell(&result["account"])))
        }
        Some(Refusal::NotAccepted) if refused_with == receipt.compute.ok().map(|run| run.exit_code.into()) => None,
        Some(Refusal::Skipped(_)) if refused_with == Some(0) => None,
        Some(Refusal::CannotPayImport | Refusal::TooLarge | Refusal::Invalid) if error.starts_with("-701") => None,
        refusal => Some(format!("{refusal:?}, {:?}; officially {:.200}", receipt.compute, result.to_string())),
    }
}

/// What a receipt tells beyond the transaction: that the money adds up, and what became of each action.
pub fn check_receipt(receipt: &Receipt) {
    let went = receipt.balance.after + receipt.value_out() + receipt.fees.total();
    assert_eq!(receipt.balance.before + receipt.value_in, went, "{receipt:?}");
    let failed = receipt.actions.iter().position(|action| matches!(action.fate, Fate::Failed(_)));
    match receipt.action_failure {
        Some(failure) if failure.action.is_some() => assert_eq!(failed.map(|index| index as u32), failure.action),
        Some(_) => {}
        None => assert!(failed.is_none() && receipt.actions.iter().all(|action| action.fate != Fate::NotReached)),
    }
}

pub fn cells_differ(receipt: &Receipt, transaction: &Cell, account: Option<&Cell>) -> Option<String> {
    let ours = receipt.transaction.as_ref().unwrap();
    if ours == transaction && account.is_none_or(|account| *account == receipt.account) {
        return None;
    }
    let (ours, official) =
        (lines(ours, Some(&receipt.account).filter(|_| account.is_some())), lines(transaction, account));
    let first = ours.iter().zip(&official).position(|(ours, official)| ours != official).unwrap_or(0);
    let around = |lines: &[String]| lines[first.saturating_sub(1)..lines.len().min(first + 2)].join(" ");
    Some(format!("\n    ours: {:.400}\n     TON: {:.400}", around(&ours), around(&official)))
}

/// A transaction as text, with causes before their effects.
fn lines(cell: &Cell, account: Option<&Cell>) -> Vec<String> {
    let transaction = cell.parse::<Transaction>().unwrap();
    let mut text = format!("{:#?}\n", transaction.load_info().unwrap());
    let account = account.and_then(|account| account.reference_cloned(0));
    for cell in transaction.out_msgs.values().map(Result::unwrap).chain(account).chain([cell.clone()]) {
        text += &format!("{:X}\n", cell.as_slice_allow_exotic().display_data());
    }
    text.lines().map(|line| line.trim().to_owned()).collect()
}
