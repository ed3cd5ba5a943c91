// A handler sees variables as they were before its `try`.
// run: main 0
// run: main 5

global attempts: int

@noinline
fun check(n: int) { assert (n > 0) throw 42; }

fun main(n: int): int {
    var stage = n + 1;
    attempts = 0;
    try {
        stage = 100;                //= stage = 1 | stage = 6
        attempts = 1;               //= stage = 100; attempts = 0 | stage = 100; attempts = 0
        check(n);                   //= attempts = 1 | attempts = 1
    } catch (code) {
        n = -1;                     //= stage = 1; attempts = 0; code = 42
    }
    return stage + n;               //= stage = 1; code = <out of scope> | stage = 100
}
