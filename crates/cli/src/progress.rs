//! A progress bar on standard error, for work that turns out to be long.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

/// Work that is over sooner draws nothing.
const PATIENCE: Duration = Duration::from_millis(300);

/// It shows only on a terminal, and is erased when dropped.
pub struct Progress(ProgressBar);

impl Progress {
    /// `doing` names the work, as in "replaying".
    pub fn new(doing: &'static str, total: usize) -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}").expect("the template is well formed");
        let bar = ProgressBar::with_draw_target(Some(total as u64), ProgressDrawTarget::hidden());
        Self(bar.with_style(style).with_message(doing).with_finish(ProgressFinish::AndClear))
    }

    /// One more item is done.
    pub fn advance(&self) {
        if self.0.is_hidden() && self.0.elapsed() > PATIENCE {
            self.0.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.0.inc(1);
    }

    /// Takes the bar away while `print` writes to the terminal.
    pub fn suspend(&self, print: impl FnOnce()) {
        self.0.suspend(print);
    }
}
