//! Options are plain structs, declared once. The command's flags and help, Python's keywords and the run record all
//! follow from the declaration.
//!
//! ```
//! use regweave::options::{Choice, Options, SHARE, Unused};
//!
//! #[derive(Debug, Clone, Copy, PartialEq, Choice)]
//! enum Start {
//!     /// From the empty network
//!     Empty,
//!     /// From random networks
//!     Random,
//! }
//!
//! #[derive(Debug, Options)]
//! #[options(unused = Self::unused)]
//! struct Search {
//!     /// The significance level
//!     #[option(default = 0.05, range = SHARE)]
//!     alpha: f64,
//!     /// Where the search starts
//!     #[option(default = Start::Empty)]
//!     start: Start,
//!     /// How often it starts
//!     #[option(default = 10, range = 1..=1000)]
//!     restarts: usize,
//! }
//!
//! impl Search {
//!     fn unused(&self, unused: &mut Unused) {
//!         if self.start != Start::Random {
//!             unused.add(&["restarts"], "without `--start random`");
//!         }
//!     }
//! }
//!
//! assert!(Search::default().validate().is_ok());
//! assert!(Search { alpha: f64::NAN, ..Search::default() }.validate().is_err());
//! assert!(Search { restarts: 5, ..Search::default() }.validate().is_err());
//! ```
//!
//! A field's doc comment is its help. `#[derive(Options)]` also implements `Default`, `Serialize` and `Deserialize`.
//!
//! | in `#[option(...)]` | meaning |
//! | --- | --- |
//! | `default = 10` | The default, if it is not the type's own. |
//! | `range = 1..=1000` | The [`Range`] of a number. Any number must be finite. |
//! | `among = &[...]` | The only choices of its enum that are allowed here. |
//! | `repeated` | A list whose items may hold commas. Other lists can be given as one text with commas. |
//! | `alias = "name"` | Another name. |
//! | `short = 'o'`, `placeholder = "N"`, `heading = "..."` | How the command shows it. |
//! | `flatten` | The field is a struct of further options. |
//! | `skip` | The field is not an option. |
//!
//! | in `#[options(...)]` | meaning |
//! | --- | --- |
//! | `check = Self::check` | A `fn(&Self) -> Result<()>` that refuses options that contradict each other. |
//! | `unused = Self::unused` | A `fn(&Self, &mut Unused)` that names the options that the others leave without effect. |
//!
//! An option counts as unused when a choice, a flag or another option replaces it. The value of a number never makes one
//! so, because a sweep may pass through that value.

#[cfg(feature = "clap")]
pub mod command_line;
mod declaration;
mod given;
mod range;
mod setting;
mod validation;
mod value;

pub use declaration::{Declaration, Field};
pub use given::{apply, from_settings, load, restore};
pub use range::{Range, SHARE};
pub use regweave_derive::{Choice, Options};
/// For the derived code, so that its crate need not depend on serde.
#[doc(hidden)]
pub use serde;
pub use setting::{Setting, Settings};
pub use validation::{Options, Unused};
pub use value::{Choice, Kind, Label, Misfit, OptionValue, Slot};
