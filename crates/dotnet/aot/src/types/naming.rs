//! Types and methods as C# spells them, and as ReadyToRun's tables do.

use stackmark_cil::{ArrayShape, Primitive, Type, with_arguments};
use stackmark_r2r::{MethodReference, ModuleIndex};

use super::{AssemblyId, Category, Form, MethodInstance, TypeId, Universe};

impl AssemblyId {
    /// Its number in a module's tables, whose components are the loaded assemblies in order.
    fn module(self) -> ModuleIndex {
        ModuleIndex::of_component(self.0)
    }
}

impl Universe<'_> {
    pub fn type_name(&self, ty: TypeId) -> String {
        match &self[ty].form {
            Form::Named(_, arguments) if self[ty].category == Category::Nullable && arguments.len() == 1 => {
                format!("{}?", self.type_name(arguments[0]))
            }
            Form::Named(def, arguments) => {
                let name = self[def.assembly].metadata.type_name(def.token, &self.type_names(arguments));
                name.unwrap_or_else(|_| self.definition_name(ty).into())
            }
            Form::Vector(element) => format!("{}[]", self.type_name(*element)),
            Form::Array(element, rank) => {
                format!("{}[{}]", self.type_name(*element), ",".repeat(rank.saturating_sub(1) as usize))
            }
            Form::Pointer(target) => format!("{}*", self.type_name(*target)),
            Form::ByRef(target) => format!("ref {}", self.type_name(*target)),
            Form::TypeParameter(index) => format!("!{index}"),
            Form::MethodParameter(index) => format!("!!{index}"),
        }
    }

    fn type_names(&self, types: &[TypeId]) -> Vec<String> {
        types.iter().map(|&ty| self.type_name(ty)).collect()
    }

    /// `Namespace.Type<int>.Method<string>`.
    pub fn method_name(&self, method: MethodInstance) -> String {
        let info = &self[method];
        with_arguments(format!("{}.{}", self.type_name(info.owner), info.name), &self.type_names(&info.arguments))
    }

    /// The name without any type arguments, which stays short however deep they nest.
    pub fn generic_name(&self, method: MethodInstance) -> String {
        format!("{}.{}", self.definition_name(self[method].owner), self[method].name)
    }

    /// How the entry-point tables name a method.
    pub fn entry_point(&self, method: MethodInstance) -> (ModuleIndex, MethodReference) {
        let info = &self[method];
        let (home, mut reference) = (info.def.assembly, MethodReference::new(info.def.token));
        if !info.arguments.is_empty() || !self[info.owner].arguments().is_empty() {
            reference.module = Some(home.module());
            reference.owner = Some(self.spell(info.owner, home));
            reference.arguments = info.arguments.iter().map(|&ty| self.spell(ty, home)).collect();
        }
        (home.module(), reference)
    }

    fn spell(&self, ty: TypeId, home: AssemblyId) -> Type {
        let inner = |ty: &TypeId| Box::new(self.spell(*ty, home));
        match &self[ty].form {
            Form::Named(def, arguments) => {
                let core =
                    self.definition_name(ty).strip_prefix("System.").filter(|_| def.assembly == AssemblyId::CORE);
                if let Some(primitive) = core.and_then(Primitive::from_name) {
                    return Type::Primitive(primitive);
                }
                let mut spelled =
                    if self[ty].is_value_type() { Type::ValueType(def.token) } else { Type::Class(def.token) };
                if !arguments.is_empty() {
                    spelled = Type::Instance(spelled.into(), arguments.iter().map(|ty| *inner(ty)).collect());
                }
                if def.assembly == home { spelled } else { Type::InModule(def.assembly.module().0, spelled.into()) }
            }
            Form::Vector(element) => Type::Vector(inner(element)),
            Form::Array(element, rank) => Type::Array(
                inner(element),
                ArrayShape { rank: *rank, sizes: Vec::new(), lower_bounds: Vec::new() }.into(),
            ),
            Form::Pointer(target) => Type::Pointer(inner(target)),
            Form::ByRef(target) => Type::ByRef(inner(target)),
            Form::TypeParameter(index) => Type::TypeParameter(*index),
            Form::MethodParameter(index) => Type::MethodParameter(*index),
        }
    }
}
