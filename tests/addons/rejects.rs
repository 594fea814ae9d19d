//! What `add` refuses: each error names its cause, and nothing is installed.

use super::*;

#[test]
fn a_file_that_is_not_a_usable_component_is_rejected_by_its_fault() {
    let scratch = Scratch::new();
    let whole = std::fs::read(guest("echo")).unwrap();
    let zeros = |name: &str, bytes: u64| {
        let path = keep(&scratch, name, &[]);
        std::fs::File::create(&path).unwrap().set_len(bytes).unwrap();
        path
    };
    for (source, cause) in [
        (keep(&scratch, "core", b"\0asm\x01\0\0\0"), "core WebAssembly module"),
        (keep(&scratch, "cut", &whole[..whole.len() / 2]), "cut short"),
        (keep(&scratch, "page", b"<!doctype html>"), "not a WebAssembly binary"),
        (keep(&scratch, "empty", b""), "not a WebAssembly binary"),
        (keep(&scratch, "idle", &whole[..8]), "offers no tools"),
        (zeros("large", 256 << 20), "not a WebAssembly binary"),
        (zeros("huge", (256 << 20) + 1), "larger than 256 MiB"),
        (guest("needy"), "test:needy/oracle"),
        (guest("handles"), "`open-door` cannot be a tool: the type resource is not supported"),
        (guest("shout"), "add it with --command"),
        (scratch.ws.clone(), "no Cargo.toml"),
        (scratch.ws.join("absent.wasm"), "absent.wasm"),
    ] {
        assert_rejected(&scratch, source, &[], cause);
    }
    assert_rejected(&scratch, guest("echo"), &["--sha256", &"0".repeat(64)], "wrong digest");
    assert_rejected(&scratch, guest("echo"), &["--sha256", "abc"], "64 hex digits");
}

#[test]
fn a_url_needs_https_and_a_digest_before_anything_is_sent() {
    let (scratch, server) = (Scratch::new(), web::Server::start(|_| web::ok("")));
    assert_rejected(&scratch, format!("https://{}/a.wasm", server.host()), &[], "needs --sha256");
    assert_rejected(
        &scratch,
        server.url("/a.wasm"),
        &["--sha256", &"0".repeat(64)],
        "http:// is not supported",
    );
    assert_eq!(server.connections(), 0);
}

