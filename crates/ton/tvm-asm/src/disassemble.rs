//! Cells to Fift text.
//!
//! The text assembles to the same cells, whatever they hold. An instruction is written as its word only where Fift,
//! with the room that the cell then has, would give exactly its bits; anything else is appended raw with `s,` and
//! `ref,`, which no layout rule touches. So Fift never splits a cell on its own, and each split is an explicit `@|`.

use std::ops::Range;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use tycho_types::cell::{Cell, CellBuilder, CellSlice, CellType, HashBytes, MAX_BIT_LEN, Size};

use crate::decode::{DecodeError, Instruction, decode, take, window};
use crate::dictionary::{Dictionary, Keys, Leaf};
use crate::encode::{self, Head};
use crate::layout::{Fused, LABEL_ROOM, Room, Rules};
use crate::limits::{LimitError, deeper, descend};
use crate::literal::{self, INTEGER_BITS, signed_bits};
use crate::method_names::{known_method_name, method_name};
use crate::place::NodeId;
use crate::table::{Number, Payload, Role, forms};
use crate::tree::CodeTree;

type Result = std::result::Result<(), LimitError>;

/// Deeper lines are not indented further, which keeps the text linear in the size of the code.
const INDENT: &str = "\n                                                                                ";

/// Writes Fift text that assembles to a cell with the same hash.
pub fn disassemble(root: &Cell) -> std::result::Result<String, LimitError> {
    let tree = CodeTree::new(root)?;
    let text = String::with_capacity(1024 * tree.len().min(1024));
    let mut printer = Printer { tree: &tree, text, depth: 0, written: FxHashMap::default() };
    printer.push("\"Asm.fif\" include\n");
    match methods_of_program(&tree) {
        Some(methods) => printer.program(methods)?,
        None => printer.code_cell(NodeId::ROOT)?,
    }
    printer.push("\n");
    Ok(printer.text)
}

/// The methods, if `PROGRAM{` can give this tree.
fn methods_of_program(tree: &CodeTree) -> Option<Vec<Leaf<'_>>> {
    let mut code = tree.code(NodeId::ROOT)?;
    let dispatcher: [(&str, &[i64]); 4] =
        [("SETCP0", &[]), ("DICTPUSHCONST", &[Keys::METHODS.bits.into()]), ("DICTIGETJMPZ", &[]), ("THROWARG", &[11])];
    for expected in dispatcher {
        take(&mut code).ok().filter(|found| (found.mnemonic(), found.arguments()) == expected)?;
    }
    let Dictionary { leaves, is_canonical, .. } =
        Dictionary::read(tree, *tree.children(NodeId::ROOT).first()?, Keys::METHODS)?;
    let has_main = leaves.iter().any(|leaf| leaf.key == 0);
    let all_fit = leaves.iter().all(|leaf| fits_procedure(&leaf.code));
    (code.is_empty() && is_canonical && has_main && all_fit).then_some(leaves)
}

fn fits_procedure(code: &CellSlice<'_>) -> bool {
    code.size_bits() + LABEL_ROOM <= MAX_BIT_LEN
}

/// Whether Fift, given the instruction's word and operands with this much room, emits these very bits here.
fn is_spelled(instruction: &Instruction<'_>, room: Room) -> bool {
    let (form, payload) = (instruction.form, &instruction.payload);
    let is_shortest = |size: Size| {
        let first = forms(form.mnemonic).iter().find_map(|&form| Some((form, Head::embedding(form, size)?.1)));
        first.is_some_and(|(first, padded)| std::ptr::eq(first, form) && padded == payload.size_bits())
    };
    room.holds(Size { bits: instruction.bits(), refs: instruction.refs() })
        && match form.payload {
            Payload::None if form.is_fallback => {
                let mut numbers = [Number::integer(0); 3];
                numbers.iter_mut().zip(instruction.numbers()).for_each(|(slot, number)| *slot = number);
                Head::choose(forms(form.mnemonic), &numbers[..form.fields.len()])
                    .is_some_and(|(first, _)| std::ptr::eq(first, form))
                    && (form.mnemonic != "XCHG" || instruction.arguments().is_sorted_by(|low, high| low < high))
            }
            // The word of that name is a mark, which takes no bits.
            Payload::None => form.mnemonic != "DEBUGMARK",
            Payload::Refs(..) => true,
            Payload::Body(_) => room.embeds_body(payload.size()) && is_shortest(payload.size()),
            Payload::Text => literal::as_string(payload).is_some(),
            Payload::Long => {
                let value = instruction.long();
                signed_bits(&value) <= INTEGER_BITS
                    && encode::integer(&value).is_some_and(|code| code.size_bits() == instruction.bits())
            }
            Payload::Slice(_) => {
                let size = instruction.data().size();
                let embeds = match Fused::SLICES.into_iter().find(|fused| fused.mnemonic == form.mnemonic) {
                    Some(fused) => room.embeds_operand(Rules::Current, fused, size),
                    None => room.embeds_slice(Rules::Current, size),
                };
                embeds && is_shortest(size) && payload.get_bit(size.bits) == Ok(true)
            }
        }
}

