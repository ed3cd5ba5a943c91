//! The names of types and methods, as C# writes them.

use crate::{Error, Metadata, Primitive, Result, Table, Token, Type, rows};

/// Bounds the walk outwards from a nested type, which a corrupt table can make circular.
const MAX_NESTING: usize = 64;

/// Finds the metadata that a precompiled image means by a module index.
pub type Modules<'m> = &'m dyn Fn(u32) -> Option<&'m Metadata<'m>>;

/// Spells types in one context: a module, and what stands for each type parameter.
#[derive(Clone, Copy)]
pub struct Namer<'m> {
    /// The metadata whose tokens the types hold.
    pub metadata: &'m Metadata<'m>,
    /// The text for each type parameter of the enclosing type.
    pub type_arguments: &'m [String],
    /// The text for each type parameter of the method.
    pub method_arguments: &'m [String],
    /// Resolves [`Type::InModule`]. A type of a module that it does not find is spelled by its token.
    pub modules: Modules<'m>,
}

impl<'m> Namer<'m> {
    /// A context without type arguments or other modules.
    pub fn new(metadata: &'m Metadata<'m>) -> Self {
        Self { metadata, type_arguments: &[], method_arguments: &[], modules: &|_| None }
    }

    /// Such as `System.Collections.Generic.List<int[]>`.
    pub fn name(&self, ty: &Type) -> Result<String> {
        self.name_in(Ok(self.metadata), ty, &[])
    }

    /// The name of each type.
    pub fn names(&self, types: &[Type]) -> Result<Vec<String>> {
        types.iter().map(|ty| self.name(ty)).collect()
    }

    /// `module` holds the token of `ty` itself, or is the index of a module that was not found.
    fn name_in(&self, module: Result<&Metadata<'_>, u32>, ty: &Type, arguments: &[String]) -> Result<String> {
        let inner = |ty| self.name_in(module, ty, &[]);
        let parameter = |arguments: &[String], index: u32, sigil| {
            arguments.get(index as usize).cloned().unwrap_or_else(|| format!("{sigil}{index}"))
        };
        Ok(match ty {
            Type::Primitive(primitive) => primitive.keyword().into(),
            Type::Class(token) | Type::ValueType(token) => match module {
                Ok(metadata) => metadata.type_name(*token, arguments)?,
                Err(index) => with_arguments(format!("[module {index}]{token}"), arguments),
            },
            // A module override covers the generic type and not its arguments.
            Type::Instance(generic, arguments) => self.name_in(module, generic, &self.names(arguments)?)?,
            Type::TypeParameter(index) => parameter(self.type_arguments, *index, "!"),
            Type::MethodParameter(index) => parameter(self.method_arguments, *index, "!!"),
            Type::Pointer(pointee) => inner(pointee)? + "*",
            Type::ByRef(referent) => format!("ref {}", inner(referent)?),
            Type::Vector(element) => inner(element)? + "[]",
            Type::Array(element, shape) if shape.rank == 1 => inner(element)? + "[*]",
            Type::Array(element, shape) => {
                format!("{}[{}]", inner(element)?, ",".repeat(shape.rank.saturating_sub(1) as usize))
            }
            Type::FunctionPointer(signature) => {
                let types = signature.parameters.iter().chain([&signature.result]);
                with_arguments("delegate*".into(), &types.map(inner).collect::<Result<Vec<_>>>()?)
            }
            Type::Modified { inner: ty, .. } | Type::Pinned(ty) => inner(ty)?,
            Type::Canon => "__Canon".into(),
            Type::InModule(index, ty) => self.name_in((self.modules)(*index).ok_or(*index), ty, arguments)?,
        })
    }
}

/// `name<a, b>`, or `name` where there are no arguments.
pub fn with_arguments(name: String, arguments: &[String]) -> String {
    if arguments.is_empty() { name } else { format!("{name}<{}>", arguments.join(", ")) }
}

impl<'a> Metadata<'a> {
    /// The namespace and the name of a `TypeDef` or `TypeRef`, as they are stored.
    pub fn type_name_parts(&self, token: Token) -> Result<(&'a str, &'a str)> {
        let (namespace, name) = if token.is(Table::TypeRef) {
            self.get::<rows::TypeRef>(token).map(|row| (row.namespace, row.name))?
        } else {
            self.get::<rows::TypeDef>(token).map(|row| (row.namespace, row.name))?
        };
        Ok((self.string(namespace)?, self.string(name)?))
    }

    /// The full name of a `TypeDef` or `TypeRef`. Each level of nesting takes as many `arguments` as its name
    /// declares, as in `Dictionary<int, string>.Enumerator`.
    pub fn type_name(&self, token: Token, mut arguments: &[String]) -> Result<String> {
        let mut levels = vec![self.type_name_parts(token)?];
        let mut outermost = token;
        while let Some(enclosing) = self.enclosing_type(outermost)? {
            if levels.len() == MAX_NESTING {
                return Err(Error::Malformed { what: "metadata", why: "a type is nested in itself" });
            }
            levels.push(self.type_name_parts(enclosing)?);
            outermost = enclosing;
        }
        if let [("System", name)] = levels[..]
            && let Some(primitive) = Primitive::from_name(name)
        {
            return Ok(primitive.keyword().into());
        }

        let mut text = String::new();
        for (namespace, name) in levels.into_iter().rev() {
            let declared = name.rsplit_once('`').and_then(|(name, arity)| Some((name, arity.parse::<usize>().ok()?)));
            let (name, arity) = declared.filter(|_| !arguments.is_empty()).unwrap_or((name, 0));
            for part in [namespace, name].into_iter().filter(|part| !part.is_empty()) {
                if !text.is_empty() {
                    text.push('.');
                }
                text.push_str(part);
            }
            let (own, rest) = arguments.split_at(arity.min(arguments.len()));
            text = with_arguments(text, own);
            arguments = rest;
        }
        Ok(with_arguments(text, arguments))
    }
}
