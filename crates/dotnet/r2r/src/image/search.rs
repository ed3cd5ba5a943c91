//! Finding the methods that a user means: by name, by address, or by a line of source.

use stackmark_cil::{Table, rows};

use super::{Assembly, Image, Method};
use crate::tables::entry_points::EntryPoint;
use crate::{Address, Detail, Error, FunctionIndex, NativeOffset, Result, WasmFunction};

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

fn hexadecimal(text: &str) -> Option<u32> {
    u32::from_str_radix(text.strip_prefix("0x").or(text.strip_prefix("0X"))?, 16).ok()
}

impl Image<'_> {
    /// The methods whose full name is `wanted` or ends in it, part by part. Type arguments may be left out.
    pub fn methods_named(&self, wanted: &str) -> Result<Vec<Method>> {
        self.named_among((0..self.functions.count()).map(FunctionIndex), wanted)
    }

    /// Passes over the functions that are funclets.
    fn named_among(&self, functions: impl Iterator<Item = FunctionIndex>, wanted: &str) -> Result<Vec<Method>> {
        let (mut found, plain, roots) = (Vec::new(), without_type_arguments(wanted), self.roots()?);
        for function in functions {
            // Spelling a full name is slow, and the simple one rules out nearly every method.
            if let Some(Some(EntryPoint { module, token, .. })) = roots.get(function.0 as usize)
                && token.is(Table::MethodDef)
                && let Some(Assembly { metadata, .. }) = self.assembly(*module)?
            {
                let simple = metadata.string(metadata.get::<rows::MethodDef>(*token)?.name)?;
                if !wanted.contains(simple) && !simple.ends_with(&plain) {
                    continue;
                }
            }
            if self.is_root(function)? {
                let method = self.method_of(function)?;
                let name = self.method_name(method)?;
                if ends_with_parts(&name, wanted) || ends_with_parts(&without_type_arguments(&name), wanted) {
                    found.push(method);
                }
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

    /// The addresses that a place stands for: `0xADDRESS`, `wasm-function[N]:0xADDRESS`, or a method's name with
    /// perhaps `+0xNATIVE_OFFSET`. A name gives one address for each overload and instance that is long enough.
    /// Names are looked for `among` these methods, or else among all.
    pub fn addresses(&self, place: &str, among: Option<&[Method]>) -> Result<Vec<Address>> {
        if let Some(address) = self.parse_address(place)? {
            return Ok(vec![address]);
        }
        let split = place.rsplit_once('+').and_then(|(name, offset)| Some((name, NativeOffset(hexadecimal(offset)?))));
        let (name, native) = split.unwrap_or((place, NativeOffset(0)));
        let mut addresses = Vec::new();
        let methods = match among {
            Some(methods) => self.named_among(methods.iter().map(|method| method.root), name)?,
            None => self.methods_named(name)?,
        };
        for method in methods {
            let disassembly = self.disassemble(method, Detail::Offsets)?;
            let code = disassembly.functions.iter().find(|code| code.range.contains(&native));
            let op = code.and_then(|code| code.ops.iter().rfind(|op| op.native <= native).or(code.ops.first()));
            addresses.extend(op.map(|op| op.address));
        }
        Ok(addresses)
    }

    /// Reads `0xADDRESS` or `wasm-function[N]:0xADDRESS`, and refuses the latter if that function is elsewhere.
    /// `None` if the text is neither.
    pub fn parse_address(&self, text: &str) -> Result<Option<Address>> {
        let (function, offset) = match text.rsplit_once("wasm-function[").and_then(|(_, rest)| rest.split_once("]:")) {
            Some((function, offset)) => (function.parse().ok().map(WasmFunction), offset),
            None => (None, text),
        };
        let Some(address) = hexadecimal(offset).map(Address) else { return Ok(None) };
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
