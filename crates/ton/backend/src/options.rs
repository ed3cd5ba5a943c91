//! How a TON program is built and called. Cells, addresses and amounts are text, in the notation of arguments.

use std::path::PathBuf;

use anyhow::Result;
use stackmark_backend::setting_value;
use stackmark_tvm_build::compiler::PathMapping;

/// All of the backend's options.
#[derive(Clone, Debug, Default)]
pub struct TonOptions {
    /// How sources are compiled.
    pub compiler: CompilerOptions,
    /// The state of a contract that is called.
    pub contract: ContractOptions,
    /// The message that a handler gets.
    pub message: MessageOptions,
    /// The code that a build must give: a hash in hex, or a BoC file.
    pub expect: Option<String>,
    /// The edited code to run a recording's messages on.
    pub patch: PatchOptions,
}

/// Contracts that take the place of recorded ones.
#[derive(Clone, Debug, Default)]
pub struct PatchOptions {
    /// Their sources, or their built artifacts.
    pub programs: Vec<PathBuf>,
    /// For each, the start of the hash of the code that it replaces. Without any, that is worked out.
    pub replaced: Vec<String>,
}

impl PatchOptions {
    pub(crate) fn is_empty(&self) -> bool {
        self.programs.is_empty() && self.replaced.is_empty()
    }
}

/// How Tolk and FunC are compiled.
#[derive(Clone, Debug, Default)]
pub struct CompilerOptions {
    /// `tolk@VERSION`, `func@VERSION`, or a folder with the compiler's npm package. Without it, the project's own
    /// compiler, or else a pinned one.
    pub compiler: Option<String>,
    /// The folders behind `import "@alias/..."`.
    pub path_mappings: Vec<PathMapping>,
    /// FunC files to compile before the program, such as `stdlib.fc`.
    pub func_targets: Vec<PathBuf>,
    /// The `experimentalOptions` of Tolk up to 1.2.
    pub tolk_experimental: Option<String>,
    /// Tolk's optimization level, if it is not the compiler's default.
    pub tolk_optimization: Option<u8>,
}

/// The state of a contract. What is absent has a default.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ContractOptions {
    /// Its storage.
    pub storage: Option<String>,
    /// Its own address.
    pub address: Option<String>,
    /// Its balance.
    pub balance: Option<String>,
    /// Unix time.
    pub now: Option<u32>,
    /// Published libraries, each a cell or the path of a program.
    pub libraries: Vec<String>,
    /// Where the run stops.
    pub gas_limit: Option<u64>,
    /// The root of the blockchain's configuration.
    pub config: Option<String>,
}

/// An incoming message. What is absent has a default.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MessageOptions {
    /// Its body.
    pub body: Option<String>,
    /// The sender's address.
    pub sender: Option<String>,
    /// What is attached.
    pub value: Option<String>,
}

impl TonOptions {
    /// Sets an option of a run by its name. Tells whether there is such an option.
    pub fn set(&mut self, name: &str, value: Option<&str>) -> Result<bool> {
        let Self { compiler, contract, message, patch, .. } = self;
        match name {
            "compiler" => compiler.compiler = Some(setting_value(value)?),
            "path-mapping" => compiler.path_mappings.push(setting_value(value)?),
            "func-target" => compiler.func_targets.push(setting_value(value)?),
            "tolk-experimental" => compiler.tolk_experimental = Some(setting_value(value)?),
            "tolk-optimization" => compiler.tolk_optimization = Some(setting_value(value)?),
            "storage" => contract.storage = Some(setting_value(value)?),
            "address" => contract.address = Some(setting_value(value)?),
            "balance" => contract.balance = Some(setting_value(value)?),
            "now" => contract.now = Some(setting_value(value)?),
            "library" => contract.libraries.push(setting_value(value)?),
            "gas-limit" => contract.gas_limit = Some(setting_value(value)?),
            "config" => contract.config = Some(setting_value(value)?),
            "body" => message.body = Some(setting_value(value)?),
            "sender" => message.sender = Some(setting_value(value)?),
            "value" => message.value = Some(setting_value(value)?),
            "patch" => patch.programs.push(setting_value(value)?),
            "replace" => patch.replaced.push(setting_value(value)?),
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Libraries are not the contract's own state, and a saved transaction may lack them too.
    pub(crate) fn has_state_or_message(&self) -> bool {
        let state = ContractOptions { libraries: Vec::new(), ..self.contract.clone() };
        state != ContractOptions::default() || self.message != MessageOptions::default()
    }

    /// The files that cells are read from: each `@PATH`, also within a tuple.
    pub(crate) fn cell_files(&self, arguments: &[String]) -> Vec<PathBuf> {
        let Self { contract, message, .. } = self;
        let state = contract.storage.iter().chain(&contract.libraries).chain(&contract.config);
        let texts = arguments.iter().chain(state).chain(&message.body);
        let words = texts.flat_map(|text| text.split([' ', ',', '[', ']', '(', ')', '}']).chain([text.as_str()]));
        let paths = words.filter_map(|word| word.split_once('@')).map(|(_, path)| path);
        // A library may be named as a program is.
        paths.chain(contract.libraries.iter().map(String::as_str)).map(PathBuf::from).collect()
    }
}

impl CompilerOptions {
    /// The names of those that were given.
    pub(crate) fn given(&self) -> impl Iterator<Item = &'static str> {
        let options = [
            ("--compiler", self.compiler.is_some()),
            ("--path-mapping", !self.path_mappings.is_empty()),
            ("--func-target", !self.func_targets.is_empty()),
            ("--tolk-experimental", self.tolk_experimental.is_some()),
            ("--tolk-optimization", self.tolk_optimization.is_some()),
        ];
        options.into_iter().filter(|(_, is_given)| *is_given).map(|(name, _)| name)
    }
}
