//! What every struct of options can do.

use super::declaration::Field;
use super::setting::Settings;
use super::value::Slot;
use crate::error::{Error, OptionError, Result};

/// The options that have no effect, given the values of the others.
#[derive(Debug, Default)]
pub struct Unused {
    /// Each one's name, and when it has no effect.
    options: Vec<(&'static str, String)>,
}

impl Unused {
    /// Adds the options called `names`. `when` ends the sentence "X has no effect", as in "without `--bootstrap`".
    pub fn add(&mut self, names: &[&'static str], when: &str) {
        for &name in names {
            self.options.push((name, when.to_owned()));
        }
    }

    /// Whether the option called `name` is among them.
    pub fn contains(&self, name: &str) -> bool {
        self.options.iter().any(|&(unused, _)| unused == name)
    }

    /// Refuses the option called `name` if it is among them.
    pub(super) fn refuse(&self, name: &str) -> Result<()> {
        match self.options.iter().find(|&&(unused, _)| unused == name) {
            Some((_, when)) => Err(Error::Option(OptionError::NoEffect { name: name.into(), when: when.clone() })),
            None => Ok(()),
        }
    }
}

/// A struct of options. Derive it, as [the module](crate::options) shows.
pub trait Options {
    /// Each option with its value, those of flattened structs included.
    fn fields(&self) -> Vec<Field>;

    /// The field of the option called `name`.
    #[doc(hidden)]
    fn slot(&mut self, name: &str) -> Option<&mut dyn Slot>;

    /// Runs the declared `check` functions.
    #[doc(hidden)]
    fn check_together(&self) -> Result<()>;

    /// Runs the declared `unused` functions.
    #[doc(hidden)]
    fn list_unused(&self, unused: &mut Unused);

    /// Whether an option has `name` as its name or its alias.
    fn has_option(&self, name: &str) -> bool {
        self.fields().iter().any(|field| field.declaration.is_called(name))
    }

    /// Every option's value.
    fn settings(&self) -> Settings {
        self.fields().into_iter().map(|field| (field.declaration.name, field.value)).collect()
    }

    /// The options that have no effect as the others stand.
    fn without_effect(&self) -> Unused {
        let mut unused = Unused::default();
        self.list_unused(&mut unused);
        unused
    }

    /// Refuses a value outside its limits, options that contradict each other, and an option that has been moved from its
    /// default although it has no effect.
    fn validate(&self) -> Result<()> {
        let fields = self.fields();
        for field in &fields {
            field.check_limits()?;
        }
        self.check_together()?;
        let unused = self.without_effect();
        for field in &fields {
            if field.value != field.declaration.default {
                unused.refuse(field.declaration.name)?;
            }
        }
        Ok(())
    }
}
