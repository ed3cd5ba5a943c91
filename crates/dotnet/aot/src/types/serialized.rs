//! Types by the names that custom attributes hold, as in ``Ns.Outer+Inner`1[[System.Int32, System.Runtime]][], App``.

use super::{AssemblyId, Form, TypeId, Universe};
use crate::{Error, Result};

/// No compiler writes a longer name, and each level of one takes a call.
const MAX_LENGTH: usize = 4096;

impl Universe<'_> {
    /// A name without an assembly is of `home`, or else of the core library.
    pub fn type_named(&self, home: AssemblyId, text: &str) -> Result<TypeId> {
        if text.len() > MAX_LENGTH {
            return Err(Error::invalid("a type's name is too long"));
        }
        let parts = outside_brackets(text);
        let assembly = parts.get(1).map(|name| self.assembly_named(home, name.trim())).transpose()?;
        self.type_in(home, assembly, parts[0].trim())
    }

    fn type_in(&self, home: AssemblyId, assembly: Option<AssemblyId>, name: &str) -> Result<TypeId> {
        if let Some(pointee) = name.strip_suffix('*') {
            return self.intern(Form::Pointer(self.type_in(home, assembly, pointee)?));
        }
        if let Some((element, commas)) = name.strip_suffix(']').and_then(|name| name.rsplit_once('['))
            && commas.bytes().all(|byte| byte == b',')
        {
            let element = self.type_in(home, assembly, element)?;
            let rank = commas.len() as u32 + 1;
            return self.intern(if rank == 1 { Form::Vector(element) } else { Form::Array(element, rank) });
        }

        let (name, list) = name.strip_suffix(']').and_then(|name| name.split_once('[')).unwrap_or((name, ""));
        let mut arguments = Vec::new();
        for argument in outside_brackets(list).into_iter().filter(|argument| !argument.is_empty()) {
            let bracketed = argument.strip_prefix('[').and_then(|argument| argument.strip_suffix(']'));
            arguments.push(self.type_named(home, bracketed.unwrap_or(argument))?);
        }
        let def = match assembly {
            Some(assembly) => self.find_nested(assembly, name)?,
            None => self.find_nested(home, name).or_else(|_| self.find_nested(AssemblyId::CORE, name))?,
        };
        if !arguments.is_empty() && arguments.len() != self.definition(def)?.variance.len() {
            return Err(Error::invalid("a type has the wrong number of type arguments"));
        }
        self.intern(Form::Named(def, arguments))
    }
}

/// Splits at the commas that are in no brackets.
fn outside_brackets(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |character: char| {
        depth += i32::from(character == '[') - i32::from(character == ']');
        character == ',' && depth == 0
    };
    text.split(is_separator).collect()
}
