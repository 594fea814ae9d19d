//! Times as text. A cell has no time zone, so all are UTC.

use std::time::SystemTime;

use jiff::fmt::strtime::{BrokenDownTime, Config, PosixCustom};
use jiff::{Timestamp, tz::TimeZone};

use crate::{Error, Result};

/// C's `strftime`, of seconds since 1970.
pub fn format(format: &[u8], seconds: f64) -> Result<String> {
    let time = Timestamp::from_second(seconds.floor() as i64).map_err(|_| "time out of range")?;
    render(format, time)
}

/// A file's time as `diff` shows it.
pub fn precise(time: SystemTime) -> Result<String> {
    render(b"%F %T.%N %z", time.try_into().map_err(|_| "time out of range")?)
}

/// Refuses if the environment asks for another zone.
pub fn require_utc() -> Result {
    match std::env::var("TZ").as_deref() {
        Err(_) | Ok("" | "UTC" | "UTC0" | "GMT" | "Etc/UTC") => Ok(()),
        Ok(_) => Err(Error::Unsupported("a time zone other than UTC".into())),
    }
}

fn render(format: &[u8], time: Timestamp) -> Result<String> {
    require_utc()?;
    BrokenDownTime::from(&time.to_zoned(TimeZone::UTC))
        .to_string_with_config(&Config::new().custom(PosixCustom::new()), format)
        .map_err(|_| Error::Unsupported(format!("the time format `{}`", format.escape_ascii())))
}

/// C's `timegm`: months count from 0, and any field may run over into the next.
pub fn seconds(fields: [f64; 6]) -> Option<f64> {
    let [year, month, day, hour, minute, second] = fields.map(f64::trunc);
    let (year, month) = (year + month.div_euclid(12.0), month.rem_euclid(12.0) + 1.0);
    let first = jiff::civil::Date::new(year as i16, month as i8, 1).ok()?;
    let start = first.to_zoned(TimeZone::UTC).ok()?.timestamp().as_second() as f64;
    Some(start + (((day - 1.0) * 24.0 + hour) * 60.0 + minute) * 60.0 + second)
}
