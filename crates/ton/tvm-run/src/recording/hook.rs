//! What the hook of [`stackmark_suite`] reports.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use serde::Deserialize;
use serde_json::json;
use stackmark_map::target::TestStage;
use stackmark_tvm_asm::parse_hash;
use tycho_types::boc::Boc;
use tycho_types::cell::{Cell, HashBytes};
use tycho_types::models::{ExtraCurrencyCollection, StdAddr, StdAddrFormat};
use tycho_types::num::VarUint248;

use super::RecordingError;
use super::format::{TestName, TestOutcome};
use crate::replay::{Call, Case, GetCall, Official, Trigger};

/// One line of a process's report.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Event {
    /// Later lines refer to it by its place among these.
    Text(String),
    /// Later lines refer to it by its place among these.
    Test(TestName),
    Outcome(TestOutcome),
    Account(ReportedAccount),
    Sandbox(Sandbox),
    Compilation(Compilation),
    Execution(Box<Reported>),
    /// An execution or a compilation that the hook saw and could not describe, for this reason.
    Lost(String),
    /// A C# library's, which another recorder takes.
    Library(serde::de::IgnoredAny),
}

/// A copy of `@ton/sandbox` that the command loaded.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct Sandbox {
    /// Its version.
    pub version: String,
    /// A method of its `Executor` that recording needs, and that it lacks.
    pub missing: Option<String>,
}

/// A successful call of a compiler.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Compilation {
    /// The compiler's package.
    pub package: PathBuf,
    /// The `.pnp.cjs` that provides the package, under Yarn's Plug'n'Play. The package is then inside an archive.
    pub pnp: Option<PathBuf>,
    /// The names of the files that it was asked to compile.
    pub entries: Vec<String>,
    /// The files that it read.
    pub sources: Vec<CompiledSource>,
    /// Absent for the compiler's default.
    pub optimization_level: Option<u8>,
    /// Those of Tolk up to version 1.2.
    pub experimental_options: Option<String>,
    /// The folder behind each alias.
    pub path_mappings: Option<BTreeMap<String, String>>,
    /// The code, as a BoC in base64.
    pub code: String,
}

/// A file that a compiler read.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct CompiledSource {
    /// The name that the compiler asked for.
    pub name: String,
    /// The text that it got.
    pub text: String,
    /// The file that was read to answer, if one was.
    pub path: Option<PathBuf>,
}

/// A name that the tests of a file give an account.
#[derive(Deserialize)]
pub(super) struct ReportedAccount {
    pub file: Option<String>,
    /// In raw form.
    pub address: String,
    pub name: String,
    pub is_class: bool,
}

/// Where in a test suite something ran.
#[derive(Clone, Copy, Deserialize)]
pub(super) struct ReportedPlace {
    pub test: u32,
    pub stage: Option<TestStage>,
    pub retry: u32,
}

/// A call of the emulator, in the emulator's own strings.
#[derive(Deserialize)]
pub(super) struct Reported {
    pub place: Option<ReportedPlace>,
    executor: usize,
    pnp: Option<usize>,
    config: usize,
    /// JSON.
    parameters: String,
    call: ReportedCall,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum ReportedCall {
    Transaction {
        libraries: Option<usize>,
        account: String,
        message: String,
        seed: Option<String>,
        transaction: Option<String>,
        after: Option<String>,
        rejection: Option<Rejection>,
    },
    Get {
        stack: String,
        result: String,
        exit_code: i32,
        gas: u64,
    },
}

#[derive(Deserialize)]
struct Rejection {
    exit_code: i32,
    gas: Option<u64>,
    steps: Option<u64>,
}

#[derive(Deserialize)]
struct TransactionParameters {
    utime: u32,
    lt: String,
    rand_seed: String,
    ignore_chksig: bool,
    #[serde(default)]
    is_tick_tock: bool,
    #[serde(default)]
    is_tock: bool,
    prev_blocks_info: Option<String>,
}

#[derive(Deserialize)]
struct GetParameters {
    code: String,
    data: String,
    libs: String,
    address: String,
    unixtime: u32,
    balance: String,
    rand_seed: String,
    gas_limit: String,
    method_id: i32,
    #[serde(default)]
    extra_currencies: BTreeMap<u32, String>,
    prev_blocks_info: Option<String>,
}

/// The long texts of one process, each decoded at most once.
#[derive(Clone, Default)]
pub(super) struct Texts(Vec<Arc<(String, OnceLock<Cell>)>>);

fn unknown(problem: impl ToString) -> RecordingError {
    RecordingError::Hook(problem.to_string())
}

fn cell(base64: &str) -> Result<Cell, RecordingError> {
    Boc::decode_base64(base64).map_err(unknown)
}

fn seed(hex: &str) -> Result<[u8; 32], RecordingError> {
    if hex.is_empty() { Ok([0; 32]) } else { Ok(parse_hash(hex).map_err(unknown)?.0) }
}

impl Texts {
    pub fn push(&mut self, text: String) {
        self.0.push(Arc::new((text, OnceLock::new())));
    }

