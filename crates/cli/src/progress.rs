//! A progress bar for long work at a terminal.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use cairnstat_analysis::Progress;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Shorter work than this shows no bar.
const PATIENCE: Duration = Duration::from_millis(400);

/// It draws only if standard error is a terminal.
pub struct Bar {
    start: Instant,
    shown: OnceLock<ProgressBar>,
}

impl Bar {
    pub fn new() -> Self {
        Self { start: Instant::now(), shown: OnceLock::new() }
    }

    pub fn update(&self, Progress { stage, done, total }: Progress) {
        // Steps can come millions to the second.
        if done % (total / 1000).max(1) != 0 || self.start.elapsed() < PATIENCE {
            return;
        }
        let bar = self.shown.get_or_init(|| {
            let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}% {elapsed}")
                .expect("a valid template");
            ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear)
        });
        bar.set_length(total as u64);
        bar.set_position(done as u64);
        bar.set_message(stage);
    }

    /// Clears the bar, and passes on the result of the work.
    pub fn after<T>(&self, result: T) -> T {
        self.shown.get().into_iter().for_each(ProgressBar::finish_and_clear);
        result
    }
}
