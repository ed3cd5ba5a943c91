//! Where everything goes on the screen, and what surrounds the panes.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear, Padding, Paragraph, Wrap};
use stackmark_map::target::{Group, Outcome};
use stackmark_report::{change_text, exception_text, printable, result_text};
use stackmark_tools::ShownValue;
use stackmark_tools::debugger::{BreakpointId, Granularity, Stop};

use super::keys::HINTS;
use super::menu::Menu;
use super::{Overlay, Pane, Screen};

impl Screen<'_> {
    pub(super) fn draw(&mut self, frame: &mut Frame<'_>) {
        let [header, body, footer] = Layout::vertical([Length(1), Fill(1), Length(1)]).areas(frame.area());
        self.draw_header(frame, header);
        for (pane, area) in if self.zoomed { vec![(self.focus, body)] } else { arrange(body, self.has_stack()) } {
            self.draw_pane(frame, pane, area);
        }
        match &mut self.overlay {
            Some(Overlay::Menu(menu)) => draw_menu(frame, menu, body),
            Some(Overlay::Prompt(text, _)) => {
                let line = Line::from(format!(":{}", printable(text)));
                let width = u16::try_from(line.width()).unwrap_or(u16::MAX);
                let hidden = width.saturating_sub(footer.width.saturating_sub(1));
                frame.render_widget(Paragraph::new(line).scroll((0, hidden)), footer);
                frame.set_cursor_position((footer.x + width - hidden, footer.y));
            }
            None => frame.render_widget(HINTS.dim(), footer),
        }
    }

    pub(super) fn has_stack(&self) -> bool {
        self.debugger.machine().groups().contains(&Group::STACK)
    }

    fn draw_header(&self, frame: &mut Frame<'_>, area: Rect) {
        let machine = self.debugger.machine();
        let unit = match self.granularity {
            Granularity::Line => "line",
            Granularity::Expression => "expression",
            Granularity::Instruction => "instruction",
        };
        let cost = self.debugger.session().cost_unit();
        let counters = format!(" step {} │ {cost} {} │ by {unit} ", machine.steps(), machine.cost());
        let counters = match self.debugger.map().precision {
            stackmark_map::Precision::Expression => counters,
            coarser => format!(" precision: {} │{counters}", coarser.name()),
        };
        let [left, right] = Layout::horizontal([Fill(1), Length(counters.chars().count() as u16)]).areas(area);
        let title = printable(&self.title(self.debugger.execution()));
        frame.render_widget(Line::from(vec![" ".into(), title.bold()]).reversed(), left);
        frame.render_widget(counters.reversed(), right);
    }

    /// Why the debugger stopped, unless it just took a step.
    fn reason(&self) -> Option<Span<'static>> {
        let numbers = |ids: &[BreakpointId]| ids.iter().map(|id| id.0.to_string()).collect::<Vec<_>>().join(", ");
        let (text, is_failure) = match &self.stop {
            Stop::Step => return None,
            Stop::Start => ("at the start".to_owned(), false),
            Stop::Message => ("along a message".to_owned(), false),
            Stop::Breakpoint(ids) | Stop::Function(ids) => (format!("breakpoint {}", numbers(ids)), false),
            Stop::Data(change) => (change_text(change), false),
            Stop::Exception(exception) => (exception_text(exception), true),
            Stop::Interrupted => ("interrupted".to_owned(), false),
            Stop::Finished(outcome) => {
                let returned = ShownValue::result(self.debugger.machine());
                (format!("ended with {}", ending(outcome, returned.as_ref())), outcome.failure.is_some())
            }
        };
        let text = format!(" {} ", printable(&text)).bold();
        Some(if is_failure { text.red() } else { text.yellow() })
    }

    fn draw_pane(&mut self, frame: &mut Frame<'_>, pane: Pane, area: Rect) {
        let title = match pane {
            Pane::Source => &self.path().unwrap_or_else(|_| "Source".to_owned()),
            Pane::Variables => "Variables",
            Pane::Frames => "Frames",
            Pane::Instructions => "Instructions",
            Pane::Stack => Group::STACK.title,
            Pane::Output => "Output",
        };
        let mut block = bordered(&printable(title), pane == self.focus);
        if let Some(reason) = self.reason().filter(|_| pane == Pane::Source) {
            block = block.title_bottom(reason);
        }
        let (inner, length) = (block.inner(area), self.length(pane));
        frame.render_widget(block, area);

        // Long values and messages are the reason to zoom: the selected one shows in full beneath the rest.
        let selected = self.selected(pane).min(length);
        let is_detailed = self.zoomed && matches!(pane, Pane::Variables | Pane::Stack | Pane::Output);
        let whole = if is_detailed { self.lines(pane, selected..length.min(selected + 1)) } else { Vec::new() };
        let height = whole.first().map_or(0, |line| line.width().div_ceil(inner.width.max(1).into()));
        let height = if height > 1 { (height + 3).min(usize::from(inner.height / 2)) as u16 } else { 0 };
        let [list, detail] = Layout::vertical([Fill(1), Length(height)]).areas(inner);
        let gap = Block::new().padding(Padding::top(1));
        frame.render_widget(Paragraph::new(whole).wrap(Wrap { trim: true }).block(gap), detail);

        let rows = self.scroll(pane).view(length, list.height.into());
        let lines = rows.clone().zip(self.lines(pane, rows)).map(|(row, line)| {
            let is_selected = pane == self.focus && row == self.selected(pane) && pane != Pane::Source;
            if is_selected { line.reversed() } else { line }
        });
        let mut lines: Vec<_> = lines.collect();
        if lines.is_empty() && pane == Pane::Source {
            lines.push("There is no source to show here.".dim().into());
        }
        let indent = if pane == Pane::Source { self.indent } else { 0 };
        frame.render_widget(Paragraph::new(lines).scroll((0, indent)), list);
    }
}

