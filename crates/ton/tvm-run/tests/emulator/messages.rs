//! Outgoing messages near the size at which the node would move their parts, and hashes of many parts.

use stackmark_tvm_run::Entry;
use tycho_types::cell::{Cell, CellBuilder};

use crate::edges::{Edges, Kind, cell};
use crate::instructions::case;
use crate::sandbox::Case;

/// Appends one of the fields, each a literal followed by so many random bits. False if it does not fit.
fn field(edges: &mut Edges, message: &mut CellBuilder, choices: &[(&str, u16)]) -> bool {
    let (literal, bits) = edges.pick(choices);
    message
        .store_slice(cell(literal).as_slice().unwrap())
        .and_then(|()| message.store_raw(&edges.bytes(128), bits))
        .is_ok()
}

fn message(edges: &mut Edges) -> Cell {
    const INTERNAL: &[(&str, u16)] = &[
        ("b{10000000000}", 256),
        ("b{10000000000}", 256),
        ("b{10011111111}", 256),
        ("b{10100011}", 267),
        ("b{110000001000}", 40),
    ];
    const EXTERNAL: &[(&str, u16)] = &[("b{00}", 0), ("b{00}", 0), ("b{01000010000}", 16)];
    const AMOUNT: &[(&str, u16)] =
        &[("x{0}", 0), ("x{0}", 0), ("x{0}", 0), ("x{11}", 4), ("x{41}", 28), ("x{F8}", 116)];
    const VALUE: &[(&str, u16)] =
        &[("x{0}", 0), ("x{1}", 8), ("x{4}", 32), ("x{41}", 28), ("x{F}", 120), ("x{200}", 8)];
    const STATE: &[(&str, u16)] = &[
        ("b{0}", 0),
        ("b{0}", 0),
        ("b{11}(x{AB}(x{}))", 0),
        ("b{1000110}(x{01}, x{02})", 0),
        ("b{10100011111111}(x{}, x{}, x{3})", 0),
    ];
    let inline_body =
        [("b{0}", edges.0.u16(..600)), ("b{0}(x{C}(x{D}, x{D}))", edges.0.u16(200..420)), ("b{1}(x{EE})", 0)];
    let fields: &[&[(&str, u16)]] = if edges.one_in(4) {
        &[&[("b{11}", 0)], EXTERNAL, EXTERNAL, &[("b{}", 96)], STATE, &inline_body]
    } else {
        let (source, extra) =
            (edges.pick(&[EXTERNAL, EXTERNAL, INTERNAL]), &[("b{0}", 0), ("b{0}", 0), ("b{1}(x{A})", 0)]);
        &[&[("b{0}", 3)], source, INTERNAL, VALUE, extra, AMOUNT, AMOUNT, &[("b{}", 96)], STATE, &inline_body]
    };
    let mut message = CellBuilder::new();
    for choices in fields {
        if edges.one_in(60) || !field(edges, &mut message, choices) {
            break;
        }
    }
    message.build().unwrap()
}

pub fn cases(edges: &mut Edges, count: usize) -> Vec<Case> {
    let mut cases = Vec::new();
    for _ in 0..count {
        let operands =
            vec![Entry::cell(message(edges)), Entry::integer(edges.pick(&[0, 1, 64, 128, 192, 256, 1024, 1152]))];
        cases.push(case("FB08", edges.spoil(operands)));

        let (parts, split) = (edges.0.u8(..4), edges.0.u16(..16));
        let mut operands = vec![edges.of(Kind::Builder)];
        for bits in (0..parts).map(|_| 8 * edges.0.u16(..128)).chain([split, 16 - split]).collect::<Vec<_>>() {
            let part = CellBuilder::from_raw_data(&edges.bytes(128), bits).unwrap();
            let at = edges.0.usize(1..=operands.len());
            operands.insert(at, if edges.0.bool() { edges.slice(&part) } else { Entry::builder(part) });
        }
        let (form, function) = (edges.0.u8(4..8), edges.pick(&[0, 1, 2, 3, 4, 255]));
        operands.push(Entry::integer(parts + 2));
        operands.extend((function == 255).then(|| Entry::integer(edges.0.u8(..6))));
        cases.push(case(&format!("F9{form:02X}{function:02X}"), edges.spoil(operands)));
    }
    cases
}
