//! The attribute macros of `toolcell-sdk`, which documents and re-exports them.

mod data;
mod tool;

use proc_macro::TokenStream;
use syn::{DeriveInput, Error, ItemFn, parse_macro_input};

#[proc_macro_attribute]
pub fn tool(options: TokenStream, item: TokenStream) -> TokenStream {
    let function = parse_macro_input!(item as ItemFn);
    tool::expand(options.into(), function).unwrap_or_else(Error::into_compile_error).into()
}

#[proc_macro_attribute]
pub fn data(options: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(options as syn::parse::Nothing);
    data::expand(parse_macro_input!(item as DeriveInput)).into()
}
