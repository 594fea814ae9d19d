//! No workspace's file loosens anything, and no command line troubles the hook.
#![no_main]

use toolcell::policy::{File, Layer, Limits, Policy, Verdict, programs_in};

libfuzzer_sys::fuzz_target!(|text: &str| {
    programs_in(text);
    let Ok(floor) = File::parse(Layer::Workspace, "", text) else { return };
    let none = |layer| File::parse(layer, "", "").unwrap();
    let policy =
        Policy::new(none(Layer::User), none(Layer::Administrator)).with_floor(floor.into());
    policy.warnings();
    assert!(policy.decide("run_command", Verdict::Ask).verdict >= Verdict::Ask);
    assert!(
        policy.check_command("rm").is_err()
            && policy.grant("a").is_none()
            && policy.servers().is_empty()
    );
    assert!(
        policy
            .limits()
            .entries()
            .iter()
            .zip(Limits::DEFAULT.entries())
            .all(|(now, default)| now.1 <= default.1)
    );
    if let Ok(rules) = policy.path_rules() {
        assert!(
            rules.hidden("a/.env", false).is_some()
                && rules.protected(".git/hooks/a", false).is_some()
        );
    }
});
