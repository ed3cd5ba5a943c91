import "types"

fun onInternalMessage(in: InMessage) {
    val msg = lazy Credit.fromSlice(in.body);
    var share = lazy Share.load();
    assert (in.senderAddress == share.bank) throw 78;
    share.shares += msg.shares; // added
    share.round = msg.round;
    share.save();
}