#[test]
fn a_schema_must_be_valid_finite_and_self_contained() {
    let (scratch, server) = (Scratch::new(), web::Server::start(|_| web::ok("{}")));
    let with = |inner: Value| json!({"type": "object", "properties": {"a": inner}, "$defs": {"n": {"type": "integer"}}});
    let doubling = (0..20).map(|level| {
        let next = json!({"$ref": format!("#/$defs/{}", level + 1)});
        (level.to_string(), json!({"allOf": [next, next]}))
    });
    let doubling: serde_json::Map<_, _> = doubling.chain([("20".to_owned(), json!({}))]).collect();
    for (schema, cause) in [
        (json!([]), "schema of tool is not a JSON object"),
        (json!({"type": "string"}), "must be \"object\""),
        (with(json!({"type": "text"})), "the input schema of `tool` is invalid"),
        (with(json!({"$ref": server.url("/a.json")})), "not a place in this schema"),
        (json!({"type": "object", "$schema": server.url("/meta")}), "is invalid"),
        (with(json!({"$id": server.url("/")})), "inner `$id`"),
        (with(json!({"$ref": "#"})), "refers to itself"),
        (json!({"type": "object", "$defs": doubling}), "more than 100000 parts"),
    ] {
        assert_rejected(
            &scratch,
            lister(&scratch, "schemas", &format!("tool {schema}")),
            &[],
            cause,
        );
    }
    assert_eq!(server.connections(), 0);

    add(
        &scratch,
        lister(&scratch, "schemas", &format!("tool {}", with(json!({"$ref": "#/$defs/n"})))),
        &[],
    );
    assert_eq!(passed(scratch.run(&["call", "tool", r#"{"a": 1}"#])), "tool");
    assert!(scratch.run(&["call", "tool", r#"{"a": true}"#]).stderr.starts_with(b"invalid:"));
}

#[test]
fn a_schema_may_nest_64_deep_and_have_100000_parts() {
    let scratch = Scratch::new();
    let nested =
        |depth| json!({"type": "object", "a": (0..depth - 1).fold(json!([]), |it, _| json!([it]))});
    // All but the zeros of `d` come to 99,168 parts.
    let wide = |parts: usize| {
        let references = |to: &str, count| vec![json!({"$ref": to}); count];
        json!({"type": "object", "a": vec![0; 98], "b": references("#/a", 30), "c": references("#/b", 32), "d": vec![0; parts - 99_168]})
    };
    let offering = |schema: Value| lister(&scratch, "schemas", &format!("tool {schema}"));
    assert_rejected(&scratch, offering(nested(65)), &[], "nests more than 64 deep");
    assert_rejected(&scratch, offering(wide(100_001)), &[], "more than 100000 parts");
    add(&scratch, offering(nested(64)), &[]);
    add(&scratch, offering(wide(100_000)), &[]);
}

#[test]
fn descriptions_and_schemas_may_take_256_kib() {
    let scratch = Scratch::new();
    let describing = |bytes: usize| {
        documented(&scratch, &json!({"worlds": {"echo": {"funcs": {"divide": "x".repeat(bytes)}}}}))
    };
    add(&scratch, describing(0), &[]);
    let record = scratch.read(scratch.state().join("components/documented.json"));
    let rest = serde_json::from_slice::<Value>(&record).unwrap()["manifest"].to_string().len();
    assert_rejected(&scratch, describing((256 << 10) - rest + 1), &[], "take more than 256 KiB");
    add(&scratch, describing((256 << 10) - rest), &[]);
}

#[test]
fn no_name_can_be_taken_from_another_or_lead_out_of_the_store() {
    let scratch = Scratch::new();
    let offering = |names: &str| {
        let lines: Vec<_> =
            names.split(',').map(|name| format!(r#"{name} {{"type":"object"}}"#)).collect();
        lister(&scratch, "names", &lines.join("\n"))
    };
    let longest = "n".repeat(64);
    add(&scratch, offering(&longest), &["--name", &longest]);
    for (names, cause) in [
        ("read_file", "`read_file` is a built-in tool"),
        (&longest, "already has a tool named"),
        ("twin,twin", "two tools named `twin`"),
        ("Read_File", "cannot name a tool"),
        (&format!("{longest}n"), "cannot name a tool"),
    ] {
        assert_rejected(&scratch, offering(names), &[], cause);
    }
    for name in ["../up", "a/b", "a.b", "Upper", "", "nul", &format!("{longest}n")] {
        assert_rejected(&scratch, guest("echo"), &["--name", name], "cannot name a component");
    }
    for name in ["shell", "history"] {
        assert_rejected(&scratch, guest("echo"), &["--name", name], "built-in component");
    }
    for name in ["sed", "cd"] {
        assert_rejected(&scratch, guest("shout"), &["--command", name], "is a built-in command");
    }
}

#[test]
fn an_unrelated_component_with_the_same_file_name_replaces_none_by_chance() {
    let scratch = Scratch::new();
    add(&scratch, guest("echo"), &[]);
    let stranger = lister(&scratch, "echo", r#"other {"type":"object"}"#);
    assert_rejected(&scratch, &stranger, &[], "without --name: an unrelated component");
    let newer = keep(&scratch, "echo.v2", &std::fs::read(guest("echo")).unwrap());
    assert!(add(&scratch, newer, &[]).contains("replaces"));
    assert!(add(&scratch, stranger, &["--name", "echo"]).contains("replaces"));
}

#[test]
fn a_command_must_be_a_program_that_asks_for_none_of_the_shells_powers() {
    let scratch = Scratch::new();
    assert_rejected(&scratch, guest("echo"), &["--command", "echo2"], "not a program");
    assert_rejected(
        &scratch,
        guest("spawner"),
        &["--command", "spawner"],
        "imports toolcell:tool/spawn",
    );
}
