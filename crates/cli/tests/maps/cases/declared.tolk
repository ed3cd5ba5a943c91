// Constants show whether they are written out, come from a field's default, or are a part of a tensor.
// run: main 3

enum Side { Left = 2, Right }
const DEPTH = -9
const UNIT = Box { w: 1, h: 1 }
struct Box { w: int = 4; h: int = 6 }
struct Shelf<T> { item: T, box: Box = { h: DEPTH }, side: Side = Side.Right, spare: Box? = null }

fun main(a: int): int {
    var implied: Box = {};
    var spelled: Box = { h: 5 };            //= implied = Box { w: 4, h: 6 }
    var (u, v) = (7, 8);                    //= spelled = Box { w: 4, h: 5 }
    var [first, second] = [a, DEPTH];       //= u = 7; v = 8
    var (unit, (_, on)) = (UNIT, (a, true)); //= first = 3; second = -9
    val DEPTH = a + 1;                      //= unit = Box { w: 1, h: 1 }; on = true
    var shelf = Shelf<int> { item: 0 };
    var (before, after) = (a, a += 1);      //= shelf = Shelf<int> { item: 0, box: Box { w: 4, h: -9 }, side: Side.Right, spare: null }
    return a * implied.w + spelled.h + u + v + before + DEPTH; //= before = 3; a = 4
}
