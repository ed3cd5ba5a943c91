// About a million steps each, at the sizes that the benchmark passes.

struct Account { id: uint64, balance: coins, owner: address, frozen: bool }

@noinline
fun fibonacci(n: int): int {
    if (n < 2) { return n; }
    return fibonacci(n - 1) + fibonacci(n - 2);
}

@method_id(100)
fun calls(n: int) { return fibonacci(n); }

@method_id(101)
fun cells(count: int) {
    var stored = Account { id: 0, balance: 0, owner: contract.getAddress(), frozen: false }.toCell();
    repeat (count) {
        var account = stored.load();
        assert (!account.frozen) throw 100;
        account.id += 1;
        account.balance += account.id % 7 * 1000;
        stored = account.toCell();
    }
    return stored.load().balance;
}

@method_id(102)
fun maps(count: int) {
    var balances = createEmptyMap<uint32, coins>();
    var round = 0;
    while (round < count) {
        val key = round * 7919 % 256;
        val entry = balances.get(key);
        balances.set(key, entry.isFound ? entry.loadValue() + round : round);
        round += 1;
    }
    return balances.mustGet(0);
}

fun main() {}
