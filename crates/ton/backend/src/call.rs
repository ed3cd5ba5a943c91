//! A call of a TON program: which function, with what, and in what state of the contract.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use stackmark_backend::files::no_map_warning;
use stackmark_backend::{Purpose, RunRequest};
use stackmark_map::{Function, SourceMap, TypeId};
use stackmark_tvm_run::{
    ArgumentError, Config, Contract, InternalMessage, Invocation, Linker, Run, parse_address, parse_argument_in,
    parse_arguments, parse_cell_in, parse_coins, parse_typed_cell,
};
use tycho_types::cell::Cell;

use crate::callee::{Callee, ON_BOUNCED, ON_EXTERNAL, ON_INTERNAL, method_id};
use crate::libraries::require_code;
use crate::{ContractOptions, MessageOptions, TonBackend};

/// All that it takes to make the input of a call.
struct Call {
    /// What runs.
    code: Cell,
    /// What the contract takes for its code. Addresses are computed from that, so it never has a wrapper in it.
    deployed: Cell,
    libraries: Vec<Cell>,
    /// What tells of its functions and types.
    map: Arc<SourceMap>,
    /// The function as the user named it.
    function: String,
    method_id: i32,
    arguments: Vec<String>,
    contract: ContractOptions,
    config: Config,
    message: MessageOptions,
    /// Where the files of cells are.
    folder: PathBuf,
}

impl TonBackend {
    /// The one call of a program.
    pub(crate) fn call(&self, request: &RunRequest, purpose: Purpose) -> Result<Run> {
        let other = self.other_code(&request.with)?;
        let Callee { code, map, wrapper, deployed } = self.callee(&request.input, request.call.as_deref())?;
        let (root, own) = other.root_of(&code, map);
        // A plain run ends as it would on the chain, but there is no code to look into.
        if purpose != Purpose::Run {
            require_code(&root, &request.input)?;
        }
        // Without a map of its own, it may be a stub whose functions are those of a library.
        let map = match &own {
            Some(own) => own.clone(),
            None => other.at_rest(&root, None)?.1,
        };
        let main = map.functions.iter().find(|function| function.method_id == Some(0));
        let function = request.call.clone().or(main.map(|function| function.name.clone())).unwrap_or("main".into());
        let title = if wrapper.is_some() { format!("{function} (not the deployed code)") } else { function.clone() };
        let call = Call {
            deployed: deployed.unwrap_or_else(|| code.clone()),
            code,
            libraries: other.cells.clone(),
            method_id: wrapper.map_or_else(|| method_id(&map, request.call.as_deref().unwrap_or("0")), Ok)?,
            map,
            function,
            arguments: request.arguments.clone(),
            contract: self.options.contract.clone(),
            config: self.config().context("--config")?,
            message: self.options.message.clone(),
            folder: self.context.folder().to_owned(),
        };
        let mut linker = Linker::new(&root)?;
        linker.link_what_runs(&call.invocation()?);
        let (program, map) = other.mapped(linker, own.clone())?;
        if map.is_listing() {
            self.context.warn(no_map_warning(&request.input));
        }
        self.warn_of_unused(&other, &request.with, |hash| program.code_hashes().any(|own| own.to_string() == hash));
        Ok(Run::new(Arc::new(program), title, move || Ok(call.invocation()?)).with_source(own))
    }

    /// The configuration that was given, or else mainnet's.
    fn config(&self) -> Result<Config> {
        let Some(text) = &self.options.contract.config else { return Ok(Config::mainnet()) };
        let config = Config::new(parse_cell_in(self.context.folder(), text)?);
        config.require_version()?;
        if let Some(warning) = config.newer_version() {
            self.context.warn(warning);
        }
        Ok(config)
    }
}

impl Call {
    fn invocation(&self) -> Result<Invocation> {
        let contract = self.contract()?;
        let method_id = self.method_id;
        let function = self.map.functions.iter().find(|function| function.method_id == Some(method_id.into()));
        let is_handler = match function.map(|function| function.name.as_str()) {
            Some(name) => [ON_INTERNAL, ON_EXTERNAL, "recv_internal", "recv_external"].contains(&name),
            None => [0, -1].contains(&method_id),
        };
        if is_handler && self.arguments.is_empty() {
            let interface = &self.map.interface;
            let types = if method_id == 0 { &interface.incoming } else { &interface.incoming_external };
            let body = option("--body", &self.message.body, |text| self.cell(types, text))?.unwrap_or_default();
            return Ok(match method_id {
                0 => contract.internal_message(&self.internal_message(body, self.function == ON_BOUNCED)?)?,
                _ => contract.external_message(&body)?,
            });
        }
        if self.message != MessageOptions::default() {
            bail!("--body, --sender and --value are for a message handler that is called without arguments");
        }

        let arguments = match function {
            Some(function) => {
                // An error speaks of the function that was asked for, and not of its wrapper.
                let name = if self.map.has_wrapper() { &self.function } else { &function.name };
                let function = Function { name: name.clone(), ..function.clone() };
                parse_arguments(&self.map, &function, &self.arguments, &self.folder)?
            }
            None => {
                let parse =
                    |text: &String| parse_argument_in(&self.folder, text).with_context(|| format!("argument `{text}`"));
                self.arguments.iter().map(parse).collect::<Result<_>>()?
            }
        };
        Ok(Invocation { code: self.code.clone(), ..contract.get_method(method_id, arguments)? })
    }

    fn contract(&self) -> Result<Contract> {
        let (given, default) = (&self.contract, Contract::new(self.deployed.clone()));
        // The later types are those of a contract that is being deployed.
        let storage = self.map.interface.storage.get(..1).unwrap_or_default();
        Ok(Contract {
            data: option("--storage", &given.storage, |text| self.cell(storage, text))?.unwrap_or_default(),
            address: option("--address", &given.address, parse_address)?.unwrap_or(default.address),
            balance: option("--balance", &given.balance, parse_coins)?.unwrap_or(default.balance),
            now: given.now.unwrap_or(default.now),
            libraries: self.libraries.iter().cloned().collect(),
            gas_limit: given.gas_limit,
            config: self.config.clone(),
            ..default
        })
    }

    fn internal_message(&self, body: Cell, bounced: bool) -> Result<InternalMessage> {
        let default = InternalMessage::default();
        Ok(InternalMessage {
            body,
            sender: option("--sender", &self.message.sender, parse_address)?.unwrap_or(default.sender),
            value: option("--value", &self.message.value, parse_coins)?.unwrap_or(default.value),
            bounce: !bounced,
            bounced,
            forward_fee: InternalMessage::least_forward_fee(&self.config, false)?,
        })
    }

    fn cell(&self, expected: &[TypeId], text: &str) -> Result<Cell, ArgumentError> {
        parse_typed_cell(&self.map, expected, text, &self.folder)
    }
}

/// The value of an option, if it was given.
fn option<T>(
    name: &'static str,
    text: &Option<String>,
    parse: impl Fn(&str) -> Result<T, ArgumentError>,
) -> Result<Option<T>> {
    text.as_deref().map(parse).transpose().context(name)
}
