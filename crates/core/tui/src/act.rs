//! Carrying out a key.

use std::sync::atomic::Ordering;

use anyhow::{Context, Result, bail};
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use stackmark_tools::debugger::{Granularity, Landing, Trigger};

use super::keys::{self, Action};
use super::{Overlay, Pane, Screen, Tone};

/// How many columns the source moves sideways at a time.
const SIDEWAYS: i16 = 16;

impl Screen<'_> {
    pub(super) fn press(&mut self, key: KeyEvent) {
        if keys::is_interrupt(&key) {
            // It has stopped whatever was typed before it, and must not stop what comes after.
            self.interrupt.store(false, Ordering::Relaxed);
        }
        let done = match (self.overlay.take(), keys::action(&key, self.granularity)) {
            (Some(_), Some(Action::Cancel)) | (None, None) => Ok(()),
            (Some(Overlay::Prompt(text, recalled)), _) => self.edit(text, recalled, key),
            (Some(Overlay::Menu(menu)), action) => self.act_in_menu(menu, action),
            (None, Some(action)) => self.act(action),
        };
        if let Err(error) = done {
            self.say(Tone::Problem, error.to_string());
        }
    }

    fn act(&mut self, action: Action) -> Result<()> {
        match action {
            Action::Go(motion, direction) => {
                let stop = self.debugger.go(motion, direction, &self.interrupt)?;
                self.stopped(stop)?;
            }
            Action::Restart => {
                let stop = self.debugger.restart()?;
                self.stopped(stop)?;
            }
            Action::FollowMessage => {
                let effect = self
                    .debugger
                    .next_effect()?
                    .context("this execution sent no message to a contract to step through")?;
                let stop = self.debugger.follow(effect)?;
                self.stopped(stop)?;
            }
            Action::ReturnToSender => {
                let stop = self
                    .debugger
                    .return_to_cause()?
                    .context("no contract to step through sent this execution's message")?;
                self.stopped(stop)?;
            }
            Action::NextGranularity => {
                self.granularity = match self.granularity {
                    Granularity::Line => Granularity::Expression,
                    Granularity::Expression => Granularity::Instruction,
                    Granularity::Instruction => Granularity::Line,
                }
            }
            Action::Executions => self.overlay = Some(Overlay::Menu(self.executions_menu())),
            Action::Files => self.overlay = Some(Overlay::Menu(self.files_menu())),
            Action::Breakpoints => self.overlay = Some(Overlay::Menu(self.breakpoints_menu())),
            Action::Help => self.overlay = Some(Overlay::Menu(super::Menu::help())),
            Action::Prompt(text) => self.overlay = Some(Overlay::Prompt(text.to_owned(), 0)),
            Action::ToggleBreakpoint => self.toggle_breakpoint()?,
            Action::Watch => self.watch(&self.selected_expression()?)?,
            Action::Origin => self.go_to_origin(&self.selected_expression()?)?,
            Action::Focus(by) => {
                self.focus = Pane::ALL[(self.focus as isize + by).rem_euclid(Pane::ALL.len() as isize) as usize];
                if self.focus == Pane::Stack && !self.has_stack() {
                    self.focus = if by > 0 { Pane::Output } else { Pane::Instructions };
                }
            }
            Action::Zoom => self.zoomed ^= true,
            Action::Scroll(motion) => {
                let length = self.length(self.focus);
                self.scroll(self.focus).go(motion, length);
                if self.focus == Pane::Frames {
                    self.show_frame();
                }
            }
            Action::Open(wanted) => self.open(wanted),
            Action::Cancel => self.zoomed = false,
            Action::Quit => self.done = true,
        }
        Ok(())
    }

    fn open(&mut self, wanted: Option<bool>) {
        let row = self.selected(self.focus);
        match (self.focus, wanted) {
            (Pane::Variables, _) => self.variables.set_open(row, wanted),
            (Pane::Stack, _) => self.stack.set_open(row, wanted),
            (Pane::Source, Some(right)) => {
                self.indent = self.indent.saturating_add_signed(if right { SIDEWAYS } else { -SIDEWAYS });
            }
            _ => {}
        }
        self.read_values();
    }

    fn selected_expression(&self) -> Result<String> {
        match self.variables.rows.get(self.selected(Pane::Variables)) {
            Some(row) if self.focus == Pane::Variables => Ok(row.expression.clone()),
            _ => bail!("select a variable first: Tab leads to the variables"),
        }
    }

    fn toggle_breakpoint(&mut self) -> Result<()> {
        let (path, line) = (self.path()?, self.selected(Pane::Source) as u32 + 1);
        let is_here = |landing: &Landing| landing.path == path && landing.span.start.line == line;
        let trigger = Trigger::Line { path: path.clone(), line, column: None };
        let here = self
            .debugger
            .breakpoints()
            .filter(|(_, it, landing)| it.trigger == trigger || landing.is_some_and(is_here));
        let here: Vec<_> = here.map(|(id, ..)| id).collect();
        if here.is_empty() {
            return self.add(trigger.into());
        }
        here.into_iter().try_for_each(|id| self.delete(id))
    }

    fn edit(&mut self, mut text: String, mut recalled: usize, key: KeyEvent) -> Result<()> {
        match key.code {
            KeyCode::Enter => {
                self.history.push(text.clone());
                return self.command(&text);
            }
            KeyCode::Char('u') if key.modifiers == KeyModifiers::CONTROL => text.clear(),
            KeyCode::Char(_) if key.modifiers == KeyModifiers::CONTROL => {}
            KeyCode::Char(character) => text.push(character),
            KeyCode::Backspace => _ = text.pop(),
            KeyCode::Up | KeyCode::Down => {
                recalled = recalled.saturating_add_signed(if key.code == KeyCode::Up { 1 } else { -1 });
                recalled = recalled.min(self.history.len());
                text = self.history.get(self.history.len() - recalled).cloned().unwrap_or_default();
            }
            _ => {}
        }
        self.overlay = Some(Overlay::Prompt(text, recalled));
        Ok(())
    }
}
