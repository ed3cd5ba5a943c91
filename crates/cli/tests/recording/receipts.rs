//! The check that recorded transactions get their official hashes, and that their money adds up. The benchmark of
//! replays makes it too.

use stackmark_tvm_run::recording::ReplaySession;

/// The numbers of all transactions, once each is known to be right.
pub fn checked_transactions(session: &ReplaySession) -> Vec<usize> {
    let mut numbers = Vec::new();
    for number in 1..=session.recordings()[0].summaries.len() {
        let Some(checked) = session.receipt(number).unwrap() else { continue };
        let (receipt, official) = (checked.receipt, session.inputs(number).unwrap().unwrap().official);
        assert_eq!((checked.difference, &receipt.transaction), (None, &official), "execution {number}");
        let went = receipt.balance.after + receipt.value_out() + receipt.fees.total();
        assert_eq!(receipt.balance.before + receipt.value_in, went, "execution {number}");
        numbers.push(number);
    }
    numbers
}
