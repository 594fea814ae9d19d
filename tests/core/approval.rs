//! Approval by a form, in both eras, by the variable, and by nobody.

use serde_json::{Value, json};

use super::{assert_has, passed, request_id, with_probe};
use crate::support::{Answer, Client, Scratch};

pub fn with_forms(scratch: &Scratch, flags: &[&str]) -> Client {
    let mut client = Client::start(scratch.server(flags));
    client.initialize("2025-11-25", json!({"elicitation": {}}));
    client
}

pub fn yes() -> Value {
    json!({"action": "accept", "content": {"approve": true}})
}

impl Client {
    /// The next frame, which must be a form.
    pub(super) fn form(&mut self) -> Value {
        let form = self.receive();
        assert_eq!(form["method"], "elicitation/create", "{form}");
        form
    }

    /// Makes a call that asks once. Gives the form's message and the call's result.
    fn answering(
        &mut self,
        tool: &str,
        arguments: Value,
        answer: impl FnOnce() -> Value,
    ) -> (String, Answer) {
        let id = self.begin_call(tool, arguments);
        let form = self.form();
        self.send(json!({"jsonrpc": "2.0", "id": form["id"], "result": answer()}));
        (form["params"]["message"].as_str().unwrap().to_owned(), self.reply_to(id).into())
    }

    /// A 2026-07-28 call, with the state and the answer of a retry if there are any.
    fn modern(&mut self, arguments: &Value, retry: Option<(&Value, Value)>) -> Value {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}},
        });
        let mut params = json!({"name": "probe", "arguments": arguments, "_meta": meta});
        if let Some((asked, answer)) = retry {
            let key = asked["result"]["inputRequests"].as_object().unwrap().keys().next().unwrap();
            params["requestState"] = asked["result"]["requestState"].clone();
            params["inputResponses"] = json!({key: answer});
        }
        self.request("tools/call", params)
    }
}

#[test]
fn a_plain_guests_changes_are_shown_whole_and_wait_for_the_answer() {
    let scratch = with_probe();
    scratch.write("gone", "bye\n").write("old/kept", "kept").write("blob", [0, 1, 2]);
    let (before, mut client) = (scratch.tree(), with_forms(&scratch, &[]));
    let script = "write plain new\nremove gone\nrename old moved\nappend blob x\nmkdir made";
    let (message, answer) = client.answering("probe", json!({"script": script}), || {
        assert_eq!(scratch.tree(), before);
        yes()
    });
    answer.ok();
    let expected = "\
  modify blob (binary, 3 -> 4 bytes)
  delete gone (+0 -1)
  create made/
  move   old/ -> moved/
  modify plain (+1 -1)

--- a/gone
+++ /dev/null
@@ -1 +0,0 @@
-bye
--- a/plain
+++ b/plain
@@ -1 +1 @@
-text
\\ No newline at end of file
+new
\\ No newline at end of file";
    let (title, changes) = message.split_once("\n\n  ").unwrap();
    assert_has(title, "probe, called by local, wants to make 5 changes in ");
    assert_eq!(changes, expected);
    assert_eq!((scratch.text("plain"), scratch.text("moved/kept")), ("new".into(), "kept".into()));
    client.answering("undo_changes", json!({}), yes).1.ok();
    assert_eq!(scratch.tree(), before);
}

#[test]
fn a_call_that_changes_nothing_asks_nobody() {
    let scratch = with_probe();
    let script =
        "write plain text\nrename plain a\nrename a plain\nwrite temporary x\nremove temporary";
    assert_eq!(with_forms(&scratch, &[]).script(script).ok(), "ok\n".repeat(5));
}

