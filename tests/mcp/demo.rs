//! `toolcell demo`.

use crate::support::Scratch;

#[test]
fn the_demo_plays_every_scene_whatever_the_users_policy_and_leaves_no_trace() {
    let scratch = Scratch::new();
    scratch.policy("[tools]\n\"*\" = \"deny\"\n");
    let output = scratch.command(&["demo"]).env("MCP_APPROVE", "1").output().unwrap();
    let shown = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{shown}{}", String::from_utf8_lossy(&output.stderr));
    let mut rest = &*shown;
    for step in [
        "protocol 2024-11-05",
        "readOnlyHint true: read_file",
        "< denied: ",
        "< denied: ",
        "< unapproved: ",
        "< hello\n",
        "< outside-workspace: ",
        "< # Demo\n",
        "< error -32602",
        "? +A reviewed workspace",
        "? +A scratch workspace",
        "Every scene went as it should",
    ] {
        rest = rest.split_once(step).unwrap_or_else(|| panic!("no {step:?} in order:\n{shown}")).1;
    }
    assert!(!scratch.state().exists() && scratch.tree().is_empty());
}
