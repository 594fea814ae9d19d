//! Components with no SDK, whose WIT functions are the tools.

use fastrand::Rng;

use super::*;

const ECHO: &str = "test_echo_values_1_2_0_echo";

fn serving(name: &str, flags: &[&str]) -> (Scratch, Client) {
    let scratch = Scratch::new();
    add(&scratch, guest(name), &[]);
    let client = scratch.serve(flags);
    (scratch, client)
}

/// A value of the `all` record in guests/examples/echo.rs, in the form that the host writes.
fn any_value(rng: &mut Rng) -> Value {
    macro_rules! integer {
        ($ty:ident) => {{
            let any = rng.$ty(..);
            json!(rng.choice([$ty::MIN, $ty::MAX, 0, any, any]))
        }};
    }
    fn maybe(rng: &mut Rng, value: fn(&mut Rng) -> Value) -> Value {
        if rng.bool() { value(rng) } else { Value::Null }
    }
    fn some(rng: &mut Rng, value: fn(&mut Rng) -> Value) -> Value {
        (0..rng.usize(..4)).map(|_| value(rng)).collect()
    }
    fn byte(rng: &mut Rng) -> Value {
        rng.u8(..).into()
    }
    fn float(rng: &mut Rng) -> Value {
        json!(
            std::iter::repeat_with(|| f64::from_bits(rng.u64(..))).find(|float| float.is_finite())
        )
    }
    fn string(rng: &mut Rng) -> Value {
        let any: String = (0..rng.usize(..6)).map(|_| rng.char(..)).collect();
        json!(rng.choice([&any, &any, "null", "[1]", "\"\\\n\0"]))
    }
    fn point(rng: &mut Rng) -> Value {
        json!({"x": rng.i8(..), "y": maybe(rng, float)})
    }
    fn shape(rng: &mut Rng) -> Value {
        match rng.u8(..4) {
            0 => json!({"tag": "nothing"}),
            1 => json!({"tag": "dot", "val": point(rng)}),
            2 => json!({"tag": "path", "val": some(rng, point)}),
            _ => json!({"tag": "maybe", "val": maybe(rng, byte)}),
        }
    }
    let colour = |rng: &mut Rng| rng.choice(["red", "dark-green"]);
    let single =
        std::iter::repeat_with(|| f32::from_bits(rng.u32(..))).find(|float| float.is_finite());
    let single: Value = serde_json::from_str(&serde_json::to_string(&single).unwrap()).unwrap();
    json!({
        "a-bool": rng.bool(), "a-s8": integer!(i8), "a-u8": integer!(u8), "a-s16": integer!(i16),
        "a-u16": integer!(u16), "a-s32": integer!(i32), "a-u32": integer!(u32), "a-s64": integer!(i64),
        "a-u64": integer!(u64), "a-f32": single, "a-f64": float(rng), "a-char": rng.char(..),
        "a-string": string(rng),
        "a-list": some(rng, |rng| some(rng, byte)),
        "a-record": point(rng),
        "a-tuple": [string(rng), maybe(rng, |rng| rng.bool().into()), colour(rng)],
        "a-variant": shape(rng),
        "an-enum": colour(rng),
        "some-flags": Value::from_iter(["look", "take-away", "give"].into_iter().filter(|_| rng.bool())),
        "an-option": maybe(rng, string),
        "two-options": maybe(rng, |rng| json!({"some": maybe(rng, byte)})),
        "a-result": if rng.bool() { json!({"ok": maybe(rng, byte)}) } else { json!({"err": shape(rng)}) },
        "a-bare-result": if rng.bool() { json!({"ok": null}) } else { json!({"err": null}) },
    })
}

fn with(field: &str, value: Value) -> Value {
    let mut all = any_value(&mut Rng::with_seed(1));
    all[field] = value;
    json!({"value": all})
}

#[test]
fn a_value_of_every_wit_type_comes_back_as_it_was_sent() {
    let (_scratch, mut client) = serving("echo", &[]);
    for seed in 0..500 {
        let value = any_value(&mut Rng::with_seed(seed));
        let echoed = client.call(ECHO, json!({"value": value})).ok();
        assert_eq!(serde_json::from_str::<Value>(&echoed).unwrap(), value, "seed {seed}");
    }

    // A round trip alone would pass two mistakes that cancel.
    let mut arguments = with("two-options", json!({"some": null}));
    arguments["value"]["a-u64"] = json!(u64::MAX);
    arguments["value"]["a-f32"] = json!(0.1);
    arguments["value"]["a-variant"] = json!({"tag": "maybe", "val": 7.0});
    let seen = client.call("test_echo_values_1_2_0_debug", arguments).ok();
    assert_eq!(seen, "18446744073709551615 0.1 Some(None) Shape::Maybe(Some(7))");
}

