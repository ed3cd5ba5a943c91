//! The instruction table against TON Core's specification of TVM.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;
use stackmark_testbed::{Corpus, Trial};
use stackmark_tvm_asm::decode;
use tycho_types::cell::{Cell, CellBuilder, CellFamily};

pub fn trials() -> Vec<Trial> {
    vec![Corpus::SHARED.trial("asm::specification::the_table_agrees", the_table_agrees)]
}

/// An instruction of the specification: the 24-bit prefixes from `min` up to `max`.
struct Specified<'a> {
    name: &'a str,
    min: u32,
    max: u32,
    /// Its length, if it has no payload.
    bits: Option<u16>,
}

/// Whether Fift's `mnemonic` is the specification's `name`, which tells encodings apart by suffixes.
fn is_named(mnemonic: &str, name: &str) -> bool {
    let suffixes = ["_ALT", "_VAR", "_LONG", "_SHORT", "_REFS", "_0I", "_1I", "_IJ", "_16", "_1", "_2", "_4", "_8"];
    let stem = suffixes.iter().fold(name, |name, suffix| name.strip_suffix(suffix).unwrap_or(name));
    let ours = mnemonic.trim_end_matches("_l");
    match (ours, stem) {
        ("ROLLX", "ROLL") | ("-ROLLX", "ROLLREV") | ("-ROT", "ROTREV") | ("SETCP0", "SETCP") => true,
        ("COMPOS", "BOOLAND") | ("COMPOSALT", "BOOLOR") | ("RETBOOL", "BRANCH") | ("STBREFR", "ENDCST") => true,
        ("GETPARAMLONG", "GETPARAMLONG2") | ("LDGRAMS", "LDVARUINT16") | ("STGRAMS", "STVARUINT16") => true,
        // TVM gives these no meaning, but Fift has words for them.
        ("DUMPSTKTOP" | "HEXDUMP" | "HEXPRINT" | "BINDUMP" | "BINPRINT" | "STRPRINT" | "PRINT", "DEBUG") => true,
        ("DEBUGOFF" | "DEBUGON", "DEBUG") => true,
        _ => {
            [ours, ours.trim_end_matches('#'), &ours.replace("CONST", "INT")].contains(&stem)
                || ours.strip_prefix('2').is_some_and(|rest| stem.strip_suffix('2') == Some(rest))
                || (stem.starts_with("HASHEXT") && ours.split('_').next() == Some(stem))
        }
    }
}

fn the_table_agrees(shared: &Path) {
    let json: Value =
        serde_json::from_slice(&std::fs::read(shared.join("ton/tvm-specification.json")).unwrap()).unwrap();
    let instructions = json["instructions"].as_array().unwrap().iter().map(|instruction| {
        let number = |key: &str| instruction["layout"][key].as_u64().unwrap() as u32;
        let is_fixed = instruction["layout"]["kind"].as_str().is_some_and(|kind| !kind.starts_with("ext"));
        let name = instruction["name"].as_str().unwrap();
        Specified { name, min: number("min"), max: number("max"), bits: is_fixed.then(|| number("skipLen") as u16) }
    });
    let mut specified: Vec<_> = instructions.collect();
    specified.sort_by_key(|instruction| instruction.min);
    assert_eq!(specified.len(), 919);

    // Every 16-bit prefix, and every 24-bit one under a prefix that holds a boundary.
    let mut prefixes: BTreeSet<u32> = (0..1 << 16).map(|prefix| prefix << 8).collect();
    let boundaries = specified.iter().flat_map(|it| [it.min, it.max]).filter(|boundary| boundary & 0xFF != 0);
    prefixes.extend(boundaries.flat_map(|boundary| boundary & !0xFF..=boundary | 0xFF));

    let mut wrong = BTreeSet::new();
    for prefix in prefixes {
        let mut cell = CellBuilder::new();
        cell.store_uint(prefix.into(), 24).and_then(|()| cell.store_zeros(999)).unwrap();
        (0..4).for_each(|_| cell.store_reference(Cell::empty_cell()).unwrap());
        let found = match decode(&cell.as_full_slice()) {
            Ok(instruction) => Some((instruction.mnemonic(), Some(instruction.bits()))),
            Err(stackmark_tvm_asm::DecodeError::Cut(mnemonic)) => Some((mnemonic, None)),
            Err(_) => None,
        };
        let expected =
            specified[..specified.partition_point(|it| it.min <= prefix)].last().filter(|it| prefix < it.max);
        let agrees = match (found, expected) {
            (Some((mnemonic, bits)), Some(it)) => is_named(mnemonic, it.name) && (it.bits.is_none() || it.bits == bits),
            // The specification's ranges take in c6 and the two-register form of `s0 s(j) XCHG`, which TVM refuses.
            (None, Some(_)) => prefix & 0xFF0F00 == 0xED0600 || prefix >> 12 == 0x100,
            // It leaves out GETEXTRABALANCE, which came with TVM 10.
            (Some((mnemonic, _)), None) => matches!(mnemonic, "DEBUGMARK" | "GETEXTRABALANCE"),
            (None, None) => true,
        };
        if !agrees {
            wrong.insert(format!("{found:?} for {:?}", expected.map(|it| (it.name, it.bits))));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
