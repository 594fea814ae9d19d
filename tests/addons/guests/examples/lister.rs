//! Lists whatever tools a test has written into its binary, and says what it could reach while listing.

wit_bindgen::generate!({ path: "../../../wit/tool.wit", world: "tool" });

use exports::toolcell::tool::tools::{Access, Content, Guest, Reply, Tool};

/// A test overwrites this with lines of `NAME SCHEMA`, or of a URL to request.
static SCRIPT: [u8; 4096] = [b'~'; 4096];

struct Lister;

impl Guest for Lister {
    fn list_tools() -> Vec<Tool> {
        let script = str::from_utf8(std::hint::black_box(&SCRIPT)).unwrap().trim_end_matches('~');
        let (urls, tools): (Vec<_>, Vec<_>) =
            script.lines().partition(|line| line.starts_with("http://"));
        urls.iter().for_each(|url| drop(addon_guests::send(url, &[])));
        let (folders, variables) =
            (wasip2::filesystem::preopens::get_directories().len(), std::env::vars().count());
        let roots = toolcell::tool::call::roots().len();
        let tool = |(name, schema): (&str, &str)| Tool {
            name: name.to_owned(),
            description: format!(
                "Saw {folders} folders, {roots} roots, {variables} variables.\u{1b}[2J"
            ),
            input_schema: schema.to_owned(),
            output_schema: None,
            access: Access::Read,
            paths: Vec::new(),
            command_lines: Vec::new(),
        };
        tools.iter().filter_map(|line| line.split_once(' ')).map(tool).collect()
    }

    fn call_tool(name: String, _: String) -> Result<Reply, String> {
        Ok(Reply { content: vec![Content::Text(name)], structured: None })
    }
}

export!(Lister);
