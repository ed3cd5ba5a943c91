//! A block of mainnet, each transaction on the account that the one before it left.

use std::collections::BTreeMap;
use std::path::Path;

use stackmark_tvm::Config;
use stackmark_tvm::transaction::{Block, Trigger};
use tycho_types::models::Transaction;

use crate::transactions::{cells_differ, check_receipt};
use crate::values::{cell, entry, libraries_in, number, seed};
use crate::{cell_in, json_in, lines_in};

pub fn in_order(vectors: &Path) {
    let folder = vectors.join("mainnet-block");
    let described = json_in(&folder.join("block.json"));
    let block = Block {
        libraries: libraries_in(Some(cell_in(&folder.join("libraries.boc")))),
        previous_blocks: entry(&described["prev_blocks"]),
        seed: seed(&described["seed"]),
        ..Block::new(Config::new(cell_in(&folder.join("config.boc"))), number(&described["now"]) as u32)
    };
    let mut accounts = BTreeMap::new();
    for line in lines_in(&folder.join("accounts.jsonl")) {
        accounts.insert(line["address"].to_string(), cell(&line["account"]));
    }
    let transactions = lines_in(&folder.join("transactions.jsonl"));
    for line in &transactions {
        let (official, account) = (cell(&line["transaction"]), accounts.get_mut(&line["address"].to_string()).unwrap());
        let message = official.parse::<Transaction>().unwrap().in_msg.unwrap();
        let receipt = block.execute(account, &Trigger::Message(message), number(&line["lt"])).unwrap();
        if let Some(difference) = cells_differ(&receipt, &official, None) {
            panic!("transaction {}: {difference}", line["hash"]);
        }
        check_receipt(&receipt);
        *account = receipt.account;
    }
    assert_eq!(transactions.len(), 269);
}
