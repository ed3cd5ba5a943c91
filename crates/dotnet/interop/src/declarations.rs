//! The TypeScript declarations of a loader.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::Value;

use crate::{Convention, GENERATED, Interface, Signature, Type, TypeKind};

/// What is the same for every library. It uses the types `Exports` and `Imports`, and has a blank for `load`'s parameter.
const FIXED: &str = include_str!("../js/loader.d.txt");

/// The words that C# allows as a parameter's name, if only with `@`, and JavaScript does not.
const RESERVED: &str = "arguments await break case catch class const continue debugger default delete do else enum eval \
    export extends false finally for function if implements import in instanceof interface let new null package private \
    protected public return static super switch this throw true try typeof var void while with yield";

/// An object's type.
#[derive(Default)]
struct Members<'a> {
    functions: BTreeMap<&'a str, String>,
    objects: BTreeMap<&'a str, Members<'a>>,
}

/// Which way a value goes.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    ToCSharp,
    FromCSharp,
}

/// The contents of `NAME.d.ts`.
pub fn declarations(interface: &Interface) -> String {
    let (mut exports, mut imports) = (Members::default(), Members::default());
    for export in &interface.exports {
        exports.add(export.name.split('.'), function(&export.signature, Way::ToCSharp, Way::FromCSharp));
    }
    for import in &interface.imports {
        let Some(module) = &import.module else { continue };
        let path: Vec<&str> = match import.signature.convention {
            Convention::Loader => import.name.split('.').collect(),
            Convention::Plain => vec![&import.name],
        };
        let function = function(&import.signature, Way::FromCSharp, Way::ToCSharp);
        imports.add([module.as_str()].into_iter().chain(path), function);
    }

    let mut text = format!("{GENERATED} The next build replaces this file.\n\n");
    text += "/** The library's methods, by namespace and class. */\nexport interface Exports ";
    exports.write(&mut text, 0);
    text += "\n\n/** The functions that the library calls, by module. */\nexport interface Imports ";
    imports.write(&mut text, 0);
    let options =
        if imports.objects.is_empty() { "options?: Options" } else { "options: Options & { imports: Imports }" };
    text + "\n\n" + &FIXED.replace("OPTIONS", options)
}

impl<'a> Members<'a> {
    fn add(&mut self, path: impl Iterator<Item = &'a str>, function: String) {
        let mut path: Vec<_> = path.collect();
        let name = path.pop().unwrap_or_default();
        let owner = path.into_iter().fold(self, |members, name| members.objects.entry(name).or_default());
        // One function of the host's may be imported with several signatures, and must then have them all.
        let ty = owner.functions.entry(name).or_default();
        *ty = if ty.is_empty() { function } else { format!("({ty}) & ({function})") };
    }

    fn write(&self, text: &mut String, depth: usize) {
        let indent = "  ".repeat(depth);
        *text += "{\n";
        for (name, function) in &self.functions {
            let _ = writeln!(text, "{indent}  {}: {function};", property(name));
        }
        for (name, members) in &self.objects {
            let _ = write!(text, "{indent}  {}: ", property(name));
            members.write(text, depth + 1);
            *text += ";\n";
        }
        let _ = write!(text, "{indent}}}");
    }
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|character| character.is_alphabetic() || character.is_ascii_digit() || character == '_')
}

fn property(name: &str) -> String {
    if is_identifier(name) { name.to_owned() } else { Value::from(name).to_string() }
}

fn function(signature: &Signature, arguments: Way, result: Way) -> String {
    let mut parameters = Vec::new();
    for (index, parameter) in signature.parameters.iter().enumerate() {
        let name = match parameter.name.as_str() {
            name if RESERVED.split_whitespace().any(|word| word == name) => format!("${name}"),
            name if is_identifier(name) => name.to_owned(),
            _ => format!("${index}"),
        };
        parameters.push(format!("{name}: {}", spelling(parameter.ty, arguments)));
    }
    let result = signature.result.map_or_else(|| "void".to_owned(), |ty| spelling(ty, result));
    format!("({}) => {result}", parameters.join(", "))
}

fn spelling(Type { kind, nullable }: Type, way: Way) -> String {
    let (name, is_array) = match kind {
        TypeKind::Bool => ("boolean", false),
        TypeKind::Char | TypeKind::String => ("string", false),
        TypeKind::Long | TypeKind::ULong => ("bigint", false),
        TypeKind::Bytes => ("Uint8Array", true),
        TypeKind::Ints => ("Int32Array", true),
        TypeKind::Doubles => ("Float64Array", true),
        _ => ("number", false),
    };
    let plain_array = if is_array && way == Way::ToCSharp { " | readonly number[]" } else { "" };
    format!("{name}{plain_array}{}", if nullable { " | null" } else { "" })
}
