//! C# at `-O2`, with its plain build and its PDB.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use stackmark_dotnet::Symbols;
use stackmark_map::SourceMap;
use stackmark_map::target::{ExecutionId, Session};
use stackmark_r2r::{Files, Image, Options};
use stackmark_testbed::{Run, Trial, dotnet, trials};
use stackmark_tools::verify::Verdict;
use stackmark_wasm::{Compiling, Invocation, Listing, Module, Pacing, WasmSession};

use crate::programs;
use crate::runs::Runs;
use crate::score::{Objection, Program, assert_score};

pub fn trials() -> Vec<Trial> {
    trials![score]
}

struct Built {
    wasm: Vec<u8>,
    map: Arc<SourceMap>,
    plain: Runs,
    symbols: Symbols,
}

fn score() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("mutation");
    fs::create_dir_all(&folder).unwrap();
    let (second, hide_folder) = (programs().join("Moves.cs"), format!("-pathmap:{}=.", programs().display()));
    let options = ["-debug:portable", "-embed", &hide_folder, second.to_str().unwrap()];
    dotnet().compile(&programs().join("Depot.cs"), &folder.join("Depot.dll"), &options);

    let [(wasm, map), (plain_wasm, plain_map)] = ["O2", "O0"].map(|level| {
        let stackmark = stackmark_testbed::stackmark!().in_folder(&folder).with_dotnet();
        stackmark.line(&format!("build Depot.dll -{level} --out {level}")).run().succeeds();
        let map = SourceMap::from_json(&fs::read_to_string(folder.join(level).join("Depot.map.json")).unwrap());
        (fs::read(folder.join(level).join("Depot.wasm")).unwrap(), Arc::new(map.unwrap()))
    });
    let (files, options) = (Files::default(), Options { assemblies: vec![folder.clone()], ..Options::default() });
    let image = Image::open(&files, &folder.join("O2/Depot.wasm"), &options).unwrap();
    let symbols = Symbols::read(&files, &image, &map).unwrap();
    assert_eq!(symbols.check(&map).unchecked_files, [""; 0]);
    assert_score("C#", &[&Built { wasm, map, plain: open(plain_wasm, plain_map).unwrap(), symbols }], 4, 0.99);
}

fn open(wasm: Vec<u8>, map: Arc<SourceMap>) -> Option<Runs> {
    let module = Arc::new(Module::new(wasm, map.clone()).ok()?);
    // No map can change the module's own tables.
    let code = Listing::new(module.clone()).without_tables();
    let session = WasmSession::new(module, Invocation::new(vec!["Depot".into()], std::io::empty()));
    let session = session.with_pacing(Pacing { compiling: Compiling::Never, ..Pacing::default() });
    Some(Runs::new(map, Arc::new(code), 1, move |execution| session.start(execution)))
}

impl Program for Built {
    fn name(&self) -> &str {
        "Depot.cs"
    }

    fn true_map(&self) -> Arc<SourceMap> {
        self.map.clone()
    }

    fn open(&self, map: Arc<SourceMap>) -> Option<Runs> {
        open(self.wasm.clone(), map)
    }

    fn verify(&self, runs: &Runs) -> Option<Objection> {
        let mut verdict = Verdict::default();
        verdict.add_symbols(&runs.map, self.symbols.check(&runs.map));
        verdict.check_map(&runs.map, &*runs.code);
        Objection::at_rest_or(verdict, |verdict| {
            let only = ExecutionId(0);
            verdict.check_against((&runs.map, runs.start(only)?), (&self.plain.map, self.plain.start(only)?))
        })
    }
}
