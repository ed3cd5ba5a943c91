//! Listing the code of a program, or that of a recording's executions.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use stackmark_backend::{InputKind, Inspected, Purpose, RunRequest};
use stackmark_map::target::{Code, ExecutionId, Instruction, Session};
use stackmark_map::{Position, SourceMap};
use stackmark_tools::{StackTop, first_stacks, listings_of_interest};

use crate::{Driver, Error};

/// One code, with all that it reaches in libraries and in data.
pub struct Listed {
    /// Its map, or else its listing.
    pub map: Arc<SourceMap>,
    /// The code.
    pub code: Arc<dyn Code>,
    /// Its instructions, or those of the function that was asked for.
    pub instructions: Vec<Instruction>,
    /// Whether it is from a recording.
    pub is_recorded: bool,
    /// If just one execution is selected: the stack that each instruction found the first time that it ran.
    pub stacks: HashMap<Position, StackTop>,
}

impl Driver {
    /// As [`Self::list`], and for a recording each code that the selected executions ran.
    pub fn list_run(&self, request: &RunRequest, function: Option<&str>) -> Result<Vec<Listed>, Error> {
        let classified = self.classify_run(request)?;
        if classified.input.kind != InputKind::Recording {
            if !request.with.is_empty() {
                return Err(Error::Refused("--with is for code that has run; give a library with --library".into()));
            }
            let (Inspected { map, code, .. }, instructions) = self.list(&request.input, function)?;
            return Ok(vec![Listed {
                map,
                code: code.into(),
                instructions,
                is_recorded: false,
                stacks: HashMap::new(),
            }]);
        }

        let session = classified.backend.open(&classified.input, request, Purpose::Measure)?;
        let mut all = self.list_executions(&*session)?;
        if let Some(name) = function {
            all.iter_mut().for_each(|listed| keep_function(&listed.map, name, &mut listed.instructions));
            all.retain(|listed| !listed.instructions.is_empty());
        }
        match function {
            Some(name) if all.is_empty() => Err(no_function(name)),
            None if all.is_empty() => Err(Error::Refused("none of the selected transactions ran any code".into())),
            _ => Ok(all),
        }
    }

    fn list_executions(&self, session: &dyn Session) -> Result<Vec<Listed>, Error> {
        let (listings, count) = (listings_of_interest(session), session.executions().len());
        let (mut all, mut seen) = (Vec::new(), HashSet::new());
        for id in (0..count).map(ExecutionId) {
            let listing = session.listing(id).filter(|own| listings.iter().any(|it| Arc::ptr_eq(it, own)));
            let Some(map) = session.map(id).or(listing) else { continue };
            if !seen.insert(map.code_hash.clone()) {
                continue;
            }
            let stacks = match count == 1 && self.can_trust(session, id)? {
                true => first_stacks(&mut *session.start(id)?)?,
                false => HashMap::new(),
            };
            let code = session.code(id)?;
            all.push(Listed { map, instructions: code.instructions()?, code, is_recorded: true, stacks });
        }
        Ok(all)
    }
}

/// Keeps the instructions of one function, wherever it is inlined.
pub(crate) fn keep_function(map: &SourceMap, name: &str, instructions: &mut Vec<Instruction>) {
    let wanted = map.functions_matching(name);
    instructions.retain(|it| map.source_frames(it.position).iter().any(|frame| wanted.contains(&frame.function)));
}

pub(crate) fn no_function(name: &str) -> Error {
    Error::Refused(format!("no instruction belongs to a function named `{name}`"))
}
