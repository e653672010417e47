//! Options as the arguments of a [`clap`] command. This needs the feature `clap`.

use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};

use super::declaration::Declaration;
use super::given::from_settings;
use super::setting::{Setting, Settings};
use super::validation::Options;
use super::value::{Kind, Label};
use crate::spelling::Spelling;

fn possible_value(label: &Label) -> PossibleValue {
    PossibleValue::new(label.name).aliases(label.aliases.iter().copied()).help(Spelling::Command.apply(label.help))
}

fn argument(declaration: &Declaration) -> Arg {
    let mut argument = Arg::new(declaration.name)
        .long(declaration.name.replace('_', "-"))
        .visible_aliases(declaration.alias)
        .short(declaration.short)
        .help(Spelling::Command.apply(declaration.help));
    if let Some(heading) = declaration.heading {
        argument = argument.help_heading(heading);
    }
    argument = match declaration.kind.item() {
        Kind::Flag => return argument.action(ArgAction::SetTrue),
        Kind::Path => argument.value_parser(value_parser!(PathBuf)),
        Kind::Choice(labels) => argument.value_parser(PossibleValuesParser::new(labels.iter().map(possible_value))),
        _ => argument.allow_negative_numbers(true),
    };
    if matches!(declaration.kind, Kind::List(_)) {
        argument = argument.action(ArgAction::Append).value_delimiter(declaration.takes_commas.then_some(','));
    }
    if !declaration.default.items().is_empty() {
        argument = argument.default_value(declaration.default.to_string());
    }
    argument.value_name(declaration.placeholder.map_or_else(|| declaration.name.to_uppercase(), str::to_owned))
}

/// Adds an argument to `command` for each of the `options`.
pub fn declare(command: Command, options: &dyn Options) -> Command {
    command.args(options.fields().iter().map(|field| argument(&field.declaration)))
}

/// Those of the `options` that were typed on the command line.
pub fn typed(matches: &ArgMatches, options: &dyn Options) -> Settings {
    let mut settings = Settings::default();
    for field in options.fields() {
        let Declaration { name, kind, .. } = field.declaration;
        if matches.value_source(name) != Some(ValueSource::CommandLine) {
            continue;
        }
        let mut items = Vec::new();
        for word in matches.get_raw(name).into_iter().flatten() {
            items.push(match kind.item() {
                Kind::Flag => Setting::Flag(true),
                Kind::Path => Setting::Path(word.into()),
                _ => Setting::Text(word.to_string_lossy().into_owned()),
            });
        }
        let setting = match kind {
            Kind::List(_) => Setting::List(items),
            _ => items.pop().unwrap_or(Setting::Unset),
        };
        settings.insert(name, setting);
    }
    settings
}

/// A struct of options as a field of a command, for `#[command(flatten)]`. It is validated as it is parsed.
pub struct Arguments<T>(pub T);

impl<T> std::ops::Deref for Arguments<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Options + Default> Args for Arguments<T> {
    fn augment_args(command: Command) -> Command {
        declare(command, &T::default())
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<T: Options + Default> FromArgMatches for Arguments<T> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        match from_settings(&typed(matches, &T::default())) {
            Ok(options) => Ok(Self(options)),
            Err(error) => Err(clap::Error::raw(ErrorKind::ValueValidation, error.message(Spelling::Command))),
        }
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
