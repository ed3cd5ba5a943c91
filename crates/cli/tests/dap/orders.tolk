import "@stdlib/strings"

struct Order { price: int; count: int }

global calls: int;

@inline
fun cost(order: Order): int {
    return order.price * order.count; // cost
}

@noinline
fun taxed(amount: int): int {
    calls += 1; // taxed
    return amount + amount / 10;
}

fun main(price: int, rounds: int): int {
    calls = 0; // first
    var total = price; // total
    var count = 1;
    // blank
    while (count <= rounds) { // loop
        val order = Order { price, count }; // order
        val net = cost(order); // net
        total += taxed(net); // add
        count += 1; // count
    }
    debug.print(total); // print
    return total;
}

get fun guarded(amount: int): int {
    try {
        assert (amount < 10) throw 77; // caught
    } catch (code) {
        amount += code;
    }
    assert (amount < 50) throw 88; // uncaught
    return amount;
}

get fun squares(count: int) {
    var table: map<int32, int64> = [];
    repeat (count) {
        table.set(count - 200, count * count);
        count -= 1;
    }
    return table; // table
}

get fun spin(): int {
    var turns = 0;
    while (turns >= 0) {
        turns += 1; // turn
    }
    return turns;
}

get fun spinInACall(): int {
    return spin() + 1;
}

get fun wide(a: int): int {
    val text = "😀ж"; val b = a * a; return b + text.calculateLength(); // wide
}

const ERROR_TOO_MUCH = 88
