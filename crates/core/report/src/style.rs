//! Colours, and making outside text safe to print.

use anstyle::{AnsiColor, Style};
use stackmark_map::target::State;
use stackmark_tools::ShownValue;

use crate::value::{known_text, label_text};

/// What went wrong.
pub(crate) const FAILURE: Style = AnsiColor::Red.on_default().bold();
/// What went otherwise than the code asked, without a failure.
pub(crate) const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const SUCCESS: Style = AnsiColor::Green.on_default().bold();
/// A function, a test or a result.
pub(crate) const NAME: Style = Style::new().bold();
pub(crate) const PATH: Style = AnsiColor::Cyan.on_default();
/// What matters least.
pub(crate) const FAINT: Style = Style::new().dimmed();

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
    variable_as(shown, known_text(&shown.value))
}

/// As [`variable`], with this text for the value.
pub(crate) fn variable_as(shown: &ShownValue, text: Option<String>) -> String {
    let value = match (text, shown.value.state) {
        (Some(text), State::Live) => printable(&text),
        (Some(text), state) => format!("{} {FAINT}({}){FAINT:#}", printable(&text), state.name()),
        (None, state) => format!("{FAINT}<{}>{FAINT:#}", state.name()),
    };
    format!("{}{FAINT}: {}{FAINT:#} = {value}", printable(&label_text(&shown.label)), printable(&shown.value.ty))
}
