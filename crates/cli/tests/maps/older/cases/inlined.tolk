// From Tolk 1.0 the small functions are inlined in place, where their parameters have the caller's names.
// run: main 3 40

struct Point {
    x: int;
    y: int;
}

global total: int;

fun sum(b: int, a: int): int {
    val both = a + b;
    return both * 2;                  //= both = 44
}

@inline_ref
fun referenced(b: int, a: int): int {
    total = a;                        //= a = 88; b = 3
    return a * b;                     //= total = 88
}

@inline_ref
fun moved(point: Point, by: int?): Point {
    point.x += by!;                   //= point = Point { x: 3, y: 264 }; by = 40
    return point;                     //= point = Point { x: 43, y: 264 }
}

fun main(a: int, b: int): int {
    var result: int = sum(b + 1, a);  //= a = 3; b = 40
    result = referenced(a, result);   //= result = 88
    var point: Point = moved({ x: a, y: result }, b);
    if (point.x < 0) {                //= point = Point { x: 43, y: 264 }
        throw 5;                      //=
    }
    var i: int = a - 1;
    while (i > 0) {
        i -= 1;                       //= i = 2 | i = 1
    }
    return point.x + point.y + i;     //= i = 0
}
