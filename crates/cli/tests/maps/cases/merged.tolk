// The compiler merges stores of constants, a bare `return` and a loop's test into other code, and cancels
// a write that the next statement undoes.
// run: main 9

import "@stdlib/lisp-lists"

global seen: int

fun builder.word(mutate self, value: int): self { return self.storeUint(value, 32); }

fun note(x: int) {
    if (x == 0) { seen = 1; } else { seen = 2; }
}

@noinline
fun noteUnless(x: int, _: int) {
    if (x != 5) {
        note(x);
        return;
    }
    seen = 3;
}

fun main(x: int) {
    var b = beginCell().storeUint(1, 8);
    b.storeUint(2, 8).word(4);
    b.storeUint(x, 8);                  //= b = builder:x{010200000004}
    b.storeUint(5, 8);
    b.storeBool(true);                  //= b = <optimized-out>
    noteUnless(x, 0);
    var done = false;
    do {
        x -= 4;
        done = x < 0;
    } while (!done);
    var list: lisp_list<int> = [x];
    list.prependHead(100);
    list.popHead();
    list.prependHead(7);
    return (b, list);
}
