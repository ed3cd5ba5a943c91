//! The records that `dump` prints, one a line, as text or as JSON.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;
use stackmark_r2r::{Address, NativeOffset};

#[derive(Serialize)]
#[serde(tag = "record", rename_all = "kebab-case")]
pub enum Record<'r> {
    Image {
        path: String,
        version: String,
        architecture: String,
        compiler: &'r str,
        composite: bool,
    },
    Method {
        name: &'r str,
        runtime_function: u32,
        token: Option<String>,
    },
    Root(Code),
    Funclet(Code),
    Param(Declared<'r>),
    Local(Declared<'r>),
    Bound {
        native: u32,
        il: String,
        il_offset: Option<u32>,
        flags: Vec<&'static str>,
        file: Option<&'r str>,
        line: Option<u32>,
    },
    Var {
        /// The number of an IL argument or local, or else the kind of hidden value.
        variable: String,
        name: Option<String>,
        start: u32,
        end: u32,
        kind: &'static str,
        location: String,
    },
    Gc {
        location: String,
        flags: Vec<&'static str>,
    },
    Note {
        text: &'r str,
    },
}

/// A root or a funclet.
#[derive(Serialize)]
pub struct Code {
    pub start: u32,
    pub end: u32,
    /// The file offset of a wasm function's body, or an RVA.
    pub address: u32,
    pub wasm_function: Option<u32>,
    pub frame_size: Option<u32>,
}

#[derive(Serialize)]
pub struct Declared<'r> {
    pub variable: usize,
    pub name: String,
    #[serde(rename = "type")]
    pub ty: &'r str,
}

fn range(start: u32, end: u32) -> String {
    format!("[{},{})", NativeOffset(start), NativeOffset(end))
}

/// Writes each part after a space.
fn words(f: &mut Formatter<'_>, parts: impl IntoIterator<Item = impl Display>) -> fmt::Result {
    parts.into_iter().try_for_each(|part| write!(f, " {part}"))
}

impl Display for Record<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Image { path, version, architecture, compiler, composite } => {
                write!(f, "image {path} R2R {version} {architecture} ({compiler})")?;
                words(f, composite.then_some("composite"))
            }
            Self::Method { name, token, .. } => {
                write!(f, "method {name}")?;
                words(f, token)
            }
            Self::Root(code) => write!(f, "  root {code}"),
            Self::Funclet(code) => write!(f, "  funclet {code}"),
            Self::Param(Declared { variable, name, ty }) => write!(f, "  param {variable} {name} {ty}"),
            Self::Local(Declared { variable, name, ty }) => write!(f, "  local {variable} {name} {ty}"),
            Self::Bound { native, il, flags, file, line, .. } => {
                write!(f, "  bound {} {il}", NativeOffset(*native))?;
                words(f, flags)?;
                words(f, file.zip(*line).map(|(file, line)| format!("{file}:{line}")))
            }
            Self::Var { variable, name, start, end, kind, location } => {
                write!(f, "  var {variable}")?;
                words(f, name)?;
                write!(f, " {} {kind} {location}", range(*start, *end))
            }
            Self::Gc { location, flags } => {
                write!(f, "  gc {location}")?;
                words(f, flags)
            }
            Self::Note { text } => write!(f, "note: {text}"),
        }
    }
}

impl Display for Code {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} at ", range(self.start, self.end))?;
        self.wasm_function.iter().try_for_each(|function| write!(f, "wasm-function[{function}]:"))?;
        write!(f, "{}", Address(self.address))?;
        words(f, self.frame_size.map(|size| format!("frame=0x{size:02X}")))
    }
}
