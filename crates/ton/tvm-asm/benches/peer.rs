//! BoC to text and text to BoC, beside `ton-assembly`, on the deployed contracts that both can handle.

use std::fs;
use std::hint::black_box;

use cpu_time::ProcessTime;
use stackmark_testbed::{Corpus, node, workspace_root};
use stackmark_tvm_asm::{assemble, disassemble, read_boc};
use tycho_types::boc::Boc;

const ROUNDS: u32 = 20;

/// The mean CPU seconds of a round, after one to warm up.
fn measure(round: impl Fn()) -> f64 {
    round();
    let start = ProcessTime::now();
    (0..ROUNDS).for_each(|_| round());
    start.elapsed().as_secs_f64() / f64::from(ROUNDS)
}

fn main() {
    let Some(shared) = Corpus::SHARED.folder() else {
        return eprintln!("skipped: set {}", Corpus::SHARED.variable);
    };
    let mut files: Vec<_> = fs::read_dir(shared.join("ton/onchain")).unwrap().map(|it| it.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "boc"));
    files.sort();

    let peer = node().arg(workspace_root().join("crates/ton/tvm-asm/benches/peer.cjs")).args(&files).output().unwrap();
    assert!(peer.status.success(), "{}", String::from_utf8_lossy(&peer.stderr));
    let peer: Vec<Option<[f64; 2]>> = serde_json::from_slice(&peer.stdout).unwrap();
    let handled = files.iter().zip(&peer).filter(|(_, seconds)| seconds.is_some());
    let bocs: Vec<_> = handled.map(|(file, _)| fs::read(file).unwrap()).collect();

    let to_text = |boc: &Vec<u8>| disassemble(&read_boc(boc).unwrap()).unwrap();
    let texts: Vec<_> = bocs.iter().map(to_text).collect();
    let ours = [
        measure(|| bocs.iter().for_each(|boc| drop(black_box(to_text(boc))))),
        measure(|| texts.iter().for_each(|text| drop(black_box(Boc::encode(assemble(text).unwrap().root))))),
    ];

    let kilobytes = bocs.iter().map(Vec::len).sum::<usize>() as f64 / 1e3;
    println!("{} of {} contracts, {kilobytes:.0} KB of BoC; CPU time", bocs.len(), files.len());
    for (index, direction) in ["disassemble", "assemble"].into_iter().enumerate() {
        let (ours, peer) = (ours[index], peer.iter().flatten().map(|seconds| seconds[index]).sum::<f64>());
        let [our_speed, peer_speed] = [ours, peer].map(|seconds| kilobytes / seconds);
        println!("{direction:12} {our_speed:7.0} KB/s, ton-assembly {peer_speed:4.0} KB/s: {:4.0}x", peer / ours);
    }
}
