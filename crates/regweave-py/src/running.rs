//! Running work away from the interpreter, while its thread watches for Ctrl-C and shows progress.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use regweave::{Context, Monitor};
use regweave_cli::fault;
use regweave_cli::progress::Stage;
use regweave_job::Resources;

use crate::errors::exception;

/// Ctrl-C seems to act at once.
const POLL_EVERY: Duration = Duration::from_millis(50);
/// Quick calls show nothing, and a notebook is not flooded.
const SHOW_EVERY: Duration = Duration::from_secs(1);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// This process's threads. A forked child inherits a pool without its threads, and so needs one of its own.
fn pool() -> PyResult<&'static ThreadPool> {
    static POOL_OF_PROCESS: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
    let mut known = lock(&POOL_OF_PROCESS);
    if let Some((process, pool)) = *known
        && process == std::process::id()
    {
        return Ok(pool);
    }
    let pool = ThreadPoolBuilder::new().build().map_err(std::io::Error::other)?;
    let pool = Box::leak(Box::new(pool));
    *known = Some((std::process::id(), pool));
    Ok(pool)
}

/// What the work and the interpreter's thread share.
struct Watch {
    stage: Mutex<Stage>,
    cancelled: AtomicBool,
}

impl Monitor for Watch {
    fn begin(&self, stage: &str, steps: usize) {
        *lock(&self.stage) = Stage::new(stage, steps);
    }

    fn advance(&self) {
        lock(&self.stage).advance();
    }

    fn cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }
}

/// The line of progress on `sys.stderr`, which a notebook shows too.
struct ProgressLine {
    last_shown: Instant,
    is_on_screen: bool,
}

impl ProgressLine {
    fn overwrite(&mut self, python: Python, line: &str) {
        let write = || {
            let stream = python.import("sys")?.getattr("stderr")?;
            stream.call_method1("write", (format!("\r{line:<72}\r"),))?;
            stream.call_method0("flush")
        };
        // A closed standard error is no reason to fail.
        let _ = write();
        self.last_shown = Instant::now();
        self.is_on_screen = true;
    }
}

/// Runs `work` without the GIL. A signal stops it, and a panic becomes a `RuntimeError`.
pub fn run<T: Send>(
    python: Python,
    resources: &Resources,
    work: impl FnOnce(&Context) -> regweave::Result<T> + Send,
) -> PyResult<T> {
    let pool = pool()?;
    let watch = &Watch { stage: Mutex::new(Stage::new("working", 0)), cancelled: AtomicBool::new(false) };
    let mut progress = ProgressLine { last_shown: Instant::now(), is_on_screen: false };
    let mut poll = |python: Python| {
        if !resources.quiet && progress.last_shown.elapsed() > SHOW_EVERY {
            let line = lock(&watch.stage).describe();
            progress.overwrite(python, &line);
        }
        python.check_signals().inspect_err(|_| watch.cancelled.store(true, Ordering::Relaxed))
    };
    let result = python.detach(|| {
        let (sender, receiver) = channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| _ = sender.send(fault::catch(|| resources.run(watch, work))));
            loop {
                match receiver.recv_timeout(POLL_EVERY) {
                    Ok(Ok(result)) => return result.map_err(exception),
                    Ok(Err(fault)) => return Err(PyRuntimeError::new_err(fault)),
                    Err(RecvTimeoutError::Timeout) => Python::attach(&mut poll)?,
                    Err(RecvTimeoutError::Disconnected) => return Err(PyRuntimeError::new_err("the worker vanished")),
                }
            }
        })
    });
    if progress.is_on_screen {
        progress.overwrite(python, "");
    }
    result
}

/// The same for work that has no options of running, and shows no progress.
pub fn run_quietly<T: Send>(python: Python, work: impl FnOnce() -> regweave::Result<T> + Send) -> PyResult<T> {
    run(python, &Resources { quiet: true, ..Resources::default() }, |_| work())
}
