fun onInternalMessage(in: InMessage) {
    assert (in.body.isEmpty()) throw 5;  // @body
}
