struct (0x00000001) Save { n: uint32 }
struct (0x00000002) Ping { n: uint32 }
type Incoming = Save | Ping

@noinline
fun save(n: int) {
    contract.setData(beginCell().storeRef(beginCell().storeUint(n, 32).endCell()).endCell());
}

fun onInternalMessage(in: InMessage) {
    val msg = lazy Incoming.fromSlice(in.body);
    match (msg) {
        Save => {
            save(msg.n);
        }
        Ping => {
            assert (msg.n < 10) throw 400;
            // dearer
        }
    }
}
