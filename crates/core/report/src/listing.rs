//! Source beside the instructions that carry it out.

use std::collections::HashMap;
use std::io::{self, Write};

use anstyle::Style;
use stackmark_map::target::Instruction;
use stackmark_map::{Constant, Location, Point, Position, SourceFrame, SourceMap, Span, TypeId, TypeKind};
use stackmark_tools::StackTop;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::excerpt::split_line;
use crate::style::{FAINT, MARKS, NAME, PATH, printable};
use crate::trace::stack_text;

const SOURCE_WIDTH: usize = 60;
const INSTRUCTION_WIDTH: usize = 30;

/// Writes each instruction with its source on the left, in one colour, and the variables in the machine on the right.
pub fn write_listing(out: &mut impl Write, map: &SourceMap, instructions: &[Instruction]) -> io::Result<()> {
    write_listing_with_stacks(out, map, instructions, &HashMap::new())
}

/// As [`write_listing`]. Code without source has no variables, so its instructions get these stacks beside them.
pub fn write_listing_with_stacks(
    out: &mut impl Write,
    map: &SourceMap,
    instructions: &[Instruction],
    stacks: &HashMap<Position, StackTop>,
) -> io::Result<()> {
    let mut heading = None;
    let mut span = None;
    let mut colours = MARKS.iter().copied().cycle();
    let mut colour = Style::new();
    for instruction in instructions {
        let frames = map.source_frames(instruction.position);
        let functions: Vec<_> = frames.iter().map(|frame| frame.function).collect();
        if heading.as_ref() != Some(&functions) {
            write_heading(out, map, &frames, heading.is_some())?;
            (heading, span) = (Some(functions), None);
        }

        let innermost = frames.first().and_then(|frame| frame.span);
        if let Some(listed) = innermost.filter(|span| map[span.file].is_listing()) {
            write_listed(out, map, listed, stacks.get(&instruction.position))?;
            continue;
        }
        let source = if innermost != span {
            (span, colour) = (innermost, colours.next().unwrap_or_default());
            innermost.map(|span| source_cell(map, span, colour))
        } else {
            None
        };
        let colour = if innermost.is_some() { colour } else { FAINT };
        let source = source.unwrap_or_else(|| " ".repeat(6 + SOURCE_WIDTH));
        let text = format!(
            "{}{}",
            "  ".repeat(instruction.depth.saturating_sub(1).min(12) as usize),
            printable(&instruction.text)
        );
        let variables = frames.first().map(|frame| live_variables(map, frame, Point::last(instruction.position)));
        let (width, variables) = match variables.filter(|variables| !variables.is_empty()) {
            Some(variables) => (INSTRUCTION_WIDTH, format!(" {FAINT}{}{FAINT:#}", printable(&variables.join(" ")))),
            None => (0, String::new()),
        };
        writeln!(out, "{source} {FAINT}│{FAINT:#} {colour}{text:width$}{colour:#}{variables}")?;
    }
    Ok(())
}

/// A line of a listing has the instruction already, after its address.
fn write_listed(out: &mut impl Write, map: &SourceMap, span: Span, stack: Option<&StackTop>) -> io::Result<()> {
    let line = printable(map.line_text(span.file, span.start.line).unwrap_or_default());
    write!(out, "{FAINT}{:>5}{FAINT:#} ", span.start.line)?;
    match stack {
        Some(stack) => writeln!(out, "{line:SOURCE_WIDTH$} {FAINT}{}{FAINT:#}", stack_text(stack)),
        None => writeln!(out, "{line}"),
    }
}

fn write_heading(out: &mut impl Write, map: &SourceMap, frames: &[SourceFrame], follows: bool) -> io::Result<()> {
    if follows && frames.len() <= 1 {
        writeln!(out)?;
    }
    let Some(innermost) = frames.first() else { return writeln!(out, "{FAINT}no source{FAINT:#}") };
    let names: Vec<_> = frames.iter().rev().map(|frame| printable(&map[frame.function].name)).collect();
    let file = innermost.span.or(map[innermost.function].span).map(|span| printable(&map[span.file].path));
    writeln!(out, "{NAME}{}{NAME:#}  {PATH}{}{PATH:#}", names.join(" › "), file.unwrap_or_default())
}

/// The line's number and as much of it as fits, with the span in view and in colour.
fn source_cell(map: &SourceMap, span: Span, colour: Style) -> String {
    let [before, within, after] = split_line(map, span).unwrap_or_default();
    let within = clip(within.chars(), SOURCE_WIDTH);
    let before: String =
        clip(before.trim_start().chars().rev(), SOURCE_WIDTH.saturating_sub(within.width())).chars().rev().collect();
    // Text may be wider than it was in reverse: a variation selector widens only the character before it.
    let after = clip(after.trim_end().chars(), SOURCE_WIDTH.saturating_sub(within.width() + before.width()));
    let padding = " ".repeat(SOURCE_WIDTH.saturating_sub(before.width() + within.width() + after.width()));
    format!("{FAINT}{:>5}{FAINT:#} {before}{colour}{within}{colour:#}{after}{padding}", span.start.line)
}

/// The first characters that fit in `room` columns, ending in `…` if there are more.
fn clip(characters: impl Iterator<Item = char> + Clone, room: usize) -> String {
    let whole: String = characters.clone().collect();
    if whole.width() <= room {
        return whole;
    }
    let mut clipped = String::new();
    for character in characters {
        if clipped.width() + character.width().unwrap_or(0) + 1 >= room {
            break;
        }
        clipped.push(character);
    }
    if room > 0 { clipped + "…" } else { clipped }
}

