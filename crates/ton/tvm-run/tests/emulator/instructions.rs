//! Every instruction, alone, on edge values.
//!
//! The instructions come from the disassembler's table, and the types of their operands from trying some: a stack
//! that raises no type error is a signature. Values for it are then drawn from the edges, and sometimes spoiled.

use std::collections::BTreeMap;

use stackmark_tvm_run::Entry;
use tycho_types::cell::{Cell, CellBuilder, CellSlice};

use crate::edges::{Edges, KINDS, Kind, cell, continuation, library};
use crate::sandbox::Case;

const TYPE_CHECK: i32 = 7;
const STACK_UNDERFLOW: i32 = 2;
const DEPTH: usize = 6;

/// Drops the method id, runs `instruction`, and then pushes what it may have changed beside the stack.
pub fn program(instruction: &CellBuilder) -> Cell {
    let mut code = CellBuilder::new();
    code.store_u8(0x30).unwrap();
    code.store_builder(instruction).unwrap();
    let after = match instruction.raw_data()[0] {
        0xfb => "x{ED45}",
        0xed => "x{ED44ED45}",
        0xf8 if matches!(instruction.raw_data()[1], 0x10..=0x15) => "x{F826}",
        0xf8 if matches!(instruction.raw_data()[1], 0x60..=0x7f) => "x{ED476F88F841F843}",
        _ => "x{77}",
    };
    code.store_cell_data(cell(after)).unwrap();
    code.build().unwrap()
}

/// The instruction with these bytes, in hex.
pub fn case(hex: &str, arguments: Vec<Entry>) -> Case {
    let mut instruction = CellBuilder::new();
    instruction.store_cell_data(cell(&format!("x{{{hex}}}"))).unwrap();
    let name = stackmark_tvm_asm::decode(&instruction.as_full_slice()).unwrap().mnemonic();
    Case { libraries: vec![library()], ..Case::new(name, program(&instruction), arguments) }
}

/// Examples of each encoding of each mnemonic, and of each run of unassigned opcodes.
fn encodings(edges: &mut Edges) -> BTreeMap<(&'static str, u32), Vec<CellBuilder>> {
    let has_third_byte = |prefix| matches!(prefix, 0xb700..=0xb7ff | 0xf834 | 0xf881 | 0xf904..=0xf907 | 0xf930);
    let references: Vec<_> = (0..16).map(|_| edges.code()).collect();
    let tails = edges.bytes(1 << 12);
    let mut encodings = BTreeMap::<_, Vec<_>>::new();
    let mut gap = 0;
    for prefix in 0..=0xffff_u32 {
        let some_byte = edges.pick(&[0, 1, 7, 31, 255, tails[prefix as usize % tails.len()]]);
        for third in if has_third_byte(prefix) { 0..=255 } else { some_byte..=some_byte } {
            let mut code = CellBuilder::new();
            code.store_uint(u64::from(prefix << 8 | u32::from(third)), 24).unwrap();
            code.store_raw(&tails[edges.0.usize(..3900)..], 900).unwrap();
            (0..4).for_each(|_| code.store_reference(edges.pick(&references)).unwrap());
            let code = code.as_full_slice();
            let (key, bits, refs) = match stackmark_tvm_asm::decode(&code) {
                Ok(instruction) => {
                    gap = prefix;
                    let family = if prefix < 0x5000 || instruction.bits() <= 8 { prefix >> 12 } else { prefix >> 8 };
                    ((instruction.mnemonic(), family), instruction.bits(), instruction.refs())
                }
                // One that does not fail here as the others do is sure to be tried.
                Err(_) => (("invalid", if fails_plainly(code.get_prefix(24, 0)) { gap } else { prefix }), 24, 0),
            };
            let examples = encodings.entry(key).or_default();
            let mut example = CellBuilder::new();
            example.store_slice(code.get_prefix(bits, refs)).unwrap();
            examples.push(example);
        }
    }
    encodings
}

fn fails_plainly(code: CellSlice<'_>) -> bool {
    let outcome = Case::new("", CellBuilder::build_from(code).unwrap(), Vec::new()).invocation().run();
    (outcome.exit_code, outcome.gas, outcome.steps) == (6, 60, 2)
}

/// The sandbox's build of LSHIFTDIV and its kin cuts the shift to 32 bits before it checks the range. TON's source
/// does not, and neither does the engine.
fn hits_sandbox_bug(name: &str, operands: &[Entry]) -> bool {
    let is_wide = |shift: &Entry| shift.to_string() == "NaN" || shift.as_integer().is_some_and(|bits| bits.bits() > 31);
    let name = name.trim_start_matches('Q');
    name.starts_with("LSHIFT") && name != "LSHIFT" && !name.contains('#') && operands.last().is_some_and(is_wide)
}

