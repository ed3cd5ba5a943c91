enum Color { Red, Green }
struct Point { x: int, y: int }
struct Shape { origin: Point, color: Color, parent: Point?, pair: (int, (bool, int)) }

global scale: int;

@noinline
fun inspect(shape: Shape, sizes: array<int>, owner: address, name: string, n: int) {
    return (shape, sizes, owner, name, n);  // @inspect
}

@noinline
fun opaque(value: int) { return value; }

fun main(n: int) {
    scale = n * 10;
    var shape = Shape { origin: { x: n, y: -7 }, color: Color.Green, parent: null, pair: (1, (true, 3)) };
    var owner = address("0:00000000000000000000000000000000000000000000000000000000000000ab");
    var early = opaque(n);
    var folded = opaque(early);
    folded = n * 2;
    return inspect(shape, [10, 20, 30], owner, "größe", n);  // @return
}
