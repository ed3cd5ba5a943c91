// The compiler's own code serializes each value here. The comment above a function is how its result must show.

import "@stdlib/gas-payments"
import "@stdlib/lisp-lists"

contract Shelf {
    storage: Stock
    storageAtDeployment: Bare
    incomingMessages: Incoming
    incomingExternal: Knock
}

struct Point { x: int8; y: int8 }
struct Empty {}
struct Box<T> { item: T }
struct (0x01) Circle { radius: uint8 }
struct (0b1) Square { side: uint8 }
struct Link { id: uint8; next: Cell<Link>? }
struct Tail { id: uint8; rest: RemainingBitsAndRefs }
struct Gap { front: slice; id: uint8 }
enum Color { Red, Green, Blue }
enum Level: int16 { Low = -300, High = 300 }
type Owner = address

type Doubled = uint8
fun Doubled.packToBuilder(self, mutate b: builder) { b.storeUint(self * 2, 8); }
fun Doubled.unpackFromSlice(mutate s: slice): Doubled { return s.loadUint(8) / 2; }

struct Swapped { a: uint8; b: uint8 }
fun Swapped.packToBuilder(self, mutate b: builder) { b.storeUint(self.b, 8).storeUint(self.a, 8); }

enum Inverted { No, Yes }
fun Inverted.packToBuilder(self, mutate b: builder) { b.storeBool(self == Inverted.No); }

const HOME = address("0:00000000000000000000000000000000000000000000000000000000000000aa")

fun boxed<T>(item: T): Cell<Box<T>> { return Box<T> { item }.toCell(); }
fun pack<T>(item: T): Cell<T> { return item.toCell(); }

// cell((-128, 255, -1, 115792089237316195423570985008687907853269984665640564039457584007913129639935, true, false))
get fun integers() { return pack<(int8, uint8, int257, uint256, bool, bool)>((-128, 255, -1, (1 << 255) - 1 + (1 << 255), true, false)); }

// cell((0, 1500000000, -129, 128, -1, 70000))
get fun variableIntegers() { return pack<(coins, coins, varint16, varuint16, varint32, varuint32)>((0, ton("1.5"), -129, 128, -1, 70000)); }

// cell((0:00000000000000000000000000000000000000000000000000000000000000aa, null, none, null, none))
get fun addresses() { return pack<(Owner?, address?, any_address, any_address?, any_address?)>((HOME, null, createAddressNone(), null, createAddressNone())); }

// cell(external:x{A})
get fun externalAddress() { return pack<any_address>(beginCell().storeUint(1, 2).storeUint(4, 9).storeUint(10, 4).toSlice() as any_address); }

// cell((x{ABC}, x{FF}, "héllo", cell:x{}, null))
get fun bitsAndReferences() { return pack<(bits12, bytes1, string, cell, cell?)>(("ABC".hexToSlice() as bits12, "FF".hexToSlice() as bytes1, "héllo", createEmptyCell(), null)); }

// cell((Color.Blue, Level.Low))
get fun enums() { return pack<(Color, Level)>((Color.Blue, Level.Low)); }

// cell((null, 5, null, Point { x: 1, y: -2 }, Empty {}, null, Circle { radius: 3 }))
get fun nullables() { return pack<(int8?, int8?, Point?, Point?, Empty?, Empty?, Circle?)>((null, 5, null, { x: 1, y: -2 }, {}, null, { radius: 3 })); }

// cell((7, Point { x: 1, y: 2 }))
get fun either() { return pack<(int8 | Point, int8 | Point)>((7 as int8, Point { x: 1, y: 2 })); }

// cell((7, Point { x: 1, y: 2 }))
get fun eitherReversed() { return pack<(Point | int8, Point | int8)>((7 as int8, Point { x: 1, y: 2 })); }

type Many = int8 | bool | Point | null

// cell((null, true, -3, Point { x: 1, y: 2 }))
get fun generatedPrefixes() { return pack<(Many, Many, Many, Many)>((null, true, -3 as int8, Point { x: 1, y: 2 })); }

// cell((Square { side: 4 }, Circle { radius: 5 }))
get fun opcodes() { return pack<(Circle | Square, Circle | Square)>((Square { side: 4 }, Circle { radius: 5 })); }

