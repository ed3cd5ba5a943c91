// A `mutate` is written back with no mark, and may be dropped with no trace at all.
// run: main x{0102030405}
// run: counted

struct Point { x: int, y: int }

fun Point.shift(mutate self, by: int) {
    self.x += by;                   //= self = Point { x: 1, y: 2 }; by = 10
}

@noinline
fun bump(mutate n: int) { n += 1; }

fun inlinedBump(mutate n: int) {
    n += 1;                         //= n = 2 | n = 3
}

fun main(s: slice): int {
    var p = Point { x: s.loadUint(8), y: s.loadUint(8) };
    p.shift(10);                    //= s = x{030405}; p = Point { x: 1, y: 2 }
    bump(mutate p.y);               //= p = Point { x: 11, y: 2 }
    val third = s.preloadUint(8);   //= p = Point { x: 11, y: 3 }
    if (third > 0) {
        s.skipBits(8);              //= s = x{030405}
    }
    return p.x + p.y + third;       //= s = <optimized-out>
}

get fun counted(): int {
    var n = 0;
    repeat (n = 2) {                //= n = 0
        inlinedBump(mutate n);      //= n = 2 | n = 3
    }
    return n;                       //= n = 4
}

struct (0x01) Ping {}

fun int.plus(self, a: int, b: int = 1) {
    return self + b;                //= a = <optimized-out>
}

// run: quiet x{01} x{0203}
get fun quiet(body: slice, s: slice): int {
    var first = s.preloadUint(8);
    val message = lazy Ping.fromSlice(body);
    match (message) {
        Ping => { s.skipBits(8); }
        else => { throw 7; }
    }
    first = int.plus(first, first * 2);  //= s = <optimized-out>
    return first;
}
