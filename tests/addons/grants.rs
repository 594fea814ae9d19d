//! Variables and hosts: only what the user's policy names, and only to the component that it names.

use super::web::{Server, ok, redirect, unfinished};
use super::*;

const SECRET: &str = "s3cret-value";

fn with_errands(policy: &str) -> Scratch {
    let scratch = Scratch::new();
    add(scratch.policy(policy), guest("errands"), &[]);
    scratch
}

fn hosts(component: &str, hosts: &[&str]) -> String {
    format!("[grants.{component}]\nhosts = {hosts:?}\n")
}

fn serve_with_secrets(scratch: &Scratch) -> Client {
    let mut server = scratch.server(&["--allow", "*"]);
    server.env("KEY", SECRET).env("OTHER_KEY", "other");
    Client::start(server).initialized()
}

#[test]
fn a_granted_host_works_and_no_other_gets_a_connection_even_by_redirect() {
    let other = Server::start(|_| ok("other"));
    let elsewhere = other.url("/");
    let granted = Server::start(move |request| match request.path.as_str() {
        "/here" => redirect("/page?a=1"),
        "/away" => redirect(&elsewhere),
        path => ok(format!("you asked for {path}")),
    });
    let scratch = Scratch::new();
    add(scratch.policy(&hosts("fetch", &[&granted.host()])), example("fetch"), &[]);
    let mut server = scratch.server(&["--allow", "*"]);
    server.env("http_proxy", other.url("")).env("ALL_PROXY", other.url(""));
    let mut client = Client::start(server).initialized();
    let mut fetch = |url: String| client.call("fetch_url", json!({"url": url}));

    assert_eq!(fetch(granted.url("/here")).ok(), "you asked for /page?a=1");
    let expected = format!(
        "this tool may not connect to {}. Do without it, or ask the user to add it to grants.fetch.hosts in the policy.",
        other.host()
    );
    assert_eq!(fetch(other.url("/")).refused("denied"), expected);
    assert_eq!(fetch(granted.url("/away")).refused("denied"), expected);
    assert_eq!(
        fetch(format!("http://{}@{}/", granted.host(), other.host())).refused("denied"),
        expected
    );
    assert_eq!(other.connections(), 0);
}

#[test]
fn a_name_reaches_a_private_address_only_if_the_grant_names_that_too() {
    let server = Server::start(|_| ok("four"));
    let request = json!({"url": format!("http://localhost:{}/", server.port)});
    let scratch = with_errands("");
    for granted in [&["localhost"][..], &["localhost", "127.0.0.1:1"]] {
        let mut client = scratch.policy(&hosts("errands", granted)).serve_allowing();
        let reason = client.call("request", request.clone()).refused("denied");
        assert!(reason.starts_with("localhost leads to 127.0.0.1, a private address"), "{reason}");
    }
    assert_eq!(server.connections(), 0);
    let mut client =
        scratch.policy(&hosts("errands", &["localhost", &server.host()])).serve_allowing();
    assert_eq!(client.call("request", request).ok(), "[200,4]");
}

#[test]
fn a_workspaces_grant_or_another_components_gives_nothing() {
    let server = Server::start(|_| ok(""));
    let grant = |component| hosts(component, &[&server.host()]) + "env = [\"KEY\"]\n";
    let scratch = with_errands(&grant("fetch"));
    let mut client = serve_with_secrets(scratch.write(".toolcell.toml", grant("errands")));
    assert_eq!(client.call("variables", json!({})).ok(), "[[],[]]");
    for tool in ["request", "request-and-forget"] {
        client.call(tool, json!({"url": server.url("/")})).refused("denied");
    }
    assert_eq!(server.connections(), 0);
}

