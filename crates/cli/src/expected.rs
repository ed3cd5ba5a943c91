//! `build --expect`: whether sources give a contract that is deployed.

use std::fs;
use std::io::Write;

use anyhow::{Context, Result};
use serde_json::json;
use stackmark_map::SourceMap;
use stackmark_report::printable;
use stackmark_tvm_asm::{parse_hash, read_boc};
use stackmark_tvm_build::first_difference;
use tycho_types::cell::{Cell, CellType, HashBytes};

use crate::output::{json_line, stdout};

pub struct Expected {
    hash: HashBytes,
    /// Absent if only the hash is known.
    code: Option<Cell>,
}

impl Expected {
    pub fn read(text: &str) -> Result<Self> {
        if let Some(hash) = parse_hash(text).ok().filter(|_| !fs::exists(text).unwrap_or(false)) {
            return Ok(Self { hash, code: None });
        }
        let bytes = crate::input::read(text.as_ref())
            .with_context(|| format!("--expect {text} is neither a hash of 64 hex digits nor a readable file"))?;
        let code = read_boc(&bytes).with_context(|| format!("--expect {text}"))?;
        // A contract whose code is a library cell runs the library that has this hash.
        let library = code.data().get(1..33).filter(|_| code.cell_type() == CellType::LibraryReference);
        Ok(match library {
            Some(hash) => Self { hash: HashBytes::from_slice(hash), code: None },
            None => Self { hash: *code.repr_hash(), code: Some(code) },
        })
    }

    /// Whether it is the code itself, and not just its hash or a library cell that stands for it.
    pub fn is_code(&self) -> bool {
        self.code.is_some()
    }

    /// Tells whether `code` is the expected one, and reports how it differs if it is not.
    pub fn confirm(&self, code: &Cell, map: &SourceMap, json: bool) -> Result<bool> {
        let (built, expected) = (code.repr_hash(), &self.hash);
        if built == expected {
            anstream::eprintln!("The sources give the expected code");
            return Ok(true);
        }
        let difference = self.code.as_ref().map(|expected| first_difference(code, map, expected)).transpose()?;
        let difference = difference.flatten().map(|difference| difference.to_string());
        if json {
            let mut out = stdout();
            json_line(
                &mut out,
                &json!({ "hash": built.to_string(), "expected": expected.to_string(), "difference": difference }),
            )?;
            out.flush()?;
        }
        let (compiler, version) = (&map.producer.compiler, &map.producer.compiler_version);
        anstream::eprintln!("failed: {compiler} {version} gives the hash {built}, not {expected}");
        let hint = "give --expect the code itself, as a BoC file, to learn which procedure differs";
        anstream::eprintln!("  {}", printable(difference.as_deref().unwrap_or(hint)));
        Ok(false)
    }
}