/// The text and length of the instruction that `code` starts with, if its first 16 bits settle them. That is most
/// instructions, and few different ones, so each is worked out once.
#[inline]
fn short_word(code: &CellSlice<'_>) -> Option<(&'static str, u16)> {
    type Word = OnceLock<Option<(Box<str>, u16)>>;
    /// By first byte, then by second. A word of one byte is first in its row.
    static WORDS: [OnceLock<Box<[Word; 256]>>; 256] = [const { OnceLock::new() }; 256];
    let spell = |prefix: u16| {
        let bits = CellBuilder::from_raw_data(&prefix.to_be_bytes(), 16).ok()?;
        let instruction = decode(&bits.as_data_slice()).ok().filter(|it| it.form.payload == Payload::None)?;
        is_spelled(&instruction, Room::after(Size::ZERO)).then(|| (instruction.to_string().into(), instruction.bits()))
    };
    let [first, second, ..] = window(code).to_be_bytes();
    let row = WORDS[usize::from(first)].get_or_init(|| Box::new([const { OnceLock::new() }; 256]));
    let word =
        |second: u8| row[usize::from(second)].get_or_init(|| spell(u16::from_be_bytes([first, second]))).as_ref();
    word(0).filter(|(_, bits)| *bits == 8).or_else(|| word(second)).map(|(text, bits)| (&**text, *bits))
}

struct Printer<'a> {
    tree: &'a CodeTree,
    text: String,
    depth: u16,
    /// Where the text of a code cell at some depth already is: procedures are called from many places.
    written: FxHashMap<(&'a HashBytes, u16), Range<usize>>,
}

impl<'a> Printer<'a> {
    fn push(&mut self, text: &str) {
        self.text.push_str(text);
    }

    fn indent(&mut self, depth: u16) {
        self.text.push_str(&INDENT[..INDENT.len().min(1 + 2 * usize::from(depth))]);
    }

    fn new_line(&mut self) {
        self.indent(self.depth);
    }

    fn integer(&mut self, value: i64) {
        literal::write_number(&mut self.text, Number::integer(value));
    }

    fn program(&mut self, methods: Vec<Leaf<'a>>) -> Result {
        self.push("PROGRAM{");
        self.depth = 1;
        for method in &methods {
            self.new_line();
            self.integer(method.key);
            self.push(" DECLMETHOD ");
            self.push(&method_name(method.key));
        }
        for Leaf { key, node, code } in methods {
            self.new_line();
            self.push(&method_name(key));
            let behind_ref = match self.tree.children_in(node, &code) {
                &[child] if code.is_data_empty() => self.tree.code(child).map(|code| (child, code)),
                _ => None,
            };
            match behind_ref.filter(|(_, code)| !code.is_data_empty() && fits_procedure(code)) {
                Some((node, code)) => self.block(" PROCREF:<{", node, code, LABEL_ROOM, "}>")?,
                None => self.block(" PROC:<{", node, code, LABEL_ROOM, "}>")?,
            }
        }
        self.push("\n}END>c");
        Ok(())
    }

    fn code_cell(&mut self, node: NodeId) -> Result {
        let (key, start) = ((self.tree.cell(node).repr_hash(), self.depth), self.text.len());
        match (self.written.get(&key), self.tree.code(node)) {
            (Some(earlier), _) => self.text.extend_from_within(earlier.clone()),
            (None, Some(code)) => self.block("<{", node, code, 0, "}>c")?,
            (None, None) => self.data_cell(node, self.depth),
        }
        self.written.insert(key, start..self.text.len());
        Ok(())
    }

    fn block(&mut self, opener: &str, node: NodeId, code: CellSlice<'a>, reserved: u16, closer: &str) -> Result {
        self.push(opener);
        self.depth = deeper(self.depth)?;
        descend(|| {
            let mut next = self.bits(node, code, reserved)?;
            while let Some((node, code)) = next {
                self.new_line();
                self.push("@|");
                next = self.bits(node, code, 0)?;
            }
            Result::Ok(())
        })?;
        self.depth -= 1;
        self.new_line();
        self.push(closer);
        Ok(())
    }

