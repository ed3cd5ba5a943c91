//! Putting the page together: its style, its script, its data and its packs.
//!
//! What the first screen needs is plain JSON. The rest is in packs, which the script inflates only when they are asked
//! for, so a page opens as quickly with a million steps as with none.

use std::io::{self, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::Serialize;

/// The level of zlib past which packs get hardly smaller, and take much longer.
const COMPRESSION: u8 = 4;

macro_rules! texts {
    ($folder:literal, $extension:literal: $($name:literal)*) => {
        &[$(include_str!(concat!($folder, "/", $name, $extension))),*]
    };
}

const STYLES: &[&str] = texts!("style", ".css": "base" "frame" "source" "sheets" "chains" "steps");

/// Each comes after those that it imports. They become one module, so no two may declare the same name.
const MODULES: &[&str] = texts!(
    "script", ".mjs":
    "dom" "data" "format" "address" "widgets" "panes" "code" "listing" "hits" "inspector" "annotated" "source"
    "executions" "coverage" "costs" "flame" "values" "chain" "balances" "search" "test" "tests" "steps" "places"
    "outcome" "transaction" "execution" "motions" "history" "messages" "state" "controls" "stepped" "debugger" "keys"
    "header" "main"
);

/// Some JSON, deflated and in base 64, which has no character that means anything to HTML.
pub(super) struct Pack {
    /// What the script finds it by.
    name: String,
    text: String,
}

impl Pack {
    pub fn new(name: String, contents: &impl Serialize) -> serde_json::Result<Self> {
        let deflated = miniz_oxide::deflate::compress_to_vec_zlib(&serde_json::to_vec(contents)?, COMPRESSION);
        Ok(Self { name, text: BASE64.encode(deflated) })
    }

    /// How many bytes of the page it takes.
    pub fn size(&self) -> usize {
        self.text.len()
    }
}

pub(super) fn write_document(out: &mut impl Write, data: &impl Serialize, packs: &[Pack]) -> io::Result<()> {
    writeln!(out, "{}<style>\n{}</style>", include_str!("head.html"), STYLES.join("\n"))?;
    writeln!(out, "<body>\n<noscript>This report needs JavaScript.</noscript>")?;
    // In JSON a `<` can only be inside a string, and without one nothing can end the block.
    let data = serde_json::to_string(data)?.replace('<', "\\u003c");
    writeln!(out, "<script id=\"data\" type=\"application/json\">{data}</script>")?;
    for Pack { name, text } in packs {
        writeln!(out, "<script id=\"{name}\" type=\"text/plain\">{text}</script>")?;
    }
    writeln!(out, "<script type=\"module\">")?;
    for module in MODULES {
        write_without_imports(out, module)?;
    }
    writeln!(out, "</script>")
}

/// A page on disk can import nothing. Each of our imports is one line, and renames nothing.
fn write_without_imports(out: &mut impl Write, module: &str) -> io::Result<()> {
    module.lines().filter(|line| !line.starts_with("import ")).try_for_each(|line| writeln!(out, "{line}"))
}
