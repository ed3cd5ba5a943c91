//! Stack entries by type.

use stackmark_map::target::{Part, Raw, State, Value, Values};
use stackmark_map::*;
use stackmark_tvm_run::{Program, parse_argument, parse_arguments};

use crate::mapped::{Mapped, Running};
use crate::shown::{children, page, text};

const ADDRESS: &str = "0:83dfd552e63729b472fcbcc8c45ebcc6691702558b68ec7527e1ba403a0f31a8";

/// A machine whose map has one type of each kind.
fn typed() -> Running {
    let mut mapped = Mapped::new(&[("main", "PROC", "NOP")]);
    let mut add =
        |name: &str, size, kind| TypeId::push(&mut mapped.tables.types, Type { name: name.into(), size, kind });
    let field = |name: &str, ty, offset| Field { name: name.into(), ty, offset };
    let record = |fields| TypeKind::Struct { fields, prefix: None, custom_serializer: false };
    let int = add("int", 1, TypeKind::Integer { bits: None, signed: true });
    let (flag, null) = (add("bool", 1, TypeKind::Bool), add("null", 1, TypeKind::Null));
    let coins = add("coins", 1, TypeKind::Coins);
    add("Fee", 1, TypeKind::Alias { target: coins, custom_serializer: false });
    add("address", 1, TypeKind::Address { any: false });
    add("any_address", 1, TypeKind::Address { any: true });
    add("string", 1, TypeKind::String);
    add("cell", 1, TypeKind::Cell { content: None });
    add("slice", 1, TypeKind::Slice);
    add("builder", 1, TypeKind::Builder);
    add(
        "Color",
        1,
        TypeKind::Enum {
            underlying: int,
            members: vec![EnumMember { name: "Red".into(), value: "3".into() }],
            custom_serializer: false,
        },
    );
    add("int?", 1, TypeKind::Nullable { inner: int });
    let point = add("Point", 2, record(vec![field("x", int, 0), field("y", int, 1)]));
    let empty = add("Empty", 0, record(Vec::new()));
    add("Pin", 3, record(vec![field("at", point, 0), field("e", empty, 2), field("on", flag, 2)]));
    add("(int, bool)", 2, TypeKind::Tensor { fields: vec![field("0", int, 0), field("1", flag, 1)] });
    let variants = [(null, 0, 1), (int, 1, 1), (point, 130, 0), (empty, 131, 2)];
    let variants = variants.map(|(ty, tag, offset)| Variant { ty, tag, offset, prefix: None }).into();
    add("Shape", 3, TypeKind::Union { tag_offset: 2, variants });
    add("[bool, Point]", 1, TypeKind::Tuple { items: vec![flag, point] });
    add("array<int>", 1, TypeKind::Array { element: int });
    add("lisp_list<int>", 1, TypeKind::List { element: int });
    mapped.start(&[])
}

fn type_named(run: &Running, name: &str) -> TypeId {
    TypeId::from_index(run.map.types.iter().position(|ty| ty.name == name).unwrap())
}

/// An entry is `_` if unknown, and last seen if it starts with `~`.
fn decode(run: &Running, ty: &str, entries: &[&str]) -> Value {
    let parts = entries.iter().enumerate().filter(|(_, text)| **text != "_").map(|(offset, text)| Part {
        extent: Extent { offset: offset as u32, size: 1 },
        raw: Raw::new(parse_argument(text.trim_start_matches('~')).unwrap()),
        state: if text.starts_with('~') { State::LastSeen } else { State::Live },
    });
    run.machine.decode(type_named(run, ty), &parts.collect::<Vec<_>>(), State::NotLoaded)
}

