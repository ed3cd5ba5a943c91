//! Values as the debugger prints them, read back.

use stackmark_map::TypeId;
use stackmark_report::value_text;
use stackmark_tools::ShownValue;
use stackmark_tvm_run::{Entry, parse_typed, parse_typed_cell};

use crate::serialized::{BUILT, call};

fn type_named(name: &str) -> TypeId {
    TypeId::from_index(BUILT.1.types.iter().position(|ty| ty.name == name).unwrap_or_else(|| panic!("no type {name}")))
}

fn read(ty: &str, text: &str) -> String {
    let entries = parse_typed(&BUILT.1, type_named(ty), text, ".".as_ref());
    entries.map_or_else(|error| error.to_string(), |entries| format!("{entries:?}"))
}

/// The compiler's own code made each of these values, so reading its text must give the same bits in the same cells.
#[test]
fn each_result_reads_back_as_the_entries_that_the_program_made() {
    // The first is cut when it is printed, and the second has its text in shorter pieces than a literal would.
    let is_checked = |name: &str| !["unfolding", "longText"].contains(&name);
    let getters =
        BUILT.1.functions.iter().filter(|it| it.method_id.is_some_and(|id| id > 0xffff) && is_checked(&it.name));
    let mut checked = 0;
    for function in getters {
        let (machine, _) = call(&function.name, function.parameters.iter().map(|_| Entry::integer(200)).collect());
        let text = value_text(&ShownValue::result(&machine).unwrap().value);
        let entries = parse_typed(&BUILT.1, function.returns.unwrap(), &text, ".".as_ref());
        let entries = entries.unwrap_or_else(|error| panic!("{}: {error}", function.name));
        assert_eq!(format!("{entries:?}"), format!("{:?}", machine.stack()), "{}", function.name);
        checked += 1;
    }
    assert!(checked > 25);
}

#[test]
fn a_value_may_be_written_more_freely_than_it_prints() {
    assert_eq!(read("Point", "{y:2,x:-0x1,}"), "[-1, 2]");
    assert_eq!(read("Many", "5 as int8"), read("Many", "5"));
    assert_eq!(read("Cell<Point>", "x{0102}"), read("Cell<Point>", "cell({ x: 1, y: 2 })"));
    assert_eq!(read("Level", "Low"), "[-300]");

    let cell = |expected: &[TypeId], text| {
        let cell = parse_typed_cell(&BUILT.1, expected, text, ".".as_ref());
        cell.map_or_else(|error| error.to_string(), |cell| Entry::cell(cell).to_string())
    };
    assert_eq!(cell(&[], "Restock { item: 2, count: 3 }"), "cell:x{00000001020003}");
    assert_eq!(cell(&[type_named("Knock")], "{ seqno: 9 }"), "cell:x{00000009}");
    assert_eq!(cell(&[], "Tail { id: 1, rest: Close {} }"), "cell:x{0100000002}");
    assert_eq!(cell(&[], "b{1}"), "cell:x{C_}");
    assert!(cell(&[], "{ seqno: 9 }").starts_with("expected the name of a struct"));
    assert!(cell(&[], "Restok {}").starts_with("the program uses no struct named `Restok`"));
    assert!(cell(&[], "Box { item: 1 }").starts_with("`Box` needs its type arguments"));
}

#[test]
fn a_wrong_value_is_refused_where_it_goes_wrong() {
    let endless = format!("{}null{}", "cell({ id: 1, next: ".repeat(10_000), " })".repeat(10_000));
    for (ty, text, expected) in [
        ("Point", "Point { x: 1 }", "`Point` lacks `y`"),
        ("Point", "{ x: 1, z: 2 }", "expected a field of `Point` (`x`, `y`), at `z: 2 }`"),
        ("Point", "{ x: 1, x: 2 }", "field `x` is given twice"),
        ("Point", "{ x: 1 y: 2 }", "expected `,` or `}`, at `y: 2 }`"),
        ("Point", "{ x: 1, y: 2 } 3", "expected the end, at `3`"),
        ("Point", "Circle { x: 1, y: 2 }", "expected a value of type `Point`"),
        ("Point", "{ x: null, y: 2 }", "expected a value of type `int8`, at `null"),
        ("Point", "{ x: 1, y: é", "expected a value of type `int8`, at `é`"),
        ("Many", "Point { x: 1 }", "`Point` lacks `y`"),
        ("Circle | Square", "5", "expected a value of type `Circle | Square`"),
        ("Color", "Color.Pink", "expected a value of type `Color`"),
        ("Cell<Point>", "cell({ x: 1, y: 128 })", "field `y`: 128 does not fit in `int8`"),
        ("Cell<Circle>", "cell({ radius: -1 })", "field `radius`: -1 does not fit in `uint8`"),
        ("Cell<Swapped>", "cell({ a: 1, b: 2 })", "`Swapped` has a serializer of its own"),
        ("map<int8, bool>", "{1: true, 1: false}", "the key is given twice, at `1: false}`"),
        ("map<int8, bool>", "{1: true, …}", "expected a value of type `int8`, at `…}`"),
        ("array<int8>", &format!("{:?}", [0; 256]), "at most 255 items"),
        ("Cell<Link>", &endless, "nests at most 200 deep"),
    ] {
        assert!(read(ty, text).contains(expected), "{text:.60}: {}", read(ty, text));
    }
}
