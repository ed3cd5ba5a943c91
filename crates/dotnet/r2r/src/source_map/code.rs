//! Some methods of an image as [`Code`].

use stackmark_map::target::{Code, Finding, Instruction, TargetError};
use stackmark_map::{Position, SourceMap};

use crate::{Address, Architecture, Detail, FunctionCode, Image, Method, Result};

/// The instructions of the methods that a map was made for.
pub struct ImageCode<'i, 'a> {
    image: &'i Image<'a>,
    methods: Vec<Method>,
    /// By unit and address.
    functions: Vec<FunctionCode>,
}

impl<'i, 'a> ImageCode<'i, 'a> {
    /// Decodes these methods.
    pub fn new(image: &'i Image<'a>, methods: &[Method]) -> Result<Self> {
        let mut functions = Vec::new();
        for &method in methods {
            functions.extend(image.disassemble(method, Detail::Text)?.functions);
        }
        functions.sort_by_key(|function| (function.unit, function.end));
        Ok(Self { image, methods: methods.to_vec(), functions })
    }

    fn function_of(&self, position: Position) -> Option<&FunctionCode> {
        let index = self.functions.partition_point(|function| function.position(function.end) <= position);
        self.functions.get(index).filter(|function| function.unit == position.unit)
    }
}

impl Code for ImageCode<'_, '_> {
    fn instructions(&self) -> Result<Vec<Instruction>, TargetError> {
        let ops = self.functions.iter().flat_map(|function| function.ops.iter().map(move |op| (function, op)));
        let instructions = ops.map(|(function, op)| Instruction {
            position: function.position(op.address),
            text: op.text.clone(),
            depth: op.depth,
        });
        Ok(instructions.collect())
    }

    fn address(&self, position: Position) -> String {
        let Some(function) = self.function_of(position) else {
            return format!("{}+{:#x}", position.unit.0, position.offset);
        };
        let address = Address(function.origin.0 + position.offset);
        match self.image.layout().architecture {
            Architecture::Wasm32 => format!("wasm-function[{}]:{address}", position.unit.0),
            _ => address.to_string(),
        }
    }

    fn resolve(&self, text: &str) -> Result<Vec<Position>, TargetError> {
        let position = |address| match self.functions.iter().find_map(|code| Some((code, code.op_holding(address)?))) {
            Some((code, op)) if op.address == address => Ok(code.position(address)),
            Some((_, op)) => Err(format!("{address} is inside the instruction that starts at {}", op.address).into()),
            None => Err(format!("no instruction of a compiled method is at {address}").into()),
        };
        let addresses = self.image.addresses(text, Some(&self.methods))?;
        if addresses.is_empty() {
            let forms = "FILE:LINE, 0xADDRESS, wasm-function[N]:0xADDRESS, METHOD or METHOD+0xOFFSET";
            return Err(format!("`{text}` names no code of the image: expected {forms}").into());
        }
        addresses.into_iter().map(position).collect()
    }

    fn check(&self, map: &SourceMap) -> Vec<Finding> {
        let is_instruction = |position| {
            let ops = |function: &FunctionCode| {
                function.ops.binary_search_by_key(&position, |op| function.position(op.address))
            };
            self.function_of(position).is_some_and(|function| ops(function).is_ok())
        };
        let stray = map.marks.iter().filter(|mark| !is_instruction(mark.position));
        let stray =
            stray.map(|mark| Finding { position: Some(mark.position), message: "a mark is at no instruction".into() });
        let messages = match self.image.verify(&self.methods) {
            Ok(verification) => verification.findings.iter().map(ToString::to_string).collect(),
            Err(error) => vec![error.to_string()],
        };
        stray.chain(messages.into_iter().map(|message| Finding { position: None, message })).collect()
    }
}
