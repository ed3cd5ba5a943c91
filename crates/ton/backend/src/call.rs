//! A call of a TON program: which function, with what, and in what state of the contract.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use stackmark_backend::RunRequest;
use stackmark_map::{Function, SourceMap};
use stackmark_tvm_run::{
    ArgumentError, Contract, InternalMessage, Invocation, Run, parse_address, parse_argument_in, parse_arguments,
    parse_cell_in, parse_coins,
};
use tycho_types::cell::Cell;

use crate::{ContractOptions, MessageOptions, TonBackend};

const ON_INTERNAL: &str = "onInternalMessage";
const ON_BOUNCED: &str = "onBouncedMessage";
const ON_EXTERNAL: &str = "onExternalMessage";

/// All that it takes to make the input of a call.
struct Call {
    code: Cell,
    map: Arc<SourceMap>,
    function: Option<String>,
    arguments: Vec<String>,
    contract: ContractOptions,
    message: MessageOptions,
    /// Where the files of cells are.
    folder: PathBuf,
}

impl TonBackend {
    /// The one call of a program.
    pub(crate) fn call(&self, request: &RunRequest) -> Result<Run> {
        let built = self.runnable(&request.input)?;
        let main = built.map.functions.iter().find(|function| function.method_id == Some(0));
        let title = request.call.clone().or(main.map(|function| function.name.clone())).unwrap_or("main".into());
        let call = Call {
            code: built.code,
            map: built.map,
            function: request.call.clone(),
            arguments: request.arguments.clone(),
            contract: self.options.contract.clone(),
            message: self.options.message.clone(),
            folder: self.context.folder().to_owned(),
        };
        // Bad arguments are an error now, not at some later start.
        call.invocation()?;
        Ok(Run::new(Arc::new(built.program), title, move || Ok(call.invocation()?)))
    }
}

impl Call {
    fn invocation(&self) -> Result<Invocation> {
        let contract = self.contract()?;
        let call = self.function.as_deref().unwrap_or("0");
        let method_id = method_id(&self.map, if call == ON_BOUNCED { ON_INTERNAL } else { call })?;
        let function = self.map.functions.iter().find(|function| function.method_id == Some(method_id.into()));
        let is_handler = match function.map(|function| function.name.as_str()) {
            Some(name) => [ON_INTERNAL, ON_EXTERNAL, "recv_internal", "recv_external"].contains(&name),
            None => [0, -1].contains(&method_id),
        };
        if is_handler && self.arguments.is_empty() {
            let body = option("--body", &self.message.body, |text| self.cell(text))?.unwrap_or_default();
            return Ok(match method_id {
                0 => contract.internal_message(&self.internal_message(body, call == ON_BOUNCED)?)?,
                _ => contract.external_message(&body)?,
            });
        }
        if self.message != MessageOptions::default() {
            bail!("--body, --sender and --value are for a message handler that is called without arguments");
        }

        let arguments = match function {
            Some(function) => parse_arguments(&self.map, function, &self.arguments, &self.folder)?,
            None => {
                let parse =
                    |text: &String| parse_argument_in(&self.folder, text).with_context(|| format!("argument `{text}`"));
                self.arguments.iter().map(parse).collect::<Result<_>>()?
            }
        };
        Ok(contract.get_method(method_id, arguments)?)
    }

    fn contract(&self) -> Result<Contract> {
        let (given, default) = (&self.contract, Contract::new(self.code.clone()));
        let libraries = given.libraries.iter().map(|text| self.cell(text));
        Ok(Contract {
            data: option("--storage", &given.storage, |text| self.cell(text))?.unwrap_or_default(),
            address: option("--address", &given.address, parse_address)?.unwrap_or(default.address),
            balance: option("--balance", &given.balance, parse_coins)?.unwrap_or(default.balance),
            now: given.now.unwrap_or(default.now),
            libraries: libraries.collect::<Result<_, _>>().context("--library")?,
            gas_limit: given.gas_limit,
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
            ..default
        })
    }

    fn cell(&self, text: &str) -> Result<Cell, ArgumentError> {
        parse_cell_in(&self.folder, text)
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

fn method_id(map: &SourceMap, call: &str) -> Result<i32> {
    if let Ok(id) = call.strip_prefix("0x").map_or_else(|| call.parse(), |hex| i32::from_str_radix(hex, 16)) {
        return Ok(id);
    }
    if map.functions.is_empty() {
        // Without a map, the id is the one that compilers give to a function of that name.
        return Ok(match call {
            ON_INTERNAL => 0,
            ON_EXTERNAL => -1,
            "onRunTickTock" => -2,
            _ if let Some(id) = stackmark_tvm_asm::entry_point_id(call) => id.try_into()?,
            _ => i32::from(tycho_types::crc::crc_16(call.as_bytes())) | 0x1_0000,
        });
    }
    let callable = || map.functions.iter().filter(|function| function.method_id.is_some());
    if let Some(Function { method_id: Some(id), .. }) = callable().find(|function| function.name == call) {
        return Ok((*id).try_into()?);
    }
    let mut names: Vec<_> = callable().map(|function| function.name.as_str()).take(21).collect();
    names.iter_mut().skip(20).for_each(|name| *name = "…");
    let problem = match map.functions.iter().any(|function| function.name == call) {
        true => "is inlined everywhere, so the code has no entry for it",
        false => "is not in the code; a function that nothing calls needs `get` or `@method_id`",
    };
    bail!("`{call}` {problem}. These can be called: {}", names.join(", "))
}
