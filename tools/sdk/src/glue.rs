//! What the code that the macros generate calls.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::{Access, Context, Description, IntoReply, Reply, Result, Tool, schema};

pub fn describe<T: Tool, Arguments: JsonSchema, Output: IntoReply>(
    doc: &str,
    paths: &[&str],
    command_lines: &[&str],
) -> Description {
    let input = schema::of_input::<Arguments>();
    let locate = |places: &[&str]| places.iter().map(|at| schema::strings_at(&input, at)).collect();
    Description {
        name: T::NAME.to_owned(),
        description: schema::unwrap_lines(doc),
        input_schema: input.to_string(),
        output_schema: Output::output_schema(),
        access: T::ACCESS,
        paths: locate(paths),
        command_lines: locate(command_lines),
    }
}

pub fn parse<Arguments: DeserializeOwned>(json: &str) -> Result<Arguments> {
    serde_json::from_str(json).context("the arguments do not fit the tool")
}

pub fn call<T: Tool>(arguments: &str) -> Result<Reply, String> {
    let entered = match T::ACCESS {
        Access::None => Ok(()),
        Access::Read | Access::Write => crate::enter_working_directory(),
    };
    entered.and_then(|()| T::call(arguments)).map_err(|error| format!("{error:#}"))
}
