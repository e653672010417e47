//! Values of options as data, whichever interface they come from.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};

/// The value of one option. Text can stand for any kind of value, as it does on a command line.
#[derive(Debug, Clone, PartialEq)]
pub enum Setting {
    /// No value, which leaves the choice to regweave.
    Unset,
    /// Yes or no.
    Flag(bool),
    /// A whole number. The type holds every `u64` and every `i64`.
    Whole(i128),
    /// Any other number.
    Number(f64),
    /// Text.
    Text(String),
    /// A file's name, which need not be valid text.
    Path(PathBuf),
    /// Several values.
    List(Vec<Setting>),
}

impl Setting {
    /// The items of a list, or else the one value.
    pub fn items(&self) -> &[Setting] {
        match self {
            Self::Unset => &[],
            Self::List(items) => items,
            single => std::slice::from_ref(single),
        }
    }

    /// Whether it asks for something. No value, an empty list and a flag that is off do not.
    pub(super) fn asks_for_something(&self) -> bool {
        !self.items().is_empty() && *self != Self::Flag(false)
    }
}

impl From<&str> for Setting {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<&Setting> for Value {
    fn from(setting: &Setting) -> Self {
        match setting {
            Setting::Unset => Self::Null,
            Setting::Flag(flag) => Self::Bool(*flag),
            Setting::Whole(whole) => serde_json::Number::from_i128(*whole).into(),
            Setting::Number(number) => (*number).into(),
            Setting::Text(_) | Setting::Path(_) => setting.to_string().into(),
            Setting::List(items) => items.iter().map(Self::from).collect(),
        }
    }
}

impl From<Value> for Setting {
    fn from(value: Value) -> Self {
        match value {
            Value::Null => Self::Unset,
            Value::Bool(flag) => Self::Flag(flag),
            Value::Number(number) => match number.as_i128() {
                Some(whole) => Self::Whole(whole),
                None => Self::Number(number.as_f64().unwrap_or(f64::NAN)),
            },
            Value::String(text) => Self::Text(text),
            Value::Array(items) => Self::List(items.into_iter().map(Self::from).collect()),
            Value::Object(_) => Self::Text(value.to_string()),
        }
    }
}

/// The value as it would be typed on a command line.
impl fmt::Display for Setting {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unset => Ok(()),
            Self::Flag(flag) => flag.fmt(out),
            Self::Whole(whole) => whole.fmt(out),
            Self::Number(number) => number.fmt(out),
            Self::Text(text) => text.fmt(out),
            Self::Path(path) => path.display().fmt(out),
            Self::List(items) => items.iter().map(Self::to_string).collect::<Vec<_>>().join(",").fmt(out),
        }
    }
}

/// Options by name, such as `max_order`. They are stored as a JSON object.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Settings(Vec<(String, Setting)>);

impl Settings {
    /// Sets the option called `name`, in which `-` counts as `_`.
    pub fn insert(&mut self, name: &str, setting: Setting) {
        let name = name.replace('-', "_");
        match self.0.iter_mut().find(|(known, _)| *known == name) {
            Some((_, earlier)) => *earlier = setting,
            None => self.0.push((name, setting)),
        }
    }

    /// The value of the option called `name`.
    pub fn get(&self, name: &str) -> Option<&Setting> {
        self.iter().find(|&(known, _)| known == name).map(|(_, setting)| setting)
    }

    /// Each name with its value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Setting)> {
        self.0.iter().map(|(name, setting)| (name.as_str(), setting))
    }

    /// Settings from parts such as `criterion=mw`. A part without a value, such as `stable`, turns a flag on.
    pub fn from_parts<'a>(parts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut settings = Self::default();
        for part in parts {
            match part.split_once('=') {
                Some((name, value)) => settings.insert(name, value.into()),
                None => settings.insert(part, Setting::Flag(true)),
            }
        }
        settings
    }
}

impl<Name: AsRef<str>> Extend<(Name, Setting)> for Settings {
    fn extend<I: IntoIterator<Item = (Name, Setting)>>(&mut self, entries: I) {
        for (name, setting) in entries {
            self.insert(name.as_ref(), setting);
        }
    }
}

impl<Name: AsRef<str>> FromIterator<(Name, Setting)> for Settings {
    fn from_iter<I: IntoIterator<Item = (Name, Setting)>>(entries: I) -> Self {
        let mut settings = Self::default();
        settings.extend(entries);
        settings
    }
}

impl IntoIterator for Settings {
    type Item = (String, Setting);
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl Serialize for Settings {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().map(|(name, setting)| (name, Value::from(setting))))
    }
}

impl<'de> Deserialize<'de> for Settings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let object = Map::<String, Value>::deserialize(deserializer)?;
        Ok(object.into_iter().map(|(name, value)| (name, value.into())).collect())
    }
}
