//! The wrapper of a Tolk function.

use std::path::PathBuf;

use super::{CallableError, PARAMETER_SUFFIX, WRAPPER};
use crate::compiler::Source;
use crate::syntax::tolk::{self, Function, Kind};

/// A name with what stands in angle brackets after it: type parameters, or type arguments.
#[derive(PartialEq)]
struct Generic {
    head: String,
    arguments: Vec<String>,
}

/// `name`, `name<int>`, `Point.name` or `Box<int>.name`.
struct Name {
    receiver: Option<Generic>,
    function: Generic,
}

/// The file that declares `function`, and the source of a method with this id that calls it.
pub(super) fn wrapper(sources: &[Source], function: &str, method_id: i64) -> Result<(PathBuf, String), CallableError> {
    let wanted = Name::read(function);
    let own = sources.iter().filter(|source| !source.is_stdlib());
    let files: Vec<_> = own.filter_map(|source| Some((source, tolk::parse(&source.text).ok()?))).collect();
    let mut candidates = Vec::new();
    for (source, tree) in &files {
        for declaration in tree.functions() {
            let declared = Name::of(&declaration, &source.text);
            if declared.heads() == wanted.heads() {
                candidates.push((source, declaration, declared));
            }
        }
    }
    // A method of `Box<int>` goes before the one of every `Box<T>`.
    let best = candidates.into_iter().min_by_key(|(.., declared)| declared.receiver != wanted.receiver);
    let (source, declaration, declared) = best.ok_or_else(|| CallableError::NoFunction(function.into()))?;
    let (parameters, arguments) = (declared.type_arguments(), wanted.type_arguments());
    if parameters.len() != arguments.len() {
        return Err(CallableError::Generic(function.into()));
    }
    let types: Vec<_> = parameters.into_iter().zip(arguments).collect();
    let text = write(&declaration, &source.text, &wanted, &types);
    Ok((source.name.clone().into(), format!("@method_id({method_id})\n{text}")))
}

/// It returns the parameters that the function mutates, and then the function's result.
fn write(declaration: &Function<'_>, source: &str, name: &Name, types: &[(&str, &str)]) -> String {
    let receiver = name.receiver.as_ref().map(Generic::spelled);
    let mut callee = receiver.as_ref().map_or_else(String::new, |receiver| format!("{receiver}."));
    let (mut parameters, mut arguments, mut results) = (Vec::new(), Vec::new(), Vec::new());
    for (index, parameter) in declaration.parameters.iter().enumerate() {
        let declared = parameter.name(source).filter(|name| *name != "_" && name.chars().all(is_in_name));
        let own =
            format!("{}{PARAMETER_SUFFIX}", declared.map_or_else(|| format!("argument{}", index + 1), Into::into));
        let is_mutated = parameter.kind == Kind::Parameter { mutate: true };
        if let (Some("self"), Some(receiver)) = (declared, &receiver) {
            parameters.push(format!("{own}: {receiver}"));
            callee = format!("{own}.");
        } else {
            let ty = parameter.child(1).map_or("", |ty| ty.text(source));
            parameters.push(format!("{own}: {}", substitute(ty, types)));
            arguments.push(if is_mutated { format!("mutate {own}") } else { own.clone() });
        }
        results.extend(is_mutated.then_some(own));
    }

    let call = format!("{callee}{}({})", name.function.spelled(), arguments.join(", "));
    let has_result = match declaration.node.child(3) {
        Some(returns) => !matches!(returns.text(source), "void" | "self" | "never"),
        None => declaration.body.descendants().any(|node| node.kind == Kind::Return && node.child(0).is_some()),
    };
    let body = match (results.join(", "), has_result) {
        (mutated, _) if mutated.is_empty() => format!("return {call};"),
        (mutated, true) => format!("val result = {call};\n    return ({mutated}, result);"),
        (mutated, false) => format!("{call};\n    return ({mutated});"),
    };
    format!("fun {WRAPPER}({}) {{\n    {body}\n}}", parameters.join(", "))
}

/// A type with each type parameter in it replaced by its argument.
fn substitute(ty: &str, types: &[(&str, &str)]) -> String {
    let mut substituted = String::new();
    for piece in ty.split_inclusive(|character| !is_in_name(character)) {
        let word = piece.trim_end_matches(|character| !is_in_name(character));
        match types.iter().find(|(parameter, _)| *parameter == word) {
            // The parentheses keep a union together before a `?`.
            Some((_, argument)) => substituted.extend(["(", argument, ")", &piece[word.len()..]]),
            None => substituted.push_str(piece),
        }
    }
    substituted
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '$')
}

impl Name {
    fn read(text: &str) -> Self {
        match text.rsplit_once('.') {
            Some((receiver, name)) => Self { receiver: Some(Generic::read(receiver)), function: Generic::read(name) },
            None => Self { receiver: None, function: Generic::read(text) },
        }
    }

    fn of(declaration: &Function<'_>, source: &str) -> Self {
        let name = declaration.name.name(source).unwrap_or_default();
        // The tree has no node for the type parameters, which are all that is between the name and the parameters.
        let parameters = declaration.node.child(2).map_or(0, |list| list.range.start);
        let between = source.get(declaration.name.range.end..parameters).unwrap_or_default();
        let arguments = Generic::read(between).arguments;
        let receiver = declaration.receiver.map(|receiver| Generic::read(receiver.text(source)));
        Self { receiver, function: Generic { head: name.to_owned(), arguments } }
    }

    fn heads(&self) -> (Option<&str>, &str) {
        (self.receiver.as_ref().map(|receiver| receiver.head.as_str()), &self.function.head)
    }

    fn type_arguments(&self) -> Vec<&str> {
        self.receiver.iter().chain([&self.function]).flat_map(|part| &part.arguments).map(String::as_str).collect()
    }
}

impl Generic {
    fn read(text: &str) -> Self {
        let text = text.trim();
        let Some((head, list)) = text.strip_suffix('>').and_then(|text| text.split_once('<')) else {
            return Self { head: text.to_owned(), arguments: Vec::new() };
        };
        let mut depth = 0;
        let is_separator = |character| {
            depth += i32::from("<([".contains(character)) - i32::from(">)]".contains(character));
            character == ',' && depth == 0
        };
        // A type parameter may have a default.
        let without_default = |argument: &str| argument.split('=').next().unwrap_or_default().trim().to_owned();
        Self { head: head.trim().to_owned(), arguments: list.split(is_separator).map(without_default).collect() }
    }

    fn spelled(&self) -> String {
        match self.arguments.as_slice() {
            [] => self.head.clone(),
            arguments => format!("{}<{}>", self.head, arguments.join(", ")),
        }
    }
}
