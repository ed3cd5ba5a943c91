//! Tests that need data from outside the project.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

/// A folder of third-party data, named by an environment variable.
#[derive(Clone, Copy, Debug)]
pub struct Corpus(pub &'static str);

impl Corpus {
    /// Deployed contracts, the TVM specification and crossgen2's images.
    pub const SHARED: Self = Self("STACKMARK_SHARED");
    /// A checkout of ton-blockchain/tolk-bench.
    pub const TOLK_BENCH: Self = Self("STACKMARK_TOLK_BENCH");
    /// A checkout of ton-blockchain/acton-contracts at 9d2ec3a.
    pub const ACTON_CONTRACTS: Self = Self("STACKMARK_ACTON_CONTRACTS");
    /// The `crypto/func/auto-tests` folder of ton-blockchain/ton.
    pub const FUNC_TESTS: Self = Self("STACKMARK_FUNC_TESTS");
    /// A folder for each older Tolk, named as its version, with `tolk-tester/tests` and maybe `contracts_Tolk` of then.
    pub const OLDER_TOLK: Self = Self("STACKMARK_OLDER_TOLK");
    /// The `tolk-tester/tests` folder of ton-blockchain/ton.
    pub const TOLK_TESTER: Self = Self("STACKMARK_TOLK_TESTER");
    /// Folders of built C# programs, each of which exits with 100 if it passes.
    pub const CSHARP: Self = Self("STACKMARK_CSHARP_CORPUS");
    /// `apps/micro-benchmarks/_framework` of pavelsavara/simple-bench at 58f887d, which is a published Mono app.
    pub const MONO_APP: Self = Self("STACKMARK_MONO_APP");
    /// A checkout of xoofx/markdig.
    pub const MARKDIG: Self = Self("STACKMARK_MARKDIG");
    /// A checkout of sprache/Sprache.
    pub const SPRACHE: Self = Self("STACKMARK_SPRACHE");

    /// The folder, if its variable is set.
    pub fn folder(self) -> Option<PathBuf> {
        std::env::var_os(self.0).filter(|folder| !folder.is_empty()).map(PathBuf::from)
    }

    /// A test that gets the folder, and is ignored without it.
    pub fn trial(self, name: &str, test: impl FnOnce(&Path) + Send + 'static) -> Trial {
        let folder = self.folder();
        let ignored = folder.is_none();
        Trial::test(name, move || {
            test(&folder.ok_or_else(|| format!("set {}", self.0))?);
            Ok(())
        })
        .with_ignored_flag(ignored)
    }
}

/// The `main` of a test target with `harness = false`.
pub fn run_trials(trials: Vec<Trial>) -> ExitCode {
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// A [`Trial`] for each of these functions, named after the module that they are in.
#[macro_export]
macro_rules! trials {
    ($($test:path),* $(,)?) => {
        vec![$($crate::trial(concat!(module_path!(), "::", stringify!($test)), $test)),*]
    };
}

/// A test that fails by panicking.
pub fn trial(name: impl Into<String>, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, || {
        test();
        Ok(())
    })
}
