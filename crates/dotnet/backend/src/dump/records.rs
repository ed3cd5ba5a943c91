//! The records that `dump` prints, one a line, as text or as JSON.

use std::fmt::{self, Display, Formatter};

use schemars::JsonSchema;
use serde::Serialize;
use stackmark_r2r::{Address, NativeOffset};

/// A line of `dump`. Each belongs to the image and the method that came last before it.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "record", rename_all = "kebab-case")]
pub enum Record<'r> {
    /// An image starts.
    Image {
        /// Its file.
        path: String,
        /// Its ReadyToRun version.
        version: String,
        /// The machine that it is for.
        architecture: String,
        /// The compiler that it names.
        compiler: &'r str,
        /// Whether it holds the code of several assemblies.
        composite: bool,
    },
    /// A method starts.
    Method {
        /// Its full name.
        name: &'r str,
        /// The index of its root among the image's runtime functions.
        runtime_function: u32,
        /// Its metadata token, if its definition was found.
        token: Option<String>,
    },
    /// The method's main code.
    Root(Code),
    /// The code of one of its exception handlers.
    Funclet(Code),
    /// A parameter.
    Param(Declared<'r>),
    /// A local.
    Local(Declared<'r>),
    /// Where the code of some IL starts.
    Bound {
        /// The offset in the method's code.
        native: u32,
        /// The IL offset in hex, or the name of what stands in its place.
        il: String,
        /// The IL offset, if it is one.
        il_offset: Option<u32>,
        /// Why there is a bound here.
        flags: Vec<&'static str>,
        /// The source file of that IL.
        file: Option<&'r str>,
        /// Its line.
        line: Option<u32>,
    },
    /// Where a variable is for a stretch of code.
    Var {
        /// The number of an IL argument or local, or else the kind of hidden value.
        variable: String,
        /// Its name.
        name: Option<String>,
        /// The offset at which the stretch starts.
        start: u32,
        /// The offset just past it.
        end: u32,
        /// The kind of location.
        kind: &'static str,
        /// The location.
        location: String,
    },
    /// A place that the garbage collector is told of.
    Gc {
        /// The place.
        location: String,
        /// Any of `interior`, `pinned` and `untracked`.
        flags: Vec<&'static str>,
    },
    /// Something that the image lacks.
    Note {
        /// What it is.
        text: &'r str,
    },
}

/// A root or a funclet.
#[derive(Serialize, JsonSchema)]
pub struct Code {
    /// The offset in the method's code at which it starts.
    pub start: u32,
    /// The offset just past it.
    pub end: u32,
    /// The file offset of a wasm function's body, or an RVA.
    pub address: u32,
    /// The index of its wasm function.
    pub wasm_function: Option<u32>,
    /// How far a wasm function lowers the stack pointer.
    pub frame_size: Option<u32>,
}

/// A parameter or a local, as its method declares it.
#[derive(Serialize, JsonSchema)]
pub struct Declared<'r> {
    /// Its number, with the parameters first.
    pub variable: usize,
    /// Its name.
    pub name: String,
    /// Its type.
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
