//! The summary and the progress on standard error.

use std::io::{IsTerminal, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use regweave::data::Note;
use regweave::{Monitor, Spelling};

/// A terminal shows a bar once a stage has taken this long, so that quick stages do not flicker.
const BAR_AFTER: Duration = Duration::from_millis(400);
/// A log gets a line this often.
const LINE_EVERY: Duration = Duration::from_secs(10);

/// Writes a line to standard error. Names in it cannot steer the terminal.
pub(crate) fn say(line: &str) {
    // A closed standard error is no reason to fail.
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
        let steps_left = self.steps.saturating_sub(self.done);
        let time_left = self.started.elapsed().mul_f64(steps_left as f64 / self.done as f64);
        format!("{}: {}%, {} left", self.name, 100 * self.done / self.steps.max(1), HumanDuration(time_left))
    }
}

struct State {
    stage: Stage,
    bar: Option<ProgressBar>,
    last_line: Instant,
}

impl State {
    fn show_bar(&mut self) {
        let bar = self.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{bar:30} {msg}").expect("the template is valid");
            ProgressBar::new(self.stage.steps as u64).with_style(style)
        });
        bar.set_message(self.stage.describe());
        bar.set_position(self.stage.done as u64);
    }
}

/// Shows the summary and the progress, unless it is told to be quiet.
pub(crate) struct Console {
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

    /// Writes a line of the summary.
    pub fn tell(&self, line: &str) {
        // This takes the bar of the last stage off the screen.
        self.begin("", 0);
        if !self.quiet {
            say(line);
        }
    }

    /// Writes a line for each note.
    pub fn tell_notes(&self, notes: &[Note]) {
        for note in notes {
            self.tell(&note.spelt(Spelling::Command).to_string());
        }
    }
}

impl Monitor for Console {
    fn begin(&self, stage: &str, steps: usize) {
        if let Ok(mut state) = self.state.lock() {
            state.stage = Stage::new(stage, steps);
            // A bar clears itself when it is dropped.
            state.bar = None;
        }
    }

    fn advance(&self) {
        if self.quiet {
            return;
        }
        let Ok(mut state) = self.state.lock() else { return };
        state.stage.advance();
        if self.is_terminal {
            if state.stage.started.elapsed() > BAR_AFTER {
                state.show_bar();
            }
        } else if state.last_line.elapsed() > LINE_EVERY {
            say(&state.stage.describe());
            state.last_line = Instant::now();
        }
    }
}
