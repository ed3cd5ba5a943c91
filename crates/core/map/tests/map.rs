//! The JSON form, its checks, and the look-ups.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use stackmark_map::*;

const TEXT: &str = "fun f(a) {\r\n\tvar é = g(a);\r\n}\r\nfun g(b) { return b }";

fn span(line: u32, column: u32, end_column: u32) -> Span {
    Span::new(FileId(0), LineColumn::new(line, column), LineColumn::new(line, end_column))
}

fn at(offset: u32) -> Position {
    Position::at(UnitId(1), offset)
}

/// `f` calls `g`, which is inlined. The marks are out of order on purpose.
fn tables() -> Tables {
    let mut tables = Tables::new(Target::Wasm, "ab".into(), Producer::new("toy", "toyc", "1"));
    tables.files = vec![SourceFile::new("src/main.toy", TEXT), SourceFile::new("lib/main.toy", "")];
    tables.types.push(Type { name: "int".into(), size: 4, kind: TypeKind::Integer { bits: Some(32), signed: true } });
    tables.functions = vec![Function::new("f", Some(span(1, 5, 6))), Function::new("g", Some(span(4, 5, 6)))];
    let inlined = ScopeKind::Inlined { function: FunctionId(1), parent: ScopeId(0), call_site: span(2, 10, 14) };
    tables.scopes =
        [ScopeKind::Function { function: FunctionId(0) }, inlined].map(|kind| Scope { kind, span: None }).into();

    let range = LocationRange { start: Point::first(at(0)), end: Point::first(at(8)), location: Location::Local(2) };
    let variable = |name, scope| Variable::new(name, TypeId(0), Some(ScopeId(scope)));
    tables.variables = vec![
        Variable { pieces: vec![Piece { extent: (0, 4).into(), ranges: vec![range] }], ..variable("a", 0) },
        Variable { visible_from: Some(LineColumn::new(2, 14)), ..variable("é", 0) },
        variable("b", 1),
    ];
    tables.marks = vec![
        Mark::new(at(8), MarkKind::Statement, span(4, 12, 20), ScopeId(1)),
        Mark::new(at(0), MarkKind::Entry, span(1, 5, 6), ScopeId(0)),
        Mark::new(at(0), MarkKind::Statement, span(2, 2, 14), ScopeId(0)),
    ];
    let site = |offset, scope, owner| Site {
        position: at(offset),
        scope: Some(ScopeId(scope)),
        owner: Some(MarkId(owner)),
        stack_height: None,
    };
    tables.sites = vec![site(8, 1, 0), site(0, 0, 2)];
    tables
}

fn map() -> SourceMap {
    SourceMap::new(tables()).unwrap()
}

fn refusal(change: impl FnOnce(&mut Value)) -> String {
    let mut json: Value = serde_json::from_str(&map().to_json()).unwrap();
    change(&mut json);
    SourceMap::from_json(&json.to_string()).unwrap_err().to_string()
}

#[test]
fn json_keeps_everything_and_may_have_a_byte_order_mark() {
    assert_eq!(*SourceMap::from_json(&format!("\u{feff}{}", map().to_json())).unwrap(), *map());
}

#[test]
fn the_published_schema_is_current() {
    let published =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../../docs/map.schema.json")).unwrap();
    assert!(published == json_schema(), "run `cargo xtask schema`");
}

#[test]
fn a_position_gives_its_inline_stack() {
    let map = map();
    let frames = |position| -> Vec<_> {
        let frames = map.source_frames(position).into_iter();
        frames
            .map(|it| (map[it.function].name.as_str(), map.span_text(it.span.unwrap()).unwrap(), it.inlined))
            .collect()
    };
    assert_eq!(frames(at(3)), [("f", "var é = g(a)", false)]);
    assert_eq!(frames(at(100)), [("g", "return b", true), ("f", "g(a)", false)]);
    assert_eq!(frames(Position::at(UnitId(2), 0)), []);
}

#[test]
fn a_line_gives_its_marks_in_order() {
    let map = map();
    assert_eq!(map.marks_at(at(0)).map(|id| map[id].kind).collect::<Vec<_>>(), [MarkKind::Entry, MarkKind::Statement]);
    assert_eq!(map.point_of(map.marks_on_line(FileId(0), 2)[0]), Point { position: at(0), step: 1 });
    assert_eq!([3, 5].map(|line| map.next_line_with_marks(FileId(0), line)), [Some(4), None]);
    assert_eq!(map.line_text(FileId(0), 2), Some("\tvar é = g(a);"));
}