/// `name=location` for each piece of each visible variable that is in the machine.
pub(crate) fn live_variables(map: &SourceMap, frame: &SourceFrame, point: Point) -> Vec<String> {
    let height = map.stack_height(point.position);
    let mut live = Vec::new();
    for variable in map.visible_variables(frame).into_iter().map(|id| &map[id]) {
        let located = |piece: &stackmark_map::Piece| piece.location_at(point).cloned();
        // Which fields a union has depends on its tag.
        let known_tag =
            |offset: u32| match variable.pieces.iter().find(|piece| piece.extent.offset == offset).and_then(located) {
                Some(Location::Constant(Constant::Integer(tag))) => tag.parse().ok(),
                _ => None,
            };
        for piece in &variable.pieces {
            // What is in c7 never moves, and would only crowd every line.
            let Some(location) = located(piece).filter(|it| !matches!(it, Location::Context(_))) else { continue };
            if let Some(field) = field_path(map, variable.ty, 0, piece.extent, &known_tag) {
                let constant = match &location {
                    Location::Constant(Constant::Bytes(bytes)) => {
                        constant_text(map, variable.ty, piece.extent.offset, bytes)
                    }
                    _ => None,
                };
                let place = constant.unwrap_or_else(|| location_text(&location, height));
                live.push(format!("{}{field}={place}", variable.name));
            }
        }
    }
    live
}

/// The fields that lead to `extent` in a value of type `ty` at `base`. Absent for a union's tag when it is known.
fn field_path(
    map: &SourceMap,
    ty: TypeId,
    base: u32,
    extent: stackmark_map::Extent,
    known_tag: &dyn Fn(u32) -> Option<i64>,
) -> Option<String> {
    let covers = |offset: u32, ty: TypeId| {
        let start = base.saturating_add(offset);
        (start..start.saturating_add(map[ty].size)).contains(&extent.offset).then_some(start)
    };
    let within = format!("[{}]", extent.offset - base);
    Some(match &map.unaliased(ty).kind {
        _ if extent.size >= map[ty].size => String::new(),
        TypeKind::Struct { fields, .. } | TypeKind::Tensor { fields } => {
            match fields.iter().find_map(|field| Some((field, covers(field.offset, field.ty)?))) {
                Some((field, start)) => {
                    format!(".{}{}", field.name, field_path(map, field.ty, start, extent, known_tag)?)
                }
                None => within,
            }
        }
        TypeKind::Union { tag_offset, variants } => {
            let tag = known_tag(base.saturating_add(*tag_offset));
            match variants.iter().find(|variant| Some(variant.tag) == tag) {
                Some(variant) => field_path(map, variant.ty, covers(variant.offset, variant.ty)?, extent, known_tag)?,
                None => within,
            }
        }
        _ => within,
    })
}

/// The scalar at `offset` of a value of type `ty`, if `bytes` are just that.
fn constant_text(map: &SourceMap, ty: TypeId, offset: u32, bytes: &[u8]) -> Option<String> {
    let declared = map.unaliased(ty);
    if let TypeKind::Struct { fields, .. } = &declared.kind {
        let field = fields.iter().filter(|field| field.offset <= offset).max_by_key(|field| field.offset)?;
        return constant_text(map, field.ty, offset - field.offset, bytes);
    }
    (offset == 0 && bytes.len() == declared.size as usize && (1..=8).contains(&bytes.len())).then_some(())?;
    let (bits, unused) = (bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)), 64 - 8 * bytes.len());
    Some(match declared.kind {
        TypeKind::Bool => (bits != 0).to_string(),
        TypeKind::Integer { signed: true, .. } => ((bits << unused) as i64 >> unused).to_string(),
        TypeKind::Integer { .. } => bits.to_string(),
        TypeKind::Float if bytes.len() == 4 => format!("{:?}", f32::from_bits(bits as u32)),
        TypeKind::Float => format!("{:?}", f64::from_bits(bits)),
        TypeKind::Enum { underlying, .. } => constant_text(map, underlying, 0, bytes)?,
        TypeKind::Object { .. } | TypeKind::String | TypeKind::Array { .. } if bits == 0 => "null".into(),
        _ => format!("{bits:#x}"),
    })
}

fn location_text(location: &Location, height: Option<u32>) -> String {
    match location {
        Location::Stack(slot) => match height.and_then(|height| height.checked_sub(1)?.checked_sub(*slot)) {
            Some(depth) => format!("s{depth}"),
            None => format!("slot{slot}"),
        },
        Location::StackTop(depth) => format!("s{depth}"),
        Location::Global(index) => format!("g{index}"),
        Location::Context(_) => "c7".into(),
        Location::Local(index) => format!("${index}"),
        Location::Register(name) => name.clone(),
        Location::Memory(address) => format!("[{address:#x}]"),
        Location::Frame(offset) => format!("[frame{offset:+}]"),
        Location::Indirect { address, offset } => format!("[{}{offset:+}]", location_text(address, height)),
        Location::Constant(Constant::Null) => "null".into(),
        Location::Constant(Constant::Integer(value)) => value.clone(),
        Location::Constant(Constant::Bytes(bytes)) => format!("{bytes:02x?}"),
        Location::Constant(Constant::Bits(bits)) => format!("b{{{bits}}}"),
        Location::Constant(Constant::Text(text)) => format!("{text:?}"),
    }
}
