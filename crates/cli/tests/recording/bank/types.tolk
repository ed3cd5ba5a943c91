struct (0x00000011) Deposit { amount: coins, note: Note? }
struct (0x00000012) Credit { shares: coins, round: uint8 }
struct (0x00000013) Pay { amount: coins, mode: uint8 }
struct (0x00000014) Close {}
struct (0x00000015) Forward { shares: coins }

enum Tier { Low, Middle, High }

struct Note { tier: Tier, size: varuint16 }
struct Totals { deposits: uint32, shares: coins }
struct Settings { rate: uint8, last: address? }

struct Bank {
    totals: Totals
    holders: map<address, coins>
    settings: Cell<Settings>
    shareCode: cell
}

struct Share {
    bank: address
    shares: coins
    round: uint8
}

fun Bank.load() { return Bank.fromCell(contract.getData()); }
fun Bank.save(self) { contract.setData(self.toCell()); }
fun Share.load() { return Share.fromCell(contract.getData()); }
fun Share.save(self) { contract.setData(self.toCell()); }
