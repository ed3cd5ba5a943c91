//! Finding the methods that a user means: by name, by address, or by a line of source.

use stackmark_cil::{Table, rows};

use super::{Image, Method};
use crate::{Address, Error, Result, WasmFunction};

/// A name without its type arguments. Those follow an identifier, which the `<` of a compiler-made name does not.
fn without_type_arguments(name: &str) -> String {
    let mut plain = String::new();
    let mut depth = 0_u32;
    for character in name.chars() {
        match character {
            '<' if depth > 0 || plain.ends_with(|last: char| last.is_alphanumeric() || last == '_') => depth += 1,
            '>' if depth > 0 => depth -= 1,
            _ if depth == 0 => plain.push(character),
            _ => {}
        }
    }
    plain
}

fn ends_with_parts(name: &str, wanted: &str) -> bool {
    name.strip_suffix(wanted).is_some_and(|before| before.is_empty() || before.ends_with('.'))
}

impl Image<'_> {
    /// The methods whose full name is `wanted` or ends in it, part by part. Type arguments may be left out.
    pub fn methods_named(&self, wanted: &str) -> Result<Vec<Method>> {
        let mut found = Vec::new();
        let plain = without_type_arguments(wanted);
        for method in self.methods()? {
            // Spelling a full name is slow, and the simple one rules out nearly every method.
            if let Some((module, reference)) = self.entry_point(method)?
                && reference.token.is(Table::MethodDef)
                && let Some(assembly) = self.assembly(module)?
            {
                let simple =
                    assembly.metadata.string(assembly.metadata.get::<rows::MethodDef>(reference.token)?.name)?;
                if !wanted.contains(simple) && !simple.ends_with(&plain) {
                    continue;
                }
            }
            let name = self.method_name(method)?;
            if ends_with_parts(&name, wanted) || ends_with_parts(&without_type_arguments(&name), wanted) {
                found.push(method);
            }
        }
        Ok(found)
    }

    /// The methods with a sequence point in a source file for whose path `wanted` holds.
    pub fn methods_in_files(&self, wanted: impl Fn(&str) -> bool) -> Result<Vec<Method>> {
        let mut found = Vec::new();
        for method in self.methods()? {
            let Some(declaration) = self.declaration(method)? else { continue };
            let Some(pdb) = declaration.pdb()? else { continue };
            let points = pdb.sequence_points(declaration.token)?;
            let mut documents: Vec<_> = points.iter().filter_map(|point| Some(point.source?.document)).collect();
            documents.dedup();
            for document in documents {
                if wanted(&pdb.document_path(document)?) {
                    found.push(method);
                    break;
                }
            }
        }
        Ok(found)
    }

    /// Reads `0xADDRESS` or `wasm-function[N]:0xADDRESS`, and refuses the latter if that function is elsewhere.
    /// `None` if the text is neither.
    pub fn parse_address(&self, text: &str) -> Result<Option<Address>> {
        let (function, offset) = match text.rsplit_once("wasm-function[").and_then(|(_, rest)| rest.split_once("]:")) {
            Some((function, offset)) => (function.parse().ok().map(WasmFunction), offset),
            None => (None, text),
        };
        let digits = offset.strip_prefix("0x").or(offset.strip_prefix("0X"));
        let Some(address) = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok()).map(Address) else {
            return Ok(None);
        };
        match function {
            Some(function) if self.wasm_module()?.function_at(address) != Some(function) => {
                Err(Error::NotInFunction(address, function))
            }
            _ => Ok(Some(address)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn type_arguments_go_and_compiler_made_names_stay() {
        let name = "A.Box<List<int>>.<>c.<Open>b__0<long>";
        assert_eq!(without_type_arguments(name), "A.Box.<>c.<Open>b__0");
    }
}
