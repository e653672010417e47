/// Why a job did not finish. Each message says what is wrong and what to do.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The data cannot be used as they are.
    #[error("{0}")]
    Input(String),
    /// An option is out of range, or options contradict each other.
    #[error("{0}")]
    Usage(String),
    /// The job is past the limit on memory or work.
    #[error("{0}")]
    TooLarge(String),
    /// The [`Monitor`](crate::Monitor) or the [`Splitter`](crate::Splitter) ended the run.
    #[error("the run was stopped")]
    Stopped,
}

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Returns [`Error::Input`] with a formatted message.
#[macro_export]
macro_rules! bad_input {
    ($($message:tt)*) => { return Err($crate::Error::Input(format!($($message)*))) };
}

/// Returns [`Error::Usage`] with a formatted message.
#[macro_export]
macro_rules! bad_usage {
    ($($message:tt)*) => { return Err($crate::Error::Usage(format!($($message)*))) };
}

/// The first few names for a message: `A, B, C, D, E and 12 more`.
pub fn examples<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<String> = names.by_ref().take(5).map(|name| name.as_ref().chars().take(60).collect()).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
