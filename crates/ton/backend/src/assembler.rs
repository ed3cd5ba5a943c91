//! Assembling Fift, stripping marks from code, and disassembling.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use schemars::JsonSchema;
use serde::Serialize;
use stackmark_backend::files::{self, about, has_extension};
pub use stackmark_tvm_asm::parse_hash;
use stackmark_tvm_asm::{
    Assembly, Guard, Mark, Stripped, assemble, assemble_with_real_marks, disassemble, looks_like_boc, read_boc,
    strip_marks,
};
use stackmark_tvm_run::Linker;
use tycho_types::boc::Boc;
pub use tycho_types::cell::HashBytes;

use crate::TonBackend;

/// What to assemble.
#[derive(Clone, Debug)]
pub struct AssembleRequest {
    /// Fift assembly, or a BoC with `DEBUGMARK` instructions.
    pub file: PathBuf,
    /// Where to write the BoC.
    pub out: PathBuf,
    /// The hash that the code must have. Of the several sources that marked code may have, it picks one.
    pub expect: Option<HashBytes>,
    /// Whether marks become real `DEBUGMARK` instructions, instead of being stripped.
    pub keep_marks: bool,
}

/// What `asm` gives.
#[derive(Serialize, JsonSchema)]
pub struct Assembled {
    /// The file that was written.
    pub artifact: String,
    /// The hash of its code.
    pub hash: String,
    /// Whether another source could give the same marked code and different clean code.
    pub ambiguous: bool,
    /// Where each mark landed.
    pub marks: Vec<MarkPosition>,
}

/// Where a mark is in assembled code.
#[derive(Serialize, JsonSchema)]
pub struct MarkPosition {
    /// The mark's number in the source.
    pub id: u32,
    /// The occurrence of its cell, in preorder of the code tree.
    pub node: u32,
    /// The hash of that cell.
    pub cell: String,
    /// The offset in the cell, in bits.
    pub offset: u16,
    /// 0 for an instruction. Otherwise the end of a continuation: 1 for the cell's own code, 2 for one inside it.
    pub end: u8,
    /// `zero` or `non-zero`, if the mark is passed only when the top of the stack is that.
    pub guard: Option<&'static str>,
}

/// What `disasm` gives.
#[derive(Serialize, JsonSchema)]
pub struct Disassembled {
    /// The hash of the code.
    pub hash: String,
    /// Fift assembly that assembles to that hash.
    pub text: String,
    /// Each given library that the code refers to, itself or through another.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub libraries: Vec<DisassembledLibrary>,
}

/// A library in what `disasm` gives.
#[derive(Serialize, JsonSchema)]
pub struct DisassembledLibrary {
    /// The hash of the library.
    pub hash: String,
    /// Fift assembly that assembles to that hash.
    pub text: String,
}

impl TonBackend {
    /// Assembles a file, and writes the BoC. It replaces whatever is there, so the driver's `assemble` checks first.
    pub fn assemble(&self, request: &AssembleRequest) -> Result<Assembled> {
        let Stripped { assembly, is_ambiguous } = build(request, &files::read(&self.context.locate(&request.file))?)?;
        let hash = assembly.root.repr_hash();
        if let Some(expected) = &request.expect {
            ensure!(hash == expected, "{}: the code has the hash {hash}, not {expected}", request.file.display());
        }
        files::write(&self.context.locate(&request.out), &Boc::encode(&assembly.root))?;
        if is_ambiguous {
            self.context.warn(
                "another source could give the same marked code and different clean code; this is the likeliest, \
                 and --expect HASH settles it",
            );
        }
        let marks = assembly.marks().into_iter().map(|mark| position(&assembly, mark)).collect();
        let artifact = request.out.to_string_lossy().into_owned();
        Ok(Assembled { artifact, hash: hash.to_string(), ambiguous: is_ambiguous, marks })
    }

