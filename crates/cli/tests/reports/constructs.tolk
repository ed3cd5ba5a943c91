// `ran N` is how often a line runs in the calls of `Suite::constructs`, and `arms` how often each way is taken there.
// No other line has code to cover.

fun twice(x: int): int {                      // ran 3
    return x * 2;                             // ran 3
}

fun neverCalled(): int {
    return 1;
}

fun fib(n: int): int {                        // ran 8
    if (n < 2) {                              // ran 8, arms 6 2
        return n;                             // ran 6
    }
    return fib(n - 1) + fib(n - 2);           // ran 2
}

@method_id(100)
fun choose(x: int, y: int): int {             // ran 3
    var result = 0;                           // ran 3
    if (x > 0) {                              // ran 3, arms 2 1
        result = twice(x);                    // ran 2
    } else if (x < -9) {                      // ran 1, arms 0 1
        result = twice(y);                    // ran 0
    }
    val both = x > 0 && fib(y) > 0;           // ran 3, arms 2 1
    result += y > 0 ? x : y;                  // ran 3, arms 1 2
    return both ? twice(result) : fib(2);     // ran 3, arms 1 2
}

@method_id(101)
fun loops(n: int): int {                      // ran 1
    var sum = 0;                              // ran 1
    while (sum < n) {                         // ran 4, arms 3 1
        sum += 1;                             // ran 3
    }
    repeat (n) {                              // ran 1, arms 3 1
        sum *= 2;                             // ran 3
    }
    do {                                      // ran 1, arms 2 1
        sum -= 10;                            // ran 3
    } while (sum > 0);                        // ran 3
    return sum;                               // ran 1
}

@method_id(102)
fun pick(x: int): int {                       // ran 3
    assert (x >= 0) throw 70;                 // ran 3, arms 2 1
    return match (x) {                        // ran 2, arms 1 0 1
        1 => x + 10,                          // ran 1
        2 => x + 20,                          // ran 0
        else => x + 30,                       // ran 1
    };
}

@noinline
fun refuse(x: int): int {                     // ran 1
    throw x;                                  // ran 1
}

@method_id(103)
fun recover(x: int): int {                    // ran 1
    try {                                     // ran 1
        refuse(x);                            // ran 1
        x = 0;                                // ran 0
    } catch (code) {                          // ran 1
        x = code + 1;                         // ran 1
    }
    return x;                                 // ran 1
}

@method_id(104)
fun parse(x: int): int {                      // ran 1
    val cell = beginCell().storeUint(x, 8).endCell(); // ran 1
    val stored = contract.getData().beginParse();     // ran 1
    return cell.depth() + stored.remainingBitsCount(); // ran 1
}

fun main(x: int): int {                       // ran 0
    return x + 1;                             // ran 0
}