#[test]
fn a_component_with_hosts_asks_first_and_has_no_workspace_unless_that_is_granted() {
    let server = Server::start(|_| ok(""));
    let grant = hosts("errands", &[&server.host()]);
    let scratch = with_errands(&grant);
    let before = scratch.write("a.txt", "private").tree();
    let (load, save) = (json!({"path": "a.txt"}), json!({"path": "a.txt", "text": "new"}));

    let mut client = scratch.serve(&[]);
    client.call("request", json!({"url": server.url("/")})).refused("unapproved");
    assert_eq!(server.connections(), 0);
    let hints = &listed(&mut client, "request").unwrap()["annotations"];
    assert_eq!((&hints["openWorldHint"], &hints["readOnlyHint"]), (&json!(true), &json!(false)));
    assert_eq!(listed(&mut scratch.serve(&["--read-only"]), "request"), None);
    scratch.serve_allowing().call("load", load.clone()).refused("failed");

    let mut client = scratch.policy(&format!("{grant}workspace = \"read\"")).serve_allowing();
    assert_eq!(client.call("load", load).ok(), "private");
    client.call("save", save.clone()).refused("denied");
    assert_eq!(scratch.tree(), before);

    scratch
        .policy(&format!("{grant}workspace = \"write\""))
        .serve_allowing()
        .call("save", save)
        .ok();
    assert_eq!(scratch.text("a.txt"), "new");
}

#[test]
fn bytes_requests_and_time_are_capped() {
    const MIB: usize = 1 << 20;
    let server = Server::start(|request| match request.path[1..].parse() {
        Ok(length) => ok(vec![b'x'; length]),
        Err(_) if request.path == "/count" => {
            (format!("{} OK", 200 + request.body.len() / MIB), Vec::new())
        }
        Err(_) => loop {
            std::thread::park();
        },
    });
    let grant = hosts("errands", &[&server.host()]);
    let scratch = with_errands(&format!("{grant}[limits]\nrequest_mib = 1"));
    let mut client = scratch.serve_allowing();
    let mut request = |path: &str, send: usize, times: u32| {
        client.call("request", json!({"url": server.url(path), "send-bytes": send, "times": times}))
    };
    assert_eq!(request(&format!("/{MIB}"), 0, 1).ok(), format!("[200,{MIB}]"));
    assert_eq!(request("/count", MIB, 1).ok(), "[201,0]");
    for (path, send, times) in
        [(format!("/{}", MIB + 1), 0, 1), ("/count".into(), MIB + 1, 1), (format!("/{MIB}"), 0, 2)]
    {
        assert!(request(&path, send, times).refused("limit").contains("more than 1 MiB"));
    }
    request("/0", 0, 100).ok();
    assert!(request("/0", 0, 101).refused("limit").contains("more than 100 requests"));

    let mut client = scratch.policy(&format!("{grant}[limits]\nseconds = 1")).serve_allowing();
    assert!(
        client
            .call("request", json!({"url": server.url("/never")}))
            .refused("limit")
            .contains("more than 1 s")
    );
}

#[test]
fn a_components_own_timeouts_end_a_wait_and_spare_an_answer() {
    let server = Server::start(|request| match request.path.as_str() {
        "/silent" => loop {
            std::thread::park();
        },
        "/pausing" => unfinished(1000),
        _ => ok("whole"),
    });
    let scratch = with_errands(&hosts("errands", &[&server.host()]));
    let mut client = scratch.serve_allowing();
    let mut request = |path: &str, timeout: &str, ms: u64| {
        client.call(
            "unusual-request",
            json!({"url": server.url(path), "oddity": timeout, "amount": ms}),
        )
    };
    for timeout in ["first-byte-ms", "between-bytes-ms"] {
        assert_eq!(request("/", timeout, 3_600_000).ok(), "200");
    }
    let reason = request("/silent", "first-byte-ms", 50).refused("failed");
    assert_eq!(reason, "ErrorCode::HttpResponseTimeout");
    let reason = request("/pausing", "between-bytes-ms", 50).refused("failed");
    assert!(reason.contains("connection read timeout"), "{reason}");
}

