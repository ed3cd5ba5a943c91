//! The two languages, and which versions of their compilers we can map.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::syntax::{func, tolk};

/// Each version of FunC, with the `@ton-community/func-js` that is installed for it.
const FUNC_PACKAGES: [(&str, &str); 7] = [
    ("0.4.0", "0.4.0"),
    ("0.4.1", "0.5.0"),
    ("0.4.2", "0.6.0"),
    ("0.4.3", "0.6.1"),
    ("0.4.4", "0.7.0"),
    ("0.4.5", "0.9.0"),
    ("0.4.6", "0.11.0"),
];

/// The major and minor versions of Tolk that quote source lines in their output, and have no marks.
const COMMENTING_TOLKS: [(u32, u32); 6] = [(0, 13), (0, 99), (1, 0), (1, 1), (1, 2), (1, 3)];
const FIRST_MARKING_TOLK: (u32, u32) = (1, 4);
/// The last whose own output our maps have been checked against.
const LAST_TESTED_TOLK: (u32, u32) = (1, 4);

/// The major and minor numbers of a version that is three plain numbers.
fn series_of(version: &str) -> Option<(u32, u32)> {
    let number = |part: &str| part.parse().ok().filter(|_| part.bytes().all(|byte| byte.is_ascii_digit()));
    match version.split('.').map(number).collect::<Option<Vec<u32>>>()?[..] {
        [major, minor, _] => Some((major, minor)),
        _ => None,
    }
}

/// A source language. Displays as its name.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    /// Tolk.
    #[default]
    Tolk,
    /// FunC.
    Func,
}

impl Language {
    /// The language that a file's extension stands for.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "tolk" => Some(Self::Tolk),
            "fc" | "func" => Some(Self::Func),
            _ => None,
        }
    }

    /// Its name in a map and on the command line.
    pub fn id(self) -> &'static str {
        match self {
            Self::Tolk => "tolk",
            Self::Func => "func",
        }
    }

    /// The language that has this [id](Self::id).
    pub fn with_id(id: &str) -> Option<Self> {
        [Self::Tolk, Self::Func].into_iter().find(|language| language.id() == id)
    }

    /// The npm package of its compiler.
    pub fn package(self) -> &'static str {
        match self {
            Self::Tolk => "@ton/tolk-js",
            Self::Func => "@ton-community/func-js",
        }
    }

    /// The version that is installed when the project has none.
    pub fn pinned_version(self) -> &'static str {
        match self {
            Self::Tolk => "1.4.2",
            Self::Func => "0.4.6",
        }
    }

    /// Whether a file with this text declares a function that the chain calls, and so may be a contract's main file.
    pub fn has_entry_point(self, text: &str) -> bool {
        let text = text.trim_start_matches('\u{feff}');
        match self {
            Self::Tolk => {
                let Ok(file) = tolk::parse(text) else { return false };
                let mut names = file.functions().filter(|it| it.receiver.is_none()).filter_map(|it| it.name.name(text));
                names.any(|name| ["onInternalMessage", "onExternalMessage", "onRunTickTock", "main"].contains(&name))
            }
            Self::Func => func::names_function(text, &["recv_internal", "recv_external", "run_ticktock", "main"]),
        }
    }

    /// Whether this version of its compiler writes marks into its Fift.
    pub(crate) fn writes_marks(self, version: &str) -> bool {
        self == Self::Tolk && series_of(version) >= Some(FIRST_MARKING_TOLK)
    }

    /// Whether this version of its compiler is later than any that we have been tested with.
    pub fn is_untested(self, version: &str) -> bool {
        self == Self::Tolk && series_of(version) > Some(LAST_TESTED_TOLK)
    }

    /// The versions that we can map, in words.
    pub(super) fn supported_versions(self) -> &'static str {
        match self {
            Self::Tolk => "0.13 and later",
            Self::Func => "0.4.0 to 0.4.6",
        }
    }

    /// The version of [`Self::package`] that has this version of the compiler, if we can map that.
    ///
    /// This is also what keeps a version safe to use in a folder's name and on npm's command line.
    pub(super) fn package_version(self, version: &str) -> Option<&str> {
        match self {
            Self::Func => FUNC_PACKAGES.iter().find(|known| known.0 == version).map(|known| known.1),
            Self::Tolk => {
                let series = series_of(version)?;
                (series >= FIRST_MARKING_TOLK || COMMENTING_TOLKS.contains(&series)).then_some(version)
            }
        }
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Tolk => "Tolk",
            Self::Func => "FunC",
        })
    }
}
