//! The groups of options that several commands share, and the driver that they make.

#[cfg(feature = "dotnet")]
mod dotnet;
mod layout;
#[cfg(feature = "ton")]
mod ton;

use std::path::PathBuf;

use stackmark_driver::{Context, Driver, Options, RunRequest};

#[cfg(not(feature = "dotnet"))]
pub use self::{Absent as CSharpArgs, Absent as ImageArgs, Absent as InputArgs};
#[cfg(not(feature = "ton"))]
pub use self::{Absent as CompilerArgs, Absent as ContractArgs, Absent as ExpectArgs, Absent as LibraryArgs};
#[cfg(feature = "dotnet")]
pub use dotnet::{CSharpArgs, ImageArgs, InputArgs};
pub use layout::LayoutArgs;
#[cfg(feature = "ton")]
pub use ton::{CompilerArgs, ContractArgs, ExpectArgs, LibraryArgs};

/// A group of arguments that sets some of the driver's options.
pub trait Configure {
    fn configure(&self, options: &mut Options);
}

/// The driver that some groups of arguments ask for. It works in the folder of this process.
pub fn driver(groups: &[&dyn Configure]) -> Driver {
    let mut options = Options::default();
    groups.iter().for_each(|group| group.configure(&mut options));
    Driver::new(Context::new("", crate::notices::show), options)
}

/// Stands in for the options of a target that this build does not have.
#[derive(clap::Args)]
#[group(skip)]
pub struct Absent {}

impl Configure for Absent {
    fn configure(&self, _: &mut Options) {}
}

#[derive(clap::Args)]
pub struct ProgramArgs {
    /// A source file or a contract's name in Acton.toml, built on demand, or a built artifact with its map beside it
    pub program: PathBuf,
    #[command(flatten)]
    compiler: CompilerArgs,
    #[command(flatten)]
    csharp: CSharpArgs,
}

impl Configure for ProgramArgs {
    fn configure(&self, options: &mut Options) {
        self.compiler.configure(options);
        self.csharp.configure(options);
    }
}

#[derive(clap::Args)]
#[command(mut_args = describe_run)]
pub struct RunArgs {
    #[command(flatten)]
    program: ProgramArgs,
    #[command(flatten)]
    selection: SelectionArgs,
    /// The function's name or method id, or an export of a C# library [default: main, or else onInternalMessage; in C#, Main]
    #[arg(long, value_name = "FUNCTION", allow_negative_numbers = true, help_heading = None)]
    call: Option<String>,
    /// Arguments: on TVM, values as the debugger prints them, such as 5, `Point { x: 1, y: 2 }`, x{hex} or @file.boc; in C#, any text for Main, and for an export 5, true, text or [1, 2]
    #[arg(last = true, value_name = "ARG", help_heading = None)]
    arguments: Vec<String>,
    #[command(flatten)]
    contract: ContractArgs,
    #[command(flatten)]
    input: InputArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Recording")]
pub struct SelectionArgs {
    /// Further recordings, such as the other shards of a CI run
    #[arg(value_name = "RECORDING", help_heading = None)]
    more: Vec<PathBuf>,
    /// Only the tests whose file or name contains this text
    #[arg(long, value_name = "TEXT")]
    test: Option<String>,
    /// Only the tests that failed
    #[arg(long)]
    failed: bool,
    /// Only the execution with this number, as `stackmark run` lists it
    #[arg(long, value_name = "NUMBER")]
    execution: Option<usize>,
    /// The source or the built artifact of code that the recording has no map for, or that a contract runs from a library or a cell. For `verify` of a built .wasm, its source
    #[arg(long, value_name = "PROGRAM")]
    with: Vec<PathBuf>,
}

fn describe_run(argument: clap::Arg) -> clap::Arg {
    let help = "A recording, a saved transaction (.json), or a program to call: a source, or a built artifact";
    if argument.get_id() == "program" { argument.value_name("RUN").help(help) } else { argument }
}

impl RunArgs {
    pub fn request(&self) -> RunRequest {
        let (call, arguments) = (self.call.clone(), self.arguments.clone());
        RunRequest { call, arguments, ..self.selection.request(&self.program) }
    }
}

impl SelectionArgs {
    pub fn request(&self, program: &ProgramArgs) -> RunRequest {
        let Self { more, test, failed, execution, with } = self;
        RunRequest {
            input: program.program.clone(),
            more: more.clone(),
            call: None,
            arguments: Vec::new(),
            test: test.clone(),
            failed: *failed,
            execution: *execution,
            with: with.clone(),
        }
    }
}

impl Configure for RunArgs {
    fn configure(&self, options: &mut Options) {
        self.program.configure(options);
        self.contract.configure(options);
        self.input.configure(options);
    }
}

#[cfg(test)]
mod tests {
    use clap::Args;

    use super::*;

    /// A debugger's `launch` sets options by name, without clap.
    #[test]
    fn every_option_of_a_run_can_be_set_by_its_name() {
        let command = RunArgs::augment_args(clap::Command::new("run"));
        let names: Vec<_> = command.get_arguments().filter_map(clap::Arg::get_long).collect();
        assert!(names.contains(&"call"));
        for name in names {
            // Only an option that it knows can have a bad value.
            let known = Options::default().set(&mut RunRequest::default(), name, None);
            assert!(!matches!(known, Ok(false)), "--{name}");
        }
    }
}