#[test]
fn a_value_outside_its_type_is_invalid_and_never_wraps() {
    let (_scratch, mut client) = serving("echo", &[]);
    for (field, value) in [
        ("a-u8", json!(256)),
        ("a-s8", json!(-129)),
        ("a-u32", json!(1.5)),
        ("a-u64", json!(-1)),
        ("a-u64", json!(1e30)),
        ("a-s64", json!(u64::MAX)),
        ("a-f32", json!(1e39)),
        ("a-char", json!("ab")),
        ("a-tuple", json!(["a", true])),
        ("a-variant", json!({"tag": "dot"})),
        ("a-record", json!({"x": 1, "z": 2})),
        ("an-enum", json!("blue")),
        ("some-flags", json!(["look", "look"])),
        ("a-bare-result", json!({"ok": null, "err": null})),
    ] {
        client.call(ECHO, with(field, value)).refused("invalid");
    }
}

#[test]
fn an_option_may_be_left_out_a_string_is_plain_and_an_err_is_an_error() {
    let (_scratch, mut client) = serving("echo", &["--read-only"]);
    assert_eq!(client.call("greet", json!({"first-name": "Al"})).ok(), "Hi \"Al\"\n");
    assert_eq!(
        client.call("greet", json!({"first-name": "Al", "times": "2"})).ok().lines().count(),
        2
    );
    assert_eq!(
        client.call("greet", json!({"first-name": "", "times": null})).refused("failed"),
        "nobody to greet"
    );
    assert_eq!(client.call("divide", json!({"a": -1, "b": 0})).ok(), "\"-inf\"");
    assert_eq!(
        client.call("a-name-that-with-its-interface-is-too-long-for-clients", json!({})).ok(),
        "ok"
    );
    let greet = listed(&mut client, "greet").unwrap();
    assert_eq!(greet["inputSchema"]["required"], json!(["first-name"]));
    assert_eq!(greet["annotations"]["readOnlyHint"], true, "it imports no file system");
}

#[test]
fn descriptions_come_from_the_package_docs_section() {
    let docs = json!({
        "worlds": {"echo": {"func_exports": {"greet": {"docs": "Says hello."}}, "funcs": {"divide": "Divides."}}},
        "interfaces": {"values": {"funcs": {"echo": {"docs": "Gives it back."}}}},
    });
    let scratch = Scratch::new();
    add(&scratch, documented(&scratch, &docs), &[]);
    let mut client = scratch.serve(&[]);
    for (tool, description) in
        [("greet", "Says hello."), ("divide", "Divides."), (ECHO, "Gives it back.")]
    {
        assert_eq!(listed(&mut client, tool).unwrap()["description"], description);
    }
}

#[test]
fn a_plain_components_writes_are_confined_reviewed_and_undone() {
    let (scratch, mut reviewed) = serving("errands", &[]);
    scratch.write("a.txt", "old").write(".env", "key").write("../far.txt", "far");
    let (before, path) = (scratch.tree(), scratch.ws.join("a.txt"));
    assert_eq!(reviewed.call("load", json!({"path": path})).ok(), "old");
    reviewed.call("save", json!({"path": path, "text": "new"})).refused("unapproved");

    let mut allowed = scratch.serve_allowing();
    allowed.call("load", json!({"path": ".env"})).refused("denied");
    let far = scratch.outside.join("far.txt");
    allowed.call("save", json!({"path": far, "text": "new"})).refused("outside-workspace");
    allowed.call("load", json!({"path": "../far.txt"})).refused("outside-workspace");
    allowed.call("save", json!({"path": path, "text": "new", "then-fail": true})).refused("failed");
    assert_eq!(scratch.tree(), before);

    allowed.call("save", json!({"path": path, "text": "new"})).ok();
    assert_eq!(scratch.text("a.txt"), "new");
    passed(scratch.run(&["undo", "--yes"]));
    assert_eq!(scratch.tree(), before);
}
