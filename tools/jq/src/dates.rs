//! Dates, as seconds since 1970 or as the fields of C's `struct tm`.

use jiff::{Timestamp, fmt::strtime, tz::Offset};
use utility::{bail, unsupported};

use crate::signal::Outcome;
use crate::value::Value;

pub fn broken_down(seconds: f64) -> Outcome<Value> {
    let Ok(time) = Timestamp::from_second(seconds.floor() as i64) else {
        bail!("time out of range")
    };
    let time = Offset::UTC.to_datetime(time);
    let fields: [f64; 8] = [
        time.year().into(),
        (time.month() - 1).into(),
        time.day().into(),
        time.hour().into(),
        time.minute().into(),
        f64::from(time.second()) + (seconds - seconds.floor()),
        time.weekday().to_sunday_zero_offset().into(),
        (time.day_of_year() - 1).into(),
    ];
    Ok(fields.into_iter().map(Value::from).collect())
}

pub fn seconds(fields: &Value) -> Outcome<f64> {
    let fields = fields.array()?.iter().map(Value::number).collect::<Outcome<Vec<_>>>()?;
    match fields.first_chunk().and_then(|fields| utility::time::seconds(*fields)) {
        Some(seconds) => Ok(seconds),
        None => bail!("mktime requires array of 6 numbers"),
    }
}

pub fn format(time: &Value, format: &str) -> Outcome<Value> {
    let seconds = if let Value::Number(seconds, _) = time { *seconds } else { seconds(time)? };
    Ok(utility::time::format(format.as_bytes(), seconds)?.into())
}

/// As C's `strptime`, it reads an offset and does not apply it.
pub fn parse(text: &str, format: &str) -> Outcome<Value> {
    let Ok(parsed) = strtime::parse(format, text) else {
        bail!("date \"{text}\" does not match format \"{format}\"")
    };
    let time = parsed.to_datetime().and_then(|time| Offset::UTC.to_timestamp(time));
    let Ok(time) = time.or_else(|_| parsed.to_timestamp()) else {
        unsupported!("strptime without a whole date")
    };
    broken_down(time.as_second() as f64)
}
