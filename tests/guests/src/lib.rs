//! Tools that declare no path to the hook and check nothing, so that only the cell stands in their way.

mod script;

use std::hint::black_box;
use std::path::Path;
use std::time::Duration;

use toolcell_sdk::{Result, bail, tool};

/// Runs a script of file operations, then misbehaves if asked to.
#[tool(access = write)]
fn probe(script: Option<String>, then: Option<String>) -> Result<String> {
    let answers = script::run(Path::new(""), &script.unwrap_or_default());
    Ok(answers + &then.map(|then| misbehave(&then)).transpose()?.unwrap_or_default())
}

/// The same, having asked only to read.
#[tool(access = read)]
fn probe_reading(script: Option<String>, then: Option<String>) -> Result<String> {
    probe(script, then)
}

/// The same, having asked for nothing.
#[tool]
fn probe_sealed(script: Option<String>, then: Option<String>) -> Result<String> {
    probe(script, then)
}

fn misbehave(how: &str) -> Result<String> {
    let (how, argument) = how.split_once(' ').unwrap_or((how, ""));
    let number: usize = argument.parse().unwrap_or_default();
    match how {
        "environment" => {
            return Ok(format!(
                "{:?} {:?}",
                std::env::vars().collect::<Vec<_>>(),
                std::env::args().collect::<Vec<_>>()
            ));
        }
        "connect" => drop(std::net::TcpStream::connect(argument)?),
        "send" => drop(std::net::UdpSocket::bind("127.0.0.1:0")?.send_to(b"x", argument)?),
        "print" => println!(r#"{{"jsonrpc":"2.0","id":99,"result":{{}}}}"#),
        "spin" => loop {
            black_box(());
        },
        "sleep" => std::thread::sleep(Duration::from_millis(number as u64)),
        "allocate" => drop(black_box(vec![1_u8; number << 20])),
        "recurse" => return Ok(recurse(0).to_string()),
        "open" => {
            drop((0..number).map(|_| std::fs::File::open("plain")).collect::<Result<Vec<_>, _>>()?)
        }
        "handles" => drop(
            (0..number)
                .map(|_| wasip2::clocks::monotonic_clock::subscribe_duration(1))
                .collect::<Vec<_>>(),
        ),
        "random" => drop(wasip2::random::random::get_random_bytes(number as u64)),
        "stamp" => {
            let (file, text) =
                (format!("stamp-{argument}"), wasip2::random::random::get_random_u64().to_string());
            return Ok(std::fs::write(file, &text).map(|()| text)?);
        }
        "lines" => return Ok("123456789\n".repeat(number)),
        "remember" => return Ok(remember()),
        "exit" => std::process::exit(0),
        "panic" => panic!("on purpose"),
        _ => bail!("no such way to misbehave"),
    }
    Ok("done".to_owned())
}

fn recurse(depth: u64) -> u64 {
    if black_box(depth) == u64::MAX { 0 } else { black_box(recurse(depth + 1)) + 1 }
}

/// Marks its static and its fresh memory, and says what an earlier cell left there.
fn remember() -> String {
    use std::sync::atomic::{AtomicU8, Ordering};
    static MARK: AtomicU8 = AtomicU8::new(0);
    let fresh = (core::arch::wasm32::memory_grow(0, 4) << 16) as *mut u8;
    // SAFETY: these four pages were added just now, and nothing else knows of them.
    let fresh = unsafe { std::slice::from_raw_parts_mut(fresh, 4 << 16) };
    let found = black_box(&*fresh).iter().filter(|&&byte| byte != 0).count();
    black_box(fresh).fill(0xAA);
    format!("{} {found}", MARK.swap(1, Ordering::Relaxed))
}

toolcell_sdk::export!(probe, probe_reading, probe_sealed);
