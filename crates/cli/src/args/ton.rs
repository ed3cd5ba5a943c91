//! The options of TON's programs.

use std::path::PathBuf;

use stackmark_driver::Options;
use stackmark_driver::ton::{CompilerOptions, ContractOptions, MessageOptions, PatchOptions, PathMapping};

use super::Configure;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Compiler")]
pub struct CompilerArgs {
    /// `tolk@VERSION`, `func@VERSION`, or a folder with the compiler's npm package [default: the project's own, else a pinned one]
    #[arg(long)]
    compiler: Option<String>,
    /// The folder behind `import "@alias/..."`
    #[arg(long = "path-mapping", value_name = "@ALIAS=FOLDER")]
    path_mappings: Vec<PathMapping>,
    /// A FunC file to compile before the program, such as stdlib.fc; may be repeated
    #[arg(long = "func-target", value_name = "FILE")]
    func_targets: Vec<PathBuf>,
    /// The `experimentalOptions` of Tolk up to 1.2, such as remove-unused-functions
    #[arg(long, value_name = "OPTIONS")]
    tolk_experimental: Option<String>,
    /// Tolk's optimization level, if the project does not use the compiler's default [default: 2]
    #[arg(long, value_name = "LEVEL")]
    tolk_optimization: Option<u8>,
}

impl Configure for CompilerArgs {
    fn configure(&self, options: &mut Options) {
        let Self { compiler, path_mappings, func_targets, tolk_experimental, tolk_optimization } = self.clone();
        options.ton.compiler =
            CompilerOptions { compiler, path_mappings, func_targets, tolk_experimental, tolk_optimization };
    }
}

#[derive(clap::Args)]
pub struct ExpectArgs {
    /// Fail unless the code is this: a hash in hex, or a BoC file, which also shows the first procedure that differs
    #[arg(long, value_name = "HASH|FILE")]
    expect: Option<String>,
}

impl Configure for ExpectArgs {
    fn configure(&self, options: &mut Options) {
        options.ton.expect.clone_from(&self.expect);
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Contract")]
pub struct LibraryArgs {
    /// A library that the code refers to: a cell argument such as @library.boc, or its source; may be repeated
    #[arg(long = "library", value_name = "CELL|PROGRAM")]
    libraries: Vec<String>,
}

impl Configure for LibraryArgs {
    fn configure(&self, options: &mut Options) {
        options.ton.contract.libraries.clone_from(&self.libraries);
    }
}

#[derive(clap::Args)]
pub struct ContractArgs {
    #[command(flatten)]
    state: StateArgs,
    #[command(flatten)]
    message: MessageArgs,
    #[command(flatten)]
    patch: PatchArgs,
}

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Recording")]
struct PatchArgs {
    /// Run the recorded first messages again, with this edited contract in place of the old one; may be repeated
    #[arg(long = "patch", value_name = "PROGRAM")]
    programs: Vec<PathBuf>,
    /// The start of the hash of the code that a patch replaces [default: the code with its path, or with its get methods]
    #[arg(long = "replace", value_name = "HASH", requires = "programs")]
    replaced: Vec<String>,
}

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Contract")]
struct StateArgs {
    /// The storage (c4): a cell argument such as @state.boc, or a struct such as `Storage { count: 1 }` [default: an empty cell]
    #[arg(long, value_name = "CELL")]
    storage: Option<String>,
    /// The contract's own address
    #[arg(long)]
    address: Option<String>,
    /// Nanotons, or an amount such as 0.5ton [default: 10ton]
    #[arg(long, value_name = "COINS")]
    balance: Option<String>,
    /// Unix time [default: the start of August 2026]
    #[arg(long, value_name = "SECONDS")]
    now: Option<u32>,
    /// A published library: a cell argument such as @library.boc, or its source; may be repeated
    #[arg(long = "library", value_name = "CELL|PROGRAM")]
    libraries: Vec<String>,
    /// Where the run stops [default: 10000000, or what a message pays for]
    #[arg(long, value_name = "GAS")]
    gas_limit: Option<u64>,
    /// The blockchain's configuration, which sets the version of TVM and the prices, such as @config.boc [default: mainnet's]
    #[arg(long, value_name = "CELL")]
    config: Option<String>,
}

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Incoming message, for onInternalMessage, onBouncedMessage and onExternalMessage")]
struct MessageArgs {
    /// The message's body: a cell argument, or a struct such as `Transfer { amount: 5 }` [default: an empty cell]
    #[arg(long, value_name = "CELL")]
    body: Option<String>,
    /// The sender's address
    #[arg(long, value_name = "ADDRESS")]
    sender: Option<String>,
    /// What is attached [default: 1ton]
    #[arg(long, value_name = "COINS")]
    value: Option<String>,
}

impl Configure for ContractArgs {
    fn configure(&self, options: &mut Options) {
        let StateArgs { storage, address, balance, now, libraries, gas_limit, config } = self.state.clone();
        let MessageArgs { body, sender, value } = self.message.clone();
        options.ton.contract = ContractOptions { storage, address, balance, now, libraries, gas_limit, config };
        options.ton.message = MessageOptions { body, sender, value };
        let PatchArgs { programs, replaced } = self.patch.clone();
        options.ton.patch = PatchOptions { programs, replaced };
    }
}
