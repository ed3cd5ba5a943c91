// Each call and each pass of a loop has its own values, and an inner name hides an outer one.
// run: main 2

@noinline
fun factorial(n: int): int {
    if (n <= 1) {
        return 1;                   //= n = 1
    }
    val rest = factorial(n - 1);
    return rest * n;                //= n = 2; rest = 1
}

// Two exits keep the compiler from inlining it, so the assembler pastes it.
@inline
fun clamp(value: int): int {
    if (value > 1) {                //= value = 1 | value = 2 | value = 3
        return 1;
    }
    return value;
}

fun main(n: int): int {
    var total = factorial(n);
    var i = 0;
    while (i < n) {                 //= i = 0 | i = 1 | i = 2
        val total = i * 10;         //= total = 2 | total = 2
        i += clamp(i + 1) + total / 100;  //= total = 0 | total = 10
    }
    var late: int?;
    if (clamp(n + 1) > 0) {         //= late = <optimized-out>; total = 2
        late = n + 5;
    } else {
        late = null;
    }
    val add = fun(x: int) {
        return x + total;           //= x = 7; total = 2
    };
    return add(late!);              //= late = 7
}
