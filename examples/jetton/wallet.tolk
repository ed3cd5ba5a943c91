// One holder's wallet of a token that charges a fee on every transfer.
//
//     stackmark run examples/jetton/wallet.tolk --call simulateTransfer -- 1000 250    leaves 747
//     stackmark run examples/jetton/wallet.tolk --call simulateTransfer -- 100 100     fails, though 100 <= 100

import "errors"
import "fees"
import "messages"
import "storage"

contract FeeWallet {
    incomingMessages: Incoming
    storage: Wallet
}

fun onInternalMessage(in: InMessage) {
    val msg = lazy Incoming.fromSlice(in.body);

    match (msg) {
        Transfer => {
            var wallet = lazy Wallet.load();
            assert (in.senderAddress == wallet.owner) throw ERR_NOT_OWNER;
            assert (in.valueCoins >= MIN_ATTACHED_TON) throw ERR_TOO_LITTLE_TON;
            wallet.payForTransfer(msg.amount);
            wallet.save();

            val deposit = createMessage({
                bounce: BounceMode.Only256BitsOfBody,
                dest: walletOf(msg.recipient, wallet.minter),
                value: 0,
                body: Deposit { queryId: msg.queryId, amount: msg.amount, from: wallet.owner },
            });
            deposit.send(SEND_MODE_CARRY_ALL_REMAINING_MESSAGE_VALUE);
        }

        Deposit => {
            var wallet = lazy Wallet.load();
            val expected = msg.from == null ? wallet.minter : walletOf(msg.from, wallet.minter).calculateAddress();
            assert (in.senderAddress == expected) throw ERR_UNKNOWN_WALLET;
            wallet.balance += msg.amount;
            wallet.save();
        }

        Burn => {
            var wallet = lazy Wallet.load();
            assert (in.senderAddress == wallet.owner) throw ERR_NOT_OWNER;
            wallet.debit(msg.amount);
            wallet.save();

            val notice = createMessage({
                bounce: BounceMode.Only256BitsOfBody,
                dest: wallet.minter,
                value: 0,
                body: Burned { queryId: msg.queryId, amount: msg.amount, owner: wallet.owner },
            });
            notice.send(SEND_MODE_CARRY_ALL_REMAINING_MESSAGE_VALUE);
        }

        // An empty message only tops up the wallet's TON.
        else => {
            assert (in.body.isEmpty()) throw ERR_UNKNOWN_MESSAGE;
        }
    }
}

fun onBouncedMessage(in: InMessageBounced) {
    in.bouncedBody.skipBouncedPrefix();

    // Only 256 bits come back. Lazy loading stops at `amount`, before the address that is cut off.
    val lost = lazy Outgoing.fromSlice(in.bouncedBody);
    var wallet = lazy Wallet.load();
    wallet.balance += match (lost) {
        Deposit => lost.amount,
        Burned => lost.amount,
    };
    wallet.save();
}

get fun balance(): coins {
    val wallet = lazy Wallet.load();
    return wallet.balance;
}

get fun owner(): address {
    val wallet = lazy Wallet.load();
    return wallet.owner;
}

/// What would be left of `balance` after sending `amount`. It reads no storage, so it runs without a deployment.
get fun simulateTransfer(balance: coins, amount: coins): coins {
    val nobody = address("0:0000000000000000000000000000000000000000000000000000000000000000");
    var wallet = Wallet { balance, feesPaid: 0, owner: nobody, minter: nobody };
    wallet.payForTransfer(amount);
    return wallet.balance;
}
