// Every construct of the language, with the spellings whose ranges are easy to get wrong.
tolk 1.4.2
import "@stdlib/lisp-lists";

contract Everything { author: "Stackmark", storage: Point }

global counter: int
const LIMIT: int = 0b1_0 << 0x2
type Shape = | Point | Box<Box<int>> | null
type Step = (int) -> int
enum Colour: uint8 { Red, Green = 5; Blue }
struct Empty
struct (0x01) Point { x: int8 = 1, readonly y: int8 }
struct Box<T = int> {
    /// What it holds.
    @custom.note("a", 1)
    item: T
}

/*/ const AFTER_A_SHORT_COMMENT = 1

@pure
fun swap(a: int, b: int): (int, int) asm(b a -> 1 0) "NOP" """
    NOP // "quoted" \"
"""

@inline
fun Point.shift(mutate self, by: int = 1): self { self.x += by; return self }
fun Box<T>.open(self) { return self.item }
@inline_ref
fun bump(mutate n: int, _: int) { n += 1 }
@noinline
fun same<T>(value: T): T { return value }
fun isSmall(n: int) { return n < LIMIT }

@method_id(100)
fun statements(n: int) {
    var late: int;
    var (a, [b, _], c: int,) = (n, [n + 1, 0], -(1));
    val (single) = +n;
    late = single;;
    { counter = late }
    if (a > b) { return } else if (a == b) { throw 7 } else { (a, b) = swap(a, b) }
    while (a < 10) { a <<= 1 }
    do { b -= 1 } while (b > 0);
    repeat (c) { bump(mutate a, 0) }
    try { assert (a != 3) throw 8; assert(b != 4, 9) } catch (code, _) { throw (code, a) }
    try { throw (a) } catch { counter = 0 }
}

@method_id(101)
fun expressions(n: int, maybe: int?, shape: Shape) {
    /* «ü» */ var `my név` = ((n + 1)) * 2 ~/ 3 ^>> 1;
    `my név` = n - `my név`;
    var pair = (n, (maybe ?? 0, ~n));
    pair.1.0 = maybe! as int;
    val y = n as int8;
    var point = Point { y };
    point.shift().shift(2,);
    point.x = !isSmall(n) && (shape !is null) ? 1 : 2;
    val boxed: Box<Box<int>> = { item: Box<int> { item: same<int>(n) } };
    val step: Step = fun(k) { return k + 1 };
    val twice = (fun(k: int): int { return k * 2 })(n);
    val size = array<int> [n, 2].size();
    val kind: int = match (val found = shape) {
        Point => found.x,
        Box<Box<int>> => found.open().open(),
        null => throw 10
    };
    match (n) { -1 => { return null } LIMIT => return null, else => {} }
    val stored = lazy Point.fromCell(contract.getData());
    return (`my név`, pair.0 <=> stored.y, point.x, boxed.item.item, step(twice), size, kind, maybe == null || false);
}

get fun colour() { return (Colour.Green, "a \"b\"", AFTER_A_SHORT_COMMENT, Empty {}) }

fun main() {}