#[test]
fn values_show_as_their_types() {
    let run = typed();
    let cases: &[(&str, &[&str], &str)] = &[
        ("int", &["-0x10"], "-16"),
        ("Fee", &["0.05ton"], "50000000"),
        ("bool", &["-1"], "true"),
        ("address", &[ADDRESS], ADDRESS),
        ("any_address", &["b{00}"], "none"),
        ("any_address", &["b{010000001001010}"], "external:x{A}"),
        ("string", &["\"it's \"ü\"\n\""], r#""it's \"ü\"\n""#),
        ("string", &["cell:x{41D0}(x{96FF})"], r#""AЖ\xff""#),
        ("string", &["cell:x{4}"], "cell:x{4}"),
        ("cell", &["cell:x{AB}(x{C_})"], "cell:x{AB}(x{C_})"),
        ("builder", &["builder:b{101}"], "builder:x{B_}"),
        ("Color", &["3"], "Color.Red"),
        ("int?", &["null"], "null"),
        ("int?", &["7"], "7"),
        ("Pin", &["1", "_", "0"], "Pin { at: Point { x: 1, y: <not-loaded> }, e: Empty {}, on: false }"),
        ("(int, bool)", &["1", "true"], "(1, true)"),
        ("Shape", &["_", "_", "0"], "null"),
        ("Shape", &["null", "5", "1"], "5"),
        ("Shape", &["4", "5", "130"], "Point { x: 4, y: 5 }"),
        ("Shape", &["_", "_", "131"], "Empty {}"),
        ("[bool, Point]", &["[0, [1, 2]]"], "[false, Point { x: 1, y: 2 }]"),
        ("lisp_list<int>", &["[1, [2, null]]"], "[1, 2]"),
    ];
    for (ty, entries, expected) in cases {
        let value = decode(&run, ty, entries);
        assert_eq!(
            (value.ty.as_str(), text(&run.machine, &value).as_deref(), value.state),
            (*ty, Some(*expected), State::Live)
        );
    }
}

#[test]
fn what_does_not_fit_its_type_is_missing() {
    let run = typed();
    let cases: &[(&str, &[&str])] = &[
        ("int", &["null"]),
        ("coins", &["x{01}"]),
        ("bool", &["1"]),
        ("address", &["b{00}"]),
        ("address", &["x{80}"]),
        ("any_address", &["b{001}"]),
        ("cell", &["x{}"]),
        ("slice", &["cell:x{}"]),
        ("Color", &["4"]),
        ("Pin", &["null", "_", "5"]),
        ("Shape", &["4", "5", "_"]),
        ("Shape", &["4", "5", "99"]),
        ("Shape", &["4", "null", "1"]),
        ("[bool, Point]", &["[0]"]),
        ("array<int>", &["null"]),
        ("lisp_list<int>", &["[1, 2]"]),
    ];
    for (ty, entries) in cases {
        let value = decode(&run, ty, entries);
        assert_eq!((value.kind, value.state, value.children.is_some()), (None, State::NotLoaded, false), "{ty}");
    }
    assert_eq!(
        text(&run.machine, &decode(&run, "[bool, Point]", &["[2, [1]]"])).unwrap(),
        "[<not-loaded>, <not-loaded>]"
    );
}

#[test]
fn the_worst_known_state_wins_and_fields_keep_their_own() {
    let run = typed();
    let pin = decode(&run, "Pin", &["1", "~2", "_"]);
    let fields = children(&run.machine, &pin, 0..9);
    let states: Vec<_> = fields.iter().map(|(name, value)| (name.as_str(), value.state)).collect();
    assert_eq!(states, [("at", State::LastSeen), ("e", State::Live), ("on", State::NotLoaded)]);
    assert_eq!([pin.state, decode(&run, "Shape", &["_", "5", "~1"]).state], [State::LastSeen; 2]);
}

#[test]
fn a_long_value_is_cut_and_paged() {
    let run = typed();
    let array = decode(&run, "array<int>", &[&format!("{:?}", (1000..1255).collect::<Vec<_>>())]);
    let text = text(&run.machine, &array).unwrap();
    assert!(text.len() < 300 && text.starts_with("[1000, 1001, ") && text.ends_with(", …]"), "{text}");
    assert_eq!(array.children.as_ref().unwrap().count, 255);
    assert_eq!(page(&run.machine, &array, 253..300), [("253".into(), "1253".into()), ("254".into(), "1254".into())]);
}

/// Structs of `size` entries, each with two fields of the one before.
fn doubling(size: u32) -> Mapped {
    let mut mapped = Mapped::new(&[("main", "PROC", "NOP")]);
    mapped.tables.types.push(Type { name: "T0".into(), size, kind: TypeKind::Void });
    for level in 0..100 {
        let fields = ["a", "b"].map(|name| Field { name: name.into(), ty: TypeId(level), offset: 0 }).into();
        let kind = TypeKind::Struct { fields, prefix: None, custom_serializer: false };
        mapped.tables.types.push(Type { name: format!("T{}", level + 1), size, kind });
    }
    mapped
}

#[test]
fn a_type_that_unfolds_without_bound_is_cut_or_refused() {
    let run = doubling(0).start(&[]);
    let text = text(&run.machine, &decode(&run, "T100", &[])).unwrap();
    assert!(text.starts_with("T100 { a: T99 { ") && text.len() < 1000, "{text}");
    for (size, name) in [(1, "`T1`"), (u32::MAX, "`T0`")] {
        let Mapped { code, tables } = doubling(size);
        let error = Program::with_map(&code, SourceMap::new(tables).unwrap().into()).unwrap_err().to_string();
        assert!(error.contains(name), "{error}");
    }
}

#[test]
fn parameters_decide_what_arguments_mean() {
    let run = typed();
    let call = |types: &[&str], texts: &[&str]| {
        let parameter = |name: &&str| Parameter { name: "p".into(), ty: type_named(&run, name) };
        let function = Function { parameters: types.iter().map(parameter).collect(), ..Function::new("f", None) };
        parse_arguments(&run.map, &function, texts, ".".as_ref())
            .map_or_else(|error| error.to_string(), |entries| format!("{entries:?}"))
    };
    let texts = ["x{A}", "\"A\"", "Red", "null", "1", "2"];
    assert_eq!(call(&["cell", "slice", "Color", "int?", "Point"], &texts), "[cell:x{A}, x{41}, 3, null, 1, 2]");
    assert_eq!(call(&["Point", "Color"], &["{ x: 1, y: 2 }", "Red"]), "[1, 2, 3]");
    assert_eq!(call(&["Point"], &["1"]), "argument `p: Point`: expected a value of type `Point`, at `1`");
    assert_eq!(call(&["Point"], &["1", "2", "3"]), "`f` takes 1 argument (p: Point), but 3 were given");
    assert_eq!(call(&[], &["1"]), "`f` takes no arguments, but 1 was given");
    assert_eq!(call(&["address"], &["5"]), "argument `p: address`: `5` is not a value of this type");
    assert!(call(&["int"], &["five"]).starts_with("argument `p: int`: `five` is not a value: expected"));
}
