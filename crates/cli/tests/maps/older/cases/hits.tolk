struct Pair {
    u: uint8;
    v: uint8;
}

const NEW_RULES = true;
global saved: cell;

// `lazy` takes only a function that is one `return`.
fun Pair.stored() {                                  //# 1
    return Pair.fromCell(saved);                     //# 1
}

fun bump(mutate x: int) {                            //# 1
    x += 1;                                          //# 1
}

// The compiler swaps these arms, and the second starts with an inlined call.
fun swapped(`the-value`: int, isSmall: bool): int {  //# 1
    if (!isSmall) {                                  //# 1 [0, 1]
        `the-value` *= 3;                            //# 0
    } else {
        bump(mutate `the-value`);                    //# 1
    }
    return `the-value`;                              //# 1
}

// This has no code at all where its argument is a constant.
@pure
fun limit(x: int): int {                             //# 1
    var y = x * 2;                                   //# 1
    return y + 6;                                    //# 1
}

// One of its two copies has no test.
fun clamp(x: int): int {                             //# 2
    if (x > 100) {                                   //# 2 [1, 1]
        x = 100;                                     //# 1
    }
    return x;                                        //# 2
}

// The compiler moves the `return` into both arms.
@noinline
fun store(u: int) {                                  //# 1
    if (u != 0) {                                    //# 1 [1, 0]
        saved = Pair { u, v: 9 }.toCell();           //# 1
    }
    return;                                          //# 1
}

// One of its two copies has no loop.
fun countDown(n: int): int {                         //# 2
    while (n > 0) {                                  //# 4 [2, 2]
        n -= 3;                                      //# 2
    }
    return n;                                        //# 2
}

// In one copy, the inner test is folded at the very end of an arm.
fun below(isWanted: bool, x: int): int {             //# 2
    var result = 0;                                  //# 2
    if (isWanted) {                                  //# 2 [2, 0]
        if (x < 0) {                                 //# 2 [0, 2]
            result = -1;                             //# 0
        }
    }
    return result;                                   //# 2
}

// Tolk 1.0 writes Fift even for a function that nothing calls.
fun unused(x: int): int {
    return clamp(x);
}

fun nothing(x: int) {                                //# unplaced
}

fun main(a: int): int {                              //# 1
    store(a);                                        //# 1
    val pair = lazy Pair.stored();                   //# 1
    assert (pair.v > a) throw 70;                    //# 1 [1, 0]
    // The official code has no test here.
    if (a > 3) {                                     //# unplaced
        nothing(a);                                  //# unplaced
    }
    a += countDown(a) + countDown(0) + 1;            //# 1
    a += below(a > 1, a) + below(a > 2, 4);          //# 1
    val next = match (a) {                           //# 1
        5 => swapped(a, a < 9),                      //# 1
        else => 0,                                   //# 0
    };
    if (NEW_RULES) {                                 //# 1
        return clamp(next) + clamp(500) + limit(7);  //# 1
    }
    a += 1;
    return a;
}