fun nothing(): void {}
struct Optional { id: uint8; more: int16 | void }

// (cell(Optional { id: 1, more: () }), cell(Optional { id: 1, more: 2 }))
get fun voidVariant() { return (Optional { id: 1, more: nothing() }.toCell(), Optional { id: 1, more: 2 }.toCell()); }

// cell(Box<[int8, Point]> { item: [1, Point { x: 2, y: 3 }] })
get fun shapedTuple() { return boxed<[int8, Point]>([1, { x: 2, y: 3 }]); }

// cell(([], [1, 2, 3, 4, 5, 6, 7], [Point { x: 1, y: 2 }]))
get fun arrays() { return pack<(array<int8>, array<int256>, array<Point>)>(([], [1, 2, 3, 4, 5, 6, 7], [{ x: 1, y: 2 }])); }

// cell(([1, 2, 3], [], [Point { x: 1, y: 2 }]))
get fun lists() { return pack<(lisp_list<int8>, lisp_list<int8>, lisp_list<Point>)>(([1, 2, 3], [], [{ x: 1, y: 2 }])); }

// cell(Link { id: 1, next: cell(Link { id: 2, next: null }) })
get fun linked() { return Link { id: 1, next: Link { id: 2, next: null }.toCell() }.toCell(); }

// cell(Tail { id: 1, rest: x{AB}(x{}) })
get fun remainder() { return Tail { id: 1, rest: beginCell().storeUint(0xAB, 8).storeRef(createEmptyCell()).toSlice() }.toCell(); }

// {-5: Point { x: 1, y: 2 }, 0: Point { x: 3, y: 4 }, 9: Point { x: 5, y: 6 }}
get fun signedKeys() {
    var points: map<int32, Point> = [];
    points.set(9, { x: 5, y: 6 });
    points.set(-5, { x: 1, y: 2 });
    points.set(0, { x: 3, y: 4 });
    return points;
}

// {0:00000000000000000000000000000000000000000000000000000000000000aa: cell(Point { x: 1, y: 2 })}
get fun addressKeys() {
    var homes: map<address, Cell<Point>> = [];
    homes.set(HOME, Point { x: 1, y: 2 }.toCell());
    return homes;
}

// {Point { x: 1, y: 2 }: {Color.Green: x{AB}}, Point { x: 1, y: 3 }: {}}
get fun structKeys() {
    var inner: map<Color, slice> = [];
    inner.set(Color.Green, "AB".hexToSlice());
    var outer: map<Point, map<Color, slice>> = [];
    outer.set({ x: 1, y: 2 }, inner);
    outer.set({ x: 1, y: 3 }, []);
    return outer;
}

// cell(({}, null))
get fun emptyMaps() { return pack<(map<int8, bool>, map<int8, bool>?)>(([], null)); }

// The rest must show raw, though each has just the length that its type would have by the usual rules.

// (cell:x{06}, cell:x{0201}, cell:x{4_})
get fun customSerializers() { return (boxed<Doubled>(3), Swapped { a: 1, b: 2 }.toCell(), boxed<Inverted>(Inverted.Yes)); }

// {1: x{06}}
get fun customValues() {
    var doubled: map<uint8, Doubled> = [];
    doubled.set(1, 3);
    return doubled;
}

// cell:x{AB01}
get fun fieldAfterASlice() { return Gap { front: "AB".hexToSlice(), id: 1 }.toCell(); }

fun cellOf<T>(data: builder): Cell<T> { return data.endCell() as Cell<T>; }

// (cell:x{01}, cell:x{010203}, cell:x{0102}(x{}), cell:x{0205}, cell:x{E_})
get fun otherData() {
    return (
        cellOf<Point>(beginCell().storeUint(1, 8)),
        cellOf<Point>(beginCell().storeUint(0x010203, 24)),
        cellOf<Point>(beginCell().storeUint(0x0102, 16).storeRef(createEmptyCell())),
        cellOf<Circle>(beginCell().storeUint(0x0205, 16)),
        cellOf<Color>(beginCell().storeUint(3, 2)),
    );
}

// cell:x{A007FE_}
get fun otherKeyLength() {
    var bytes: map<uint8, uint8> = [];
    bytes.set(1, 255);
    return createMapFromLowLevelDict<uint16, uint8>(bytes.toLowLevelDict());
}

