//! A machine's log or a stack trace, with its source put in.

use std::io::{self, Write};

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
                writeln!(out, "    {}", printable(&frame_text(symbol.place(), frame)))?;
            }
        }
    }
    Ok(())
}

fn frame_text(place: Option<&SourcePlace>, frame: &TraceFrame) -> String {
    let mut text = format!("at {}", place.map_or("?", |place| &place.function));
    if let Some(funclet) = frame.funclet {
        text += &format!(" [funclet {funclet}]");
    }
    if let Some(SourcePlace { file: Some(file), line: Some(line), exact, .. }) = place {
        text += &format!(" in {file}:{line}{}", if *exact { "" } else { ", approximate" });
    }
    if let Some(reason) = &frame.reason {
        text += &format!(", line unknown: {reason}");
    }
    match frame.function_index {
        Some(function) => format!("{text} (wasm-function[{function}]:{:#x})", frame.offset),
        None => format!("{text} ({:#x})", frame.offset),
    }
}
