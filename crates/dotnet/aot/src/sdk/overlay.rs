//! Compiles the overlay, the C# that stands in for the runtime's native code.
//!
//! It reads the class library's private fields and calls its internal methods. Roslyn allows that because it is shown
//! a copy of the core library in which everything is public; our compiler does not check visibility.

use std::fs;
use std::path::{Path, PathBuf};

use stackmark_cil::{Container, Table};

use super::{CORE_LIBRARY, Cache, Key, Result, Sdk, SdkError, diagnostic, read, write};

const SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/overlay.rs"));
const ASSEMBLY: &str = "Stackmark.Overlay.dll";
const OPTIONS: &str = "-target:library -optimize+ -unsafe -nullable:annotations -runtimemetadataversion:v4.0.30319";

// ECMA-335 II.23.1: the low three bits of a type's, field's or method's flags.
const VISIBILITY: u8 = 7;
const PUBLIC_TYPE: u8 = 1;
const PUBLIC_NESTED_TYPE: u8 = 2;
const PUBLIC_MEMBER: u8 = 6;
/// Where a method's flags are in its row, after its address and its implementation flags.
const METHOD_FLAGS: usize = 6;

impl Sdk {
    /// The overlay's assembly for the class library in `framework`. Its path changes whenever its content does.
    pub(crate) fn overlay(&self, framework: &Path, cache: &Cache) -> Result<PathBuf> {
        let key = SOURCES.iter().fold(self.key().with(OPTIONS), |key: Key, (name, text)| key.with(name).with(text));
        let entry = cache.entry("overlays", &key, |draft| {
            let (path, copy) = (framework.join(CORE_LIBRARY), draft.join(CORE_LIBRARY));
            write(&copy, publicized(&read(&path)?).map_err(|cause| SdkError::Malformed { path, cause })?)?;
            let mut arguments = vec![format!("{OPTIONS} -reference:{CORE_LIBRARY} -out:{ASSEMBLY}")];
            for (name, text) in SOURCES {
                write(&draft.join(name), text)?;
                arguments.push(format!("\"{name}\""));
            }
            let locate = |file: &str| diagnostic::Source { location: draft.join(file), name: file.into() };
            diagnostic::outcome(&self.csc(draft, &arguments)?, locate)
                .map_err(|report| SdkError::Overlay { framework: framework.to_owned(), report })?;
            fs::remove_file(&copy).map_err(|cause| SdkError::Cache { path: copy, cause })
        })?;
        Ok(entry.join(ASSEMBLY))
    }
}

/// A copy of an assembly in which every type, field and method is public.
fn publicized(file: &[u8]) -> stackmark_cil::Result<Vec<u8>> {
    let metadata = Container::parse(file)?.metadata()?;
    let mut copy = file.to_vec();
    for (table, column) in [(Table::TypeDef, 0), (Table::Field, 0), (Table::MethodDef, METHOD_FLAGS)] {
        // The first type is `<Module>`, which holds what belongs to no type.
        for row in metadata.raw_rows(table).skip(usize::from(table == Table::TypeDef)) {
            let flags = &mut copy[row.as_ptr().addr() - file.as_ptr().addr() + column];
            *flags = *flags & !VISIBILITY
                | match table {
                    Table::TypeDef if *flags & VISIBILITY < PUBLIC_NESTED_TYPE => PUBLIC_TYPE,
                    Table::TypeDef => PUBLIC_NESTED_TYPE,
                    _ => PUBLIC_MEMBER,
                };
        }
    }
    Ok(copy)
}
