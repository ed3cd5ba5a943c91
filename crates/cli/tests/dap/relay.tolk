contract Relay {
    storage: Seen
    incomingMessages: Hop
}

struct Seen { hops: uint8 }
struct (0x00000007) Hop { left: uint8 }

fun onInternalMessage(in: InMessage) {
    val hop = Hop.fromSlice(in.body); // receive
    var seen = Seen.fromCell(contract.getData());
    seen.hops += 1;
    contract.setData(seen.toCell()); // save
    if (hop.left > 0) { // more
        val next = createMessage({ bounce: false, dest: contract.getAddress(), value: 0, body: Hop { left: hop.left - 1 } });
        next.send(SEND_MODE_CARRY_ALL_REMAINING_MESSAGE_VALUE); // send
    }
}
