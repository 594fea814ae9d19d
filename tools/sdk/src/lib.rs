//! Write a toolcell tool as one documented Rust function.
//!
//! ```
//! use toolcell_sdk::{Context, Result, tool};
//!
//! /// Counts the words in a file.
//! #[tool(access = read)]
//! fn count_words(
//!     /// The file to read.
//!     #[path]
//!     path: String,
//! ) -> Result<String> {
//!     let text = std::fs::read_to_string(&path).with_context(|| format!("cannot read {path}"))?;
//!     Ok(text.split_whitespace().count().to_string())
//! }
//!
//! toolcell_sdk::export!(count_words);
//! ```

pub mod attributes;
#[cfg(target_family = "wasm")]
mod folder;
#[doc(hidden)]
pub mod glue;
#[cfg(not(target_family = "wasm"))]
pub mod native;
mod page;
mod reply;
mod schema;

pub use anyhow::{Context, Error, Result, anyhow, bail, ensure};
pub use bindings::exports::toolcell::tool::tools::{Access, Content, Reply, Tool as Description};
#[cfg(target_family = "wasm")]
use bindings::toolcell::tool::call as host;
#[cfg(not(target_family = "wasm"))]
use native as host;
pub use page::Page;
pub use reply::{IntoReply, Structured};
/// Makes a struct or enum usable in a tool's arguments and in [`Structured`]: camelCase names,
/// no unknown fields, and doc comments as descriptions.
pub use toolcell_sdk_macros::data;
/// Makes a function a tool. Its name, doc comment and parameters describe it to the model.
///
/// `#[tool(access = read)]` and `access = write` ask for the workspace; plain `#[tool]` gets none.
/// An `Option` parameter is optional. A parameter may carry a doc comment, `#[serde(..)]`,
/// `#[schemars(..)]`, and `#[path]` or `#[command_line]` if it holds one or a list of them.
/// `#[path("*/file")]` says where they lie inside a nested argument.
pub use toolcell_sdk_macros::tool;
pub use {schemars, serde, serde_json};

#[doc(hidden)]
pub mod bindings {
    wit_bindgen::generate!({
        path: "../../wit/tool.wit",
        world: "tool",
        additional_derives: [PartialEq],
        pub_export_macro: true,
        export_macro_name: "export_tools",
        default_bindings_module: "::toolcell_sdk::bindings",
    });
}

/// What [`tool`] implements for a type with the function's name. A test can go through it to see
/// what a client would: `<count_words as Tool>::call(r#"{"path": "a.txt"}"#)`.
pub trait Tool {
    const NAME: &'static str;
    const ACCESS: Access;

    fn describe() -> Description;

    /// Calls the function with the members of a JSON object.
    fn call(arguments: &str) -> Result<Reply>;
}

/// Makes the crate a component that offers these [`tool`] functions. Use it once.
#[macro_export]
macro_rules! export {
    ($($tool:ty),+ $(,)?) => {
        #[doc(hidden)]
        pub struct ToolcellTools;

        impl $crate::bindings::exports::toolcell::tool::tools::Guest for ToolcellTools {
            fn list_tools() -> Vec<$crate::Description> {
                vec![$(<$tool as $crate::Tool>::describe()),+]
            }

            fn call_tool(
                name: String,
                arguments: String,
            ) -> ::core::result::Result<$crate::Reply, String> {
                $(if name == <$tool as $crate::Tool>::NAME {
                    return $crate::glue::call::<$tool>(&arguments);
                })+
                Err(format!("this component has no tool named {name}"))
            }
        }

        // A native linker rejects the names that a component exports.
        #[cfg(target_family = "wasm")]
        $crate::bindings::export_tools!(ToolcellTools);
    };
}

/// The workspace's folders; the first is the working directory. Empty without workspace access.
pub fn roots() -> Vec<String> {
    host::roots()
}

/// How many characters of text the reply may hold. [`Page`] keeps to it.
pub fn text_limit() -> usize {
    host::text_limit() as usize
}

/// Tells the client how far the call has come. `done` must grow from one report to the next.
pub fn progress(done: f64, total: Option<f64>, message: Option<&str>) {
    host::progress(done, total, message);
}

/// Makes relative paths start at the cell's working directory, which wasi-libc does not do.
/// It is done before a tool runs; a component's other exports have to call it themselves.
pub fn enter_working_directory() -> Result<()> {
    #[cfg(target_family = "wasm")]
    if let Some(folder) = wasip2::cli::environment::initial_cwd() {
        std::env::set_current_dir(&folder).with_context(|| format!("cannot enter {folder}"))?;
    }
    Ok(())
}
