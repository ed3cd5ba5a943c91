//! Lists that open over the panes: executions, files, breakpoints and help.

use anyhow::Result;
use stackmark_map::FileId;
use stackmark_map::target::ExecutionId;
use stackmark_tools::debugger::BreakpointId;

use super::command::describe;
use super::keys::{Action, HELP};
use super::scroll::Scroll;
use super::{Overlay, Pane, Screen};

pub(super) struct Menu {
    pub title: &'static str,
    pub items: Vec<Item>,
    pub scroll: Scroll,
}

pub(super) struct Item {
    pub label: String,
    pub text: String,
    pub choice: Option<Choice>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Choice {
    Execution(ExecutionId),
    File(FileId),
    Delete(BreakpointId),
}

impl Menu {
    fn new(title: &'static str, items: impl Iterator<Item = Item>, current: Option<Choice>) -> Self {
        let items: Vec<_> = items.collect();
        Self { title, scroll: Scroll::at(items.iter().position(|item| item.choice == current).unwrap_or(0)), items }
    }

    pub fn help() -> Self {
        let item = |&(keys, text): &(&str, &str)| Item { label: keys.into(), text: text.into(), choice: None };
        Self::new("Keys and commands", HELP.iter().map(item), None)
    }
}

impl Screen<'_> {
    pub(super) fn executions_menu(&self) -> Menu {
        let executions = self.debugger.session().executions();
        let mut items = Vec::new();
        let mut heading = None;
        for (index, execution) in executions.iter().enumerate() {
            if execution.is_past && ExecutionId(index) != self.debugger.execution() {
                continue;
            }
            if std::mem::replace(&mut heading, execution.test.as_ref()) != execution.test.as_ref() {
                let text = execution.test.clone().unwrap_or_else(|| "outside any test".to_owned());
                items.push(Item { label: String::new(), text, choice: None });
            }
            let cause = execution.cause.and_then(|cause| executions.get(cause.0));
            let cause = cause.map(|cause| format!(", from #{}", cause.number)).unwrap_or_default();
            let map = if self.debugger.session().map(ExecutionId(index)).is_some() { "" } else { " (no source)" };
            items.push(Item {
                label: format!("#{}", execution.number),
                text: format!("  {}{cause}{map}", execution.title),
                choice: Some(Choice::Execution(ExecutionId(index))),
            });
        }
        Menu::new("Executions: Enter opens one", items.into_iter(), Some(Choice::Execution(self.debugger.execution())))
    }

    pub(super) fn files_menu(&self) -> Menu {
        let mut files: Vec<_> = self.debugger.map().files.iter().enumerate().collect();
        files.sort_by_key(|(_, file)| (file.library, &file.path));
        let items = files.into_iter().map(|(index, file)| Item {
            label: String::new(),
            text: file.path.clone(),
            choice: Some(Choice::File(FileId::from_index(index))),
        });
        Menu::new("Files: Enter shows one", items, self.file.map(Choice::File))
    }

    pub(super) fn breakpoints_menu(&self) -> Menu {
        let items = self.debugger.breakpoints().map(|(id, breakpoint, landing)| Item {
            label: String::new(),
            text: describe(id, breakpoint, landing),
            choice: Some(Choice::Delete(id)),
        });
        Menu::new("Breakpoints: Enter removes one", items, None)
    }

    /// Any key that neither moves nor chooses closes the menu.
    pub(super) fn act_in_menu(&mut self, mut menu: Menu, action: Option<Action>) -> Result<()> {
        match (action, menu.items.get(menu.scroll.selected).and_then(|item| item.choice)) {
            (Some(Action::Scroll(motion)), _) => {
                menu.scroll.go(motion, menu.items.len());
                self.overlay = Some(Overlay::Menu(menu));
            }
            (Some(Action::Open(None)), Some(Choice::Execution(execution))) => {
                let stop = self.debugger.open(execution)?;
                self.stopped(stop)?;
            }
            (Some(Action::Open(None)), Some(Choice::File(file))) => {
                (self.file, self.focus) = (Some(file), Pane::Source);
                *self.scroll(Pane::Source) = Scroll::default();
            }
            (Some(Action::Open(None)), Some(Choice::Delete(id))) => self.delete(id)?,
            _ => {}
        }
        Ok(())
    }
}
