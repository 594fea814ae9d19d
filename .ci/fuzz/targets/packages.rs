//! Hosts' configurations, their commands and the packages that those name.
#![no_main]

use toolcell::clients::command::{Run, words};
use toolcell::clients::package::{Package, Source};
use toolcell::clients::{audit, secrets};

libfuzzer_sys::fuzz_target!(|text: &str| {
    secrets::mask_text(text);
    let servers =
        ["mcp.json", "config.toml"].into_iter().flat_map(|name| audit::servers_in(name, text));
    let runs: Vec<_> = servers.chain([words(text)]).map(|argv| Run::of(&argv)).collect();
    let named = [Source::Npm, Source::Uv, Source::Pip, Source::Image]
        .map(|source| Package::parse(source, text));
    for package in runs.iter().flat_map(Run::packages).chain(named.iter().flatten()) {
        // A name goes into a registry's URL, and must stay one name there.
        if let Some(name) = package.name.as_ref().filter(|_| package.source != Source::Image) {
            assert!(
                !name.contains(['?', '#', '\\', ' ', '\n'])
                    && name.split('/').all(|part| part != ".."),
                "{name:?}"
            );
            package.pinned_spec(name);
        }
    }
});
