//! Runs a utility of uutils as its own `main` would.

use std::ffi::OsString;
use std::io::Read;
use std::vec::IntoIter;

use toolcell_command::{Channel, Request, reason, unsupported};

/// Flags that uutils takes and cannot honour in a cell: the utility, the letters, the long name.
const CANNOT: &[(&str, &str, &str)] =
    &[("mv", "", "--exchange"), ("sort", "m", "--merge"), ("split", "", "--filter")];

/// Whether `arg` is `long`, however shortened, or has one of `letters` among its short flags.
fn is_flag(arg: &str, letters: &str, long: &str) -> bool {
    if arg.starts_with("--") {
        return arg.split('=').next().is_some_and(|name| name.len() > 3 && long.starts_with(name));
    }
    // What follows one of these letters is its value.
    let flags = arg.split(['k', 'o', 't', 'S', 'T']).next().unwrap_or_default();
    flags.starts_with('-') && flags.contains(|flag| letters.contains(flag))
}

pub fn run(args: Vec<String>, main: fn(IntoIter<OsString>) -> i32) -> u8 {
    let name = args.first().map_or("", String::as_str);
    for (_, letters, long) in CANNOT.iter().filter(|(utility, ..)| *utility == name) {
        if args.iter().take_while(|arg| *arg != "--").any(|arg| is_flag(arg, letters, long)) {
            return unsupported(format_args!("{name}: {long} is not supported here"));
        }
    }
    if let Err(error) = uucore::locale::setup_localization(name) {
        return unsupported(format_args!("{name}: its messages are missing: {error}"));
    }
    let args: Vec<OsString> = args.into_iter().map(Into::into).collect();
    u8::try_from(main(args.into_iter())).unwrap_or(1)
}

/// uutils starts a thread to check an order, and a cell has none.
pub fn sort(args: Vec<String>) -> u8 {
    if args.iter().any(|arg| is_flag(arg, "cC", "--check"))
        && uucore::locale::setup_localization("sort").is_ok()
        && let Ok(matches) = uu_sort::uu_app().try_get_matches_from(&args)
        && (matches.contains_id("check") || matches.get_flag("check-silent"))
    {
        let files: Vec<_> = matches.get_raw("files").into_iter().flatten().collect();
        let file = match files[..] {
            [] => "-".into(),
            [file] => file.to_string_lossy(),
            _ => return unsupported("sort: -c takes one file"),
        };
        let quiet = matches.get_flag("check-silent")
            || matches.get_one::<String>("check").is_some_and(|how| how != "diagnose-first");
        return check_order(&args, &file, quiet);
    }
    run(args, uu_sort::uumain)
}

/// Lines are in order if sorting leaves them as they are.
fn check_order(args: &[String], file: &str, quiet: bool) -> u8 {
    let mut sort = Request::new(args.iter().filter_map(|arg| without_check(arg, file)));
    sort.args.push("-".to_owned());
    let mut input = Vec::new();
    let read = match file {
        "-" => std::io::stdin().read_to_end(&mut input),
        _ => std::fs::File::open(file).and_then(|mut file| file.read_to_end(&mut input)),
    };
    if let Err(error) = read {
        eprintln!("sort: open failed: {file}: {}", reason(&error));
        return 2;
    }
    if input.contains(&0) {
        return unsupported("sort: -c cannot check input that holds NUL bytes");
    }
    if input.last().is_some_and(|last| *last != b'\n') {
        input.push(b'\n');
    }
    let lines: Vec<&[u8]> = input.split_inclusive(|byte| *byte == b'\n').collect();
    let in_order = |count: &usize| {
        let stdin = lines[..*count].concat();
        sort.clone().with(0, Channel::holding(&stdin)).output().is_ok_and(|(out, _)| out == stdin)
    };
    if in_order(&lines.len()) {
        return 0;
    }
    if !quiet {
        let at = (1..lines.len()).collect::<Vec<_>>().partition_point(in_order);
        eprint!("sort: {file}:{}: disorder: {}", at + 1, String::from_utf8_lossy(lines[at]));
    }
    1
}

/// An argument of `sort -c`, as plain `sort` on standard input takes it.
fn without_check(arg: &str, file: &str) -> Option<String> {
    if arg == file || arg.starts_with("--ch") {
        return None;
    }
    if !arg.starts_with('-') || arg.starts_with("--") {
        return Some(arg.to_owned());
    }
    // What follows one of these letters is its value.
    let (flags, value) = arg.split_at(arg.find(['k', 't', 'S', 'T']).unwrap_or(arg.len()));
    Some(flags.replace(['c', 'C'], "") + value).filter(|arg| arg != "-")
}
