//! Running work away from the interpreter, while its thread watches for Ctrl-C and shows progress.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use rayon::ThreadPool;
use regweave::{Context, Monitor};
use regweave_cli::progress::Stage;
use regweave_cli::resources::Resources;

const POLL_EVERY: Duration = Duration::from_millis(50);
const SHOW_EVERY: Duration = Duration::from_secs(1);

pub fn value_error(error: regweave::Error) -> PyErr {
    PyValueError::new_err(error.to_string())
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// This process's threads. A forked child inherits a pool without its threads, and so needs one of its own.
fn pool() -> PyResult<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
    let mut known = lock(&POOL);
    if let Some((_, pool)) = known.filter(|(process, _)| *process == std::process::id()) {
        return Ok(pool);
    }
    let pool = rayon::ThreadPoolBuilder::new().build().map_err(|cause| PyRuntimeError::new_err(cause.to_string()))?;
    Ok(known.insert((std::process::id(), Box::leak(Box::new(pool)))).1)
}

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

/// Overwrites the line of progress on `sys.stderr`, which a notebook shows too.
fn show(python: Python, line: &str) {
    let _ = python.import("sys").and_then(|sys| {
        let stream = sys.getattr("stderr")?;
        stream.call_method1("write", (format!("\r{line:<72}\r"),))?;
        stream.call_method0("flush")
    });
}

/// Runs `work` without the GIL. A signal stops it, and a panic becomes a `RuntimeError`.
pub fn run<T: Send>(
    python: Python,
    resources: &Resources,
    work: impl FnOnce(&Context) -> regweave::Result<T> + Send,
) -> PyResult<T> {
    let (watch, pool) =
        (&Watch { stage: Mutex::new(Stage::new("working", 0)), cancelled: AtomicBool::new(false) }, pool()?);
    let (mut last_shown, mut has_shown) = (Instant::now(), false);
    let result = python.detach(|| {
        let (sender, receiver) = channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| _ = sender.send(catch_unwind(AssertUnwindSafe(|| resources.run(watch, work)))));
            loop {
                match receiver.recv_timeout(POLL_EVERY) {
                    Ok(Ok(result)) => return result.map_err(value_error),
                    Ok(Err(payload)) => return Err(PyRuntimeError::new_err(regweave_cli::panic_message(&*payload))),
                    Err(RecvTimeoutError::Disconnected) => return Err(PyRuntimeError::new_err("the worker vanished")),
                    Err(RecvTimeoutError::Timeout) => Python::attach(|python| {
                        if !resources.quiet && last_shown.elapsed() > SHOW_EVERY {
                            let line = lock(&watch.stage).describe();
                            show(python, &line);
                            (last_shown, has_shown) = (Instant::now(), true);
                        }
                        python.check_signals().inspect_err(|_| watch.cancelled.store(true, Ordering::Relaxed))
                    })?,
                }
            }
        })
    });
    if has_shown {
        show(python, "");
    }
    result
}
