//! Tests that need data from outside the project.

use std::path::{Path, PathBuf};

use crate::{Revision, Trial, ignore, trial};

const TON: &str = "ca7d6e456745a64eac8204a7b0b64516b61cf2db";

/// A folder of third-party data, named by an environment variable.
#[derive(Clone, Copy, Debug)]
pub struct Corpus {
    /// The variable's name.
    pub variable: &'static str,
    /// What must be checked out there, if it is part of a repository.
    revision: Option<Revision>,
}

impl Corpus {
    /// Deployed contracts, the TVM specification and crossgen2's images.
    pub const SHARED: Self = Self::files("STACKMARK_SHARED");
    /// Twelve contracts in Tolk and in FunC, with their suites.
    pub const TOLK_BENCH: Self =
        Self::checkout("STACKMARK_TOLK_BENCH", "ton-blockchain/tolk-bench", "57e1009743bfc19748caa95d76180d9e9793e4c5");
    /// Contracts with suites for Acton.
    pub const ACTON_CONTRACTS: Self = Self::checkout(
        "STACKMARK_ACTON_CONTRACTS",
        "ton-blockchain/acton-contracts",
        "9d2ec3aeb73912478c11c3ad742d2cef494bb557",
    );
    /// The folder `crypto/func/auto-tests`.
    pub const FUNC_TESTS: Self = Self::checkout("STACKMARK_FUNC_TESTS", "ton-blockchain/ton", TON);
    /// The folder `tolk-tester/tests`.
    pub const TOLK_TESTER: Self = Self::checkout("STACKMARK_TOLK_TESTER", "ton-blockchain/ton", TON);
    /// Folders of built C# programs, each of which exits with 100 if it passes.
    pub const CSHARP: Self = Self::files("STACKMARK_CSHARP_CORPUS");
    /// The folder `apps/micro-benchmarks/_framework`, which is a published Mono app.
    pub const MONO_APP: Self =
        Self::checkout("STACKMARK_MONO_APP", "pavelsavara/simple-bench", "58f887dbfc2fc90188ccece47bfbfecc190fcb0b");
    /// A C# library that renders Markdown.
    pub const MARKDIG: Self =
        Self::checkout("STACKMARK_MARKDIG", "xoofx/markdig", "fc705234fa211d179ee1d5e7656b51ab99f70ca9");
    /// A C# library of parser combinators.
    pub const SPRACHE: Self =
        Self::checkout("STACKMARK_SPRACHE", "sprache/Sprache", "9d1721bb0dea638e35b9bbb2334fea6f99bf778e");

    /// A folder in a checkout of `repository` at `commit`.
    pub const fn checkout(variable: &'static str, repository: &'static str, commit: &'static str) -> Self {
        Self { variable, revision: Some(Revision { repository, commit }) }
    }

    /// A folder that is in no repository.
    pub const fn files(variable: &'static str) -> Self {
        Self { variable, revision: None }
    }

    /// The folder, if its variable is set. Fails if another revision is there.
    #[track_caller]
    pub fn folder(self) -> Option<PathBuf> {
        let folder = PathBuf::from(std::env::var_os(self.variable).filter(|folder| !folder.is_empty())?);
        if let Some(revision) = self.revision {
            revision.assert_checked_out(&folder);
        }
        Some(folder)
    }

    /// A test that gets the folder, and is ignored without it.
    pub fn trial(self, name: &str, test: impl FnOnce(&Path) + Send + 'static) -> Trial {
        trial(name, move || match self.folder() {
            Some(folder) => test(&folder),
            None => ignore(&format!("needs a folder in {}", self.variable)),
        })
    }
}
