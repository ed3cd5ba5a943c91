//! The placed block tree and the listing.

use stackmark_testbed::Trial;
use stackmark_tvm_asm::{
    Assembly, Block, Construct, Guard, Item, Linkage, Listing, Op, Operand, RowKind, assemble, decode,
};

use crate::programs::Generator;

pub fn trials() -> Vec<Trial> {
    trials![
        marks_land_on_the_next_instruction_or_the_end,
        marks_cross_a_cell_split,
        marks_of_an_empty_arm_stay_with_the_branch,
        identical_cells_keep_their_own_marks,
        a_procedure_is_placed_at_every_use,
        arms_stay_in_source_order,
        blocks_cover_the_listing_exactly,
        the_listing_reads_in_order,
        operands_are_decoded,
    ]
}

/// `id@node:offset`, with `/end` and `?guard` where there is one.
fn marks(text: &str) -> String {
    let all = assemble(text).unwrap().marks().into_iter().map(|mark| {
        let guard = mark.guard.map(|guard| format!("?{guard:?}")).unwrap_or_default();
        format!("{}@{}{guard}", mark.id.0, mark.place)
    });
    all.collect::<Vec<_>>().join(" ")
}

fn ops(block: &Block) -> Vec<&Op> {
    block.items.iter().filter_map(|item| if let Item::Op(op) = item { Some(op) } else { None }).collect()
}

fn marks_land_on_the_next_instruction_or_the_end() {
    let text = "<{ 1 MARK_LOC CONT:<{ CONT:<{ 2 MARK_VAR 3 MARK_LOC INC 4 MARK_LOC }> 5 MARK_LOC }> 6 MARK_LOC
        s1 s1 XCHG DEC 7 DEBUGMARK }>c";
    assert_eq!(marks(text), "1@0:0 2@0:16 3@0:16 6@0:24 5@0:24/2 4@0:24/3 7@0:32/1");
}

fn marks_cross_a_cell_split() {
    assert_eq!(marks(&format!("{} 1 MARK_LOC DEC 2 MARK_LOC", "INC ".repeat(127))), "1@1:0 2@1:8/1");
}

fn marks_of_an_empty_arm_stay_with_the_branch() {
    assert_eq!(marks("1 MARK_LOC IFNOTJMP:<{ 2 MARK_LOC }> 3 MARK_LOC"), "1@0:0 2@0:0?Zero 3@0:8/1");
    assert_eq!(marks("IF:<{ 1 MARK_LOC }>ELSE<{ 2 MARK_LOC INC }>"), "1@0:0?NonZero 2@0:8");
    assert_eq!(marks("IFNOT:<{ 1 MARK_LOC }>ELSE<{ 2 MARK_LOC }>"), "1@0:0?Zero 2@0:0?NonZero");
}

fn identical_cells_keep_their_own_marks() {
    assert_eq!(marks("<{ 1 MARK_LOC INC }>c <{ 2 MARK_LOC INC }>c IFREFELSEREF"), "1@1:0 2@2:0");
}

fn a_procedure_is_placed_at_every_use() {
    let text = "PROGRAM{ DECLPROC pasted DECLPROC called
        pasted PROCINLINE:<{ 1 MARK_LOC INC 2 MARK_LOC }>
        called PROCREF:<{ 3 MARK_LOC DEC }>
        main PROC:<{ pasted INLINECALLDICT called INLINECALLDICT called INLINECALLDICT pasted INLINECALLDICT }>
    }END>c";
    assert_eq!(marks(text), "1@1:8 2@1:16 1@1:48 2@1:56/1 3@2:0 3@3:0");
    let Assembly { procedures, .. } = assemble(text).unwrap();
    let [main] = procedures.as_slice() else { panic!("{procedures:?}") };
    assert_eq!((main.name.as_deref(), main.method_id), (Some("main"), Some(0)));
    let uses = ops(&main.body).into_iter().map(|op| (op.callee.as_deref().unwrap(), op.line, op.blocks[0].linkage));
    let (pasted, called) = (("pasted", 4, Linkage::Pasted), ("called", 4, Linkage::Referenced));
    assert_eq!(uses.collect::<Vec<_>>(), [pasted, called, called, pasted]);
}

