//! `#[derive(Choice)]`.

use heck::ToKebabCase;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, LitStr, Result, Variant};

use crate::help::help;

/// The other names in `#[choice(alias = "...")]`.
fn aliases(variant: &Variant) -> Result<Vec<LitStr>> {
    let mut aliases = Vec::new();
    for attribute in variant.attrs.iter().filter(|attribute| attribute.path().is_ident("choice")) {
        attribute.parse_nested_meta(|entry| {
            if !entry.path.is_ident("alias") {
                return Err(entry.error("expected `alias`"));
            }
            aliases.push(entry.value()?.parse()?);
            Ok(())
        })?;
    }
    Ok(aliases)
}

pub fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let Data::Enum(declared) = &input.data else {
        return Err(Error::new_spanned(input, "a choice is an enum"));
    };
    let mut variants = Vec::new();
    let mut labels = Vec::new();
    for variant in &declared.variants {
        let name = variant.ident.to_string().to_kebab_case();
        let help = help(&variant.attrs);
        let aliases = aliases(variant)?;
        variants.push(&variant.ident);
        labels.push(quote!(::regweave::options::Label { name: #name, aliases: &[#(#aliases),*], help: #help }));
    }
    let choice = &input.ident;
    Ok(quote! {
        impl ::regweave::options::Choice for #choice {
            const ALL: &'static [Self] = &[#(Self::#variants),*];
            const LABELS: &'static [::regweave::options::Label] = &[#(#labels),*];
        }
    })
}