#[test]
fn only_an_accept_with_approve_true_commits() {
    let scratch = with_probe();
    let (before, mut client) = (scratch.tree(), with_forms(&scratch, &[]));
    let arguments = json!({"script": "write plain new"});
    for answer in [
        json!({"action": "decline"}),
        json!({"action": "cancel"}),
        json!({"action": "accept"}),
        json!({"action": "accept", "content": {}}),
        json!({"action": "accept", "content": {"approve": false}}),
        json!({"action": "accept", "content": {"approve": "true"}}),
        json!({"action": "decline", "content": {"approve": true}}),
    ] {
        let reason =
            client.answering("probe", arguments.clone(), || answer).1.refused("unapproved");
        assert!(
            reason.contains("may not have shown the form") && reason.contains("`toolcell approve "),
            "{reason}"
        );
        assert_eq!(scratch.tree(), before);
    }
    client.answering("probe", arguments, yes).1.ok();
    assert_eq!(scratch.text("plain"), "new");
}

#[test]
fn an_unanswered_or_cancelled_prompt_commits_nothing_even_if_answered_late() {
    let scratch = with_probe();
    scratch.policy("[limits]\napproval_seconds = 1");
    let (before, mut client) = (scratch.tree(), with_forms(&scratch, &[]));
    for cancel in [false, true] {
        let id = client.begin_call("probe", json!({"script": "write plain new"}));
        let form = client.form();
        if cancel {
            client.notify("notifications/cancelled", json!({"requestId": id}));
        } else {
            let reply = std::iter::repeat_with(|| client.receive())
                .find(|frame| frame["id"] == id && frame["method"].is_null());
            assert_has(
                &Answer::from(reply.unwrap()).refused("unapproved"),
                "nobody answered within 1 s",
            );
        }
        client.send(json!({"jsonrpc": "2.0", "id": form["id"], "result": yes()}));
        // A writer gets its turn only once the earlier one has ended.
        let id = client.begin_call("probe", json!({"script": "read plain"}));
        let reply = std::iter::repeat_with(|| client.receive())
            .find(|frame| frame["method"].is_null())
            .unwrap();
        assert_eq!(
            (reply["id"].as_u64(), Answer::from(reply).ok()),
            (Some(id), "text\n".to_owned())
        );
        assert_eq!(scratch.tree(), before);
    }
}

#[test]
fn an_edit_made_while_the_prompt_is_open_is_a_conflict_and_survives() {
    let scratch = with_probe();
    let mut client = with_forms(&scratch, &[]);
    for (script, edited) in [
        ("write plain new", "plain"),
        ("remove plain", "plain"),
        ("write fresh x", "fresh"),
        ("rmtree folder", "folder/added"),
        ("rename plain fresh", "fresh"),
    ] {
        scratch.write("plain", "text").write("folder/old", "old");
        let _ = std::fs::remove_file(scratch.ws.join("fresh"));
        let mut edited_tree = None;
        let (_, answer) =
            client.answering("probe", json!({"script": format!("write also x\n{script}")}), || {
                // The same size and, below, the same time: only the bytes tell.
                let time = scratch.ws.join("plain").metadata().unwrap().modified().unwrap();
                scratch.write(edited, "mine");
                std::fs::File::options()
                    .write(true)
                    .open(scratch.ws.join(edited))
                    .unwrap()
                    .set_modified(time)
                    .unwrap();
                edited_tree = Some(scratch.tree());
                yes()
            });
        assert_has(&answer.refused("conflict"), "changed by someone else");
        assert_eq!(Some(scratch.tree()), edited_tree, "{script}");
    }
}

