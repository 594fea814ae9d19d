//! The points at which tests make a commit fail or die. Release builds have none.

use std::io;

/// Stands before every write, sync and rename of a commit or a recovery.
///
/// In a debug build, `TOOLCELL_FAULT=kill:N` ends the process at the Nth, `fail:N` fails the Nth
/// as a full disk would, and `full:N` fails it and every later one.
#[cfg(debug_assertions)]
pub fn checkpoint() -> io::Result<()> {
    use std::sync::LazyLock;
    use std::sync::atomic::{AtomicU32, Ordering};

    static PASSED: AtomicU32 = AtomicU32::new(0);
    static FAULT: LazyLock<Option<(String, u32)>> = LazyLock::new(|| {
        let fault = std::env::var("TOOLCELL_FAULT").ok()?;
        let (what, at) = fault.split_once(':')?;
        Some((what.to_owned(), at.parse().ok()?))
    });
    let Some((what, at)) = &*FAULT else { return Ok(()) };
    let number = PASSED.fetch_add(1, Ordering::Relaxed) + 1;
    match what.as_str() {
        "kill" if number == *at => std::process::exit(137),
        "fail" if number == *at => Err(io::ErrorKind::StorageFull.into()),
        "full" if number >= *at => Err(io::ErrorKind::StorageFull.into()),
        _ => Ok(()),
    }
}

#[cfg(not(debug_assertions))]
pub fn checkpoint() -> io::Result<()> {
    Ok(())
}
