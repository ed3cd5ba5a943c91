//! The driver's notices on standard error: notes, warnings, and a progress bar for work that turns out to be long.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use stackmark_driver::Notice;

use crate::output::{note, warn};

/// Work that is over sooner draws nothing.
const PATIENCE: Duration = Duration::from_millis(300);

/// There is one standard error, and so one bar. It shows only on a terminal, and is erased when dropped.
static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

pub fn show(notice: Notice) {
    match notice {
        Notice::Note(text) => above_bar(|| note(text)),
        Notice::Warning(text) => above_bar(|| warn(text)),
        Notice::Progress { done, total, .. } if done == total => clear_progress(),
        Notice::Progress { doing, done, total } => {
            let mut bar = bar();
            let bar = bar.get_or_insert_with(|| new_bar(doing, total));
            if bar.is_hidden() && bar.elapsed() > PATIENCE {
                bar.set_draw_target(ProgressDrawTarget::stderr());
            }
            bar.set_position(done as u64);
        }
    }
}

pub fn clear_progress() {
    *bar() = None;
}

fn above_bar(print: impl FnOnce()) {
    match &*bar() {
        Some(bar) => bar.suspend(print),
        None => print(),
    }
}

fn new_bar(doing: &'static str, total: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}").expect("the template is well formed");
    let bar = ProgressBar::with_draw_target(Some(total as u64), ProgressDrawTarget::hidden());
    bar.with_style(style).with_message(doing).with_finish(ProgressFinish::AndClear)
}

fn bar() -> MutexGuard<'static, Option<ProgressBar>> {
    BAR.lock().unwrap_or_else(PoisonError::into_inner)
}
