struct Point { x: int; y: int }
struct Shape { corner: Point; sides: (int, int); marks: map<int8, int16>; boxed: Cell<Size> }
struct Size { width: uint8 }

global total: int;
global turns: int;

fun count() {
    total = 7;
    turns = 1;
}

fun main(total: int) {
    count();
    var marks: map<int8, int16> = [];
    marks.set(-3, total);
    val shape = Shape { corner: { x: total, y: -total }, sides: (3, 4), marks, boxed: Size { width: 17 }.toCell() };
    return (shape, total); // shape
}
