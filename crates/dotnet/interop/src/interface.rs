//! A module's exports and imports with their C# types, which the module carries in a custom section.

use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use wasm_encoder::{CustomSection, Section};
use wasmparser::{Parser, Payload};

use crate::Error;

const SECTION: &str = "stackmark.interface";

/// It also stands for the functions of [`LOADER_IMPORTS`], and what they mean.
const VERSION: u32 = 1;

/// The module from which a library imports the functions that carry values to and from JavaScript.
pub const LOADER_IMPORTS: &str = "stackmark:loader";

/// What a module offers its host, and needs from it besides WASI.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Interface {
    /// A tape names an export by its index here.
    pub exports: Vec<Export>,
    /// The module and a tape name an import by its index here.
    pub imports: Vec<Import>,
}

/// The contents of the section.
#[derive(Serialize, Deserialize)]
pub(crate) struct Described {
    version: u32,
    /// The hash of the module without the section. It ties a loader to one build.
    pub build: String,
    #[serde(flatten)]
    pub interface: Interface,
}

/// A method that the host can call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Export {
    /// Its namespace, classes and name, with dots between them.
    pub name: String,
    /// The name of the wasm export.
    pub symbol: String,
    /// How it is called.
    #[serde(flatten)]
    pub signature: Signature,
}

/// A function of the host's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Import {
    /// The module that has it. Absent for one that is found from `globalThis`.
    pub module: Option<String>,
    /// Its name there. In JavaScript, that may lead through objects, as `console.log` does.
    pub name: String,
    /// How it is called.
    #[serde(flatten)]
    pub signature: Signature,
}

/// What a function takes and gives, and how those values cross.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    /// How they cross.
    pub convention: Convention,
    /// What it takes.
    pub parameters: Vec<Parameter>,
    /// What it gives, if anything.
    pub result: Option<Type>,
}

/// How values cross between a module and its host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Convention {
    /// The module takes and gives them one by one, through [`LOADER_IMPORTS`]. Exceptions cross too: the wasm function
    /// only tells whether there was one.
    Loader,
    /// They are the wasm function's own parameters and result, which any host can pass.
    Plain,
}

/// A parameter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    /// Its name in C#.
    pub name: String,
    /// Its type.
    #[serde(flatten)]
    pub ty: Type,
}

/// The type of a value that crosses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Type {
    /// What it is unless it is null.
    pub kind: TypeKind,
    /// Whether it may be null.
    pub nullable: bool,
}

/// A type without regard to null. Each is named as in C#, and `js/values.mjs` has a codec of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "these are C#'s own")]
pub enum TypeKind {
    Bool,
    Char,
    SByte,
    Byte,
    Short,
    UShort,
    Int,
    UInt,
    /// A `long` that is a number in JavaScript, and so has at most 53 bits.
    SafeLong,
    Long,
    ULong,
    Float,
    Double,
    String,
    Bytes,
    Ints,
    Doubles,
}

impl Interface {
    /// Appends the section to a module.
    pub fn attach(self, wasm: &mut Vec<u8>) {
        let described = Described { version: VERSION, build: hex::encode(Sha256::digest(&wasm)), interface: self };
        let data = serde_json::to_vec(&described).expect("an interface has no maps");
        CustomSection { name: SECTION.into(), data: data.into() }.append_to(wasm);
    }

    /// That of a module, if it has one.
    pub fn of(wasm: &[u8]) -> Result<Option<Self>, Error> {
        Ok(Described::of(wasm)?.map(|described| described.interface))
    }
}

impl Described {
    pub fn of(wasm: &[u8]) -> Result<Option<Self>, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }

        let damaged = |error: serde_json::Error| Error::Interface(error.to_string());
        for payload in Parser::new(0).parse_all(wasm) {
            let payload = payload.map_err(|error| Error::Interface(error.to_string()))?;
            if let Payload::CustomSection(section) = payload
                && section.name() == SECTION
            {
                let Versioned { version } = serde_json::from_slice(section.data()).map_err(damaged)?;
                if version != VERSION {
                    return Err(Error::Version { what: "the module's interface", found: version, known: VERSION });
                }
                return serde_json::from_slice(section.data()).map_err(damaged);
            }
        }
        Ok(None)
    }
}

impl TypeKind {
    /// The least and the greatest value of an integer.
    pub fn range(self) -> Option<(i128, i128)> {
        const SAFE: i128 = (1 << 53) - 1;
        Some(match self {
            Self::SByte => (i8::MIN.into(), i8::MAX.into()),
            Self::Byte => (0, u8::MAX.into()),
            Self::Short => (i16::MIN.into(), i16::MAX.into()),
            Self::UShort => (0, u16::MAX.into()),
            Self::Int => (i32::MIN.into(), i32::MAX.into()),
            Self::UInt => (0, u32::MAX.into()),
            Self::SafeLong => (-SAFE, SAFE),
            Self::Long => (i64::MIN.into(), i64::MAX.into()),
            Self::ULong => (0, u64::MAX.into()),
            _ => return None,
        })
    }

    /// Whether it crosses as 64 bits, and is a `bigint` in JavaScript.
    pub fn is_big(self) -> bool {
        matches!(self, Self::Long | Self::ULong)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.kind {
            TypeKind::Bool => "bool",
            TypeKind::Char => "char",
            TypeKind::SByte => "sbyte",
            TypeKind::Byte => "byte",
            TypeKind::Short => "short",
            TypeKind::UShort => "ushort",
            TypeKind::Int => "int",
            TypeKind::UInt => "uint",
            TypeKind::SafeLong | TypeKind::Long => "long",
            TypeKind::ULong => "ulong",
            TypeKind::Float => "float",
            TypeKind::Double => "double",
            TypeKind::String => "string",
            TypeKind::Bytes => "byte[]",
            TypeKind::Ints => "int[]",
            TypeKind::Doubles => "double[]",
        })?;
        f.write_str(if self.nullable { "?" } else { "" })
    }
}

/// As C# declares it, without the result: `Shop.Prices.Quote(string item, int count)`.
impl fmt::Display for Export {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameters = self.signature.parameters.iter().map(|Parameter { name, ty }| format!("{ty} {name}"));
        write!(f, "{}({})", self.name, parameters.collect::<Vec<_>>().join(", "))
    }
}

impl fmt::Display for Import {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.module.as_deref().unwrap_or("globalThis"), self.name)
    }
}
