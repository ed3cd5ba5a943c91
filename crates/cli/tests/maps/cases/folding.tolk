// Assignments that leave no code must still outdate the old value.
// run: main 1 2

const LIMIT = 0x10

@noinline
fun sink(q: int): int { if (q == 77) { throw 99; } return q + 1; }

fun main(a: int, b: int): int {
    var x = a + b;                  //= a = 1; b = 2; x = <out of scope>
    var r = sink(x);                //= x = 3
    x = 5;                          //= x = 3; r = 4
    r = sink(r);                    //= x = 5
    x = a * 100;                    //= x = 5; r = 5
    var copy = r;                   //= x = <optimized-out>
    copy = b;                       //= copy = 5
    var limit = LIMIT;              //= copy = 2
    if (a > 0) {                    //= limit = 16
        limit = 7;                  //= limit = 16
    } else {
        limit = 8;                  //=
    }
    (a, b) = (b, a);                //= limit = <optimized-out>
    return r + a;                   //= a = 2; r = 5
}

// The optimizer merges the push of 7 with the swap before the `match`, and leaves the arm's mark behind it.
// run: merged 1 2
@noinline
fun add(mutate a: int, b: int) { a += sink(b); }

get fun merged(a: int, b: int): int {
    a = 5;
    (b, a) = (a, a);                //= a = 5
    match (2 & 3) {
        0 => { a = 1; }
        else => {
            add(mutate a, 7);       //= a = 5
            a = 3;                  //= a = <optimized-out>
        }
    }
    return sink(b);                 //= a = 3; b = 5
}

// Each part of a tensor goes to its own target, but a swap must not be read as two copies in turn.
// run: paired 1 2
get fun paired(a: int, b: int): int {
    var c = 3;
    var d = 4;
    (c, d) = (9, a);                //= c = 3; d = 4
    (a, b) = (b, a);                //= c = 9; d = 1
    return sink(0);                 //= a = <optimized-out>; b = <optimized-out>; d = 1
}

// The optimizer merges the push of 5 with the drop of the old `a`, which stays in its place for one instruction more.
// run: replaced 1 2
get fun replaced(a: int, b: int): int {
    a = 4;
    return sink(5 ^ b);             //= a = 4; b = 2
}