#[test]
fn a_tunnel_or_more_than_64_kib_of_headers_gets_no_connection() {
    let server = Server::start(|_| ok(""));
    let scratch = with_errands(&hosts("errands", &[&server.host()]));
    let mut client = scratch.serve_allowing();
    let mut request = |oddity: &str, amount: u32| {
        client.call(
            "unusual-request",
            json!({"url": server.url("/"), "oddity": oddity, "amount": amount}),
        )
    };
    let reason = request("connect", 0).refused("failed");
    assert_eq!(reason, "ErrorCode::HttpRequestMethodInvalid");
    let reason = request("header-bytes", 64 << 10).refused("failed");
    assert!(reason.contains("size"), "{reason}");
    assert_eq!(server.connections(), 0);
    // Names and the entries themselves count too.
    assert_eq!(request("header-bytes", 63 << 10).ok(), "200");
}

#[test]
fn the_log_masks_a_granted_value_of_four_bytes_and_no_shorter_one() {
    let scratch = with_errands("[grants.errands]\nenv = [\"SHORT\", \"LONG\"]");
    let mut call = scratch.command(&["call", "read_file", r#"{"path": "abc-wxyz"}"#]);
    call.envs([("SHORT", "abc"), ("LONG", "wxyz")]).output().unwrap();
    assert!(log(&scratch).contains(r#""paths":["abc-[granted]"]"#));
    // The log cuts a name after 512 characters, which is in the middle of this one's secret.
    let path = json!({"path": format!("{}wxyz", "a/".repeat(255))}).to_string();
    scratch.command(&["call", "read_file", &path]).env("LONG", "wxyz").output().unwrap();
    assert!(log(&scratch).contains(r#"a/[g"]"#));
}

#[test]
fn a_component_sees_only_its_granted_variables() {
    let scratch = with_errands("[grants.errands]\nenv = [\"KEY\", \"UNSET\"]");
    let seen = serve_with_secrets(&scratch).call("variables", json!({})).ok();
    assert_eq!(seen, json!([[["KEY", SECRET]], [["KEY", SECRET]]]).to_string());
}

#[test]
fn a_granted_value_stays_out_of_the_log_even_as_a_files_name_or_in_a_url() {
    let server = Server::start(|_| ok(""));
    let scratch = with_errands("[grants.errands]\nenv = [\"KEY\"]");
    let mut client = serve_with_secrets(&scratch);
    client.call("save-setting", json!({"key": "KEY"})).ok();
    client.call("read_file", json!({"path": format!("{SECRET}.txt")})).ok();
    client.call("request", json!({"url": server.url(&format!("/{SECRET}"))})).refused("denied");
    client.finish();
    let log = log(&scratch);
    assert!(!log.contains(&server.host()), "a host's name could spell a secret too: {log}");
    assert!(!log.contains(SECRET) && log.matches("[granted].txt").count() == 2, "{log}");
}

#[test]
fn listing_gives_a_component_no_file_variable_or_network_whatever_is_granted() {
    let (scratch, server) = (Scratch::new(), Server::start(|_| ok("")));
    scratch.policy(&(hosts("nosy", &[&server.host()]) + "env = [\"HOME\"]\nworkspace = \"write\""));
    let tool = r#"look {"type":"object"}"#;
    let calling = lister(&scratch, "nosy", &format!("{}\n{tool}", server.url("/")));
    assert_rejected(&scratch, calling, &[], "did not list its tools: denied");
    assert_eq!(server.connections(), 0);
    let shown = add(&scratch, lister(&scratch, "nosy", tool), &[]);
    assert!(shown.contains("Saw 0 folders, 0 roots, 0 variables."), "{shown}");
}

#[test]
fn a_grant_that_can_have_no_effect_is_reported() {
    let scratch = Scratch::new();
    let said = scratch.policy(&hosts("wether", &["*"])).run(&["tools"]).stderr;
    let said = String::from_utf8(said).unwrap();
    assert!(
        said.contains("grants.wether, but no such component") && said.contains("`*` is not a host"),
        "{said}"
    );
}
