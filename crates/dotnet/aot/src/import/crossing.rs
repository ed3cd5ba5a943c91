//! The stubs of exports and imports. The overlay's `Boundary` does their work, value by value.

use stackmark_cil::Primitive;
use stackmark_codegen::ir::{Callee, Compare, Op, Ty, Unary};
use stackmark_interop::{Convention, Type, TypeKind};

use super::{Importer, Item};
use crate::Result;
use crate::boundary::{Imported, refused_import};
use crate::reach::Routine;
use crate::types::{AssemblyId, Category, MethodInstance, Repr, Signature, TypeId, Universe};

/// The signature that a plain export or import has in wasm, where a pointer is 32 bits wide and so is a `bool`.
pub(super) fn in_wasm(universe: &Universe<'_>, signature: &Signature) -> Result<Signature> {
    let crossing = |&ty: &TypeId| match universe[universe.underlying(ty)?].category {
        Category::Primitive(Primitive::Void | Primitive::Int64 | Primitive::UInt64) => Ok(ty),
        Category::Primitive(Primitive::Single | Primitive::Double) => Ok(ty),
        _ => universe.primitive(Primitive::Int32),
    };
    let parameters = signature.parameters.iter().map(crossing).collect::<Result<_>>()?;
    Ok(Signature { this: None, parameters, result: crossing(&signature.result)? })
}

impl Importer<'_, '_, '_> {
    /// What the host calls. For the loader it tells whether an exception has left the method.
    pub(super) fn entry(&mut self, method: MethodInstance, arguments: Vec<Item>) -> Result<Option<Item>> {
        let crossing = self.analysis.boundary.export(method)?.signature.clone();
        if crossing.convention == Convention::Loader {
            let body = self.routine_address(Routine::ExportBody(method));
            return self.helper("Boundary.RunExport", &[], vec![body.into()]);
        }
        self.helper("Boundary.Prepare", &[], Vec::new())?;
        self.initialize_library()?;
        let mut converted = Vec::new();
        let types = &self.universe.signature(method)?.parameters;
        for ((argument, &ty), parameter) in arguments.into_iter().zip(types).zip(&crossing.parameters) {
            converted.push(self.of_wasm(argument, ty, parameter.ty.kind)?);
        }
        self.call_direct(method, converted)
    }

    /// Takes the arguments from the loader, calls the method, and gives its result.
    pub(super) fn export_body(&mut self, method: MethodInstance) -> Result<()> {
        let crossing = self.analysis.boundary.export(method)?.signature.clone();
        let signature = self.universe.signature(method)?;
        let (result, result_type) = if self.analysis.boundary.main == Some(method) {
            (Some(self.run_main()?), self.primitive(Primitive::Int32)?)
        } else {
            let mut arguments = Vec::new();
            for (&ty, parameter) in signature.parameters.iter().zip(&crossing.parameters) {
                arguments.push(self.take(ty, parameter.ty)?);
            }
            // The initializer may call imports, so it comes after the arguments.
            self.initialize_library()?;
            (self.call_direct(method, arguments)?, signature.result)
        };
        match result.zip(crossing.result) {
            Some((result, crossing)) => self.give_all(vec![(result, result_type, crossing)]),
            None => Ok(()),
        }
    }

    /// The body of a method that stands for a function of the host's.
    pub(super) fn call_host(&mut self, method: MethodInstance, imported: &Imported) -> Result<()> {
        let (Imported::Loader(import, _) | Imported::Plain(import)) = imported;
        let index = self.analysis.boundary.use_import(import);
        let index = index.map_err(|why| refused_import(self.universe, method, why))?;
        let (signature, arguments) = (self.signature.clone(), self.arguments()?);
        let result = if let &Imported::Loader(_, exception) = imported {
            let typed = arguments.into_iter().zip(signature.parameters).zip(&import.signature.parameters);
            self.give_all(typed.map(|((item, ty), parameter)| (item, ty, parameter.ty)).collect())?;
            self.helper("Boundary.CallImport", &[exception], vec![Item::int(index.unwrap_or_default() as i64)])?;
            import.signature.result.map(|crossing| self.take(signature.result, crossing)).transpose()?
        } else {
            let stack_pointer = self.emit(Ty::I32, Op::StackPointer);
            let outer = self.helper_value("Boundary.EnterHost", &[], vec![stack_pointer.into()])?;
            let callee = Callee::Direct(self.analysis.routine(Routine::Import(method)));
            let result = self.call(callee, &in_wasm(self.universe, &signature)?, arguments)?;
            self.helper("Boundary.LeaveHost", &[], vec![outer])?;
            match result.zip(import.signature.result) {
                Some((result, crossing)) => Some(self.of_wasm(result, signature.result, crossing.kind)?),
                None => None,
            }
        };
        self.leave_with(result)
    }

    /// Runs the main assembly's module initializer, unless that only registers the exports with Mono.
    fn initialize_library(&mut self) -> Result<()> {
        if self.analysis.boundary.has_initializer {
            self.initialize(self.universe.module_type(AssemblyId::MAIN)?)?;
        }
        Ok(())
    }

    /// A host may pass any 32 bits for a narrower type.
    fn of_wasm(&mut self, item: Item, ty: TypeId, kind: TypeKind) -> Result<Item> {
        let value = self.scalar(item)?;
        let is_wide = matches!(self.universe.repr(ty)?, Repr::Scalar(access) if access.ty() == Ty::I64);
        Ok(match kind {
            TypeKind::Bool => self.compare_with(Compare::Ne, value, 0).into(),
            TypeKind::UInt if is_wide => self.emit(Ty::I64, Op::Unary(Unary::ConvertUnsigned, value)).into(),
            _ => {
                let place = self.spill(value.into(), ty)?;
                self.load(place, 0, ty)?
            }
        })
    }

    /// The end of the name of the helper for a type, its type arguments, and its last arguments.
    fn helper_for(&self, ty: TypeId, Type { kind, nullable }: Type) -> (&'static str, Vec<TypeId>, Vec<Item>) {
        let is_big = vec![Item::int(kind.is_big())];
        match kind {
            TypeKind::String => ("String", Vec::new(), Vec::new()),
            TypeKind::Bytes | TypeKind::Ints | TypeKind::Doubles => {
                ("Array", Vec::from_iter(self.universe[ty].element()), Vec::new())
            }
            _ if nullable => ("Nullable", self.universe[ty].arguments().to_vec(), is_big),
            _ => ("", vec![ty], is_big),
        }
    }

    fn take(&mut self, ty: TypeId, crossing: Type) -> Result<Item> {
        let (name, types, arguments) = self.helper_for(ty, crossing);
        self.helper_value(&format!("Boundary.Take{name}"), &types, arguments)
    }

    /// Nothing between the first value and the loader's use of them may throw or collect.
    fn give_all(&mut self, values: Vec<(Item, TypeId, Type)>) -> Result<()> {
        for (item, ty, _) in values.iter().filter(|(_, _, crossing)| crossing.kind == TypeKind::SafeLong) {
            self.helper("Boundary.CheckSafe", &[*ty], vec![item.clone()])?;
        }
        for (item, ty, crossing) in values {
            let (name, types, more) = self.helper_for(ty, crossing);
            self.helper(&format!("Boundary.Give{name}"), &types, [vec![item], more].concat())?;
        }
        Ok(())
    }
}
