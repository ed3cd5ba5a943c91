//! What to debug, and how.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use stackmark_tools::debugger::Granularity;

/// The largest integer that a JavaScript client passes on unchanged.
const MAX_EXACT: u64 = (1 << 53) - 1;

/// The arguments of a `launch` request. The public ones are for the caller of [`serve`](crate::serve) to act on.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Launch {
    /// A source file or a built artifact.
    pub program: Option<PathBuf>,
    /// The function to call, by name or method id.
    #[serde(deserialize_with = "optional_word")]
    pub call: Option<String>,
    /// Its arguments, as on the command line.
    #[serde(deserialize_with = "words")]
    pub args: Vec<String>,
    /// A recording, in place of a program.
    pub recording: Option<PathBuf>,
    /// Which of the recording's tests to keep.
    pub test: Option<String>,
    /// Settings as a list of words: see [`Self::settings`].
    #[serde(deserialize_with = "words")]
    options: Vec<String>,
    /// The folder where relative paths start. Sources are looked for there, and then around the program or the recording.
    pub cwd: Option<PathBuf>,
    pub(crate) execution: Option<usize>,
    pub(crate) stop_on_entry: bool,
    pub(crate) stop_at_end: bool,
    pub(crate) step_by: StepBy,
    pub(crate) step_into_library: bool,
    pub(crate) no_debug: bool,
    /// Settings of the target, mixed with whatever the editor adds for itself.
    #[serde(flatten)]
    others: BTreeMap<String, Value>,
}

/// A value for one of the target's options.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    /// The option, in lower case with hyphens: `gas-limit`.
    pub name: String,
    /// Absent if none was given that can be taken as text.
    pub value: Option<String>,
    /// Whether it was in the list `options`. Otherwise it was a key, and may be the editor's own.
    pub is_listed: bool,
}

impl Launch {
    /// What the launch says beyond its own keys: every further key, such as `gasLimit`, and then what `options` lists,
    /// such as `["--gas-limit", "1000"]`.
    pub fn settings(&self) -> Vec<Setting> {
        let mut settings = Vec::new();
        for (key, value) in &self.others {
            let words = key.chars().flat_map(|letter| letter.is_uppercase().then_some('-').into_iter().chain([letter]));
            let name = words.collect::<String>().to_lowercase();
            for item in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
                let value = word::<serde_json::Error>(item.clone()).ok();
                settings.push(Setting { name: name.clone(), value, is_listed: false });
            }
        }

        let mut listed = |name: &str, value: Option<&str>| {
            settings.push(Setting { name: name.to_owned(), value: value.map(str::to_owned), is_listed: true });
        };
        let mut words = self.options.iter().map(String::as_str).peekable();
        while let Some(word) = words.next() {
            match word.strip_prefix("--") {
                Some("") => words.by_ref().for_each(|argument| listed("argument", Some(argument))),
                Some(option) if let Some((name, value)) = option.split_once('=') => listed(name, Some(value)),
                Some(name) => listed(name, words.next_if(|next| !next.starts_with("--") && !next.starts_with("-O"))),
                None if word == "-O" => listed("optimization", words.next()),
                None if let Some(level) = word.strip_prefix("-O") => listed("optimization", Some(level)),
                None => listed("shard", Some(word)),
            }
        }
        settings
    }
}

/// What the caller of [`serve`](crate::serve) makes of a [`Launch`].
pub struct Opened<S> {
    /// The executions to debug.
    pub session: S,
    /// Lines for the debug console, such as how precise the maps are.
    pub caveats: Vec<String>,
}

/// What the protocol's `statement`, which is its default granularity, stands for.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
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

/// A JSON scalar as the command line would have it.
fn word<E: Error>(value: Value) -> Result<String, E> {
    match value {
        Value::String(text) => Ok(text),
        Value::Null | Value::Bool(_) => Ok(value.to_string()),
        _ if value.as_i64().is_some_and(|number| number.unsigned_abs() <= MAX_EXACT) => Ok(value.to_string()),
        _ => Err(E::custom(format!("write {value} as a string: only small integers, booleans and null can go bare"))),
    }
}

fn words<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    Vec::deserialize(deserializer)?.into_iter().map(word).collect()
}

fn optional_word<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Option::deserialize(deserializer)?.map(word).transpose()
}
