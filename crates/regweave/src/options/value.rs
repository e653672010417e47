//! The types that an option can have.

use std::path::PathBuf;

use super::setting::Setting;

/// What kind of value an option takes.
#[derive(Debug, Clone, PartialEq)]
pub enum Kind {
    /// Yes or no.
    Flag,
    /// A whole number that is not negative.
    Whole,
    /// A finite number.
    Number,
    /// Text, with the words for it in a message, such as "a size such as 4G".
    Text(&'static str),
    /// A file or a folder.
    Path,
    /// One of a few names.
    Choice(Vec<Label>),
    /// Several values of one kind.
    List(Box<Kind>),
}

impl Kind {
    /// The kind of a list's items, or else this kind.
    pub fn item(&self) -> &Kind {
        match self {
            Self::List(item) => item,
            single => single,
        }
    }
}

/// Why a [`Setting`] is not a value of some type.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Misfit {
    /// It is another kind of thing, such as a list in place of a number.
    Type,
    /// It is the right kind of thing or text, but not one of the possible values.
    Value,
}

/// A type that an option can have.
pub trait OptionValue: Sized {
    /// What kind of value this is.
    fn kind() -> Kind;

    /// The value that `setting` stands for.
    fn from_setting(setting: &Setting) -> Result<Self, Misfit>;

    /// This value as data.
    fn to_setting(&self) -> Setting;
}

/// A field of any such type, which can be set without knowing the type.
pub trait Slot {
    /// Replaces the value by the one that `setting` stands for.
    fn set(&mut self, setting: &Setting) -> Result<(), Misfit>;
}

impl<T: OptionValue> Slot for T {
    fn set(&mut self, setting: &Setting) -> Result<(), Misfit> {
        *self = T::from_setting(setting)?;
        Ok(())
    }
}

/// How users know one variant of a [`Choice`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Label {
    /// Its name, such as `pearson-residuals`.
    pub name: &'static str,
    /// Other names that are accepted.
    pub aliases: &'static [&'static str],
    /// What it means.
    pub help: &'static str,
}

/// An enum that is the value of an option. Derive it; `#[choice(alias = "name")]` gives a variant another name.
pub trait Choice: Copy + PartialEq + 'static {
    /// Every variant.
    const ALL: &'static [Self];
    /// Their labels, in the same order.
    const LABELS: &'static [Label];

    /// This variant's label.
    fn label(self) -> Label {
        let position = Self::ALL.iter().position(|&variant| variant == self);
        Self::LABELS[position.expect("every variant is listed")]
    }

    /// This variant's name.
    fn name(self) -> &'static str {
        self.label().name
    }
}

impl<T: Choice> OptionValue for T {
    fn kind() -> Kind {
        Kind::Choice(T::LABELS.to_vec())
    }

    fn from_setting(setting: &Setting) -> Result<Self, Misfit> {
        let Setting::Text(name) = setting else { return Err(Misfit::Type) };
        let is_named = |label: &Label| label.name == name || label.aliases.contains(&name.as_str());
        let position = T::LABELS.iter().position(is_named).ok_or(Misfit::Value)?;
        Ok(T::ALL[position])
    }

    fn to_setting(&self) -> Setting {
        self.name().into()
    }
}

impl OptionValue for bool {
    fn kind() -> Kind {
        Kind::Flag
    }

    fn from_setting(setting: &Setting) -> Result<Self, Misfit> {
        match setting {
            Setting::Flag(flag) => Ok(*flag),
            Setting::Text(text) => text.parse().map_err(|_| Misfit::Type),
            _ => Err(Misfit::Type),
        }
    }

    fn to_setting(&self) -> Setting {
        Setting::Flag(*self)
    }
}

impl OptionValue for u64 {
    fn kind() -> Kind {
        Kind::Whole
    }

    fn from_setting(setting: &Setting) -> Result<Self, Misfit> {
        match setting {
            Setting::Whole(whole) => Self::try_from(*whole).map_err(|_| Misfit::Value),
            Setting::Text(text) => text.trim().parse().map_err(|_| Misfit::Value),
            _ => Err(Misfit::Type),
        }
    }

    fn to_setting(&self) -> Setting {
        Setting::Whole((*self).into())
    }
}

impl OptionValue for usize {
    fn kind() -> Kind {
        Kind::Whole
    }

    fn from_setting(setting: &Setting) -> Result<Self, Misfit> {
        Self::try_from(u64::from_setting(setting)?).map_err(|_| Misfit::Value)
    }

    fn to_setting(&self) -> Setting {
        Setting::Whole(*self as i128)
    }
}

impl OptionValue for f64 {
    fn kind() -> Kind {
        Kind::Number
    }

    fn from_setting(setting: &Setting) -> Result<Self, Misfit> {
        match setting {
            Setting::Whole(whole) => Ok(*whole as f64),
            Setting::Number(number) => Ok(*number),
            Setting::Text(text) => text.trim().parse().map_err(|_| Misfit::Value),
            _ => Err(Misfit::Type),
        }
    }

    fn to_setting(&self) -> Setting {
        Setting::Number(*self)
    }
}

impl OptionValue for String {
    fn kind() -> Kind {
        Kind::Text("text")
    }

    /// A number will do, because a sheet or a column can be named by one.
    fn from_setting(setting: &Setting) -> Result<Self, Misfit> {
        match setting {
            Setting::Text(_) | Setting::Whole(_) | Setting::Number(_) => Ok(setting.to_string()),
            _ => Err(Misfit::Type),
        }
    }

    fn to_setting(&self) -> Setting {
        Setting::Text(self.clone())
    }
}

impl OptionValue for PathBuf {
    fn kind() -> Kind {
        Kind::Path
    }

    fn from_setting(setting: &Setting) -> Result<Self, Misfit> {
        match setting {
            Setting::Path(path) => Ok(path.clone()),
            Setting::Text(text) => Ok(text.into()),
            _ => Err(Misfit::Type),
        }
    }

    fn to_setting(&self) -> Setting {
        Setting::Path(self.clone())
    }
}

impl<T: OptionValue> OptionValue for Option<T> {
    fn kind() -> Kind {
        T::kind()
    }

    fn from_setting(setting: &Setting) -> Result<Self, Misfit> {
        match setting {
            Setting::Unset => Ok(None),
            given => T::from_setting(given).map(Some),
        }
    }

    fn to_setting(&self) -> Setting {
        self.as_ref().map_or(Setting::Unset, T::to_setting)
    }
}

impl<T: OptionValue> OptionValue for Vec<T> {
    fn kind() -> Kind {
        Kind::List(Box::new(T::kind()))
    }

    fn from_setting(setting: &Setting) -> Result<Self, Misfit> {
        setting.items().iter().map(T::from_setting).collect()
    }

    fn to_setting(&self) -> Setting {
        Setting::List(self.iter().map(T::to_setting).collect())
    }
}
