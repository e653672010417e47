//! A method's name and description, and how one is made from settings.

use super::method::Method;
use crate::error::closest;
use crate::options::{self, Settings};
use crate::{Result, bad_usage};

/// Programs that users may ask for by name, and what does their job here.
const OTHER_PROGRAMS: [(&str, &str); 3] = [
    ("genie3", "Use `forest`, which is GENIE3's method"),
    ("grnboost2", "Use `forest`, which ranks regulators by tree ensembles too, or `consensus`"),
    ("genenet", "Use `ggm`, which is GeneNet's method"),
];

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
    let lower_case = name.to_lowercase();
    if let Some((_, ours)) = OTHER_PROGRAMS.iter().find(|(theirs, _)| *theirs == lower_case) {
        bad_usage!("there is no method `{name}`. {ours}");
    }
    if let Some(similar) = closest(&lower_case, names.iter().copied()) {
        bad_usage!("there is no method `{name}`. Did you mean `{similar}`?");
    }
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
