//! Tests that need data from outside the project.

use std::path::{Path, PathBuf};

use crate::{Trial, ignore, trial};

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
        trial(name, move || match self.folder() {
            Some(folder) => test(&folder),
            None => ignore(&format!("needs a folder in {}", self.0)),
        })
    }
}
