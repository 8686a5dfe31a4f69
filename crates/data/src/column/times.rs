//! Dates and times, on one scale.

use jiff::civil::{Date, DateTime, Time, date};
use jiff::{SignedDuration, Timestamp};

use super::Kind;

/// Nanoseconds since 1970 began, or for a time of day since midnight.
pub(crate) type Nanos = i128;

pub(crate) const SECOND: Nanos = 1_000_000_000;
pub(crate) const DAY: Nanos = 86_400 * SECOND;
const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);

#[derive(Clone)]
pub(crate) struct Times {
    /// `Date`, `Time`, `DateTime` or `Timestamp`.
    pub kind: Kind,
    /// [`Times::MISSING`] is missing.
    pub values: Vec<Nanos>,
}

impl Times {
    pub const MISSING: Nanos = Nanos::MIN;

    pub fn new(kind: Kind, values: impl IntoIterator<Item = Option<Nanos>>) -> Self {
        let values = values.into_iter().map(|value| value.unwrap_or(Self::MISSING)).collect();
        Self { kind, values }
    }

    pub fn get(&self, row: usize) -> Option<Nanos> {
        self.values.get(row).copied().filter(|&value| value != Self::MISSING)
    }

    pub fn days(&self, row: usize) -> Option<f64> {
        self.get(row).map(days)
    }

    /// The value in ISO 8601.
    pub fn label(&self, row: usize) -> Option<String> {
        let civil = to_civil(self.get(row)?)?;
        Some(match self.kind {
            Kind::Date => civil.date().to_string(),
            Kind::Time => civil.time().to_string(),
            Kind::Timestamp => format!("{civil}Z"),
            _ => civil.to_string(),
        })
    }
}

pub(crate) fn days(nanos: Nanos) -> f64 {
    nanos.div_euclid(DAY) as f64 + nanos.rem_euclid(DAY) as f64 / DAY as f64
}

pub(crate) fn of_civil(civil: DateTime) -> Nanos {
    civil.duration_since(EPOCH).as_nanos()
}

pub(crate) fn of_date(date: Date) -> Nanos {
    of_civil(date.into())
}

pub(crate) fn of_time(time: Time) -> Nanos {
    time.duration_since(Time::midnight()).as_nanos()
}

pub(crate) fn to_civil(nanos: Nanos) -> Option<DateTime> {
    EPOCH.checked_add(SignedDuration::try_from_nanos_i128(nanos)?).ok()
}

pub(crate) fn to_timestamp(nanos: Nanos) -> Option<Timestamp> {
    Timestamp::from_duration(SignedDuration::try_from_nanos_i128(nanos)?).ok()
}
