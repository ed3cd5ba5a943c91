//! A call of a TON program: which function, with what, and in what state of the contract.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use stackmark_map::target::{Code, Execution, ExecutionId, Session, TargetError};
use stackmark_map::{Function, SourceMap};
use stackmark_tvm_run::{
    Contract, InternalMessage, Invocation, Program, TvmMachine, parse_address, parse_argument, parse_arguments,
    parse_cell, parse_coins,
};
use tycho_types::cell::Cell;

use super::ProgramArgs;
use super::run::CallArgs;
use crate::output::warn;

const CELL_UNDERFLOW: i64 = 9;
const ON_INTERNAL: &str = "onInternalMessage";
const ON_BOUNCED: &str = "onBouncedMessage";
const ON_EXTERNAL: &str = "onExternalMessage";

#[derive(clap::Args, Clone, Default, PartialEq)]
pub(super) struct ContractArgs {
    #[command(flatten)]
    state: StateArgs,
    #[command(flatten)]
    message: MessageArgs,
}

#[derive(clap::Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Contract")]
struct StateArgs {
    /// The storage (c4), as a cell argument such as @state.boc [default: an empty cell]
    #[arg(long, value_name = "CELL")]
    storage: Option<String>,
    /// The contract's own address
    #[arg(long)]
    address: Option<String>,
    /// Nanotons, or an amount such as 0.5ton [default: 10ton]
    #[arg(long, value_name = "COINS")]
    balance: Option<String>,
    /// Unix time [default: the start of 2026]
    #[arg(long, value_name = "SECONDS")]
    now: Option<u32>,
    /// A published library
    #[arg(long, value_name = "CELL")]
    library: Vec<String>,
    /// Where the run stops [default: 10000000, or what a message pays for]
    #[arg(long, value_name = "GAS")]
    gas_limit: Option<u64>,
}

#[derive(clap::Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Incoming message, for onInternalMessage, onBouncedMessage and onExternalMessage")]
struct MessageArgs {
    /// [default: an empty cell]
    #[arg(long, value_name = "CELL")]
    body: Option<String>,
    /// The sender's address
    #[arg(long, value_name = "ADDRESS")]
    sender: Option<String>,
    /// What is attached [default: 1ton]
    #[arg(long, value_name = "COINS")]
    value: Option<String>,
}

/// The one call of a program. TVM's values belong to one thread, so each start makes them anew.
pub struct Call {
    args: CallArgs,
    code: Cell,
    map: Arc<SourceMap>,
    program: Arc<Program>,
    execution: [Execution; 1],
}

impl Call {
    pub(super) fn new(program: &ProgramArgs, args: &CallArgs) -> Result<Self> {
        let ton = program.runnable_ton()?;
        let first = ton.map.functions.iter().find(|function| function.method_id == Some(0));
        let title = args.call.as_deref().or(first.map(|function| function.name.as_str())).unwrap_or("main");
        let execution = [Execution::only(title)];
        let call = Self { args: args.clone(), code: ton.code, map: ton.map, program: Arc::new(ton.program), execution };
        // Bad arguments are an error now, not at some later start.
        call.machine()?;
        Ok(call)
    }

    /// Names the likeliest cause of a cell underflow in a contract that was given no storage.
    pub fn warn_of_empty_storage(&self, exit_code: i64) {
        if exit_code == CELL_UNDERFLOW && self.args.contract.state.storage.is_none() {
            warn("the storage was an empty cell; if that is what ran out, give one with --storage");
        }
    }

    fn machine(&self) -> Result<TvmMachine> {
        let invocation = self.args.invocation(&self.map, &self.args.contract.state.contract(self.code.clone())?)?;
        Ok(TvmMachine::new(self.program.clone(), &invocation)?)
    }
}

impl Session for Call {
    type Machine = TvmMachine;

    fn executions(&self) -> &[Execution] {
        &self.execution
    }

    fn map(&self, _: ExecutionId) -> Option<Arc<SourceMap>> {
        Some(self.map.clone())
    }

    fn code(&self, _: ExecutionId) -> Result<Arc<dyn Code + Send + Sync>, TargetError> {
        Ok(self.program.clone())
    }

    fn start(&self, _: ExecutionId) -> Result<TvmMachine, TargetError> {
        Ok(self.machine()?)
    }
}

impl CallArgs {
    /// The files that cells are read from: each `@PATH`, also within a tuple.
    pub(super) fn inputs(&self) -> Vec<PathBuf> {
        let ContractArgs { state, message } = &self.contract;
        let texts = self.arguments.iter().chain(&state.storage).chain(&state.library).chain(&message.body);
        let words = texts.flat_map(|text| text.split([' ', ',', '[', ']', '(', ')']).chain([text.as_str()]));
        words.filter_map(|word| word.split_once('@')).map(|(_, path)| path.into()).collect()
    }

    fn invocation(&self, map: &SourceMap, contract: &Contract) -> Result<Invocation> {
        let call = self.call.as_deref().unwrap_or("0");
        let method_id = method_id(map, if call == ON_BOUNCED { ON_INTERNAL } else { call })?;
        let function = map.functions.iter().find(|function| function.method_id == Some(method_id.into()));
        let handler = match function.map(|function| function.name.as_str()) {
            Some(name) => [ON_INTERNAL, ON_EXTERNAL, "recv_internal", "recv_external"].contains(&name),
            None => [0, -1].contains(&method_id),
        };
        if handler && self.arguments.is_empty() {
            let body = flag("--body", &self.contract.message.body, parse_cell)?.unwrap_or_default();
            return Ok(match method_id {
                0 => contract.internal_message(&self.contract.message.internal(body, call == ON_BOUNCED)?)?,
                _ => contract.external_message(&body)?,
            });
        }
        if self.contract.message != MessageArgs::default() {
            bail!("--body, --sender and --value are for a message handler that is called without arguments");
        }

        let arguments = match function {
            Some(function) => parse_arguments(map, function, &self.arguments)?,
            None => {
                let parse = |text: &String| parse_argument(text).with_context(|| format!("argument `{text}`"));
                self.arguments.iter().map(parse).collect::<Result<_>>()?
            }
        };
        Ok(contract.get_method(method_id, arguments)?)
    }
}

impl StateArgs {
    fn contract(&self, code: Cell) -> Result<Contract> {
        let default = Contract::new(code);
        Ok(Contract {
            data: flag("--storage", &self.storage, parse_cell)?.unwrap_or_default(),
            address: flag("--address", &self.address, parse_address)?.unwrap_or(default.address),
            balance: flag("--balance", &self.balance, parse_coins)?.unwrap_or(default.balance),
            now: self.now.unwrap_or(default.now),
            libraries: self
                .library
                .iter()
                .map(|text| parse_cell(text))
                .collect::<Result<_, _>>()
                .context("--library")?,
            gas_limit: self.gas_limit,
            ..default
        })
    }
}

impl MessageArgs {
    fn internal(&self, body: Cell, bounced: bool) -> Result<InternalMessage> {
        let default = InternalMessage::default();
        Ok(InternalMessage {
            body,
            sender: flag("--sender", &self.sender, parse_address)?.unwrap_or(default.sender),
            value: flag("--value", &self.value, parse_coins)?.unwrap_or(default.value),
            bounce: !bounced,
            bounced,
            ..default
        })
    }
}

fn flag<T, E>(name: &'static str, text: &Option<String>, parse: fn(&str) -> Result<T, E>) -> Result<Option<T>>
where
    Result<Option<T>, E>: Context<Option<T>, E>,
{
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
