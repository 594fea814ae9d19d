//! Asking registries, each of which is a server on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Barrier, Mutex};

use serde_json::json;

use super::{Desk, MISSPELT, PINNED, assert_has, flags, stdio, with};
use crate::support::tree;

struct Registry {
    url: String,
    /// Each request's method and path, and its `Authorization` if it had one.
    requests: Arc<Mutex<Vec<String>>>,
}

impl Registry {
    /// `status` is given the path. With no status the registry never answers.
    fn start(status: impl Fn(&str) -> Option<u16> + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let shared = Arc::new((status, requests.clone()));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let shared = shared.clone();
                std::thread::spawn(move || {
                    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                    let request = head[0].strip_suffix(" HTTP/1.1").unwrap();
                    let login = head.iter().find_map(|line| line.strip_prefix("authorization:"));
                    shared
                        .1
                        .lock()
                        .unwrap()
                        .push(format!("{request}{}", login.unwrap_or_default()));
                    match shared.0(request.split_once(' ').unwrap().1) {
                        Some(code) => write!(
                            stream,
                            "HTTP/1.1 {code} X\r\nlocation: /\r\nconnection: close\r\n\r\n"
                        ),
                        None => std::io::copy(&mut stream, &mut std::io::sink()).map(drop),
                    }
                });
            }
        });
        Self { url, requests }
    }

    /// Has every package but the misspelt ones.
    fn usual() -> Self {
        Self::start(|path| {
            Some(if path.contains("playwrigth") || path.contains("absent") { 404 } else { 200 })
        })
    }

    fn take(&self) -> Vec<String> {
        let mut requests = std::mem::take(&mut *self.requests.lock().unwrap());
        requests.sort();
        requests
    }
}

#[test]
fn a_misspelt_package_in_two_projects_is_found_twice_and_asked_for_once() {
    let (mut desk, registry) = (Desk::new(), Registry::usual());
    desk.set("npm_config_registry", &registry.url);
    let with_both = |line| {
        let project = json!({"mcpServers": {"playwright": stdio(line)}});
        let state = json!({"projects": {"/projects/a": project, "/projects/b": project}});
        desk.write(desk.home.join(".claude.json"), state.to_string());
        let before = tree(&desk.outside);
        let ran = desk.audit(&[]);
        assert_eq!(tree(&desk.outside), before);
        ran
    };

    let ran = with_both(MISSPELT);
    assert_eq!(ran.out.matches("  STDIO UNPINNED NOT-FOUND LOOKALIKE\n").count(), 2, "{}", ran.out);
    assert_has(&ran.out, ".claude.json (Claude Code, local /projects/b)");
    assert!(ran.out.ends_with("\n2 servers, 2 stdio, 2 with a finding beyond STDIO\n"));
    assert_eq!((ran.status, registry.take()), (1, vec!["HEAD /@playwrigth%2fmcp".into()]));

    let ran = with_both(PINNED);
    assert!(ran.out.ends_with("\n2 servers, 2 stdio, 0 with a finding beyond STDIO\n"));
    assert_eq!((ran.status, registry.take().len()), (0, 1));
    assert_has(&desk.audit(&["--offline"]).out, "no registry was asked");
    assert_eq!(registry.take(), [""; 0]);
}

#[test]
fn any_other_answer_is_unknown() {
    let registry = Registry::start(|path| path[2..].parse().ok());
    let mut desk = Desk::new();
    let names = ["s200", "s404", "s302", "s401", "s500", "silent"];
    desk.servers(names.iter().map(|name| (*name, stdio(&format!("npx {name}@1.0.0")))).collect());
    let unknown = "STDIO UNKNOWN";
    assert_eq!(flags(&desk.report(&[])), [unknown; 6], "no registry is set");
    let report = desk.set("NPM_CONFIG_REGISTRY", &registry.url).report(&[]);
    assert_eq!(flags(&report), ["STDIO", "STDIO NOT-FOUND", unknown, unknown, unknown, unknown]);
    assert_has(&report.to_string(), "did not answer in 3 s");

    let hangs_up = TcpListener::bind("127.0.0.1:0").unwrap();
    desk.set("npm_config_registry", format!("http://u:hush@{}", hangs_up.local_addr().unwrap()));
    std::thread::spawn(move || hangs_up.incoming().for_each(drop));
    let ran = desk.audit(&[]);
    assert_eq!((ran.status, ran.out.matches("cannot be reached").count()), (1, 6));
    assert!(!ran.out.contains("hush"));
}

