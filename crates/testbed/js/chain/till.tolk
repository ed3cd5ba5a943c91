// Takes deposits and orders. An order goes on to the vault, and is refunded if the vault refuses it.

struct (0x00000011) Deposit { amount: uint32 }
struct (0x00000012) Order { amount: uint32 }
struct (0x00000013) Draw {}
struct (0x00000021) Store { amount: uint32 }
struct (0x00000031) Refund { amount: uint32 }

type Request = Deposit | Order | Draw

struct Storage {
    total: uint32
    lucky: uint256
    vault: address
    customer: address?
}

fun previousBlocks(): tuple asm "PREVBLOCKSINFOTUPLE"

fun rootHash(block: tuple): int {
    return block.get(3) as int;
}

/// Depends on the seed, and on both ends of each list of previous blocks.
fun draw(): int {
    val blocks = previousBlocks();
    val latest = blocks.get(0) as tuple;
    val hundreds = blocks.get(2) as tuple;
    var lucky = random.uint256() ^ rootHash(blocks.get(1) as tuple); // drawn
    lucky ^= rootHash(latest.first() as tuple) ^ rootHash(latest.last() as tuple);
    return lucky ^ (rootHash(hundreds.first() as tuple) >> 1) ^ rootHash(hundreds.last() as tuple);
}

fun onInternalMessage(in: InMessage) {
    var storage = Storage.fromCell(contract.getData());
    val request = lazy Request.fromSlice(in.body);
    match (request) {
        Deposit => {
            storage.total += request.amount;
        }
        Order => {
            storage.total += request.amount; // ordered
            storage.customer = in.senderAddress;
            val store = createMessage({
                bounce: BounceMode.Only256BitsOfBody,
                value: 0,
                dest: storage.vault,
                body: Store { amount: request.amount },
            });
            store.send(SEND_MODE_CARRY_ALL_REMAINING_MESSAGE_VALUE);
        }
        Draw => {
            storage.lucky = draw();
        }
        else => {
            assert (in.body.isEmpty()) throw 0xFFFF;
        }
    }
    contract.setData(storage.toCell());
}

fun onBouncedMessage(in: InMessageBounced) {
    in.bouncedBody.skipBouncedPrefix();
    val refused = Store.fromSlice(in.bouncedBody);
    var storage = Storage.fromCell(contract.getData());
    storage.total -= refused.amount;
    contract.setData(storage.toCell());
    val refund = Refund { amount: refused.amount };
    createExternalLogMessage({ dest: createAddressNone(), body: refund }).send(SEND_MODE_REGULAR);
    val reply = createMessage({ bounce: BounceMode.NoBounce, value: 100000000, dest: storage.customer!, body: refund });
    reply.send(SEND_MODE_PAY_FEES_SEPARATELY);
}

fun onRunTickTock(isTock: bool) {
    var storage = Storage.fromCell(contract.getData());
    storage.lucky = draw();
    contract.setData(storage.toCell());
}
