//! The derive macros for regweave's options. Use them through `regweave::options`, which documents them.
//!
//! They only turn a declaration into data. All that is done with that data is plain code in `regweave::options`.

mod choice;
mod help;
mod options;

use proc_macro::TokenStream;
use syn::{DeriveInput, Error, parse_macro_input};

/// Implements `Options`, `Default`, `Serialize` and `Deserialize` for a struct.
#[proc_macro_derive(Options, attributes(option, options))]
pub fn derive_options(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    options::derive(&input).unwrap_or_else(Error::into_compile_error).into()
}

/// Implements `Choice` for an enum without fields.
#[proc_macro_derive(Choice, attributes(choice))]
pub fn derive_choice(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    choice::derive(&input).unwrap_or_else(Error::into_compile_error).into()
}
