//! Data that the real compiler's code serialized, shown by type.

use std::sync::{Arc, LazyLock};

use stackmark_map::SourceMap;
use stackmark_map::target::{Key, Kind, Machine, State, Value, Values};
use stackmark_tvm_run::{Contract, Entry, InternalMessage, Invocation, Program, TvmMachine, parse_argument};
use tycho_types::cell::Cell;

use crate::compiled::{build, result};
use crate::shown::{children, page, text};

const HOME: &str = "0:00000000000000000000000000000000000000000000000000000000000000aa";

pub static BUILT: LazyLock<(Cell, Arc<SourceMap>)> = LazyLock::new(|| build("serialized.tolk"));

fn contract() -> Contract {
    Contract::new(BUILT.0.clone())
}

fn start(invocation: &Invocation) -> TvmMachine {
    TvmMachine::new(Arc::new(Program::with_map(&BUILT.0, BUILT.1.clone()).unwrap()), invocation).unwrap()
}

pub fn call(name: &str, arguments: Vec<Entry>) -> (TvmMachine, Value) {
    let function = BUILT.1.functions.iter().find(|function| function.name == name).unwrap();
    let mut machine = start(&contract().get_method(function.method_id.unwrap() as i32, arguments).unwrap());
    machine.go_to(u64::MAX).unwrap();
    assert_eq!(machine.outcome().unwrap().exit_code, 0, "{name}");
    let result = result(&machine, function);
    (machine, result)
}

fn cell(text: &str) -> Cell {
    parse_argument(&format!("cell:{text}")).unwrap().as_cell().unwrap().clone()
}

/// The value at the end of a path of names with `/` between them.
fn at(machine: &TvmMachine, value: &Value, path: &str) -> Value {
    let child = |value: Value, name: &str| {
        let listed = children(machine, &value, 0..1000).into_iter().find(|(label, _)| label == name);
        listed.map(|(_, child)| child).or_else(|| machine.child(&value.children?.node, &Key::Name(name.into())))
    };
    path.split('/').try_fold(value.clone(), child).unwrap_or_else(|| panic!("no {path} in {:?}", text(machine, value)))
}

fn text_at(machine: &TvmMachine, value: &Value, path: &str) -> String {
    text(machine, &at(machine, value, path)).unwrap()
}

#[test]
fn each_result_shows_as_its_comment_says() {
    let lines: Vec<_> = include_str!("serialized.tolk").lines().collect();
    let cases = lines
        .windows(2)
        .filter_map(|pair| Some((pair[1].strip_prefix("get fun ")?.split('(').next()?, pair[0].strip_prefix("// ")?)));
    let show = |(name, expected)| {
        let (machine, result) = call(name, Vec::new());
        (name, text(&machine, &result), expected)
    };
    let shown: Vec<_> = cases.map(show).collect();
    let wrong: Vec<_> = shown.iter().filter(|(_, text, expected)| text.as_deref() != Some(expected)).collect();
    assert!(wrong.is_empty() && shown.len() > 20, "{wrong:#?}");
}

#[test]
fn a_large_map_is_paged_in_the_order_of_iteration() {
    let (machine, result) = call("scattered", vec![Entry::integer(700)]);
    let (squares, keys) = (at(&machine, &result, "0"), at(&machine, &result, "1"));
    let square = |key: &str| key.parse::<i64>().unwrap().pow(2).to_string();
    let expected: Vec<_> =
        page(&machine, &keys, 0..9999).into_iter().map(|(_, key)| (key.clone(), square(&key))).collect();
    assert_eq!((expected.len(), squares.children.as_ref().unwrap().count), (700, 700));
    let pages = (0..8).flat_map(|index| page(&machine, &squares, index * 100..index * 100 + 100));
    assert_eq!(pages.collect::<Vec<_>>(), expected);
    assert!(text(&machine, &squares).is_some_and(|text| text.len() < 300 && text.ends_with(", …}")));

    let entry = |key: Kind| {
        let key = Key::Value(Value::scalar("", key, State::Live).into());
        text(&machine, &machine.child(&squares.children.as_ref().unwrap().node, &key)?)
    };
    assert_eq!(entry(Kind::integer(expected[3].0.parse::<i64>().unwrap())).unwrap(), expected[3].1);
    for absent in [Kind::integer(40_000), Kind::integer(99_999_999_999_i64), Kind::String("x".into())] {
        assert_eq!(entry(absent), None);
    }
}

