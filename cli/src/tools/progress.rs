//! Shows that a long run is getting on: a spinner on a terminal, and a line now and then in a log.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish};

use crate::text::say;

const BETWEEN_LINES: Duration = Duration::from_secs(10);

pub struct Progress {
    /// Such as "reading the cluster".
    task: &'static str,
    /// What is counted, such as "request".
    step: &'static str,
    spinner: ProgressBar,
    last_line: Mutex<Instant>,
}

impl Progress {
    pub fn new(task: &'static str, step: &'static str) -> Self {
        let spinner = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        Self { task, step, spinner, last_line: Mutex::new(Instant::now()) }
    }

    pub fn step(&self, what: &str) {
        self.spinner.inc(1);
        let message = format!("{} {}: {what}", self.step, self.spinner.position());
        let mut last_line = self.last_line.lock().unwrap_or_else(PoisonError::into_inner);
        if self.spinner.is_hidden() && last_line.elapsed() >= BETWEEN_LINES {
            *last_line = Instant::now();
            say(format_args!("still {}, {message}", self.task));
        }
        self.spinner.set_message(message);
    }

    /// Takes the spinner off the terminal for good, so that it never mixes with the report.
    pub fn finish(&self) {
        self.spinner.finish_and_clear();
    }
}
