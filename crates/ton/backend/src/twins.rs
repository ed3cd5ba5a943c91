//! The twins that `verify` compares executions with.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::Result;
use rayon::prelude::*;
use stackmark_backend::files::explain;
use stackmark_backend::{Input, InputKind, Purpose, RunRequest, Subject};
use stackmark_map::SourceMap;
use stackmark_map::target::{ExecutionId, Session, TargetError};
use stackmark_map::twin::{Demand, TwinRun, Twins};
use stackmark_tools::verify::SymbolCheck;
use stackmark_tvm_build::compiler::{Options, Wrapper};
use stackmark_tvm_build::{TolkSymbols, Twin, build_twin};
use stackmark_tvm_run::{Original, TwinMachine};

use crate::TonBackend;

type Built = Result<Option<Twin>, String>;
/// Filled by whichever thread wants it first.
type Slot<T> = Arc<OnceLock<T>>;

/// Builds each twin once, when it is first wanted.
pub struct TwinBuilds {
    near: PathBuf,
    options: Options,
    /// Both are by the hash of the real code.
    symbols: Mutex<HashMap<String, Slot<Option<TolkSymbols>>>>,
    built: Mutex<HashMap<(String, Demand), Slot<Built>>>,
}

impl TwinBuilds {
    /// The compiler is chosen as [`build_twin`] does.
    pub fn new(near: PathBuf, options: Options) -> Self {
        Self { near, options, symbols: Mutex::default(), built: Mutex::default() }
    }

    fn twin(&self, map: &SourceMap, demand: Demand) -> Built {
        let key = (map.code_hash.clone(), demand);
        let slot = self.built.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        slot.get_or_init(|| build_twin(map, demand, &self.near, &self.options).map_err(|error| explain(&error))).clone()
    }

    /// Holds a map of Tolk 1.4 against its compiler's own marks. Absent for any other, and if its texts do not compile to
    /// its code. Why they do not compile is told of its twin.
    pub fn check_symbols(&self, map: &SourceMap) -> Option<SymbolCheck> {
        if !TolkSymbols::are_behind(map) {
            return None;
        }
        let slot = self
            .symbols
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(map.code_hash.clone())
            .or_default()
            .clone();
        let symbols = slot.get_or_init(|| TolkSymbols::read(map, &self.near, &self.options).ok().flatten());
        let (checked, findings) = symbols.as_ref()?.check(map);
        Some(SymbolCheck { checked, findings, unchecked_files: Vec::new() })
    }

    /// A twin at the start of a run on the same inputs, as [`Twins::start`] gives it.
    pub fn start(&self, original: &Original, demand: Demand) -> Result<Option<Box<dyn TwinRun>>, TargetError> {
        let Some(Twin { code, probes, declaring_methods }) = self.twin(&original.map, demand)? else { return Ok(None) };
        Ok(Some(Box::new(TwinMachine::new(&code, probes, &declaring_methods, original))))
    }
}

type OriginalOf = dyn Fn(ExecutionId) -> Result<Option<Original>, TargetError>;

struct SessionTwins {
    builds: TwinBuilds,
    original: Box<OriginalOf>,
}

impl Twins for SessionTwins {
    fn start(&self, execution: ExecutionId, demand: Demand) -> Result<Option<Box<dyn TwinRun>>, TargetError> {
        let original = (self.original)(execution)?.ok_or("it runs only by way of other code, which has no source")?;
        self.builds.start(&original, demand)
    }
}

impl TonBackend {
    /// The executions of a request, with their twins.
    pub(crate) fn with_twins(&self, input: &Input, request: &RunRequest) -> Result<Subject> {
        self.check_inputs(input, request)?;
        let builds = self.twin_builds(input)?;
        // Where nothing else is compiled, `--compiler` is for the twins.
        let mut opener = self.clone();
        let compiles = input.kind == InputKind::Source || self.context.locate(&input.path).is_dir();
        if !compiles
            && request.with.is_empty()
            && self.options.patch.is_empty()
            && self.options.contract.libraries.is_empty()
        {
            opener.options.compiler.compiler = None;
        }

        let (session, original, maps): (Arc<dyn Session>, Box<OriginalOf>, Vec<_>) =
            if input.kind == InputKind::Recording {
                let replay = Arc::new(opener.replay(request, Purpose::Measure)?);
                let maps = (0..replay.executions().len()).filter_map(|id| replay.own_map(ExecutionId(id))).collect();
                (replay.clone(), Box::new(move |id| replay.original(id)), maps)
            } else {
                let run = Arc::new(opener.call(request, Purpose::Measure)?);
                let maps = run.own_map().into_iter().collect();
                (run.clone(), Box::new(move |_| run.original()), maps)
            };
        let distinct: BTreeMap<_, _> = maps.into_iter().map(|map| (map.code_hash.clone(), map)).collect();
        let checks = self.compile_ahead(&builds, distinct.into_values().collect());
        let twinned = Subject::Twinned { session, twins: Box::new(SessionTwins { builds, original }) };
        Ok(Subject::WithSymbols { checks, subject: Box::new(twinned) })
    }

    /// Compiling takes longer than all the rest, so the first twin and the marks of each map are built side by side.
    fn compile_ahead(&self, builds: &TwinBuilds, maps: Vec<Arc<SourceMap>>) -> Vec<(Arc<SourceMap>, SymbolCheck)> {
        let compile =
            |map: &Arc<SourceMap>| rayon::join(|| builds.twin(map, Demand::Everything), || builds.check_symbols(map)).1;
        let results: Vec<_> = maps.par_iter().map(compile).collect();
        let mut checks = Vec::new();
        for (map, result) in maps.into_iter().zip(results).filter(|(map, _)| TolkSymbols::are_behind(map)) {
            match result {
                Some(check) => checks.push((map, check)),
                None => self.context.warn(format_args!(
                    "the steps within the statements of {} are not checked, since its texts alone do not give its code",
                    stackmark_tools::program_name(&map).escape_debug()
                )),
            }
        }
        checks
    }

    /// A source has its project's compiler. A map may be a stranger's, so its compiler is one that we install.
    fn twin_builds(&self, input: &Input) -> Result<TwinBuilds> {
        if input.kind == InputKind::Source {
            let Wrapper { entry, options } = self.compilation(&input.path)?;
            return Ok(TwinBuilds::new(entry, options));
        }
        Ok(TwinBuilds::new(input.path.clone(), Options { is_confined: true, ..self.given_options()? }))
    }
}