#[test]
fn a_retry_commits_what_was_shown_without_running_again() {
    let scratch = with_probe();
    let (before, mut client) = (scratch.tree(), Client::start(scratch.server(&[])));
    let (ours, other) = (json!({"then": "stamp a"}), json!({"then": "stamp b"}));
    let asked = client.modern(&ours, None);
    assert_eq!(asked["result"]["resultType"], "input_required");

    let mut forged = asked.clone();
    forged["result"]["requestState"] = "0123456789abcdef0123456789abcdef".into();
    assert_eq!(client.modern(&ours, Some((&forged, yes())))["error"]["code"], -32602);
    assert_eq!(client.modern(&other, Some((&asked, yes())))["error"]["code"], -32602);
    assert_eq!(scratch.tree(), before);

    let stamp = Answer::from(client.modern(&ours, Some((&asked, yes())))).ok();
    assert_eq!(scratch.text("stamp-a"), stamp);
    assert_has(&asked.to_string(), &format!("+{stamp}"));

    assert_eq!(client.modern(&ours, Some((&asked, yes())))["error"]["code"], -32602);
    let asked = client.modern(&ours, None);
    Answer::from(client.modern(&ours, Some((&asked, json!({"action": "accept", "content": {}})))))
        .refused("unapproved");
    assert_eq!(scratch.text("stamp-a"), stamp);
}

#[test]
fn ask_means_once_before_running_and_once_for_the_changes_in_a_retry_too() {
    let scratch = with_probe();
    let (before, mut client) = (scratch.tree(), Client::start(scratch.server(&["--ask", "probe"])));
    let arguments = json!({"script": "write plain new"});
    let to_run = client.modern(&arguments, None);
    assert_has(&to_run.to_string(), "wants to run");
    let to_commit = client.modern(&arguments, Some((&to_run, yes())));
    assert_has(&to_commit.to_string(), "wants to make 1 change");
    assert_eq!(scratch.tree(), before);

    scratch.write("plain", "mine");
    Answer::from(client.modern(&arguments, Some((&to_commit, yes())))).refused("conflict");
    assert_eq!(scratch.text("plain"), "mine");
}

#[test]
fn remember_lowers_one_tools_verdict_one_step_and_never_past_a_floor() {
    let remember = || json!({"action": "accept", "content": {"approve": true, "remember": true}});
    let scratch = with_probe();
    let mut client = with_forms(&scratch, &["--ask", "probe"]);
    assert_has(
        &client.answering("probe", json!({"script": "read plain"}), remember).0,
        "wants to run",
    );
    assert_eq!(client.script("read plain").ok(), "text\n");
    assert_has(&client.answering("probe", json!({"script": "write a x"}), remember).0, "1 change");
    client.script("write b x").ok();
    client.answering("write_file", json!({"path": "c", "content": ""}), yes).1.ok();

    scratch.write(".toolcell.toml", "[tools]\nprobe = 'review'");
    let mut client = with_forms(&scratch, &[]);
    for script in ["write d x", "write e x"] {
        client.answering("probe", json!({"script": script}), remember).1.ok();
    }
}

#[test]
fn with_nobody_to_ask_a_change_is_unapproved_unless_the_variable_is_exactly_one() {
    let scratch = with_probe();
    let before = scratch.tree();
    let serve = |value| {
        let mut server = scratch.server(&[]);
        server.env("MCP_APPROVE", value);
        Client::start(server).initialized()
    };
    for value in ["", "0", "true"] {
        assert_has(&serve(value).write("plain", "new").refused("unapproved"), "`toolcell approve ");
    }
    assert_has(&serve("1").write(".mcp.json", "{}").refused("denied"), "hidden");
    assert_has(&serve("1").write(".git/hooks/pre-commit", "").refused("denied"), "protected");
    assert_eq!(scratch.tree(), before);
    serve("1").write("plain", "new").ok();
    assert_eq!(scratch.text("plain"), "new");
    assert_has(&passed(scratch.run(&["log"])), "approved by MCP_APPROVE");
}

