//! The WIT doc comments that a component carries in its `package-docs` section.

use serde_json::{Map, Value};
use wasmparser::{Parser, Payload};

pub struct Docs(Vec<Value>);

impl Docs {
    /// A section that cannot be read costs only the descriptions.
    pub fn of(wasm: &[u8]) -> Self {
        let sections =
            Parser::new(0).parse_all(wasm).map_while(Result::ok).filter_map(
                |payload| match payload {
                    // A version byte comes before the JSON.
                    Payload::CustomSection(section) if section.name() == "package-docs" => {
                        serde_json::from_slice(section.data().get(1..)?).ok()
                    }
                    _ => None,
                },
            );
        Self(sections.collect())
    }

    /// `interface` is as it is exported, such as `local:time/clock@1.0.0`.
    pub fn function(&self, interface: Option<&str>, name: &str) -> Option<&str> {
        let interface = interface.and_then(|whole| whole.rsplit('/').next()?.split('@').next());
        let mut entries = self.0.iter().flat_map(|package| {
            let worlds = package["worlds"].as_object().into_iter().flat_map(Map::values);
            // The format keeps a world's exports apart from its imports only where a name is both.
            let in_worlds = worlds.flat_map(move |world| match interface {
                Some(interface) => {
                    ["interface_exports", "interfaces"].map(|key| &world[key][interface]["funcs"])
                }
                None => ["func_exports", "funcs"].map(|key| &world[key]),
            });
            in_worlds.chain(interface.map(|interface| &package["interfaces"][interface]["funcs"]))
        });
        entries.find_map(|functions| functions[name].as_str().or(functions[name]["docs"].as_str()))
    }
}
