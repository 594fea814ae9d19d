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
        let pinned = package.name.as_ref().map(|name| (name, package.pinned_spec(name)));
        assert!(pinned.is_none_or(|(name, spec)| spec.starts_with(name)));
    }
});
