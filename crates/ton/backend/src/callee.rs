//! The function that a call names, and a program that has an entry for it.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use stackmark_backend::{Backend, InputKind, files};
use stackmark_map::{Function, SourceMap};
use stackmark_tvm_asm::{entry_point_id, get_method_id};
use stackmark_tvm_build::compiler::{self, Language, Wrapper};
use stackmark_tvm_build::{BuildError, Callable, CallableError, build, build_callable};
use tycho_types::cell::Cell;

use crate::TonBackend;

pub(crate) const ON_INTERNAL: &str = "onInternalMessage";
pub(crate) const ON_BOUNCED: &str = "onBouncedMessage";
pub(crate) const ON_EXTERNAL: &str = "onExternalMessage";

/// An error names so many functions.
const MOST_NAMED: usize = 20;

/// A program to call.
pub(crate) struct Callee {
    pub code: Cell,
    pub map: Option<Arc<SourceMap>>,
    /// If it was built with a wrapper, and so is not the deployed code: the id to call.
    pub wrapper: Option<i32>,
    /// With a wrapper, the code that the program has without it, if it has any.
    pub deployed: Option<Cell>,
}

impl TonBackend {
    /// The program at `path`. If that is a source whose code has no entry for the function `call`, it gets a wrapper.
    pub(crate) fn callee(&self, path: &Path, call: Option<&str>) -> Result<Callee> {
        let name = call.filter(|call| numeric_id(call).is_none() && self.classify(path) == Some(InputKind::Source));
        let Some(name) = name else {
            let (code, map) = self.code_and_map(path)?;
            return Ok(Callee { code, map, wrapper: None, deployed: None });
        };
        let Wrapper { entry, options } = self.compilation(path)?;
        let (built, wrapper, deployed) = match build(&entry, &options) {
            Ok(deployed) if method_id(&deployed.map, name).is_ok() => (deployed, None, None),
            Ok(deployed) => match build_callable(&entry, &options, name, true) {
                Ok(Callable { build, method_id }) => (build, Some(method_id), Some(deployed.code)),
                // The call itself says which functions there are.
                Err(CallableError::NoFunction(_)) => (deployed, None, None),
                Err(error) => return Err(error.into()),
            },
            Err(BuildError::Compiler(compiler::Error::Compile(_) | compiler::Error::Refused(_)))
                if self.lacks_entry_point(&entry) =>
            {
                let Callable { build, method_id } = build_callable(&entry, &options, name, false)?;
                (build, Some(method_id), None)
            }
            Err(error) => return Err(self.explain_failure(&entry, error.into())),
        };
        let program = self.accept(built, path)?;
        let wrapper = wrapper.map(i32::try_from).transpose()?;
        Ok(Callee { code: program.code, map: Some(program.map), wrapper, deployed })
    }

    fn lacks_entry_point(&self, entry: &Path) -> bool {
        let text = files::read(&self.context.locate(entry)).unwrap_or_default();
        !Language::of(entry).unwrap_or_default().has_entry_point(&String::from_utf8_lossy(&text))
    }
}

fn numeric_id(call: &str) -> Option<i32> {
    call.strip_prefix("0x").map_or_else(|| call.parse(), |hex| i32::from_str_radix(hex, 16)).ok()
}

/// The id of the method that `call` names, or is.
pub(crate) fn method_id(map: &SourceMap, call: &str) -> Result<i32> {
    let call = if call == ON_BOUNCED { ON_INTERNAL } else { call };
    if let Some(id) = numeric_id(call) {
        return Ok(id);
    }
    let callable = || map.functions.iter().filter(|function| function.method_id.is_some());
    if callable().next().is_none() {
        // Without a source, the id is the one that compilers give to a function of that name.
        return Ok(match call {
            ON_INTERNAL => 0,
            ON_EXTERNAL => -1,
            "onRunTickTock" => -2,
            _ if let Some(id) = call.strip_prefix("method_").and_then(numeric_id) => id,
            _ => entry_point_id(call).unwrap_or_else(|| get_method_id(call)).try_into()?,
        });
    }
    if let Some(Function { method_id: Some(id), .. }) = callable().find(|function| function.name == call) {
        return Ok((*id).try_into()?);
    }
    let mut names: Vec<_> = callable().map(|function| function.name.as_str()).take(MOST_NAMED + 1).collect();
    names.iter_mut().skip(MOST_NAMED).for_each(|name| *name = "…");
    let problem = match map.functions.iter().any(|function| function.name == call) {
        true => "has no entry in the code, and only a function of your own sources can be given a wrapper",
        false => "is not in the code",
    };
    bail!("`{call}` {problem}. These have an entry: {}", names.join(", "))
}
