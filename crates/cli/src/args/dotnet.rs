//! The options of C# programs and ReadyToRun images.

use std::path::PathBuf;

use stackmark_driver::Options;
use stackmark_driver::dotnet::{CSharpOptions, ImageOptions};

use super::Configure;

#[derive(clap::Args)]
#[command(next_help_heading = "C#")]
pub struct CSharpArgs {
    /// The configuration of a source or a project [default: Debug for a command that runs it, and otherwise Release]
    #[arg(short, long, value_name = "NAME")]
    configuration: Option<String>,
    /// The wasm optimization level [default: 2]
    #[arg(short = 'O', value_name = "LEVEL")]
    level: Option<Level>,
    /// Leave the debug information out of the module
    #[arg(long)]
    strip: bool,
    /// List each chain of calls by which the program can reach something that is not supported
    #[arg(long)]
    explain_unsupported: bool,
    /// Collect garbage at every allocation, to test the collector
    #[arg(long, hide = true)]
    collect_always: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Level {
    #[value(name = "0")]
    Plain,
    #[value(name = "2")]
    Optimized,
}

impl Configure for CSharpArgs {
    fn configure(&self, options: &mut Options) {
        let Self { ref configuration, level, strip, explain_unsupported, collect_always } = *self;
        let (configuration, plain) = (configuration.clone(), level == Some(Level::Plain));
        options.dotnet.csharp = CSharpOptions { configuration, plain, strip, explain_unsupported, collect_always };
    }
}

#[derive(clap::Args)]
pub struct InputArgs {
    /// What a C# program reads as its standard input [default: this command's, or nothing in a debugger]
    #[arg(long, value_name = "FILE", help_heading = "C#")]
    stdin: Option<PathBuf>,
}

impl Configure for InputArgs {
    fn configure(&self, options: &mut Options) {
        options.dotnet.stdin.clone_from(&self.stdin);
    }
}

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "ReadyToRun images")]
pub struct ImageArgs {
    /// A portable PDB, or a folder of them [default: embedded in the image, or beside it]
    #[arg(long = "pdb", value_name = "PATH")]
    pdbs: Vec<PathBuf>,
    /// A folder with assemblies that were compiled into the image, which name its variables [default: beside it]
    #[arg(long, value_name = "DIR")]
    assemblies: Vec<PathBuf>,
    /// The runtime's data descriptor as JSON, which must agree on how wasm registers are packed
    #[arg(long, value_name = "FILE")]
    descriptor: Option<PathBuf>,
}

impl Configure for ImageArgs {
    fn configure(&self, options: &mut Options) {
        let Self { pdbs, assemblies, descriptor } = self.clone();
        options.dotnet.images = ImageOptions { pdbs, assemblies, descriptor };
    }
}