#[test]
fn requests_are_made_together() {
    let all_arrived = Barrier::new(20);
    let registry = Registry::start(move |_| Some((all_arrived.wait(), 200).1));
    let mut desk = Desk::new();
    desk.servers((0..20).map(|n| (format!("s{n}"), stdio(&format!("npx p{n}@1.0.0")))).collect());
    assert_eq!(flags(&desk.set("npm_config_registry", &registry.url).report(&[])), ["STDIO"; 20]);
}

#[test]
fn a_private_name_goes_only_to_the_users_own_registry() {
    let [public, private, projects] = [(); 3].map(|()| Registry::usual());
    let mut desk = Desk::new();
    let place = private.url.trim_start_matches("http:");
    let npmrc = format!(
        "\u{feff}; mine\r\nregistry = {}/ # all else\r\n@corp:registry=\"{}/npm\"\r\n{place}/:_authToken=${{NPM_TOKEN}}\r\n",
        public.url, private.url
    );
    desk.write(desk.home.join(".npmrc"), npmrc)
        .write(".npmrc", format!("registry={}", projects.url));
    desk.set("NPM_TOKEN", "t").servers(json!({
        "public": stdio("npx a@1.0.0"),
        "private": stdio("npx @corp/b@1.0.0"),
        "by option": stdio(&format!("npx --registry {} c@1.0.0", projects.url)),
        "by variable": with(stdio("npx d@1.0.0"), "env", json!({"npm_config_registry": projects.url})),
        "by credential": stdio("npx ${NPM_TOKEN}@1.0.0"),
    }));
    let unknown = "STDIO UNKNOWN";
    assert_eq!(flags(&desk.report(&[])), ["STDIO", "STDIO", unknown, "STDIO UNKNOWN ENV", unknown]);
    assert_eq!(public.take(), ["HEAD /a"]);
    assert_eq!(private.take(), ["HEAD /npm/@corp%2fb Bearer t"]);
    assert_eq!(projects.take(), [""; 0]);
}

#[test]
fn python_packages_go_to_the_index_of_pip_or_of_uv() {
    let (mut desk, registry) = (Desk::new(), Registry::usual());
    let url = &registry.url;
    desk.servers(json!({"uv": stdio("uvx Ab_sent==1"), "pip": stdio("pipx run absent[x]==1")}));
    desk.write("uv.toml", format!("index-url = '{url}/project'"));
    desk.write(
        desk.home.join(".config/pip/pip.conf"),
        format!("[global]\nindex_url =\n  {url}/file/\n"),
    );
    assert_eq!(flags(&desk.report(&[])), ["STDIO", "STDIO NOT-FOUND"]);
    assert_eq!(registry.take(), ["HEAD /file/ab-sent/", "HEAD /file/absent/"]);

    let uv =
        format!("[[index]]\nurl = '{url}/first'\n[[index]]\nurl = '{url}/last'\ndefault = true");
    desk.write(desk.home.join(".config/uv/uv.toml"), uv);
    desk.set("PIP_INDEX_URL", format!("{url}/variable")).audit(&[]);
    assert_eq!(registry.take(), ["HEAD /first/ab-sent/", "HEAD /variable/absent/"]);
}

#[cfg(unix)]
#[test]
fn with_nothing_set_the_package_managers_name_their_defaults() {
    let (mut desk, registry) = (Desk::new(), Registry::usual());
    let url = &registry.url;
    // Each stand-in answers only when it is run outside the project.
    let outside = "[ ! -e .mcp.json ] &&";
    desk.program(
        "npm",
        &format!("{outside} echo '{{\"registry\": \"{url}/npm/\", \"audit\": true}}'"),
    );
    desk.program(
        "pip",
        &format!("{outside} echo '-i, --index-url <url> Base URL (default\n  {url}/pip). More'"),
    );
    desk.servers(json!({"a": stdio(PINNED), "b": stdio("uvx b==1")}));
    assert_eq!(flags(&desk.report(&[])), ["STDIO", "STDIO"]);
    assert_eq!(registry.take(), ["HEAD /npm/@playwright%2fmcp", "HEAD /pip/b/"]);

    desk.program("npm", &format!("echo '{{\"@playwright:registry\": \"{url}/scope\"}}'"));
    desk.set("npm_config_registry", url).audit(&[]);
    assert_eq!(registry.take(), ["HEAD /pip/b/", "HEAD /scope/@playwright%2fmcp"]);
}
