struct Point { x: int, y: int }

@noinline
fun fail(depth: int, at: Point): int {
    if (depth == 0) { throw (70, at.x); }
    return 1 + fail(depth - 1, { x: at.x + 1, y: at.y });
}

@inline_ref
fun search(limit: int): int {
    var i = 0;
    while (true) {
        if (i == limit) { return fail(1, { x: i, y: 9 }); }
        i += 1;
    }
    return -1;
}

@noinline
fun apply(action: (int) -> int, value: int): int {
    return action(value) + value;
}

@noinline
fun guarded(limit: int): int {
    try {
        return apply(fun(n: int) { return search(n) * 2; }, limit);
    } catch (code, argument) {
        return code + (argument as int);
    }
}

fun main(limit: int): Point? {
    val kept = limit * 10;
    return { x: guarded(limit), y: kept };
}
