// Each workload takes a million or more instructions at the size that the benchmark passes.

struct Account { id: uint64, balance: coins, owner: address, frozen: bool }

fun mix(state: int, round: int) { return (state * 31 + round) % 1000003; }

@noinline
fun spin(rounds: int) {
    var state = 1;
    var round = 0;
    while (round < rounds) {
        state = mix(state, round); // hot: loop
        round += 1;
    }
    return state;
}

@noinline
fun fibonacci(round: int): int {
    if (round < 2) { return round; } // hot: calls
    return fibonacci(round - 1) + fibonacci(round - 2);
}

@noinline
fun restore(rounds: int) {
    var stored = Account { id: 0, balance: 0, owner: contract.getAddress(), frozen: false }.toCell();
    repeat (rounds) {
        var account = stored.load();
        val round = account.id;
        account.balance += round % 7 * 1000; // hot: cells
        account.id += 1;
        stored = account.toCell();
    }
    return stored.load().balance;
}

@noinline
fun descend(round: int): int {
    if (round == 0) { return 0; } // hot: depth
    return descend(round - 1) + round;
}

@noinline
fun dive(rounds: int, depth: int) {
    var total = 0;
    repeat (rounds) { total += descend(depth); }
    return total;
}

fun main(workload: int, size: int) {
    val result: int = match (workload) {
        0 => spin(size),
        1 => fibonacci(size),
        2 => restore(size),
        3 => dive(size, 1000),
        4 => dive(size, 10000),
        else => dive(size, 112000),
    };
    return result + size; // last
}
