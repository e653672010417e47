//! A method's name and description, and how one is made from settings.

use super::method::Method;
use crate::options::{self, Settings};
use crate::{Result, bad_usage};

/// A method as the command and Python know it.
#[derive(Debug, Clone, Copy)]
pub struct Entry {
    /// Its name on the command line.
    pub name: &'static str,
    /// Its family.
    pub family: &'static str,
    /// One line on what it does.
    pub summary: &'static str,
    /// What to cite.
    pub citation: &'static str,
    make: fn() -> Box<dyn Method>,
}

impl Entry {
    pub(super) const fn of<M: Method + Default + 'static>(
        name: &'static str,
        family: &'static str,
        summary: &'static str,
        citation: &'static str,
    ) -> Self {
        Self { name, family, summary, citation, make: || Box::new(M::default()) }
    }

    /// The method with its default options.
    pub fn with_defaults(&self) -> Box<dyn Method> {
        (self.make)()
    }

    /// The method with the options that a user gave.
    pub fn with_settings(&self, given: &Settings) -> Result<Box<dyn Method>> {
        let mut method = self.with_defaults();
        options::apply(&mut [&mut *method], given)?;
        Ok(method)
    }
}

/// The one of the `entries` that is called `name`.
pub(super) fn find<'a>(entries: &'a [Entry], name: &str) -> Result<&'a Entry> {
    if let Some(entry) = entries.iter().find(|entry| entry.name == name) {
        return Ok(entry);
    }
    let names: Vec<&str> = entries.iter().map(|entry| entry.name).collect();
    bad_usage!("there is no method `{name}`. The methods are {}", names.join(", "))
}

/// The method's name and the settings in a label such as `spca:criterion=mw:stable`. A `+` stands for a comma.
pub fn split_label(label: &str) -> (&str, Settings) {
    match label.split_once(':') {
        Some((name, settings)) => (name, Settings::from_parts(settings.replace('+', ",").split(':'))),
        None => (label, Settings::default()),
    }
}

/// The one of the `entries` that `label` names, and its method with the label's settings.
pub(super) fn from_label<'a>(entries: &'a [Entry], label: &str) -> Result<(&'a Entry, Box<dyn Method>)> {
    let (name, settings) = split_label(label);
    let entry = find(entries, name)?;
    let method = entry.with_settings(&settings).map_err(|error| error.within(label))?;
    Ok((entry, method))
}
