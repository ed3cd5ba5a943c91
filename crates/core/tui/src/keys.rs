//! What each key does, and the help that says so.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use stackmark_tools::debugger::{Direction, Granularity, Motion};

use super::scroll::Move;

pub(super) const HINTS: &str = "? help  s in  n over  o out  c continue  Shift: back  b break  p print  q quit";

pub(super) const HELP: &[(&str, &str)] = &[
    ("s  n  o  c", "step in, over, out; continue"),
    ("S  N  O  C", "the same, backwards"),
    ("g", "step by line, by expression or by instruction"),
    ("Esc  Ctrl-C", "interrupt a run"),
    ("m  M", "follow the next message sent; return to the sender"),
    ("e  f  l", "list executions; files; breakpoints"),
    ("b", "set or remove a breakpoint on the selected line"),
    ("w  W", "watch the selected variable; go to where its value came from"),
    ("p  :", "print an expression; type a command"),
    ("Tab  z", "select the next pane; zoom it"),
    ("arrows  Enter", "move; open and close values. Also j k PgUp PgDn Home End"),
    ("r  q", "restart this execution; quit"),
    ("", ""),
    (":break", "LINE | FILE:LINE | FUNCTION  [hits COUNT] [if CONDITION]"),
    (":log", "PLACE MESSAGE, with {expressions} in braces"),
    (":watch", "EXPRESSION [hits COUNT] [if CONDITION]"),
    (":origin", "EXPRESSION: go back to where its value came from"),
    (":delete", "NUMBER | all"),
    (":catch", "all | caught | uncaught | none  [[except] EXIT CODES]"),
    (":stdlib", "on | off: whether steps enter the standard library"),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    Go(Motion, Direction),
    NextGranularity,
    Restart,
    FollowMessage,
    ReturnToSender,
    Executions,
    Files,
    Breakpoints,
    Help,
    ToggleBreakpoint,
    Watch,
    Origin,
    /// Opens the prompt with this text in it.
    Prompt(&'static str),
    Focus(isize),
    Zoom,
    Scroll(Move),
    /// Right or left, or with `None`, Enter.
    Open(Option<bool>),
    Cancel,
    Quit,
}

pub(super) fn is_interrupt(key: &KeyEvent) -> bool {
    key.code == KeyCode::Esc || (key.code == KeyCode::Char('c') && key.modifiers.contains(KeyModifiers::CONTROL))
}

pub(super) fn action(key: &KeyEvent, granularity: Granularity) -> Option<Action> {
    let go = |motion, letter: char| {
        Action::Go(motion, if letter.is_lowercase() { Direction::Forward } else { Direction::Backward })
    };
    Some(match key.code {
        _ if is_interrupt(key) => Action::Cancel,
        _ if key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT) => return None,
        KeyCode::Char(letter @ ('s' | 'S')) => go(Motion::StepIn(granularity), letter),
        KeyCode::Char(letter @ ('n' | 'N')) => go(Motion::StepOver(granularity), letter),
        KeyCode::Char(letter @ ('o' | 'O')) => go(Motion::StepOut(granularity), letter),
        KeyCode::Char(letter @ ('c' | 'C')) => go(Motion::Continue, letter),
        KeyCode::Char('g') => Action::NextGranularity,
        KeyCode::Char('r') => Action::Restart,
        KeyCode::Char('m') => Action::FollowMessage,
        KeyCode::Char('M') => Action::ReturnToSender,
        KeyCode::Char('e') => Action::Executions,
        KeyCode::Char('f') => Action::Files,
        KeyCode::Char('l') => Action::Breakpoints,
        KeyCode::Char('?') | KeyCode::F(1) => Action::Help,
        KeyCode::Char('b') => Action::ToggleBreakpoint,
        KeyCode::Char('w') => Action::Watch,
        KeyCode::Char('W') => Action::Origin,
        KeyCode::Char('p') => Action::Prompt("print "),
        KeyCode::Char(':') => Action::Prompt(""),
        KeyCode::Tab => Action::Focus(1),
        KeyCode::BackTab => Action::Focus(-1),
        KeyCode::Char('z') => Action::Zoom,
        KeyCode::Up | KeyCode::Char('k') => Action::Scroll(Move::Lines(-1)),
        KeyCode::Down | KeyCode::Char('j') => Action::Scroll(Move::Lines(1)),
        KeyCode::PageUp => Action::Scroll(Move::Pages(-1)),
        KeyCode::PageDown => Action::Scroll(Move::Pages(1)),
        KeyCode::Home => Action::Scroll(Move::First),
        KeyCode::End => Action::Scroll(Move::Last),
        KeyCode::Left => Action::Open(Some(false)),
        KeyCode::Right => Action::Open(Some(true)),
        KeyCode::Enter | KeyCode::Char(' ') => Action::Open(None),
        KeyCode::Char('q') => Action::Quit,
        _ => return None,
    })
}
