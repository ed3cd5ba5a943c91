//! Values and expressions are what `dotnet` says that they are. `Shown.cs` has the cases.

use std::collections::BTreeSet;
use std::fs;
use std::sync::{Arc, LazyLock};

use stackmark_map::target::{Aggregate, Float, Key, Kind, State, Value};
use stackmark_map::{MemberKind, Property, SourceMap};
use stackmark_report::kind_text;
use stackmark_testbed::{Run, Trial, dotnet, trial};
use stackmark_tools::debugger::{Breakpoint, Debugger, Direction, Granularity, Motion, Output, Stop, Trigger};
use stackmark_wasm::Module;

use crate::{OPTIMIZED, go, open, scratch, session, stackmark, text, value};

const SOURCE: &str = include_str!("Shown.cs");

static MODULE: LazyLock<Arc<Module>> = LazyLock::new(|| {
    let folder = scratch().join("Shown");
    stackmark("build Shown.cs -O0 --out").arg(&folder).run().succeeds();
    let map = SourceMap::from_json(&fs::read_to_string(folder.join("Shown.map.json")).unwrap()).unwrap();
    open(fs::read(folder.join("Shown.wasm")).unwrap(), map)
});

pub fn trials() -> Vec<Trial> {
    vec![
        // One trial, so that the engine compiles the program once.
        trial("shown::values_and_expressions", || {
            are_as_on_dotnet();
            have_their_own_text_and_errors();
            a_static_is_not_known_before_its_initializer();
            steps_pass_over_hidden_methods();
        }),
        trial("shown::an_inlined_getter_has_code_to_run", an_inlined_getter_has_code_to_run),
    ]
}

fn an_inlined_getter_has_code_to_run() {
    let declared = OPTIMIZED.map().heap.declarations.iter().find(|it| it.full_name == "Cases.Named").unwrap();
    let size = declared.members.iter().find(|member| member.name == "Size").unwrap();
    assert!(matches!(size.kind, MemberKind::Property(Property { getter: Some(_), .. })), "{size:?}");
}

fn line(label: &str) -> u32 {
    SOURCE.lines().position(|text| text.ends_with(&format!("// {label}"))).expect(label) as u32 + 1
}

fn at(line: u32) -> Breakpoint {
    Trigger::Line { path: "Shown.cs".into(), line, column: None }.into()
}

fn start() -> Debugger<'static> {
    Debugger::new(session(&MODULE, &[]), None).unwrap()
}

fn run_to(debugger: &mut Debugger, line: u32) {
    let placed = debugger.add_breakpoint(at(line)).unwrap();
    assert!(matches!(go(debugger, Motion::Continue, Direction::Forward), Stop::Breakpoint(_)), "line {line}");
    debugger.remove_breakpoint(placed.id);
}

