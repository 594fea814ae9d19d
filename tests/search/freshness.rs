//! A server that has searched before still finds what changed a moment ago.
//!
//! The scan's own tests try many more changes, and check that the memory is in use meanwhile.

use std::fs;
use std::time::Duration;

use serde_json::json;

use crate::support::Scratch;

#[test]
fn a_change_with_the_same_size_and_time_is_found() {
    let scratch = Scratch::new();
    let text = |word: &str| format!("{word}\n{}", "some other line\n".repeat(300));
    for index in 0..120 {
        scratch.write(format!("{}/{index}", index % 4), text("before"));
    }
    let mut client = scratch.serve(&[]);
    for index in 0..6 {
        let (path, word) = (format!("{}/{index}", index % 4), format!("after{index}"));
        let mut grep = || client.call("grep_files", json!({"pattern": word})).ok();
        assert_eq!(grep(), "No matches found");
        // Time for the server to remember the tree, in every other round.
        std::thread::sleep(Duration::from_millis(index % 2 * 300));
        let file = fs::File::options().write(true).open(scratch.ws.join(&path)).unwrap();
        let modified = file.metadata().unwrap().modified().unwrap();
        scratch.write(&path, text(&word));
        file.set_modified(modified).unwrap();
        assert_eq!(grep(), format!("{path}:1:{word}"));
    }
}
