//! Whatever Fift an `asm` body holds, the code around it keeps its lines and variables.

use stackmark_testbed::{Trial, trial, trials};
use stackmark_tools::RunReport;
use stackmark_tvm_run::Entry;

use crate::built::{Built, options_for};
use crate::shown::Shown;

/// Each with its name, and whether it takes an integer. All return one.
const BODIES: [(&str, bool, &str); 7] = [
    // Words that our assembler has.
    ("three", false, r#""0 { 1+ } 3 times PUSHINT""#),
    ("embedded", false, r#"""" "te6ccgEBAQEAAgAAAA==" base64>B B>boc hashu <b swap 256 u, b> PUSHREF CDEPTH """"#),
    // Words that it lacks. Near the end of a cell, this slice goes into a reference.
    ("sliced", false, r#""<b 200 (.) $len 100 * 0 swap u, b> <s PUSHSLICE SBITS""#),
    (
        "guarded",
        true,
        "\"DUP\" \"\"\"\n300 (.) $len\nGTINT // a comment\nIF:<{\nINC\n}>\nDUP 9 (.) $len 9 + EQINT 77 THROWIF\"\"\"",
    ),
    ("long", true, r#""{ INC DEC } 150 (.) $len 50 * times""#),
    ("defining", false, r#""{ 1 (.) $len PUSHINT } : ONE-DIGIT ONE-DIGIT""#),
    ("using", false, r#""ONE-DIGIT""#),
];

pub fn trials() -> Vec<Trial> {
    let packages =
        [("@ton/tolk-js", "tolk"), ("tolk-0.13", "tolk"), ("@ton-community/func-js", "fc"), ("func-js-0.5", "fc")];
    let mut trials = trials![a_call_in_a_body_keeps_its_callee, a_rebuilt_dispatcher_keeps_the_lines];
    for (package, extension) in packages {
        let name = package.rsplit('/').next().unwrap();
        trials.push(trial(format!("asm_bodies::{name}"), move || {
            let path = Built::write(&format!("asm-bodies-{name}.{extension}"), &source(extension));
            unknown_words_cost_nothing_else(&Built::with(&path, &options_for(package)));
        }));
    }
    trials
}

fn source(extension: &str) -> String {
    let sum = ["sliced()"; 8].join(" + ");
    let mut text = match extension {
        "fc" => format!("int main(int x) {{\nint y = long(x) + {sum} - 2400;\n"),
        _ => format!("fun main(x: int): int {{\nvar y = long(x) + {sum} - 2400;\n"),
    };
    text += "y += three() + embedded() + defining() + using();\nreturn guarded(y + 1) + x;\n}\n";
    let declarations = BODIES.map(|(name, takes, body)| match extension {
        "fc" => format!("int {name}({}) impure asm {body};\n", if takes { "int x" } else { "" }),
        _ => format!("fun {name}({}): int asm {body};\n", if takes { "x: int" } else { "" }),
    });
    declarations.concat() + &text
}

fn unknown_words_cost_nothing_else(built: &Built) {
    let named: Vec<_> = built.map.notes.iter().map(|note| note.split('`').nth(3).unwrap()).collect();
    assert_eq!(named, ["long", "sliced", "defining", "using", "guarded"], "{:?}", built.map.notes);
    let last_line = built.map.files.iter().find(|file| !file.library).unwrap().text.as_ref().unwrap().lines().count();
    assert_eq!(failure(built, 3), (77, format!("main:{} x=3 y=8", last_line - 1)));
}

/// The exit code of `main`, and its frames with their variables. Nothing may be wrong on the way there.
fn failure(built: &Built, argument: i32) -> (i64, String) {
    let call = || built.call(0, vec![Entry::integer(argument)]);
    let mut verdict = built.static_verdict();
    verdict.check_run(&built.map, call()).unwrap();
    assert_eq!(verdict.findings, []);

    let report = RunReport::of_machine(&built.map, call()).unwrap();
    let mut words = Vec::new();
    for frame in report.backtrace.frames {
        assert!(frame.place.exact);
        words.push(format!("{}:{}", frame.place.function, frame.place.line.unwrap()));
        words.extend(
            Shown::all(&frame.variables).iter().map(|it| format!("{}={}", it.name, it.value.as_deref().unwrap_or("?"))),
        );
    }
    (report.outcome.exit_code, words.join(" "))
}

fn a_call_in_a_body_keeps_its_callee() {
    let source = "\
int check(int y) impure {
    throw_if(78, y > 1);
    return y;
}
int call(int x) impure asm \"1 (.) $len ADDCONST check CALLDICT\";
int main(int x) {
    return call(x);
}
";
    let built = Built::with(&Built::write("asm-call.fc", source), &options_for("@ton-community/func-js"));
    assert_eq!(failure(&built, 5), (78, "check:2 y=6 main:7 x=5".to_owned()));
}

/// Tact's FunC takes `recv_internal` out of the dictionary like this, to reach it sooner.
fn a_rebuilt_dispatcher_keeps_the_lines() {
    let source = r#"int check(int y) impure {
    throw_if(79, y > 1);
    return y;
}
int main(int x) {
    return check(x + 1);
}
() rebuild() impure asm """
@atend @ 1 {
    execute current@ context@ current!
    {
        }END> b> <s ref@
        0 over @procdictkeylen idict@ not abort"no main"
        0 rot @procdictkeylen idict- drop
        <{ SETCP0 <{ rot @procdictkeylen DICTPUSHCONST DICTIGETJMPZ 11 THROWARG }> PUSHCONT c3 POP
            DUP IFNOTJMP:<{ DROP swap @addop }> c3 PUSH JMPX
        }> b>
    } : }END>c
    current!
} does @atend !
""";
() last() method_id(65535) { rebuild(); }
"#;
    let built = Built::with(&Built::write("asm-dispatcher.fc", source), &options_for("@ton-community/func-js"));
    assert_eq!(built.map.notes, [""; 0]);
    assert_eq!(failure(&built, 5), (79, "check:2 y=6 main:6 x=5".to_owned()));
}
