//! Pulls from a registry that wants a token, keeps its blobs elsewhere, and sometimes lies.

use super::web::{Server, ok, redirect, unfinished};
use super::*;

#[test]
fn a_pull_follows_the_token_the_index_and_the_redirect_and_checks_each_digest() {
    let wasm = std::fs::read(guest("echo")).unwrap();
    let digest_of = |bytes: &[u8]| format!("sha256:{}", sha256(bytes));
    let image = |kind: &str, digest: &str| {
        json!({"layers": [{"mediaType": kind, "digest": digest}]}).to_string()
    };
    let (layer, wrong) = (digest_of(&wasm), digest_of(b"other"));
    let manifest = image("application/wasm", &layer);
    let pinned = digest_of(manifest.as_bytes());
    let entry =
        |digest, cpu| json!({"mediaType": "", "digest": digest, "platform": {"architecture": cpu}});
    let manifests = [
        (
            "latest",
            json!({"manifests": [entry(&wrong, "amd64"), entry(&pinned, "wasm")]}).to_string(),
        ),
        (&pinned, manifest.clone()),
        (&wrong, manifest),
        ("swapped", image("application/wasm", &wrong)),
        ("container", image("application/vnd.oci.image.layer.v1.tar+gzip", &layer)),
    ]
    .map(|(version, json)| (format!("/v2/team/echo/manifests/{version}"), json));

    let storage = Server::start(move |request| match request.path.as_str() {
        "/token?service=r&scope=repository%3Ateam%2Fecho%3Apull%2Cpush" => {
            ok(r#"{"token": "pass"}"#)
        }
        _ if request.headers.contains("authorization") => ("400 Leaked".to_owned(), Vec::new()),
        _ => ok(wasm.clone()),
    });
    let (realm, blob) = (storage.url("/token"), storage.url("/blob"));
    let registry = Server::start(move |request| {
        if !request.headers.contains("authorization: bearer pass")
            || request.path.contains("private")
        {
            let challenge = format!(
                r#"Bearer realm="{realm}",service="r",scope="repository:team/echo:pull,push""#
            );
            return (format!("401 Unauthorized\r\nWWW-Authenticate: {challenge}"), Vec::new());
        }
        match manifests.iter().find(|(path, _)| *path == request.path) {
            Some((_, json)) => ok(json.clone()),
            None if request.path.contains("/blobs/") => redirect(&blob),
            None => ("404 Not Found".to_owned(), Vec::new()),
        }
    });

    let (scratch, repository) = (Scratch::new(), format!("{}/team/echo", registry.host()));
    for (version, cause) in [
        (":swapped", "another layer: wrong digest"),
        (&format!("@{wrong}"), "another manifest: wrong digest"),
        (":container", "is it a container image?"),
        (":absent", "404"),
        (":private", "wants a login"),
    ] {
        assert_rejected(&scratch, format!("oci://{repository}{version}"), &[], cause);
    }
    add(&scratch, format!("oci://{repository}"), &[]);
    add(&scratch, format!("{repository}@{pinned}"), &[]);

    let connections = registry.connections() + storage.connections();
    assert_eq!(scratch.serve(&[]).call("divide", json!({"a": 1, "b": 2})).ok(), "0.5");
    assert_eq!(
        registry.connections() + storage.connections(),
        connections,
        "start-up downloads nothing"
    );
}

/// Its images try one limit each: a version such as `hops-3` says which, and by how much.
fn trying_registry() -> Server {
    let wasm = std::fs::read(guest("echo")).unwrap();
    let layer =
        json!({"mediaType": "application/wasm", "digest": format!("sha256:{}", sha256(&wasm))});
    let manifest = json!({"layers": [layer]}).to_string();
    Server::start(move |request| {
        let version = request.path.rsplit('/').next().unwrap();
        match version.split_once('-').map(|(what, number)| (what, number.parse::<usize>().unwrap()))
        {
            Some(("hops", left @ 1..)) => redirect(&format!("hops-{}", left - 1)),
            Some(("bytes", bytes)) => ok(" ".repeat(bytes - manifest.len()) + &manifest),
            Some(("seconds", seconds)) => {
                std::thread::sleep(std::time::Duration::from_secs(seconds as u64));
                ok(manifest.clone())
            }
            Some(_) => ok(manifest.clone()),
            None if request.path.contains("/huge/") => unfinished((256 << 20) + 1),
            None => ok(wasm.clone()),
        }
    })
}

#[test]
fn a_pull_is_held_to_its_sizes_and_to_ten_redirects() {
    let registry = trying_registry();
    let (scratch, source) =
        (Scratch::new(), |name: &str| format!("oci://{}/{name}", registry.host()));
    for (name, cause) in [
        ("echo:hops-11", "too many redirects"),
        ("echo:bytes-4194305", "larger than 4 MiB"),
        ("huge:hops-0", "larger than 256 MiB"),
    ] {
        assert_rejected(&scratch, source(name), &[], cause);
    }
    for name in ["echo:hops-10", "echo:bytes-4194304"] {
        add(&scratch, source(name), &[]);
    }
}

#[test]
#[ignore = "waits a minute"]
fn a_download_waits_out_30_seconds_of_silence() {
    let (scratch, registry) = (Scratch::new(), trying_registry());
    let source = |seconds: u32| format!("oci://{}/echo:seconds-{seconds}", registry.host());
    assert_rejected(&scratch, source(35), &[], "timed out");
    add(&scratch, source(25), &[]);
}
