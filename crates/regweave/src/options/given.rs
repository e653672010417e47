//! From settings by name, as a user gives them or a file stores them, to structs of options.

use super::declaration::Declaration;
use super::setting::{Setting, Settings};
use super::validation::Options;
use crate::error::{Error, OptionError, Result, closest};

/// An option that was set, and the struct that has it.
struct Target {
    owner: usize,
    declaration: Declaration,
}

/// The first of the `structs` that has an option called `name`.
fn find(structs: &[&mut dyn Options], name: &str) -> Result<Target> {
    let mut known = Vec::new();
    for (owner, options) in structs.iter().enumerate() {
        for field in options.fields() {
            if field.declaration.is_called(name) {
                return Ok(Target { owner, declaration: field.declaration });
            }
            known.push(field.declaration.name);
        }
    }
    let similar = closest(name, known).map(str::to_owned);
    Err(Error::Option(OptionError::Unknown { name: name.to_owned(), similar }))
}

fn set(options: &mut dyn Options, declaration: &Declaration, setting: &Setting) -> Result<()> {
    let slot = options.slot(declaration.name).expect("a declared option has a field");
    let outcome = match setting {
        Setting::Text(text) if declaration.takes_commas => {
            slot.set(&Setting::List(text.split(',').map(Setting::from).collect()))
        }
        _ => slot.set(setting),
    };
    outcome.map_err(|misfit| declaration.refusal(setting, misfit))
}

/// Sets each option in the first of the `structs` that has it. Returns those that ask for something.
fn set_all(structs: &mut [&mut dyn Options], settings: &Settings) -> Result<Vec<Target>> {
    let mut asked = Vec::new();
    for (name, setting) in settings.iter() {
        let target = find(structs, name)?;
        if *setting != Setting::Unset {
            set(structs[target.owner], &target.declaration, setting)?;
        }
        if setting.asks_for_something() {
            asked.push(target);
        }
    }
    Ok(asked)
}

/// Sets what a user gave, each in the first of the `structs` that has such an option, and validates them all.
///
/// An option that has no effect is refused even if it is given its default, because the user expects one.
pub fn apply(structs: &mut [&mut dyn Options], given: &Settings) -> Result<()> {
    let asked = set_all(structs, given)?;
    for options in structs.iter() {
        options.validate()?;
    }
    for target in asked {
        structs[target.owner].without_effect().refuse(target.declaration.name)?;
    }
    Ok(())
}

/// The default options, changed as a user asked. See [`apply`].
pub fn from_settings<T: Options + Default>(given: &Settings) -> Result<T> {
    let mut options = T::default();
    apply(&mut [&mut options], given)?;
    Ok(options)
}

/// Options from settings that may list every option, as serialised ones do. So an option without effect is refused only
/// if it is not at its default.
pub fn load<T: Options + Default>(listed: &Settings) -> Result<T> {
    let mut options = T::default();
    set_all(&mut [&mut options], listed)?;
    options.validate()?;
    Ok(options)
}

/// Sets what a run has recorded. An earlier version may have accepted options without effect, so those are not refused
/// but left at their defaults.
pub fn restore(options: &mut dyn Options, stored: &Settings) -> Result<()> {
    set_all(&mut [&mut *options], stored)?;
    let unused = options.without_effect();
    for field in options.fields() {
        if unused.contains(field.declaration.name) {
            set(options, &field.declaration, &field.declaration.default)?;
        }
    }
    options.validate()
}
