//! What only TON has.

use std::path::Path;

use anyhow::Context;
use stackmark_suite::check_writable;
use stackmark_ton::assembler::{AssembleRequest, Assembled, Disassembled};
use stackmark_ton::fetch::{FetchRequest, FetchSummary};

use crate::{Driver, Error, JsonSchema};

impl Driver {
    /// Fetches a transaction's chain of messages as a recording. Nothing else that a driver does contacts a service.
    pub fn fetch(&self, request: &FetchRequest) -> Result<FetchSummary, Error> {
        self.check_recording_output(&request.out, &request.with, stackmark_ton::record::is_recording)?;
        let (out, name) = (self.context.locate(&request.out), request.out.display());
        if out.exists() && !out.is_file() {
            return Err(Error::Refused(format!("{name} is not a file, and a recording can be read only from one")));
        }
        check_writable(&out).with_context(|| format!("cannot write {name}"))?;
        Ok(self.backends.ton.fetch(request)?)
    }

    /// Assembles Fift into a BoC, or strips `DEBUGMARK` instructions from code.
    pub fn assemble(&self, request: &AssembleRequest) -> Result<Assembled, Error> {
        self.check_outputs([request.out.clone()], std::slice::from_ref(&request.file))?;
        Ok(self.backends.ton.assemble(request)?)
    }

    /// A BoC as Fift assembly that assembles to the same hash.
    pub fn disassemble(&self, file: &Path) -> Result<Disassembled, Error> {
        Ok(self.backends.ton.disassemble(file)?)
    }
}

pub(super) fn schemas() -> Vec<JsonSchema> {
    vec![JsonSchema::of::<Assembled>("asm"), JsonSchema::of::<Disassembled>("disasm")]
}
