//! The code that a contract may reach besides its own: libraries, and programs that are given for their sources.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use stackmark_backend::files::{explain, map_beside};
use stackmark_backend::{Backend, InputKind};
use stackmark_map::SourceMap;
use stackmark_tvm_run::{Libraries, Linker, Program, parse_cell_in};
use tycho_types::cell::{Cell, HashBytes};

use crate::TonBackend;
use crate::program::TonProgram;

/// The hash of the library that a cell stands for, if it is a library cell.
pub(crate) fn library_of(cell: &Cell) -> Option<HashBytes> {
    cell.descriptor().is_library().then(|| cell.as_slice_allow_exotic().get_u256(8).ok())?
}

/// Fails if the code of the file at `path` is a library cell that nothing has resolved.
pub(crate) fn require_code(root: &Cell, path: &Path) -> Result<()> {
    if let Some(library) = library_of(root) {
        bail!("{} only stands for library {library}: give that with --library", path.display());
    }
    Ok(())
}

/// Code that is given beside a contract. All of it counts as published.
#[derive(Default)]
pub(crate) struct OtherCode {
    pub cells: Vec<Cell>,
    /// The maps of those that have one, each with the file that it came from.
    pub maps: Vec<(PathBuf, Arc<SourceMap>)>,
}

impl OtherCode {
    fn add(&mut self, path: &Path, program: TonProgram) {
        self.cells.push(program.code);
        self.maps.push((path.to_owned(), program.map));
    }

    pub fn libraries(&self) -> Libraries {
        self.cells.iter().cloned().collect()
    }

    pub fn map_of(&self, hash: &HashBytes) -> Option<Arc<SourceMap>> {
        let hash = hash.to_string();
        self.maps.iter().find(|(_, map)| map.code_hash == hash).map(|(_, map)| map.clone())
    }

    /// The code that a contract starts in, with its map. If its own is a library cell, that is the library.
    pub fn root_of(&self, code: &Cell, map: Option<Arc<SourceMap>>) -> (Cell, Option<Arc<SourceMap>>) {
        match self.libraries().resolve(code).filter(|library| !library.is_exotic()) {
            Some(library) => (library.clone(), self.map_of(library.repr_hash())),
            None => (code.clone(), map.or_else(|| self.map_of(code.repr_hash()))),
        }
    }

    /// What a linker has found, under one map. `own` is that of the root.
    pub fn mapped(&self, linker: Linker, own: Option<Arc<SourceMap>>) -> Result<(Program, Arc<SourceMap>)> {
        let program = linker.finish();
        let map = program.linked_map(own, &|hash| self.map_of(hash))?;
        Ok((program.under(map.clone())?, map))
    }

    /// Code at rest, with each library that it refers to.
    pub fn at_rest(&self, root: &Cell, own: Option<Arc<SourceMap>>) -> Result<(Program, Arc<SourceMap>)> {
        let mut linker = Linker::new(root)?;
        linker.link_libraries(&self.libraries());
        self.mapped(linker, own)
    }
}

impl TonBackend {
    /// The libraries of the options, and the programs in `with`.
    pub(crate) fn other_code(&self, with: &[PathBuf]) -> Result<OtherCode> {
        let mut other = OtherCode::default();
        for path in with {
            other.add(path, self.program(path)?);
        }
        for text in &self.options.contract.libraries {
            self.add_library(text, &mut other).context("--library")?;
        }
        Ok(other)
    }

    fn add_library(&self, text: &str, other: &mut OtherCode) -> Result<()> {
        let path = Path::new(text.strip_prefix('@').unwrap_or(text));
        // A cell in hex or base64 is as bare a word as the name of a contract.
        let named = self.contract_file(path);
        let path = named.as_deref().unwrap_or(path);
        match self.classify(path).filter(|_| named.is_ok()) {
            Some(InputKind::Source) => other.add(path, self.program(path)?),
            Some(InputKind::Artifact) if self.context.locate(path).exists() => {
                let has_map = map_beside(&self.context.locate(path)).exists();
                // A library runs as well without its map.
                match has_map.then(|| self.program(path)) {
                    Some(Ok(program)) => other.add(path, program),
                    Some(Err(error)) => {
                        self.context.warn(explain(&*error));
                        other.cells.push(self.read_boc(path)?);
                    }
                    None => other.cells.push(self.read_boc(path)?),
                }
            }
            _ => other.cells.push(parse_cell_in(self.context.folder(), text)?),
        }
        Ok(())
    }

    /// Warns of each program in `with` whose code did not run.
    pub(crate) fn warn_of_unused(&self, other: &OtherCode, with: &[PathBuf], ran: impl Fn(&str) -> bool) {
        for (path, map) in other.maps.iter().filter(|(path, map)| with.contains(path) && !ran(&map.code_hash)) {
            let (path, hash) = (path.display(), &map.code_hash);
            self.context.warn(format_args!("{path} has hash {hash}, and no code with that hash ran"));
        }
    }
}
