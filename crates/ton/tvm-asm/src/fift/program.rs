//! The declarations and definitions between `PROGRAM{` and `}END>`.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::code::{Method, Methods, Routine};
use crate::dictionary::Keys;
use crate::error::ErrorKind;

type Result<T = ()> = std::result::Result<T, ErrorKind>;

/// The ids that Fift gives FunC's entry points.
const ENTRY_POINTS: [(&str, i64); 6] = [
    ("main", 0),
    ("recv_internal", 0),
    ("recv_external", -1),
    ("run_ticktock", -2),
    ("split_prepare", -3),
    ("split_install", -4),
];

/// The method id that Fift itself gives to a procedure of this name, if it is one of FunC's entry points.
pub fn entry_point_id(name: &str) -> Option<i64> {
    ENTRY_POINTS.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

/// Fift's name for a method id, if it has one.
pub(crate) fn entry_point_name(id: i64) -> Option<&'static str> {
    ENTRY_POINTS.iter().rev().find(|entry| entry.1 == id).map(|entry| entry.0)
}

#[derive(Default)]
pub(super) struct Program<'a> {
    /// Procedures and globals.
    constants: FxHashMap<&'a str, i64>,
    names: FxHashMap<i64, Arc<str>>,
    /// The procedures that must be defined, with whether each is a method.
    declared: Vec<(i64, bool)>,
    defined: Vec<Method>,
    index_of_defined: FxHashMap<i64, usize>,
    called: FxHashSet<i64>,
    procedure_count: i64,
    global_count: i64,
}

impl<'a> Program<'a> {
    /// The value of a declared name.
    pub fn constant(&self, name: &str) -> Option<i64> {
        self.constants.get(name).copied()
    }

    /// The id of a predefined name, which from now on is that procedure's.
    pub fn entry_point(&mut self, name: &str) -> Option<i64> {
        let &(name, id) = ENTRY_POINTS.iter().find(|entry| entry.0 == name)?;
        self.names.entry(id).or_insert_with(|| name.into());
        Some(id)
    }

    pub fn name(&self, id: i64) -> Option<Arc<str>> {
        self.names.get(&id).cloned()
    }

    fn describe(&self, id: i64) -> String {
        self.name(id).map_or_else(|| format!("procedure {id}"), |name| format!("procedure `{name}`"))
    }

    fn declare(&mut self, name: &'a str, id: i64, is_method: bool) -> Result {
        if Keys::METHODS.raw(id).is_none() {
            return Err(ErrorKind::Procedure(format!("the id of `{name}`, {id}, does not fit in 19 signed bits")));
        }
        self.constants.insert(name, id);
        self.names.insert(id, name.into());
        self.declared.push((id, is_method));
        Ok(())
    }

    /// `NEWPROC`
    pub fn new_procedure(&mut self, name: &'a str) -> Result {
        self.procedure_count += 1;
        self.declare(name, self.procedure_count, false)
    }

    /// `DECLPROC`
    pub fn declare_procedure(&mut self, name: &'a str) -> Result {
        if self.constant(name).or_else(|| self.entry_point(name)).is_some() { Ok(()) } else { self.new_procedure(name) }
    }

    /// `DECLMETHOD`
    pub fn declare_method(&mut self, name: &'a str, id: i64) -> Result {
        match self.constant(name).or_else(|| self.entry_point(name)) {
            Some(old) if old == id => Ok(()),
            Some(old) => Err(ErrorKind::Procedure(format!("`{name}` already has the id {old}, and cannot get {id}"))),
            None => self.declare(name, id, true),
        }
    }

    /// `DECLGLOBVAR`
    pub fn declare_global(&mut self, name: &'a str) -> Result {
        self.global_count += 1;
        self.constants.insert(name, self.global_count);
        Ok(())
    }

    pub fn define(&mut self, id: i64, routine: Routine) -> Result {
        if Keys::METHODS.raw(id).is_none() {
            return Err(ErrorKind::Procedure(format!("the procedure id {id} does not fit in 19 signed bits")));
        } else if self.index_of_defined.insert(id, self.defined.len()).is_some() {
            return Err(ErrorKind::Procedure(format!("{} is defined twice", self.describe(id))));
        }
        self.defined.push(Method { id, name: self.name(id), routine });
        Ok(())
    }

    pub fn routine(&self, id: i64) -> Option<Routine> {
        self.index_of_defined.get(&id).map(|&index| self.defined[index].routine.clone())
    }

    /// A call keeps its target in the dictionary, even one from a procedure that is itself dropped.
    pub fn note_call(&mut self, id: i64) {
        self.called.insert(id);
    }

    pub fn finish(mut self, remove_unused: bool) -> Result<Methods> {
        if !self.index_of_defined.contains_key(&0) {
            return Err(ErrorKind::Procedure("the program has no procedure with id 0 (`main`)".to_owned()));
        }
        let mut unused = FxHashSet::default();
        for &(id, is_method) in &self.declared {
            if !self.index_of_defined.contains_key(&id) {
                return Err(ErrorKind::Procedure(format!("{} is declared but not defined", self.describe(id))));
            } else if is_method {
                self.called.insert(id);
            } else if remove_unused {
                unused.insert(id);
            }
        }
        self.defined.retain(|method| !unused.contains(&method.id) || self.called.contains(&method.id));
        Ok(Methods { keys: Keys::METHODS, methods: self.defined })
    }
}
