//! Coverage where the compiler folds a decision in one inlined copy, or lends a range to other code.

use stackmark_testbed::{Trial, trials};
use stackmark_tools::coverage::FileCoverage;

use crate::built::Built;
use crate::counted::coverage;

pub fn trials() -> Vec<Trial> {
    trials![
        a_folded_copy_counts_its_arm,
        a_folded_expression_is_unplaced,
        a_call_in_a_lazy_operand_is_unplaced,
        a_lazy_load_takes_no_arm,
        a_function_that_lazy_calls_is_unplaced
    ]
}

fn covered(name: &str, source: &str, argument: i32) -> FileCoverage {
    coverage(&Built::text(name, source), 0, &[argument]).files.remove(0)
}

/// Each decision's line, and the hits of its arms.
fn arms(file: &FileCoverage) -> Vec<(u32, Vec<u64>)> {
    file.branches.iter().map(|it| (it.line, it.arms.iter().map(|arm| arm.hits).collect())).collect()
}

fn a_folded_copy_counts_its_arm() {
    let source = "@inline fun clamp(x: int): int {
        if (x > 100) { x = 100; }
        if (x < 0) { x = 0; } else if (x == 7) { x = 8; }
        assert (x != 9) throw 70;
        repeat (100 - x) { x += 1; }
        return x;
    }
    fun main(a: int) { return clamp(a) + clamp(500); }";
    let expected = [(2, [1, 1]), (3, [0, 2]), (3, [0, 2]), (4, [2, 0]), (5, [2, 2])];
    assert_eq!(arms(&covered("folded-statements.tolk", source, 98)), expected.map(|(line, hits)| (line, hits.into())));
}

fn a_folded_expression_is_unplaced() {
    let source = "@inline fun pick(x: int, y: int): int {
        val first = x > 0 ? x : y;
        return y > 0 ? first : 0;
    }
    fun main(a: int) { return pick(a, a) + pick(-1, a); }";
    let file = covered("folded-expression.tolk", source, 1);
    assert_eq!(arms(&file), [(3, vec![2, 0])]);
    assert_eq!(file.unplaced.branches.iter().map(|it| it.line).collect::<Vec<_>>(), [2]);
    assert!(file.unplaced.lines.is_empty());
}

fn a_call_in_a_lazy_operand_is_unplaced() {
    let source = "struct A { a: uint8, b: uint8 }
    fun pack(n: int): cell {
        var v = n;
        if (n > 1) {
            v = 3;
        }
        return A { a: v, b: 2 }.toCell();
    }
    fun main(n: int) {
        val v = lazy A.fromCell(pack(n));
        return v.a;
    }";
    let file = covered("lazy-operand.tolk", source, 2);
    let run: Vec<_> = file.lines.iter().filter(|it| it.hits > 0).map(|it| (it.line, it.hits)).collect();
    assert_eq!((run, file.unplaced.lines), (vec![(9, 1), (10, 1), (11, 1)], vec![2, 3, 4, 5, 7]));
}

fn a_lazy_load_takes_no_arm() {
    let source = "enum Side { Left, Right }
    struct A { side: Side?, any: int8 | int16 | int32 }
    @noinline fun pack() { return A { side: Side.Right, any: 5 as int32 }.toCell(); }
    fun main(n: int) {
        val first = lazy A.fromCell(pack());
        if (first.any is int8 || first.side == null) { n += 1; }
        val second = lazy A.fromCell(pack());
        assert (second.side != null) throw 70;
        return (n, first.any, second.side, second.any);
    }";
    assert_eq!(arms(&covered("lazy-load.tolk", source, 0)), [(6, vec![0, 1]), (6, vec![1, 0]), (8, vec![1, 0])]);
}

/// It runs twice, and only the second call leaves marks.
fn a_function_that_lazy_calls_is_unplaced() {
    let source = "struct A { a: uint8 }
    fun A.load() { return A.fromCell(A { a: 7 }.toCell()); }
    fun main(x: int) {
        val first = lazy A.load();
        return first.a + A.load().a + x;
    }";
    let file = covered("lazy-loader.tolk", source, 1);
    assert_eq!(Vec::from_iter(file.lines.iter().map(|it| (it.line, it.hits))), [(3, 1), (4, 1), (5, 1)]);
    assert_eq!(file.unplaced.lines, [2]);
}
