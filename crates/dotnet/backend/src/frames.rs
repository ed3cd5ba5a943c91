//! The wasm frames in a line of a stack trace. Both engines print offsets from the start of the module's file.

use stackmark_r2r::{Address, WasmFunction};

/// A frame as an engine prints it.
#[derive(Debug, PartialEq, Eq)]
pub struct Frame<'t> {
    /// The module's URL or name; empty if the engine has none.
    pub module: &'t str,
    /// Absent where wasmtime prints the function's name in its place.
    pub function: Option<WasmFunction>,
    pub name: Option<&'t str>,
    pub offset: Address,
}

impl Frame<'_> {
    /// The size of the module's file. V8 names a module that has no URL by a hash, and the hash of one above 16 KiB
    /// is just its length.
    pub fn module_size(&self) -> Option<usize> {
        let hash = self.module.strip_prefix("wasm://wasm/")?.rsplit('-').next()?;
        let hash = usize::from_str_radix(hash, 16).ok()?;
        Some(hash >> 2).filter(|size| hash & 3 == 2 && (1 << 14..1 << 26).contains(size))
    }
}

/// A line has several frames where a logger has joined a trace's lines.
pub fn parse(line: &str) -> Vec<Frame<'_>> {
    let v8 =
        line.match_indices("wasm-function[").filter_map(|(at, marker)| v8(&line[..at], &line[at + marker.len()..]));
    v8.chain(wasmtime(line)).collect()
}

fn offset(text: &str) -> Option<Address> {
    let digits = text.strip_prefix("0x")?;
    let end = digits.find(|character: char| !character.is_ascii_hexdigit()).unwrap_or(digits.len());
    u32::from_str_radix(&digits[..end], 16).ok().map(Address)
}

/// `at NAME (URL:wasm-function[10]:0x18a4)`, split around the marker. Firefox has `NAME@URL` before it.
fn v8<'t>(before: &'t str, after: &'t str) -> Option<Frame<'t>> {
    let (function, rest) = after.split_once("]:")?;
    Some(Frame {
        module: before.strip_suffix(':').and_then(|before| before.rsplit([' ', '\t', '(', '@']).next()).unwrap_or(""),
        function: Some(WasmFunction(function.parse().ok()?)),
        name: None,
        offset: offset(rest)?,
    })
}

/// `0:   0x18a4 - MODULE!<wasm function 10>`, or with the function's name after the `!`.
fn wasmtime(line: &str) -> Option<Frame<'_>> {
    let (before, after) =
        line.match_indices(" - ").map(|(at, _)| (&line[..at], &line[at + 3..])).find(|(before, _)| {
            before.rsplit_once(':').is_some_and(|(number, offset)| {
                number.ends_with(|last: char| last.is_ascii_digit()) && offset.trim_start().starts_with("0x")
            })
        })?;
    let (module, name) = after.trim_end().split_once('!')?;
    let function = name.strip_prefix("<wasm function ").and_then(|rest| rest.strip_suffix('>')?.parse().ok());
    Some(Frame {
        module: if module == "<unknown>" { "" } else { module },
        function: function.map(WasmFunction),
        name: function.is_none().then_some(name),
        offset: offset(before.rsplit([' ', ':']).next()?)?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frame<'t>(module: &'t str, function: Option<u32>, name: Option<&'t str>) -> Frame<'t> {
        Frame { module, function: function.map(WasmFunction), name, offset: Address(0x18A4) }
    }

    #[test]
    fn each_engines_form_is_read() {
        let url = "https://example.com/_framework/App.wasm";
        let cases = [
            (
                "    at wasm://wasm/00018b02:wasm-function[10]:0x18a4".into(),
                frame("wasm://wasm/00018b02", Some(10), None),
            ),
            (format!("    at App.run ({url}:wasm-function[10]:0x18a4)"), frame(url, Some(10), None)),
            (format!("run@{url}:wasm-function[10]:0x18a4"), frame(url, Some(10), None)),
            ("wasm-function[10]:0x18A4".into(), frame("", Some(10), None)),
            ("    0:   0x18a4 - <unknown>!<wasm function 10>".into(), frame("", Some(10), None)),
            ("12:00 - err  11: 0x18a4 - App!Box<int>.Open".into(), frame("App", None, Some("Box<int>.Open"))),
        ];
        for (line, expected) in cases {
            assert_eq!(parse(&line), [expected], "{line}");
        }
        assert_eq!(parse("at wasm-function[1]:0x1 at wasm-function[2]:0x2").len(), 2);
        assert_eq!(parse("    at run (file:///app.js:10:5) - done!"), []);
        assert_eq!(frame("wasm://wasm/App-00018b02", None, None).module_size(), Some(25_280));
    }
}
