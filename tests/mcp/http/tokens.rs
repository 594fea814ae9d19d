//! `toolcell token`.

use super::token;
use crate::support::{Scratch, tree};

fn listed(scratch: &Scratch) -> String {
    String::from_utf8(scratch.run(&["token", "list"]).stdout).unwrap()
}

#[test]
fn a_secret_is_printed_once_and_stored_nowhere() {
    let scratch = Scratch::new();
    let secret = token(&scratch, &["ci_bot.1"]);
    let random = secret.strip_prefix("toolcell_ci_bot.1_").unwrap();
    assert_eq!(hex::decode(random).unwrap().len(), 32);
    assert!(!listed(&scratch).contains(random));
    let stored = tree(&scratch.state());
    assert!(!format!("{stored:?}").contains(random));
    #[cfg(unix)]
    assert!(stored.values().all(|(kind, _)| kind == "folder 700" || kind == "file 600"));
}

#[test]
fn the_list_shows_each_token_with_its_limits_until_it_is_revoked() {
    let scratch = Scratch::new();
    token(&scratch, &["b", "--read-only", "--tool", "read_file", "--expires", "2999-01-31T12:00Z"]);
    token(&scratch, &["a", "--expires", "30d"]);
    let list = listed(&scratch);
    assert!(list.starts_with("a  created ") && list.lines().count() == 2, "{list}");
    assert!(list.ends_with("expires 2999-01-31T12:00:00Z  read-only  tools read_file\n"), "{list}");
    assert!(scratch.run(&["token", "revoke", "a"]).status.success());
    assert_eq!(listed(&scratch).trim_end(), list.lines().last().unwrap());

    let log = String::from_utf8(scratch.run(&["log"]).stdout).unwrap();
    let [first, _, last] = log.lines().collect::<Vec<_>>()[..] else { panic!("{log}") };
    assert!(first.contains("token b; created ") && first.ends_with("tools read_file"), "{log}");
    assert!(last.ends_with("token a; revoked"), "{log}");
}

#[test]
fn a_bad_name_time_or_policy_is_explained_and_changes_nothing() {
    let scratch = Scratch::new();
    scratch.write("bad.toml", "[tool]\n").write("pattern.toml", "paths.hide = ['[a']");
    token(&scratch, &["taken"]);
    token(&scratch, &[&"n".repeat(64)]);
    let before = tree(&scratch.state());
    for (args, cause) in [
        (&["create", "taken"][..], "exists"),
        (&["create", "../up"], "letters, digits"),
        (&["create", ""], "letters, digits"),
        (&["create", &"n".repeat(65)], "1 to 64"),
        (&["create", "Local"], "another name"),
        (&["create", "new", "--expires", "soon"], "30d"),
        (&["create", "new", "--expires", "2001-01-01T00:00Z"], "future"),
        (&["create", "new", "--policy", "bad.toml"], "bad.toml"),
        (&["create", "new", "--policy", "pattern.toml"], "unclosed character class"),
        (&["create", "new", "--policy", "missing.toml"], "missing.toml"),
        (&["revoke", "new"], "no token is named new"),
    ] {
        let output = scratch.run(&[&["token"], args].concat());
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && output.stdout.is_empty(), "{args:?}");
        assert!(said.contains(cause), "{args:?}: {said}");
    }
    assert_eq!(tree(&scratch.state()), before);
}
