import "types"

const ERROR_UNKNOWN = 77

type Incoming = Deposit | Pay | Close | Forward

fun shareOf(code: cell): AutoDeployAddress {
    val data = Share { bank: contract.getAddress(), shares: 0, round: 0 }.toCell(); // first share
    return { stateInit: { code, data } };
}

fun onInternalMessage(in: InMessage) {
    val msg = lazy Incoming.fromSlice(in.body);
    var bank = lazy Bank.load();
    match (msg) {
        Deposit => {
            var settings = bank.settings.load();
            val shares = msg.amount * settings.rate; // priced
            bank.totals.deposits += 1; // counted
            bank.totals.shares += shares; // totalled
            bank.holders.set(in.senderAddress, shares); // listed
            settings.last = in.senderAddress;
            bank.settings = settings.toCell(); // noted
            bank.save();
            val credit = createMessage({ // envelope
                bounce: true,
                dest: shareOf(bank.shareCode),
                value: ton("0.1"),
                body: Credit {
                    round: 7,
                    shares: shares + 1, // credited
                },
            });
            credit.send(SEND_MODE_PAY_FEES_SEPARATELY); // sent
        }
        Forward => {
            var body = Credit { shares: 0, round: 8 };
            body.shares = msg.shares * 3; // tripled
            createMessage({ bounce: true, dest: shareOf(bank.shareCode), value: ton("0.1"), body }).send(0);
        }
        Pay => {
            reserveToncoinsOnBalance(bank.totals.shares, 0); // reserved
            createMessage({ bounce: false, dest: in.senderAddress, value: msg.amount }).send(msg.mode); // paid
            createMessage({ bounce: false, dest: in.senderAddress, value: 1 }).send(1);
        }
        Close => {
            createMessage({ bounce: false, dest: in.senderAddress, value: 0 }).send(128 + 32);
        }
        else => {
            assert (in.body.remainingBitsCount() != 32) throw ERROR_UNKNOWN;
        }
    }
}

get fun shares(): coins {
    val bank = lazy Bank.load();
    return bank.totals.shares; // asked
}
