//! Which objects may be seen as which types (ECMA-335 I.8.7). Run-time casts read tables made from this.

use stackmark_cil::Primitive;

use super::{Category, Form, TypeId, Universe};
use crate::Result;

/// Variance can ask the same question again, and the runtime's answer is then no.
const MAX_VARIANCE_DEPTH: u32 = 16;

impl Universe<'_> {
    /// Whether an object of class `from`, a box included, is also a `to`.
    pub fn is_assignable(&self, from: TypeId, to: TypeId) -> Result<bool> {
        self.assignable(from, to, 0)
    }

    fn assignable(&self, from: TypeId, to: TypeId, depth: u32) -> Result<bool> {
        if from == to {
            return Ok(true);
        }
        match (&self[from].form, &self[to].form, self[to].category) {
            _ if depth == MAX_VARIANCE_DEPTH => Ok(false),
            (Form::Vector(from), Form::Vector(to), _) => self.elements_match(*from, *to, depth),
            (Form::Array(from, rank), Form::Array(to, other), _) if rank == other => {
                self.elements_match(*from, *to, depth)
            }
            (_, _, Category::Interface) => {
                for &interface in self.interfaces(from)?.iter().chain([&from]) {
                    if self.varies(from, interface, to, depth)? {
                        return Ok(true);
                    }
                }
                Ok(false)
            }
            (_, _, Category::Class) if self[from].category == Category::Interface => {
                Ok(to == self.primitive(Primitive::Object)?)
            }
            (_, _, Category::Class) => {
                Ok(self.lineage(from)?.any(|base| base == to) || self.varies(from, from, to, depth)?)
            }
            _ => Ok(false),
        }
    }

    /// Whether `from`, which `class` is or implements, is a `to` by the variance of their common definition.
    pub(super) fn varies(&self, class: TypeId, from: TypeId, to: TypeId, depth: u32) -> Result<bool> {
        let (from, to) = (&self[from], &self[to]);
        let Some(def) = from.def().filter(|&def| to.def() == Some(def)) else { return Ok(false) };
        if from.arguments().len() != to.arguments().len() {
            return Ok(false);
        }
        for ((&from, &to), way) in from.arguments().iter().zip(to.arguments()).zip(&self.definition(def)?.variance) {
            let matches = match way {
                _ if from == to => true,
                _ if self[class].category == Category::Array => self.elements_match(from, to, depth)?,
                1 => self[from].is_reference() && self.assignable(from, to, depth + 1)?,
                2 => self[to].is_reference() && self.assignable(to, from, depth + 1)?,
                _ => false,
            };
            if !matches {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn elements_match(&self, from: TypeId, to: TypeId, depth: u32) -> Result<bool> {
        if self[from].is_reference() {
            return self.assignable(from, to, depth + 1);
        }
        let signless = |ty| -> Result<_> {
            use Primitive::*;
            Ok(match self[self.underlying(ty)?].category {
                Category::Primitive(Byte) => Some(SByte),
                Category::Primitive(UInt16) => Some(Int16),
                Category::Primitive(UInt32) => Some(Int32),
                Category::Primitive(UInt64) => Some(Int64),
                Category::Primitive(UIntPtr) => Some(IntPtr),
                Category::Primitive(primitive) => Some(primitive),
                _ => None,
            })
        };
        Ok(signless(from)?.is_some() && signless(from)? == signless(to)?)
    }
}
