//! What can go wrong. Each message says what is wrong and what to do.

use std::sync::Arc;
use std::{fmt, io};

use crate::spelling::Spelling;

/// Why a job did not finish.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Error {
    /// The data cannot be used as they are.
    Input(String),
    /// One option is wrong.
    Option(OptionError),
    /// Options contradict each other or the data.
    Usage(String),
    /// The operating system refused something.
    Io {
        /// What failed, such as "network.tsv cannot be written".
        what: String,
        /// Why.
        cause: Arc<io::Error>,
    },
    /// A step is past the limit on memory.
    Memory {
        /// The step.
        what: String,
        /// The bytes that it would need.
        needed: f64,
        /// The bytes that are allowed.
        allowed: u64,
        /// The options that would shrink it.
        advice: String,
    },
    /// A step is past the limit on work.
    TooLarge(String),
    /// An error in a file, or in one of several methods.
    Within {
        /// The name of the file or the method.
        place: String,
        /// What is wrong there.
        cause: Box<Error>,
    },
    /// The [`Monitor`](crate::Monitor) or the [`Splitter`](crate::Splitter) ended the run.
    Stopped,
}

/// What is wrong with one option. `name` is that of its field, such as `max_order`.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum OptionError {
    /// There is no such option, though there may be one with a `similar` name.
    Unknown { name: String, similar: Option<String> },
    /// The value is another kind of thing, such as a list in place of a number.
    WrongType { name: String, expected: String, found: String },
    /// The value is out of range, or not one of the choices.
    WrongValue { name: String, expected: String, found: String },
    /// The other options leave this one without effect.
    NoEffect { name: String, when: String },
}

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl OptionError {
    fn text(&self) -> String {
        let flag = |name: &str| format!("`--{}`", name.replace('_', "-"));
        match self {
            Self::Unknown { name, similar: None } => format!("there is no option {} here", flag(name)),
            Self::Unknown { name, similar: Some(similar) } => {
                format!("there is no option {} here. Did you mean {}?", flag(name), flag(similar))
            }
            Self::WrongType { name, expected, found } | Self::WrongValue { name, expected, found } => {
                format!("{} must be {expected}, not '{}'", flag(name), examples([found]))
            }
            Self::NoEffect { name, when } => format!("{} has no effect {when}. Leave it out", flag(name)),
        }
    }
}

impl Error {
    /// The error for `what` having failed, such as "network.tsv cannot be written".
    pub fn io(what: impl Into<String>, cause: io::Error) -> Self {
        Self::Io { what: what.into(), cause: Arc::new(cause) }
    }

    /// The same error, with the file or the method where it arose.
    pub fn within(self, place: impl Into<String>) -> Self {
        Self::Within { place: place.into(), cause: Box::new(self) }
    }

    /// The error itself, without the places where it arose. It is never [`Error::Within`].
    pub fn root(&self) -> &Self {
        match self {
            Self::Within { cause, .. } => cause.root(),
            root => root,
        }
    }

    /// The message for the users of one interface.
    pub fn message(&self, spelling: Spelling) -> String {
        let text = match self {
            Self::Within { place, cause } => return format!("{place}: {}", cause.message(spelling)),
            Self::Input(text) | Self::Usage(text) | Self::TooLarge(text) => text.clone(),
            Self::Option(error) => error.text(),
            Self::Io { what, cause } => format!("{what}: {cause}"),
            Self::Memory { what, needed, allowed, advice } => format!(
                "{what} would need about {:.0} MB of memory, and {:.0} MB are allowed. Use {advice}, or raise `--max-memory`",
                needed / 1e6,
                *allowed as f64 / 1e6
            ),
            Self::Stopped => "the run was stopped".to_owned(),
        };
        spelling.apply(&text)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.message(Spelling::Rust))
    }
}

impl std::error::Error for Error {}

/// Returns [`Error::Input`] with a formatted message. Write options in it as [`Spelling`] says.
#[macro_export]
macro_rules! bad_input {
    ($($message:tt)*) => { return Err($crate::Error::Input(format!($($message)*))) };
}

/// Returns [`Error::Usage`] with a formatted message. Write options in it as [`Spelling`] says.
#[macro_export]
macro_rules! bad_usage {
    ($($message:tt)*) => { return Err($crate::Error::Usage(format!($($message)*))) };
}

/// The first few names for a message: `A, B, C, D, E and 12 more`.
pub fn examples<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    // Enough to recognise a kind of name by, within a line or two.
    const MOST_NAMES: usize = 5;
    const MOST_LETTERS: usize = 60;
    let mut names = names.into_iter();
    let mut shown = Vec::new();
    for name in names.by_ref().take(MOST_NAMES) {
        shown.push(name.as_ref().chars().take(MOST_LETTERS).collect::<String>());
    }
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// The one of the `known` names that `name` is most likely a slip for.
pub(crate) fn closest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Above this Jaro similarity two names differ by a letter or two, or by an ending.
    const ALIKE: f64 = 0.8;
    let scored = known.into_iter().map(|candidate| (strsim::jaro(name, candidate), candidate));
    let (similarity, best) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (similarity > ALIKE).then_some(best)
}
