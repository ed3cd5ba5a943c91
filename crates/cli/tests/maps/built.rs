//! A program built by the official compiler, ready to call.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use stackmark_map::SourceMap;
use stackmark_map::target::Machine;
use stackmark_testbed::node_packages;
use stackmark_ton::TwinBuilds;
use stackmark_tools::verify::{Comparison, Verdict};
use stackmark_tvm_build::Build;
use stackmark_tvm_build::compiler::{Choice, Options};
use stackmark_tvm_run::{Contract, Entry, Invocation, Original, Program, TvmMachine};
use tycho_types::cell::Cell;

pub struct Built {
    pub code: Cell,
    pub map: Arc<SourceMap>,
    pub program: Arc<Program>,
    pub twins: Arc<TwinBuilds>,
}

pub fn options() -> Options {
    let cache_folder = Some(Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    Options { compiler: Choice::Folder(node_packages()), cache_folder, ..Options::default() }
}

/// Options for one of the pinned compilers, by the name of its folder in `node_modules`.
pub fn options_for(package: &str) -> Options {
    Options { compiler: Choice::Folder(node_packages().join(package)), ..options() }
}

impl Built {
    pub fn new(code: Cell, map: SourceMap) -> Self {
        let map = Arc::new(map);
        let twins = Arc::new(TwinBuilds::new(PathBuf::from("."), options()));
        Self { program: Arc::new(Program::with_map(&code, map.clone()).unwrap()), code, map, twins }
    }

    /// Fails if the build has to fall back on the official positions.
    pub fn file(path: &Path) -> Self {
        Self::with(path, &options())
    }

    pub fn with(path: &Path, options: &Options) -> Self {
        let build = stackmark_tvm_build::build(path, options);
        let Build { code, map, fallback, .. } = build.unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        assert!(fallback.is_none(), "{}: {fallback:?}", path.display());
        Self { twins: Arc::new(TwinBuilds::new(path.to_owned(), options.clone())), ..Self::new(code, map) }
    }

    pub fn write(name: &str, source: &str) -> PathBuf {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("maps").join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, source).unwrap();
        path
    }

    pub fn text(name: &str, source: &str) -> Self {
        Self::file(&Self::write(name, source))
    }

    pub fn static_verdict(&self) -> Verdict {
        let mut verdict = Verdict::default();
        verdict.check_map(&self.map, &*self.program);
        verdict
    }

    pub fn invocation(&self, method_id: i32, arguments: Vec<Entry>) -> Invocation {
        let contract = Contract { gas_limit: Some(100_000_000), ..Contract::new(self.code.clone()) };
        contract.get_method(method_id, arguments).unwrap()
    }

    pub fn call(&self, method_id: i32, arguments: Vec<Entry>) -> Box<dyn Machine> {
        Box::new(TvmMachine::new(self.program.clone(), &self.invocation(method_id, arguments)).unwrap())
    }

    /// All that `verify` does with one call.
    pub fn verify(&self, verdict: &mut Verdict, method_id: i32, arguments: Vec<Entry>) -> Comparison {
        let invocation = self.invocation(method_id, arguments.clone());
        let original = Original { map: self.map.clone(), invocation, units: self.program.own_units() };
        let start = || Ok(self.call(method_id, arguments.clone()));
        verdict.check_run(&self.map, self.call(method_id, arguments.clone())).unwrap();
        verdict.check_with_twin(&self.map, &start, &|demand| self.twins.start(&original, demand)).unwrap()
    }

    /// Verifies a call, whose twins must all compile, and one of them end as it does.
    pub fn assert_compared(&self, verdict: &mut Verdict, method_id: i32, arguments: Vec<Entry>) {
        let comparison = self.verify(verdict, method_id, arguments);
        assert!(matches!(comparison, Comparison::Whole | Comparison::WithoutValues(None)), "{comparison:?}");
    }
}
