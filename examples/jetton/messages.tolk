// What a wallet receives and sends. The token is a teaching example and does not follow TEP-74.

/// From the owner: move tokens to the wallet of `recipient`.
struct (0x53540001) Transfer {
    queryId: uint64
    amount: coins
    recipient: address
}

/// From another wallet, or from the minter: these tokens are now yours.
struct (0x53540002) Deposit {
    queryId: uint64
    amount: coins
    /// The owner of the sending wallet, or null for newly minted tokens.
    from: address?
}

/// From the owner: destroy tokens.
struct (0x53540003) Burn {
    queryId: uint64
    amount: coins
}

/// To the minter, which keeps the total supply.
struct (0x53540004) Burned {
    queryId: uint64
    amount: coins
    owner: address
}

type Incoming = Transfer | Deposit | Burn

/// The messages that carry tokens away, which must be put back if they bounce.
type Outgoing = Deposit | Burned
