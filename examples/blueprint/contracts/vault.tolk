// Anyone may deposit. Only the owner may withdraw, or hand the vault over.

const ERROR_NOT_OWNER = 101
const ERROR_TOO_SMALL = 102
const ERROR_UNKNOWN_MESSAGE = 0xffff

const MIN_DEPOSIT = ton("0.1")

struct Storage {
    owner: address
    deposits: uint32
    returned: uint32
}

fun Storage.load() {
    return Storage.fromCell(contract.getData());
}

fun Storage.save(self) {
    contract.setData(self.toCell());
}

fun Storage.checkOwner(self, sender: address) {
    assert (sender == self.owner) throw ERROR_NOT_OWNER;
}

struct (0x00000001) Deposit {}

struct (0x00000002) Withdraw {
    amount: coins
    to: address
}

struct (0x00000003) HandOver {
    owner: address
}

struct (0x00000004) Payout {}

type Incoming = Deposit | Withdraw | HandOver

fun pay(to: address, amount: coins) {
    val payout = createMessage({ bounce: true, dest: to, value: amount, body: Payout {} });
    payout.send(SEND_MODE_PAY_FEES_SEPARATELY);
}

fun onInternalMessage(in: InMessage) {
    val msg = lazy Incoming.fromSlice(in.body);
    var storage = Storage.load();

    match (msg) {
        Deposit => {
            assert (in.valueCoins >= MIN_DEPOSIT) throw ERROR_TOO_SMALL;
            storage.deposits += 1;
            storage.save();
        }
        Withdraw => {
            storage.checkOwner(in.senderAddress);
            pay(msg.to, msg.amount);
        }
        HandOver => {
            storage.checkOwner(in.senderAddress);
            storage.owner = msg.owner;
            storage.save();
        }
        else => {
            assert (in.body.isEmpty()) throw ERROR_UNKNOWN_MESSAGE;
        }
    }
}

fun onBouncedMessage(in: InMessageBounced) {
    var storage = Storage.load();
    storage.returned += 1;
    storage.save();
}

get fun counters(): (int, int) {
    val storage = lazy Storage.load();
    return (storage.deposits, storage.returned);
}
