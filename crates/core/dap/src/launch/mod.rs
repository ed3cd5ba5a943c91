//! What to debug, and how.

mod settings;
mod word;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use stackmark_tools::debugger::Granularity;

pub use self::settings::{Setting, SettingError};

/// The arguments of a `launch` request. The public ones are for the caller of [`serve`](crate::serve) to act on.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Launch {
    /// A source file or a built artifact.
    pub program: Option<PathBuf>,
    /// The function to call, by name or method id.
    #[serde(deserialize_with = "word::optional")]
    pub call: Option<String>,
    /// See [`Self::arguments`].
    #[serde(deserialize_with = "word::list")]
    args: Vec<String>,
    /// A recording, in place of a program.
    pub recording: Option<PathBuf>,
    /// Which of the recording's tests to keep.
    #[serde(deserialize_with = "word::optional")]
    pub test: Option<String>,
    /// Settings as the words of a command line: see [`Self::settings`].
    #[serde(deserialize_with = "word::list")]
    options: Vec<String>,
    /// The folder where relative paths start.
    pub cwd: Option<PathBuf>,
    /// The number of the execution to start in.
    pub(crate) execution: Option<usize>,
    pub(crate) stop_on_entry: bool,
    pub(crate) stop_at_end: bool,
    pub(crate) step_by: StepBy,
    pub(crate) step_into_library: bool,
    pub(crate) no_debug: bool,
    /// Settings of the target, mixed with whatever the editor adds for itself.
    #[serde(flatten)]
    others: BTreeMap<String, serde_json::Value>,
}

impl Launch {
    /// The arguments of the call, as on the command line: what follows `--` in `options`, or else `args`.
    pub fn arguments(&self) -> &[String] {
        match self.split_options() {
            (_, []) => &self.args,
            (_, arguments) => arguments,
        }
    }

    /// What the launch says beyond its own keys: every further key, such as `gasLimit`, and then what `options` lists,
    /// such as `["--gas-limit", "1000"]`. Only the caller knows which settings there are, and should refuse any other
    /// with [`Setting::unknown`].
    pub fn settings(&self) -> Result<Vec<Setting>, SettingError> {
        let (options, _) = self.split_options();
        let mut settings = settings::of_keys(&self.others)?;
        settings.extend(settings::of_options(options)?);
        Ok(settings)
    }

    /// The words of `options` before `--`, and those after it.
    fn split_options(&self) -> (&[String], &[String]) {
        match self.options.iter().position(|word| word == "--") {
            Some(dashes) => (&self.options[..dashes], &self.options[dashes + 1..]),
            None => (&self.options, &[]),
        }
    }
}

/// What the caller of [`serve`](crate::serve) makes of a [`Launch`].
pub struct Opened<S> {
    /// The executions to debug.
    pub session: S,
    /// The absolute path of the folder where the launch's relative paths start, with its symbolic links as the user
    /// knows them. Sources are looked for there, and then around the program or the recording.
    pub folder: PathBuf,
    /// Lines for the debug console, such as how precise the maps are.
    pub caveats: Vec<String>,
}

/// What the protocol's `statement`, which is its default granularity, stands for.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum StepBy {
    #[default]
    Line,
    Expression,
}

impl From<StepBy> for Granularity {
    fn from(step_by: StepBy) -> Self {
        match step_by {
            StepBy::Line => Self::Line,
            StepBy::Expression => Self::Expression,
        }
    }
}
