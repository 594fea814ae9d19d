//! `#[tool]`: leaves a function as it is, and adds a type of the same name that implements `Tool`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::{Attribute, Error, FnArg, Ident, ItemFn, LitStr, Meta, Pat, Result, ReturnType};

/// The longest tool name, in bytes, that `wit/tool.wit` allows.
const MAX_NAME: usize = 64;

pub fn expand(options: TokenStream, mut function: ItemFn) -> Result<TokenStream> {
    let access = access(options)?;
    let ident = function.sig.ident.clone();
    let name = name(&ident)?;
    let docs = docs(&function.attrs);
    if docs.is_empty() {
        return Err(Error::new(ident.span(), "add a doc comment: it is what the model reads"));
    }
    if function.sig.asyncness.is_some() || !function.sig.generics.params.is_empty() {
        return Err(Error::new(ident.span(), "a tool cannot be async or generic"));
    }

    let mut arguments = Arguments::default();
    for input in &mut function.sig.inputs {
        arguments.take(input)?;
    }
    let Arguments { names, fields, paths, command_lines } = arguments;
    let output = match &function.sig.output {
        ReturnType::Default => quote!(()),
        ReturnType::Type(_, ty) => quote!(#ty),
    };
    let (visibility, derives) = (&function.vis, crate::data::derives());
    Ok(quote! {
        #function

        #[doc(hidden)]
        #[allow(non_camel_case_types, reason = "one name stands for the function and its tool")]
        #visibility struct #ident {}

        const _: () = {
            #derives
            struct ToolArguments { #(#fields),* }

            impl ::toolcell_sdk::Tool for #ident {
                const NAME: &'static str = #name;
                const ACCESS: ::toolcell_sdk::Access = ::toolcell_sdk::Access::#access;

                fn describe() -> ::toolcell_sdk::Description {
                    ::toolcell_sdk::glue::describe::<Self, ToolArguments, #output>(
                        concat!(#(#docs, "\n"),*),
                        &[#(#paths),*],
                        &[#(#command_lines),*],
                    )
                }

                fn call(arguments: &str) -> ::toolcell_sdk::Result<::toolcell_sdk::Reply> {
                    let _parsed: ToolArguments = ::toolcell_sdk::glue::parse(arguments)?;
                    ::toolcell_sdk::IntoReply::into_reply(#ident(#(_parsed.#names),*))
                }
            }
        };
    })
}

fn access(options: TokenStream) -> Result<TokenStream> {
    const USAGE: &str = "expected `access = none`, `access = read` or `access = write`";
    let mut access = quote!(None);
    let parser = syn::meta::parser(|option| {
        if !option.path.is_ident("access") {
            return Err(option.error(USAGE));
        }
        access = match option.value()?.parse::<Ident>()?.to_string().as_str() {
            "none" => quote!(None),
            "read" => quote!(Read),
            "write" => quote!(Write),
            _ => return Err(option.error(USAGE)),
        };
        Ok(())
    });
    parser.parse2(options)?;
    Ok(access)
}

fn name(ident: &Ident) -> Result<String> {
    let name = ident.unraw().to_string();
    let portable = name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
    if !portable || name.len() > MAX_NAME {
        let rule = format!("a tool's name is at most {MAX_NAME} of a-z, 0-9 and _");
        return Err(Error::new(ident.span(), rule));
    }
    Ok(name)
}

fn docs(attributes: &[Attribute]) -> Vec<syn::Expr> {
    let docs = attributes.iter().filter(|attribute| attribute.path().is_ident("doc"));
    docs.filter_map(|doc| Some(doc.meta.require_name_value().ok()?.value.clone())).collect()
}

#[derive(Default)]
struct Arguments {
    names: Vec<Ident>,
    fields: Vec<TokenStream>,
    paths: Vec<String>,
    command_lines: Vec<String>,
}

impl Arguments {
    /// Records a parameter, and strips the attributes that Rust does not allow on one.
    fn take(&mut self, input: &mut FnArg) -> Result<()> {
        let FnArg::Typed(parameter) = input else {
            return Err(Error::new_spanned(input, "a tool cannot take `self`"));
        };
        let Pat::Ident(pattern) = &*parameter.pat else {
            return Err(Error::new_spanned(&parameter.pat, "an argument needs a plain name"));
        };
        let (name, ty) = (&pattern.ident, &parameter.ty);
        let mut forwarded = Vec::new();
        for attribute in std::mem::take(&mut parameter.attrs) {
            match attribute.path().get_ident().map(Ident::to_string).as_deref() {
                Some("path") => self.paths.push(location(name, &attribute)?),
                Some("command_line") => self.command_lines.push(location(name, &attribute)?),
                Some("doc" | "serde" | "schemars") => forwarded.push(attribute),
                _ => parameter.attrs.push(attribute),
            }
        }
        let key = camel_case(name);
        self.fields.push(quote!(#(#forwarded)* #[serde(rename = #key)] #name: #ty));
        self.names.push(name.clone());
        Ok(())
    }
}

/// `files/*/path` for `#[path("*/path")] files`.
fn location(name: &Ident, attribute: &Attribute) -> Result<String> {
    Ok(match attribute.meta {
        Meta::Path(_) => camel_case(name),
        _ => format!("{}/{}", camel_case(name), attribute.parse_args::<LitStr>()?.value()),
    })
}

fn camel_case(name: &Ident) -> String {
    let mut key = String::new();
    for word in name.unraw().to_string().split('_') {
        let mut letters = word.chars();
        if !key.is_empty() {
            key.extend(letters.next().map(|first| first.to_ascii_uppercase()));
        }
        key.extend(letters);
    }
    key
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_has_at_most_64_portable_characters() {
        let is_taken = |text: &str| name(&quote::format_ident!("{text}")).is_ok();
        assert!(is_taken(&"a".repeat(64)) && is_taken("a_1"));
        assert!(!is_taken(&"a".repeat(65)) && !is_taken("aB"));
    }
}
