//! The shape of the tree, and the parser's limits.

use proptest::prelude::*;
use proptest::test_runner::{Config, TestRng, TestRunner};

use super::ranges::checked_tree;
use crate::syntax::Problem;
use crate::syntax::tolk::{Error, Kind, MAX_DEPTH, Node, parse};

const EVERY_CONSTRUCT: &str = include_str!("../../../../tests/frontend/every-construct.tolk");

/// Kinds with their children in brackets, and the text of names, types and literals.
fn outline(node: &Node, source: &str) -> String {
    match node.kind {
        Kind::Absent => "-".to_owned(),
        Kind::Name | Kind::Reference => node.name(source).unwrap().to_owned(),
        Kind::Type => format!("<{}>", node.text(source)),
        Kind::Integer | Kind::Null | Kind::Else | Kind::Underscore => node.text(source).to_owned(),
        Kind::Binary(operator) | Kind::Unary(operator) | Kind::CompoundAssign(operator) => {
            format!("{operator}[{}]", outline_children(node, source))
        }
        kind => format!("{}[{}]", format!("{kind:?}").replace(' ', ""), outline_children(node, source)),
    }
}

fn outline_children(node: &Node, source: &str) -> String {
    node.children.iter().map(|child| outline(child, source)).collect::<Vec<_>>().join(" ")
}

fn assert_outlines(cases: &[(&str, &str)]) {
    for &(body, expected) in cases {
        let source = format!("fun f() {{ {body} }}");
        let tree = checked_tree(body, &source);
        assert_eq!(outline_children(tree.functions().next().unwrap().body, &source), expected, "{body}");
    }
}

#[test]
fn statements_have_their_documented_children() {
    assert_outlines(&[
        ("var x: int;;", "Declaration{mutable:true}[Local[x <int>] -]"),
        ("val (a, [_]) = t", "Declaration{mutable:false}[Tensor[Local[a -] Brackets[Local[_ -]]] t]"),
        ("if (a) {} else if (b) { return }", "If[a Block[] If[b Block[Return[-]] -]]"),
        ("while (a) {} do {} while (b); repeat (c) {}", "While[a Block[]] DoWhile[Block[] b] Repeat[c Block[]]"),
        ("try {} catch (e, _) {}", "Try[Block[] CatchVariables[e _] Block[]]"),
        ("assert (a) throw 1; assert(b, 2)", "Assert[a 1] Assert[b 2]"),
        ("throw 1; throw (2, x)", "Throw[1 -] Throw[2 x]"),
        ("(a.b!, t.0, _) = v", "Assign[Tensor[NotNull[Member[a b]] Member[t 0] _] v]"),
        ("s.m(mutate x)", "Call[Member[s m] Arguments[Argument{mutate:true}[x]]]"),
        ("P<int> { x, y: 1 }", "Object[<P<int>> Fields[Field[x] Field[y 1]]]"),
        ("lazy fun(a) {}", "Lazy[Lambda[Parameters[Parameter{mutate:false}[a - -]] - Block[]]]"),
        (
            "match (val m = x) { A => {} E.B => return 1, else => 2 }",
            "Match[Declaration{mutable:false}[Local[m -] x] Arm[<A> Block[]] Arm[Member[E B] Return[1]] Arm[else 2]]",
        ),
        ("`é b` += 1", "+=[é b 1]"),
    ]);
}

#[test]
fn operators_bind_as_the_compiler_binds_them() {
    assert_outlines(&[
        ("a - b - c * -1", "-[-[a b] *[c -1]]"),
        ("a && b & c == d << e + f", "And[a &[b ==[c <<[d +[e f]]]]]"),
        ("a = b ? c : d ?? e", "Assign[a Ternary[b c Coalesce[d e]]]"),
        ("-a.b as int * c", "*[As[-[Member[a b]] <int>] c]"),
        ("!isX || a !is B<C<int>>", "Or[![isX] Is{negated:true}[a <B<C<int>>>]]"),
        ("(a < b, c >> d)", "Tensor[<[a b] >>[c d]]"),
        ("f<b, c>(d)", "Call[f Arguments[Argument{mutate:false}[d]]]"),
    ]);
}

