//! A panic is a fault in regweave. The user gets one line that says where it happened, to pass on to us.

use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::sync::{Mutex, Once, PoisonError};

/// What the last panic said, and where. It may have been on any thread.
static LAST_PANIC: Mutex<String> = Mutex::new(String::new());

fn remember(panic: &PanicHookInfo) {
    let mut description = panic.payload_as_str().unwrap_or("no message").to_owned();
    if let Some(place) = panic.location() {
        description += &format!(" (at {}:{})", place.file(), place.line());
    }
    *LAST_PANIC.lock().unwrap_or_else(PoisonError::into_inner) = description;
}

/// Runs `work`. If it panics, nothing is printed, and the error is the message for the user.
pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| panic::set_hook(Box::new(remember)));
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|_| {
        let description = LAST_PANIC.lock().unwrap_or_else(PoisonError::into_inner);
        format!("an internal fault in regweave {}: {description}. Please report it", env!("CARGO_PKG_VERSION"))
    })
}

#[test]
fn a_fault_on_another_thread_names_its_place() {
    let on_another_thread = || std::thread::spawn(|| panic!("the sum is off")).join().map_err(panic::resume_unwind);
    let line = line!() - 1;
    let message = catch(on_another_thread).unwrap_err();
    assert!(message.contains("the sum is off") && message.contains(&format!("fault.rs:{line}")), "{message}");
}
