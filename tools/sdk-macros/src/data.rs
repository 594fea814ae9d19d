//! `#[data]`: gives a type the JSON form and schema that a tool's own arguments have.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Type, parse_quote};

pub fn expand(mut item: DeriveInput) -> TokenStream {
    if let Data::Struct(record) = &mut item.data {
        // An absent field, unlike a null one, needs no union in the schema.
        for field in record.fields.iter_mut().filter(|f| f.ident.is_some() && is_option(&f.ty)) {
            field.attrs.push(parse_quote!(#[serde(skip_serializing_if = "Option::is_none")]));
        }
    }
    let derives = derives();
    quote! {
        #[derive(::toolcell_sdk::serde::Serialize)]
        #derives
        #item
    }
}

/// The attributes of a type that is read from a call's arguments.
pub fn derives() -> TokenStream {
    quote! {
        #[derive(::toolcell_sdk::serde::Deserialize, ::toolcell_sdk::schemars::JsonSchema)]
        #[serde(crate = "::toolcell_sdk::serde", rename_all = "camelCase", deny_unknown_fields)]
        #[schemars(crate = "::toolcell_sdk::schemars")]
    }
}

fn is_option(ty: &Type) -> bool {
    matches!(ty, Type::Path(ty) if ty.path.segments.last().is_some_and(|s| s.ident == "Option"))
}
