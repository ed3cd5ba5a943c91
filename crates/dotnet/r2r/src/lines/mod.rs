//! The source line of a method's code, and whether it can be relied on.
//!
//! The nearest bound is a guess. In optimized code a statement has no bound if the IL stack is not empty at its start,
//! or if its code moved into another statement or the prolog. So a line is *exact* only where the instruction is a
//! call that [`confirm`] has matched with the IL, or where the compiler is ours, whose bounds are complete.

mod callee;
mod confirm;

use std::fmt;

use stackmark_cil::{IlOffset, SequencePoint, SourceRange};

use crate::{Address, Bound, Declaration, Detail, Disassembly, IlPlace, Image, Method, NativeOffset, Result};

/// The source of the code at a native offset.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Origin {
    pub il: IlOffset,
    pub source: SourceRange,
    pub exact: bool,
}

/// A method's origins, each list by ascending native offset.
#[derive(Default)]
pub(crate) struct MethodLines {
    /// Of the code from each bound up to the next.
    pub stretches: Vec<(NativeOffset, Option<Origin>)>,
    /// Of single call instructions. They take precedence.
    pub calls: Vec<(NativeOffset, Origin)>,
}

/// A method's visible sequence points. Hidden ones are left out, so that their code takes the line before it.
struct Points(Vec<(IlOffset, SourceRange)>);

impl Points {
    fn new(points: Vec<SequencePoint>) -> Self {
        Self(points.into_iter().filter_map(|point| Some((point.offset, point.source?))).collect())
    }

    fn at(&self, il: IlOffset) -> Option<SourceRange> {
        self.0.partition_point(|&(offset, _)| offset <= il).checked_sub(1).map(|index| self.0[index].1)
    }
}

impl MethodLines {
    pub fn new(
        image: &Image<'_>,
        declaration: &Declaration<'_, '_>,
        disassembly: &Disassembly,
        bounds: &[Bound],
    ) -> Result<Self> {
        let (Some(pdb), Some(body)) = (declaration.pdb()?, declaration.body()?) else { return Ok(Self::default()) };
        let points = Points::new(pdb.sequence_points(declaration.token)?);
        let origin = |il, exact| points.at(il).map(|source| Origin { il, source, exact });

        // A prolog borrows the line after it, and an epilog the line before it.
        let mut following = vec![None; bounds.len() + 1];
        for (index, bound) in bounds.iter().enumerate().rev() {
            following[index] = bound.il.offset().or(following[index + 1]);
        }
        let mut preceding = None;
        let mut stretches: Vec<(NativeOffset, _)> = Vec::new();
        for (bound, following) in bounds.iter().zip(following) {
            preceding = bound.il.offset().or(preceding);
            let found = match bound.il {
                IlPlace::At(il) => origin(il, image.is_own()),
                IlPlace::Prolog if bound.native.0 == 0 => points.0.first().and_then(|&(il, _)| origin(il, false)),
                IlPlace::Prolog => following.and_then(|il| origin(il, false)),
                IlPlace::Epilog => preceding.and_then(|il| origin(il, false)),
                IlPlace::Unmapped => None,
            };
            stretches.pop_if(|last| last.0 == bound.native);
            stretches.push((bound.native, found));
        }
        let calls = match image.is_own() {
            true => Vec::new(),
            false => confirm::calls(image, declaration.assembly, &body, &points, disassembly, bounds)?,
        };
        Ok(Self { stretches, calls })
    }

    pub fn stretch_at(&self, native: NativeOffset) -> Option<Origin> {
        self.stretches[self.stretches.partition_point(|&(start, _)| start <= native).checked_sub(1)?].1
    }

    pub fn call_at(&self, native: NativeOffset) -> Option<Origin> {
        self.calls.binary_search_by_key(&native, |&(at, _)| at).ok().map(|index| self.calls[index].1)
    }
}

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLine {
    /// The path that the PDB records.
    pub file: String,
    /// The line on which the statement starts.
    pub line: u32,
    /// Its column there.
    pub column: u32,
    /// Whether the line is confirmed, and not just that of the nearest bound.
    pub exact: bool,
}

/// Why some code of a method has no line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoLine {
    /// The image has no DebugInfo section.
    Stripped,
    /// The method is a stub, or its assembly is not beside the image.
    NoDefinition,
    /// No PDB was found.
    NoPdb,
    /// The code was rewritten after it was compiled.
    OffsetsUntrusted,
    /// The compiler made the code up, or shares it between lines.
    Unmapped,
}

impl fmt::Display for NoLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Stripped => "debug information was stripped",
            Self::NoDefinition => "the method's assembly was not found",
            Self::NoPdb => "no PDB was found",
            Self::OffsetsUntrusted => "the code no longer matches its offsets, as after wasm-opt",
            Self::Unmapped => "the compiler gives this code no line",
        })
    }
}

/// What the code at an address belongs to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Located {
    /// The method.
    pub method: Method,
    /// Its full name.
    pub name: String,
    /// Which of its funclets holds the code, from 0; `None` for the root.
    pub funclet: Option<u32>,
    /// The IL offset of the confirmed call, or else of the nearest bound.
    pub il: Option<IlOffset>,
    /// The source.
    pub source: Result<SourceLine, NoLine>,
}

impl Image<'_> {
    /// The method and line of the instruction at an address; `None` if no method's code is there.
    pub fn locate(&self, address: Address) -> Result<Option<Located>> {
        let Some(function) = self.function_at(address)? else { return Ok(None) };
        let method = self.method_of(function)?;
        let index = function.0 - method.root.0;
        let name = self.method_name(method)?;
        let located = |il, source| Ok(Some(Located { method, name, funclet: index.checked_sub(1), il, source }));
        if self.debug_table().is_err() {
            return located(None, Err(NoLine::Stripped));
        }
        let (disassembly, bounds) = (self.disassemble(method, Detail::Offsets)?, self.debug_info(method)?.bounds);
        if !self.offsets_map(&disassembly, &bounds)? {
            return located(None, Err(NoLine::OffsetsUntrusted));
        }
        // An engine reports a stack overflow at a function's first byte, before its first instruction.
        let code = &disassembly.functions[index as usize];
        let op = code.op_holding(address);
        let native = op.map_or(code.range.start, |op| op.native);
        let nearest = bounds.iter().rfind(|bound| bound.native <= native).and_then(|bound| bound.il.offset());

        let Some(declaration) = self.declaration(method)? else { return located(nearest, Err(NoLine::NoDefinition)) };
        let Some(pdb) = declaration.pdb()? else { return located(nearest, Err(NoLine::NoPdb)) };
        let lines = MethodLines::new(self, &declaration, &disassembly, &bounds)?;
        let call = lines.call_at(native);
        let Some(Origin { source, exact, .. }) = call.or(lines.stretch_at(native)) else {
            return located(nearest, Err(NoLine::Unmapped));
        };
        let exact = exact && op.is_some_and(|op| op.address == address);
        let line =
            SourceLine { file: pdb.document_path(source.document)?, line: source.line, column: source.column, exact };
        located(call.map(|call| call.il).or(nearest), Ok(line))
    }
}