fn ending(outcome: &Outcome, returned: Option<&ShownValue>) -> String {
    let meaning = outcome.failure.as_ref().and_then(|failure| failure.meaning.as_ref());
    let results = (!outcome.results.is_empty()).then(|| format!(", result {}", result_text(outcome, returned)));
    let detail = meaning.map(|meaning| format!(" ({meaning})")).or(results);
    format!("exit code {}{}", outcome.exit_code, detail.unwrap_or_default())
}

fn arrange(area: Rect, has_stack: bool) -> Vec<(Pane, Rect)> {
    let [panes, output] = Layout::vertical([Fill(1), Length((area.height / 6).max(4))]).areas(area);
    let [top, bottom] = Layout::vertical([Fill(2), Fill(1)]).areas(panes);
    let columns = Layout::horizontal([Fill(3), Fill(2)]);
    let ([source, variables], [machine, frames]) = (columns.areas(top), columns.areas(bottom));
    let [instructions, stack] = Layout::horizontal([Fill(1), Fill(1)]).areas(machine);
    let mut panes = vec![
        (Pane::Source, source),
        (Pane::Variables, variables),
        (Pane::Frames, frames),
        (Pane::Instructions, if has_stack { instructions } else { machine }),
        (Pane::Output, output),
    ];
    panes.extend(has_stack.then_some((Pane::Stack, stack)));
    panes
}

fn bordered(title: &str, has_focus: bool) -> Block<'static> {
    let block = Block::bordered().title(format!(" {title} ").not_dim());
    match has_focus {
        true => block.border_type(BorderType::Thick).border_style(Style::new().cyan()),
        false => block.border_style(Style::new().dim()),
    }
}

fn draw_menu(frame: &mut Frame<'_>, menu: &mut Menu, area: Rect) {
    let height = menu.items.len().saturating_add(2).clamp(3, u16::MAX.into()) as u16;
    let area = area.centered(Length(area.width.min(100)), Length(height));
    let block = bordered(menu.title, true).padding(Padding::horizontal(1));
    let labels = menu.items.iter().map(|item| item.label.chars().count()).max().filter(|&width| width > 0);
    let (width, has_choices) = (labels.map_or(0, |width| width + 2), menu.items.iter().any(|it| it.choice.is_some()));
    let lines = menu.scroll.view(menu.items.len(), block.inner(area).height.into()).map(|row| {
        let item = &menu.items[row];
        let line = Line::from(vec![format!("{:width$}", item.label).bold(), printable(&item.text).into()]);
        if has_choices && row == menu.scroll.selected { line.reversed() } else { line }
    });
    frame.render_widget(Clear, area);
    frame.render_widget(Paragraph::new(lines.collect::<Vec<_>>()).block(block), area);
}