    /// Disassembles a BoC in any of its forms, or a compiler's JSON that holds one.
    pub fn disassemble(&self, file: &Path) -> Result<Disassembled> {
        let root = about(file, read_boc(&files::read(&self.context.locate(file))?))?;
        let text = about(file, disassemble(&root))?;
        let (hash, other) = (root.repr_hash().to_string(), self.other_code(&[])?);
        if other.cells.is_empty() {
            return Ok(Disassembled { hash, text, libraries: Vec::new() });
        }
        let mut linker = about(file, Linker::new(&root))?;
        linker.link_libraries(&other.libraries());
        let program = linker.finish();
        let mut libraries = Vec::new();
        for library in &other.cells {
            let hash = library.repr_hash();
            if program.code_hashes().skip(1).any(|linked| linked == hash) {
                libraries.push(DisassembledLibrary { hash: hash.to_string(), text: disassemble(library)? });
            } else {
                self.context.warn(format_args!("{} does not refer to library {hash}", file.display()));
            }
        }
        Ok(Disassembled { hash, text, libraries })
    }
}

fn build(request: &AssembleRequest, bytes: &[u8]) -> Result<Stripped> {
    let (file, name) = (&request.file, request.file.display());
    let root = if looks_like_boc(bytes) || has_extension(file, &["boc"]) {
        ensure!(!request.keep_marks, "{name}: --keep-marks takes Fift text, not a BoC");
        about(file, read_boc(bytes))?
    } else {
        let text = std::str::from_utf8(bytes).with_context(|| format!("{name}: neither a BoC nor UTF-8 text"))?;
        let assembled = if request.keep_marks { assemble_with_real_marks(text) } else { assemble(text) };
        let assembly = assembled.map_err(|error| located(file, text, &error))?;
        if request.keep_marks || !assembly.marks().is_empty() {
            return Ok(Stripped { assembly, is_ambiguous: false });
        }
        // The disassembly of marked code spells its marks as raw bits.
        assembly.root
    };
    about(file, strip_marks(&root, request.expect.as_ref()))
}

/// The message, then the part of the line around the error with a caret under it.
fn located(file: &Path, text: &str, error: &stackmark_tvm_asm::Error) -> anyhow::Error {
    const CONTEXT: usize = 60;
    let stackmark_tvm_asm::Error { line, column, kind } = error;
    let source = text.trim_start_matches('\u{feff}').lines().nth(*line as usize - 1).unwrap_or_default();
    let indent = (*column as usize - 1).min(CONTEXT);
    let around = source.chars().skip(*column as usize - 1 - indent).take(indent + CONTEXT);
    let excerpt: String = around.map(|letter| if letter.is_control() { ' ' } else { letter }).collect();
    anyhow!("{}:{line}:{column}: {kind}\n  | {excerpt}\n  | {:indent$}^", file.display(), "")
}

fn position(assembly: &Assembly, Mark { id, place, guard }: Mark) -> MarkPosition {
    MarkPosition {
        id: id.0,
        node: place.node.0,
        cell: assembly.tree.cell(place.node).repr_hash().to_string(),
        offset: place.offset.0,
        end: place.end,
        guard: guard.map(|guard| if guard == Guard::Zero { "zero" } else { "non-zero" }),
    }
}

impl Disassembled {
    /// Writes the text, and then the libraries' as comments, so that all of it still assembles to the same hash.
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        out.write_all(self.text.as_bytes())?;
        for DisassembledLibrary { hash, text } in &self.libraries {
            writeln!(out, "\n// library {hash}")?;
            text.lines().try_for_each(|line| writeln!(out, "// {line}"))?;
        }
        Ok(())
    }
}

impl Assembled {
    /// Writes the file and the hash, and either each mark or their number.
    pub fn write(&self, out: &mut impl Write, list_marks: bool) -> io::Result<()> {
        writeln!(out, "wrote {}\nhash  {}", self.artifact, self.hash)?;
        if list_marks {
            for MarkPosition { id, node, cell, offset, end, guard } in &self.marks {
                let end = if *end > 0 { " (end)" } else { "" };
                let guard = guard.map(|guard| format!(" if s0 is {guard}")).unwrap_or_default();
                writeln!(out, "mark  {id}: node {node}, cell {cell}, offset {offset}{end}{guard}")?;
            }
        } else if !self.marks.is_empty() {
            writeln!(out, "marks {} (--marks lists their positions)", self.marks.len())?;
        }
        Ok(())
    }
}
