//! All that is declared of one option.

use super::range::Range;
use super::setting::Setting;
use super::value::{Choice, Kind, Misfit, OptionValue};
use crate::error::{Error, OptionError, Result};

/// An option's name, help, kind, default and limits.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Declaration {
    /// The name of its field, such as `max_order`.
    pub name: &'static str,
    /// Another name for it.
    pub alias: Option<&'static str>,
    /// One line on what it does.
    pub help: &'static str,
    /// What it takes.
    pub kind: Kind,
    /// Its value unless one is given.
    pub default: Setting,
    /// The numbers that it allows.
    pub range: Range,
    /// Whether it is a list that can be given as one text with commas.
    pub takes_commas: bool,
    /// Its one-letter flag on a command line.
    pub short: Option<char>,
    /// What stands for its value in a command's help.
    pub placeholder: Option<&'static str>,
    /// Its section in a command's help.
    pub heading: Option<&'static str>,
}

/// `#[derive(Options)]` calls the method that has the name of each entry in `#[option(...)]`.
#[doc(hidden)]
impl Declaration {
    pub fn new<T: OptionValue>(name: &'static str, help: &'static str, default: T) -> Self {
        Self {
            name,
            alias: None,
            help,
            kind: T::kind(),
            default: default.to_setting(),
            range: Range::FINITE,
            takes_commas: matches!(T::kind(), Kind::List(_)),
            short: None,
            placeholder: None,
            heading: None,
        }
    }

    pub fn range(self, range: impl Into<Range>) -> Self {
        Self { range: range.into(), ..self }
    }

    pub fn among<T: Choice>(self, allowed: &[T]) -> Self {
        Self { kind: Kind::Choice(allowed.iter().map(|choice| choice.label()).collect()), ..self }
    }

    pub fn repeated(self) -> Self {
        Self { takes_commas: false, ..self }
    }

    pub fn alias(self, alias: &'static str) -> Self {
        Self { alias: Some(alias), ..self }
    }

    pub fn short(self, letter: char) -> Self {
        Self { short: Some(letter), ..self }
    }

    pub fn placeholder(self, placeholder: &'static str) -> Self {
        Self { placeholder: Some(placeholder), ..self }
    }
}

impl Declaration {
    /// Whether `name` is the option's name or its alias.
    pub fn is_called(&self, name: &str) -> bool {
        self.name == name || self.alias == Some(name)
    }

    /// What a value must be, in words.
    fn expectation(&self) -> String {
        match self.kind.item() {
            Kind::Flag => "true or false".into(),
            Kind::Whole => self.range.describe("a whole number"),
            Kind::Number => self.range.describe("a number"),
            Kind::Text(description) => (*description).into(),
            Kind::Path => "the name of a file".into(),
            Kind::Choice(labels) => {
                let names: Vec<&str> = labels.iter().map(|label| label.name).collect();
                format!("one of {}", names.join(", "))
            }
            Kind::List(_) => "a list".into(),
        }
    }

    /// The error for a value that this option cannot take.
    pub(super) fn refusal(&self, given: &Setting, misfit: Misfit) -> Error {
        let name = self.name.to_owned();
        let expected = self.expectation();
        let found = given.to_string();
        Error::Option(match misfit {
            Misfit::Type => OptionError::WrongType { name, expected, found },
            Misfit::Value => OptionError::WrongValue { name, expected, found },
        })
    }
}

/// An option of a struct, with the value that it has there.
#[derive(Debug, Clone)]
pub struct Field {
    /// What is declared of it.
    pub declaration: Declaration,
    /// Its value.
    pub value: Setting,
}

#[doc(hidden)]
impl Field {
    pub fn new(declaration: Declaration, value: &impl OptionValue) -> Self {
        Self { declaration, value: value.to_setting() }
    }

    /// Puts the option under `heading`, unless it has one already.
    pub fn under(mut self, heading: &'static str) -> Self {
        self.declaration.heading.get_or_insert(heading);
        self
    }
}

impl Field {
    /// Refuses a value outside the declared range or choices.
    pub(super) fn check_limits(&self) -> Result<()> {
        let declaration = &self.declaration;
        for item in self.value.items() {
            let is_allowed = match (item, declaration.kind.item()) {
                (Setting::Whole(whole), _) => declaration.range.contains(*whole as f64),
                (Setting::Number(number), _) => declaration.range.contains(*number),
                (Setting::Text(name), Kind::Choice(labels)) => labels.iter().any(|label| label.name == name),
                _ => true,
            };
            if !is_allowed {
                return Err(declaration.refusal(item, Misfit::Value));
            }
        }
        Ok(())
    }
}
