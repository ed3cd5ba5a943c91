//! A map's constants have the values that the official code pushes for them.

use std::fmt::Write as _;

use stackmark_map::{Constant, NamedConstant, SourceMap, TypeKind};
use stackmark_testbed::{Trial, node_packages};
use stackmark_tvm_build::compiler::Choice;
use stackmark_tvm_build::{Build, build};
use tycho_types::cell::CellSlice;
use tycho_vm::{GasParams, RcStackValue, VmState};

use crate::project::Project;

pub fn trials() -> Vec<Trial> {
    trials![
        tolk_1_4,
        tolk_1_3,
        tolk_1_2,
        tolk_1_0,
        tolk_0_13,
        func_0_4_6,
        func_0_4_1,
        what_is_in_doubt_has_no_value,
        a_constant_adds_no_message
    ]
}

const FRIENDLY: &str = "EQCRDM9h4k3UJdOePPuyX40mCgA4vxge5Dc5vjBR8djbEKC5";
const RAW: &str = "-1:527964d55cfa6eb731f4bfc07e9d025098097ef8505519e853986279bd8400d8";

/// Each line is a constant's declaration, without `const`.
const EVERY_TOLK: &str = r#"
    FORWARD = LATER * 2 + 1
    LATER = 0x10 - 0b11
    QUOTIENT = -7 / 2
    NEGATED = -LATER / 2
    REMAINDER = 7 % -2
    SHIFTED = (-9 >> 1) + (1 << 255)
    BITWISE = (~5 & 0xff) | (6 ^ 3)
    COMPARED = 3 >= 4
    NOT = !false
    TRUTH = true
    TYPED: int = 5
    PRICE = ton("1.05") + 1
    DEBT = ton("-0.000000001")
    TEXT = "héllo"
    CRC32 = stringCrc32("transfer")
    CRC16 = stringCrc16("transfer")
    HASH = stringSha256("transfer")
    SHORT_HASH = stringSha256_32("transfer")
    DIGITS = stringToBase256("AB")
    HEX = stringHexToSlice("a4_")
    OWNER = address("{friendly}")
    MASTER = address("{raw}")"#;

const TYPES: &str = "
    enum Color { Red = LATER, Green, Blue = -1 }
    enum Unused: uint8 { First, Second }
    type Id = uint32
    struct Point { x: int, y: Id = 9 }
    struct (0x12345678) Line { from: Point, to: Point, color: Color, note: slice? = null }\n";

const FROM_TOLK_1_2: &str = "
    GREEN = Color.Green
    AFTER_GREEN = (Color.Green as int) + 1
    ID: Id = 7
    LOGIC = (true & false) || (LATER > 1 && !false)
    PAIR = (1, (true, LATER))
    ORIGIN: Point = { x: -1 }
    LINE = Line { to: { y: 2, x: 1 }, from: ORIGIN, color: Color.Blue }
    NOTHING: int? = null
    SOMETHING: int? = 4";

const FROM_TOLK_1_3: &str = r#"
    OF_CONSTANT = TEXT.crc32()
    METHOD = ("transfer").sha256_32()
    BYTES = "ab".literalSlice()
    FIELD = LINE.to.y + PAIR.1.1"#;

const ONLY_TOLK_1_4: &str = r#"
    ESCAPED = "a\n\"b\"\\"
    GRAMS = grams("2")"#;

const EVERY_FUNC: &str = r#"
    int op::first = 0x10
    negative = -0x10
    slice text = "héllo"
    same = text
    hex = "a4_"s
    owner = "{friendly}"a
    master = "{raw}"a
    digits = "AB"u
    short_hash = "transfer"h
    hash = "transfer"H
    crc = "transfer"c"#;