fn arms_stay_in_source_order() {
    let (long, short) = ("INC ".repeat(125), "DEC");
    let cases = [
        ("IF", &*long, short, Construct::IfElse, [Linkage::Referenced, Linkage::Inline]),
        ("IFNOT", &long, short, Construct::IfNotElse, [Linkage::Referenced, Linkage::Inline]),
        ("IFNOT", short, &long, Construct::IfNotElse, [Linkage::Inline, Linkage::Referenced]),
        ("IFNOT", "", short, Construct::IfNotElse, [Linkage::Elided(Guard::Zero), Linkage::Inline]),
    ];
    for (word, first, second, construct, linkages) in cases {
        let assembly = assemble(&format!("{word}:<{{ {first} }}>ELSE<{{ {second} }}>")).unwrap();
        let op = ops(&assembly.procedures[0].body)[0];
        assert_eq!((op.construct, [op.blocks[0].linkage, op.blocks[1].linkage]), (construct, linkages));
    }
}

/// The listing is read from the cells alone, so it is an independent witness of every place.
fn blocks_cover_the_listing_exactly() {
    for seed in 0..300 {
        let text = Generator::program(seed, true);
        let assembly = assemble(&text).unwrap();
        let listing = Listing::of(&assembly.tree).unwrap();
        let rows = listing.rows.iter().filter(|row| row.method.is_some() && !matches!(row.kind, RowKind::Jump(_)));
        let mut listed: Vec<_> = rows.map(|row| row.place).collect();
        let (mut placed, mut open) = (Vec::new(), assembly.procedures.iter().map(|it| &it.body).collect::<Vec<_>>());
        while let Some(block) = open.pop() {
            placed.extend(block.end);
            for op in ops(block) {
                placed.extend(&op.places);
                open.extend(&op.blocks);
                if matches!(op.word, "INC" | "SWAP" | "PUSHINT" | "PUSHREF") {
                    assert!(listing.rows.iter().any(|row| row.place == op.places[0] && row.mnemonic == op.word));
                }
            }
        }
        listed.sort();
        placed.sort();
        assert_eq!(placed, listed, "{text}");
        assert!(assembly.marks().iter().all(|mark| listed.binary_search(&mark.place).is_ok()), "{text}");
    }
}

fn the_listing_reads_in_order() {
    let text = "PROGRAM{ -1 DECLMETHOD other main PROC:<{ IF:<{ 5 THROW }> <{ INC }>c PUSHREF }>
        other PROCREF:<{ x{FD} s, }> }END>c";
    let listing = Listing::of(&assemble(text).unwrap().tree).unwrap();
    let rows = listing.rows.iter().map(|row| format!("{}{} {}\n", " ".repeat(row.depth.into()), row.place, row.text));
    let expected = "\
0:0 SETCP0
0:16 <b ... b> 19 DICTPUSHCONST
 2:8 <{ ... }> PUSHCONT
  2:16 5 THROW
  2:32/2 implicit RET
 2:32 IF
 2:40 <b ... b> PUSHREF
 2:48/1 implicit RET
 4:8/1 implicit JMPREF
 5:0 unknown opcode FD0000
0:40 DICTIGETJMPZ
0:56 11 THROWARG
0:80/1 implicit RET
";
    assert_eq!(rows.collect::<String>(), expected);
    assert_eq!(listing.methods.iter().map(|it| (it.id, it.rows.clone())).collect::<Vec<_>>(), [(0, 2..8), (-1, 8..10)]);
}

fn operands_are_decoded() {
    for text in ["s15 s(-1) s(-2) PU2XC", "20 s() POP", "c4 PUSHCTR", "x{A8_} SDBEGINSQ", "-99999 PUSHINT", "64 PLDUZ"]
    {
        let root = assemble(text).unwrap().root;
        let instruction = decode(&root.as_slice().unwrap()).unwrap();
        assert_eq!((instruction.to_string(), instruction.bits()), (text.replace("A8_", "A"), root.bit_len()));
    }
    let root = assemble("<{ INC }>c 7 IFBITJMPREF").unwrap().root;
    let operands = decode(&root.as_slice().unwrap()).unwrap().operands();
    assert!(matches!(operands[..], [Operand::Code(cell), Operand::Integer(7)] if cell.data() == [0xA4]));
}
