import "errors"
import "storage"

const FEE_PERCENT = 1

/// The TON that a request must bring, to pay for both wallets' gas.
const MIN_ATTACHED_TON = ton("0.05")

/// Rounded up, so that splitting a transfer never saves on fees.
fun feeFor(amount: coins): coins {
    return mulDivCeil(amount, FEE_PERCENT, 100);
}

/// Takes `amount` and its fee from the balance. The fee comes on top, so nobody can send all that they have.
@noinline
fun Wallet.payForTransfer(mutate self, amount: coins) {
    assert (amount > 0) throw ERR_NOTHING_TO_SEND;
    val fee = feeFor(amount);
    self.debit(amount + fee);
    self.feesPaid += fee;
}
