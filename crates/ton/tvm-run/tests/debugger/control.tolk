// A comment that starts with @ names its line.
import "constants"

struct Point { x: int, y: int }

global calls: int;

fun double(a: int) {                      // @double
    return a * 2;                         // @doubling
}

@noinline
fun shift(mutate p: Point, by: int) {     // @shift
    p.x += by;                            // @shifting
    calls = p.x;                          // @counting
}                                         // @shifted

@noinline
fun factorial(n: int): int {              // @factorial
    if (n <= 1) {                         // @base
        return 1;                         // @one
    }
    var rest = factorial(n - 1);          // @recurse
    return rest * n;                      // @product
}

@noinline
fun check(value: int) {                   // @check
    assert (value < LIMIT) throw 77;      // @assert
    return value;                         // @checked
}

@noinline
fun guarded(value: int) {                 // @guarded
    var code = 0;                         // @code
    try {                                 // @try
        check(value);                     // @risky
    } catch (e) {
        code = e;                         // @handler
    }
    return code;                          // @handled
}

@noinline
fun forward(value: int) {                 // @forward
    return factorial(value);              // @tail
}

fun main(n: int) {                        // @main
    var p = Point { x: n, y: n + 1 };     // @point
    var total = double(n) + double(p.y);  // @total
    shift(mutate p, total);               // @call
    // @blank
    var i = 0;                            // @counter
    while (i < n) {                       // @while
        total += i;                       // @body
        i += 1;                           // @next
    }
    p.y += factorial(n);                  // @recursion
    total += guarded(total);              // @guard
    total += forward(2);                  // @jump
    repeat (3) { total += 1; }            // @repeat
    if (n == 5) {                         // @five
        check(total);                     // @fatal
    }
    return total + p.x + p.y;             // @result
}
