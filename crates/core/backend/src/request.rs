//! What a backend is asked for.

use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow};

/// A file or a folder whose kind is known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    /// As the user gave it.
    pub path: PathBuf,
    /// What it is.
    pub kind: InputKind,
}

/// What a file is to its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputKind {
    /// Something that is compiled on demand.
    Source,
    /// Built code, whose map is beside it if it has one.
    Artifact,
    /// Another compiler's code with debug tables of its own, or a folder of such.
    Image,
    /// Executions that have taken place.
    Recording,
}

/// What to run: one call of a program, or executions of recordings.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RunRequest {
    /// The program, or the first recording.
    pub input: PathBuf,
    /// Further recordings, such as the other shards of a CI run.
    pub more: Vec<PathBuf>,
    /// The function to call, by name or number. Without it, the program's main one.
    pub call: Option<String>,
    /// Its arguments, in the target's notation.
    pub arguments: Vec<String>,
    /// Only the tests whose file or name contains this text.
    pub test: Option<String>,
    /// Only the tests that failed.
    pub failed: bool,
    /// Only the execution with this number.
    pub execution: Option<usize>,
    /// The programs behind code that a recording has no map for, or that a program reaches when it runs.
    pub with: Vec<PathBuf>,
}

/// What a run is opened for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// To learn how it ends. That needs no map.
    Run,
    /// To trace it, count it or verify it.
    Measure,
    /// To debug it. It then has all that the selected executions' messages led to, and leaves standard input alone.
    Debug,
    /// To write its page. It then has all that the selected executions' messages led to, and may have run no code.
    Report,
}

/// What to verify.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct VerifyRequest {
    /// The program, the recordings or the images.
    pub run: RunRequest,
    /// Whether to check without running anything.
    pub statically: bool,
    /// In images, only the methods whose full name ends in this.
    pub method: Option<String>,
}

/// What will be asked about a program at rest. A large image is mapped only that far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Focus<'a> {
    /// All of it.
    Everything,
    /// The function with this name.
    Function(&'a str),
    /// `FILE:LINE`, or an address.
    Place(&'a str),
}

impl RunRequest {
    /// All of a recording, or a call of a program's main function without arguments.
    pub fn of(input: impl Into<PathBuf>) -> Self {
        Self { input: input.into(), ..Self::default() }
    }

    /// Whether it has anything that only a recording takes.
    pub fn selects_executions(&self) -> bool {
        !self.more.is_empty() || self.test.is_some() || self.failed || self.execution.is_some()
    }

    /// Sets a field by the name of its option. Tells whether there is such an option.
    pub fn set(&mut self, name: &str, value: Option<&str>) -> Result<bool> {
        match name {
            "shard" => self.more.push(setting_value(value)?),
            "call" => self.call = Some(setting_value(value)?),
            "test" => self.test = Some(setting_value(value)?),
            "failed" => self.failed = value.is_none() || setting_value(value)?,
            "execution" => self.execution = Some(setting_value(value)?),
            "with" => self.with.push(setting_value(value)?),
            _ => return Ok(false),
        }
        Ok(true)
    }
}

/// The value of an option that is set by name.
pub fn setting_value<T: FromStr<Err: Display>>(value: Option<&str>) -> Result<T> {
    let text = value.context("it needs a value, written as a string")?;
    text.parse().map_err(|error| anyhow!("`{text}` is not valid: {error}"))
}
