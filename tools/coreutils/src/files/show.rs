//! How modes, sizes and times are written.

use std::sync::OnceLock;

use jiff::tz::TimeZone;
use jiff::{Timestamp, Zoned};
use toolcell_command::without_android_zones;
use toolcell_sdk::attributes::{Instant, Kind, Status};

/// The view has no disk blocks, so space is counted in the usual ones.
const BLOCK: u64 = 4096;

pub const FULL_TIME: &str = "%Y-%m-%d %H:%M:%S.%N %z";

/// The bytes that a file takes up.
pub fn space(status: &Status) -> u64 {
    match status.kind {
        Kind::Link => 0,
        Kind::Folder => status.size.next_multiple_of(BLOCK).max(BLOCK),
        _ => status.size.next_multiple_of(BLOCK),
    }
}

/// As in `-rwxr-xr-x`.
pub fn permissions(status: &Status) -> String {
    let mut text = String::from(match status.kind {
        Kind::File => '-',
        Kind::Folder => 'd',
        Kind::Link => 'l',
        Kind::Other => '?',
    });
    for (shift, special, mark) in [(6, 0o4000, 's'), (3, 0o2000, 's'), (0, 0o1000, 't')] {
        let bits = status.mode >> shift;
        text.push(if bits & 4 != 0 { 'r' } else { '-' });
        text.push(if bits & 2 != 0 { 'w' } else { '-' });
        text.push(match (status.mode & special != 0, bits & 1 != 0) {
            (true, true) => mark,
            (true, false) => mark.to_ascii_uppercase(),
            (false, true) => 'x',
            (false, false) => '-',
        });
    }
    text
}

/// As in `4.0K` and `12M`, rounded up.
pub fn human(bytes: u64) -> String {
    if bytes < 1024 {
        return bytes.to_string();
    }
    let mut unit = 1u128;
    for letter in "KMGTPE".chars() {
        unit *= 1024;
        let tenths = (u128::from(bytes) * 10).div_ceil(unit);
        let whole = u128::from(bytes).div_ceil(unit);
        if tenths < 100 {
            return format!("{}.{}{letter}", tenths / 10, tenths % 10);
        } else if whole < 1024 {
            return format!("{whole}{letter}");
        }
    }
    unreachable!("a u64 is under 1024 exbibytes")
}

/// A time in the zone that `TZ` names, else in UTC.
pub fn zoned(instant: Instant) -> Zoned {
    static ZONE: OnceLock<TimeZone> = OnceLock::new();
    let named = |name: String| TimeZone::get(&name).or_else(|_| TimeZone::posix(&name)).ok();
    let zone = ZONE.get_or_init(|| {
        let name = std::env::var("TZ").ok().filter(|name| name != "UTC");
        name.and_then(|name| without_android_zones(|| named(name))).unwrap_or(TimeZone::UTC)
    });
    Timestamp::from_nanosecond(instant.into()).unwrap_or_default().to_zoned(zone.clone())
}
