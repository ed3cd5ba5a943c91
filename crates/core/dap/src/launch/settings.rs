//! A target's options, from the two ways in which a launch can give them.

use std::collections::BTreeMap;

use serde_json::Value;

use super::word;

/// Editors pass on the whole of a launch configuration, with the keys that are meant for themselves.
const EDITORS_KEYS: &[&str] = &[
    "type",
    "request",
    "name",
    "label",
    "adapter",
    "presentation",
    "preLaunchTask",
    "postDebugTask",
    "preRestartTask",
    "postRestartTask",
    "internalConsoleOptions",
    "suppressMultipleSessionWarning",
    "serverReadyAction",
    "debugServer",
    "windows",
    "osx",
    "linux",
];

const SHORT_OPTIONS: [(&str, &str); 2] = [("-O", "optimization"), ("-c", "configuration")];

/// A value for one of the target's options.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    /// The option, in lower case with hyphens: `gas-limit`.
    pub name: String,
    /// Absent for a flag in `options`.
    pub value: Option<String>,
    /// The key that gave it. Absent if it was in `options`.
    key: Option<String>,
}

/// Why a launch's settings cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum SettingError {
    /// No target has a setting for this key.
    #[error("there is no launch key `{0}`")]
    UnknownKey(String),
    /// No target has this option.
    #[error("in `options`: there is no option {0}")]
    UnknownOption(String),
    /// A word of `options` belongs to nothing.
    #[error("in `options`: `{0}` is neither an option nor the value of one")]
    StrayWord(String),
    /// A key's value is not a scalar or a list of them.
    #[error("in `{key}`: {reason}")]
    Value {
        /// The key.
        key: String,
        /// What is wrong with its value.
        reason: serde_json::Error,
    },
}

impl Setting {
    /// The error for a setting that does not exist, which names it as the user wrote it.
    pub fn unknown(&self) -> SettingError {
        match &self.key {
            Some(key) => SettingError::UnknownKey(key.clone()),
            None => SettingError::UnknownOption(format!("--{}", self.name)),
        }
    }
}

/// A list repeats its option, and null leaves it out.
pub(super) fn of_keys(keys: &BTreeMap<String, Value>) -> Result<Vec<Setting>, SettingError> {
    let mut settings = Vec::new();
    for (key, value) in keys {
        // What an editor adds unasked starts with one of these signs, as `__sessionId` does.
        if key.starts_with(['_', '$']) || EDITORS_KEYS.contains(&key.as_str()) {
            continue;
        }
        let items = match value {
            Value::Null => &[],
            Value::Array(items) => items.as_slice(),
            one => std::slice::from_ref(one),
        };
        for item in items {
            let value = word::of(item.clone()).map_err(|reason| SettingError::Value { key: key.clone(), reason })?;
            settings.push(Setting { name: hyphenated(key), value: Some(value), key: Some(key.clone()) });
        }
    }
    Ok(settings)
}

/// Reads `--name value`, `--name=value` and `--flag`, and a short option as `-O0`, `-O=0` or `-O 0`.
pub(super) fn of_options(words: &[String]) -> Result<Vec<Setting>, SettingError> {
    let mut settings = Vec::new();
    let mut words = words.iter().map(String::as_str).peekable();
    while let Some(word) = words.next() {
        let (name, attached) = if let Some(option) = word.strip_prefix("--") {
            match option.split_once('=') {
                Some((name, value)) => (name, Some(value)),
                None => (option, None),
            }
        } else if let Some(&(short, name)) = SHORT_OPTIONS.iter().find(|(short, _)| word.starts_with(short)) {
            let rest = &word[short.len()..];
            (name, (!rest.is_empty()).then(|| rest.strip_prefix('=').unwrap_or(rest)))
        } else if is_option(word) {
            return Err(SettingError::UnknownOption(word.to_owned()));
        } else {
            return Err(SettingError::StrayWord(word.to_owned()));
        };
        let value = attached.or_else(|| words.next_if(|next| !is_option(next)));
        settings.push(Setting { name: name.to_owned(), value: value.map(str::to_owned), key: None });
    }
    Ok(settings)
}

/// A negative number is a value, and so is an address in the masterchain: `-1:…`.
fn is_option(word: &str) -> bool {
    let mut characters = word.chars();
    characters.next() == Some('-') && characters.next().is_some_and(|second| !second.is_ascii_digit())
}

/// `gasLimit` becomes `gas-limit`.
fn hyphenated(key: &str) -> String {
    let mut name = String::new();
    for letter in key.chars() {
        if letter.is_ascii_uppercase() {
            name.push('-');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> Vec<(String, Option<String>)> {
        let words: Vec<_> = line.split(' ').map(str::to_owned).collect();
        of_options(&words).unwrap().into_iter().map(|setting| (setting.name, setting.value)).collect()
    }

    #[test]
    fn the_short_option_has_three_spellings_and_is_no_value_of_a_flag() {
        let expected = [("strip".to_owned(), None), ("optimization".to_owned(), Some("0".to_owned()))];
        for line in ["--strip -O0", "--strip -O=0", "--strip -O 0"] {
            assert_eq!(read(line), expected, "{line}");
        }
        assert_eq!(read("-c Release"), [("configuration".to_owned(), Some("Release".to_owned()))]);
    }
}