/// A map of `count` scattered keys, and its keys as the program iterates them.
get fun scattered(count: int) {
    var squares: map<int32, int64> = [];
    var key = 1;
    repeat (count) {
        key = (key * 75 + 74) % 65537;
        squares.set(key - 32768, (key - 32768) * (key - 32768));
    }
    var keys: lisp_list<int> = [];
    var entry = squares.findLast();
    while (entry.isFound) {
        keys.prependHead(entry.getKey());
        entry = squares.iteratePrev(entry);
    }
    return (squares, keys);
}

/// A set of all keys of this many bits, in as many cells.
fun everyKey(bits: int): cell {
    var node = beginCell().storeUint(0, 2).endCell();
    repeat (bits) {
        node = beginCell().storeUint(0, 2).storeRef(node).storeRef(node).endCell();
    }
    return node;
}

struct Tree { branches: array<Tree> }

get fun unfolding() {
    var branches = beginCell().storeUint(0, 8).storeMaybeRef(null);
    repeat (200) {
        branches = beginCell().storeUint(2, 8).storeMaybeRef(beginCell().storeMaybeRef(null).storeBuilder(branches).storeBuilder(branches).endCell());
    }
    return (createMapFromLowLevelDict<uint30, ()>(everyKey(30)), createMapFromLowLevelDict<uint256, ()>(everyKey(256)), cellOf<Tree>(branches));
}

get fun longText(): string {
    var text = createEmptyCell();
    repeat (20) {
        text = beginCell().storeSlice("d0b6d0b6d0b6d0b6d0b6d0b6d0b6d0b6d0b6d0b6".hexToSlice()).storeRef(text).endCell();
    }
    return text as unknown as string;
}

fun copies<T>(item: T, count: int): Cell<array<T>> {
    var items: array<T> = [];
    repeat (count) { items.push(item); }
    return items.toCell();
}

/// Arrays of several chunks, whose length depends on the most that an item can take.
get fun chunked() {
    val point = Point { x: 1, y: 2 };
    return (
        copies<int32>(1, 70), copies<coins>(1, 20), copies<varint32>(1, 9), copies<address?>(null, 7),
        copies<any_address>(createAddressNone(), 3), copies<Cell<Point>>(point.toCell(), 7), copies<map<int8, bool>>([], 7),
        copies<Many>(true, 130), copies<Circle | Square>(Square { side: 1 }, 130), copies<Point?>(null, 130),
        copies<array<int8>>([], 7), copies<lisp_list<int8>>([1], 7), copies<[Level, bits200]>([Level.Low, beginCell().storeUint(1, 200).toSlice() as bits200], 9),
    );
}

/// A slice is the only one of these that prints as one.
get fun payloads() {
    val data = beginCell().storeUint(0xAB, 8);
    return (pack<cell | RemainingBitsAndRefs>(data.endCell()), pack<cell | RemainingBitsAndRefs>(data.toSlice() as RemainingBitsAndRefs), "a\n\"b\\");
}

struct Stock { owner: address; counts: map<uint8, uint16> }
/// No code uses it, so only the ABI knows it.
struct Bare { seed: Box<uint24> }
struct (0x00000001) Restock { item: uint8; count: uint16 }
struct (0x00000002) Close {}
struct (0x00000003) Restocked { item: uint8 }
struct (0x00000004) Noted { count: uint16 }
struct Knock { seqno: uint32 }
type Incoming = Restock | Close

fun onInternalMessage(in: InMessage) {
    val request = Restock.fromSlice(in.body);
    var stock = Stock { owner: in.senderAddress, counts: [] };
    stock.counts.set(request.item, request.count);
    contract.setData(stock.toCell());

    reserveToncoinsOnBalance(500, 2);
    createMessage({ bounce: true, dest: HOME, value: 7, body: Restocked { item: request.item } }).send(1);
    createMessage({ bounce: false, dest: { stateInit: { code: createEmptyCell(), data: pack<uint8>(9) } }, value: 8, body: 5 as uint8 }).send(0);
    createExternalLogMessage({ dest: createAddressNone(), body: Noted { count: request.count } }).send(0);
    contract.setCodePostponed(createEmptyCell());
}

fun onExternalMessage(body: slice) {
    acceptExternalMessage();
}
