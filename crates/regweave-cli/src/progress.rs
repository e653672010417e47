//! The summary and the progress on standard error.

use std::io::{IsTerminal, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use regweave::Monitor;

/// A terminal shows a bar once a stage has taken this long, and a log gets a line this often.
const BAR_AFTER: Duration = Duration::from_millis(400);
const LINE_EVERY: Duration = Duration::from_secs(10);

/// Writes a line to standard error. Names in it cannot steer the terminal.
pub fn say(line: &str) {
    let _ = writeln!(std::io::stderr(), "{}", line.replace(char::is_control, "\u{fffd}"));
}

/// How far a stage has come.
pub struct Stage {
    name: String,
    steps: usize,
    done: usize,
    started: Instant,
}

impl Stage {
    /// A stage that starts now.
    pub fn new(name: &str, steps: usize) -> Self {
        Self { name: name.into(), steps, done: 0, started: Instant::now() }
    }

    /// Counts a step.
    pub fn advance(&mut self) {
        self.done += 1;
    }

    /// Its name, its share done and the time left.
    pub fn describe(&self) -> String {
        if self.done == 0 {
            return self.name.clone();
        }
        let left = self.started.elapsed().mul_f64(self.steps.saturating_sub(self.done) as f64 / self.done as f64);
        format!("{}: {}%, {} left", self.name, 100 * self.done / self.steps.max(1), HumanDuration(left))
    }
}

struct State {
    stage: Stage,
    bar: Option<ProgressBar>,
    last_line: Instant,
}

/// Shows the summary and the progress, unless it is told to be quiet.
pub struct Console {
    quiet: bool,
    is_terminal: bool,
    state: Mutex<State>,
}

impl Console {
    /// A console on standard error.
    pub fn new(quiet: bool) -> Self {
        let state = State { stage: Stage::new("", 0), bar: None, last_line: Instant::now() };
        Self { quiet, is_terminal: std::io::stderr().is_terminal(), state: Mutex::new(state) }
    }

    /// Writes lines of the summary.
    pub fn tell<S: AsRef<str>>(&self, lines: impl IntoIterator<Item = S>) {
        self.begin("", 0);
        lines.into_iter().filter(|_| !self.quiet).for_each(|line| say(line.as_ref()));
    }
}

impl Monitor for Console {
    fn begin(&self, stage: &str, steps: usize) {
        if let Ok(mut state) = self.state.lock() {
            // A bar clears itself when it is dropped.
            (state.stage, state.bar) = (Stage::new(stage, steps), None);
        }
    }

    fn advance(&self) {
        let (Ok(mut state), false) = (self.state.lock(), self.quiet) else { return };
        let State { stage, bar, last_line } = &mut *state;
        stage.advance();
        if self.is_terminal && stage.started.elapsed() > BAR_AFTER {
            let style =
                || ProgressStyle::with_template("{bar:30} {msg}").unwrap_or_else(|_| ProgressStyle::default_bar());
            let bar = bar.get_or_insert_with(|| ProgressBar::new(stage.steps as u64).with_style(style()));
            bar.set_message(stage.describe());
            bar.set_position(stage.done as u64);
        } else if !self.is_terminal && last_line.elapsed() > LINE_EVERY {
            say(&stage.describe());
            *last_line = Instant::now();
        }
    }
}
