//! One program and one map for all the code that a contract runs.
//!
//! A contract can run code that is not in its own tree: a library, a slice that it blesses, a value of a dictionary in
//! its storage. Which code that is shows only in a run, so a contract that can do it is run once beforehand, and each
//! piece of such code becomes a further part of its [`Program`], with units after those of the parts before it.
//!
//! Each part then has a map: that of its source if there is one, or else one whose file is its listing. Joined, they
//! are an ordinary map, so no tool knows of parts.

mod join;
mod listed;

use std::sync::Arc;

use rustc_hash::FxHashSet;
use stackmark_map::{Position, SourceMap};
use stackmark_tvm_asm::limits::MAX_NODES;
use tycho_types::cell::{Cell, HashBytes};
use tycho_vm::OwnedCellSlice;

use self::join::join;
use self::listed::listed;
use super::program::{Program, ProgramError, check_identity};
use crate::{Engine, Invocation, Libraries};

/// The most parts that a program has. Code that makes new code in a loop would have them without end.
const MAX_PARTS: usize = 1024;

/// The map of the source that gives the code with a hash, if there is one.
pub type MapOf<'a> = dyn Fn(&HashBytes) -> Option<Arc<SourceMap>> + 'a;

/// Finds the parts of a program.
pub struct Linker {
    program: Program,
    /// The positions of all rows. It is filled only if the program may run other code.
    listed: FxHashSet<Position>,
}

impl Linker {
    /// Starts with the code's own tree.
    pub fn new(code: &Cell) -> Result<Self, ProgramError> {
        let mut linker = Self { program: Program::new(code)?, listed: FxHashSet::default() };
        if linker.may_run_other_code() {
            linker.listed.extend(linker.program.rows().map(|(position, _)| position));
        }
        Ok(linker)
    }

    /// Whether there can be anything to link. That is so for few contracts.
    pub fn may_run_other_code(&self) -> bool {
        self.program.parts[0].listing.may_run_other_code
    }

    /// Links the code that an invocation of the program runs. What is past the limits stays without a position.
    pub fn link_what_runs(&mut self, invocation: &Invocation) {
        if !self.may_run_other_code() {
            return;
        }
        let mut engine = Engine::with_root(invocation, self.program.code().clone());
        // The first step is the program's own, or else the jump by which the emulator enters a library.
        let mut position = self.program.locate(&mut engine.vm.code, None);
        while engine.step().is_some() && engine.exit_code().is_none() {
            position = self.program.locate(&mut engine.vm.code, position);
            if position.is_none_or(|position| !self.listed.contains(&position)) {
                if !self.link(&engine.vm.code) {
                    return;
                }
                position = self.program.locate(&mut engine.vm.code, None);
            }
        }
    }

    /// Links each of these libraries that the code refers to, itself or through another, whether or not it runs.
    pub fn link_libraries(&mut self, libraries: &Libraries) {
        let mut next = 0;
        while let Some(part) = self.program.parts.get(next).cloned() {
            for library in part.tree.nodes().filter_map(|node| libraries.resolve(part.tree.cell(node))) {
                self.link(&OwnedCellSlice::new_allow_exotic(library.clone()));
            }
            next += 1;
        }
    }

    /// The program as far as it is linked.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The program, which has no map yet.
    pub fn finish(self) -> Program {
        self.program
    }

    /// Tells whether the code was within the limits.
    fn link(&mut self, code: &OwnedCellSlice) -> bool {
        if self.program.parts.len() >= MAX_PARTS || self.program.unit_count() >= MAX_NODES {
            return false;
        }
        let Ok(part) = self.program.link(code) else { return false };
        self.listed.extend(part.rows().map(|(position, _)| position));
        true
    }
}

impl Program {
    /// The hashes of the parts that a source could give: its own code, and each other that is a whole cell.
    pub fn code_hashes(&self) -> impl Iterator<Item = &HashBytes> {
        self.parts.iter().filter_map(|part| part.code_hash())
    }

    /// One map for all of its parts. Its own code has the map `own`, and a part without a map has its listing.
    pub fn linked_map(&self, own: Option<Arc<SourceMap>>, map_of: &MapOf<'_>) -> Result<Arc<SourceMap>, ProgramError> {
        if let (Some(own), [_]) = (&own, self.parts.as_slice()) {
            return Ok(own.clone());
        }
        let others = self.parts[1..].iter().map(|part| map_of(part.code_hash()?));
        let maps: Vec<_> = std::iter::once(own).chain(others).collect();
        // A stub has no methods, and only leads into code that has. Users mean that code when they speak of it.
        let is_stub = maps[0].is_none() && self.parts[0].listing.methods.is_empty() && maps.iter().any(Option::is_some);
        let main = if is_stub { maps.iter().position(Option::is_some).unwrap_or(0) } else { 0 };

        let mut parts = Vec::new();
        for (part, map) in self.parts.iter().zip(maps) {
            let tables = match map {
                Some(map) => check_identity(part.tree.root(), &map).map(|()| SourceMap::clone(&map).into_tables())?,
                None => listed(part),
            };
            parts.push((part.first_unit, tables));
        }
        if is_stub {
            // Every call of a function passes through it again, so steps pass over it as over the standard library.
            parts[0].1.files.iter_mut().for_each(|listing| listing.library = true);
        }
        parts.swap(0, main);
        let mut tables = join(parts);
        tables.code_hash = self.code().repr_hash().to_string();
        Ok(Arc::new(SourceMap::new(tables)?))
    }
}
