//! A call from the command line, as a tape that has only its arguments.

use std::io;

use stackmark_interop::tape::{Crossing, Event};
use stackmark_interop::{Export, Interface, Parameter, TypeKind};

/// Why a call cannot be made.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ArgumentError(String);

/// How many exports an error lists.
const MOST_LISTED: usize = 12;

/// Calls the export whose name is or ends in `name`. `read` gives the file that `@FILE` names.
pub(super) fn tape_of(
    interface: &Interface,
    name: Option<&str>,
    arguments: &[String],
    read: impl Fn(&str) -> io::Result<Vec<u8>>,
) -> Result<(usize, Vec<u8>), ArgumentError> {
    let index = find(interface, name)?;
    let export = &interface.exports[index];
    let parameters = &export.signature.parameters;
    if arguments.len() != parameters.len() {
        let given = arguments.len();
        return Err(ArgumentError(format!(
            "{export} needs an argument after `--` for each parameter, and got {given}"
        )));
    }
    let mut tape = Vec::new();
    Event::Call(index as u32).write(&mut tape);
    for (Parameter { name, ty }, text) in parameters.iter().zip(arguments) {
        let wrong = || ArgumentError(format!("{export}: `{text}` is no {ty} for {name}"));
        let block: Vec<u8> = match (ty.kind, text.strip_prefix('@')) {
            // Any text is a string, even this one.
            (TypeKind::String, _) => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            _ if ty.nullable && text == "null" => {
                Event::Value(Crossing::Null).write(&mut tape);
                continue;
            }
            (TypeKind::Bytes, Some(file)) => {
                read(file).map_err(|cause| ArgumentError(format!("cannot read {file}: {cause}")))?
            }
            (TypeKind::Bytes, _) => items(text, |item| Some([item.parse().ok()?])).ok_or_else(wrong)?,
            (TypeKind::Ints, _) => items(text, |item| item.parse().ok().map(i32::to_le_bytes)).ok_or_else(wrong)?,
            (TypeKind::Doubles, _) => items(text, |item| item.parse().ok().map(f64::to_le_bytes)).ok_or_else(wrong)?,
            (kind, _) => {
                Event::Value(scalar(kind, text).ok_or_else(wrong)?).write(&mut tape);
                continue;
            }
        };
        Event::Value(Crossing::Block(&block)).write(&mut tape);
    }
    Ok((index, tape))
}

fn find(Interface { exports, .. }: &Interface, name: Option<&str>) -> Result<usize, ArgumentError> {
    let list = |exports: Vec<&Export>| {
        let more = if exports.len() > MOST_LISTED { "\n  …" } else { "" };
        exports.iter().take(MOST_LISTED).map(|export| format!("\n  {export}")).collect::<String>() + more
    };
    let Some(name) = name else {
        let all = list(exports.iter().collect());
        return Err(ArgumentError(format!("a library has no Main: name one of its exports with --call{all}")));
    };
    if let Some(index) = exports.iter().position(|export| export.name == name || export.symbol == name) {
        return Ok(index);
    }
    let ending = format!(".{name}");
    let matching: Vec<_> = (0..exports.len()).filter(|&index| exports[index].name.ends_with(&ending)).collect();
    match matching[..] {
        [only] => Ok(only),
        [] => Err(ArgumentError(format!("there is no export `{name}`, only:{}", list(exports.iter().collect())))),
        _ => {
            let all = list(matching.into_iter().map(|index| &exports[index]).collect());
            Err(ArgumentError(format!("`{name}` could be any of:{all}")))
        }
    }
}

fn scalar(kind: TypeKind, text: &str) -> Option<Crossing<'static>> {
    let number = match (kind, kind.range()) {
        (_, Some((least, most))) => {
            let integer = text.parse().ok().filter(|integer| (least..=most).contains(integer))?;
            if kind.is_big() {
                return Some(Crossing::Long(integer as i64));
            }
            integer as f64
        }
        (TypeKind::Bool, _) => u8::from(text.parse::<bool>().ok()?).into(),
        (TypeKind::Char, _) => match text.encode_utf16().collect::<Vec<_>>()[..] {
            [unit] => unit.into(),
            _ => return None,
        },
        // Rounding to a double first could give the neighbour of the nearest float.
        (TypeKind::Float, _) => text.parse::<f32>().ok()?.into(),
        _ => text.parse().ok()?,
    };
    Some(Crossing::Number(number))
}

/// The bytes of `[1, 2, 3]`.
fn items<const SIZE: usize>(text: &str, item: impl Fn(&str) -> Option<[u8; SIZE]>) -> Option<Vec<u8>> {
    let inner = text.trim().strip_prefix('[')?.strip_suffix(']')?.trim();
    let mut block = Vec::new();
    for text in inner.split_terminator(',') {
        block.extend(item(text.trim())?);
    }
    Some(block)
}
