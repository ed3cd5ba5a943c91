// The compiler moves the rest of a pasted function into the other arm of its early return.
// run: main 1
// run: main 2

global seen: int

@inline
fun step(mutate n: int) {
    match (n) {
        0 => { return; }
        1 => { if (seen > 3) { return; } }
    }
    seen = n;                       //= n = 1 | n = 2
    n += 10;                        //= seen = 1 | seen = 2
}

fun main(n: int): int {
    seen = 0;
    step(mutate n);
    return n;                       //= n = 11 | n = 12
}
