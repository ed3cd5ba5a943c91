//! What only TON has.

use std::path::Path;

use stackmark_ton::assembler::{AssembleRequest, Assembled, Disassembled};

use crate::{Driver, Error, JsonSchema};

impl Driver {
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