fn are_as_on_dotnet() {
    let (source, assembly) = (scratch().join("Reference.cs"), scratch().join("Reference.dll"));
    fs::create_dir_all(scratch()).unwrap();
    fs::write(&source, format!("#define REFERENCE\n#line 1\n{SOURCE}")).unwrap();
    dotnet().compile_program(&source, &assembly);
    let printed = dotnet().command().arg(assembly).run().succeeds().stdout;

    let (mut debugger, mut cases, mut wrong) = (start(), Vec::new(), Vec::new());
    for printed in printed.lines() {
        if let Some(case) = printed.split_once('\t') {
            cases.push(case);
            continue;
        }
        run_to(&mut debugger, printed.parse().unwrap());
        for (expression, expected) in cases.drain(..) {
            let shown = debugger.evaluate(expression, debugger.frame(0).as_ref());
            let shown = shown.map_or_else(|error| error.to_string(), |value| described(&debugger, &value));
            if shown != expected {
                wrong.push(format!("line {printed}: {expression} is {shown}, not {expected}"));
            }
        }
    }
    assert!(cases.is_empty() && printed.lines().count() > 200);
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// As the program's `Text` has it.
fn described(debugger: &Debugger, value: &Value) -> String {
    const CLASSES: [(&str, &str); 9] = [
        ("sbyte", "SByte"),
        ("byte", "Byte"),
        ("short", "Int16"),
        ("int", "Int32"),
        ("uint", "UInt32"),
        ("long", "Int64"),
        ("ulong", "UInt64"),
        ("decimal", "Decimal"),
        ("ushort", "UInt16"),
    ];
    match &value.kind {
        None => format!("<{}>", value.state.name()),
        Some(Kind::Float(Float::Single(bits))) => format!("float {bits}"),
        Some(Kind::Float(Float::Double(bits))) => format!("double {bits}"),
        Some(number @ (Kind::Integer(_) | Kind::Decimal(_))) => {
            let name = debugger.machine().language().type_name(number);
            let class = CLASSES.iter().find(|(keyword, _)| *keyword == name).map_or(name.as_str(), |(_, class)| class);
            format!("{class} {}", kind_text(number))
        }
        Some(Kind::Aggregate(Aggregate::Collection { .. })) => {
            let children = value.children.as_ref().unwrap();
            // In pages, as an editor asks for them.
            let pages = (0..children.count).step_by(3).map(|first| first..first + 3);
            let items = pages.flat_map(|page| debugger.machine().children(&children.node, page));
            let item = |(key, item)| match key {
                Key::Value(key) => format!("{}: {}", described(debugger, &key), described(debugger, &item)),
                _ => described(debugger, &item),
            };
            format!("[{}]", items.map(item).collect::<Vec<_>>().join(", "))
        }
        Some(_) => text(debugger, value).unwrap(),
    }
}

/// What C# has no way to say.
fn have_their_own_text_and_errors() {
    let stated: [(&str, &[(&str, &str)]); 6] = [
        ("in the south", &[("Spare", "<optimized-out>"), ("Conf.Missing", "there is no variable `Conf.Missing` here")]),
        (
            "times",
            &[
                ("utc > \"2031-03-04\" && utc == \"2031-03-04T07:06:07+02:00\" && back < \"-3.04:05\"", "true"),
                ("id == \"00112233-4455-6677-8899-AABBCCDDEEFF\"", "true"),
                ("utc > \"2031-02-30\"", "`>` does not apply to DateTime and string"),
                ("most + span", "the result of `+` is too large for its type"),
                ("Conf.Size", "`Conf` could be `North.Conf` or `South.Conf`"),
                ("Cache.Most", "9"),
            ],
        ),
        (
            "collections",
            &[
                ("sorted", "SortedDictionary<int, int>(3) { 10: 2, 20: 3, 30: 1 }"),
                ("tail", "ReadOnlyMemory<char>(2) { 'l', 'o' }"),
            ],
        ),
        (
            "tuples",
            &[
                ("range", "(int, int) { Low: 1, High: 9 }"),
                ("cells", "List<(int, int)>(1) { (int, int) { Row: 3, Column: 4 } }"),
            ],
        ),
        (
            "operators",
            &[
                ("(int)wide", "cannot convert long to int"),
                ("(string)shape", "cannot convert Square to string"),
                ("(int)none", "cannot convert null to int"),
                ("(int)(price * 1e18m)", "the value does not fit int"),
                ("none.Value", "`none` has no field `Value`: it is null"),
                ("text[5]", "`text` has no item 5"),
                ("shape is Missing", "the program has no type `Missing`"),
                ("seven > 1 ? 2", "expected `:` at column 14, found the end"),
            ],
        ),
        (
            "properties",
            &[
                ("order.Reads + order.Reads", "2"),
                ("order.Printed", "1"),
                ("order.Uncalled", "cannot compute `Uncalled`: the program has no code of its own for it"),
                ("order.Lowered", "cannot compute `Lowered`: the program has no code of its own for it"),
                ("--order.reads", "expected an operator that changes nothing at column 1, found `--`"),
                ("order.reads", "0"),
                ("order.Fails", "cannot compute `Fails`: it throws an exception"),
            ],
        ),
    ];
    let mut debugger = start();
    for (label, cases) in stated {
        run_to(&mut debugger, line(label));
        for &(expression, expected) in cases {
            let shown = match debugger.evaluate(expression, debugger.frame(0).as_ref()) {
                Ok(value) => text(&debugger, &value).unwrap_or_else(|| format!("<{}>", value.state.name())),
                Err(error) => error.to_string(),
            };
            assert_eq!(shown, expected, "{expression}");
        }
    }
    let globals = debugger.globals().unwrap();
    let names: BTreeSet<_> = globals.iter().map(|global| global.name).collect();
    assert_eq!(names.len(), globals.len());
    assert!(
        ["North.Conf.Size", "South.Conf.Size", "Tax.Rate", "Cache<int>.Hits"].iter().all(|name| names.contains(name))
    );
}

fn a_static_is_not_known_before_its_initializer() {
    let mut debugger = start();
    let condition = Some("Rate == 19".into());
    debugger.add_breakpoint(Breakpoint { condition, ..at(line("before initializers")) }).unwrap();
    assert!(matches!(go(&mut debugger, Motion::Continue, Direction::Forward), Stop::Breakpoint(_)));
    let problem = "the condition `Rate == 19` has no value here: `Rate` is not-initialized";
    assert_eq!(debugger.take_output(), [Output::Problem(problem.into())]);
    assert_eq!(debugger.evaluate("Tax.Rate", None).unwrap().state, State::NotInitialized);

    run_to(&mut debugger, line("after initializers"));
    assert_eq!(value(&debugger, "Rate"), "19");
}

fn steps_pass_over_hidden_methods() {
    let mut debugger = start();
    run_to(&mut debugger, line("steps"));
    let mut lines = Vec::new();
    for direction in [Direction::Forward; 3].into_iter().chain([Direction::Backward; 3]) {
        go(&mut debugger, Motion::StepIn(Granularity::Line), direction);
        lines.push(debugger.place(&debugger.frame(0).unwrap()).line.unwrap());
    }
    let [first, third, inner] = ["steps", "calls back", "called back"].map(line);
    assert_eq!(lines, [first + 1, third, inner, third, first + 1, first]);
}
