//! The shell under `review`.

use serde_json::json;

use crate::support::{Answer, Client, Scratch};

fn reviewed(scratch: &Scratch) -> Client {
    let flags = ["--review", "run_command", "--allow", "undo_changes"];
    let mut client = Client::start(scratch.server(&flags));
    client.initialize("2025-11-25", json!({"elicitation": {"form": {}}}));
    client
}

#[test]
fn sed_over_many_files_makes_one_prompt_and_one_undo_reverts_it() {
    let scratch = Scratch::new();
    for n in 0..12 {
        scratch.write(format!("src/{n}.rs"), format!("old {n}\r\n"));
    }
    let before = scratch.tree();
    let mut client = reviewed(&scratch);

    let id = client.begin_call("run_command", json!({"cmd": "sed -i s/old/new/ src/*.rs"}));
    let form = client.receive();
    let message = form["params"]["message"].as_str().unwrap();
    assert!((0..12).all(|n| message.contains(&format!("+new {n}"))), "{message}");
    assert_eq!(scratch.tree(), before);
    let yes = json!({"action": "accept", "content": {"approve": true}});
    client.send(json!({"jsonrpc": "2.0", "id": form["id"], "result": yes}));
    Answer::from(client.reply_to(id)).ok();
    assert_eq!(scratch.text("src/11.rs"), "new 11\r\n");

    client.call("undo_changes", json!({})).ok();
    assert_eq!(scratch.tree(), before);
}

#[test]
fn a_line_that_only_reads_makes_no_prompt() {
    let scratch = Scratch::new();
    scratch.write("src/a.rs", "// todo\n");
    let mut client = reviewed(&scratch);
    // A prompt would come in the place of the reply.
    assert_eq!(client.shell("cd src && grep -n todo *.rs | head -3").ok(), "1:// todo\n");
    assert_eq!(client.shell("sort src/a.rs > /tmp/s; diff /tmp/s <(cat src/a.rs)").ok(), "");
}
