// Does on request each thing that a replay has to get right.

import "@stdlib/gas-payments"

fun parameters(): unknown asm "c7 PUSH" "FIRST"
fun ownAddress(): slice asm "MYADDR"
fun configuration(): cell asm "CONFIGROOT"
fun builderToSlice(b: builder): slice asm "BTOS"
/// A negative power raises exception 5 until version 13, and is NaN since.
fun isPowerOfTwoNan(power: int): int asm "QPOW2" "ISNAN"
fun balanceWithExtras(): (int, cell?) asm "BALANCE" "UNPAIR"
fun valueWithExtras(): (int, cell?) asm "INCOMINGVALUE" "UNPAIR"
fun builder.storeZeroes(mutate self, bits: int): self asm "STZEROES"
fun storageFees(): int asm "STORAGEFEES"
fun duePayment(): int asm "DUEPAYMENT"
fun messageParameters(): (int, int, slice, int, int, int, int, int, cell?, cell?) asm "INMSGPARAMS" "10 UNTUPLE"

/// Stores all that the contract can see, so that a wrong input shows in the new data.
fun remember() {
    val (balance, extras) = balanceWithExtras();
    val (value, extraValue) = valueWithExtras();
    val (bounce, bounced, sender, fee, sentLt, sentAt, original, remaining, extra, state) = messageParameters();
    val money = beginCell().storeCoins(balance).storeMaybeRef(extras).storeCoins(value).storeMaybeRef(extraValue)
        .storeCoins(storageFees()).storeCoins(duePayment());
    val message = beginCell().storeInt(bounce, 1).storeInt(bounced, 1).storeSlice(sender).storeCoins(fee)
        .storeUint(sentLt, 64).storeUint(sentAt, 32).storeCoins(original).storeCoins(remaining)
        .storeMaybeRef(extra).storeMaybeRef(state);
    var world = beginCell().storeUint(random.uint256(), 256).storeUint(blockchain.now(), 32)
        .storeUint(blockchain.logicalTime(), 64).storeUint(blockchain.currentBlockLogicalTime(), 64)
        .storeSlice(ownAddress());
    contract.setData(world.storeRef(money.endCell()).storeRef(message.endCell()).endCell());
}

fun pay(to: address, amount: coins, mode: int) {
    createMessage({ bounce: false, dest: to, value: amount, body: amount }).send(mode); // queues
}

fun onInternalMessage(in: InMessage) {
    var body = in.body;
    remember();
    val request = body.isEmpty() ? 0 : body.loadUint(32);
    if (request == 1) {
        while (true) {} // starves
    }
    if (request == 2) {
        pay(in.senderAddress, ton("1000000"), SEND_MODE_IGNORE_ERRORS);
        pay(in.senderAddress, ton("0.01"), SEND_MODE_REGULAR);
    }
    if (request == 3) {
        pay(in.senderAddress, ton("0.01"), SEND_MODE_REGULAR);
        pay(in.senderAddress, ton("1000000"), SEND_MODE_REGULAR); // overdraws
    }
    var large = createEmptyCell();
    if (request == 5) {
        repeat (body.loadUint(32)) {
            large = beginCell().storeZeroes(1000).storeRef(large).endCell();
        }
        repeat (body.loadUint(32)) {
            getGasConsumedAtTheMoment();
        }
    }
    if (request == 6) {
        large = configuration();
    }
    if (request >= 4) {
        builderToSlice(beginCell().storeRef(large).storeInt(isPowerOfTwoNan(4 - request), 1)).assertEnd(); // fails
    }
}

fun onExternalMessage(body: slice) {
    assert (body.loadUint(8) == 1) throw 77; // refuses
    acceptExternalMessage();
    remember();
}

fun onRunTickTock(isTock: bool) {
    remember();
    assert (!isTock) throw 78;
}

get fun world(): unknown {
    return parameters();
}

get fun versioned(): (int, int) {
    try {
        contract.setData(beginCell().storeInt(isPowerOfTwoNan(-1), 1).endCell());
    } catch (code) {
        val gas = getGasConsumedAtTheMoment();
        return (code, gas); // is caught
    }
    return (0, 0);
}
