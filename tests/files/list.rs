//! Listing a folder and describing a path.

use std::time::{Duration, UNIX_EPOCH};

use serde_json::json;

use super::start;

#[test]
fn a_listing_is_sorted_marked_and_without_hidden_files() {
    let (scratch, mut client) = start();
    scratch.write("b.txt", [b'x'; 1152]).write("Z.txt", "12").write("é.txt", "");
    scratch.write("a/inner", "123").write(".env", "canary");
    let listing = client.call("list_directory", json!({"path": "."})).ok();
    assert_eq!(listing, "[FILE] Z.txt\n[DIR] a\n[FILE] b.txt\n[FILE] é.txt");

    let expected = [
        "[DIR] a                              ",
        "[FILE] b.txt                             1.13 KB",
        "[FILE] é.txt                                 0 B",
        "[FILE] Z.txt                                 2 B",
        "",
        "Total: 3 files, 1 directories",
        "Combined size: 1.13 KB",
    ];
    let by_name = client.call("list_directory_with_sizes", json!({"path": "."})).ok();
    assert_eq!(by_name, expected.join("\n"));
    let by_size =
        client.call("list_directory_with_sizes", json!({"path": ".", "sortBy": "size"})).ok();
    let files: Vec<_> = by_size.lines().filter(|line| line.starts_with("[FILE]")).collect();
    assert_eq!(files, [expected[1], expected[3], expected[2]]);
}

#[cfg(unix)]
#[test]
fn odd_entries_neither_end_a_listing_nor_forge_its_lines() {
    let (scratch, mut client) = start();
    scratch.write("a\n[DIR] b", "").write("../secret", "canary");
    scratch.link("loop", "loop").link("out", "../secret");
    let listing = client.call("list_directory", json!({"path": "."})).ok();
    assert_eq!(listing, "[FILE] \"a\\n[DIR] b\"\n[FILE] loop\n[FILE] out");
    let listing = client.call("list_directory_with_sizes", json!({"path": "."})).ok();
    assert!(listing.ends_with("Total: 3 files, 0 directories\nCombined size: 13 B"), "{listing}");
}

/// macOS and Windows have no such names.
#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_utf_8_does_not_end_a_listing() {
    use std::os::unix::ffi::OsStrExt;

    let (scratch, mut client) = start();
    scratch.write(std::ffi::OsStr::from_bytes(b"a\xff"), "1").write("b", "22");
    let listing = client.call("list_directory", json!({"path": "."})).ok();
    assert_eq!(listing, "[FILE] a\u{fffd}\n[FILE] b");
    let listing = client.call("list_directory_with_sizes", json!({"path": "."})).ok();
    assert!(listing.ends_with("Combined size: 2 B, without 1 that could not be read"), "{listing}");
}

#[test]
fn file_info_gives_size_times_kind_and_permissions() {
    let (scratch, mut client) = start();
    scratch.write("f", "12345");
    let time = |seconds| UNIX_EPOCH + Duration::from_secs(seconds);
    let times =
        std::fs::FileTimes::new().set_modified(time(1_000_000_000)).set_accessed(time(86_400));
    let file = std::fs::File::options().write(true).open(scratch.ws.join("f")).unwrap();
    file.set_times(times).unwrap();
    #[cfg(unix)]
    super::set_mode(&scratch, "f", 0o640);

    let info = client.call("get_file_info", json!({"path": "f"})).ok();
    let lines: Vec<_> = info.lines().collect();
    assert_eq!(lines[0], "size: 5");
    assert!(lines[1].starts_with("created: "));
    let expected = [
        "modified: Sun Sep 09 2001 01:46:40 GMT+0000 (Coordinated Universal Time)",
        "accessed: Fri Jan 02 1970 00:00:00 GMT+0000 (Coordinated Universal Time)",
        "isDirectory: false",
        "isFile: true",
    ];
    assert_eq!(lines[2..6], expected);
    #[cfg(unix)]
    assert_eq!(lines[6..], ["permissions: 640"]);
    let info = client.call("get_file_info", json!({"path": "."})).ok();
    assert!(info.contains("isDirectory: true\nisFile: false"), "{info}");
}
