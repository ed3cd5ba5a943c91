//! The real terminal: its keys, its drawing, and leaving it as it was found.

use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, TryRecvError, channel};
use std::time::Duration;

use anyhow::{Context, Result};
use ratatui::crossterm::event::{self, Event};
use ratatui::style::Stylize;
use ratatui::text::Line;
use ratatui::widgets::Clear;
use ratatui::{DefaultTerminal, Frame};
use stackmark_tools::debugger::Motion;

use super::Screen;
use super::keys::{self, Action};

/// How many steps are run ahead between two looks at the keyboard, and how many such slices in one execution.
const SLICE: u64 = 20_000;
const SLICES: u32 = 100;

impl Screen<'_> {
    /// Takes over the terminal until the user quits.
    pub fn show(mut self, run_first: bool) -> Result<()> {
        let shown = ratatui::try_init().context("cannot use the terminal").and_then(|mut terminal| {
            let events = listen(self.interrupt.clone());
            if run_first {
                terminal.draw(|frame| self.draw_running(frame))?;
                let stop = self.debugger.run(&self.interrupt)?;
                self.stopped(stop)?;
            }
            self.serve(&mut terminal, &events)
        });
        shown.and(ratatui::try_restore().context("cannot restore the terminal"))
    }

    fn serve(&mut self, terminal: &mut DefaultTerminal, events: &Receiver<io::Result<Event>>) -> Result<()> {
        let (mut execution, mut slices) = (None, 0);
        while !self.done {
            terminal.draw(|frame| self.draw(frame))?;
            if execution.replace(self.debugger.execution()) != Some(self.debugger.execution()) {
                slices = SLICES;
            }
            let event = loop {
                match events.try_recv() {
                    Ok(event) => break event,
                    Err(TryRecvError::Empty) if slices > 0 => {
                        slices = if self.debugger.look_ahead(SLICE)? { slices - 1 } else { 0 };
                    }
                    Err(_) => break events.recv()?,
                }
            };
            if let Some(key) = event.context("cannot read the keyboard")?.as_key_press_event() {
                let action = keys::action(&key, self.granularity).filter(|_| self.overlay.is_none());
                if let Some(Action::Go(Motion::Continue, _)) = action {
                    terminal.draw(|frame| self.draw_running(frame))?;
                }
                self.press(key);
            }
        }
        Ok(())
    }

    fn draw_running(&mut self, frame: &mut Frame<'_>) {
        self.draw(frame);
        if let Some(footer) = frame.area().rows().next_back() {
            frame.render_widget(Clear, footer);
            frame.render_widget(Line::from("Running. Esc interrupts.").yellow(), footer);
        }
    }
}

/// Reads keys on a thread of their own, so that one can interrupt a run. So does the loss of the terminal.
fn listen(interrupt: Arc<AtomicBool>) -> Receiver<io::Result<Event>> {
    let (sender, receiver) = channel();
    // Where SIGHUP is ignored, `event::read` never returns from a terminal that has hung up.
    let (watcher, flag) = (sender.clone(), interrupt.clone());
    std::thread::spawn(move || {
        while io::stdin().is_terminal() {
            std::thread::sleep(Duration::from_millis(500));
        }
        flag.store(true, Ordering::Relaxed);
        watcher.send(Err(io::ErrorKind::UnexpectedEof.into()))
    });
    std::thread::spawn(move || {
        loop {
            let event = event::read();
            let is_lost = event.is_err();
            if is_lost || event.iter().filter_map(Event::as_key_press_event).any(|key| keys::is_interrupt(&key)) {
                interrupt.store(true, Ordering::Relaxed);
            }
            if sender.send(event).is_err() || is_lost {
                return;
            }
        }
    });
    receiver
}
