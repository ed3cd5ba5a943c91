//! The wasm frames in a line of a stack trace. Every engine counts offsets from the start of the module's file, and
//! functions with the imports first.

use stackmark_r2r::{Address, WasmFunction};

const MARKER: &str = "wasm-function[";

/// A frame as an engine prints it. It has an index, a name or an offset, and usually more than one of them.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct WasmFrame<'t> {
    /// The module's URL or name; empty if the engine has none.
    pub module: &'t str,
    pub function: Option<WasmFunction>,
    /// The function's name. An engine may put the module's before it.
    pub name: Option<&'t str>,
    pub offset: Option<Address>,
}

/// A line has several frames where a logger has joined a trace's lines.
pub fn parse(line: &str) -> Vec<WasmFrame<'_>> {
    let marked = line.match_indices(MARKER).filter_map(|(at, _)| marked(&line[..at], &line[at + MARKER.len()..]));
    let frames: Vec<_> = marked.collect();
    if frames.is_empty() { Vec::from_iter(wasmtime(line).or_else(|| located(line))) } else { frames }
}

fn hexadecimal(text: &str) -> Option<Address> {
    let digits = text.strip_prefix("0x")?;
    let end = digits.find(|character: char| !character.is_ascii_hexdigit()).unwrap_or(digits.len());
    u32::from_str_radix(&digits[..end], 16).ok().map(Address)
}

/// Splits `at NAME (MODULE`, `at MODULE`, `NAME@MODULE` or `NAME @ MODULE`.
fn name_and_module(text: &str) -> (Option<&str>, &str) {
    let start = text.rfind([' ', '\t', '(']).map_or(0, |at| at + 1);
    let (before, word) = text.split_at(start);
    let (name, module) = match word.split_once('@') {
        // A URL may have an `@` of its own, as that of a package does.
        Some((name, module)) if !name.contains('/') => (text[..start + name.len()].trim(), module),
        _ => match (before.strip_suffix(" ("), before.strip_suffix(" @ ")) {
            (Some(call), _) => (call.rsplit_once("at ").map_or("", |(_, name)| name), word),
            (_, Some(name)) => (name.trim().trim_start_matches('$'), word),
            _ => ("", word),
        },
    };
    // Safari puts the index where there is no name, and older V8 and Firefox all of the marker.
    let is_placeholder = ["", "<anonymous>"].contains(&name) || name.parse::<u32>().is_ok() || name.contains(MARKER);
    ((!is_placeholder).then_some(name), if ["<?>", "<anonymous>"].contains(&module) { "" } else { module })
}

/// A frame with the marker, split around it.
///
/// ```text
/// at NAME (MODULE:wasm-function[10]:0x18a4)     V8
/// NAME@MODULE:wasm-function[10]:0x18a4          Firefox, and without the offset Safari
/// MODULE.wasm-function[10]@[wasm code]          older Safari, where a name may stand for the index
/// ```
fn marked<'t>(before: &'t str, after: &'t str) -> Option<WasmFrame<'t>> {
    if let Some((inside, _)) = after.split_once("]@[wasm").filter(|(inside, _)| !inside.contains(MARKER)) {
        let (_, module) = name_and_module(before.strip_suffix('.').unwrap_or(before));
        let function = inside.parse().ok().map(WasmFunction);
        return Some(WasmFrame { module, function, name: function.is_none().then_some(inside), offset: None });
    }
    let (index, rest) = after.split_once(']')?;
    // This marker is only the name of the frame that the next one gives.
    if rest.starts_with('@') || rest.starts_with(" (") && rest.split(')').next()?.contains(MARKER) {
        return None;
    }
    let (name, module) = name_and_module(before.strip_suffix(':').unwrap_or(before));
    let offset = rest.strip_prefix(':').and_then(hexadecimal);
    Some(WasmFrame { module, function: Some(WasmFunction(index.parse().ok()?)), name, offset })
}

