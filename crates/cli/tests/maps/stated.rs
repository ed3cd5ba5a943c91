//! Programs that state what a debugger must show. A new case is a new file in `cases/`.
//!
//! `// run: FUNCTION ARG...` starts a run. A line that ends in `//= a = 1; b = 2` states the variables before its
//! statement runs, with `|` between one pass and the next, over all of the file's runs. A value is what is shown, or
//! a state in angle brackets. A line with an empty `//=` must never be reached. In FunC, `;; ` goes
//! before each `//`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use stackmark_map::MarkKind;
use stackmark_testbed::{Trial, trial};
use stackmark_tools::{Trace, TraceOptions};
use stackmark_tvm_run::parse_arguments;

use crate::built::{Built, options};
use crate::line_ends::assert_same_with_crlf;
use crate::shown::Shown;

pub fn trials() -> Vec<Trial> {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/maps/cases")).unwrap();
    let case = |path: std::path::PathBuf| {
        trial(format!("stated::{}", path.file_stem().unwrap().display()), move || {
            let built = Built::file(&path);
            check(&built, &path);
            assert_same_with_crlf(&built.map, &path, &options());
        })
    };
    files.map(|file| case(file.unwrap().path())).collect()
}

pub fn check(built: &Built, path: &Path) {
    let source = fs::read_to_string(path).unwrap().replace(";; //", "//");
    let mut passes: BTreeMap<u32, Vec<Vec<Shown>>> = BTreeMap::new();
    let mut verdict = built.static_verdict();
    for run in source.lines().filter_map(|line| line.strip_prefix("// run: ")) {
        let words: Vec<_> = run.split_whitespace().collect();
        let function = built.map.functions.iter().find(|function| function.name == words[0]).unwrap();
        let id = function.method_id.unwrap() as i32;
        let arguments = || parse_arguments(&built.map, function, &words[1..], ".".as_ref()).unwrap();
        built.assert_compared(&mut verdict, id, arguments());
        for step in Trace::new(&built.map, built.call(id, arguments()), TraceOptions::default()).map(Result::unwrap) {
            if step.kind == MarkKind::Statement {
                passes
                    .entry(step.place.line.unwrap())
                    .or_default()
                    .push(Shown::all(&[step.variables, step.globals].concat()));
            }
        }
    }
    assert_eq!(verdict.findings, []);

    let statements = source.lines().zip(1..).filter_map(|(text, line)| Some((line, text.split_once("//=")?.1.trim())));
    let statements: Vec<_> = statements.collect();
    assert!(!statements.is_empty());
    let mut wrong = Vec::new();
    for (line, stated) in statements {
        let names = stated.split('|').map(|pass| pass.split(';').filter_map(|it| it.split('=').next()).map(str::trim));
        let names: Vec<Vec<&str>> = names.map(Iterator::collect).collect();
        let describe = |(index, variables): (usize, &Vec<Shown>)| {
            let value = |name: &&str| match variables.iter().find(|it| it.name == *name) {
                Some(it) => format!("{name} = {}", it.value.clone().unwrap_or(format!("<{}>", it.state.name()))),
                None => format!("{name} = <out of scope>"),
            };
            names[index.min(names.len() - 1)].iter().map(value).collect::<Vec<_>>().join("; ")
        };
        let shown = passes.get(&line).into_iter().flatten().enumerate().map(describe).collect::<Vec<_>>().join(" | ");
        if shown != stated {
            wrong.push(format!("line {line} states: {stated}\n    and shows: {shown}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