/// FunC 0.4.1 takes no operator in a constant.
const ONLY_FUNC_0_4_6: &str = "
    sum = op::first - 3 * 2
    whole_term = - 7 / 2
    literal = -7 / 2
    nearest = (-7 ~/ 2) * 100 + (7 ~/ -2) * 10 + (5 ~/ 2)
    ceiling = (-7 ^/ 2) * 10 + (7 ^/ 2)
    remainders = (7 % -2) * 100 + (7 ~% 2) * 10 + (7 ^% 3)
    shifts = (-9 >> 1) * 100 + (9 ~>> 1) * 10 + (9 ^>> 2)
    loose_shift = 1 << 2 + 3
    or_as_sum = 1 | 2 + 1
    and_as_product = 1 + 6 & 3
    negative_and = -6 & -0x1f
    order = 3 <=> 4
    scaled = muldiv(-7, 3, 2) * 10000 + muldivr(7, 3, 2) * 100 + muldivc(7, 2, 3)
    inverted = ~ 5 * 2";

/// Builds a program that has `rest` and declares the constants of `lists`, and gives their names too.
fn program(package: &str, lists: &[&str], rest: &str) -> (Build, Vec<String>) {
    let lists = lists.concat().replace("{friendly}", FRIENDLY).replace("{raw}", RAW);
    let (mut source, mut names) = (rest.to_owned(), Vec::new());
    for declaration in lists.lines().skip(1).map(str::trim) {
        writeln!(source, "const {declaration};").unwrap();
        let (head, _) = declaration.split_once(" = ").unwrap();
        let without_type = head.split(": ").next().unwrap().rsplit(' ').next().unwrap();
        names.push(without_type.to_owned());
    }
    let (file, header) = if package.contains("func") { ("main.fc", "_ main()") } else { ("main.tolk", "fun main()") };
    writeln!(source, "{header} {{ return ({}); }}", names.join(", ")).unwrap();

    let mut project = Project::new("");
    project.write(file, source.replace('\n', "\r\n"));
    project.options.compiler = Choice::Folder(node_packages().join(package));
    // An older FunC needs the debug compiler too, which is installed in this cache only once.
    project.options.cache_folder = crate::project::shared_options().cache_folder;
    let built = build(&project.path(file), &project.options).unwrap_or_else(|error| panic!("{error}"));
    (built, names)
}

fn constant<'a>(map: &'a SourceMap, name: &str) -> &'a NamedConstant {
    map.constants.iter().find(|constant| constant.name == name).unwrap_or_else(|| panic!("no constant {name}"))
}

fn type_name<'a>(map: &'a SourceMap, name: &str) -> &'a str {
    &map[constant(map, name).ty].name
}

/// What `main` leaves on the stack.
fn run(build: &Build) -> Vec<Constant> {
    let method_id = RcStackValue::new_dyn_value(num_bigint::BigInt::ZERO);
    let builder = VmState::builder().with_code(build.code.clone()).with_gas(GasParams::getter());
    let mut vm = builder.with_stack([method_id]).build();
    assert_eq!(!vm.run(), 0);
    let bits = |mut slice: CellSlice| {
        std::iter::from_fn(|| slice.load_bit().ok()).map(|bit| if bit { '1' } else { '0' }).collect()
    };
    let read = |entry: &RcStackValue| {
        if let Some(integer) = entry.as_int() {
            Constant::Integer(integer.to_string())
        } else if let Some(slice) = entry.as_cell_slice() {
            Constant::Bits(bits(slice.apply()))
        } else if let Some(cell) = entry.as_cell() {
            Constant::Text(String::from_utf8(cell.data().to_vec()).unwrap())
        } else {
            assert!(entry.is_null());
            Constant::Null
        }
    };
    vm.stack.items.iter().map(read).collect()
}

/// Checks every entry of every constant against a run, and gives the map.
fn check(package: &str, lists: &[&str], rest: &str) -> SourceMap {
    let (build, names) = program(package, lists, rest);
    let mut pushed = run(&build).into_iter();
    for name in &names {
        let constant = constant(&build.map, name);
        let expected: Vec<_> = (0..build.map[constant.ty].size).zip(pushed.by_ref()).collect();
        let found: Vec<_> = constant.parts.iter().map(|part| (part.extent.offset, part.value.clone())).collect();
        assert_eq!(found, expected, "{name}");
    }
    assert_eq!(pushed.next(), None);
    build.map
}