    /// Writes the part of a continuation that is in one cell, and returns the cell that `@|` goes on in.
    fn bits(
        &mut self,
        node: NodeId,
        mut code: CellSlice<'a>,
        reserved: u16,
    ) -> std::result::Result<Option<(NodeId, CellSlice<'a>)>, LimitError> {
        let mut used = Size { bits: reserved, refs: 0 };
        while !code.is_data_empty() {
            if let Some((text, bits)) = short_word(&code)
                && Room::after(used).holds(Size { bits, refs: 0 })
                && code.skip_first(bits, 0).is_ok()
            {
                self.new_line();
                self.push(text);
                used.bits += bits;
                continue;
            }
            let start = code;
            let Ok(instruction) = take(&mut code) else { break };
            self.new_line();
            if is_spelled(&instruction, Room::after(used)) {
                self.spelled(node, &instruction, &code)?;
            } else {
                self.raw(node, &start, &instruction, &code)?;
            }
            used += Size { bits: instruction.bits(), refs: instruction.refs() };
        }
        let rest = self.tree.children_in(node, &code);
        match (decode(&code), rest) {
            (Err(DecodeError::End), &[next]) if !self.tree.cell(next).is_exotic() => {
                return Ok(self.tree.code(next).map(|code| (next, code)));
            }
            (Err(DecodeError::End) | Ok(_), _) => {}
            (Err(error), _) => {
                self.new_line();
                literal::write_bits(&mut self.text, &code);
                self.push(&format!(" s, // {error}"));
            }
        }
        for (index, &child) in rest.iter().enumerate() {
            self.new_line();
            if index == 0 && code.is_data_empty() {
                self.code_cell(child)?;
            } else {
                self.data_cell(child, self.depth);
            }
            self.push(" ref,");
        }
        Ok(None)
    }

    fn spelled(&mut self, node: NodeId, instruction: &Instruction<'a>, after: &CellSlice<'a>) -> Result {
        match instruction.form.payload {
            Payload::Body(_) => return self.block("CONT:<{", node, instruction.payload, 0, "}>"),
            Payload::Refs(role, _) => {
                for &child in self.tree.children_in(node, &instruction.payload) {
                    self.reference(node, child, role, instruction, after)?;
                    self.push(" ");
                }
                instruction.write_tail(&mut self.text);
            }
            Payload::Slice(_) if instruction.refs() > 0 => {
                self.builder(node, &instruction.data(), self.depth);
                self.push("b> <s ");
                instruction.write_tail(&mut self.text);
            }
            _ => instruction.write(&mut self.text),
        }
        Ok(())
    }

    fn raw(&mut self, node: NodeId, start: &CellSlice, instruction: &Instruction<'a>, after: &CellSlice) -> Result {
        let payload = instruction.form.payload;
        let body_bits = if let Payload::Body(_) = payload { instruction.payload.size_bits() } else { 0 };
        literal::write_bits(&mut self.text, &start.get_prefix(instruction.bits() - body_bits, 0));
        self.push(" s, // ");
        instruction.write(&mut self.text);
        if let Payload::Body(_) = payload {
            self.new_line();
            return self.block("<{", node, instruction.payload, 0, "}> b+");
        }
        let role = if let Payload::Refs(role, _) = payload { role } else { Role::Data };
        for &child in self.tree.children_in(node, &instruction.payload) {
            self.new_line();
            self.reference(node, child, role, instruction, after)?;
            self.push(" ref,");
        }
        Ok(())
    }

    fn reference(&mut self, node: NodeId, child: NodeId, role: Role, owner: &Instruction, after: &CellSlice) -> Result {
        if role == Role::Code {
            return self.code_cell(child);
        }
        let Some(Dictionary { keys, leaves, is_canonical: true }) = Dictionary::of_code(self.tree, node, owner, after)
        else {
            self.data_cell(child, self.depth);
            return Ok(());
        };
        for (index, Leaf { key, node, code }) in leaves.into_iter().enumerate() {
            if index > 0 {
                self.new_line();
            }
            // Other dictionaries are tables of jumps, whose keys are no ids of methods.
            let opener = match known_method_name(key) {
                Some(name) if keys == Keys::METHODS => format!("<{{ // method {key}, {name}"),
                _ => format!("<{{ // method {key}"),
            };
            self.block(&opener, node, code, 0, "}>s")?;
            let dictionary = if index == 0 { "dictnew" } else { "rot" };
            self.push(&format!(" {key} {dictionary} {} {}dict! drop", keys.bits, if keys.signed { 'i' } else { 'u' }));
        }
        Ok(())
    }

    fn data_cell(&mut self, node: NodeId, depth: u16) {
        let cell = self.tree.cell(node);
        // Fift knows `hash>libref` only inside a block.
        if let (CellType::LibraryReference, [_, hash @ ..], 1..) = (cell.cell_type(), cell.data(), self.depth) {
            return self.push(&format!("0x{} hash>libref", hex::encode(hash)));
        }
        descend(|| self.builder(node, &cell.as_slice_allow_exotic(), depth));
        self.push(if cell.is_exotic() { "b>spec" } else { "b>" });
    }

    /// Writes `<b` and the contents, leaving the builder open.
    fn builder(&mut self, node: NodeId, data: &CellSlice<'_>, depth: u16) {
        self.push("<b ");
        if !data.is_data_empty() {
            literal::write_bits(&mut self.text, data);
            self.push(" s, ");
        }
        if !data.is_refs_empty() {
            self.text.pop();
            for &child in self.tree.children_in(node, data) {
                self.indent(depth + 1);
                self.data_cell(child, depth + 1);
                self.push(" ref,");
            }
            self.indent(depth);
        }
    }
}
