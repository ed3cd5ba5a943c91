//! A program that is saved with CRLF has the same map as with LF, but for the text of its files.

use std::fs;
use std::path::{Path, PathBuf};

use stackmark_map::{SourceFile, SourceMap, Tables};
use stackmark_testbed::{Corpus, Trial, trial};
use stackmark_tvm_build::build;
use stackmark_tvm_build::compiler::{Error, Options, compile};
use walkdir::WalkDir;

use crate::built::{Built, options, options_for};
use crate::figures::assert_figures;

/// The compilers quote source in the comments of their Fift, with whatever characters it has.
const TOLK: &str = "\
fun twiceAndOne(x: int): int asm \"\"\"
    DUP // \u{c} a comment }>
    ADD

    INC
\"\"\";
fun main(x: int): int {
    if (x == 0) { // \u{1b} \u{85} \u{2028} \t// \" { <{ é
        return 7;
    }
    var y = twiceAndOne(x) + /* \u{c} \u{1} */
        1;
    assert (y > /* 点点点点点点点点点点点点点点点点点点点点 */
        x) throw 77;
    return y;
}
";

const FUNC: &str = "\
int twice_and_one(int x) asm \"\"\"
DUP // \u{c} a comment }>
SWAP
ADD

INC
\"\"\";
int main(int x) {
    if (x == 0) { ;; \u{1b} \u{85} \u{2028} é
        return 7;
    }
    int y = twice_and_one(x) + {- \u{c} \u{1} -}
        1;
    do {
        y -= 1;
    } ;; down to x
    until (y <= x);
    return y;
}
";

pub fn trials() -> Vec<Trial> {
    let own = [
        ("@ton/tolk-js", "tolk", TOLK),
        ("tolk-0.13", "tolk", TOLK),
        ("tolk-1.3", "tolk", TOLK),
        ("@ton-community/func-js", "fc", FUNC),
    ];
    let mut trials = vec![
        Corpus::TOLK_BENCH
            .trial("line_ends::tolk_bench", |folder| corpus(&folder.join("contracts_Tolk"), "tolk-bench")),
        Corpus::TOLK_TESTER.trial("line_ends::tolk_tester", |folder| corpus(folder, "tolk-tester")),
        Corpus::FUNC_TESTS.trial("line_ends::func_tests", |folder| corpus(folder, "func-tests")),
    ];
    for (package, extension, source) in own {
        let name = package.rsplit('/').next().unwrap();
        trials.push(trial(format!("line_ends::{name}"), move || {
            let path = Built::write(&format!("line-ends-{name}.{extension}"), source);
            let built = Built::with(&path, &options_for(package));
            assert_eq!(built.map.notes, [""; 0]);
            assert!(built.map.variables.iter().any(|it| it.name == "y" && !it.pieces.is_empty()));
            assert_same_with_crlf(&built.map, &path, &options_for(package));
        }));
    }
    trials
}

/// Checks `map` against that of a CRLF copy of the file at `path`, which imports no other.
pub fn assert_same_with_crlf(map: &SourceMap, path: &Path, options: &Options) {
    let copy = copy_with_crlf(path, &format!("{}-{}", map.producer.language, map.producer.compiler_version));
    let other = build(&copy, options).unwrap().map;
    assert!(without_files(map) == without_files(&other), "{} has another map with CRLF", path.display());
}

fn without_files(map: &SourceMap) -> Tables {
    let lines = |file: &SourceFile| SourceFile::new("", file.text.as_deref().unwrap().replace("\r\n", "\n"));
    Tables { files: map.files.iter().map(lines).collect(), ..Tables::clone(map) }
}

/// Tests that run at the same time on one file must each have a `folder` of their own.
fn copy_with_crlf(path: &Path, folder: &str) -> PathBuf {
    let relative: PathBuf = path.components().skip(1).collect();
    let text = fs::read_to_string(path).unwrap().replace("\r\n", "\n").replace('\n', "\r\n");
    Built::write(&format!("crlf/{folder}/{}", relative.display()), &text)
}

fn corpus(folder: &Path, corpus: &str) {
    let mut entries = Vec::new();
    for file in WalkDir::new(folder).sort_by_file_name() {
        let path = file.unwrap().into_path();
        if !path.extension().is_some_and(|it| it == "tolk" || it == "fc" || it == "func") {
            continue;
        }
        let text = fs::read_to_string(&path).unwrap();
        let is_program = [" main(", "fun onInternalMessage", " recv_internal"].iter().any(|it| text.contains(it));
        if is_program && !text.contains("@compilation_should_fail") {
            entries.push(path);
        }
    }
    let (mut same, mut exceptions) = (0, String::new());
    for path in entries {
        let name = path.strip_prefix(folder).unwrap().to_string_lossy().replace('\\', "/");
        let sources = match compile(&path, &options()) {
            Err(Error::Compile(_) | Error::Refused(_)) => {
                exceptions += &format!("refused by the official compiler: {name}\n");
                continue;
            }
            compiled => compiled.unwrap().sources,
        };
        let with_lf = build(&path, &options()).unwrap();
        // An import may be outside the corpus, and the standard library is not on disk.
        for source in sources.iter().map(|source| Path::new(&source.name)).filter(|source| source.is_file()) {
            copy_with_crlf(source, "corpus");
        }
        let with_crlf = build(&copy_with_crlf(&path, "corpus"), &options()).unwrap();
        if with_lf.code != with_crlf.code {
            // A string of several lines, or a file's path, is part of the code.
            exceptions += &format!("has other official code with CRLF: {name}\n");
            assert_eq!(with_lf.map.notes, with_crlf.map.notes);
            assert_eq!(with_lf.map.marks.len(), with_crlf.map.marks.len());
        } else {
            assert!(without_files(&with_lf.map) == without_files(&with_crlf.map), "{name} has another map with CRLF");
            same += 1;
        }
    }
    assert_figures(&format!("programs with the same map: {same}\n{exceptions}"), &format!("crlf-{corpus}"));
}
