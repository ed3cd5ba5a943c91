//! The throws that never fired and the branches that were never taken, and coverage as Markdown.

use serde_json::{Value, json};
use stackmark_testbed::{Trial, trials};

use crate::project::Project;

pub fn all() -> Vec<Trial> {
    trials![in_tolk, in_func_whose_packages_do_not_count, a_programs_text_is_no_markdown]
}

const TOLK: &str = "const ERR_SMALL = 401
enum Errors { Large = 402 }
fun main(x: int, code: int) {
    assert (x > 0) throw ERR_SMALL;
    assert ((x < 100), Errors.Large);
    assert (x != 7) throw code + 1;
    try { assert (x == 0) throw 403; } catch { x += 1; }
    if (x == 50) { throw (0x194, x); }
    match (x) {
        6 => { x *= 3; }
        8 => { assert (code > 0) throw 405; }
        else => throw ERR_SMALL
    }
    return x;
}
";

/// Some keys of each entry of a list.
fn rows<const N: usize>(list: &Value, keys: [&str; N]) -> Value {
    list.as_array().unwrap().iter().map(|entry| json!(keys.map(|key| &entry[key]).as_slice())).collect()
}

fn in_tolk() {
    let project = Project::new();
    project.write("a.tolk", TOLK);
    let coverage = project.json(0, "coverage a.tolk -- 5 1");
    let expected = json!([
        [4, "ERR_SMALL", 401, 1],
        [5, "Errors.Large", 402, 1],
        [6, "code + 1", null, 1],
        [8, "0x194", 404, null],
        [11, "405", 405, 0],
        [12, "ERR_SMALL", 401, null],
    ]);
    assert_eq!(rows(&coverage["unfired_throws"], ["line", "error", "exit_code", "held"]), expected);
    let expected = json!([[7, ["holds"], 1], [8, ["true"], 1], [9, ["8", "else"], 1]]);
    assert_eq!(rows(&coverage["untaken_branches"], ["line", "arms", "others"]), expected);
    assert_eq!(
        rows(&coverage["files"][0]["branches"][0]["arms"], ["arm", "name"]),
        json!([[0, "holds"], [1, "throws"]])
    );

    let text = project.run(0, "coverage --top 1 a.tolk -- 5 1").stdout;
    let lists = "
throw that never fired  error            held
a.tolk:4                ERR_SMALL (401)     1  assert (x > 0) throw ERR_SMALL;
and 5 more

branch never taken  arms           others
a.tolk:7            assert: holds       1  try { assert (x == 0) throw 403; } catch { x += 1; }
and 2 more
";
    assert!(text.ends_with(lists), "{text}");

    // One that has fired is no longer listed.
    let coverage = project.json(1, "coverage a.tolk -- 49 1");
    assert_eq!(rows(&coverage["unfired_throws"], ["line"]), json!([[4], [5], [6], [11], [12]]));
}

const FUNC: &str = "#include \"node_modules/math/twice.fc\";
const error::small = 401;
int main(int x) {
  throw_unless(error::small, x > 0);
  throw_if(402, x > 100);
  throw_arg_if(twice(x), 403, x == 7);
  throw_if(404, x == 9);
  if (x == 50) {
    throw(error::small);
  }
  return twice(x);
}
";

fn in_func_whose_packages_do_not_count() {
    let project = Project::new();
    project.write("a.fc", FUNC);
    project.write("node_modules/math/twice.fc", "int twice(int x) {\n  throw_if(1000, x < 0);\n  return 2 * x;\n}\n");
    let compiler = stackmark_testbed::node_packages();
    let coverage =
        |status, rest: &str| project.json(status, &format!("coverage --compiler {} {rest}", compiler.display()));

    let own = coverage(1, "a.fc -- 9");
    let expected =
        json!([[4, "error::small", 401, 1], [5, "402", 402, 1], [6, "403", 403, 1], [9, "error::small", 401, null]]);
    assert_eq!(rows(&own["unfired_throws"], ["line", "error", "exit_code", "held"]), expected);
    assert_eq!(rows(&own["files"], ["file"]), json!([["a.fc"]]));
    let all = coverage(0, "--stdlib a.fc -- 5");
    assert_eq!(rows(&all["files"], ["file"]), json!([["a.fc"], ["node_modules/math/twice.fc"]]));
}

fn a_programs_text_is_no_markdown() {
    let project = Project::new();
    project.write(
        "@a_b_.tolk",
        "fun main(x: int) {\n    assert ((x | 1) > 0) throw 77; // `` <b> @all #1\n    return x;\n}\n",
    );
    let expected = "\
**failed:** `1 of 2 branches are covered, which is under 90%`

| file | lines |  | branches |  | functions |  | lines not run |
| :-- | --: | --: | --: | --: | --: | --: | :-- |
| `@a_b_.tolk` | 100.0% | 3/3 | 50.0% | 1/2 | 100.0% | 1/1 |  |
| all files | 100.0% | 3/3 | 50.0% | 1/2 | 100.0% | 1/1 |  |

| throw that never fired | error | held |  |
| :-- | :-- | --: | :-- |
| `@a_b_.tolk:2` | `77` | 1 | ``` assert ((x \\| 1) > 0) throw 77; // `` <b> @all #1 ``` |

";
    assert_eq!(project.run(1, "coverage --markdown --fail-under branches=90 ./@a_b_.tolk -- 1").stdout, expected);
    project.refuses("coverage --json --markdown ./@a_b_.tolk -- 1", "not both");
}
