//! Columns from a program's own values.

use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};

use super::times::{self, Nanos};
use super::{Column, Kind, Numbers, Times, Values};

/// Apart from [`numeric`](Self::numeric), these take values or options, where `None` is missing.
impl Column {
    pub(crate) fn new(name: impl Into<String>, values: Values) -> Self {
        Self {
            name: name.into(),
            values: Arc::new(values),
            unit: None,
            level_order: None,
            has_spellings: false,
        }
    }

    /// A column of numbers, in which NaN is a missing value.
    pub fn numeric(name: impl Into<String>, values: impl Into<Vec<f64>>) -> Self {
        Self::new(name, Values::Numbers(values.into().into()))
    }

    /// A column of integers, which stay exact however large they are.
    pub fn integers<T: Into<Option<i64>>>(
        name: impl Into<String>,
        values: impl IntoIterator<Item = T>,
    ) -> Self {
        let mut numbers = Numbers::default();
        values.into_iter().for_each(|value| numbers.push_integer(value.into().map(i128::from)));
        Self::new(name, Values::Numbers(numbers))
    }

    /// A column of text.
    pub fn textual<'a, T: Into<Option<&'a str>>>(
        name: impl Into<String>,
        values: impl IntoIterator<Item = T>,
    ) -> Self {
        Self::new(name, Values::Text(values.into_iter().map(T::into).collect()))
    }

    /// A column of booleans.
    pub fn booleans<T: Into<Option<bool>>>(
        name: impl Into<String>,
        values: impl IntoIterator<Item = T>,
    ) -> Self {
        let words = values.into_iter().map(|value| value.into().map(boolean_word));
        Self::new(name, Values::Booleans(words.collect()))
    }

    /// A column of dates.
    pub fn dates<T: Into<Option<Date>>>(
        name: impl Into<String>,
        values: impl IntoIterator<Item = T>,
    ) -> Self {
        Self::new(name, temporal(Kind::Date, values, times::of_date))
    }

    /// A column of times of day.
    pub fn times<T: Into<Option<Time>>>(
        name: impl Into<String>,
        values: impl IntoIterator<Item = T>,
    ) -> Self {
        Self::new(name, temporal(Kind::Time, values, times::of_time))
    }

    /// A column of dates with a time of day.
    pub fn date_times<T: Into<Option<DateTime>>>(
        name: impl Into<String>,
        values: impl IntoIterator<Item = T>,
    ) -> Self {
        Self::new(name, temporal(Kind::DateTime, values, times::of_civil))
    }

    /// A column of instants.
    pub fn timestamps<T: Into<Option<Timestamp>>>(
        name: impl Into<String>,
        values: impl IntoIterator<Item = T>,
    ) -> Self {
        Self::new(name, temporal(Kind::Timestamp, values, Timestamp::as_nanosecond))
    }

    /// The same column with a [`unit`](Self::unit).
    #[must_use]
    pub fn with_unit(self, unit: impl Into<String>) -> Self {
        Self { unit: Some(unit.into()), ..self }
    }
}

pub(crate) fn boolean_word(value: bool) -> &'static str {
    if value { "true" } else { "false" }
}

fn temporal<V, T: Into<Option<V>>>(
    kind: Kind,
    values: impl IntoIterator<Item = T>,
    nanos: fn(V) -> Nanos,
) -> Values {
    Values::Times(Times::new(kind, values.into_iter().map(|value| value.into().map(nanos))))
}
