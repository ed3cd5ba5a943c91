//! Colours, and making outside text safe to print.

use anstyle::{AnsiColor, Style};
use stackmark_map::target::State;
use stackmark_tools::ShownValue;

/// What went wrong.
pub const FAILURE: Style = AnsiColor::Red.on_default().bold();
pub(crate) const SUCCESS: Style = AnsiColor::Green.on_default().bold();
/// A function, a test or a result.
pub const NAME: Style = Style::new().bold();
pub(crate) const PATH: Style = AnsiColor::Cyan.on_default();
/// What matters least.
pub const FAINT: Style = Style::new().dimmed();

/// The colours that marks take in turn.
pub(crate) const MARKS: [Style; 5] = [
    AnsiColor::Green.on_default(),
    AnsiColor::Yellow.on_default(),
    AnsiColor::Blue.on_default(),
    AnsiColor::Magenta.on_default(),
    AnsiColor::Cyan.on_default(),
];

/// `text` with tabs as spaces and other control characters replaced.
pub fn printable(text: &str) -> String {
    if !text.contains(char::is_control) {
        return text.to_owned();
    }
    text.replace('\t', "    ").replace(char::is_control, "\u{fffd}")
}

/// `name: type = value`, with the state unless it is live.
pub(crate) fn variable(shown: &ShownValue) -> String {
    let value = match (&shown.value, shown.state) {
        (Some(value), State::Live) => printable(value),
        (Some(value), state) => format!("{} {FAINT}({}){FAINT:#}", printable(value), state.name()),
        (None, state) => format!("{FAINT}<{}>{FAINT:#}", state.name()),
    };
    format!("{}{FAINT}: {}{FAINT:#} = {value}", printable(&shown.name), printable(&shown.ty))
}
