//! Call paths for other programs to draw: folded stacks, a flame graph, and V8's `.cpuprofile`.

use std::io::{self, Write};

use inferno::flamegraph::color::{BackgroundColor, Color, PaletteMap};
use inferno::flamegraph::{self, Direction, Options, TextTruncateDirection};
use serde_json::json;
use stackmark_map::SourceMap;
use stackmark_tools::profile::{CallCost, FrameKind, Profile};

use crate::precision::precisions;
use crate::style::printable;

/// Writes `program;caller;callee COST` for each path that has a cost of its own.
pub fn write_folded(out: &mut impl Write, profile: &Profile) -> io::Result<()> {
    folded(profile).iter().try_for_each(|line| writeln!(out, "{line}"))
}

/// Writes an SVG flame graph, which zooms and searches in a browser. Its subtitle is the precision of the profile's
/// `maps`, if that is coarser than expressions.
pub fn write_flame_graph<'m>(
    out: &mut impl Write,
    profile: &Profile,
    maps: impl IntoIterator<Item = &'m SourceMap>,
) -> io::Result<()> {
    let mut colours = PaletteMap::default();
    colours.insert("", colour(FrameKind::Program));
    profile.calls.iter().for_each(|call| _ = colours.insert(folded_name(call), colour(call.kind)));

    let mut options = Options::default();
    options.title = format!("Call paths by {}", profile.unit);
    options.subtitle = Some(xml_text(&precisions(maps).join("; "))).filter(|subtitle| !subtitle.is_empty());
    options.count_name.clone_from(&profile.unit);
    options.direction = Direction::Inverted;
    options.text_truncate_direction = TextTruncateDirection::Right;
    options.bgcolors = Some(BackgroundColor::Flat(Color::new(255, 255, 255)));
    options.frame_height = 20;
    options.palette_map = Some(&mut colours);
    flamegraph::from_lines(&mut options, folded(profile).iter().map(String::as_str), out)
}

/// Writes a profile that Chrome's DevTools and speedscope open. A unit of cost is a microsecond there.
pub fn write_cpuprofile(out: &mut impl Write, profile: &Profile) -> io::Result<()> {
    // Node 1 is the root, and node `index + 2` is `calls[index]`.
    let mut children = vec![Vec::new(); profile.calls.len() + 2];
    let mut open = vec![1];
    for (call, id) in profile.calls.iter().zip(2..) {
        open.truncate(call.depth + 1);
        children[open[open.len() - 1]].push(id);
        open.push(id);
    }
    let node = |id: usize, name: &str, file: Option<&str>, line: Option<u32>, hits: u64| {
        let (line, column) = line.map_or((-1, -1), |line| (i64::from(line) - 1, 0));
        let url = file.unwrap_or_default();
        let frame =
            json!({ "functionName": name, "scriptId": "0", "url": url, "lineNumber": line, "columnNumber": column });
        json!({ "id": id, "callFrame": frame, "hitCount": hits, "children": children[id] })
    };
    let calls = profile.calls.iter().zip(2..);
    let nodes = calls.clone().map(|(call, id)| node(id, &frame_name(call), call.file.as_deref(), call.line, call.own));
    let nodes: Vec<_> = std::iter::once(node(1, "(root)", None, None, 0)).chain(nodes).collect();

    // A delta is the time before its sample, so a sample's cost is the next delta, and one more sample ends the last.
    let (mut samples, mut deltas) = (Vec::new(), vec![0]);
    for (call, id) in calls.filter(|(call, _)| call.own > 0) {
        samples.push(id);
        deltas.push(call.own);
    }
    samples.push(1);
    let document =
        json!({ "nodes": nodes, "startTime": 0, "endTime": profile.total, "samples": samples, "timeDeltas": deltas });
    Ok(serde_json::to_writer(out, &document)?)
}

/// Overhead is in brackets, so that it is never taken for a function.
pub(crate) fn frame_name(call: &CallCost) -> String {
    if call.kind == FrameKind::Overhead { format!("[{}]", call.name) } else { call.name.clone() }
}

fn folded(profile: &Profile) -> Vec<String> {
    let mut path = Vec::new();
    let line = |call: &CallCost| {
        path.truncate(call.depth);
        path.push(folded_name(call));
        (call.own > 0).then(|| format!("{} {}", path.join(";"), call.own))
    };
    profile.calls.iter().filter_map(line).collect()
}

/// A name with nothing that the folded format or XML gives a meaning to and cannot escape. There a semicolon ends a
/// name, `# ` starts a comment, and a space before a number starts a count.
fn folded_name(call: &CallCost) -> String {
    let mut name = xml_text(&frame_name(call)).replace(';', ",");
    if name.starts_with('#') || name.ends_with(|last: char| last.is_ascii_digit() || matches!(last, '.' | ' ')) {
        name = name.replace(' ', "_");
    }
    name
}

/// Text without the characters that XML has no way to hold.
fn xml_text(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn colour(kind: FrameKind) -> Color {
    match kind {
        FrameKind::Program => Color::new(0xc9, 0xd3, 0xf2),
        FrameKind::Function => Color::new(0xf7, 0xa8, 0x72),
        FrameKind::Inlined => Color::new(0xfb, 0xd3, 0x8d),
        FrameKind::Library => Color::new(0xa9, 0xdc, 0xd3),
        FrameKind::Overhead => Color::new(0xd7, 0xda, 0xe0),
    }
}
