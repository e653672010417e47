//! `#[derive(Options)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Error, Expr, Field, Ident, LitStr, Result};

use crate::help::help;

/// What a field of the struct is.
#[derive(PartialEq)]
enum Role {
    /// One option.
    Single,
    /// A struct of further options.
    Flattened,
    /// Not an option.
    Skipped,
}

/// A field with what its `#[option(...)]` says.
struct Declared<'a> {
    field: &'a Field,
    name: &'a Ident,
    role: Role,
    default: Option<Expr>,
    heading: Option<LitStr>,
    /// Calls of the methods of `Declaration` that have the names of the other entries.
    details: Vec<TokenStream>,
}

impl<'a> Declared<'a> {
    fn parse(field: &'a Field) -> Result<Self> {
        let name = field.ident.as_ref().ok_or_else(|| Error::new_spanned(field, "an option needs a name"))?;
        let mut declared = Self { field, name, role: Role::Single, default: None, heading: None, details: Vec::new() };
        for attribute in field.attrs.iter().filter(|attribute| attribute.path().is_ident("option")) {
            attribute.parse_nested_meta(|entry| {
                let key = entry.path.require_ident()?;
                match key.to_string().as_str() {
                    "flatten" => declared.role = Role::Flattened,
                    "skip" => declared.role = Role::Skipped,
                    "default" => declared.default = Some(entry.value()?.parse()?),
                    "heading" => declared.heading = Some(entry.value()?.parse()?),
                    "range" | "alias" | "short" | "placeholder" | "among" => {
                        let value: Expr = entry.value()?.parse()?;
                        declared.details.push(quote!(.#key(#value)));
                    }
                    "repeated" => declared.details.push(quote!(.repeated())),
                    _ => return Err(entry.error("see `regweave::options` for what an option can declare")),
                }
                Ok(())
            })?;
        }
        if declared.role == Role::Flattened && (declared.default.is_some() || !declared.details.is_empty()) {
            return Err(Error::new_spanned(field, "flattened options keep what their own struct declares"));
        }
        Ok(declared)
    }

    fn default(&self) -> TokenStream {
        match &self.default {
            Some(value) => quote!(#value),
            None => quote!(::core::default::Default::default()),
        }
    }

    /// The statement that adds this field's options to `fields`.
    fn listing(&self) -> TokenStream {
        let Self { name, details, .. } = self;
        let heading = self.heading.iter();
        if self.role == Role::Flattened {
            return quote! {
                for field in ::regweave::options::Options::fields(&self.#name) {
                    fields.push(field #(.under(#heading))*);
                }
            };
        }
        let text = name.unraw().to_string();
        let help = help(&self.field.attrs);
        let kind = &self.field.ty;
        let default = self.default();
        quote! {
            let declaration = ::regweave::options::Declaration::new::<#kind>(#text, #help, #default) #(#details)*;
            fields.push(::regweave::options::Field::new(declaration, &self.#name) #(.under(#heading))*);
        }
    }
}

/// The functions that `#[options(check = ..., unused = ...)]` names.
#[derive(Default)]
struct Rules {
    check: Option<Expr>,
    unused: Option<Expr>,
}

fn rules(input: &DeriveInput) -> Result<Rules> {
    let mut rules = Rules::default();
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("options")) {
        attribute.parse_nested_meta(|entry| {
            match entry.path.require_ident()?.to_string().as_str() {
                "check" => rules.check = Some(entry.value()?.parse()?),
                "unused" => rules.unused = Some(entry.value()?.parse()?),
                _ => return Err(entry.error("expected `check` or `unused`")),
            }
            Ok(())
        })?;
    }
    Ok(rules)
}

fn implement_options(input: &DeriveInput, fields: &[Declared]) -> Result<TokenStream> {
    let with_role = |role: Role| -> Vec<&Ident> {
        fields.iter().filter(|field| field.role == role).map(|field| field.name).collect()
    };
    let singles = with_role(Role::Single);
    let single_names = singles.iter().map(|name| name.unraw().to_string());
    let groups = with_role(Role::Flattened);
    let listings = fields.iter().filter(|field| field.role != Role::Skipped).map(Declared::listing);
    let Rules { check, unused } = rules(input)?;
    let check = check.iter();
    let unused = unused.iter();
    let name = &input.ident;
    let (generics, arguments, bounds) = input.generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        impl #generics ::regweave::options::Options for #name #arguments #bounds {
            fn fields(&self) -> Vec<::regweave::options::Field> {
                let mut fields = Vec::new();
                #(#listings)*
                fields
            }

            fn slot(&mut self, name: &str) -> Option<&mut dyn ::regweave::options::Slot> {
                match name {
                    #(#single_names => Some(&mut self.#singles),)*
                    _ => None #(.or(::regweave::options::Options::slot(&mut self.#groups, name)))*,
                }
            }

            fn check_together(&self) -> ::regweave::Result<()> {
                #(::regweave::options::Options::check_together(&self.#groups)?;)*
                #(#check(self)?;)*
                Ok(())
            }

            fn list_unused(&self, unused: &mut ::regweave::options::Unused) {
                #(#unused(self, unused);)*
                #(::regweave::options::Options::list_unused(&self.#groups, unused);)*
            }
        }
    })
}

fn implement_default(input: &DeriveInput, fields: &[Declared]) -> TokenStream {
    let names = fields.iter().map(|field| field.name);
    let defaults = fields.iter().map(Declared::default);
    let name = &input.ident;
    let (generics, arguments, bounds) = input.generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #generics ::core::default::Default for #name #arguments #bounds {
            fn default() -> Self {
                Self { #(#names: #defaults),* }
            }
        }
    }
}

/// Options are stored as their `Settings`.
fn implement_serde(input: &DeriveInput) -> TokenStream {
    let serde = quote!(::regweave::options::serde);
    let name = &input.ident;
    let (generics, arguments, bounds) = input.generics.split_for_impl();
    let parameters = &input.generics.params;
    quote! {
        #[automatically_derived]
        impl #generics #serde::Serialize for #name #arguments #bounds {
            fn serialize<S: #serde::Serializer>(&self, serializer: S) -> ::core::result::Result<S::Ok, S::Error> {
                #serde::Serialize::serialize(&::regweave::options::Options::settings(self), serializer)
            }
        }

        #[automatically_derived]
        impl<'de, #parameters> #serde::Deserialize<'de> for #name #arguments #bounds {
            fn deserialize<D: #serde::Deserializer<'de>>(deserializer: D) -> ::core::result::Result<Self, D::Error> {
                let settings: ::regweave::options::Settings = #serde::Deserialize::deserialize(deserializer)?;
                ::regweave::options::load(&settings).map_err(#serde::de::Error::custom)
            }
        }
    }
}

pub fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let Data::Struct(declared) = &input.data else {
        return Err(Error::new_spanned(input, "options are a struct"));
    };
    let fields = declared.fields.iter().map(Declared::parse).collect::<Result<Vec<_>>>()?;
    let options = implement_options(input, &fields)?;
    let default = implement_default(input, &fields);
    let serde = implement_serde(input);
    Ok(quote!(#options #default #serde))
}