    fn get(&self, index: usize) -> Result<&(String, OnceLock<Cell>), RecordingError> {
        self.0.get(index).map(Arc::as_ref).ok_or_else(|| unknown("a text is missing"))
    }

    fn cell(&self, index: usize) -> Result<Cell, RecordingError> {
        let (text, decoded) = self.get(index)?;
        match decoded.get() {
            Some(cell) => Ok(cell.clone()),
            None => cell(text).map(|cell| decoded.get_or_init(|| cell).clone()),
        }
    }
}

impl Reported {
    pub fn case(&self, texts: &Texts) -> Result<Case, RecordingError> {
        let config = texts.cell(self.config)?;
        match &self.call {
            ReportedCall::Transaction { libraries, account, message, seed: drawn, transaction, after, rejection } => {
                let given: TransactionParameters = serde_json::from_str(&self.parameters).map_err(unknown)?;
                let trigger = match (given.is_tick_tock, given.is_tock) {
                    (false, _) => Trigger::Message(cell(message)?),
                    (true, false) => Trigger::Tick,
                    (true, true) => Trigger::Tock,
                };
                let official = match (transaction, rejection) {
                    (Some(transaction), _) => Official::Transaction {
                        transaction: cell(transaction)?,
                        account: after.as_deref().map(cell).transpose()?,
                    },
                    (None, &Some(Rejection { exit_code, gas, steps })) => Official::Rejected { exit_code, gas, steps },
                    (None, None) => Official::Unknown,
                };
                Ok(Case {
                    config,
                    libraries: libraries.map(|index| texts.cell(index)).transpose()?,
                    previous_blocks: given.prev_blocks_info.as_deref().map(cell).transpose()?,
                    now: given.utime,
                    seed: seed(drawn.as_ref().unwrap_or(&given.rand_seed))?,
                    call: Call::Transaction {
                        account: cell(account)?,
                        trigger,
                        logical_time: given.lt.parse().map_err(unknown)?,
                        ignore_signatures: given.ignore_chksig,
                    },
                    official,
                })
            }
            &ReportedCall::Get { ref stack, ref result, exit_code, gas } => {
                let given: GetParameters = serde_json::from_str(&self.parameters).map_err(unknown)?;
                let (address, _) = StdAddr::from_str_ext(&given.address, StdAddrFormat::any()).map_err(unknown)?;
                let mut extra = ExtraCurrencyCollection::new();
                for (currency, amount) in &given.extra_currencies {
                    let amount: VarUint248 = amount.parse().map_err(unknown)?;
                    extra.as_dict_mut().set(currency, amount).map_err(unknown)?;
                }
                Ok(Case {
                    config,
                    libraries: Some(given.libs.as_str()).filter(|libs| !libs.is_empty()).map(cell).transpose()?,
                    previous_blocks: given.prev_blocks_info.as_deref().map(cell).transpose()?,
                    now: given.unixtime,
                    seed: seed(&given.rand_seed)?,
                    call: Call::Get(GetCall {
                        code: cell(&given.code)?,
                        data: cell(&given.data)?,
                        address: (address.workchain, address.address.0),
                        balance: given.balance.parse().map_err(unknown)?,
                        extra_currencies: extra.normalized().map_err(unknown)?.into_dict().into_root(),
                        method_id: given.method_id,
                        stack: cell(stack)?,
                        gas_limit: given.gas_limit.parse().map_err(unknown)?,
                    }),
                    official: Official::Returned { exit_code, gas, stack: cell(result)? },
                })
            }
        }
    }

    /// The line that makes `js/log.cjs` run it again, with the seed that it had.
    pub fn request(&self, texts: &Texts, case: &Case) -> Result<serde_json::Value, RecordingError> {
        let mut parameters: serde_json::Map<_, _> = serde_json::from_str(&self.parameters).map_err(unknown)?;
        parameters.insert("rand_seed".into(), HashBytes(case.seed).to_string().into());
        let text = |index| texts.get(index).map(|text| &text.0);
        let mut request = match &self.call {
            ReportedCall::Get { stack, .. } => json!({ "stack": stack }),
            ReportedCall::Transaction { libraries, account, message, .. } => {
                json!({ "libraries": libraries.map(text).transpose()?, "account": account, "message": message })
            }
        };
        request["executor"] = text(self.executor)?.as_str().into();
        request["pnp"] = json!(self.pnp.map(text).transpose()?);
        request["config"] = text(self.config)?.as_str().into();
        request["parameters"] = parameters.into();
        Ok(request)
    }
}