fn plain(kind: Kind) -> Entry {
    match kind {
        Kind::Integer => Entry::integer(1),
        Kind::Cell => Entry::cell(Cell::default()),
        Kind::Slice => Entry::slice(cell("x{0000}(x{})")),
        Kind::Builder => Entry::builder(CellBuilder::new()),
        Kind::Continuation => continuation(Cell::default(), None, Vec::new()),
        Kind::Tuple => Entry::tuple([Entry::tuple([])]),
        Kind::Null => Entry::null(),
    }
}

/// A few lists of kinds that `code` takes, each as short as it can be.
fn signatures(code: &Cell, edges: &mut Edges) -> Vec<Vec<Kind>> {
    let mut invocation = Case { gas_limit: 200_000, ..Case::new("", code.clone(), Vec::new()) }.invocation();
    let values = KINDS.map(plain);
    let mut exit_code = |kinds: &[Kind]| {
        invocation.stack = kinds.iter().map(|&kind| values[kind as usize].clone()).chain([Entry::integer(0)]).collect();
        let mut engine = stackmark_tvm_run::Engine::new(&invocation);
        engine.step();
        engine.step().and_then(|step| step.exception).unwrap_or(0)
    };
    let mut found = Vec::new();
    for _ in 0..400 {
        let usual = edges.pick(&[Kind::Integer, Kind::Integer, Kind::Slice, Kind::Continuation]);
        let mut kinds: Vec<_> = (0..DEPTH).map(|_| if edges.0.bool() { usual } else { edges.pick(&KINDS) }).collect();
        match exit_code(&kinds) {
            TYPE_CHECK => continue,
            STACK_UNDERFLOW => kinds.splice(..0, [Kind::Integer; 34]).for_each(drop),
            _ => {
                while kinds.len() > 1 && exit_code(&kinds[1..]) != STACK_UNDERFLOW {
                    kinds.remove(0);
                }
            }
        }
        found.push(kinds);
        if found.len() == 4 {
            break;
        }
    }
    if found.is_empty() { vec![vec![Kind::Integer; DEPTH]] } else { found }
}

pub fn cases(edges: &mut Edges, each: usize) -> Vec<Case> {
    let encodings = encodings(edges);
    assert!(encodings.keys().filter(|(name, _)| *name != "invalid").count() > 850);
    let mut cases = Vec::new();
    for ((name, gap), examples) in encodings {
        let signatures = signatures(&program(&examples[0]), edges);
        for _ in 0..if name == "invalid" { each.div_ceil(8) } else { each } {
            let code = program(if edges.one_in(4) { &examples[0] } else { &examples[edges.0.usize(..examples.len())] });
            let mut operands: Vec<_> =
                (0..edges.pick(&[0, 0, 0, 1, 3, 17, 40, if gap == 6 { 300 } else { 2 }])).map(Entry::integer).collect();
            let signature = edges.pick(&signatures);
            let long = signature.len() > DEPTH;
            operands.extend(
                signature.iter().map(|&kind| if long { Entry::integer(edges.0.u8(..)) } else { edges.of(kind) }),
            );
            if name.contains("SHIFT") && edges.one_in(3) {
                let at = operands.len() - 1 - edges.0.usize(..signature.len());
                operands[at] = Entry::nan();
            }
            let kept = operands.len().saturating_sub(signature.len());
            let spoiled = edges.spoil(operands.split_off(kept));
            let operands = if spoiled.len() < signature.len() { spoiled } else { [operands, spoiled].concat() };
            if hits_sandbox_bug(name, &operands) {
                continue;
            }
            // Loops end at the limit, and now and then the instruction itself does.
            let gas_limit = match name.starts_with("BLS") {
                _ if edges.one_in(30) => edges.0.u64(20..200),
                true => 200_000,
                false => 8000,
            };
            let name = if name == "invalid" { format!("invalid near {gap:04X}") } else { name.to_owned() };
            cases.push(Case { libraries: vec![library()], gas_limit, ..Case::new(name, code, operands) });
        }
    }
    // Around the sizes of the words in which TON holds integers.
    for shift in [12, 13, 51, 52, 259, 260, 311, 312, 363, 364] {
        cases.extend(["AC", "AD"].map(|hex| case(hex, vec![Entry::nan(), Entry::integer(shift)])));
    }
    cases
}
