//! What code sees of the world: c7 and the first stack, for get methods and for transactions.

use stackmark_tvm_run::{Config, Entry, InternalMessage, Invocation};
use tycho_types::boc::Boc;
use tycho_types::cell::{Cell, CellBuilder};
use tycho_types::models::StdAddr;

use crate::edges::cell;
use crate::instructions::case;
use crate::sandbox::{self, Case, assert_agree};

pub fn get_method_context() {
    // `c7 PUSH`, whole.
    assert_eq!(assert_agree(&[case("ED47", Vec::new())], Some(&Config::early_2026())), 1);
}

/// Our own prices of early 2026 against those in the sandbox's configuration.
pub fn default_prices() {
    let mut cases = vec![case("F835", Vec::new())];
    for hex in ["F836", "F837", "F838", "F83A", "F83B", "F83C"] {
        for (amount, masterchain) in [(1, false), (1, true), (123_457, false), (123_457, true)] {
            cases.push(case(hex, [vec![Entry::integer(amount); 3], vec![Entry::boolean(masterchain)]].concat()));
        }
    }
    assert_eq!(assert_agree(&cases, None), cases.len());
}

fn assemble(text: &str) -> Cell {
    stackmark_tvm_asm::assemble(&format!("<{{ {text} }}>c")).unwrap().root
}

/// Code that accepts its message, and sends one with whatever `parts` leave in a builder, so that it shows outside.
fn reporter(parts: &[&str]) -> Cell {
    let reports: String = parts.iter().map(|part| format!("NEWC {part} ENDC 2 PUSHINT SENDRAWMSG\n")).collect();
    assemble(&format!("ACCEPT {reports}"))
}

fn compare(invocations: &[Invocation]) {
    let case = |invocation: &Invocation| Case {
        message: invocation.stack[2].as_cell().cloned(),
        ..Case::new("", invocation.code.clone(), Vec::new())
    };
    let cases: Vec<_> = invocations.iter().map(case).collect();
    for (index, (invocation, answer)) in invocations.iter().zip(sandbox::run(&cases, None, 0)).enumerate() {
        let (ours, official) = (invocation.run(), answer.unwrap());
        let gas = if ours.accepted { ours.gas.min(ours.gas_limit) } else { ours.gas };
        assert_eq!((ours.exit_code, gas, ours.steps), (official.exit_code, official.gas, official.steps), "{index}");
        let text = |actions: Cell| Entry::cell(actions).to_string();
        let actions = official.actions.map(|actions| text(Boc::decode_base64(actions).unwrap()));
        assert_eq!(ours.committed.filter(|_| ours.accepted).map(|effects| text(effects.actions)), actions, "{index}");
    }
}

pub fn transactions() {
    // The balance is left out for an external message, from which the node takes a fee first.
    let common = [
        "s4 PUSH STGRAMS s3 PUSH STREFR s2 PUSH STSLICER OVER 8 STIR",
        "NOW 32 STUR BLOCKLT 64 STUR MYADDR STSLICER MYCODE STREFR INCOMINGVALUE FIRST STGRAMS DUEPAYMENT STGRAMS",
        "INMSG_BOUNCE 1 STIR INMSG_BOUNCED 1 STIR INMSG_SRC STSLICER INMSG_FWDFEE STGRAMS INMSG_LT 64 STUR",
        "INMSG_UTIME 32 STUR INMSG_ORIGVALUE STGRAMS INMSG_VALUE STGRAMS INMSG_VALUEEXTRA SWAP STDICT",
        "INMSG_STATEINIT SWAP STDICT DEPTH 8 STUR c7 PUSH FIRST TLEN 8 STUR INMSGPARAMS TLEN 8 STUR LTIME 64 STUR",
    ];
    let internal = reporter(&[&common[..], &["s5 PUSH STGRAMS BALANCE FIRST STGRAMS STORAGEFEES STGRAMS"]].concat());
    let long_body = CellBuilder::from_raw_data(&[7; 100], 800).unwrap().build().unwrap();
    let runaway = assemble("AGAIN:<{ }>");
    let sender = StdAddr::new(-1, [0x33; 32].into());
    let messages = [
        InternalMessage::default(),
        InternalMessage { body: cell("x{0F8A7EA5}(x{01})"), value: 50_000_001, bounce: false, ..Default::default() },
        InternalMessage { body: long_body.clone(), sender, bounced: true, forward_fee: 9, ..Default::default() },
        InternalMessage { value: 1_000_399, ..Default::default() },
    ];
    let mut invocations = Vec::new();
    for code in [internal, runaway.clone()] {
        invocations
            .extend(messages.iter().map(|message| sandbox::contract(code.clone()).internal_message(message).unwrap()));
    }
    for code in [reporter(&common), runaway, assemble("NOP"), assemble("ACCEPT COMMIT 77 THROW")] {
        let contract = sandbox::contract(code);
        invocations.extend([&cell("x{AB}"), &long_body].map(|body| contract.external_message(body).unwrap()));
    }
    compare(&invocations);
}
