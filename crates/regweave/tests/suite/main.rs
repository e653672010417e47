//! The library through its public interface.

mod common;
mod estimators;
mod evaluation;
mod flaws;
mod harmless;
mod planted;
mod preparation;
mod reference;
mod registry;
