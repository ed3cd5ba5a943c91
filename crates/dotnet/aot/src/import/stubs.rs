//! The routines that have no IL.

use stackmark_cil::Primitive;
use stackmark_codegen::ir::{Access, Binary, Compare, Edge, Exit, Ty};
use stackmark_interop::Convention;

use super::crossing::in_wasm;
use super::intrinsics::Expansion;
use super::{Importer, Item};
use crate::reach::{Analysis, Datum, Routine};
use crate::types::{ELEMENTS, MethodInstance, OBJECT_HEADER, Signature};
use crate::{Error, Result};

/// The method that a routine is or stands for, and the routine's own signature.
pub fn outline(analysis: &Analysis<'_, '_>, routine: Routine) -> Result<(MethodInstance, Signature)> {
    let universe = analysis.universe;
    let method = match routine {
        Routine::Method(method) | Routine::Unboxing(method) | Routine::StaticTarget { method, .. } => method,
        Routine::Export(method) | Routine::ExportBody(method) | Routine::Import(method) => method,
        Routine::Attribute { constructor, .. } => {
            let result = universe.primitive(Primitive::Object)?;
            return Ok((constructor, Signature { this: None, parameters: Vec::new(), result }));
        }
        Routine::Multicast(ty) => universe.method_named(ty, "Invoke", &[])?,
        Routine::Initializer(ty) => universe.method_named(ty, ".cctor", &[])?,
    };
    let mut signature = universe.signature(method)?.clone();
    match routine {
        Routine::StaticTarget { closed: true, .. } => signature.this = Some(signature.parameters.remove(0)),
        Routine::Unboxing(_) | Routine::StaticTarget { .. } => {
            signature.this = Some(universe.primitive(Primitive::Object)?)
        }
        Routine::Export(_) if analysis.boundary.export(method)?.signature.convention == Convention::Loader => {
            signature =
                Signature { this: None, parameters: Vec::new(), result: universe.primitive(Primitive::Boolean)? };
        }
        Routine::ExportBody(_) => {
            signature = Signature { this: None, parameters: Vec::new(), result: universe.primitive(Primitive::Void)? };
        }
        Routine::Export(_) | Routine::Import(_) => signature = in_wasm(universe, &signature)?,
        _ => {}
    }
    Ok((method, signature))
}

impl Importer<'_, '_, '_> {
    pub(super) fn stub(&mut self, routine: Routine) -> Result<()> {
        let mut arguments = self.arguments()?;
        let result = match routine {
            Routine::Method(method) | Routine::StaticTarget { method, closed: true } => {
                self.call_direct(method, arguments)?
            }
            Routine::StaticTarget { method, closed: false } => self.call_direct(method, arguments.split_off(1))?,
            Routine::Unboxing(method) => {
                let object = self.scalar(arguments[0].clone())?;
                arguments[0] = self.offset(object, OBJECT_HEADER).into();
                self.call_direct(method, arguments)?
            }
            Routine::Attribute { constructor, row } => Some(self.make_attribute(constructor, row)?),
            Routine::Multicast(_) => self.invoke_each(arguments)?,
            Routine::Export(method) => self.entry(method, arguments)?,
            Routine::ExportBody(method) => self.export_body(method).map(|()| None)?,
            Routine::Import(_) => return Err(Error::invalid("an import has no body")),
            Routine::Initializer(ty) => {
                let state = self.datum(Ty::I32, Datum::Initialized(ty));
                self.helper("Statics.Initialize", &[], vec![state.into(), Item::Function(self.source), Item::Type(ty)])?
            }
        };
        self.leave_with(result)
    }

    /// Makes the body of a method that is expanded where it is called, for those who hold its address.
    pub(super) fn forward_intrinsic(&mut self, method: MethodInstance) -> Result<bool> {
        let arguments = self.arguments()?;
        let result = match self.fold_intrinsic(method, &arguments)? {
            Some(folded) => Some(folded),
            None => match self.intrinsic(method, &arguments)? {
                Expansion::Done(result) => result,
                Expansion::Call => return Ok(false),
            },
        };
        self.leave_with(result).map(|()| true)
    }

    /// Invokes each delegate in a combined one's list, and gives the last result.
    fn invoke_each(&mut self, mut arguments: Vec<Item>) -> Result<Option<Item>> {
        let this = self.scalar(arguments.first().cloned().ok_or_else(|| Error::invalid("`Invoke` is static"))?)?;
        let list = self.delegate_field(this, "_invocationList").and_then(|item| self.scalar(item))?;
        let count = self.delegate_field(this, "_invocationCount").and_then(|item| self.scalar_as(item, Ty::I32))?;
        let (zero, round, done) = (self.integer(Ty::I32, 0), self.sibling(), self.sibling());
        self.end(Exit::Jump(Edge { to: round, arguments: vec![zero] }));

        self.block = round;
        let index = self.block_parameter(Ty::I32);
        let element = self.scaled(list, index, self.primitive(Primitive::Object)?)?;
        arguments[0] = self.read(Access::Ref, element, ELEMENTS).into();
        let result = self.invoke(&self.signature.clone(), arguments)?;
        let next = self.binary_with(Binary::Add, index, 1);
        let has_more = self.compare(Compare::Lt, next, count);
        self.end(Exit::Branch(has_more, [Edge { to: round, arguments: vec![next] }, done.into()]));
        self.block = done;
        Ok(result)
    }
}
