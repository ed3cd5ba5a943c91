//! A machine's log or a stack trace, with its source put in.

use std::io::{self, Write};

use stackmark_map::file_name;
use stackmark_tools::SourcePlace;
use stackmark_tools::symbolication::{Mention, Symbol, Symbolication, TraceFrame};

use crate::excerpt::{write_excerpt, write_place};
use crate::style::printable;

/// Writes the text with its source. A log gets a heading wherever its line changes, and a trace's frames are replaced.
pub fn write_symbolication(out: &mut impl Write, symbolication: &Symbolication) -> io::Result<()> {
    match symbolication.symbols.first().map(|symbol| &symbol.mention) {
        Some(Mention::Step(_)) => write_log(out, symbolication),
        Some(Mention::Frame(_)) | None => write_trace(out, symbolication),
    }
}

fn write_log(out: &mut impl Write, Symbolication { text, symbols, .. }: &Symbolication) -> io::Result<()> {
    let (mut echoed, mut shown) = (0, Vec::new());
    for symbol in symbols {
        let places = symbol.readings.iter().flat_map(|reading| &reading.frames);
        let lines: Vec<_> = places.map(|place| (&place.file, place.line)).collect();
        let throws = matches!(&symbol.mention, Mention::Step(step) if step.exit_code.is_some());
        if lines == shown && !throws {
            continue;
        }
        echo(out, &text[echoed..symbol.start])?;
        if lines.is_empty() && !shown.is_empty() {
            writeln!(out, "at no known line")?;
        }
        write_readings(out, symbol)?;
        (echoed, shown) = (symbol.start, lines);
    }
    echo(out, &text[echoed..])
}

fn write_readings(out: &mut impl Write, symbol: &Symbol) -> io::Result<()> {
    for (index, reading) in symbol.readings.iter().enumerate() {
        for (depth, place) in reading.frames.iter().enumerate() {
            let lead = match (depth, index, symbol.readings.len()) {
                (1.., _, _) => "  from",
                (_, 1.., _) => "or in",
                (_, _, 1) => "in",
                _ => "either in",
            };
            write!(out, "{lead} ")?;
            write_place(out, place)?;
            if let Some((map, span)) = reading.map.as_ref().zip(place.span) {
                write_excerpt(out, map, span)?;
            }
        }
    }
    Ok(())
}

fn echo(out: &mut impl Write, text: &str) -> io::Result<()> {
    text.lines().try_for_each(|line| writeln!(out, "{:10}{}", "", printable(line.trim())))
}

fn write_trace(out: &mut impl Write, Symbolication { text, symbols, .. }: &Symbolication) -> io::Result<()> {
    let (mut start, mut rest) = (0, symbols.as_slice());
    for line in text.split_inclusive('\n') {
        let on_line;
        (on_line, rest) = rest.split_at(rest.iter().take_while(|symbol| symbol.start == start).count());
        start += line.len();

        let is_resolved = on_line.iter().any(|symbol| symbol.is_resolved);
        // A trace that a logger has joined stays as it is, above its frames, for the sake of the text between them.
        if !is_resolved || on_line.len() > 1 {
            writeln!(out, "{}", printable(line.trim_end_matches('\n')))?;
        }
        for symbol in on_line.iter().filter(|_| is_resolved) {
            if let Mention::Frame(frame) = &symbol.mention {
                write_frame(out, symbol.places(), frame)?;
            }
        }
    }
    Ok(())
}

/// A line for each inlined function, and then one for the frame's own, with its address.
fn write_frame(out: &mut impl Write, places: &[SourcePlace], frame: &TraceFrame) -> io::Result<()> {
    let unknown = [SourcePlace::in_function("?".into())];
    let places = if places.is_empty() { &unknown } else { places };
    for (depth, place) in places.iter().enumerate() {
        let is_own = depth + 1 == places.len();
        let mut text = format!("at {}", place.function);
        match (&frame.method, frame.funclet) {
            _ if !is_own => text += " (inlined)",
            (Some(method), _) => text += &format!("({})", method.parameters),
            (_, Some(funclet)) => text += &format!(" [funclet {funclet}]"),
            _ => {}
        }
        if let Some(file) = &place.file {
            text += &format!(" in {file}");
        }
        match (place.line, &frame.reason) {
            (Some(line), _) => text += &format!(":{line}{}", if place.exact { "" } else { ", approximate" }),
            (None, Some(reason)) => text += &format!(", line unknown: {reason}"),
            (None, None) => {}
        }
        if is_own {
            text += &address_text(frame).map(|address| format!(" ({address})")).unwrap_or_default();
        }
        writeln!(out, "    {}", printable(&text))?;
    }
    Ok(())
}

fn address_text(frame: &TraceFrame) -> Option<String> {
    if let (Some(method), Some(binary)) = (&frame.method, &frame.binary) {
        let offset = frame.intermediate_offset.map(|offset| format!("+{offset:#x}")).unwrap_or_default();
        return Some(format!("{}:token {:#x}{offset}", file_name(binary), method.token));
    }
    match (frame.function_index, frame.offset) {
        (Some(function), Some(offset)) => Some(format!("wasm-function[{function}]:{offset:#x}")),
        (Some(function), None) => Some(format!("wasm-function[{function}]")),
        (None, offset) => offset.map(|offset| format!("{offset:#x}")),
    }
}
