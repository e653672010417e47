//! The library through its public interface.

mod common;
mod estimators;
mod evaluation;
mod planted;
mod preparation;
mod reference;
mod registry;
