const ERROR_TOO_DEAR = 120

struct (0x00000031) Order { count: uint8, note: string }
struct (0x00000032) Receipt { total: coins }
struct Shop { takings: coins }

@noinline
fun priceOf(item: int): int { // entered
    val price = item * 7; // priced
    return price + 1; // returned
}

fun onInternalMessage(in: InMessage) {
    val order = Order.fromSlice(in.body); // read
    var total = 0;
    var item = 0;
    while (item < order.count) { // looped
        total += priceOf(item); // added
        item += 1; // counted
    }
    assert (total < 50) throw ERROR_TOO_DEAR; // checked
    var shop = Shop.fromCell(contract.getData());
    shop.takings += total;
    contract.setData(shop.toCell());
    // A log leaves the network, and no account receives it.
    createExternalLogMessage({ dest: createAddressNone(), body: Receipt { total } }).send(0);
}
