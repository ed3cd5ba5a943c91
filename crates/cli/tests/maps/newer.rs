//! Tolk 1.5's `break`, `continue` and early returns, without that compiler.
//!
//! Its sources say into which conditionals and loops it turns them. Each program here is written both ways with every
//! token in the same place. Tolk 1.4 compiles the turned text, and its marks are then read against the other.

use std::path::Path;

use serde_json::{Value, json};
use stackmark_testbed::{Trial, trials};
use stackmark_tools::coverage::FileCoverage;
use stackmark_tools::verify::Verdict;
use stackmark_tvm_build::Build;
use stackmark_tvm_build::compiler::{Compiled, DebugInfo, compile};
use stackmark_tvm_run::Entry;
use tycho_types::boc::Boc;

use crate::built::{Built, options};
use crate::counted::coverage;

pub fn trials() -> Vec<Trial> {
    trials![
        continue_skips_the_rest_of_the_body,
        an_early_return_skips_the_rest_of_an_inlined_call,
        break_leaves_its_loop_and_no_frame,
        a_mark_of_an_unknown_kind_is_refused,
    ]
}

/// Each word of a template, with what it is in Tolk 1.5 and in the turned text.
const WORDS: [(&str, &str, &str); 5] = [
    ("CONTINUE;", "continue;", "         "),
    ("RETURN;", "return;", "       "),
    ("BREAK;", "break;", "brk();"),
    ("TAIL_{", "      ", "else {"),
    ("}_END", "     ", "}    "),
];

fn as_newer(name: &str, template: &str) -> Compiled {
    let turned = WORDS.iter().fold(template.to_owned(), |text, (word, _, old)| text.replace(word, old));
    let mut compiled = compile(&Built::write(name, &turned), &options()).unwrap();
    compiled.version = "1.5.0".into();
    compiled.sources[1].text = WORDS.iter().fold(template.to_owned(), |text, (word, new, _)| text.replace(word, new));

    // The conditional ends before its tail, which is no block of the source.
    let place = |word: &str| template.lines().zip(1..).find_map(|(line, number)| Some((number, line.find(word)? + 1)));
    if let (Some((line, column)), Some(end)) = (place("} TAIL_{"), place("}_END")) {
        edit_marks(&mut compiled, |mark| {
            if mark["range"][0] != 1 || mark["range"][3] != end.0 || mark["range"][4] != end.1 + 1 {
                return;
            }
            if mark["kind"] == "scope_start" {
                *mark = json!({ "kind": "scope_end" });
            } else {
                (mark["range"][3], mark["range"][4]) = (json!(line), json!(column + 1));
            }
        });
    }
    if template.contains("BREAK;") {
        compiled.fift = compiled.fift.replace("WHILE:<{", "WHILEBRK:<{");
        let code = stackmark_tvm_asm::assemble(&compiled.fift).unwrap().root;
        (compiled.boc, compiled.hash) = (Boc::encode(&code), code.repr_hash().0);
    }
    compiled
}

fn edit_marks(compiled: &mut Compiled, edit: impl FnMut(&mut Value)) {
    let DebugInfo::Marks(marks) = &mut compiled.debug else { panic!("Tolk 1.4 has marks") };
    let mut events: Vec<Value> = serde_json::from_str(marks.events.get()).unwrap();
    events.iter_mut().for_each(edit);
    marks.events = serde_json::value::to_raw_value(&events).unwrap();
}

/// The coverage of `main(argument)`, once all of `verify`'s checks have passed on it.
fn covered(name: &str, template: &str, argument: i32) -> FileCoverage {
    let build = Build::from_compiled(as_newer(name, template), Path::new(env!("CARGO_TARGET_TMPDIR"))).unwrap();
    assert!(build.fallback.is_none());
    let built = Built::new(build.code, build.map);
    let mut verdict: Verdict = built.static_verdict();
    verdict.check_run(&built.map, built.call(0, vec![Entry::integer(argument)])).unwrap();
    assert_eq!(verdict.findings, []);
    coverage(&built, 0, &[argument]).files.remove(0)
}

fn hits(file: &FileCoverage) -> Vec<(u32, u64)> {
    file.lines.iter().map(|line| (line.line, line.hits)).collect()
}

fn continue_skips_the_rest_of_the_body() {
    let template = "fun main(n: int) {
        var (sum, odd) = (0, 0);
        repeat (n) {
            n -= 1;
            if (n % 3 == 0) {
                odd += 1;
                CONTINUE;
            } TAIL_{
            val twice = n * 2;
            sum += twice;
            }_END
        }
        return (sum, odd);
    }";
    let file = covered("newer-continue.tolk", template, 5);
    assert_eq!(hits(&file), [(1, 1), (2, 1), (3, 1), (4, 5), (5, 5), (6, 2), (7, 2), (9, 3), (10, 3), (13, 1)]);
    assert_eq!(file.branches[1].arms.iter().map(|arm| arm.hits).collect::<Vec<_>>(), [2, 3]);
}

fn an_early_return_skips_the_rest_of_an_inlined_call() {
    let template = "fun add(mutate sum: int, n: int) {
        if (n < 3) {
            sum += 100;
            RETURN;
        } TAIL_{
        val twice = n * 2;
        sum += twice;
        }_END
    }
    fun main(n: int) {
        var sum = 0;
        repeat (n) { n -= 1; add(mutate sum, n); }
        return sum;
    }";
    let file = covered("newer-return.tolk", template, 5);
    assert_eq!(hits(&file), [(1, 5), (2, 5), (3, 3), (4, 3), (6, 2), (7, 2), (10, 1), (11, 1), (12, 5), (13, 1)]);
}

fn break_leaves_its_loop_and_no_frame() {
    let template = "fun brk(): void asm \"RETALT\"
    @noinline fun root(n: int) {
        var i = 0;
        while (i < n) {
            if (i * i >= n) {
                BREAK;
            }
            i += 1;
        }
        return i + n;
    }
    fun main(n: int) {
        val found = root(n);
        return found + 1;
    }";
    let file = covered("newer-break.tolk", template, 9);
    assert_eq!(hits(&file), [(2, 1), (3, 1), (4, 4), (5, 4), (6, 1), (8, 3), (10, 1), (12, 1), (13, 1), (14, 1)]);
    // The loop's test never failed, and must not seem to have.
    assert_eq!((file.branches.len(), file.unplaced.branches[0].line), (1, 4));
}

fn a_mark_of_an_unknown_kind_is_refused() {
    let mut compiled = as_newer("newer-unknown.tolk", "fun main(n: int) { return n + 1; }");
    edit_marks(&mut compiled, |mark| {
        if mark["kind"] == "leave_fun" {
            mark["kind"] = json!("leave_loop");
        }
    });
    let error = Build::from_compiled(compiled, Path::new("/")).unwrap_err();
    let cause = std::error::Error::source(&error).unwrap().to_string();
    assert!(error.to_string().starts_with("Tolk 1.5.0 is newer") && cause.contains("leave_loop"), "{error}: {cause}");
}
