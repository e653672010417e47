//! Options are declared once, as clap arguments on a struct. Defaults and range checks for library callers, and the
//! options in run records and shards, all go through that declaration.

use clap::{Args, Command, FromArgMatches};
use serde::Serialize;
use serde_json::Value;

use crate::{Error, Result};

type Parsed<T> = std::result::Result<T, String>;

/// Accepts a number from `low` to `high`.
pub fn between(low: f64, high: f64) -> impl Fn(&str) -> Parsed<f64> + Clone {
    move |text| match text.trim().parse() {
        Ok(value) if (low..=high).contains(&value) => Ok(value),
        _ if low == f64::MIN => Err("must be a number".into()),
        _ if high == f64::MAX => Err(format!("must be a number of at least {low}")),
        _ => Err(format!("must be a number from {low} to {high}")),
    }
}

/// Accepts a number of at least 0.
pub fn non_negative(text: &str) -> Parsed<f64> {
    between(0.0, f64::MAX)(text)
}

/// Accepts a number above 0 and at most 1.
pub fn share(text: &str) -> Parsed<f64> {
    between(f64::MIN_POSITIVE, 1.0)(text).map_err(|_| "must be above 0 and at most 1".into())
}

/// Accepts a whole number from `low` to `high`.
pub fn count(low: usize, high: usize) -> impl Fn(&str) -> Parsed<usize> + Clone {
    move |text| match text.trim().parse() {
        Ok(value) if (low..=high).contains(&value) => Ok(value),
        _ => Err(format!("must be a whole number from {low} to {high}")),
    }
}

/// The first paragraph of a parser's complaint, with its suggestion if it has one.
pub fn usage_error(error: &clap::Error) -> Error {
    let text = error.render().to_string();
    let lines = text.lines().take_while(|line| !line.starts_with("Usage:") && !line.starts_with("For more"));
    let words: Vec<&str> = lines.map(str::trim).filter(|line| !line.is_empty()).collect();
    Error::Usage(words.join(" ").trim_start_matches("error: ").to_owned())
}

/// Options from command-line words such as `--epsilon=0.03`.
pub fn parse<T: Args + FromArgMatches>(words: &[String]) -> Result<T> {
    let command = T::augment_args(Command::new("options").no_binary_name(true));
    command.try_get_matches_from(words).and_then(|found| T::from_arg_matches(&found)).map_err(|e| usage_error(&e))
}

/// The command-line words that give `options`, whose serialised fields must be named as its flags are.
pub fn words(options: &impl Serialize) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let Ok(Value::Object(fields)) = serde_json::to_value(options) else { return Vec::new() };
    let word = |(name, value): (String, Value)| {
        let flag = format!("--{}", name.replace('_', "-"));
        match value {
            Value::Null | Value::Bool(false) => Vec::new(),
            Value::Bool(true) => vec![flag],
            Value::Array(items) => items.iter().map(|item| format!("{flag}={}", text(item))).collect(),
            value => vec![format!("{flag}={}", text(&value))],
        }
    };
    fields.into_iter().flat_map(word).collect()
}

/// Holds options that were built in code to their declared ranges.
pub(crate) fn check<T: Args + FromArgMatches + Serialize>(options: &T) -> Result<()> {
    parse::<T>(&words(options)).map(drop)
}

/// Implements `Default` with the declared defaults.
macro_rules! declared_defaults {
    ($($options:ty),*) => {$(
        impl Default for $options {
            fn default() -> Self {
                $crate::options::parse(&[]).expect("every option has a default")
            }
        }
    )*};
}
pub(crate) use declared_defaults;

/// Declares an enum that is the value of an option.
#[macro_export]
macro_rules! choice {
    ($(#[$meta:meta])* $vis:vis enum $name:ident $variants:tt) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum, serde::Serialize, serde::Deserialize)]
        #[serde(rename_all = "kebab-case")]
        $vis enum $name $variants
    };
}