#[test]
fn functions_come_with_their_annotations() {
    let source = EVERY_CONSTRUCT;
    let tree = parse(source).unwrap();
    let described: Vec<String> = (tree.functions())
        .map(|function| {
            let annotations = function.annotations.iter().map(|node| format!("@{} ", node.name(source).unwrap()));
            let receiver = function.receiver.map(|node| format!("{}.", node.text(source))).unwrap_or_default();
            let (name, count) = (function.name.text(source), function.parameters.len());
            format!("{}{receiver}{name}/{count} {:?}", String::from_iter(annotations), function.body.kind)
        })
        .collect();
    assert_eq!(
        described[..4],
        ["@pure swap/2 Asm", "@inline Point.shift/2 Block", "Box<T>.open/1 Block", "@inline_ref bump/2 Block"]
    );
    let getters = tree.functions().filter(|function| function.node.kind == Kind::Function { getter: true });
    assert_eq!(Vec::from_iter(getters.map(|function| function.name.text(source))), ["colour"]);
}

#[test]
fn older_versions_are_read_too() {
    assert_outlines(&[
        ("return a--b", "Return[-[a -[b]]]"),
        ("private = enum + readonly", "Assign[private +[enum readonly]]"),
    ]);
    let source = "struct S { private: int; private readonly b: int } get f() {} type T = A | B |;";
    let fields = parse(source).unwrap().children[0].children[2..].to_vec();
    assert_eq!(Vec::from_iter(fields.iter().map(|field| field.name(source).unwrap())), ["private", "b"]);
}

#[test]
fn errors_say_where_and_what() {
    for (source, offset, problem) in [
        ("fun f() { a b }", 12, Problem::ExpectedToken(";")),
        ("fun f() {", 9, Problem::Expected("an expression")),
        ("const S = \"a\nb\"", 10, Problem::InvalidToken),
        ("const é = 1", 6, Problem::InvalidToken),
        ("return", 0, Problem::Expected("a declaration")),
    ] {
        assert_eq!(parse(source), Err(Error { offset, problem }), "{source}");
    }
}

/// The outcome on a thread with Rust's default 2 MiB of stack.
fn problem_in(body: String) -> Option<Problem> {
    let parser =
        std::thread::Builder::new().stack_size(2 << 20).spawn(move || parse(&format!("fun f() {{ {body} }}")).err());
    parser.unwrap().join().unwrap().map(|error| error.problem)
}

#[test]
fn nesting_is_limited() {
    for (open, close) in [
        ("(", ")"),
        ("{", "}"),
        ("- ", ""),
        ("a = ", ""),
        ("f(", ")"),
        ("P { x: ", "}"),
        ("if (a) {", "}"),
        ("match (a) { 1 => ", "}"),
        ("a && b & c == d << e + f * g.h(", ")"),
    ] {
        let nested = |depth| format!("{}1{}", open.repeat(depth), close.repeat(depth));
        assert_eq!(problem_in(nested(MAX_DEPTH / 10)), None, "{open}");
        assert_eq!(problem_in(nested(100_000)), Some(Problem::TooDeep), "{open}");
    }
    assert_eq!(problem_in(format!("var x: {}", "Cell<".repeat(100_000))), Some(Problem::TooDeep));
    assert_eq!(problem_in(format!("var {}", "[".repeat(100_000))), Some(Problem::TooDeep));
}

#[test]
fn chains_are_limited() {
    for (first, link) in [("1", " + 1"), ("b", ".store(1)"), ("if (a) {}", " else if (a) {}")] {
        let chain = |length| format!("{first}{}", link.repeat(length));
        assert_eq!(problem_in(chain(MAX_DEPTH / 2 - 10)), None, "{link}");
        assert_eq!(problem_in(chain(20_000)), Some(Problem::TooDeep), "{link}");
    }
}

#[test]
fn damaged_text_never_panics() {
    let characters: Vec<char> = EVERY_CONSTRUCT.chars().collect();
    let damage = (0..characters.len(), 0..20_usize, "[ -~é\r\n]{0,3}");
    let config = Config { cases: 1000, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config.clone(), TestRng::deterministic_rng(config.rng_algorithm));
    let check = |(at, removed, inserted): (usize, usize, String)| {
        let before = String::from_iter(&characters[..at]) + &inserted;
        let after = String::from_iter(characters.iter().skip(at + removed));
        for text in [format!("{before}{after}"), before] {
            match parse(&text) {
                Ok(_) => drop(checked_tree("damaged", &text)),
                Err(error) => prop_assert!(error.offset <= text.len()),
            }
        }
        Ok(())
    };
    runner.run(&damage, check).unwrap();
}
