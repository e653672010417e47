//! The lines of a run's summary.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::spelling::Spelling;

/// What a [`Note`] is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum NoteKind {
    /// It says what was read, decided or found.
    Information,
    /// The result may mislead unless the user acts.
    Warning,
    /// It says why a method kept no edge.
    NoEdges,
}

/// A sentence or two for the summary. Write options in it as [`Spelling`] says.
///
/// A run record stores a note as the line that the summary shows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Note {
    /// What it is for.
    pub kind: NoteKind,
    text: String,
}

/// How the line of a warning starts.
const WARNING_LABEL: &str = "warning: ";

impl Note {
    /// A note on what was read, decided or found.
    pub fn new(text: impl Into<String>) -> Self {
        Self { kind: NoteKind::Information, text: text.into() }
    }

    /// A note that the result may mislead unless the user acts.
    pub fn warning(text: impl Into<String>) -> Self {
        Self { kind: NoteKind::Warning, text: text.into() }
    }

    /// A note on why a method kept no edge.
    pub fn no_edges(text: impl Into<String>) -> Self {
        Self { kind: NoteKind::NoEdges, text: text.into() }
    }

    /// What it says, for the users of one interface.
    pub fn message(&self, spelling: Spelling) -> String {
        spelling.apply(&self.text)
    }

    /// The same note with its options spelt for one interface, once and for all.
    pub fn spelt(&self, spelling: Spelling) -> Self {
        Self { kind: self.kind, text: self.message(spelling) }
    }

    fn label(&self) -> &'static str {
        if self.kind == NoteKind::Warning { WARNING_LABEL } else { "" }
    }
}

/// The line of the summary.
impl fmt::Display for Note {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}{}", self.label(), self.message(Spelling::Rust))
    }
}

impl From<Note> for String {
    fn from(note: Note) -> Self {
        format!("{}{}", note.label(), note.text)
    }
}

/// Reads a stored line.
impl From<String> for Note {
    fn from(line: String) -> Self {
        match line.strip_prefix(WARNING_LABEL) {
            Some(text) => Self::warning(text),
            None => Self::new(line),
        }
    }
}