fn members(map: &SourceMap, name: &str) -> Vec<String> {
    let mut found = Vec::new();
    for ty in map.types.iter().filter(|ty| ty.name == name) {
        if let TypeKind::Enum { members, .. } = &ty.kind {
            found.extend(members.iter().map(|member| format!("{}={}", member.name, member.value)));
        }
    }
    found
}

fn tolk_1_4() {
    let map = check("@ton/tolk-js", &[EVERY_TOLK, FROM_TOLK_1_2, FROM_TOLK_1_3, ONLY_TOLK_1_4], TYPES);
    let types =
        ["PRICE", "COMPARED", "OWNER", "TEXT", "GREEN", "ID", "PAIR", "NOTHING"].map(|name| type_name(&map, name));
    assert_eq!(types, ["coins", "bool", "address", "string", "Color", "Id", "(int, (bool, int))", "int?"]);
    assert_eq!(members(&map, "Unused"), ["First=0", "Second=1"]);
    assert_eq!(constant(&map, "SEND_MODE_CARRY_ALL_BALANCE").parts[0].value, Constant::Integer("128".into()));
}

fn tolk_1_3() {
    check("tolk-1.3", &[EVERY_TOLK, FROM_TOLK_1_2, FROM_TOLK_1_3], TYPES);
}

fn tolk_1_2() {
    let map = check("tolk-1.2", &[EVERY_TOLK, FROM_TOLK_1_2], TYPES);
    assert_eq!(type_name(&map, "TEXT"), "slice");
    assert_eq!(members(&map, "Color"), ["Red=13", "Green=14", "Blue=-1"]);
}

fn tolk_1_0() {
    check("tolk-1.0", &[EVERY_TOLK], "");
}

fn tolk_0_13() {
    check("tolk-0.13", &[EVERY_TOLK], "");
}

fn func_0_4_6() {
    let map = check("@ton-community/func-js", &[EVERY_FUNC, ONLY_FUNC_0_4_6], "");
    assert_eq!([type_name(&map, "crc"), type_name(&map, "same")], ["int", "slice"]);
    assert!(map.constants.iter().all(|constant| constant.name != "nil"));
}

fn func_0_4_1() {
    check("func-js-0.5", &[EVERY_FUNC], "");
}

/// A recording names a message by the one struct that has its opcode, so a second such struct would cost it its name.
fn a_constant_adds_no_message() {
    let rest =
        "struct (0x12345678) Used { a: int }\nstruct (0x12345678) Spare { a: int }\nconst SPARE = Spare { a: 1 }\n";
    let map = check("@ton/tolk-js", &["\nUSED = Used { a: SPARE.a }"], rest);
    assert_eq!(type_name(&map, "SPARE"), "Spare");
    let messages = map.types.iter().filter(|ty| matches!(ty.kind, TypeKind::Struct { prefix: Some(_), .. }));
    assert_eq!(Vec::from_iter(messages.map(|ty| ty.name.as_str())), ["Used"]);
}

fn what_is_in_doubt_has_no_value() {
    let list = "
        EITHER: int | slice = 1
        LIST = [1, 2]
        PLACE = reflect.sourceLocationAsString()
        HALF = Half { a: 3, b: 4 }";
    let (build, _) =
        program("@ton/tolk-js", &[list], "import \"@stdlib/reflection\"\nstruct Half { a: int | slice, b: int }\n");
    for name in ["EITHER", "LIST", "PLACE"] {
        assert_eq!(constant(&build.map, name).parts, [], "{name}");
    }
    let [known] = &constant(&build.map, "HALF").parts[..] else { panic!("only `b` is known") };
    assert_eq!((known.extent.offset, &known.value), (2, &Constant::Integer("4".into())));
}
