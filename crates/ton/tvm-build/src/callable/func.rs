//! The wrapper of a FunC function.

use stackmark_map::FileId;

use super::{CallableError, PARAMETER_SUFFIX, WRAPPER};
use crate::compiler::{Compiled, Source};
use crate::syntax::func::{Cursor, Declarations, File, Ty};

/// The source of a method with this id that calls `function`.
pub(super) fn wrapper(sources: &[Source], function: &str, method_id: i64) -> Result<String, CallableError> {
    let files: Vec<_> = sources.iter().zip(0..).map(|(source, id)| File::new(FileId(id), &source.text)).collect();
    let mut declarations = Declarations::default();
    for file in &files {
        // What was read before a problem is still good.
        let _ = declarations.read(&mut Cursor::new(file));
    }
    let signature = declarations.signatures.get(function).ok_or_else(|| CallableError::NoFunction(function.into()))?;

    let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
    for (index, ty) in signature.parameters.iter().enumerate() {
        let declared = declarations.bodies.get(function).and_then(|header| header.parameters.get(index));
        let name = match declared {
            Some((name, _)) if name.text != "_" && !name.text.starts_with('`') => name.text.to_owned(),
            _ => format!("argument{}", index + 1),
        };
        parameters.push(format!("{} {name}{PARAMETER_SUFFIX}", spelled(ty)));
        arguments.push(format!("{name}{PARAMETER_SUFFIX}"));
    }
    let (parameters, arguments) = (parameters.join(", "), arguments.join(", "));
    let header = format!("forall X -> _ {WRAPPER}({parameters}) impure method_id({method_id})");
    Ok(format!("{header} {{\n    return {function}({arguments});\n}}"))
}

/// Whether the wrapper's code lacks its call of `function`. One that is written in `asm` is pasted, and never named.
pub(super) fn drops_call(wrapped: &Compiled, function: &str) -> bool {
    let is_procedure = wrapped.fift.lines().any(|line| line.trim().strip_prefix("DECLPROC ") == Some(function));
    let code = wrapped.fift.rsplit_once(WRAPPER).map_or("", |(_, code)| code);
    is_procedure && !code.split_whitespace().any(|word| word == function)
}

/// What the declaration leaves open is one stack entry of any type.
fn spelled(ty: &Ty) -> String {
    let list = |items: &[Ty]| items.iter().map(spelled).collect::<Vec<_>>().join(", ");
    match ty {
        Ty::Unknown => "var".to_owned(),
        Ty::Entry => "X".to_owned(),
        Ty::Atom(name) => (*name).to_owned(),
        Ty::Tuple(items) => format!("[{}]", list(items)),
        Ty::Tensor(items) => format!("({})", list(items)),
    }
}
