//! A portable PDB: its documents, sequence points and scopes.
#![no_main]

use stackmark_cil::{Pdb, Table, Token};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(pdb) = Pdb::parse(bytes) else { return };
    for document in pdb.metadata().tokens(Table::Document) {
        _ = (pdb.document_path(document), pdb.document_hash(document), pdb.embedded_source(document));
    }
    for row in 1..=pdb.metadata().row_count(Table::MethodDebugInformation) {
        let method = Token::new(Table::MethodDef, row);
        _ = (pdb.sequence_points(method), pdb.local_scopes(method), pdb.kickoff_method(method));
    }
});