#[test]
fn a_frame_sees_its_own_variables_once_declared() {
    let map = map();
    let names =
        |frame: &SourceFrame| map.visible_variables(frame).iter().map(|&id| map[id].name.clone()).collect::<Vec<_>>();
    assert_eq!(map.source_frames(at(8)).iter().map(names).collect::<Vec<_>>(), [["b"], ["a"]]);
    assert_eq!(names(&map.source_frames_in(ScopeId(0), Some(span(3, 1, 2)))[0]), ["a", "é"]);

    let piece = &map[VariableId(0)].pieces[0];
    assert_eq!(
        [Point::last(at(7)), Point::first(at(8))].map(|it| piece.location_at(it)),
        [Some(&Location::Local(2)), None]
    );
}

#[test]
fn paths_match_folder_by_folder() {
    let map = map();
    assert_eq!(map.files_matching("./src/main.toy"), [FileId(0)]);
    assert_eq!(map.files_matching(r"C:\project\lib\main.toy"), [FileId(1)]);
    assert_eq!(map.files_matching("main.toy"), [FileId(0), FileId(1)]);
    assert_eq!(map.files_matching("ain.toy"), []);
}

#[test]
fn bad_maps_are_refused_by_cause() {
    assert_eq!(
        refusal(|it| *it = json!({ "format": "stackmark-map", "version": 2 })),
        "the map has format version 2, and this Stackmark reads version 1"
    );
    assert!(refusal(|it| *it = json!({ "version": "1.0.0" })).contains("its `format`"));
    assert_eq!(
        refusal(|it| it["marks"][1]["scope"] = json!(7)),
        "the map is damaged: marks[1] names a scope that is not there"
    );
    let decision = json!({ "kind": "match", "span": [0, 1, 1, 1, 2], "arms": 3_000_000 });
    assert!(refusal(|it| it["decisions"] = json!([decision, decision])).contains("decisions[1] has more arms"));
    assert!(refusal(|it| it["scopes"][1]["parent"] = json!(1)).ends_with("does not come after its parent"));
    assert!(
        refusal(|it| it["types"][0] = json!({ "name": "T", "size": 1, "kind": "alias", "target": 0 }))
            .contains("contains itself")
    );
}

fn numbers(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(items) => items.iter_mut().flat_map(numbers).collect(),
        Value::Object(fields) => fields.values_mut().flat_map(numbers).collect(),
        Value::Number(_) => vec![value],
        _ => Vec::new(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 1000, ..Default::default() })]

    #[test]
    fn a_map_that_opens_can_be_searched(changes in prop::collection::vec((any::<prop::sample::Index>(), prop_oneof![0..4u32, any::<u32>()]), 1..4)) {
        let mut json: Value = serde_json::from_str(&map().to_json()).unwrap();
        for (index, number) in changes {
            **index.get_mut(&mut numbers(&mut json)) = json!(number);
        }
        let Ok(map) = SourceMap::from_json(&json.to_string()) else { return Ok(()) };
        for (id, mark) in (0..).map(MarkId).zip(&map.marks) {
            prop_assert!(map.marks_at(mark.position).any(|other| other == id));
            prop_assert!(map.marks_on_line(mark.span.file, mark.span.start.line).contains(&id));
            for frame in map.source_frames(mark.position) {
                prop_assert!(map.visible_variables(&frame).len() <= map.variables.len());
                frame.span.map(|span| map.span_text(span));
            }
        }
    }
}

#[test]
fn a_path_is_followed_only_into_allowed_folders() {
    let under = |path: &str| SourceFile::new(path, "").path_under("/home/app/build".as_ref(), &["/home/app".into()]);
    for inside in ["../src/a.tolk", "/home/app/src/a.tolk", "x/../../src/./a.tolk"] {
        assert_eq!(under(inside), Some("/home/app/src/a.tolk".into()), "{inside}");
    }
    for outside in ["../../a.tolk", "/home/apple/a.tolk", "/home/app/../a.tolk", "../../../../../a.tolk"] {
        assert_eq!(under(outside), None, "{outside}");
    }
}
