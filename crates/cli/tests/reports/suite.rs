//! A session of chosen calls, standing where a recorded test suite would.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use stackmark_map::target::{
    Code, Execution, ExecutionId, Fidelity, Machine, Recorded, RecordedEntry, Session, TargetError, Test, UnmappedCode,
};
use stackmark_map::{SameCode, SourceMap};
use stackmark_tools::Counts;
use stackmark_tvm_build::compiler::{Choice, Options};
use stackmark_tvm_run::{Contract, Entry, Invocation, Program, TvmMachine, parse_argument};

#[derive(Default)]
pub struct Suite {
    executions: Vec<Execution>,
    calls: Vec<(Arc<Program>, i32, Vec<String>)>,
    pub fidelity: BTreeMap<usize, Fidelity>,
}

/// Compiles a source, and lets `edit` change its map.
pub fn compile_with(source: &Path, edit: impl FnOnce(&mut stackmark_map::Tables)) -> anyhow::Result<Arc<Program>> {
    let cache_folder = Some(Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    let compiler = Choice::Folder(stackmark_testbed::node_packages());
    let build = stackmark_tvm_build::build(source, &Options { compiler, cache_folder, ..Options::default() })?;
    let mut tables = build.map.into_tables();
    edit(&mut tables);
    Ok(Arc::new(Program::with_map(&build.code, Arc::new(SourceMap::new(tables).unwrap())).unwrap()))
}

pub fn constructs_with(edit: impl FnOnce(&mut stackmark_map::Tables)) -> Arc<Program> {
    compile_with(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/reports/constructs.tolk"), edit).unwrap()
}

impl Suite {
    /// The calls that the comments in `constructs.tolk` count.
    pub fn constructs() -> Self {
        let (program, mut suite) = (constructs_with(|_| {}), Self::default());
        suite.call("positive", &program, 100, "1 1");
        suite.call("mixed", &program, 100, "1 -1");
        suite.call("negative", &program, 100, "-5 0");
        suite.call("loops", &program, 101, "3");
        suite.call("positive", &program, 102, "1");
        suite.call("positive", &program, 102, "9");
        suite.call("negative", &program, 102, "-1");
        suite.call("exceptions", &program, 103, "80");
        suite.call("cells", &program, 104, "5");
        suite
    }

    pub fn call(&mut self, test: &str, program: &Arc<Program>, method_id: i32, arguments: &str) {
        let number = self.executions.len() + 1;
        self.executions.push(Execution { number, test: Some(test.to_owned()), ..Execution::only("call") });
        self.calls.push((program.clone(), method_id, arguments.split_whitespace().map(str::to_owned).collect()));
    }

    pub fn invocation(&self, execution: ExecutionId) -> Invocation {
        let (program, method_id, arguments) = &self.calls[execution.0];
        let arguments: Vec<Entry> = arguments.iter().map(|text| parse_argument(text).unwrap()).collect();
        Contract::new(program.code().clone()).get_method(*method_id, arguments).unwrap()
    }

    pub fn counts(&self) -> Counts {
        Counts::collect(self).unwrap()
    }
}

impl Session for Suite {
    fn executions(&self) -> &[Execution] {
        &self.executions
    }

    fn map(&self, execution: ExecutionId) -> Option<Arc<SourceMap>> {
        self.calls[execution.0].0.map().cloned()
    }

    fn code(&self, execution: ExecutionId) -> Result<Arc<dyn Code + Send + Sync>, TargetError> {
        Ok(self.calls[execution.0].0.clone())
    }

    fn maps(&self) -> Vec<Arc<SourceMap>> {
        let mut maps: Vec<Arc<SourceMap>> = Vec::new();
        for map in self.calls.iter().filter_map(|(program, ..)| program.map()) {
            if !maps.iter().any(|known| Arc::ptr_eq(known, map)) {
                maps.push(map.clone());
            }
        }
        maps
    }

    fn start(&self, execution: ExecutionId) -> Result<Box<dyn Machine>, TargetError> {
        Ok(TvmMachine::new(self.calls[execution.0].0.clone(), &self.invocation(execution))?.into())
    }

    fn cost_unit(&self) -> &'static str {
        "gas"
    }

    fn recorded(&self) -> Option<&dyn Recorded> {
        Some(self)
    }
}

/// Only the fidelity of its calls is of interest.
impl Recorded for Suite {
    fn fidelity(&self, execution: ExecutionId) -> Result<Fidelity, TargetError> {
        Ok(self.fidelity.get(&execution.0).cloned().unwrap_or(Fidelity::Exact))
    }

    fn entries(&self) -> Vec<RecordedEntry> {
        Vec::new()
    }

    fn tests(&self) -> Vec<Test> {
        Vec::new()
    }

    fn unobserved_marks(&self, _: &SourceMap) -> Vec<stackmark_map::MarkId> {
        Vec::new()
    }

    fn is_complete(&self) -> bool {
        true
    }

    fn unmapped_code(&self) -> Vec<UnmappedCode> {
        Vec::new()
    }

    fn same_code(&self, _: &SourceMap) -> Option<&SameCode> {
        None
    }

    fn start_alternative(&self, _: ExecutionId, _: usize) -> Result<Box<dyn Machine>, TargetError> {
        Err("each code has one map here".into())
    }
}
