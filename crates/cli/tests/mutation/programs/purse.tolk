// A comment that starts with `?` lists what a user asks the debugger when its line is about to run.
contract Purse {
    storage: Storage
    incomingMessages: Message
}

const ERR_POOR = 501

struct Limits {
    most: uint8
    isOpen: bool
}

struct Storage {
    total: uint16
    limits: Cell<Limits>
    seen: map<uint8, int16>
}

struct (0x01) Deposit {
    amount: uint8
    tag: uint8
}

struct (0x02) Withdraw {
    amount: uint8
}

type Message = Deposit | Withdraw

fun onInternalMessage(in: InMessage) {
    val message = lazy Message.fromSlice(in.body);
    var storage = Storage.fromCell(contract.getData());
    match (message) {
        Deposit => {
            val limits = lazy storage.limits.load();
            val bonus = in.valueCoins > 5 ? 2 : 1;
            storage.total += min(message.amount, limits.most) + bonus; //? ERR_POOR; storage.total
            storage.seen.set(message.tag, -storage.total);
        }
        Withdraw => {
            assert (storage.total >= message.amount) throw ERR_POOR;
            storage.total -= message.amount;
        }
    }
    contract.setData(storage.toCell());
}
