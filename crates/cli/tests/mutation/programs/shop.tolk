// A comment that starts with `?` lists what a user asks the debugger when its line is about to run.
import "prices"

enum Tier { Plain = 1, Gold = 3 }

struct Point {
    x: int8
    y: uint16
}

type Amount = coins

global visits: int;
global last: Point;

fun Point.shift(mutate self, by: int) {
    self.x += by;
    self.y = self.y + 2;
}

@noinline
fun pick(kind: int): int | Point | slice {
    if (kind == 0) {
        return 41;
    }
    if (kind == 1) {
        return Point { x: -3, y: 9 };
    }
    return "ab".hexToSlice();
}

@inline_ref
fun weigh(kind: int): int {
    val picked = pick(kind);
    match (picked) {
        int => {
            return picked + 1;
        }
        Point => {
            return picked.x * picked.y;
        }
        slice => {
            return picked.remainingBitsCount();
        }
    }
}

fun main(count: int, kind: int): (int, Amount) {
    visits = count + 20;
    last = Point { x: 5, y: 6 };
    var step = 3;
    var point = Point { x: kind + 11, y: count + 30 };
    val tier = count > 1 ? Tier.Gold : Tier.Plain;
    var spare: int? = null;
    var (total, left) = (100, count);
    while (left > 0) {
        left -= 1;
        total += scaled(left, step);
        point.shift(left);
    }
    if (tier == Tier.Gold && total > 0) {
        spare = weigh(kind);
    } else {
        total -= weigh(kind + 1);
    }
    val copy = total;
    val pair: [int, bool] = [copy, kind > 0]; //? FEE; ERR_TOO_MANY; Tier.Gold; point.x + visits
    try {
        assert (count != 1) throw ERR_EMPTY;
        total += pair.0;
    } catch (code) {
        total = code;
    }
    assert (count < 3) throw ERR_TOO_MANY;
    return (total + (spare ?? 0) + last.y, priced(point.y));
}