#[cfg(unix)]
#[test]
fn control_characters_cannot_disguise_a_prompt() {
    let scratch = with_probe();
    let mut client = with_forms(&scratch, &[]);
    let arguments = json!({"path": "a\n  create safe\u{202e}.txt", "content": "x\u{1b}[2K\rhidden\u{2066}\u{85}\u{3164}\u{fe01}\u{e0100}\n"});
    let (message, _) = client.answering("write_file", arguments, yes);
    assert_has(&message, "  create a\\n  create safe\\u{202e}.txt (+1 -0)\n");
    assert_has(&message, "\n+x\\u{1b}[2K\\rhidden\\u{2066}\\u{85}");
    for text in [message, passed(scratch.run(&["diff"])), passed(scratch.run(&["log"]))] {
        assert!(text.chars().all(|c| c == '\n' || c == ' ' || c.is_ascii_graphic()), "{text:?}");
    }
}

#[test]
fn a_long_diff_gives_every_path_with_its_counts_and_the_command_that_shows_it() {
    let scratch = with_probe();
    let mut client = with_forms(&scratch, &[]);
    let (message, _) = client.answering("probe", json!({"script": "mkdir d\nmany d 300"}), yes);
    assert!((0..300).all(|index| message.contains(&format!("create d/{index} (+1 -0)\n"))));
    assert_has(
        &message,
        &format!("The diff is too long for this form. `toolcell approve {}`", request_id(&message)),
    );
}

#[test]
fn a_form_holds_a_diff_of_6000_bytes_and_no_more() {
    let scratch = Scratch::new();
    let mut client = with_forms(&scratch, &[]);
    let mut shown = |length: usize| {
        let arguments = json!({"path": "a", "content": "x".repeat(length) + "\n"});
        let (message, _) =
            client.answering("write_file", arguments, || json!({"action": "decline"}));
        message.split_once("\n\n").unwrap().1.to_owned()
    };
    let room = 6000 - shown(0).len();
    assert!(shown(room).ends_with(&format!("\n+{}", "x".repeat(room))));
    assert_has(&shown(room + 1), "(+1 -0)\n\nThe diff is too long for this form.");
}

#[test]
fn a_form_lists_100000_characters_of_paths_and_counts_the_rest() {
    let scratch = with_probe();
    // With the words around it and a name of three digits, each path takes 250 characters.
    let folder = "d".repeat(228);
    scratch.write(format!("{folder}/kept"), "");
    let mut client = with_forms(&scratch, &[]);
    let mut shown = |files: usize| {
        let script: String = (0..files).map(|n| format!("write {folder}/{n:03} x\n")).collect();
        client.answering("probe", json!({"script": script}), || json!({"action": "decline"})).0
    };
    assert_has(&shown(400), "/399 (+1 -0)\n\nThe diff");
    assert_has(&shown(401), "/399 (+1 -0)\n  and 1 more\n\nThe diff");
}

#[test]
fn a_file_over_16_mib_is_shown_by_its_size() {
    let scratch = Scratch::new();
    let mut client = with_forms(&scratch, &[]);
    let mut shown = |size: usize| {
        scratch.write("a", "x".repeat(size));
        client.answering("delete_path", json!({"path": "a"}), || json!({"action": "decline"})).0
    };
    assert_has(&shown(16 << 20), "delete a (+0 -1)");
    assert_has(&shown((16 << 20) + 1), "16777217");
}

#[test]
fn the_server_holds_the_changes_of_32_calls_and_the_states_of_1024() {
    let scratch = with_probe();
    // A stamp differs with each run, so only one that was held fits its approval.
    let ours = json!({"then": "stamp ours"});
    let other = |n: usize| json!({"script": format!("write other {n}")});
    for (newer, kinds, passes) in
        [(32, 32, false), (1024, 1, false), (31, 31, true), (1023, 1, true)]
    {
        let (before, mut client) = (scratch.tree(), Client::start(scratch.server(&[])));
        let asked = client.modern(&ours, None);
        (0..newer).for_each(|n| drop(client.modern(&other(n % kinds), None)));
        let reply = client.modern(&ours, Some((&asked, yes())));
        assert_eq!(reply["error"]["code"] != -32602, passes, "{newer}: {reply}");
        assert_eq!(scratch.tree() != before, passes, "{newer}");
    }
}