/// `0:   0x18a4 - MODULE!<wasm function 10>`, or with a name after the `!`. A name from DWARF stands alone.
fn wasmtime(line: &str) -> Option<WasmFrame<'_>> {
    let (before, after) =
        line.match_indices(" - ").map(|(at, _)| (&line[..at], &line[at + 3..])).find(|(before, _)| {
            before.rsplit_once(':').is_some_and(|(number, offset)| {
                number.ends_with(|last: char| last.is_ascii_digit()) && offset.trim_start().starts_with("0x")
            })
        })?;
    let (module, name) = after.trim_end().split_once('!').unwrap_or(("", after.trim_end()));
    let function = name.strip_prefix("<wasm function ").and_then(|rest| rest.strip_suffix('>')?.parse().ok());
    Some(WasmFrame {
        module: if module == "<unknown>" { "" } else { module },
        function: function.map(WasmFunction),
        name: function.is_none().then_some(name),
        offset: Some(hexadecimal(before.rsplit([' ', ':']).next()?)?),
    })
}

/// A frame that gives only a place in the module.
///
/// ```text
/// at NAME (wasm://wasm/00018b02:1:6309)    Deno 2.6 and Jest, whose columns count from 1
/// $func10 @ App.wasm:0x18a4                Chrome's DevTools
/// ```
fn located(line: &str) -> Option<WasmFrame<'_>> {
    let (before, number) = line.trim_end().trim_end_matches(')').rsplit_once(':')?;
    let (before, offset) = match hexadecimal(number) {
        Some(offset) => (before, offset),
        None => (before.strip_suffix(":1")?, Address(number.parse::<u32>().ok()?.checked_sub(1)?)),
    };
    let (name, module) = name_and_module(before);
    let path = module.split(['?', '#']).next()?;
    if !(path.ends_with(".wasm") || module.starts_with("wasm://") || is_hash(module)) {
        return None;
    }
    let function = name.and_then(|name| name.strip_prefix("func")?.parse().ok()).map(WasmFunction);
    Some(WasmFrame { module, function, name: name.filter(|_| function.is_none()), offset: Some(offset) })
}

/// Whether a text is what V8 calls a module that has no URL.
pub fn is_hash(text: &str) -> bool {
    text.len() == 8 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_engines_form_is_read() {
        const URL: &str = "https://example.com/@shop/App.wasm";
        const HASH: &str = "wasm://wasm/00018b02";
        let (index, offset) = (Some(10), Some(0x18A4));
        let cases = [
            ("    at HASH:wasm-function[10]:0x18a4", HASH, index, None, offset),
            ("    at A.B<(int, int)> (URL:wasm-function[10]:0x18a4)", URL, index, Some("A.B<(int, int)>"), offset),
            ("    at URL:wasm-function[10]:0x18a4", URL, index, None, offset),
            ("run@URL:wasm-function[10]:0x18a4", URL, index, Some("run"), offset),
            ("wasm-function[10]@URL:wasm-function[10]:0x18a4", URL, index, None, offset),
            ("wasm-function[10]:0x18A4", "", index, None, offset),
            ("10@wasm-function[10]", "", index, None, None),
            ("Box [finally 1]@<?>:wasm-function[10]", "", index, Some("Box [finally 1]"), None),
            ("<?>.wasm-function[10]@[wasm code]", "", index, None, None),
            ("App.wasm-function[Sum<int[]>]@[wasm code]", "App", None, Some("Sum<int[]>"), None),
            ("    at <anonymous> (HASH:1:6309)", HASH, None, None, offset),
            ("    at run (URL:1:6309)", URL, None, Some("run"), offset),
            ("$func10 @ App.wasm:0x18a4", "App.wasm", index, None, offset),
            ("    at 00018b02:0x18a4", "00018b02", None, None, offset),
            ("    0:   0x18a4 - <unknown>!<wasm function 10>", "", index, None, offset),
            ("12:00 - err  11: 0x18a4 - App!Box<int>.Open", "App", None, Some("Box<int>.Open"), offset),
            ("    0:   0x18a4 - Open", "", None, Some("Open"), offset),
        ];
        for (line, module, function, name, offset) in cases {
            let line = line.replace("URL", URL).replace("HASH", HASH);
            let expected =
                WasmFrame { module, function: function.map(WasmFunction), name, offset: offset.map(Address) };
            assert_eq!(parse(&line), [expected], "{line}");
        }
        assert_eq!(parse("at wasm-function[1]:0x1 at wasm-function[2]:0x2").len(), 2);
        for script in ["    at run (file:///app.js:10:5) - done!", "    at run (file:///app.wasm.js:1:5)"] {
            assert_eq!(parse(script), []);
        }
    }
}
