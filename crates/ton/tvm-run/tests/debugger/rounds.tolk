// `seed` is dead all through the inner loop, and has another value in each round. Only memory can show it.

@noinline
fun scramble(value: int): int {
    if (value % 5 == 0) { throw 80; }
    return value * 7 % 101;
}

fun main(turns: int) {
    var state = 1;
    var round = 0;
    while (round < 8) {
        val seed = round * round + state;
        state = seed + 3;                // @seeded
        repeat (turns) {
            try {
                state += scramble(state); // @turn
            } catch {
                state += 1;
            }
        }
        round += 1;
    }
    return state;
}
