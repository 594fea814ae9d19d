//! What the server does with each kind of line, however wrong.

use serde_json::{Value, json};

use super::{REQUEST_BYTES, assert_quiet, client_at, frame, read, scratch};
use crate::support::{Answer, Client};

#[track_caller]
fn assert_error(client: &mut Client, line: &[u8], id: Value, code: i64) {
    client.send_bytes(line);
    client.send_bytes(b"\n");
    let reply = client.receive();
    let start = String::from_utf8_lossy(&line[..line.len().min(100)]);
    assert_eq!((reply.get("id"), &reply["error"]["code"]), (Some(&id), &json!(code)), "{start}");
}

#[test]
fn a_bad_line_gets_its_own_code_and_its_id_before_the_handshake_and_after() {
    let scratch = scratch();
    let mut client = Client::start(scratch.server(&[]));
    let deep = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
    let deep_call = format!(
        r#"{{"jsonrpc":"2.0","method":"tools/call","params":{{"name":"x","arguments":{{"a":{deep}}}}},"id":7}}"#
    );
    let null = Value::Null;
    let cases: [(&[u8], Value, i64); _] = [
        (b"hello", null.clone(), -32700),
        (br#"{"jsonrpc":"2.0","id":1,"method":"ping""#, null.clone(), -32700),
        (br#"{"jsonrpc":"2.0","id":1,"method":"ping"} x"#, null.clone(), -32700),
        (b"{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"\xff\"}", null.clone(), -32700),
        (b"\0", null.clone(), -32700),
        (&deep.as_bytes()[..100_000], null.clone(), -32700),
        (deep.as_bytes(), null.clone(), -32600),
        (b"42", null.clone(), -32600),
        (b"null", null.clone(), -32600),
        (b"{}", null.clone(), -32600),
        (br#"{"jsonrpc":"2.0","id":null,"method":"ping"}"#, null.clone(), -32600),
        (br#"{"jsonrpc":"2.0","id":1.5,"method":"ping"}"#, null.clone(), -32600),
        (br#"{"jsonrpc":"2.0","id":1,"id":2,"method":"ping"}"#, null, -32600),
        (br#"{"jsonrpc":"2.0","id":"a"}"#, json!("a"), -32600),
        (br#"{"id":2,"method":"ping"}"#, json!(2), -32600),
        (br#"{"jsonrpc":"1.0","id":3,"method":"ping"}"#, json!(3), -32600),
        (br#"{"jsonrpc":"2.0","id":4,"method":9}"#, json!(4), -32600),
        (br#"{"jsonrpc":"2.0","id":5,"method":"ping","params":1}"#, json!(5), -32600),
        (br#"{"jsonrpc":"2.0","id":6,"method":"initialize","params":{}}"#, json!(6), -32602),
        (deep_call.as_bytes(), json!(7), -32602),
        (br#"{"jsonrpc":"2.0","id":8,"method":"tools/call"}"#, json!(8), -32602),
        (
            br#"{"jsonrpc":"2.0","id":9,"method":"tools/call","params":{"name":1}}"#,
            json!(9),
            -32602,
        ),
    ];
    for _ in 0..2 {
        for (line, id, code) in &cases {
            assert_error(&mut client, line, id.clone(), *code);
        }
        client.initialize("2025-11-25", json!({}));
    }
    assert_eq!(client.request("no/such", json!({}))["error"]["code"], -32601);
    assert_eq!(client.call("read_file", json!({"path": "a.txt"})).ok(), "one\n");
}

#[test]
fn notifications_stray_responses_and_blank_lines_get_no_frame() {
    let scratch = scratch();
    let mut client = Client::start(scratch.server(&["--allow", "*"]));
    for _ in 0..2 {
        client.send_bytes(b"\n  \r\n");
        client.send(json!({"jsonrpc": "2.0", "id": 1, "result": {}}));
        client.send(json!({"jsonrpc": "2.0", "id": null, "error": {"code": 1, "message": "x"}}));
        client.send(json!({"id": 1, "error": 5}));
        client.notify("notifications/unheard-of", json!({}));
        client.notify("notifications/cancelled", json!({"requestId": 99}));
        client.notify("notifications/cancelled", json!(5));
        client.notify("tools/call", super::write("two\n"));
        assert_quiet(&mut client);
        client.initialize("2025-11-25", json!({}));
    }
    assert_eq!(scratch.text("a.txt"), "one\n");
}

#[test]
fn a_byte_order_mark_crlf_a_split_line_and_unknown_members_change_nothing() {
    let scratch = scratch();
    let mut client = scratch.serve(&[]);
    let mut request = frame("é", "tools/call", read());
    client.send_bytes(format!("\u{feff}{request}\r\n").as_bytes());
    let plain = client.receive();
    request["extra"] = json!(1);
    format!("{request}\n").as_bytes().chunks(3).for_each(|piece| client.send_bytes(piece));
    assert_eq!(client.receive(), plain);
    assert_eq!(plain["id"], "é");
    assert_eq!(Answer::from(plain).ok(), "one\n");
}

#[test]
fn a_request_of_64_mib_is_served_and_a_longer_one_is_refused_by_its_id_wherever_that_is() {
    let scratch = scratch();
    let mut client = scratch.serve_capped(&[]);
    let line = |start: &str, end: &str, length: usize| {
        [start, &" ".repeat(length - start.len() - end.len()), end].concat().into_bytes()
    };
    let start = r#"{"jsonrpc":"2.0","id":1,"method":"ping","#;
    client.send_bytes(&line(start, "\"params\":{}}\n", REQUEST_BYTES + 1));
    assert_eq!(client.reply_to(1)["result"], json!({}));
    assert_error(&mut client, &line(start, r#""params":{}}"#, REQUEST_BYTES + 1), json!(1), -32600);

    let (start, length) = (r#"{"method":"ping","params":{"id":0,"#, REQUEST_BYTES + (1 << 20));
    assert_error(&mut client, &line(start, r#""a":1},"id":"z"}"#, length), json!("z"), -32600);
    assert_error(&mut client, &line(start, r#""id":3}}"#, length), Value::Null, -32600);
    assert_quiet(&mut client);
}

#[test]
fn policy_sets_the_largest_request() {
    let scratch = scratch();
    scratch.policy("[limits]\nrequest_mib = 1\n");
    let mut client = scratch.serve_allowing();
    let refusal = client.request("tools/call", super::write(&"x".repeat(1 << 20)));
    assert!(refusal["error"]["message"].as_str().unwrap().contains("at most 1 MiB"), "{refusal}");
    assert_eq!(scratch.text("a.txt"), "one\n");
    Answer::from(client.request("tools/call", super::write(&"x".repeat(1_000_000)))).ok();
}

#[test]
fn a_batch_at_2025_03_26_gets_one_array_with_a_reply_for_each_request() {
    let scratch = scratch();
    let mut client = client_at(&scratch, "2025-03-26", json!({}));
    let note = json!({"jsonrpc": "2.0", "method": "notifications/unheard-of"});
    let cancel =
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 3}});
    let ping = |id: usize| frame(id, "ping", json!({}));
    client.send(json!([frame(1, "tools/call", read()), note, 5, ping(2), ping(3), cancel]));
    let mut replies = client.receive().as_array().unwrap().clone();
    replies.sort_by_key(|reply| reply["id"].as_i64());
    let [invalid, text, pong] = &replies[..] else { panic!("{replies:?}") };
    assert_eq!(invalid["error"]["code"], -32600);
    assert_eq!(Answer::from(text.clone()).ok(), "one\n");
    assert_eq!(*pong, json!({"jsonrpc": "2.0", "id": 2, "result": {}}));

    client.send(json!([note]));
    assert_error(&mut client, b"[]", Value::Null, -32600);
    client.send((0..256).map(ping).collect());
    assert_eq!(client.receive().as_array().unwrap().len(), 256);
    let too_many: Value = (0..257).map(ping).collect();
    assert_error(&mut client, too_many.to_string().as_bytes(), Value::Null, -32600);
}

#[test]
fn a_batch_at_a_later_revision_is_invalid() {
    let scratch = scratch();
    let mut client = client_at(&scratch, "2025-06-18", json!({}));
    let batch = json!([frame(1, "ping", json!({}))]).to_string();
    assert_error(&mut client, batch.as_bytes(), Value::Null, -32600);
    assert_quiet(&mut client);
}

#[test]
fn requests_that_share_an_id_are_all_answered() {
    let scratch = scratch();
    let mut client = scratch.serve(&[]);
    client.send_bytes(format!("{}\n", frame(1, "tools/call", read())).repeat(3).as_bytes());
    for _ in 0..3 {
        assert_eq!(Answer::from(client.reply_to(1)).ok(), "one\n");
    }
}

#[test]
fn no_mutation_of_a_good_frame_ends_the_server_or_puts_anything_but_frames_on_its_output() {
    let scratch = scratch();
    let mut client = client_at(&scratch, "2025-03-26", json!({}));
    let seeds = [
        frame(1, "tools/call", super::modern(read(), json!({}))).to_string(),
        json!([frame(2, "tools/list", json!({"cursor": ""})), {"id": 3, "result": {}}]).to_string(),
    ];
    let mut random = fastrand::Rng::with_seed(8);
    for _ in 0..2_000 {
        let mut line = random.choice(&seeds).unwrap().clone().into_bytes();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..line.len() - 3);
            let put = random.choice(b"{}[]\",:\\0-e \n\xff");
            line.splice(at..at + random.usize(..3), put.copied());
        }
        line.push(b'\n');
        client.send_bytes(&line);
    }
    client.send(frame("last", "ping", json!({})));
    let (status, lines) = client.finish();
    let frames: Vec<Value> = lines.iter().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(status.success() && frames.iter().any(|frame| frame["id"] == "last"));
    assert!(frames.iter().all(|frame| frame.is_array() || frame["jsonrpc"] == "2.0"));
}
