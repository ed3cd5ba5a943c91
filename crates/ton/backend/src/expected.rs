//! `build --expect`: whether sources give a contract that is deployed.

use anyhow::{Context as _, Result};
use stackmark_backend::{Context, files};
use stackmark_map::SourceMap;
use stackmark_report::json::Mismatch;
use stackmark_tvm_asm::{parse_hash, read_boc};
use stackmark_tvm_build::first_difference;
use tycho_types::cell::{Cell, HashBytes};

use crate::libraries::library_of;

pub(crate) struct Expected {
    hash: HashBytes,
    /// Absent if only the hash is known.
    code: Option<Cell>,
}

impl Expected {
    pub fn read(context: &Context, text: &str) -> Result<Self> {
        let file = context.locate(text);
        if let Ok(hash) = parse_hash(text)
            && !file.exists()
        {
            return Ok(Self { hash, code: None });
        }
        let bytes = files::read(&file)
            .with_context(|| format!("--expect {text} is neither a hash of 64 hex digits nor a readable file"))?;
        let code = read_boc(&bytes).with_context(|| format!("--expect {text}"))?;
        // A contract whose code is a library cell runs the library that has this hash.
        Ok(match library_of(&code) {
            Some(hash) => Self { hash, code: None },
            None => Self { hash: *code.repr_hash(), code: Some(code) },
        })
    }

    /// Whether it is the code itself, and not just its hash or a library cell that stands for it.
    pub fn is_code(&self) -> bool {
        self.code.is_some()
    }

    /// How `code` differs from the expected one, if it does.
    pub fn compare(&self, code: &Cell, map: &SourceMap) -> Result<Option<Mismatch>> {
        if *code.repr_hash() == self.hash {
            return Ok(None);
        }
        let difference = match &self.code {
            Some(expected) => first_difference(code, map, expected)?.map(|difference| difference.to_string()),
            None => None,
        };
        Ok(Some(Mismatch { hash: code.repr_hash().to_string(), expected: self.hash.to_string(), difference }))
    }
}
