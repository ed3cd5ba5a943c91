@method_id(9)
fun target(n: int) {
    return n + 100;  // @target
}

fun jumpToTarget(n: int): int asm "9 JMPDICT";

@noinline
fun hop(n: int): int {
    return jumpToTarget(n + 1);  // @jump
}

fun main(n: int) {
    var result = hop(n);  // @call
    return result * 2;    // @after
}