#[test]
fn children_lead_into_maps_and_cells() {
    for (function, path, text) in [
        ("addressKeys", &*format!("{HOME}/y"), "2"),
        ("addressKeys", &format!("{HOME}/$cell/bits"), "16"),
        ("structKeys", "Point { x: 1, y: 2 }/Color.Green", "x{AB}"),
        ("linked", "next/id", "2"),
        ("externalAddress", "value", "external:x{A}"),
        ("remainder", "rest/0/hash", "0x96a296d224f285c67bee93c30f8a309157f0daa35dc5b87e410b78630a09cfc7"),
    ] {
        let (machine, result) = call(function, Vec::new());
        assert_eq!(text_at(&machine, &result, path), text);
    }
}

#[test]
fn shared_cells_do_not_unfold() {
    let (machine, result) = call("unfolding", Vec::new());
    let billion = at(&machine, &result, "0");
    assert_eq!(billion.children.as_ref().unwrap().count, 1 << 30);
    assert_eq!(page(&machine, &billion, 1_000_000_007..1_000_000_008), [("1000000007".into(), "()".into())]);
    for too_large in ["1", "2"] {
        assert!(text_at(&machine, &result, too_large).starts_with("cell:x{"));
    }
}

#[test]
fn a_long_string_is_read_in_pieces() {
    let (machine, long) = call("longText", Vec::new());
    assert!(text(&machine, &long).unwrap().ends_with("ж\"…"));
    let pieces = page(&machine, &long, 0..99);
    assert_eq!(pieces.iter().map(|(_, piece)| piece.trim_matches('"')).collect::<String>(), "ж".repeat(200));
}

fn receive(message: InternalMessage) -> TvmMachine {
    start(&contract().internal_message(&message).unwrap())
}

#[test]
fn a_transaction_shows_its_storage_message_and_actions_at_each_moment() {
    let mut machine = receive(InternalMessage { body: cell("x{00000001030064}"), ..Default::default() });
    let group = |machine: &TvmMachine, name| text(machine, &machine.group(name).unwrap()).unwrap();
    let sender = format!("0:{}", "2".repeat(64));
    machine.go_to(u64::MAX).unwrap();
    assert_eq!(group(&machine, "$storage"), format!("Stock {{ owner: {sender}, counts: {{3: 100}} }}"));

    let (message, actions) = (machine.group("$message").unwrap(), machine.group("$actions").unwrap());
    for (path, expected) in
        [("body", "Restock { item: 3, count: 100 }"), ("sender", &sender), ("value", "1000000000"), ("bounce", "true")]
    {
        assert_eq!(text_at(&machine, &message, path), expected);
    }
    for (path, expected) in [
        ("0", "Reserve { mode: 2, amount: 500 }"),
        ("1/mode", "1"),
        ("1/message/destination", HOME),
        ("1/message/value", "7"),
        ("1/message/body", "Restocked { item: 3 }"),
        ("2/message/bounce", "false"),
        ("2/message/stateInit/data", "cell:x{09}"),
        ("2/message/body", "x{05}"),
        ("3/message/body", "Noted { count: 100 }"),
        ("4", "SetCode { code: cell:x{} }"),
    ] {
        assert_eq!(text_at(&machine, &actions, path), expected);
    }

    machine.go_to(0).unwrap();
    assert_eq!([group(&machine, "$storage"), group(&machine, "$actions")], ["cell:x{}", "[]"]);
    let stack = page(&machine, &machine.group("$stack").unwrap(), 0..2);
    assert_eq!(stack, [("s0".into(), "0".into()), ("s1".into(), "x{00000001030064}".into())]);
}

#[test]
fn a_body_has_a_type_only_if_it_is_exactly_one() {
    let body = |machine: TvmMachine| text_at(&machine, &machine.group("$message").unwrap(), "body");
    let internal = |text, bounced| receive(InternalMessage { body: cell(text), bounced, ..Default::default() });
    assert_eq!(body(internal("x{00000002}", false)), "Close {}");
    assert_eq!(body(internal("x{0000000200}", false)), "x{0000000200}");
    assert_eq!(body(internal("x{00000002}", true)), "x{00000002}");
    assert_eq!(body(start(&contract().external_message(&cell("x{00000002}")).unwrap())), "Knock { seqno: 2 }");
}

#[test]
fn a_get_method_has_no_message_and_may_see_the_storage_of_a_deployment() {
    let machine = start(&Contract { data: cell("x{000007}"), ..contract() }.get_method(77, Vec::new()).unwrap());
    let names: Vec<_> = machine.groups().iter().map(|group| group.name).collect();
    assert_eq!(names, ["$storage", "$actions", "$stack"]);
    assert_eq!(text(&machine, &machine.group("$storage").unwrap()).unwrap(), "Bare { seed: Box<uint24> { item: 7 } }");
}
