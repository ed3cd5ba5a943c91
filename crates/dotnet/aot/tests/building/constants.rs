//! The map's constants, against what the same program prints on .NET.

use std::collections::BTreeSet;
use std::path::Path;

use stackmark_aot::{Options, build};
use stackmark_map::{Constant, Extent, NamedConstant, ScopeKind, SourceMap, TypeKind};
use stackmark_testbed::{Trial, dotnet, trials};

pub fn trials() -> Vec<Trial> {
    trials![constants_have_the_values_that_the_runtime_prints]
}

fn constants_have_the_values_that_the_runtime_prints() {
    let folder = tempfile::tempdir().unwrap();
    let assembly = folder.path().join("Constants.dll");
    dotnet().compile_program(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/building/Constants.cs"), &assembly);
    let output = dotnet().command().arg(&assembly).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let printed = String::from_utf8(output.stdout).unwrap();

    let options = Options { optimize: true, folder: folder.path().to_owned(), ..Options::default() };
    let map = build("Constants.dll".as_ref(), &options).unwrap().map;
    check_values(&map, &printed);
    check_types(&map);
    check_inlined_copies(&map);
}

fn check_values(map: &SourceMap, printed: &str) {
    let mut names = BTreeSet::new();
    for line in printed.lines() {
        let [name, number, expected] = line.split(' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let number: u32 = number.parse().unwrap();
        let visible =
            map.constants.iter().filter(|constant| constant.name == name && is_visible(map, constant, number));
        let values: BTreeSet<_> = visible.map(|constant| value(map, constant)).collect();
        assert_eq!(values, BTreeSet::from([expected.to_owned()]), "{name} on line {number}");
        names.insert(name);
    }
    assert_eq!(names.len(), 51);

    // The program prints every constant of its own, and a sample of the library's.
    let library = [
        "sbyte", "byte", "short", "ushort", "char", "int", "uint", "long", "ulong", "float", "double", "decimal",
        "Math",
    ];
    for NamedConstant { name, .. } in &map.constants {
        let is_library = name.split_once('.').is_some_and(|(owner, _)| library.contains(&owner));
        assert!(is_library || names.contains(name.as_str()), "the program cannot name {name}");
    }
    let globals: Vec<_> = map.variables_of(None).iter().map(|&id| map[id].name.as_str()).collect();
    assert_eq!(globals, ["Limits.Calls"], "a constant is no variable");
}

fn check_types(map: &SourceMap) {
    let type_of = |name: &str| &map[map.constants.iter().find(|constant| constant.name == name).unwrap().ty];
    let expected = [
        ("letter", "char"),
        ("price", "decimal"),
        ("level", "Level"),
        ("day", "DayOfWeek"),
        ("absent", "string"),
        ("noArray", "int[]"),
        ("noItems", "List<string>"),
        ("Limits.Offset", "nint"),
        ("Limits.Usual", "Level"),
        ("ulong.MaxValue", "ulong"),
    ];
    assert_eq!(expected.map(|(name, _)| (name, type_of(name).name.as_str())), expected);

    // The bytes were compared with the runtime's, so the fields must be where it has them.
    let TypeKind::Struct { fields, .. } = &type_of("price").kind else { panic!("a decimal is a struct") };
    let fields: Vec<_> = fields.iter().map(|field| (field.name.as_str(), field.offset)).collect();
    assert_eq!(fields, [("_flags", 0), ("_hi32", 4), ("_lo64", 8)]);

    let unused = map.types.iter().find(|ty| ty.name == "Unused").expect("an enum needs no variable");
    assert!(matches!(&unused.kind, TypeKind::Enum { members, .. } if members[0].value == u64::MAX.to_string()));
}

fn check_inlined_copies(map: &SourceMap) {
    let is_copy = |kind: &ScopeKind| matches!(*kind, ScopeKind::Inlined { function, .. } if map[function].name == "Limits.Scaled");
    assert_eq!(map.scopes.iter().filter(|scope| is_copy(&scope.kind)).count(), 2);
    let factors = map.constants.iter().filter(|constant| constant.name == "factor");
    let scopes: BTreeSet<_> =
        factors.filter_map(|constant| constant.scope).filter(|&id| is_copy(&map[id].kind)).collect();
    assert_eq!(scopes.len(), 2);
}

fn is_visible(map: &SourceMap, constant: &NamedConstant, line: u32) -> bool {
    let Some(scope) = constant.scope else { return true };
    let span = map[scope].span.unwrap();
    (span.start.line..=span.end.line).contains(&line)
}

/// A value as the program prints it.
fn value(map: &SourceMap, constant: &NamedConstant) -> String {
    let Some(part) = constant.parts.first() else { return "unknown".into() };
    assert_eq!(part.extent, Extent { offset: 0, size: map[constant.ty].size });
    match &part.value {
        Constant::Null => "null".into(),
        Constant::Bytes(bytes) => format!("bytes:{}", hex::encode(bytes)),
        Constant::Text(text) => format!("text:{}", hex::encode(text)),
        other => panic!("{other:?}"),
    }
}
