//! The parts of a date or a time, which is given in days since 1970 began.

use statlearn_data::jiff::SignedDuration;
use statlearn_data::jiff::civil::{DateTime, date};

use super::calls::Function;

/// A count of days holds a time to about a microsecond, so 05:00 must be rounded to stay in its hour.
const MILLISECONDS_PER_DAY: f64 = 86_400_000.0;

pub(super) const DATE_PARTS: [Function; 8] = [
    ("year", |days| part(days, |time| time.year())),
    ("quarter", |days| part(days, |time| (time.month() + 2) / 3)),
    ("month", |days| part(days, |time| time.month())),
    ("day", |days| part(days, |time| time.day())),
    ("weekday", |days| part(days, |time| time.weekday().to_monday_one_offset())),
    ("yday", |days| part(days, |time| time.day_of_year())),
    ("hour", |days| part(days, |time| time.hour())),
    ("minute", |days| part(days, |time| time.minute())),
];

fn part<T: Into<f64>>(days: f64, of: impl Fn(DateTime) -> T) -> f64 {
    let elapsed = SignedDuration::from_millis((days * MILLISECONDS_PER_DAY).round() as i64);
    date(1970, 1, 1).at(0, 0, 0, 0).checked_add(elapsed).map_or(f64::NAN, |time| of(time).into())
}
