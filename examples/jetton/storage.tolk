import "errors"

struct Wallet {
    balance: coins
    /// All that this wallet has paid in transfer fees. Nobody receives them.
    feesPaid: coins
    owner: address
    minter: address
}

fun Wallet.load() {
    return Wallet.fromCell(contract.getData());
}

fun Wallet.save(self) {
    contract.setData(self.toCell());
}

/// The compiler inlines this into every caller, so no call to it is left in the code.
@inline
fun Wallet.debit(mutate self, amount: coins) {
    assert (amount <= self.balance) throw ERR_BALANCE_TOO_LOW;
    self.balance -= amount;
}

/// Where the wallet of `owner` lives: an address is the hash of a contract's code and first data.
fun walletOf(owner: address, minter: address): AutoDeployAddress {
    val empty = Wallet { balance: 0, feesPaid: 0, owner, minter };
    return { stateInit: { code: contract.getCode(), data: empty.toCell() } };
}
