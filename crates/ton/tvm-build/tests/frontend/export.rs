//! Exports against the published JSON Schema.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use stackmark_testbed::{Corpus, Trial, node, workspace_root};
use stackmark_tvm_build::build;
use stackmark_tvm_build::export::{Error, Format, export};
use tycho_types::cell::Cell;

use crate::project::shared_options;

pub fn trials() -> Vec<Trial> {
    let mut trials = trials![other_code_is_refused];
    trials.push(Corpus::SHARED.trial("frontend::export::the_schema_is_followed", the_schema_is_followed));
    trials
}

fn other_code_is_refused() {
    let built = build(&workspace_root().join("examples/jetton/wallet.tolk"), &shared_options()).unwrap();
    assert!(matches!(export(&built.map, &Cell::default(), Format::TolkV1), Err(Error::OtherCode { .. })));
}

fn the_schema_is_followed(shared: &Path) {
    let here = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frontend");
    let faults = |exported: &Value| -> Value {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, exported.to_string()).unwrap();
        let schema = shared.join("ton/source-map-schema-v1.json");
        let output = node().arg(here.join("check-schema.cjs")).arg(schema).arg(file.path()).output().unwrap();
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
    };
    for program in [workspace_root().join("examples/jetton/wallet.tolk"), here.join("every-construct.tolk")] {
        let built = build(&program, &shared_options()).unwrap();
        let mut exported = export(&built.map, &built.code, Format::TonSourceMap).unwrap();
        assert_eq!(faults(&exported), json!([]));

        exported["highlevelMapping"]["locations"][0]["context"]["description"] = "text".into();
        assert_eq!(faults(&exported)[0]["instancePath"], "/locations/0/context/description");
    }
}
