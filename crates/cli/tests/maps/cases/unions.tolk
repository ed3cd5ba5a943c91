// Tagged values, and conversions that change a value's layout.
// run: main 3

struct Point { x: int, y: int }
enum Side { Buy, Sell }

@noinline
fun keep<T>(value: T): T { return value; }

fun main(n: int): int {
    var maybe: Point? = keep<Point?>(null);
    var either: int | Point = keep<int | Point>(n);     //= maybe = null
    maybe = keep<Point?>(maybe ?? Point { x: n, y: 2 });         //= either = 3
    val side = keep(Side.Sell);                         //= maybe = Point { x: 3, y: 2 }
    val plain: array<int> = keep<array<int>>([1, n]);   //= side = Side.Sell
    val wide: array<int | slice> = plain;               //= plain = [1, 3]
    val size = keep(wide).size() + (side as int);       //= wide = [1, 3]
    return size + ((either is int) ? either : 0) + (maybe == null ? 0 : maybe.x + maybe.y);
}

// run: widened 4
get fun widened(n: int): int {
    val point = Point { x: n, y: 1 };
    var either: int | Point = point;
    var maybe: Point? = { x: 2, y: n };  //= either = Point { x: 4, y: 1 }
    either = n;                     //= maybe = Point { x: 2, y: 4 }
    maybe = null;                   //= either = 4
    return n;                       //= maybe = null
}
