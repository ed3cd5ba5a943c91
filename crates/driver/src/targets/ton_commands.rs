//! What only TON has.

use std::path::Path;

use stackmark_ton::assembler::{AssembleRequest, Assembled, Disassembled};
use stackmark_ton::record::{RecordOutcome, RecordRequest, RecordSummary, is_recording};

use crate::{Driver, Error, JsonSchema};

impl Driver {
    /// Runs a project's own test command, and records every execution.
    pub fn record(&self, request: &RecordRequest) -> Result<RecordOutcome, Error> {
        self.check_recording_output(&request.out, &request.with, is_recording)?;
        Ok(self.backends.ton.record(request)?)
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
    vec![
        JsonSchema::of::<RecordSummary>("record"),
        JsonSchema::of::<Assembled>("asm"),
        JsonSchema::of::<Disassembled>("disasm"),
    ]
}
