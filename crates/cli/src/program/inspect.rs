//! The `PROGRAM` of a command that only reads it, which may also be a ReadyToRun image.

use anyhow::Result;

use super::{Mapped, ProgramArgs};

#[derive(clap::Args)]
pub struct InspectArgs {
    #[command(flatten)]
    program: ProgramArgs,
    #[cfg(feature = "dotnet")]
    #[command(flatten)]
    image: crate::dotnet::ImageArgs,
}

/// What a command will ask about.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "dotnet"), allow(dead_code))]
pub enum Focus<'a> {
    Everything,
    /// A function's name.
    Function(&'a str),
    /// The `PLACE` of `lookup`.
    Place(&'a str),
}

impl InspectArgs {
    /// Whether [`Self::open`] gives just the functions in focus, as it does for an image.
    pub fn narrows(&self) -> bool {
        cfg!(feature = "dotnet") && self.program.is_image()
    }

    /// The files that opening it reads, as far as the command line names them.
    pub fn inputs(&self) -> Vec<std::path::PathBuf> {
        let inputs = self.program.inputs();
        #[cfg(feature = "dotnet")]
        let inputs = [inputs, self.image.inputs()].concat();
        inputs
    }

    /// Opens at least what is in focus.
    pub fn open(&self, focus: Focus<'_>) -> Result<Mapped> {
        #[cfg(feature = "dotnet")]
        if self.narrows() {
            self.program.warn_of_ton_options();
            return crate::dotnet::mapped::open(&self.image, &self.program.program, focus);
        }
        self.program.open(focus)
    }
}
