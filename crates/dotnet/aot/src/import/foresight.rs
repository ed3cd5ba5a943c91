//! What a call of the class library by the user's code will need, as far as the call itself shows.
//!
//! Most of what is unsupported is found when its method is reached. Some methods work for one argument and throw for
//! another, though, and the class library calls them in nearly every program. Those are judged here, at the user's call.

use stackmark_cil::Primitive;

use super::{Importer, Item};
use crate::Result;
use crate::reach::Need;
use crate::types::{Category, MethodInstance, TypeId};

/// The class library's methods that turn an exception into text with its stack trace.
const PRINTING: [&str; 8] =
    ["get_StackTrace", "ToString", "Write", "WriteLine", "Append", "AppendFormatted", "Concat", "Format"];

/// The methods that read custom attributes.
const ATTRIBUTE_QUERIES: [&str; 3] = ["GetCustomAttribute", "GetCustomAttributes", "IsDefined"];

/// What the overlay's `DelegateMethod` cannot answer, besides the queries of attributes.
const UNDESCRIBED_OF_METHOD: [&str; 9] = [
    "get_ReturnType",
    "get_IsGenericMethod",
    "get_MethodHandle",
    "get_ReturnTypeCustomAttributes",
    "get_MethodImplementationFlags",
    "GetMethodImplementationFlags",
    "GetBaseDefinition",
    "GetParameters",
    "Invoke",
];

impl Importer<'_, '_, '_> {
    /// Prepares for a call, or warns of it.
    pub(super) fn foresee(&mut self, method: MethodInstance, arguments: &[Item]) -> Result<()> {
        let info = &self.universe[method];
        if PRINTING.contains(&info.name) && self.has_argument_of("System.Exception", arguments)? {
            self.analysis.keep_stack_traces()?;
        }
        if ATTRIBUTE_QUERIES.contains(&info.name) && self.asks_for_any_attribute(method, arguments)? {
            self.analysis.virtuals.needs.insert(Need::AllAttributes);
        }
        if let Some(thrower) = self.certain_failure(method, arguments)? {
            self.helper(thrower, &[], Vec::new())?;
        } else if let Some(feature) = self.possible_failure(method, arguments)? {
            self.analysis.note_doubtful_call(method, feature);
        }
        Ok(())
    }

    /// If this call cannot succeed, the overlay's method that throws before it, and so gives the warning.
    fn certain_failure(&self, method: MethodInstance, arguments: &[Item]) -> Result<Option<&'static str>> {
        let (universe, info) = (self.universe, &self.universe[method]);
        Ok(match (universe.definition_name(info.owner), info.name, arguments) {
            ("System.Type", "GetField" | "GetFields" | "GetMember", &[Item::Type(ty), ..]) => {
                (universe[ty].category != Category::Enum).then_some("ReflectedMembers.Find")
            }
            ("System.Text.Json.JsonSerializer", ..) => {
                let is_options = |ty| universe.definition_name(ty) == "System.Text.Json.JsonSerializerOptions";
                let mut parameters = universe.signature(method)?.parameters.iter().zip(arguments);
                parameters
                    .any(|(&ty, argument)| is_options(ty) && *argument == Item::NULL)
                    .then_some("ReflectedJson.Find")
            }
            _ => None,
        })
    }

    /// The feature that this call may need, depending on what its arguments turn out to be.
    fn possible_failure(&self, method: MethodInstance, arguments: &[Item]) -> Result<Option<&'static str>> {
        let (universe, info) = (self.universe, &self.universe[method]);
        let owner = universe.definition_name(info.owner);
        if let Some(algorithm) = owner.strip_prefix("System.Security.Cryptography.") {
            let is_sha3 = [algorithm, info.name].iter().any(|name| name.contains("SHA3_"));
            return Ok((is_sha3 && info.name != "get_IsSupported").then_some("cryptography"));
        }
        let may_fail = match (owner, info.name, arguments) {
            ("System.Type", "GetField" | "GetFields" | "GetMember", [Item::Value(..), ..]) => !self.handles_enums()?,
            ("System.Type", "GetGenericArguments" | "GetInterfaces", &[Item::Type(ty)]) => {
                universe.is_generic_definition(ty)
            }
            ("System.Type", "get_BaseType", &[Item::Type(ty)]) => {
                let is_class = universe[ty].category != Category::Interface;
                is_class && universe.is_generic_definition(ty) && universe.base_of_definition(ty)?.is_none()
            }
            // The module gets a vector of a type that is known here.
            ("System.Array", "CreateInstance", [Item::Type(_), _]) => {
                universe.signature(method)?.parameters[1] != self.primitive(Primitive::Int32)?
            }
            ("System.Array", "CreateInstance", _) | ("System.Reflection.FieldInfo", "get_FieldHandle", _) => true,
            ("System.Object" | "System.Attribute", "Equals" | "Match", _) => {
                self.has_argument_of("System.Attribute", arguments)?
            }
            (_, name, _) if UNDESCRIBED_OF_METHOD.contains(&name) => owner.starts_with("System.Reflection.Method"),
            (_, name, _) if ATTRIBUTE_QUERIES.contains(&name) => {
                self.has_argument_of("System.Reflection.MethodBase", arguments)?
            }
            _ => false,
        };
        Ok(may_fail.then_some("reflection"))
    }

    /// Whether an argument is declared as this class of the core library, or as one that derives from it.
    fn has_argument_of(&self, class: &str, arguments: &[Item]) -> Result<bool> {
        let class = self.universe.core(class, &[])?;
        for argument in arguments {
            if let Item::Value(_, Some(ty)) = *argument
                && self.universe.is_assignable(ty, class)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether a query names `Attribute` or `object` as the class that it wants.
    fn asks_for_any_attribute(&self, method: MethodInstance, arguments: &[Item]) -> Result<bool> {
        let of_all = [self.universe.core("System.Attribute", &[])?, self.primitive(Primitive::Object)?];
        let is_named =
            |ty: &TypeId| arguments.contains(&Item::Type(*ty)) || self.universe[method].arguments.contains(ty);
        Ok(of_all.iter().any(is_named))
    }

    /// Whether the calling method has an enum as a variable or a type argument. `value.GetType().GetField(name)` is
    /// then the usual way to a member's attributes, which works.
    fn handles_enums(&self) -> Result<bool> {
        let (universe, caller) = (self.universe, &self.universe[self.source]);
        let any_enum = universe.core("System.Enum", &[])?;
        let type_arguments = caller.arguments.iter().chain(universe[caller.owner].arguments()).copied();
        let mut types = self.homes.iter().map(|home| home.ty).chain(type_arguments);
        Ok(types.any(|ty| ty == any_enum || universe[ty].category == Category::Enum))
    }
}
